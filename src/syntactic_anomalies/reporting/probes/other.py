"""A plain table for each analysis that has no section of its own."""

from collections.abc import Sequence

from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, number
from syntactic_anomalies.results.measurements import Measurement, distinct, select
from syntactic_anomalies.results.results import Results

_WITH_A_SECTION = {
    "detection",
    "comparison",
    "transfer",
    "joint_transfer",
    "content_only",
    "false_positives",
    "random_weights",
    "permuted_labels",
    "description_length",
    "surface_baseline",
    "surprisal",
    "preference",
    "test_set",
    "language_transfer",
    "localization",
}
_FIELDS = ("run", "encoder", "layer", "pooling", "train", "test", "subset", "versus", "metric")


def sections(runs: Sequence[Results]) -> list[Section]:
    measurements = [m | {"run": run.name} for run in runs for m in run.over_seeds]
    names = [name for name in distinct(measurements, "analysis") if name not in _WITH_A_SECTION]
    return [_section(name, select(measurements, analysis=name)) for name in names]


def _section(analysis: str, measurements: list[Measurement]) -> Section:
    fields = [name for name in _FIELDS if distinct(measurements, name) != [None]]
    rows: list[list[Cell]] = [
        [*(m[name] for name in fields), number(m, "plain"), m["n"]] for m in measurements
    ]
    table = ResultTable(analysis, [*fields, "value", "n"], rows)
    return Section(analysis, "Its rows of results.jsonl. Rates are fractions.", elements=[table])
