"""`prefer`: pairs and language models in, a results folder out."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from syntactic_anomalies.analyses.preference import record_preference
from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.models.compute.devices import DTYPES
from syntactic_anomalies.models.compute.processes import (
    ProcessGroup,
    exiting_without_waiting_on_failure,
)
from syntactic_anomalies.models.likelihood.sentences import choose_methods, load_scorer
from syntactic_anomalies.models.naming.checkpoints import Checkpoint, Checkpoints, find_checkpoints
from syntactic_anomalies.models.naming.reference import ModelRef, ModelSpec, model_refs
from syntactic_anomalies.pairs.layout import SPLITS
from syntactic_anomalies.pairs.loading import load_test_sets
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import Key
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.samples import RATE
from syntactic_anomalies.results.storage import PREFERENCE_RESULTS
from syntactic_anomalies.runs.language_model import language_model_of
from syntactic_anomalies.runs.notes import noting_warnings
from syntactic_anomalies.runs.output import RunOutput
from syntactic_anomalies.runs.parts import assemble, in_order, part_of, resume_entry
from syntactic_anomalies.runs.same_across_processes import (
    check_same,
    check_same_names,
    run_identity,
)
from syntactic_anomalies.runs.sweep import check_checkpoints, sweep
from syntactic_anomalies.scoring.intervals import has_enough_groups
from syntactic_anomalies.scoring.replicates import macro_mean_replicates


@exiting_without_waiting_on_failure()
def prefer(
    model: ModelSpec | Sequence[ModelSpec] | Mapping[str, ModelSpec] | None = None,
    *,
    tokenizer: Any = None,
    checkpoints: Checkpoints | None = None,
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
    `checkpoints` is a Trainer's output folder, or NAME@PATTERN over a Hub model's revisions.
    """
    check_choice("dtype", dtype, DTYPES)
    for name in as_list(split):
        check_choice("split", name, [*SPLITS, "all"])
    splits = [] if "all" in as_list(split) else [s for s in SPLITS if s in as_list(split)]
    refs, log = model_refs(model, tokenizer), ResultLog()
    steps = find_checkpoints(checkpoints, log.note)
    if not (refs or steps):
        raise InputError(
            "Name at least one --model, such as openai-community/gpt2, or --checkpoints."
        )
    processes = ProcessGroup.launched()
    output = RunOutput(out, PREFERENCE_RESULTS, processes)
    dataset, tests = load_test_sets(data, as_list(config), splits, log.note)
    series = {each.series: each.ref for each in reversed(steps)}
    methods = choose_methods([*refs, *series.values()], method)
    series_methods = dict(zip(series, methods[len(refs) :], strict=True))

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
    output.open(common.manifest, reuse=bool(steps))
    check_same_names(processes, refs, output.known)
    check_checkpoints(steps, refs, output, processes)

    def score(ref: ModelRef, own_method: str, is_checkpoint: bool = False) -> Results:
        log = ResultLog()
        if method not in (None, own_method):
            log.note(
                f"--method {method} does not fit {ref.name}, which was scored by {own_method}."
            )
        key = Key(analysis="preference", encoder=ref.name, split="+".join(splits) or None)
        with noting_warnings(log.note):
            scorer = load_scorer(ref, own_method, processes.device, dtype)
            scored = language_model_of(scorer, processes, keep=not is_checkpoint)
            if not is_checkpoint and output.has(ref.name, scorer.fingerprint):
                return output.take(ref.name)
            outcomes = record_preference(log, key, scored, tests)
        if len(tests) > 1:
            record_mean(log, key, outcomes, tests)
        details = {"encoders": {ref.name: scored.details}}
        part = part_of(log, details | resume_entry(ref, scorer.fingerprint, log))
        if not is_checkpoint:
            output.save_model(ref.name, part, common)
        return part

    def score_checkpoint(checkpoint: Checkpoint) -> Results:
        return score(checkpoint.ref, series_methods[checkpoint.series], is_checkpoint=True)

    with output.explaining_failure():
        parts = list(map(score, refs, methods))
        swept, remarks = sweep(steps, score_checkpoint, output, common, processes)
    return output.save(assemble([common, *parts, *in_order(swept), remarks]))


def record_mean(
    log: ResultLog, key: Key, outcomes: dict[str, np.ndarray], tests: Sequence[Pairs]
) -> None:
    """Benchmarks report the mean over their tasks, in which each task counts the same."""
    values = [outcomes[test.name] for test in tests]
    groups = [test.groups[test.halves[0]] for test in tests]
    key, mean = replace(key, metric="mean_pair_accuracy"), np.mean([v.mean() for v in values])
    if all(map(has_enough_groups, groups)):
        replicates = macro_mean_replicates(values, groups)
        log.add_statistic(key, mean, replicates, n=sum(map(len, values)), bounds=RATE)
    else:
        log.add_value(key, mean, n=sum(map(len, values)))
