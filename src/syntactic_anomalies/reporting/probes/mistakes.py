"""False positives on unperturbed text, and the sentences that the probes got wrong."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from syntactic_anomalies.dataset.layout import CONTENT_ONLY
from syntactic_anomalies.reporting.parts import (
    Cell,
    Marked,
    Number,
    Section,
    Table,
    distinct,
    marked_edit,
    number,
    percent,
    pick,
    select,
)
from syntactic_anomalies.reporting.probes.subjects import Subject, span
from syntactic_anomalies.results.comparisons import matching

_RATE = "false_positive_rate"


def false_positive_section(subjects: Sequence[Subject]) -> Section:
    section = Section(
        "False positives",
        "The share of unperturbed sentences that each probe flags, in all and by the main clause's "
        "tense. These include kinds of sentence that no rule applies to, which a probe never saw. "
        "A content-word probe is given each sentence's content words, except under "
        "whole_sentences.",
    )
    rates = {subject: subject.select("false_positives", metric=_RATE) for subject in subjects}
    subsets = sorted({figure["subset"] for figures in rates.values() for figure in figures})
    rows: list[list[Cell]] = []
    overlaps: list[list[Cell]] = []
    for subject, figures in rates.items():
        for task in distinct(figures, "train"):
            cells = [number(pick(figures, train=task, subset=subset)) for subset in subsets]
            rows.append([subject.label, task, *cells])
        shared = subject.select("false_positives", subset="flagged")
        if subject.notices:
            section.findings += _findings(subject.label, figures, shared)
        if shared:
            overlaps.append([subject.label, shared[0]["n"], *map(number, shared)])
    if rows:
        header = ["encoder", "probe trained on", *(s.removeprefix("tense=") for s in subsets)]
        section.parts.append(Table("False-positive rate (%)", header, rows))
    if overlaps:
        header = ["encoder", "flagged by any", "by two or more (%)", "by all three (%)"]
        section.parts.append(Table("Overlap among the reordering probes", header, overlaps))
    return section


def _findings(label: str, rates: list[dict], shared: list[dict]) -> Iterator[str]:
    if overall := [f for f in select(rates, subset="all") if not f["train"].endswith(CONTENT_ONLY)]:
        yield f"The probes on {label} flag {span(overall)} of unperturbed sentences."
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


def sentence_section(subjects: Sequence[Subject]) -> Section:
    section = Section(
        "Sentences the probes got wrong",
        "Unperturbed sentences flagged, and perturbed test sentences missed, by "
        "the first seed's probes. Search for “shared” for those that several probes flag, or for "
        "“only” and a task to see that probe's own. Encoders at chance are left out.",
    )
    for subject in subjects:
        if subject.is_main and subject.notices:
            rows = [*_false_positives(subject), *_misses(subject)]
            header = ["mistake", "probe", "probability", "sentence"]
            title = f"False positives and misses: {subject.label}"
            section.parts.append(
                Table(title, header, rows, searchable=True, folded=bool(section.parts))
            )
    return section


def _first_seed(predictions: pa.Table) -> list[dict[str, Any]]:
    return matching(predictions, seed=0).to_pylist()


def _probability(value: float) -> Number:
    return Number(f"{value:.2f}", value)


def _false_positives(subject: Subject) -> Iterator[list[Cell]]:
    flags = defaultdict(list)
    for row in _first_seed(subject.predictions("false_positives")):
        if row["probability"] > 0.5 and not row["train"].endswith(CONTENT_ONLY):
            flags[row["sentence"]].append(row)
    for sentence, rows in sorted(flags.items(), key=lambda item: (-len(item[1]), item[0])):
        kind = (
            f"false positive, shared by {len(rows)}"
            if len(rows) > 1
            else "false positive, one probe only"
        )
        mean = sum(row["probability"] for row in rows) / len(rows)
        yield [kind, ", ".join(row["train"] for row in rows), _probability(mean), Marked(sentence)]


def _misses(subject: Subject) -> Iterator[list[Cell]]:
    rows = _first_seed(subject.predictions("detection"))
    for normal, row in zip(rows[::2], rows[1::2], strict=True):
        if row["probability"] <= 0.5:
            sentence = marked_edit(normal["sentence"], row["sentence"])
            yield ["miss", row["train"], _probability(row["probability"]), sentence]
