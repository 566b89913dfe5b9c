"""A plain table for each analysis, or kind of run, that has no section of its own."""

from collections.abc import Sequence

from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, number
from syntactic_anomalies.reporting.probes import SECTIONS
from syntactic_anomalies.results.measurements import Measurement, distinct, grouped
from syntactic_anomalies.results.results import Results

_WITH_A_SECTION = {"detection", "comparison", "stress", *SECTIONS}
_FIELDS = ("run", "encoder", "step", "layer", "pooling", "train", "test", "subset", "versus")


def plain_sections(runs: Sequence[Results]) -> list[Section]:
    method = "Its rows of results.jsonl. Rates are fractions."
    return [Section(table.title, method, elements=[table]) for table in plain_tables(runs)]


def plain_tables(runs: Sequence[Results]) -> list[ResultTable]:
    measurements = (
        m | {"run": run.name}
        for run in runs
        for m in run.over_seeds
        if m["analysis"] not in _WITH_A_SECTION
    )
    return [_table(*each) for each in grouped(measurements, "analysis").items()]


def _table(analysis: str, measurements: list[Measurement]) -> ResultTable:
    fields = [name for name in (*_FIELDS, "metric") if distinct(measurements, name) != [None]]
    rows: list[list[Cell]] = [
        [*(m[name] for name in fields), number(m, "plain"), m["n"]] for m in measurements
    ]
    return ResultTable(analysis, [*fields, "value", "n"], rows)
