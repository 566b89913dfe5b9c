"""The distinct sentences of a corpus, each with its split, in a seeded order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from syntactic_anomalies.anomalies import check_text
from syntactic_anomalies.core import progress
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.corpus import Table, identity, split_sentences
from syntactic_anomalies.pairs.near_duplicates import near_duplicate_groups
from syntactic_anomalies.pairs.split_sizes import split_of


class Candidate(NamedTuple):
    pair_id: str
    text: str
    split: str


@dataclass
class Candidates:
    ordered: list[Candidate] = field(default_factory=list)
    """Any first part of this list is a random sample."""
    records: int = 0
    duplicates: int = 0
    near_duplicates: dict[str, int] = field(default_factory=dict)
    """How many `sentences` have one, and in how many `groups`."""


def collect_candidates(
    tables: Sequence[Table],
    columns: Sequence[str],
    seed: int,
    lower_case: bool,
    split_sizes: Sequence[float],
) -> Candidates:
    found = Candidates()
    # Among duplicates the least of these tuples wins, so that row order cannot matter.
    best: dict[str, tuple[int, str, str, str]] = {}
    with progress.step("Reading", sum(map(len, tables))) as advance:
        for cells in _records(tables, columns):
            advance(1)
            if not any(cells):
                continue
            found.records += 1
            anchor = next(filter(None, cells))
            split, tiebreak = split_of(anchor, seed, split_sizes), digest(identity(anchor))
            for position, cell in enumerate(cells):
                for sentence in split_sentences(cell, lower_case=lower_case):
                    key = digest(identity(sentence))[:16]
                    entry = (position, tiebreak, split, sentence)
                    if rival := best.get(key):
                        found.duplicates += 1
                        entry = (*min(entry, rival)[:3], _better_spelling(sentence, rival[3]))
                    best[key] = entry
    candidates = [Candidate(key, text, split) for key, (*_, split, text) in sorted(best.items())]
    candidates, found.near_duplicates = _with_near_duplicates_together(candidates)
    found.ordered = sorted(candidates, key=lambda each: digest(seed, "order", each.pair_id))
    return found


def _with_near_duplicates_together(
    candidates: list[Candidate],
) -> tuple[list[Candidate], dict[str, int]]:
    """A group takes the split of its first member, and any other sentence keeps its own."""
    groups = near_duplicate_groups([candidate.text for candidate in candidates])
    splits: dict[int, str] = {}
    moved = [
        candidate._replace(split=splits.setdefault(group, candidate.split))
        for candidate, group in zip(candidates, groups.tolist(), strict=True)
    ]
    sizes = np.bincount(groups)
    return moved, {"sentences": int(sizes[sizes > 1].sum()), "groups": int((sizes > 1).sum())}


def _better_spelling(one: str, other: str) -> str:
    if one == other:
        return one
    return min(one, other, key=lambda text: (check_text(text) is not None, len(text), text))


def _records(tables: Sequence[Table], columns: Sequence[str]) -> Iterator[tuple[str, ...]]:
    for table in tables:
        yield from zip(*map(table.texts, table.text_columns(columns)), strict=True)
