"""Detection accuracy, by encoder."""

from collections.abc import Sequence

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import answer, listing, percent, some, value_range
from syntactic_anomalies.reporting.probes.encoders import EncoderResults, one_for_each, tasks_of
from syntactic_anomalies.results.measurements import Measurement, distinct
from syntactic_anomalies.results.verdicts import is_above


def section(encoders: Sequence[EncoderResults]) -> Section:
    tasks, main = tasks_of(encoders), [e for e in one_for_each(encoders) if e.chosen]
    section = Section(
        "Detection",
        "Do an encoder's vectors show that a sentence is broken?",
        "Each probe's accuracy on test pairs that it never saw. Where several layers were probed, "
        "it is of the one that validation chose for the task. The dotted line is 50%. Under "
        "an accuracy, “pairs” is the pair accuracy: how often the probe ranks a pair's perturbed "
        "half as the more anomalous. That is easier than judging one sentence alone.\n"
        "Probes trained from several random seeds are shown as their mean, with their spread in "
        "its interval. One seed's interval leaves out the luck of training.",
        findings=list(map(_finding, main)),
        shows_plot=False,
    )
    unbalanced = (m for e in main for m in e.chosen.values() if m["chance"] != 0.5)
    if rates := dict.fromkeys(f"{m['chance']:.1%} on {m['test']}" for m in unbalanced):
        section.findings.append(
            f"The labels are unbalanced, so chance is not 50%, but {listing(rates)}."
        )
    if len({e.run.manifest["dataset"]["fingerprint"] for e in encoders}) > 1:
        section.findings.append("These runs used different datasets, so compare them with care.")
    series = {e.short_model: list(map(e.chosen.get, tasks)) for e in main}
    rows = [_row(e, tasks) for e in main]
    table = ResultTable("Detection accuracy (%)", ["encoder", "probe", "at", *tasks], rows)
    section.elements = [
        *plots.bars("Detection accuracy", tasks, series, axis="accuracy (%)", chance=0.5),
        table.without_empty_columns(),
    ]
    return section


def _finding(encoder: EncoderResults) -> str:
    def shown(m: Measurement) -> str:
        place = f", {m['place']}" if len(places) > 1 else ""
        return f"{m['test']} ({percent(m)}{place})"

    figures = sorted(encoder.chosen.values(), key=lambda m: -m["value"])
    places = distinct(figures, "place")
    label = encoder.short_model if len(places) > 1 else encoder.chosen_label(figures[0]["test"])
    above = [shown(m) for m in figures if is_above(m)]
    rest = [shown(m) for m in figures if not is_above(m)]
    clauses = [f"detects {some(above)}"] if above else []
    clauses += [f"is not clearly above chance on {some(rest)}"] if rest else []
    ranked = [m["pair_accuracy"] for m in figures if m["pair_accuracy"]]
    beside = f" Its pair accuracy is {value_range(ranked)}." if ranked else ""
    if 0 < len(ranked) < len(figures):
        beside = f" Where there are pairs, its pair accuracy is {value_range(ranked)}."
    return answer(len(above), len(figures), f"{label} {', and '.join(clauses)}.{beside}")


def _row(encoder: EncoderResults, tasks: Sequence[str]) -> list[Cell]:
    """A layer that all tasks share is named once."""
    figures, places = dict(encoder.chosen), distinct(encoder.chosen.values(), "place")
    if len(places) == 1:
        figures = {task: m | {"place": None} for task, m in figures.items()}
    place = places[0] if len(places) == 1 else "the chosen layers"
    probe = encoder.run.manifest["settings"]["probe"]
    return [encoder.model, probe, place, *(number(figures.get(task)) for task in tasks)]
