"""How much of the detection needs function words."""

from collections.abc import Sequence

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import any_clear, changes
from syntactic_anomalies.reporting.probes.encoders import EncoderResults
from syntactic_anomalies.results.measurements import Measurement


def section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Content words only",
        "Does detection change without the function words?",
        "Probes trained and tested without function words (such as “the” and “of”), capitals or "
        "punctuation, against probes on the full form of the same pairs. What survives may be "
        "word position, not syntax. "
        "For agree_shift this is weak evidence, as a pronoun subject goes too.",
    )
    rows: list[list[Cell]] = []
    for encoder in encoders:
        differences = encoder.select("content_only", metric="accuracy_change")
        series: dict[str, list[Measurement | None]] = {"full sentences": [], "content words": []}
        for m in differences:
            full = encoder.pick("content_only", m["versus"], subset="same_pairs")
            content = encoder.pick("content_only", m["test"], train=m["train"])
            series["full sentences"].append(full)
            series["content words"].append(content)
            measurements = [number(full), number(content), number(m, "points")]
            rows.append([encoder.label, m["versus"], m["n"] // 2, *measurements])
        if differences:
            tasks = [m["versus"] for m in differences]
            by_task = [m | {"test": m["versus"]} for m in differences]
            part = section.part(encoder.model)
            text = f"on content words alone, the accuracy of {encoder.short} is {changes(by_task)}."
            part.findings.append(f"{any_clear(differences)}: {text}")
            title = f"Accuracy on content words alone: {encoder.label}"
            part.elements += plots.bars(title, tasks, series, axis="accuracy (%)", chance=0.5)
    header = ["encoder", "task", "test pairs", "full", "content words", "change"]
    section.elements.append(
        ResultTable("Accuracy on content words alone (%)", header, rows, filters=header[:1])
    )
    return section
