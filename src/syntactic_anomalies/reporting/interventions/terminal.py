"""The tables of an `intervene` run, cut down to fit a terminal."""

from syntactic_anomalies.reporting.elements import Cell, ResultTable, number
from syntactic_anomalies.reporting.interventions.erased import DAMAGE, MARGIN, PAIR_ACCURACY
from syntactic_anomalies.reporting.interventions.results import InterventionResults
from syntactic_anomalies.reporting.interventions.swaps import NAMES
from syntactic_anomalies.results.measurements import Measurement


def intervention_tables(results: InterventionResults) -> list[ResultTable]:
    tables = (table for table in (_swaps(results), _erasures(results)) if table.rows)
    return [table.without_empty_columns().narrowed(["model", "layer"]) for table in tables]


def _brief(m: Measurement | None, style: str = "nats", is_starred: bool = False) -> str | None:
    shown = number(m, style)
    return f"{shown.text}{'*' if is_starred else ''}" if shown else None


def _swaps(results: InterventionResults) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            each.task,
            each.model,
            number(each.accuracy),
            _brief(each.whole_text),
            *(_brief(each.summary(name), is_starred=each.moves(name)) for name in NAMES),
        ]
        for each in results.swaps
    ]
    header = ["task", "model", "accuracy (%)", "whole\ntext"]
    header += [name.replace("_", "\n") for name in NAMES]
    key = "A star marks a swap that clearly beats its controls."
    return ResultTable("How far a swap moves the answer (nats)", header, rows, key=key)


def _erasures(results: InterventionResults) -> ResultTable:
    rows: list[list[Cell]] = []
    for each in results.erasures:
        readings = (_brief(each.reading(when), "percent") or "–" for when in ("before", "after"))
        rows.append(
            [
                each.task,
                each.model,
                each.layer,
                _brief(each.unedited(MARGIN)),
                number(each.beyond_control(MARGIN), "nats"),
                each.outcome(MARGIN),
                _brief(
                    each.beyond_control(PAIR_ACCURACY), "points", bool(each.sign(PAIR_ACCURACY))
                ),
                _brief(each.change(DAMAGE)),
                " to ".join(readings),
            ]
        )
    header = ["task", "model", "layer", "margin", "change", "outcome", "pair\naccuracy"]
    header += ["normal\ntext", "fresh\nprobe (%)"]
    key = (
        "The changes in the margin and in pair accuracy (points, starred if clear) are beyond "
        "those of shuffled erasers. That of normal text is in its log-probability, against "
        "no edit."
    )
    return ResultTable("Erasing each task (nats)", header, rows, key=key)
