"""False positives on unperturbed text, and the sentences that the probes got wrong."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from syntactic_anomalies.pairs.layout import CONTENT_ONLY
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.reporting.elements import (
    Cell,
    Marked,
    Number,
    ResultTable,
    Section,
    marked_pair,
    number,
)
from syntactic_anomalies.reporting.phrases import percent, value_range
from syntactic_anomalies.reporting.probes.encoders import EncoderResults, by_model
from syntactic_anomalies.results.measurements import (
    FALSE_POSITIVE_RATE,
    distinct,
    matching,
    pick,
    select,
)

_OVERLAPS = ("flagged_by_two_or_more", "flagged_by_all")


def false_positive_section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "False positives",
        "The share of unperturbed sentences that each probe takes for broken, in all and by the "
        "main clause's tense. These include kinds of sentence that no edit applies to, which a "
        f"probe never saw. A probe whose name ends in {CONTENT_ONLY} was trained without function "
        "words. It is tested without them too, except under whole_sentences.",
    )
    rates = {
        encoder: encoder.select("false_positives", metric=FALSE_POSITIVE_RATE)
        for encoder in encoders
    }
    subsets = sorted(
        {measurement["subset"] for measurements in rates.values() for measurement in measurements}
    )
    rows: list[list[Cell]] = []
    overlaps: list[list[Cell]] = []
    for encoder, measurements in rates.items():
        for task in distinct(measurements, "train"):
            cells = [number(pick(measurements, train=task, subset=subset)) for subset in subsets]
            rows.append([encoder.label, task, *cells])
        shared = [
            m for metric in _OVERLAPS for m in encoder.select("false_positives", metric=metric)
        ]
        if encoder.detected:
            section.part(encoder.model).findings += _findings(encoder.label, measurements, shared)
        if shared:
            overlaps.append([encoder.label, shared[0]["n"], *map(number, shared)])
    if rows:
        header = ["encoder", "probe trained on", *(s.removeprefix("tense=") for s in subsets)]
        section.elements.append(
            ResultTable("False-positive rate (%)", header, rows, filters=header[:1])
        )
    if overlaps:
        header = ["encoder", "flagged by any", "by two or more (%)", "by all three (%)"]
        section.elements.append(
            ResultTable("Overlap among the reordering probes", header, overlaps)
        )
    return section


def _findings(label: str, rates: list[dict], shared: list[dict]) -> Iterator[str]:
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


def sentence_section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Sentences the probes got wrong",
        "A miss is a perturbed test sentence that its probe took for normal. A false positive is "
        "an unperturbed sentence that one or several probes took for broken. The probability is "
        "that of being broken, from the surest of those probes. The probes are the first seed's, "
        "and those that are not clearly above chance are left out.",
    )
    header = ["kind", "probe", "flagged by", "probability", "normal", "perturbed"]
    for layers in by_model(encoders):
        # Thousands of sentences for every layer would bury the page.
        encoder = max(layers, key=lambda e: len(e.detected))
        if rows := [*_misses(encoder), *_false_positives(encoder)]:
            title = f"False positives and misses: {encoder.label}"
            table = ResultTable(title, header, rows, searchable=True, filters=header[:3])
            section.part(encoder.model).elements.append(table)
    return section


def _probability(value: float) -> Number:
    return Number(f"{value:.2f}", value)


def _false_positives(encoder: EncoderResults) -> Iterator[list[Cell]]:
    flags: dict[str, dict[str, float]] = defaultdict(dict)
    for row in matching(encoder.predictions("false_positives"), seed=0).to_pylist():
        if row["probability"] > 0.5 and row["train"] in encoder.detected:
            flags[row["sentence"]][row["train"]] = row["probability"]
    for sentence, probes in sorted(flags.items(), key=lambda item: (-len(item[1]), item[0])):
        count, highest = (
            "several probes" if len(probes) > 1 else "one probe",
            _probability(max(probes.values())),
        )
        yield ["false positive", tuple(probes), count, highest, Marked(sentence), None]


def _misses(encoder: EncoderResults) -> Iterator[list[Cell]]:
    table = matching(encoder.predictions("detection"), seed=0)
    for task in encoder.detected:
        rows = matching(table, test=task)
        pairs = Pairs.from_table(task, rows)
        originals = pairs.originals
        for row, probability in enumerate(rows["probability"].to_pylist()):
            if pairs.labels[row] == 1 and probability <= 0.5:
                halves: Sequence[Cell] = [None, Marked(pairs.sentences[row])]
                if row in originals:
                    halves = marked_pair(pairs, originals[row], row)
                yield ["miss", task, None, _probability(probability), *halves]
