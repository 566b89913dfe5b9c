"""`prefer`: pairs and language models in, a results folder out."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from syntactic_anomalies.analyses.preference import record_mean, record_preference
from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.models.compute.precision import DTYPES
from syntactic_anomalies.models.compute.processes import (
    ProcessGroup,
    exiting_without_waiting_on_failure,
)
from syntactic_anomalies.models.likelihood.sentences import choose_methods, load_scorer
from syntactic_anomalies.models.reference import ModelRef, ModelSpec, model_refs
from syntactic_anomalies.pairs.layout import SPLITS
from syntactic_anomalies.pairs.test_sets import load_test_sets
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import Key
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.storage import PREFERENCE_RESULTS
from syntactic_anomalies.runs.agreement import check_same, check_same_names, run_identity
from syntactic_anomalies.runs.language_model import language_model_of
from syntactic_anomalies.runs.notes import noting_warnings
from syntactic_anomalies.runs.output import RunOutput
from syntactic_anomalies.runs.parts import assemble, part_of, resume_entry


@exiting_without_waiting_on_failure()
def prefer(
    model: ModelSpec | Sequence[ModelSpec] | Mapping[str, ModelSpec],
    *,
    tokenizer: Any = None,
    data: Any = "syntactic_anomalies",
    config: str | Sequence[str] | None = None,
    split: str | Sequence[str] | None = None,
    method: str | None = None,
    dtype: str = "float32",
    out: PathLike = "preference_results",
) -> Path:
    """Ask language models which half of each pair is likelier, and return the results folder.

    A model is a Hub id, a folder, or a loaded model with its `tokenizer`. `data` is a dataset
    folder, or what `load_dataset` returns. By default all of its splits are used.
    """
    check_choice("dtype", dtype, DTYPES)
    for name in as_list(split):
        check_choice("split", name, [*SPLITS, "all"])
    splits = [] if "all" in as_list(split) else [s for s in SPLITS if s in as_list(split)]
    refs = model_refs(model, tokenizer)
    if not refs:
        raise InputError("Name at least one --model, such as openai-community/gpt2.")
    processes = ProcessGroup.launched()
    output, log = RunOutput(out, PREFERENCE_RESULTS, processes), ResultLog()
    dataset, tests = load_test_sets(data, as_list(config), splits, log.note)
    methods = choose_methods(refs, method)

    settings = {
        "model": [ref.text for ref in refs],
        "data": dataset.folder,
        "config": as_list(config),
        "split": splits,
        "method": method,
        "dtype": dtype,
        "out": str(output.out),
    }
    rows = digest(*((test.name, test.fingerprint, digest(*test.ids)) for test in tests))
    manifest = {"command": ["prefer"] if dataset.folder else None, "settings": settings}
    common = part_of(log, manifest | {"dataset": dataset.about, "inputs": rows})
    check_same(processes, run_identity(settings, rows, len(refs)))
    output.open(common.manifest)
    check_same_names(processes, refs, output.finished)

    def part(ref: ModelRef, own_method: str) -> Results:
        log = ResultLog()
        if method not in (None, own_method):
            log.note(
                f"--method {method} does not fit {ref.name}, which was scored by {own_method}."
            )
        key = Key(analysis="preference", encoder=ref.name, split="+".join(splits) or None)
        with noting_warnings(log.note):
            scorer = language_model_of(
                load_scorer(ref, own_method, processes.device, dtype), processes
            )
            if output.has(ref.name, fingerprint := scorer.details["fingerprint"]):
                return output.take(ref.name)
            outcomes = record_preference(log, key, scorer, tests)
        if len(tests) > 1:
            record_mean(log, key, outcomes, tests)
        details = {"encoders": {ref.name: scorer.details}} | resume_entry(ref, fingerprint, log)
        output.save_model(ref.name, finished := part_of(log, details), common)
        return finished

    with output.explaining_failure():
        parts = list(map(part, refs, methods))
    return output.save(assemble([common, *parts]))
