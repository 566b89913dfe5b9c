"""Transfer from one source, and from several at once."""

from collections.abc import Sequence

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import listing, value_range
from syntactic_anomalies.reporting.probes.encoders import (
    EncoderResults,
    changes,
)
from syntactic_anomalies.results.measurements import distinct
from syntactic_anomalies.results.verdicts import is_above, is_below


def single_section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Transfer",
        "A probe trained on one source of broken sentences (a row) is tested on every anomaly (a "
        "column). All have the same training size. High accuracy off the diagonal suggests a "
        "general signal that something is wrong.",
    )
    for encoder in sorted(encoders, key=lambda encoder: not encoder.detects_most):
        measurements, tasks = encoder.select("transfer"), encoder.tasks
        if not measurements:
            continue
        sizes = {measurement["train"]: measurement["train_size"] for measurement in measurements}
        grid = {s: [encoder.pick("transfer", task, train=s) for task in tasks] for s in sizes}
        title = f"Transfer: {encoder.label}"
        axes = ("trained on", "tested on")
        part = section.part(encoder.model)
        part.elements.append(plots.heat_map(title, grid, tasks, axes_titles=axes, floor=0.5))
        rows: list[list[Cell]] = [[s, sizes[s], *map(number, row)] for s, row in grid.items()]
        header = ["trained on", "rows", *tasks]
        part.elements.append(ResultTable(f"{title} (%)", header, rows, folded=True))
        part.findings += _findings(encoder)
    return section


def _findings(encoder: EncoderResults) -> list[str]:
    findings = []
    measurements = encoder.select("transfer")
    own = [m for m in measurements if m["train"] == m["test"]]
    if across := [
        m for m in measurements if m["train"] != m["test"] and m["train"] in encoder.tasks
    ]:
        findings.append(
            f"With {encoder.label}, {sum(map(is_above, across))} of {len(across)} transfers "
            f"between anomalies are clearly above chance. All {len(across)} reach "
            f"{value_range(across)}, against {value_range(own)} on the anomaly trained on."
        )
    for source in distinct(measurements, "train"):
        if source in encoder.tasks or not encoder.detects_most:
            continue
        reached = encoder.select("transfer", train=source)
        findings.append(f"Trained on {source}, {encoder.label} reaches {value_range(reached)}.")
        if below := [m["test"] for m in reached if is_below(m) and m["ci_high"] < 0.5]:
            findings[-1] += f" That is below chance on {listing(below)}: check the labels' meaning."
    return findings


def joint_section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Joint transfer",
        "Does it help to train on several other sources at once? They are mixed at the training "
        "size of one, and the change is from the best of them alone. As in Wu & Ettinger 2021, "
        "that one is picked on the test pairs, which favours it.",
    )
    rows: list[list[Cell]] = []
    for encoder in encoders:
        differences = encoder.select("joint_transfer", metric="accuracy_change")
        for m in differences:
            joint = number(encoder.pick("joint_transfer", m["test"], train=m["train"]))
            mix = m["train"].replace("+", " + ")
            rows.append([encoder.label, m["test"], mix, joint, m["versus"], number(m, "points")])
        part = section.part(encoder.model)
        for internal, kind in ((True, "the other anomalies"), (False, "the SentEval sources")):
            found = [m for m in differences if (m["versus"] in encoder.tasks) == internal]
            if found and encoder.detects_most:
                part.findings.append(
                    f"Trained on {kind} together rather than the best one alone, the accuracy of "
                    f"{encoder.label} is {changes(found)}."
                )
    if rows:
        header = ["encoder", "tested on", "trained on", "accuracy", "best single", "change"]
        section.elements = [ResultTable("Joint transfer (%)", header, rows, filters=header[:1])]
    return section
