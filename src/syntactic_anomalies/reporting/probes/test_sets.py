"""The detection probes on the pairs of `--test`."""

from collections.abc import Sequence

from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import listing, value_range
from syntactic_anomalies.reporting.probes.encoders import EncoderResults
from syntactic_anomalies.results.measurements import distinct, pick, select
from syntactic_anomalies.results.verdicts import is_above


def section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Other test sets",
        "Each detection probe, on pairs from another dataset. A probe's threshold may not suit "
        "another kind of text, which lowers its accuracy and not its pair accuracy.",
    )
    for encoder in encoders:
        measurements = encoder.select("test_set")
        if not measurements:
            continue
        tests, sources = distinct(measurements, "test"), distinct(measurements, "train")
        heads = [encoder.head(test) for test in tests]
        rows: list[list[Cell]] = [
            [
                test,
                select(measurements, test=test)[0]["n"] // 2,
                *(number(pick(measurements, train=source, test=test)) for source in sources),
                *[number(head)] * any(heads),
            ]
            for test, head in zip(tests, heads, strict=True)
        ]
        header = ["tested on", "pairs", *(f"{source} probe" for source in sources)]
        header += ["the model's own preference"] * any(heads)
        title = f"Accuracy on other test sets: {encoder.label} (%)"
        part = section.part(encoder.model)
        part.elements.append(ResultTable(title, header, rows))
        found = distinct(filter(is_above, measurements), "test")
        outcome = (
            f"some probe is clearly above chance on {listing(found)}"
            if found
            else "no probe is clearly above chance on another test set"
        )
        ranked = encoder.select("test_set", metric="pair_accuracy")
        part.findings.append(
            f"With {encoder.label}, {outcome}. Accuracy is {value_range(measurements)}, and pair "
            f"accuracy {value_range(ranked)}."
        )
    return section
