"""`prefer`: pairs and language models in, a results folder out."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from syntactic_anomalies.analyses.preference import PREFERENCE_CLAIM, record_preference
from syntactic_anomalies.analyses.token_limit import (
    left_out_of_tests,
    remark_on_left_out,
    without_sentences,
)
from syntactic_anomalies.core.arguments import as_list, as_several
from syntactic_anomalies.core.errors import BrokenModel, InputError, check_choice
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.options import documenting
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.compute.devices import dtype_name, resolve_dtype
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.likelihood.log_probs import METHODS
from syntactic_anomalies.models.likelihood.scorer import check_method, method_for
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.checkpoints import Checkpoints
from syntactic_anomalies.models.naming.reference import ModelRef, ModelSpecs
from syntactic_anomalies.pairs.layout import SPLITS
from syntactic_anomalies.pairs.loading import load_test_sets
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.comparisons import with_comparisons
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import COMPARISONS, Key
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.samples import Sample
from syntactic_anomalies.results.storage import PREFERENCE_RESULTS
from syntactic_anomalies.runs.loop import Run
from syntactic_anomalies.runs.options import PreferOptions
from syntactic_anomalies.runs.task import Task
from syntactic_anomalies.scoring.estimators import mean, mean_over_tasks
from syntactic_anomalies.scoring.intervals import has_enough_groups


@documenting(PreferOptions)
def prefer(
    model: ModelSpecs | None = None,
    *,
    tokenizer: Any = None,
    checkpoints: Checkpoints | None = None,
    data: Any = "syntactic_anomalies",
    config: str | Sequence[str] | None = None,
    split: str | Sequence[str] | None = None,
    method: str | None = None,
    start_token: str = "auto",
    normalize: str = "none",
    by: str | Sequence[str] | None = None,
    dtype: str = "float32",
    out: PathLike = "preference_results",
    append: bool = False,
    trust_remote_code: bool = False,
) -> Path:
    """Ask language models which half of each pair is likelier, and return the results folder."""
    return Run(PreferenceTask, PreferOptions(**locals())).complete()


class PreferenceTask(Task[PreferOptions]):
    format = PREFERENCE_RESULTS
    compares = COMPARISONS

    def __init__(
        self, options: PreferOptions, models: list[ModelRef], processes: ProcessGroup
    ) -> None:
        super().__init__(options, models, processes)
        dtype, named = resolve_dtype(options.dtype, processes.device), as_list(options.split)
        for name in named:
            check_choice("split", name, [*SPLITS, "all"])
        if options.method is not None:
            check_choice("method", options.method, METHODS)
        self._splits = [] if "all" in named else [split for split in SPLITS if split in named]
        loaded = load_test_sets(as_several(options.data), as_list(options.config), self._splits)
        self._tests = [test for _, tests in loaded for test in tests]
        folders = [dataset.folder for dataset, _ in loaded]
        first, *others = (dataset.about for dataset, _ in loaded)
        resolved = {
            "data": folders if others else folders[0],
            "split": self._splits,
            "dtype": dtype_name(dtype),
        }
        self.manifest = {
            "settings": replace(options, data=None).settings() | resolved,
            "dataset": first | {"demo_data": any(each["demo_data"] for each in (first, *others))},
            "test_datasets": others,
            "inputs": digest(*((t.name, t.fingerprint, digest(*t.ids)) for t in self._tests)),
            "claims": [PREFERENCE_CLAIM],
        }
        if not all(folders):
            self.manifest["command"] = None

    def open(self, ref: ModelRef) -> LoadedModel:
        method, start = self.options.method, self.options.start_token
        return LoadedModel(
            ref, self.processes, self.options.dtype, method=method, start_token=start
        )

    def check(self, refs: Sequence[ModelRef], *, joins_others: bool) -> None:
        # Imported here because transformers takes seconds to load.
        from syntactic_anomalies.models.loading.pretrained import check_readable

        checked = {}
        for ref in refs:
            if ref.series not in checked:
                # One checkpoint speaks for its series, and one that is broken is a gap.
                with suppress(BrokenModel) if ref.series else nullcontext():
                    method_for(ref)
                    checked[ref.series or ref.name] = ref
        for ref in (ref for ref in refs[1:] if not ref.series):
            check_readable(ref)
        if not joins_others:
            check_method(list(checked.values()), self.options.method)

    def further_inputs(self) -> Any:
        """The predictions hold the spans of the edits."""
        return [digest(*test.spans) for test in self._tests if test.spans is not None]

    def measure(self, model: LoadedModel) -> Results:
        scorer, wanted, log = model.scorer, self.options.method, ResultLog()
        if wanted not in (None, own := scorer.details["method"]):
            remark(f"--method {wanted} does not fit {model.name}, which was scored by {own}.")
        key = Key(analysis="preference", encoder=model.name, split="+".join(self._splits) or None)
        too_long = scorer.too_long([text for test in self._tests for text in test.sentences])
        tests = [without_sentences(test, too_long) for test in self._tests]
        for before, after in zip(self._tests, tests, strict=True):
            remark_on_left_out(model.name, before, after)
        if not (tests := list(filter(len, tests))):
            raise InputError(
                f"Every pair reaches past the {scorer.details['token_limit']} tokens that "
                f"{model.name} reads. Use shorter sentences, or a model that reads more."
            )
        outcomes = record_preference(log, key, scorer, tests)
        if len(tests) > 1:
            record_mean(log, key, outcomes, tests)
        about = scorer.details | left_out_of_tests(self._tests, tests)
        return log.results({"encoders": {model.name: about}})

    def conclude(self, results: Results) -> Results:
        return with_comparisons(results)


def record_mean(
    log: ResultLog, key: Key, outcomes: dict[str, np.ndarray], tests: Sequence[Pairs]
) -> None:
    """Benchmarks report the mean over their tasks, in which each task counts the same."""
    rates = [mean(outcomes[test.name], test.groups[test.halves[0]]) for test in tests]
    key, whole = replace(key, metric="mean_pair_accuracy"), mean_over_tasks(rates)
    pairs = sum(map(len, outcomes.values()))
    if has_enough_groups(whole.groups):
        log.add(key, Sample(whole, pairs))
    else:
        log.add_value(key, whole.value, n=pairs)
