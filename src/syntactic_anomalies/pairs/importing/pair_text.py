"""Undoing what typing and saving did to the text of imported pairs."""

import re
from collections.abc import Sequence

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.text import normalize_lines
from syntactic_anomalies.pairs.edges import Halves, has_judgment, one_sided_edge, without_edges
from syntactic_anomalies.pairs.importing.table_pair import TablePair, rows_by_task

_LAST_MARK = re.compile(r" ?[.?!。？！]$")


def normalized(pairs: Sequence[TablePair]) -> list[TablePair]:
    """As a clean file would have them. Halves that differ in nothing else stay as they are."""

    clean = [_with_texts(p, _cleaned(p.halves), _cleaned(p.contexts)) for p in pairs]
    if changed := sum(one != other for one, other in zip(pairs, clean, strict=True)):
        remark(
            f"In {changed:,} pairs, spaces were made plain or trimmed, or accents composed. "
            "--verbatim keeps the text as it is in the file."
        )
    return clean


def _cleaned(halves: Halves) -> Halves:
    good, bad = cleaned(halves) if any(halves) else halves
    return good, bad


def cleaned(texts: Sequence[str]) -> Sequence[str]:
    """Texts that are to be compared. If one, or a difference, would be lost, all are kept."""
    clean = list(map(normalize_lines, texts))
    if len({text.count("  ") for text in clean}) > 1:
        clean = [re.sub(" +", " ", text) for text in clean]
    is_lost = not all(clean) or len(set(clean)) < len(set(map(str.strip, texts)))
    return texts if is_lost else clean


def _with_texts(pair: TablePair, halves: Halves, contexts: Halves) -> TablePair:
    if (halves, contexts) == (pair.halves, pair.contexts):
        return pair
    return pair._replace(good=halves[0], bad=halves[1], contexts=contexts)


def without_marks(pairs: Sequence[TablePair], strip: bool) -> list[TablePair]:
    """Refuse a start or an ending that gives the label away, unless it is to be stripped."""
    kept = list(pairs)
    # All tasks together come last, since each may be too small to show it.
    for name, rows in [*rows_by_task(pairs).items(), ("The table", range(len(pairs)))]:
        halves = [kept[row].halves if strip else _as_judged(kept[row]) for row in rows]
        for row, own in zip(rows, _unmarked(halves, name, strip), strict=False):
            kept[row] = _with_texts(kept[row], own, kept[row].contexts)
        # Where each half has a context of its own, a mark in it decides just as well.
        rows = [row for row in rows if len(set(kept[row].contexts) - {""}) == 2]
        contexts = _unmarked([kept[row].contexts for row in rows], f"{name}'s contexts", strip)
        for row, own in zip(rows, contexts, strict=False):
            kept[row] = _with_texts(kept[row], kept[row].halves, own)
    if changed := sum(old != new for old, new in zip(pairs, kept, strict=True)):
        remark(
            f"Removed a start, an ending or markup that only one half had, in {changed:,} pairs."
        )
    return kept


def _as_judged(pair: TablePair) -> Halves:
    """The halves to check. A benchmark's may end in ? and ., as in one paradigm of BLiMP."""
    if pair.benchmark and pair.good[-1] != pair.bad[-1]:
        (good, first), (bad, second) = (_LAST_MARK.subn("", half) for half in pair.halves)
        if first and second:
            return good, bad
    return pair.halves


def _unmarked(halves: Sequence[Halves], name: str, strip: bool) -> list[Halves]:
    """The halves without their marks. Unless they are to be stripped, it only checks them."""
    if not strip and (fault := one_sided_edge(halves)):
        raise InputError(
            f"{name}: {fault}. A model would go by that, and not by the grammar. To remove it, "
            "pass --strip-marks. If it is what the pairs test, pass --verbatim."
        )
    stripped = without_edges(halves) if strip else []
    for good, bad in filter(has_judgment, stripped):
        raise InputError(
            f"{name}: the marks in {good!r:.80} and {bad!r:.80} cannot simply be removed. Write "
            "each half out as the sentence that it stands for. If the marks belong to the text, "
            "pass --verbatim instead."
        )
    return stripped
