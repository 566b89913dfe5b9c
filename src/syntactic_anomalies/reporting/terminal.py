"""The tables and the warnings of a run, for the terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from syntactic_anomalies.reporting.elements import (
    Cell,
    Number,
    ResultTable,
    brief,
    cell_text,
    number,
)
from syntactic_anomalies.reporting.interventions.terminal import intervention_tables
from syntactic_anomalies.reporting.phrases import MEAN, value_range
from syntactic_anomalies.reporting.plain_tables import plain_tables
from syntactic_anomalies.reporting.preference import subset_tables
from syntactic_anomalies.reporting.preference.models import POOLED, LanguageModelResults
from syntactic_anomalies.reporting.preference.phenomena import phenomenon_table
from syntactic_anomalies.reporting.probes.control_warnings import control_warnings
from syntactic_anomalies.reporting.probes.encoders import tasks_of
from syntactic_anomalies.reporting.probes.general import AT_THRESHOLD
from syntactic_anomalies.reporting.series import SeriesResults
from syntactic_anomalies.reporting.stress.results import places
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.reporting.surprisal.terminal import surprisal_tables
from syntactic_anomalies.results.manifest import left_out
from syntactic_anomalies.results.measurements import GENERAL, Measurement, pick, select
from syntactic_anomalies.results.verdicts import is_above, is_below, is_tested

_Row = dict[str, Cell]
_MOST_TASK_ROWS = 24


def terminal_tables(studies: Studies) -> list[ResultTable]:
    """`studies` are those of one run."""
    if studies.surprisal:
        return surprisal_tables(studies.surprisal[0])
    if studies.interventions:
        return intervention_tables(studies.interventions[0])
    models = studies.language_models
    if not studies.phenomena:
        return [_main_table(studies), *_general(studies)]
    if models[0].mean and len(studies.tasks) * len(models) > _MOST_TASK_ROWS:
        return [
            _without_intervals(phenomenon_table(studies)),
            _means(models),
            *_general(studies),
            *subset_tables(models),
        ]
    return [_main_table(studies), *_general(studies), *subset_tables(models)]


def _without_intervals(table: ResultTable) -> ResultTable:
    """So that it fits a terminal, which has no bold figures either."""
    rows = [
        [
            cell_text(cell) + ("*" if isinstance(cell, Number) and cell.is_best else "")
            for cell in row
        ]
        for row in table.rows
    ]
    return replace(table, rows=rows, key=table.key.replace("is bold", "has a star"))


def _means(models: Sequence[LanguageModelResults]) -> ResultTable:
    rows: list[list[Cell]] = [
        [m.short, *(number(m.overall.get(name)) for name in (MEAN, POOLED))] for m in models
    ]
    return ResultTable("Over all tasks (%)", ["model", MEAN, POOLED], rows)


def _main_table(studies: Studies) -> ResultTable:
    if studies.stress.runs:
        title, found = "Accuracy (%), and its drop from the original rows", _stress(studies)
    elif studies.encoders:
        title, found = "Detection (%)", _detection(studies)
    elif studies.language_models:
        title, found = "Preference for the normal half (%)", _preference(studies)
    else:
        return plain_tables(studies.runs)[0]
    rows = [row | {"model": studies.short(str(row["model"]))} for row in found]
    header = list(rows[0])
    if len({row["model"] for row in rows}) == 1:
        header.remove("model")
        title += f": {rows[0]['model']}"
    cells = [[row[name] for name in header] for row in rows]
    return ResultTable(title, header, cells).without_empty_columns()


def _general(studies: Studies) -> list[ResultTable]:
    """With one task, a general probe has only its threshold to add."""
    rows: list[list[Cell]] = [
        [
            encoder.short_model,
            "sentence" if analysis == GENERAL else "word",
            found.layer,
            found.pooling,
            _range(found.on(found.tasks, "accuracy")),
            _range(found.found),
            number(found.false_alarms),
        ]
        for encoder in studies.main_encoders
        for analysis, found in encoder.general.items()
    ]
    if not (rows := [row for row in rows if any(row[-3:])]):
        return []
    header = ["model", "probe", "layer", "pooling", "accuracy", "broken\nflagged", "clean\nflagged"]
    key = f"Sentences are flagged at the threshold for {AT_THRESHOLD}."
    if not any(row[-1] for row in rows):
        key = f"Too few clean sentences to set and check a threshold for {AT_THRESHOLD}."
    title = "General probe, from the worst task to the best (%)"
    if len(tasks_of(studies.encoders)) == 1:
        title = "General probe (%)"
    return [ResultTable(title, header, rows, key=key).without_empty_columns()]


def _range(measurements: Sequence[Measurement]) -> str | None:
    return value_range(measurements).replace("%", "") if measurements else None


def terminal_warnings(studies: Studies) -> Iterator[str]:
    for task in tasks_of(studies.encoders):
        yield from (f"{task}: {warning}" for warning in control_warnings(studies, task))


def _detection(studies: Studies) -> Iterator[_Row]:
    onsets = {series.last: series for series in studies.series}
    for task in tasks_of(studies.encoders):
        for encoder in studies.main_encoders:
            if m := encoder.chosen.get(task):
                series, words = onsets.get(encoder.name), encoder.words.pick(task, "f1")
                has_poolings = m["place"] and "pooling" in m["place"]
                yield {
                    "task": task,
                    "model": encoder.model,
                    "layer": m["layer"],
                    "pooling": m["pooling"] if has_poolings else None,
                    "sentences": m["n"],
                    "left\nout": left_out(encoder.run.manifest, encoder.name, task) or None,
                    "accuracy": number(m),
                    "detected": _outcome(m),
                    "from\nstep": _onset(series, task, m) if series else None,
                    "pair\naccuracy": brief(m["pair_accuracy"]),
                    "prefers\nnormal": brief(encoder.head(task)),
                    "word F1\n(layer)": f"{brief(words)} ({words['layer']})" if words else None,
                }


def _onset(series: SeriesResults, task: str, shown: Measurement) -> Cell:
    """The curves are of the deepest layer, which need not be the one that is shown."""
    step, layer = series.onset(series.detection[task]), series.view["layer"]
    return step if step is None or layer == shown["layer"] else f"{step} (layer {layer})"


def _preference(studies: Studies) -> Iterator[_Row]:
    onsets = {series.last: series for series in studies.series}
    for task in [*studies.tasks, MEAN, POOLED]:
        for model in studies.language_models:
            if m := model.by_task.get(task) or model.overall.get(task):
                series = onsets.get(model.name)
                onset = series.onset(series.preference[task]) if series and m["test"] else None
                yield {
                    "task": task,
                    "model": model.label,
                    "pairs": m["n"],
                    "left out": left_out(model.run.manifest, model.name, task) // 2 or None,
                    "pair accuracy": number(m),
                    "preferred": _outcome(m),
                    "from step": onset,
                }


def _stress(studies: Studies) -> Iterator[_Row]:
    accuracy, drops = map(studies.stress.overall, ("accuracy", "accuracy_drop"))
    for test, split in places(accuracy):
        for m in select(accuracy, test=test, split=split):
            drop = pick(drops, test=test, split=split, encoder=m["encoder"])
            yield {
                "test": test,
                "split": split,
                "model": m["encoder"],
                "rows": m["n"],
                "accuracy": number(m),
                "drop": brief(drop, "points"),
                "drop's\nrows": drop["n"] if drop and drop["n"] != m["n"] else None,
                "hurt": _outcome(drop),
            }


def _outcome(measurement: Measurement | None) -> str | None:
    if not is_tested(measurement):
        return None
    return "yes" if is_above(measurement) else "reverse" if is_below(measurement) else "unclear"
