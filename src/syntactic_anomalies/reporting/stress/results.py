"""The stress results of several runs, as one set of measurements."""

from collections.abc import Sequence
from dataclasses import dataclass

from syntactic_anomalies.reporting.elements import Cell, ResultTable, number
from syntactic_anomalies.results.measurements import Measurement, distinct, pick, select
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.stress.generate.catalogue import in_order


@dataclass(frozen=True)
class StressResults:
    """The measurements of all runs, under names that tell their models apart."""

    runs: Sequence[Results]
    labels: list[dict[str, str]]
    """For each run, what the report calls its models."""
    measurements: list[Measurement]
    two_way: dict[str, bool]

    @classmethod
    def of(cls, runs: Sequence[Results]) -> "StressResults":
        names = [{m: _label(run, m, runs) for m in run.manifest["encoders"]} for run in runs]
        measurements: list[Measurement] = []
        two_way: dict[str, bool] = {}
        for run, labels in zip(runs, names, strict=True):
            measurements += [m | {"encoder": labels[m["encoder"]]} for m in run.measurements]
            two_way |= {labels[m]: own["two_way"] for m, own in run.manifest["encoders"].items()}
        return cls(runs, names, measurements, two_way)

    @property
    def models(self) -> list[str]:
        return list(self.two_way)

    @property
    def tests(self) -> list[str]:
        return in_order(distinct(self.measurements, "test"))

    def overall(self, metric: str) -> list[Measurement]:
        return select(self.measurements, metric=metric, subset="all")


def _label(run: Results, model: str, runs: Sequence[Results]) -> str:
    shared = sum(model in other.manifest["encoders"] for other in runs) > 1
    marks = [run.name] if shared else []
    if run.manifest["encoders"][model]["two_way"]:
        marks.append("two-way")
    return f"{model} ({', '.join(marks)})" if marks else model


def places(measurements: Sequence[Measurement]) -> list[tuple[str, str]]:
    """Each test and split that has a measurement."""
    return [
        (test, split)
        for test in in_order(distinct(measurements, "test"))
        for split in distinct(select(measurements, test=test), "split")
    ]


def where(m: Measurement) -> str:
    return f"{m['test']} ({m['split']})"


def model_table(
    title: str, measurements: list[Measurement], style: str, counted: str
) -> ResultTable:
    models = distinct(measurements, "encoder")
    rows: list[list[Cell]] = []
    for test, split in places(measurements):
        found = [pick(measurements, encoder=model, test=test, split=split) for model in models]
        sizes = [f"{m['n']:,}" if m else "–" for m in found]
        size = sizes[0] if len(set(sizes)) == 1 else " / ".join(sizes)
        rows.append([test, *(number(m, style) for m in found), split, size])
    return ResultTable(title, ["test", *models, "split", counted], rows)
