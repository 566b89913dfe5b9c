"""The distinct sentences of a corpus, each with its split, in a seeded order."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from sqlite3 import Connection
from typing import NamedTuple

import numpy as np

from syntactic_anomalies.anomalies import ENGLISH, Grammar
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.corpus import identity
from syntactic_anomalies.corpus.text import sentence_id
from syntactic_anomalies.corpus.trees import Sentence, Tree, text_of
from syntactic_anomalies.pairs.building.records import BEFORE_TREE, CELL_BREAK, PARAGRAPH_BREAK
from syntactic_anomalies.pairs.near_duplicates import groups_and_templated
from syntactic_anomalies.pairs.splitting import split_of

POOL_CHARACTERS, POOL_SENTENCES = 10_000_000, 200_000
"""The most that is in memory at a time. The rows depend on these, so they are no options."""

_PASSAGE_CHARACTERS = 2000
# A paragraph's end, or a sentence's end that no abbreviation could explain.
_SURE_END = re.compile(
    PARAGRAPH_BREAK + r"|(?<=[ a-z][a-z]{6})[.!?] (?=[A-Z])|(?<=\w )[.!?] (?=\w)"
    r"|[।۔։።] (?=\w)|。(?=\w)(?![^「」]{0,200}」)"
)
_AFTER_PREFIX = "\r"


class Candidate(NamedTuple):
    pair_id: str
    sentence: Sentence
    split: str
    is_templated: bool = False

    @property
    def text(self) -> str:
        return text_of(self.sentence)


class Candidates:
    """Turns shuffled records into pools of sentences, and counts what the pools so far held."""

    def __init__(
        self,
        database: Connection,
        seed: int,
        lower_case: bool,
        split_sizes: Sequence[float],
        grammar: Grammar = ENGLISH,
    ) -> None:
        self._database, self._grammar = database, grammar
        self._seed, self._lower_case, self._split_sizes = seed, lower_case, split_sizes
        self.characters = self.sampled_characters = 0
        self.sentences = self.duplicates = self.templated = 0
        self.near_duplicates: Counter[str] = Counter(sentences=0, groups=0)
        """How many `sentences` have one in their pool, and in how many `groups`."""
        database.execute("CREATE TABLE seen (pair_id TEXT PRIMARY KEY) WITHOUT ROWID")

    def cut(self, batches: Iterable[list[str]]) -> Iterator[list[str]]:
        """Cut long records into passages, so that a pool samples many books and not a few."""
        self.characters = 0
        for records in batches:
            cut = []
            for record in records:
                if len(record) <= 2 * _PASSAGE_CHARACTERS or BEFORE_TREE in record:
                    cut.append(record)
                else:
                    cut += self._with_prefixes(record.split(CELL_BREAK))
            self.characters += sum(map(len, cut))
            yield cut

    def _with_prefixes(self, cells: Sequence[str]) -> Iterator[str]:
        """A passage keeps its record's split, and its cell's position."""
        anchor = next(filter(None, cells))
        prefix = f"{digest(anchor)} {split_of(anchor, self._seed, self._split_sizes)}"
        for position, cell in enumerate(cells):
            for passage in _passages(cell):
                yield prefix + _AFTER_PREFIX + CELL_BREAK * position + passage

    def pools(self, records: Iterable[tuple[str, int]]) -> Iterator[list[Candidate]]:
        """Any first part of a pool is a random sample of it. No sentence is in two pools."""
        records = iter(records)
        while found := self._next_pool(records):
            fresh = list(filter(self._is_new, found))
            self.duplicates += len(found) - len(fresh)
            self.sentences += len(fresh)
            grouped = self._with_near_duplicates_together(fresh)
            yield sorted(grouped, key=lambda each: digest(self._seed, "order", each.pair_id))

    def _next_pool(self, records: Iterator[tuple[str, int]]) -> list[Candidate]:
        # Among duplicates the least of these tuples wins, so that row order cannot matter.
        best: dict[str, tuple[int, str, str, Sentence]] = {}
        characters = 0
        for record, copies in records:
            text, _, tree = record.partition(BEFORE_TREE)
            prefix, _, body = text.rpartition(_AFTER_PREFIX)
            cells = body.split(CELL_BREAK)
            anchor = next(filter(None, cells))
            tiebreak, split = prefix.split() or (
                digest(identity(anchor)),
                split_of(anchor, self._seed, self._split_sizes),
            )
            for position, cell in enumerate(cells):
                for sentence in [Tree(cell, tree)] if tree else self._sentences(cell):
                    key = sentence_id(text_of(sentence))
                    entry = (position, tiebreak, split, sentence)
                    self.duplicates += copies - (key not in best)
                    if rival := best.get(key):
                        kept = better_spelling(sentence, rival[3], self._grammar)
                        entry = (*min(entry[:3], rival[:3]), kept)
                    best[key] = entry
            self.sampled_characters += copies * len(record)
            characters += len(text)
            if characters >= POOL_CHARACTERS or len(best) >= POOL_SENTENCES:
                break
        return [Candidate(key, kept, split) for key, (*_, split, kept) in sorted(best.items())]

    def _sentences(self, cell: str) -> Iterator[Sentence]:
        for paragraph in cell.split(PARAGRAPH_BREAK):
            yield from self._grammar.split_sentences(paragraph, self._lower_case)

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
            Candidate(pair_id, sentence, splits.setdefault(group, split), is_templated)
            for (pair_id, sentence, split, _), group, is_templated in zip(
                candidates, groups.tolist(), templated.tolist(), strict=True
            )
        ]


def _passages(cell: str) -> Iterator[str]:
    start = 0
    while end := _SURE_END.search(cell, start + _PASSAGE_CHARACTERS):
        yield cell[start : end.end()].removesuffix(" ").removesuffix(PARAGRAPH_BREAK)
        start = end.end()
    if start < len(cell):
        yield cell[start:]


def better_spelling(one: Sentence, other: Sentence, grammar: Grammar) -> Sentence:
    """Of two duplicates: one that passes the filter, then one with its tree, then the shorter."""

    def faults(sentence: Sentence) -> tuple[bool, bool, int, Sentence]:
        text = text_of(sentence)
        is_unfit = grammar.check_text(text, False) is not None
        return is_unfit, isinstance(sentence, str), len(text), sentence

    return one if one == other else min(one, other, key=faults)
