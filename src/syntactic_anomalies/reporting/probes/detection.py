"""Detection accuracy: by encoder, and between encoders."""

from collections.abc import Sequence

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, number, p_values
from syntactic_anomalies.reporting.phrases import listing, percent, shortener, value_range
from syntactic_anomalies.reporting.probes.encoders import (
    EncoderResults,
    changes,
    runs_of,
    tasks_of,
)
from syntactic_anomalies.results.measurements import Measurement, distinct, select
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.verdicts import is_above, is_below

_MOST_RIVALS_IN_WORDS = 3


def accuracy_section(encoders: Sequence[EncoderResults]) -> Section:
    tasks = tasks_of(encoders)
    found = {e.label: [e.pick("detection", task) for task in tasks] for e in encoders}
    section = Section(
        "Detection",
        "Each probe's accuracy on test pairs that it never saw. The dotted line is 50%. Under "
        "an accuracy, “pairs” is the pair accuracy: how often the probe ranks a pair's perturbed "
        "half as the more anomalous. That is easier than judging one sentence alone.\n"
        "Probes trained from several random seeds are shown as their mean, with their spread in "
        "its interval. One seed's interval leaves out the luck of training.",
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
    short = shortener(runs_of(encoders))
    series = {short(label): measurements for label, measurements in found.items()}
    section.elements = [
        *plots.bars("Detection accuracy", tasks, series, axis="accuracy (%)", chance=0.5),
        ResultTable("Detection accuracy (%)", ["encoder", "probe", *tasks], rows),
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
        "The difference in detection accuracy, in points, on the same test pairs, at each "
        "encoder's deepest probed layer. The adjusted p-value allows for all the tests on this "
        "page, and the findings go by it.",
    )
    measurements = [*_stored_comparisons(encoders), *across_runs.measurements]
    differences = select(measurements, metric="accuracy_change")
    rows: list[list[Cell]] = [
        [m["encoder"], m["versus"], m["test"], number(m, "points"), *p_values(m)]
        for m in differences
    ]
    rivals = dict.fromkeys((m["encoder"], m["versus"]) for m in differences)
    if len(rivals) > _MOST_RIVALS_IN_WORDS:
        section.findings += [
            _leader(t, encoders, differences) for t in distinct(differences, "test")
        ]
    else:
        for encoder, rival in rivals:
            outcome = changes(select(differences, encoder=encoder, versus=rival))
            section.findings.append(f"Against {rival}, the accuracy of {encoder} is {outcome}.")
    section.findings += [
        f"{note} They are not compared there." for note in across_runs.manifest["notes"]
    ]
    if rows:
        header = ["encoder", "against", "task", "difference", "p", "adjusted p"]
        section.elements = [ResultTable("Paired differences", header, rows, filters=header[:3])]
    return section


def _leader(
    task: str, encoders: Sequence[EncoderResults], differences: Sequence[Measurement]
) -> str:
    """Twelve encoders make 66 comparisons, so only those of the most accurate are put in words."""
    own = select(differences, test=task)
    compared = {m[side] for m in own for side in ("encoder", "versus")}
    found = {
        e.label: m for e in encoders if e.label in compared and (m := e.pick("detection", task))
    }
    best = max(found, key=lambda label: found[label]["value"])
    is_ahead = {m["versus"]: is_above(m) for m in select(own, encoder=best)}
    is_ahead |= {m["encoder"]: is_below(m) for m in select(own, versus=best)}
    text = (
        f"On {task}, {best} has the highest accuracy ({percent(found[best])}). It is clearly ahead "
        f"of {sum(is_ahead.values())} of the {len(is_ahead)} that it was compared with"
    )
    close = [rival for rival, ahead in is_ahead.items() if not ahead]
    return f"{text}, but not of {listing(close)}." if 0 < len(close) < len(is_ahead) else f"{text}."
