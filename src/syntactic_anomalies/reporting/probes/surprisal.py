"""Anomaly, or only improbability?"""

from collections.abc import Sequence

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import MOST_NAMED, answer, listing, percent, shortener
from syntactic_anomalies.reporting.probes.encoders import EncoderResults, one_for_each, runs_of
from syntactic_anomalies.results.measurements import (
    MATCHED,
    SURPRISAL_PREFIX,
    Measurement,
    distinct,
    pick,
    select,
)
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.verdicts import is_above

_CLASSIFIER = "surprisal and length"
_SUBSETS = {
    "all": "all",
    "lm_prefers_perturbed": "LM prefers the perturbed half",
    "gap_q1": "gap: smallest quarter",
    "gap_q2": "gap: second quarter",
    "gap_q3": "gap: third quarter",
    "gap_q4": "gap: largest quarter",
    MATCHED: "matched",
}


def section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Anomaly or improbability",
        "Do the probes see more than that a broken sentence is improbable?",
        "A probe might only notice that a broken sentence is improbable. Surprisal is how "
        "improbable a language model (LM) finds a sentence, and the gap is how much more "
        "surprising it finds a pair's perturbed half. The matched sentences are drawn so that "
        "surprisal and length are no guide to the answer. Accuracy there is more than "
        "improbability, as far as it exceeds that of bow. The quarters and the matching are "
        "fitted without the test pairs.",
        shows_plot=False,
    )
    for run in (run for run in runs_of(encoders) if "surprisal" in run.manifest):
        _add_run(section, run, [encoder for encoder in encoders if encoder.run is run])
    return section


def _add_run(section: Section, run: Results, encoders: list[EncoderResults]) -> None:
    model = run.manifest["surprisal"]["model"]
    classifier = select(
        encoders[0].run_measurements,
        analysis="surprisal",
        encoder=SURPRISAL_PREFIX + model,
        metric="accuracy",
    )
    columns = {_CLASSIFIER: classifier} | {e.label: e.select("surprisal") for e in encoders}
    tasks = distinct(classifier, "test")
    rows: list[list[Cell]] = []
    for task in tasks:
        for subset, name in _SUBSETS.items():
            measurements = [pick(column, test=task, subset=subset) for column in columns.values()]
            count = measurements[0]["n"] if measurements[0] else "too few"
            rows.append([task, name, count, *map(number, measurements)])
    short = shortener([run])
    for subset in (MATCHED, "all"):
        series = {
            short(n): [pick(c, test=t, subset=subset) for t in tasks] for n, c in columns.items()
        }
        title = f"Accuracy on {subset} sentences, beside surprisal under {model}"
        section.elements += plots.bars(title, tasks, series, axis="accuracy (%)", chance=0.5)
    header = ["task", "subset", "sentences", *columns]
    section.elements.append(
        ResultTable(
            f"Accuracy by surprisal under {model} (%)",
            header,
            rows,
            filters=header[:2],
            folded=len(encoders) > MOST_NAMED,
        )
    )

    first = one_for_each(encoders)
    for encoder in sorted(encoders, key=lambda encoder: encoder not in first):
        matched = encoder.select("surprisal", subset=MATCHED)
        above = [f"{m['test']} ({percent(m)})" for m in matched if is_above(m)]
        if matched:
            outcome = f"above chance on {listing(above)}" if above else "not clearly above chance"
            reason = f"where the surprisal of {model} is no guide, {encoder.short} is {outcome}."
            section.findings.append(answer(len(above), len(matched), reason))
    alone = [f"{percent(m)} on {m['test']}" for m in select(classifier, subset="all")]
    section.findings.append(
        f"Given one sentence at a time, surprisal and length give an accuracy of {listing(alone)}."
    )
    own = select(
        run.measurements,
        analysis="preference",
        encoder=SURPRISAL_PREFIX + model,
        metric="pair_accuracy",
    )
    if own:
        ranked = listing(f"{percent(m)} on {m['test']}" for m in own)
        section.findings[-1] += (
            f" Given both halves, {model} itself has a pair accuracy of {ranked}."
        )
        rows = [
            [m["test"], number(m), *(number(_ranked(e, m["test"])) for e in encoders)] for m in own
        ]
        header = ["task", f"{model} itself", *(f"probe on {e.label}" for e in encoders)]
        title = f"Pair accuracy beside that of {model} (%)"
        section.elements.append(ResultTable(title, header, rows))


def _ranked(encoder: EncoderResults, task: str) -> Measurement | None:
    return encoder.pick("detection", task, metric="pair_accuracy")
