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
    marked_edit,
    number,
    percent,
    value_range,
)
from syntactic_anomalies.reporting.probes.encoders import EncoderResults
from syntactic_anomalies.results.measurements import distinct, matching, pick, select

_RATE = "false_positive_rate"
_OVERLAPS = ("flagged_by_two_or_more", "flagged_by_all")


def false_positive_section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "False positives",
        "The share of unperturbed sentences that each probe flags, in all and by the main clause's "
        "tense. These include kinds of sentence that no rule applies to, which a probe never saw. "
        "A content-word probe is given each sentence's content words, except under "
        "whole_sentences.",
    )
    rates = {encoder: encoder.select("false_positives", metric=_RATE) for encoder in encoders}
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
        if encoder.detects_most:
            section.findings += _findings(encoder.label, measurements, shared)
        if shared:
            overlaps.append([encoder.label, shared[0]["n"], *map(number, shared)])
    if rows:
        header = ["encoder", "probe trained on", *(s.removeprefix("tense=") for s in subsets)]
        section.elements.append(ResultTable("False-positive rate (%)", header, rows))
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
        "Unperturbed sentences flagged, and perturbed test sentences missed, by "
        "the first seed's probes. Search for “shared” for those that several probes flag, or for "
        "“only” and a task to see that probe's own. Encoders at chance are left out.",
    )
    for encoder in encoders:
        if encoder.is_main and encoder.detects_most:
            rows = [*_false_positives(encoder), *_misses(encoder)]
            header = ["mistake", "probe", "highest probability", "sentence"]
            title = f"False positives and misses: {encoder.label}"
            section.elements.append(
                ResultTable(title, header, rows, searchable=True, folded=bool(section.elements))
            )
    return section


def _probability(value: float) -> Number:
    return Number(f"{value:.2f}", value)


def _false_positives(encoder: EncoderResults) -> Iterator[list[Cell]]:
    flags = defaultdict(list)
    for row in matching(encoder.predictions("false_positives"), seed=0).to_pylist():
        if row["probability"] > 0.5 and not row["train"].endswith(CONTENT_ONLY):
            flags[row["sentence"]].append(row)
    for sentence, rows in sorted(flags.items(), key=lambda item: (-len(item[1]), item[0])):
        kind = (
            f"false positive, shared by {len(rows)}"
            if len(rows) > 1
            else "false positive, one probe only"
        )
        highest = max(row["probability"] for row in rows)
        yield [
            kind,
            ", ".join(row["train"] for row in rows),
            _probability(highest),
            Marked(sentence),
        ]


def _misses(encoder: EncoderResults) -> Iterator[list[Cell]]:
    table = matching(encoder.predictions("detection"), seed=0)
    for task in encoder.tasks:
        rows = matching(table, test=task)
        pairs = Pairs.from_table(task, rows)
        normal, perturbed = pairs.halves
        originals = dict(zip(perturbed.tolist(), pairs.sentences[normal], strict=True))
        for row, (text, probability) in enumerate(
            zip(pairs.sentences, rows["probability"].to_pylist(), strict=True)
        ):
            if pairs.labels[row] == 1 and probability <= 0.5:
                sentence = marked_edit(originals.get(row, text), text)
                yield ["miss", task, _probability(probability), sentence]
