"""From the pairs that were read to a dataset's rows, by way of the checks that all must pass."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from syntactic_anomalies.core.errors import InputError, count_reasons
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.words import differing_spans
from syntactic_anomalies.pairs.edges import uneven_edges
from syntactic_anomalies.pairs.importing.pair_checks import check_halves_belong_together
from syntactic_anomalies.pairs.importing.pair_layouts import UNLIKE_HALVES
from syntactic_anomalies.pairs.importing.pair_text import normalized, without_marks
from syntactic_anomalies.pairs.importing.table_pair import TablePair, rows_by_task
from syntactic_anomalies.pairs.kept_columns import kept_names
from syntactic_anomalies.pairs.layout import SPLITS, imported_schema

# The time that a diff takes grows with the square of the length.
_LONGEST_HALF = 20_000


def checked(
    pairs: Sequence[TablePair],
    dropped: Counter[str],
    *,
    strip_marks: bool = False,
    verbatim: bool = False,
) -> tuple[list[TablePair], dict[str, int]]:
    """The pairs to keep, and the counts for the manifest. `dropped` gains the others, by reason."""
    if not verbatim:
        for name, rows in rows_by_task(pairs).items():
            if pairs[rows[0]].benchmark not in UNLIKE_HALVES:
                check_halves_belong_together([pairs[row].texts for row in rows], name)
        pairs = without_marks(normalized(pairs), strip_marks)
    kept = [pair for pair in pairs if max(len(pair.good), len(pair.bad)) <= _LONGEST_HALF]
    dropped[f"a half has over {_LONGEST_HALF:,} characters"] += len(pairs) - len(kept)
    reasons = count_reasons(+dropped)
    if not kept:
        raise InputError(f"There is no pair to import. Rows left out: {reasons or 'none'}.")
    if reasons:
        remark(f"Left out {dropped.total():,} rows: {reasons}.")
    identical = sum(pair.good == pair.bad and len(set(pair.contexts)) == 1 for pair in kept)
    if identical:
        remark(
            f"{identical:,} pairs have the same text in both halves. They are kept, and count as "
            "ties."
        )
    if repeated := len(kept) - len({(pair.task, pair.content) for pair in kept}):
        remark(f"{repeated:,} pairs repeat an earlier one. They are kept.")
    for task, rows in rows_by_task(kept).items():
        if uneven := uneven_edges([kept[row].halves for row in rows]):
            remark(f"{task}: {uneven}")
    return kept, {"pairs": len(kept), "identical_halves": identical, "repeated": repeated}


def config_tables(pairs: Sequence[TablePair]) -> dict[str, dict[str, pa.Table]]:
    """By task and split. Each pair must have its split."""
    return {
        task: _tables(task, [pairs[row] for row in rows])
        for task, rows in rows_by_task(pairs).items()
    }


def _tables(task: str, pairs: Sequence[TablePair]) -> dict[str, pa.Table]:
    names = kept_names(dict.fromkeys(h for pair in pairs for cells in pair.cells for h in cells))
    rows: dict[str | None, list[dict[str, Any]]] = {split: [] for split in SPLITS}
    seen: Counter[tuple[str, ...]] = Counter()
    for pair in pairs:
        seen[pair.content] += 1
        pair_id = digest(*pair.content, seen[pair.content])[:16]
        for label, spans in enumerate(differing_spans(pair.good, pair.bad)):
            row = {"sentence": pair.halves[label], "label": label, "pair_id": pair_id}
            row |= {"context": pair.contexts[label], "n_edits": len(spans)}
            row |= {"span_starts": [s for s, _ in spans], "span_ends": [e for _, e in spans]}
            rows[pair.split].append(row | {names[h]: c for h, c in pair.cells[label].items()})
    schema = imported_schema(names.values(), any(any(pair.contexts) for pair in pairs))
    return {split: pa.Table.from_pylist(rows[split], schema) for split in SPLITS}
