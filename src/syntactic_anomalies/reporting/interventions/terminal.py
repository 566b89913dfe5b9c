"""The tables of an `intervene` run, cut down to fit a terminal."""

from textwrap import fill

from syntactic_anomalies.reporting.elements import Cell, ResultTable, brief, number
from syntactic_anomalies.reporting.interventions.erased import DAMAGE, MARGIN, PAIR_ACCURACY
from syntactic_anomalies.reporting.interventions.erasure import CHANGES, KEY
from syntactic_anomalies.reporting.interventions.results import InterventionResults
from syntactic_anomalies.reporting.interventions.swaps import NAMES, Swaps

_OUTCOME_WIDTH = 24


def intervention_tables(results: InterventionResults) -> list[ResultTable]:
    made = (make(results) for make in (_swaps, _margins, _other_measures))
    tables = (table for table in made if table.rows)
    return [table.without_empty_columns().narrowed(["model", "layer"]) for table in tables]


def _swaps(results: InterventionResults) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            each.task,
            each.model,
            number(each.accuracy),
            brief(each.whole_text, "nats"),
            *(_starred(each, name) for name in NAMES),
        ]
        for each in results.swaps
    ]
    header = ["task", "model", "accuracy (%)", "whole\ntext"]
    header += [name.replace("_", "\n") for name in NAMES]
    key = "A star marks a swap that clearly beats its controls."
    partial = (f" In {e.model}, {e.some_layers}." for e in results.swaps if e.some_layers)
    key += "".join(dict.fromkeys(partial))
    return ResultTable("How far a swap moves the answer (nats)", header, rows, key=key)


def _starred(swaps: Swaps, name: str) -> str | None:
    text = brief(swaps.summary(name), "nats")
    return f"{text}*" if swaps.moves(name) else text


def _margins(results: InterventionResults) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            each.task,
            each.model,
            each.layer,
            brief(each.unedited(MARGIN), "nats"),
            number(each.change(MARGIN), "nats"),
            number(each.beyond_control(MARGIN), "nats"),
            fill(each.outcome(MARGIN), _OUTCOME_WIDTH),
        ]
        for each in results.erasures
    ]
    changes = [name.replace("against ", "against\n") for name in CHANGES]
    header = ["task", "model", "layer", "unedited", *changes, "outcome"]
    return ResultTable("The margin when each task is erased (nats)", header, rows, key=KEY)


def _other_measures(results: InterventionResults) -> ResultTable:
    rows: list[list[Cell]] = []
    for each in results.erasures:
        readings = (brief(each.reading(when)) or "–" for when in ("before", "after"))
        changes = (
            " / ".join(brief(m, measure.style) or "–" for m in each.comparisons(measure))
            + ("*" if each.sign(measure) else "")
            for measure in (PAIR_ACCURACY, DAMAGE)
        )
        rows.append([each.task, each.model, each.layer, *changes, " to ".join(readings)])
    header = ["task", "model", "layer", "pair accuracy\n(points)"]
    header += ["normal sentence's\nlog-probability (nats)", "fresh\nprobe (%)"]
    key = f"Each has the {' / the '.join(CHANGES)}. A star marks a change that is clear in both."
    return ResultTable("Other measures when each task is erased", header, rows, key=key)
