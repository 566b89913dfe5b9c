"""`stress run` and `stress score`: models or their predictions in, a results folder out."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError, check_positive
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.options import (
    ReadOptions,
    as_argument,
    command_words,
    documenting,
    remark_unread,
    takes_read_options,
)
from syntactic_anomalies.core.remarks import Remarks, remark
from syntactic_anomalies.corpus import Sources, read_tables
from syntactic_anomalies.models.compute.devices import dtype_name, resolve_dtype
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.likelihood.function import remark_on_function
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.reference import ModelRef, ModelSpecs
from syntactic_anomalies.pairs.storage import remark_on_dataset
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.manifest import Claim
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.storage import STRESS_RESULTS
from syntactic_anomalies.runs.loop import Run, save_run
from syntactic_anomalies.runs.notebooks import shown_in_notebooks
from syntactic_anomalies.runs.options import StressOptions, StressScoreOptions
from syntactic_anomalies.runs.output import RunOutput
from syntactic_anomalies.runs.task import Task
from syntactic_anomalies.stress.corpora import Columns
from syntactic_anomalies.stress.evaluate import suites
from syntactic_anomalies.stress.evaluate.classifiers import Classifier, FunctionClassifier
from syntactic_anomalies.stress.evaluate.measuring import record_answers
from syntactic_anomalies.stress.evaluate.predictions import ROLES, record_predictions
from syntactic_anomalies.stress.evaluate.prompts import read_prompt
from syntactic_anomalies.stress.generate.wordnet import has_wordnet
from syntactic_anomalies.stress.labels import LabelNames, naming_text, parse_naming

_CLAIMS = [Claim(analysis="stress", metric="error_rate", against="rest")]


@takes_read_options(without=StressOptions.unread)
@documenting(StressOptions)
def run(
    model: ModelSpecs,
    *,
    tokenizer: Any = None,
    data: Sources = "nli_stress_tests",
    config: str | Sequence[str] | None = None,
    split: str | Sequence[str] | None = None,
    labels: LabelNames = None,
    check_labels: bool = True,
    prompt: PathLike | None = None,
    chat_template: bool = True,
    start_token: str = "auto",
    max_rows: int | None = None,
    dtype: str = "float32",
    column: str | Sequence[str] | None = None,
    gold_labels: LabelNames = None,
    out: PathLike = "stress_results",
    append: bool = False,
    trust_remote_code: bool = False,
    **reading: Any,
) -> Path:
    """Run models on a stress dataset or on released test files, and return the results folder."""
    return Run(StressTask, StressOptions(**locals())).complete()


class StressTask(Task[StressOptions]):
    format = STRESS_RESULTS

    def __init__(
        self, options: StressOptions, models: list[ModelRef], processes: ProcessGroup
    ) -> None:
        super().__init__(options, models, processes)
        check_positive(max_rows=options.max_rows)
        dtype = resolve_dtype(options.dtype, processes.device)
        reading, prompt = ReadOptions(**options.reading), options.prompt
        self._naming = parse_naming(options.labels, "--labels")
        gold_naming = parse_naming(options.gold_labels, "--gold-labels")
        self._prompt = None if prompt is None else read_prompt(prompt, reading.encoding)
        self._checked: dict[str, tuple[Classifier, list[str]]] = {}

        sources = as_list(options.data) or [StressOptions.data]
        if suites.is_built(sources):
            if options.column or gold_naming:
                raise InputError(
                    "--column and --gold-labels are for test files, not a built dataset."
                )
            suite, about = suites.open_built(sources[0])
            remark_on_dataset(about)
            remark_unread(reading.settings() | ({"encoding": None} if prompt else {}), "test file")
        else:
            columns = Columns.parse(as_list(options.column), ("premise", "hypothesis", "label"))
            suite, about = suites.open_files(sources, reading, columns, gold_naming)
        configs, splits = as_list(options.config), as_list(options.split)
        self._suite = suites.narrow(suite, configs, splits, options.max_rows)
        resolved = {
            "data": [os.fspath(source) for source in sources],
            "labels": naming_text(self._naming),
            "dtype": dtype_name(dtype),
            "gold_labels": naming_text(gold_naming),
        }
        self.manifest = {
            "settings": options.settings() | resolved,
            "dataset": about,
            "inputs": digest(self._suite),
            "claims": _CLAIMS,
        }

    def check(self, refs: Sequence[ModelRef], *, joins_others: bool) -> None:
        for ref in refs:
            with Remarks() as notes:
                self._checked[ref.name] = self._classifier(ref), notes

    def further_inputs(self) -> Any:
        """The settings have only the prompt's path."""
        return self._prompt

    def resources(self) -> Any:
        """Without WordNet, one slice of the errors is left out."""
        return has_wordnet()

    def measure(self, model: LoadedModel) -> Results:
        # A function leaves when its turn comes, so that the weights behind it are freed.
        if model.name not in self._checked:
            self.check([model.ref], joins_others=True)
        classifier, notes = self._checked.pop(model.name)
        for note in notes:  # They belong to this model's results, which a later run may take over.
            remark(note)
        inputs = list(dict.fromkeys(row[:2] for rows in self._suite.values() for row in rows))
        answers, log = classifier.answer(model, inputs), ResultLog()
        record_answers(
            log, model.name, self._suite, answers, check_labels=self.options.check_labels
        )
        return log.results(
            {"encoders": {model.name: answers.details | {"two_way": answers.two_way}}}
        )

    def _classifier(self, ref: ModelRef) -> Classifier:
        if ref.is_function:
            options = self.options
            remark_on_function(
                ref.name,
                options.dtype,
                options.start_token,
                prompt=bool(self._prompt),
                no_chat_template=not options.chat_template,
            )
            return FunctionClassifier(ref, self._naming, self.processes)
        # Imported here because transformers takes seconds to load.
        from syntactic_anomalies.stress.evaluate.transformer import TransformerClassifier

        return TransformerClassifier(
            ref,
            self._naming,
            self._prompt,
            chat_template=self.options.chat_template,
            start_token=self.options.start_token,
        )


@takes_read_options(without=StressScoreOptions.unread)
@documenting(StressScoreOptions)
def score(
    predictions: Sources,
    *,
    name: str = "model",
    labels: LabelNames = None,
    gold_labels: LabelNames = None,
    check_labels: bool = True,
    column: str | Sequence[str] | None = None,
    out: PathLike = "stress_results",
    **reading: Any,
) -> Path:
    """Score predictions that were made elsewhere, and return the results folder.

    Args:
        predictions: Tables with a `gold_label` and a `prediction` in each row. A `source` column,
            or else the file's name, says which test a row belongs to.
    """
    given = dict(locals())
    score_predictions(given.pop("predictions"), StressScoreOptions(**given))
    return shown_in_notebooks(Path(out).expanduser(), [out])


def score_predictions(predictions: Sources, options: StressScoreOptions) -> Results:
    """Returns the run as it was saved."""
    naming = parse_naming(options.labels, "--labels")
    gold_naming = parse_naming(options.gold_labels, "--gold-labels")
    columns, out = Columns.parse(as_list(options.column), ROLES), Path(options.out).expanduser()
    STRESS_RESULTS.check_writable(out)
    paths, log = [os.fspath(path) for path in as_list(predictions)], ResultLog()
    with Remarks() as notes:
        tables = read_tables(paths, ReadOptions(**options.reading))
        models, rows = record_predictions(
            log,
            tables,
            options.name,
            columns,
            naming,
            gold_naming,
            check_labels=options.check_labels,
        )
    named = {"labels": naming_text(naming), "gold_labels": naming_text(gold_naming)}
    settings, origins = options.settings() | named, [table.origin for table in tables]
    results = log.results(
        {
            "command": command_words(["stress", "score", *map(as_argument, paths)], settings),
            "settings": settings,
            "dataset": {"fingerprint": rows, "sources": origins, "demo_data": False},
            "claims": _CLAIMS,
            "encoders": models,
            "notes": notes,
        }
    )
    return save_run(RunOutput(out, STRESS_RESULTS), results)
