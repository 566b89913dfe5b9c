"""`stress run` and `stress score`: models or their predictions in, a results folder out."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError, Note, check_choice, check_positive
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.options import (
    ReadOptions,
    as_argument,
    command_words,
    note_unread,
    takes_read_options,
)
from syntactic_anomalies.corpus import Sources, read_tables
from syntactic_anomalies.models.compute.devices import DTYPES
from syntactic_anomalies.models.compute.processes import (
    ProcessGroup,
    exiting_without_waiting_on_failure,
)
from syntactic_anomalies.models.naming.reference import ModelRef, ModelSpec, model_refs
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.storage import STRESS_RESULTS
from syntactic_anomalies.runs.notes import noting_warnings
from syntactic_anomalies.runs.output import RunOutput
from syntactic_anomalies.runs.parts import assemble, part_of, resume_entry
from syntactic_anomalies.runs.same_across_processes import (
    check_same,
    check_same_names,
    model_identity,
    run_identity,
)
from syntactic_anomalies.stress.corpora import Columns
from syntactic_anomalies.stress.evaluate import suites
from syntactic_anomalies.stress.evaluate.classifiers import Classifier, FunctionClassifier
from syntactic_anomalies.stress.evaluate.measuring import record_answers
from syntactic_anomalies.stress.evaluate.predictions import ROLES, record_predictions
from syntactic_anomalies.stress.evaluate.prompts import read_prompt
from syntactic_anomalies.stress.labels import LabelNames, Naming, naming_text, parse_naming
from syntactic_anomalies.stress.layout import Suite


@takes_read_options(without=["paragraphs", "lower_case"])
@exiting_without_waiting_on_failure()
def run(
    model: ModelSpec | Sequence[ModelSpec] | Mapping[str, ModelSpec],
    *,
    tokenizer: Any = None,
    data: Sources = "nli_stress_tests",
    config: str | Sequence[str] | None = None,
    split: str | Sequence[str] | None = None,
    labels: LabelNames = None,
    prompt: PathLike | None = None,
    max_rows: int | None = None,
    dtype: str = "float32",
    column: str | Sequence[str] | None = None,
    gold_labels: LabelNames = None,
    out: PathLike = "stress_results",
    **reading: Any,
) -> Path:
    """Run models on a stress dataset or on released test files, and return the results folder.

    A model is a Hub id, a folder, a loaded model with its `tokenizer`, or a function from a list
    of (premise, hypothesis) pairs to one label name each. Ids or rows of scores need `labels`.
    `prompt` is a file with {premise} and {hypothesis}, for generative models.
    """
    check_positive(max_rows=max_rows)
    check_choice("dtype", dtype, DTYPES)
    refs, options = model_refs(model, tokenizer), ReadOptions(**reading)
    if not refs:
        raise InputError("Name at least one --model, such as cross-encoder/nli-MiniLM2-L6-H768.")
    naming = parse_naming(labels, "--labels")
    gold_naming = parse_naming(gold_labels, "--gold-labels")
    prompt_text = None if prompt is None else read_prompt(prompt, options.encoding)
    processes = ProcessGroup.launched()
    output = RunOutput(out, STRESS_RESULTS, processes)

    log = ResultLog()
    sources = as_list(data) or ["nli_stress_tests"]
    if suites.is_built(sources):
        if column or gold_naming:
            raise InputError("--column and --gold-labels are for test files, not a built dataset.")
        suite, about = suites.open_built(sources[0])
        unread = options.settings() | ({"encoding": None} if prompt else {})
        note_unread(unread, "test file", log.note)
    else:
        columns = Columns.parse(as_list(column), ("premise", "hypothesis", "label"))
        suite, about = suites.open_files(sources, options, columns, gold_naming, log.note)
    suite = suites.narrow(suite, as_list(config), as_list(split), max_rows)
    # All are checked now, so that a fault in the last does not wait for the first to finish.
    waiting = [_classifier(ref, naming, prompt_text, dtype, processes, log.note) for ref in refs]

    settings = {
        "model": [ref.text for ref in refs],
        "data": [os.fspath(source) for source in sources],
        "config": as_list(config),
        "split": as_list(split),
        "labels": naming_text(naming),
        "prompt": None if prompt is None else os.fspath(prompt),
        "max_rows": max_rows,
        "dtype": dtype,
        "column": as_list(column),
        "gold_labels": naming_text(gold_naming),
        **options.settings(),
        "out": str(output.out),
    }
    common = part_of(log, {"command": ["stress", "run"], "settings": settings, "dataset": about})
    rows = digest(suite) if processes.size > 1 else ""
    check_same(processes, run_identity(settings, rows, len(refs)))
    output.open(common.manifest)
    check_same_names(processes, refs, output.finished)
    with output.explaining_failure():
        # Each classifier leaves the list when its turn comes, so that its weights are freed.
        parts = [_part(ref, waiting.pop(0), suite, output, common, processes) for ref in refs]
    return output.save(assemble([common, *parts]))


def _classifier(
    ref: ModelRef,
    naming: Naming,
    prompt: str | None,
    dtype: str,
    processes: ProcessGroup,
    note: Note,
) -> Classifier:
    if ref.is_function:
        if dtype != "float32":
            note(f"--dtype does not apply to {ref.name}, which sets its own precision.")
        if prompt:
            note(f"--prompt does not apply to {ref.name}, which is a function.")
        return FunctionClassifier(ref, naming, processes)
    # Imported here because transformers takes seconds to load.
    from syntactic_anomalies.stress.evaluate.transformer import TransformerClassifier

    return TransformerClassifier(ref, naming, prompt, dtype, processes, note)


def _part(
    ref: ModelRef,
    classifier: Classifier,
    suite: Suite,
    output: RunOutput,
    common: Results,
    processes: ProcessGroup,
) -> Results:
    log = ResultLog()
    with noting_warnings(log.note):
        fingerprint = classifier.fingerprint()
    check_same(processes, model_identity(ref.name, classifier.details(), fingerprint))
    if output.has(ref.name, fingerprint):
        return output.take(ref.name)
    inputs = list(dict.fromkeys(row[:2] for rows in suite.values() for row in rows))
    if processes.size > 1 and isinstance(classifier, FunctionClassifier):
        # Only its answers tell one function from another.
        check_same(processes, {f"the answers of {ref.name}": classifier.sample_answers(inputs)})
    answers = classifier.answer(inputs)
    record_answers(log, ref.name, suite, answers)
    details = {"encoders": {ref.name: answers.details | {"two_way": answers.two_way}}}
    part = part_of(log, details | resume_entry(ref, fingerprint, log))
    output.save_model(ref.name, part, common)
    return part


@takes_read_options(without=["paragraphs", "lower_case"])
def score(
    predictions: Sources,
    *,
    name: str = "model",
    labels: LabelNames = None,
    gold_labels: LabelNames = None,
    column: str | Sequence[str] | None = None,
    out: PathLike = "stress_results",
    **reading: Any,
) -> Path:
    """Score tables with a `gold_label` and a `prediction` a row, and return the results folder.

    A `source` column, or else the file's name, says which test a row belongs to.
    """
    naming = parse_naming(labels, "--labels")
    gold_naming = parse_naming(gold_labels, "--gold-labels")
    columns, options = Columns.parse(as_list(column), ROLES), ReadOptions(**reading)
    output = RunOutput(out, STRESS_RESULTS, ProcessGroup(torch.device("cpu")))
    paths = [os.fspath(path) for path in as_list(predictions)]
    tables, log = read_tables(paths, options), ResultLog()
    models, fingerprint = record_predictions(log, tables, name, columns, naming, gold_naming)
    settings = {
        "name": name,
        "labels": naming_text(naming),
        "gold_labels": naming_text(gold_naming),
        "column": as_list(column),
        **options.settings(),
        "out": str(output.out),
    }
    origins = [table.origin for table in tables]
    details = {
        "command": command_words(["stress", "score", *map(as_argument, paths)], settings),
        "settings": settings,
        "dataset": {"fingerprint": fingerprint, "sources": origins, "demo_data": False},
        "encoders": models,
    }
    return output.save(part_of(log, details))
