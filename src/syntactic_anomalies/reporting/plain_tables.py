"""A plain table for each analysis, or kind of run, that has no section of its own."""

from collections.abc import Sequence

from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import counted, from_to
from syntactic_anomalies.reporting.probes import SECTIONS, controls
from syntactic_anomalies.reporting.run_results import KEPT_APART
from syntactic_anomalies.results.measurements import (
    BENCHMARK,
    COMPARISONS,
    Measurement,
    distinct,
    grouped,
)
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.verdicts import is_above

_WITH_A_SECTION = {"detection", "stress", BENCHMARK, *controls.ANALYSES, *COMPARISONS}
_FIELDS = ("run", "encoder", "step", "layer", "pooling", "train", "test", "subset", "versus")


def plain_sections(runs: Sequence[Results]) -> list[Section]:
    return [
        Section(
            analysis,
            f"What did the analysis {analysis} find?",
            "Its rows of results.jsonl. Rates are fractions.",
            [_finding(*each) for each in grouped(own, "metric").items() if each[0] != "p_value"],
            [_table(analysis, own)],
        )
        for analysis, own in _by_analysis(runs).items()
    ]


def plain_tables(runs: Sequence[Results]) -> list[ResultTable]:
    return [_table(*each) for each in _by_analysis(runs).items()]


def _by_analysis(runs: Sequence[Results]) -> dict[str, list[Measurement]]:
    measurements = (
        m | {"run": run.name}
        for run in runs
        if run.manifest["format"] not in KEPT_APART
        for m in run.over_seeds
        if m["analysis"] not in _WITH_A_SECTION and m["analysis"] not in SECTIONS
    )
    return grouped(measurements, "analysis")


def _finding(metric: str, measurements: list[Measurement]) -> str:
    def shown(m: Measurement) -> str:
        names = (str(m[name]) for name in ("encoder", "test") if m[name])
        return f"{m['value']:,.2f} ({', '.join(names) or m['run']})"

    ranked = sorted(measurements, key=lambda m: m["value"])
    text = f"Its {metric.replace('_', ' ')} is {from_to(shown(ranked[0]), shown(ranked[-1]))}."
    if tested := [m for m in measurements if "verdict" in m]:
        above = sum(map(is_above, tested))
        text += f" Of {counted(len(tested), 'tested figure')}, {above:,} clearly beat their null."
    return text


def _table(analysis: str, measurements: list[Measurement]) -> ResultTable:
    fields = [name for name in (*_FIELDS, "metric") if distinct(measurements, name) != [None]]
    rows: list[list[Cell]] = [
        [*(m[name] for name in fields), number(m, "plain"), m["n"]] for m in measurements
    ]
    return ResultTable(analysis, [*fields, "value", "n"], rows, leads=True)
