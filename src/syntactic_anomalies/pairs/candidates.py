"""The distinct sentences of a corpus, each with its split, in a seeded order."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from syntactic_anomalies.anomalies import check_text
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.corpus import identity, split_sentences
from syntactic_anomalies.pairs.near_duplicates import groups_and_templated
from syntactic_anomalies.pairs.records import CELL_BREAK
from syntactic_anomalies.pairs.split_sizes import split_of

POOL_CHARACTERS = 10_000_000
"""This much text is in memory at a time. It is part of the seeded order, so it is no option."""


class Candidate(NamedTuple):
    pair_id: str
    text: str
    split: str
    is_templated: bool = False


class Candidates:
    """Turns shuffled records into pools of sentences, and counts what the pools so far held."""

    def __init__(
        self, database: Connection, seed: int, lower_case: bool, split_sizes: Sequence[float]
    ) -> None:
        self._database = database
        self._seed, self._lower_case, self._split_sizes = seed, lower_case, split_sizes
        self.records = self.sentences = self.duplicates = self.templated = 0
        self.near_duplicates: Counter[str] = Counter(sentences=0, groups=0)
        """How many `sentences` have one in their pool, and in how many `groups`."""
        database.execute("CREATE TABLE seen (pair_id TEXT PRIMARY KEY) WITHOUT ROWID")

    def pools(self, records: Iterable[tuple[str, int]]) -> Iterator[list[Candidate]]:
        """Any first part of a pool is a random sample of it. No sentence is in two pools."""
        records = iter(records)
        while found := self._distinct(_first_part(records)):
            fresh = list(filter(self._is_new, found))
            self.duplicates += len(found) - len(fresh)
            self.sentences += len(fresh)
            grouped = self._with_near_duplicates_together(fresh)
            yield sorted(grouped, key=lambda each: digest(self._seed, "order", each.pair_id))

    def _distinct(self, records: Iterable[tuple[str, int]]) -> list[Candidate]:
        # Among duplicates the least of these tuples wins, so that row order cannot matter.
        best: dict[str, tuple[int, str, str, str]] = {}
        for record, copies in records:
            self.records += copies
            cells = record.split(CELL_BREAK)
            anchor = next(filter(None, cells))
            split = split_of(anchor, self._seed, self._split_sizes)
            tiebreak = digest(identity(anchor))
            for position, cell in enumerate(cells):
                for sentence in split_sentences(cell, lower_case=self._lower_case):
                    key = digest(identity(sentence))[:16]
                    entry = (position, tiebreak, split, sentence)
                    self.duplicates += copies - (key not in best)
                    if rival := best.get(key):
                        entry = (*min(entry, rival)[:3], _better_spelling(sentence, rival[3]))
                    best[key] = entry
        return [Candidate(key, text, split) for key, (*_, split, text) in sorted(best.items())]

    def _is_new(self, candidate: Candidate) -> bool:
        added = self._database.execute("INSERT OR IGNORE INTO seen VALUES (?)", [candidate.pair_id])
        return added.rowcount == 1

    def _with_near_duplicates_together(self, candidates: list[Candidate]) -> list[Candidate]:
        """A group takes the split of its first member, and any other sentence keeps its own."""
        groups, templated = groups_and_templated([candidate.text for candidate in candidates])
        sizes = np.bincount(groups)
        self.near_duplicates.update(
            sentences=int(sizes[sizes > 1].sum()), groups=int((sizes > 1).sum())
        )
        self.templated += int(templated.sum())
        splits: dict[int, str] = {}
        return [
            Candidate(pair_id, text, splits.setdefault(group, split), is_templated)
            for (pair_id, text, split, _), group, is_templated in zip(
                candidates, groups.tolist(), templated.tolist(), strict=True
            )
        ]


def _first_part(records: Iterator[tuple[str, int]]) -> Iterator[tuple[str, int]]:
    characters = 0
    for record, copies in records:
        yield record, copies
        characters += len(record)
        if characters >= POOL_CHARACTERS:
            return


def _better_spelling(one: str, other: str) -> str:
    if one == other:
        return one
    return min(one, other, key=lambda text: (check_text(text) is not None, len(text), text))
