"""Transfer between languages."""

from collections.abc import Sequence

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import value_range
from syntactic_anomalies.reporting.probes.encoders import EncoderResults
from syntactic_anomalies.results.measurements import Measurement, distinct, pick
from syntactic_anomalies.results.verdicts import is_above

_AXES = ("trained in", "tested in")


def section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Transfer between languages",
        "A probe trained on an anomaly in one language (a row) is tested on the same anomaly in "
        "every language (a column). Another language may shift all of a probe's scores, which "
        "lowers its accuracy and not its pair accuracy. Each probe has all the training rows of "
        "its language, so a small dataset gives a weak row.",
    )
    for encoder in encoders:
        by_anomaly: dict[str, list[Measurement]] = {}
        for m in encoder.select("language_transfer"):
            by_anomaly.setdefault(m["test"].partition("/")[2], []).append(m)
        for anomaly, found in by_anomaly.items():
            tests = distinct(found, "test")
            columns = list(map(_language, tests))
            grid = {
                _language(source): [pick(found, train=source, test=test) for test in tests]
                for source in distinct(found, "train")
            }
            ranked = {name: [m and m["pair_accuracy"] for m in row] for name, row in grid.items()}
            place, part = f"{anomaly}, {encoder.label}", section.part(encoder.model)
            for measure, values in (("accuracy", grid), ("pair accuracy", ranked)):
                title = f"{measure.capitalize()} between languages: {place}"
                part.elements.append(
                    plots.heat_map(
                        title,
                        values,
                        columns,
                        axes_titles=_AXES,
                        floor=0.5,
                        measure=f"{measure} (%)",
                    )
                )
            sizes = {_language(m["train"]): m["train_size"] for m in found}
            rows: list[list[Cell]] = [[n, sizes[n], *map(number, r)] for n, r in grid.items()]
            header = [_AXES[0], "rows", *columns]
            title = f"Transfer between languages: {place} (%)"
            part.elements.append(ResultTable(title, header, rows, folded=True))
            part.findings.append(_finding(encoder, anomaly, found))
    return section


def _language(name: str) -> str:
    return name.partition("/")[0]


def _finding(encoder: EncoderResults, anomaly: str, found: list[Measurement]) -> str:
    own = [m for m in found if m["train"] == m["test"]]
    across = [m for m in found if m["train"] != m["test"]]
    return (
        f"With {encoder.label}, {sum(map(is_above, across))} of {len(across)} transfers of "
        f"{anomaly} between languages are clearly above chance. They reach {value_range(across)}, "
        f"against {value_range(own)} in the language trained in."
    )
