"""`surprisal`: texts or designs and language models in, a results folder with words.csv out."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from syntactic_anomalies.analyses.ratings import RATING_CLAIMS, record_ratings
from syntactic_anomalies.analyses.suites import SUITE_CLAIMS, described, record_design, record_mean
from syntactic_anomalies.analyses.word_surprisal import record_words, score_words
from syntactic_anomalies.core.arguments import as_list, as_several, is_path
from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hashing import digest, json_digest
from syntactic_anomalies.core.options import (
    ReadOptions,
    as_argument,
    documenting,
    takes_read_options,
)
from syntactic_anomalies.models.compute.devices import dtype_name, resolve_dtype
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.likelihood.log_probs import METHODS
from syntactic_anomalies.models.likelihood.scorer import TransformerScorer, remark_on_method
from syntactic_anomalies.models.likelihood.windows import window_size
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.checkpoints import Checkpoints
from syntactic_anomalies.models.naming.reference import ModelRef, ModelSpecs
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import WORDS, Key
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.storage import SURPRISAL_RESULTS
from syntactic_anomalies.runs.beforehand import check_language_models
from syntactic_anomalies.runs.loop import Run
from syntactic_anomalies.runs.options import SurprisalOptions
from syntactic_anomalies.runs.task import Task
from syntactic_anomalies.stimuli.contrasts import contrasts_of
from syntactic_anomalies.stimuli.reading import Layout, read_stimuli
from syntactic_anomalies.stimuli.stimuli import Stimuli
from syntactic_anomalies.stimuli.unigrams import corpus_fingerprint, corpus_texts


@documenting(SurprisalOptions)
@takes_read_options(without=SurprisalOptions.unread)
def surprisal(
    files: Any,
    model: ModelSpecs | None = None,
    *,
    tokenizer: Any = None,
    checkpoints: Checkpoints | None = None,
    column: str | Sequence[str] | None = None,
    item: str | Sequence[str] | None = None,
    condition: str | Sequence[str] | None = None,
    context: str | None = None,
    position: str | None = None,
    count_from: int | None = None,
    spillover: int | None = None,
    verbatim: bool = False,
    contrast: str | Sequence[str] | Mapping[str, str] | None = None,
    rating: str | None = None,
    unigrams: PathLike | None = None,
    space_correction: bool = True,
    method: str | None = None,
    start_token: str = "auto",
    dtype: str = "float32",
    out: PathLike = "surprisal_results",
    append: bool = False,
    trust_remote_code: bool = False,
    **reading: Any,
) -> Path:
    """Give each word's surprisal in words.csv, test a design, and return the results folder."""
    return Run(SurprisalTask, SurprisalOptions(**locals())).complete()


class SurprisalTask(Task[SurprisalOptions]):
    format = SURPRISAL_RESULTS

    def __init__(
        self, options: SurprisalOptions, models: list[ModelRef], processes: ProcessGroup
    ) -> None:
        super().__init__(options, models, processes)
        dtype, given = resolve_dtype(options.dtype, processes.device), _named(options.contrast)
        if options.method is not None:
            check_choice("method", options.method, METHODS)
        if options.unigrams and not options.rating:
            raise InputError("--unigrams is for SLOR, which needs --rating. Name that column too.")
        layout = Layout(**{each.name: getattr(options, each.name) for each in fields(Layout)})
        self._files = read_stimuli(options.files, layout, ReadOptions(**options.reading))
        self._contrasts = contrasts_of(self._files, given)
        self._counts: dict[str, np.ndarray] = {}
        corpus = corpus_fingerprint(options.unigrams) if options.unigrams else None
        inputs = digest(corpus, *map(_fingerprint, self._files))
        sources = as_several(options.files)
        typed = [as_argument(source) for source in sources if is_path(source)]
        self.manifest = {
            "command": [options.command, *typed] if len(typed) == len(sources) else None,
            "settings": replace(options, contrast=given).settings() | {"dtype": dtype_name(dtype)},
            "dataset": {
                "sources": [Path(source).resolve().name for source in typed],
                "fingerprint": inputs,
                "demo_data": False,
            },
            "test_datasets": [],
            "inputs": inputs,
            "claims": [*SUITE_CLAIMS, *RATING_CLAIMS],
            "designs": {
                each.name: described(each, self._contrasts[each.name])
                for each in self._files
                if each.conditions
            },
        }

    def check(self, refs: Sequence[ModelRef], *, joins_others: bool) -> None:
        if functions := [ref.name for ref in refs if ref.is_function]:
            raise InputError(
                f"{functions[0]} is a function, which gives one probability for a whole sentence "
                "and none for its words. Use a causal or masked model, or the function with "
                "`prefer`."
            )
        check_language_models(refs, self.options.method, joins_others=joins_others)

    def measure(self, model: LoadedModel) -> Results:
        scorer, log, verdicts = model.scorer, ResultLog(), []
        assert isinstance(scorer, TransformerScorer)
        remark_on_method(scorer, self.options.method)
        key, counts = Key(analysis=WORDS, encoder=model.name), self._unigram_counts(scorer)
        for words in score_words(scorer, self._files):
            own = replace(key, test=words.stimuli.name)
            record_words(log, own, words)
            if words.stimuli.conditions:
                verdicts.append(record_design(log, own, words, self._contrasts[words.stimuli.name]))
            if self.options.rating:
                record_ratings(log, own, words, counts)
        record_mean(log, key, verdicts)
        about = scorer.details | {"window": window_size(scorer)}
        return log.results({"encoders": {model.name: about}})

    def _unigram_counts(self, scorer: TransformerScorer) -> np.ndarray | None:
        """Models with one tokenizer, as checkpoints have, share them."""
        if not self.options.unigrams:
            return None
        if (tokenizer := scorer.details.get("tokenizer") or scorer.name) not in self._counts:
            self._counts[tokenizer] = scorer.token_counts(corpus_texts(self.options.unigrams))
        return self._counts[tokenizer]


def _named(contrast: Any) -> list[str]:
    """Each as NAME=FORMULA."""
    if isinstance(contrast, Mapping):
        return [f"{name}={formula}" for name, formula in contrast.items()]
    return list(map(str, as_list(contrast)))


def _fingerprint(stimuli: Stimuli) -> str:
    """Of all that the results hold of it. Where its file lies is not among that."""
    texts = (digest(replace(text, place="")) for text in stimuli.texts)
    rest = {
        each.name: getattr(stimuli, each.name) for each in fields(stimuli) if each.name != "texts"
    }
    return digest(json_digest(rest, list(stimuli.columns)), *texts)
