"""`prefer`: pairs and language models in, a results folder out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from syntactic_anomalies.analyses.overall import columns_named, record_overall
from syntactic_anomalies.analyses.preference import (
    NORMALIZATIONS,
    PREFERENCE_CLAIM,
    record_preference,
)
from syntactic_anomalies.analyses.token_limit import (
    left_out_of_tests,
    read_whole,
    remark_on_left_out,
)
from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.garbage import collection_paused
from syntactic_anomalies.core.hashing import digest, json_digest
from syntactic_anomalies.core.options import documenting
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.compute.devices import dtype_name, resolve_dtype
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.likelihood.function import check_takes_context
from syntactic_anomalies.models.likelihood.log_probs import METHODS
from syntactic_anomalies.models.likelihood.scorer import remark_on_method
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.checkpoints import Checkpoints
from syntactic_anomalies.models.naming.reference import ModelRef, ModelSpecs
from syntactic_anomalies.pairs.layout import SPLITS
from syntactic_anomalies.pairs.loading import as_sources, load_test_sets
from syntactic_anomalies.results.benchmarks.phenomena import benchmarks_of, convention_notes
from syntactic_anomalies.results.benchmarks.table import with_benchmarks
from syntactic_anomalies.results.comparisons import with_comparisons
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import BENCHMARK, COMPARISONS, Key
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.storage import PREFERENCE_RESULTS
from syntactic_anomalies.runs.beforehand import check_language_models
from syntactic_anomalies.runs.loop import Run
from syntactic_anomalies.runs.options import PreferOptions
from syntactic_anomalies.runs.task import Task, dataset_entries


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
    compares = (*COMPARISONS, BENCHMARK)

    @collection_paused()
    def __init__(
        self, options: PreferOptions, models: list[ModelRef], processes: ProcessGroup
    ) -> None:
        super().__init__(options, models, processes)
        dtype, named = resolve_dtype(options.dtype, processes.device), as_list(options.split)
        for name in named:
            check_choice("split", name, [*SPLITS, "all"])
        if options.method is not None:
            check_choice("method", options.method, METHODS)
        check_choice("normalize", options.normalize, NORMALIZATIONS)
        self._splits = [] if "all" in named else [split for split in SPLITS if split in named]
        loaded = load_test_sets(as_sources(options.data), as_list(options.config), self._splits)
        self._tests = [test for _, tests in loaded for test in tests]
        self._by = columns_named(as_list(options.by), self._tests)
        folders = [dataset.folder for dataset, _ in loaded]
        resolved = {
            "data": folders if len(folders) > 1 else folders[0],
            "split": self._splits,
            "dtype": dtype_name(dtype),
            "by": self._by,
        }
        self.manifest = dataset_entries([dataset.about for dataset, _ in loaded]) | {
            "settings": replace(options, data=None).settings() | resolved,
            "inputs": digest(*((t.name, t.fingerprint, digest(*t.ids)) for t in self._tests)),
            "claims": [PREFERENCE_CLAIM],
        }
        if not all(folders):
            self.manifest["command"] = None
        benchmarks = benchmarks_of(self.manifest, [test.name for test in self._tests])
        for note in convention_notes(benchmarks, options):
            remark(note)

    def check(self, refs: Sequence[ModelRef], *, joins_others: bool) -> None:
        for ref in (ref for ref in refs if ref.is_function):
            self._check_function(ref)
        check_language_models(refs, self.options.method, joins_others=joins_others)

    def _check_function(self, ref: ModelRef) -> None:
        if self.options.normalize == "token":
            raise InputError(
                f"--normalize token needs a tokenizer, and {ref.name} is a function. Use "
                "--normalize byte, or divide in the function and give it a run of its own."
            )
        # A function in a file is checked at its turn, so that the file runs only once.
        if callable(ref.source) and any(test.has_contexts for test in self._tests):
            check_takes_context(ref.name, ref.function("log_probs"))

    def further_inputs(self) -> Any:
        """The predictions hold the spans of the edits, and the source's other columns."""
        spans = [digest(*test.spans) for test in self._tests if test.spans is not None]
        kept = ({name: cells.tolist() for name, cells in test.kept.items()} for test in self._tests)
        return [*spans, *map(json_digest, filter(None, kept))]

    def measure(self, model: LoadedModel) -> Results:
        scorer, log = model.scorer, ResultLog()
        remark_on_method(scorer, self.options.method)
        key = Key(analysis="preference", encoder=model.name, split="+".join(self._splits) or None)
        with collection_paused():
            tests = [read_whole(test, scorer) for test in self._tests]
        for before, after in zip(self._tests, tests, strict=True):
            remark_on_left_out(model.name, before, after)
        if not (tests := list(filter(len, tests))):
            raise InputError(
                f"Every pair reaches past the {scorer.details['token_limit']} tokens that "
                f"{model.name} reads. Use shorter sentences, or a model that reads more."
            )
        outcomes = record_preference(log, key, scorer, tests, self.options.normalize)
        record_overall(log, key, outcomes, tests, self._by)
        about = scorer.details | left_out_of_tests(self._tests, tests)
        return log.results({"encoders": {model.name: about}})

    @collection_paused()
    def conclude(self, results: Results) -> Results:
        return with_benchmarks(with_comparisons(results))
