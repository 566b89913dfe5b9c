"""The section that lists every test behind the findings."""

from collections.abc import Sequence

from syntactic_anomalies.reporting.elements import (
    Cell,
    ResultTable,
    Section,
    given_rate,
    number,
    outcome,
    p_values,
)
from syntactic_anomalies.reporting.phrases import counted
from syntactic_anomalies.results.general import without_repeats
from syntactic_anomalies.results.measurements import (
    CORRELATIONS,
    ERASURE,
    GENERAL,
    GENERAL_COMPARISON,
    INTERVENTION,
    SUITE,
    Measurement,
    distinct,
)
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.verdicts import LEVEL
from syntactic_anomalies.stress.evaluate.slices import SLICES

_FIELDS = ("run", "analysis", "encoder", "layer", "pooling", "direction")
_TEST_FIELDS = ("train", "test", "split", "subset")
_UNITS = {
    "percent": "(%)",
    "effect": "of effects (bits)",
    "correlation": "of correlations",
    "nats": "of interventions (nats)",
}
_INTERVENTIONS = (INTERVENTION, ERASURE)


def significance_section(runs: Sequence[Results]) -> Section:
    tested: list[Measurement] = [
        _as_shown(m) | {"run": _runs(m) or run.name, "direction": _direction(m)}
        for run in runs
        for m in without_repeats(run.measurements)
        if "verdict" in m
    ]
    section = Section(
        "Significance",
        "What does “clearly” mean on this page?",
        "One rule decides every “detects”, “higher”, “lower” and “clearly”. The adjusted p-value "
        f"must be below {LEVEL}, and the interval must leave out the null: the value expected if "
        "there were no effect. A run has up to three families of tests, which share that level "
        "evenly: models against models and controls, tasks against tasks, and the rest. In a run "
        "of `intervene`, the effects of erasers on other tasks are a family of their own. Each is "
        "adjusted by Holm's method. Comparisons between runs are adjusted by themselves. Intervals "
        "are not adjusted, so one can leave out the null without being a finding.",
    )
    if tested:
        clear = sum(bool(m["verdict"].sign) for m in tested)
        section.findings.append(
            f"That a figure passed a test which allows for the other tests of its run. This page "
            f"has {counted(len(tested), 'test')}, of which {clear:,} passed."
        )
    for style, unit in _UNITS.items():
        own = [m for m in tested if _style(m) == style]
        section.elements.append(_table(f"All significance tests {unit}", own, style))
    return section


def _style(m: Measurement) -> str:
    if (m["analysis"], m["metric"]) == (SUITE, "effect"):
        return "effect"
    if m["analysis"] in _INTERVENTIONS and "accuracy" not in m["metric"]:
        return "nats"
    return "correlation" if m["metric"] in CORRELATIONS else "percent"


def _table(title: str, tested: Sequence[Measurement], style: str) -> ResultTable:
    fields = [n for n in (*_FIELDS, *_TEST_FIELDS) if len(distinct(tested, n)) > 1 or n == "test"]
    rows: list[list[Cell]] = [
        [
            *(m[name] for name in fields),
            m["metric"] + (f" against {m['versus']}" if m["versus"] else ""),
            number(m, style),
            given_rate(m["verdict"].null) if style == "percent" else 0,
            *p_values(m),
            outcome(m),
        ]
        for m in tested
    ]
    header = [*fields, "metric", "value", "null", "p", "adjusted p", "outcome"]
    filters = [name for name in ("run", "analysis", "encoder", "test", "outcome") if name in header]
    return ResultTable(title, header, rows, filters=filters)


def _runs(m: Measurement) -> str | None:
    """The names of both runs, for a comparison between two."""
    return f"{m['run']} against {m['versus_run']}" if "run" in m else None


def _direction(m: Measurement) -> str | None:
    """What was swapped or erased."""
    return m["probe"] if m["analysis"] in _INTERVENTIONS else None


def _as_shown(m: Measurement) -> Measurement:
    if m["analysis"] in (GENERAL, GENERAL_COMPARISON):
        return m | {"train": "all tasks"}
    return m | {"subset": SLICES[m["subset"]].label} if m["metric"] == "error_rate" else m
