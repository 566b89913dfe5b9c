"""False positives on unperturbed text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from syntactic_anomalies.pairs.layout import CONTENT_ONLY
from syntactic_anomalies.reporting.elements import (
    Cell,
    Marked,
    Number,
    ResultTable,
    Section,
    number,
)
from syntactic_anomalies.reporting.phrases import percent, value_range
from syntactic_anomalies.reporting.probes.encoders import EncoderResults, one_for_each
from syntactic_anomalies.results.measurements import (
    FALSE_POSITIVE_RATE,
    Measurement,
    distinct,
    matching,
    pick,
    select,
)

_OVERLAPS = ("flagged_by_two_or_more", "flagged_by_all")


def section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "False positives",
        "How often do the probes flag sentences that nobody broke?",
        "The share of unperturbed sentences that each probe takes for broken, in all and by the "
        "main clause's tense. These include kinds of sentence that no edit applies to, which a "
        f"probe never saw. A probe whose name ends in {CONTENT_ONLY} was trained without function "
        "words. It is tested without them too, except under whole_sentences.",
    )
    rates = {
        encoder: encoder.select("false_positives", metric=FALSE_POSITIVE_RATE)
        for encoder in encoders
    }
    subsets = sorted({m["subset"] for own in rates.values() for m in own})
    rows: list[list[Cell]] = []
    overlaps: list[list[Cell]] = []
    for encoder, measurements in rates.items():
        for task in distinct(measurements, "train"):
            cells = [number(pick(measurements, train=task, subset=subset)) for subset in subsets]
            rows.append([encoder.label, task, *cells])
        shared = [
            m for metric in _OVERLAPS for m in encoder.select("false_positives", metric=metric)
        ]
        section.part(encoder.model).findings += filter(
            None, [" ".join(_findings(encoder.short, measurements, shared))]
        )
        if shared:
            overlaps.append([encoder.label, shared[0]["n"], *map(number, shared)])
    header = ["encoder", "probe trained on", *(s.removeprefix("tense=") for s in subsets)]
    section.elements.append(
        ResultTable(
            "False-positive rate on unperturbed sentences (%)", header, rows, filters=header[:1]
        )
    )
    header = ["encoder", "flagged by any", "by two or more (%)", "by all three (%)"]
    section.elements.append(ResultTable("Overlap among the reordering probes", header, overlaps))
    flagged = [row for encoder in one_for_each(encoders) for row in _flagged(encoder)]
    header = ["encoder", "probe", "flagged by", "probability", "sentence"]
    title = "Every unperturbed sentence that a probe flagged"
    key = "The probability is that of being broken, from the surest of the first seed's probes."
    section.elements.append(ResultTable(title, header, flagged, True, header[:3], key=key))
    return section


def _findings(label: str, rates: list[Measurement], shared: list[Measurement]) -> Iterator[str]:
    if overall := [m for m in select(rates, subset="all") if not m["train"].endswith(CONTENT_ONLY)]:
        yield f"The probes on {label} flag {value_range(overall)} of unperturbed sentences."
    past, present = (
        pick(rates, train="agree_shift", subset=f"tense={t}") for t in ("past", "present")
    )
    if past and present:
        yield (
            f"Its agree_shift probe flags {percent(past)} of past-tense sentences and "
            f"{percent(present)} of present-tense ones."
        )
    if shared:
        yield (
            f"Of the sentences that any of its reordering probes flags, {percent(shared[0])} are "
            f"flagged by two or more, and {percent(shared[1])} by all three."
        )


def _flagged(encoder: EncoderResults) -> Iterator[list[Cell]]:
    flags: dict[str, dict[str, float]] = defaultdict(dict)
    for row in matching(encoder.predictions("false_positives"), seed=0).to_pylist():
        if row["probability"] > 0.5 and row["train"] in encoder.tasks:
            flags[row["sentence"]][row["train"]] = row["probability"]
    for sentence, probes in sorted(flags.items(), key=lambda item: (-len(item[1]), item[0])):
        count, highest = "several probes" if len(probes) > 1 else "one probe", max(probes.values())
        figure = Number(f"{highest:.2f}", highest)
        yield [encoder.label, tuple(probes), count, figure, Marked(sentence)]
