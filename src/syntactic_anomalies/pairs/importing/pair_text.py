"""Undoing what typing and saving did to the text of imported pairs."""

import re
from collections import defaultdict
from collections.abc import Sequence

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.text import normalize
from syntactic_anomalies.pairs.edges import has_judgment, one_sided_edge, without_edges
from syntactic_anomalies.pairs.importing.pair_tables import TablePair


def normalized(pairs: Sequence[TablePair]) -> list[TablePair]:
    """As a clean file would have them. Halves that differ in nothing else stay as they are."""

    def cleaned(pair: TablePair) -> TablePair:
        good, bad = ("\n".join(map(normalize, half.split("\n"))).strip() for half in pair[:2])
        if good.count("  ") != bad.count("  "):
            good, bad = (re.sub(" +", " ", half) for half in (good, bad))
        is_lost = not (good and bad) or (good == bad and pair.good.strip() != pair.bad.strip())
        return pair if is_lost else TablePair(good, bad, pair.task)

    clean = list(map(cleaned, pairs))
    if changed := sum(one != other for one, other in zip(pairs, clean, strict=True)):
        remark(
            f"In {changed:,} pairs, spaces were made plain or trimmed, or accents composed. "
            "--verbatim keeps the text as it is in the file."
        )
    return clean


def without_marks(pairs: Sequence[TablePair], strip: bool) -> list[TablePair]:
    """Refuse a start or an ending that gives the label away, unless it is to be stripped."""
    kept = list(pairs)
    # All tasks together come last, since each may be too small to show it.
    for name, rows in [*rows_by_task(pairs).items(), ("The table", range(len(pairs)))]:
        halves = [kept[row][:2] for row in rows]
        if not strip and (fault := one_sided_edge(halves)):
            raise InputError(
                f"{name}: {fault}. A model would go by that, and not by the grammar. To remove it, "
                "pass --strip-marks. If it is what the pairs test, pass --verbatim."
            )
        for row, stripped in zip(rows, without_edges(halves) if strip else (), strict=False):
            if has_judgment(stripped):
                raise InputError(
                    f"{name}: the marks in {stripped[0]!r:.80} and {stripped[1]!r:.80} cannot "
                    "simply be removed. Write each half out as the sentence that it stands for. "
                    "If the marks belong to the text, pass --verbatim instead."
                )
            kept[row] = TablePair(*stripped, kept[row].task)
    if changed := sum(old != new for old, new in zip(pairs, kept, strict=True)):
        remark(
            f"Removed a start, an ending or markup that only one half had, in {changed:,} pairs."
        )
    return kept


def rows_by_task(pairs: Sequence[TablePair]) -> dict[str, Sequence[int]]:
    rows = defaultdict(list)
    for row, pair in enumerate(pairs):
        rows[pair.task].append(row)
    return dict(rows)
