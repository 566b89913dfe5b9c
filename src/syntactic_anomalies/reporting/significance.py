"""The section that lists every test behind the findings."""

from collections.abc import Sequence

from syntactic_anomalies.reporting.elements import (
    Cell,
    ResultTable,
    Section,
    given_rate,
    number,
    p_values,
)
from syntactic_anomalies.results.measurements import Measurement, distinct
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.verdicts import LEVEL
from syntactic_anomalies.stress.evaluate.slices import SLICES

_FIELDS = ("run", "analysis", "encoder", "layer", "pooling", "train", "test", "split", "subset")
_OUTCOMES = {1: "above", 0: "not clearly different", -1: "below"}


def significance_section(runs: Sequence[Results]) -> Section:
    tested: list[Measurement] = [
        _as_shown(m) | {"run": run.name} for run in runs for m in run.measurements if "verdict" in m
    ]
    section = Section(
        "Significance",
        "One rule decides every “detects”, “higher”, “lower” and “clearly” on this page. The "
        f"p-value must be below {LEVEL} after Holm's adjustment over the {len(tested):,} tests "
        "listed here, and the interval must leave out the null: the value expected if there were "
        "no effect. Intervals are not adjusted, so one can leave out the null without being a "
        "finding.",
    )
    fields = [name for name in _FIELDS if len(distinct(tested, name)) > 1 or name == "test"]
    rows: list[list[Cell]] = [
        [
            *(m[name] for name in fields),
            m["metric"] + (f" against {m['versus']}" if m["versus"] else ""),
            number(m),
            given_rate(m["verdict"].null),
            *p_values(m),
            _OUTCOMES[m["verdict"].sign],
        ]
        for m in tested
    ]
    if rows:
        header = [*fields, "metric", "value", "null", "p", "adjusted p", "outcome"]
        filters = [
            name for name in ("run", "analysis", "encoder", "test", "outcome") if name in header
        ]
        section.elements = [
            ResultTable("All tests (%)", header, rows, filters=filters, folded=True)
        ]
    return section


def _as_shown(m: Measurement) -> Measurement:
    return m | {"subset": SLICES[m["subset"]].label} if m["metric"] == "error_rate" else m
