"""Detection accuracy: by encoder, between encoders and by layer."""

from collections.abc import Sequence

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import (
    Cell,
    ResultTable,
    Section,
    listing,
    number,
    p_values,
    percent,
    value_range,
)
from syntactic_anomalies.reporting.probes.encoders import (
    EncoderResults,
    changes,
    name_among,
    tasks_of,
)
from syntactic_anomalies.results.measurements import Measurement, distinct, pick, select
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.verdicts import is_above


def accuracy_section(encoders: Sequence[EncoderResults]) -> Section:
    tasks = tasks_of(encoders)
    found = {e.label: [e.pick("detection", task) for task in tasks] for e in encoders}
    section = Section(
        "Detection",
        "A probe learns to tell each anomaly's perturbed sentences from their originals, and is "
        "tested on pairs it never saw. Chance is 50%. Several seeds are shown as their mean, with "
        "their spread in its interval. One seed's interval leaves out the luck of training.",
    )
    for label, measurements in sorted(found.items(), key=lambda item: _rank(item[1])):
        present = sorted(filter(None, measurements), key=lambda measurement: -measurement["value"])
        above = [f"{m['test']} ({percent(m)})" for m in present if is_above(m)]
        rest = [m["test"] for m in present if not is_above(m)]
        clauses = [f"detects {listing(above)}"] if above else []
        clauses += [f"is not clearly above chance on {listing(rest)}"] if rest else []
        ranked = [m["pair_accuracy"] for m in present if m["pair_accuracy"]]
        beside = f" Its pair accuracy is {value_range(ranked)}." if ranked else ""
        section.findings.append(f"{label} {', and '.join(clauses)}.{beside}")
    unbalanced = (m for row in found.values() for m in row if m and m["chance"] != 0.5)
    if rates := dict.fromkeys(f"{m['chance']:.1%} on {m['test']}" for m in unbalanced):
        section.findings.append(
            f"The labels are unbalanced, so chance is not 50%, but {listing(rates)}."
        )
    if len({e.run.manifest["dataset"]["fingerprint"] for e in encoders}) > 1:
        section.findings.append("These runs used different datasets, so compare them with care.")
    rows: list[list[Cell]] = [
        [e.label, e.run.manifest["settings"]["probe"], *map(number, found[e.label])]
        for e in encoders
    ]
    section.elements = [
        plots.bars("Detection accuracy", tasks, found, axis="accuracy (%)", chance=0.5),
        ResultTable("Detection accuracy (%)", ["encoder", "probe", *tasks], rows, in_terminal=True),
    ]
    return section


def _rank(measurements: Sequence[Measurement | None]) -> float:
    """Sorts the most accurate encoder first. The number itself is never shown."""
    values = [measurement["value"] for measurement in measurements if measurement]
    return -sum(values) / len(values)


def _stored_comparisons(encoders: Sequence[EncoderResults]) -> list[Measurement]:
    """Those within each run, under the names that the report gives the encoders."""
    main = [e for e in encoders if e.is_main]
    labels = {(e.run.name, e.name): e.label for e in main}
    return [
        m | {"encoder": e.label, "versus": labels[e.run.name, m["versus"]]}
        for e in main
        for m in select(e.run.measurements, analysis="comparison", encoder=e.name)
    ]


def comparison_section(encoders: Sequence[EncoderResults], across_runs: Results) -> Section:
    section = Section(
        "Encoder against encoder",
        "The difference in detection accuracy, in points, on the same test pairs. The adjusted "
        "p-value allows for all the tests on this page, and the sentences go by it.",
    )
    measurements = [*_stored_comparisons(encoders), *across_runs.measurements]
    differences = select(measurements, metric="accuracy_change")
    rows: list[list[Cell]] = [
        [m["encoder"], m["versus"], m["test"], number(m, "points"), *p_values(m)]
        for m in differences
    ]
    for encoder, rival in dict.fromkeys((m["encoder"], m["versus"]) for m in differences):
        outcome = changes(select(differences, encoder=encoder, versus=rival))
        section.findings.append(f"Against {rival}, the accuracy of {encoder} is {outcome}.")
    section.findings += [
        f"{note} They are not compared there." for note in across_runs.manifest["notes"]
    ]
    if rows:
        header = ["encoder", "against", "task", "difference", "p", "adjusted p"]
        section.elements = [ResultTable("Paired differences", header, rows, folded=len(rows) > 12)]
    return section


def layer_section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Layers",
        "Detection at each layer; 0 is the embeddings. Best layers are chosen on validation, and "
        "their figures are from the test split.",
    )
    for encoder in (e for e in encoders if e.is_main):
        measurements = select(encoder.run_measurements, analysis="detection", encoder=encoder.name)
        layers = sorted(filter(lambda layer: layer is not None, distinct(measurements, "layer")))
        if len(layers) < 2:
            continue
        name = name_among(encoder, encoders)
        for pooling in distinct(measurements, "pooling"):
            _add_curves(
                section, f"{name}, {pooling} pooling", select(measurements, pooling=pooling), layers
            )
    return section


def _add_curves(
    section: Section, name: str, measurements: list[Measurement], layers: list[int]
) -> None:
    curves = {
        task: [pick(measurements, test=task, layer=layer, metric="accuracy") for layer in layers]
        for task in distinct(measurements, "test")
    }
    best = []
    for task, curve in curves.items():
        validation = select(measurements, test=task, metric="validation_accuracy")
        if validation:
            layer = max(validation, key=lambda measurement: measurement["value"])["layer"]
            # Among layers that are all at chance, the best is noise.
            if (chosen := curve[layers.index(layer)]) and is_above(chosen):
                best.append(f"{layer} for {task} ({percent(chosen)})")
    if best:
        section.findings.append(f"In {name}, the best layer is {listing(best)}.")
    rows: list[list[Cell]] = [
        [layer, *(number(curve[index]) for curve in curves.values())]
        for index, layer in enumerate(layers)
    ]
    title = f"Accuracy by layer: {name}"
    section.elements += [
        plots.curves(title, layers, curves, step_axis="layer"),
        ResultTable(f"{title} (%)", ["layer", *curves], rows, in_terminal=True, folded=True),
    ]
