"""`Pairs`: the labelled sentences that every analysis takes."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from syntactic_anomalies.core.hashing import digest

_COLUMNS = ("sentences", "labels", "ids", "splits", "spans", "group_ids", "contexts")
_SPAN_COLUMNS = ("span_starts", "span_ends")
MOST_TRAINED_ON = 0.1
"""Rules apply to some kinds of sentence only, so a text that loses more to them is skewed."""


@dataclass(frozen=True, eq=False)
class Pairs:
    """Normal (0) and perturbed (1) sentences, one a row. `len` counts rows.

    The halves of a pair share an id, and may stand anywhere. A sentence may lack its other half,
    as in CoLA or a clean corpus.
    """

    name: str
    sentences: np.ndarray
    labels: np.ndarray
    ids: np.ndarray
    splits: np.ndarray | None = None
    """`train`, `validation` or `test` for each row. Without splits, every row is a test row."""
    spans: np.ndarray | None = None
    """For each row, the (start, end) character ranges of its edits."""
    group_ids: np.ndarray | None = None
    """For each row, an id that it shares with its pair and their near-duplicates."""
    contexts: np.ndarray | None = None
    """For each row, the text that a model reads first and does not score. It may be empty."""
    kept: Mapping[str, np.ndarray] = field(default_factory=dict)
    """The source's other columns by name. Each cell is text, or None."""

    @classmethod
    def of(
        cls,
        name: str,
        sentences: Sequence[str],
        labels: Sequence[int],
        ids: Sequence[str],
        spans: Sequence[Sequence[tuple[int, int]]] | None = None,
    ) -> "Pairs":
        ranges = None if spans is None else np.fromiter(map(tuple, spans), object, len(spans))
        columns = np.array(sentences, object), np.array(labels, np.int64), np.array(ids, str)
        return cls(name, *columns, spans=ranges)

    @classmethod
    def from_table(cls, name: str, table: pa.Table, labels: list[int] | None = None) -> "Pairs":
        """From a dataset's or a run's rows, with no kept columns.

        Without a `pair_id` column, the ids are empty.
        """
        ids = _cells(table["pair_id"]).astype(str) if "pair_id" in table.column_names else None
        has_spans = set(_SPAN_COLUMNS) <= set(table.column_names)
        pairs = cls(
            name,
            _cells(table["sentence"]).astype(object),
            np.array(labels or _cells(table["label"]), np.int64),
            np.full(len(table), "") if ids is None else ids,
            spans=_spans(*(table[column] for column in _SPAN_COLUMNS)) if has_spans else None,
        )
        cells = table["context"].to_pylist() if "context" in table.column_names else []
        contexts = [cell.strip() if isinstance(cell, str) else "" for cell in cells]
        return replace(pairs, contexts=np.array(contexts, object)) if any(contexts) else pairs

    @classmethod
    def joined(cls, name: str, parts: Sequence["Pairs"]) -> "Pairs":
        """An optional column is kept only if every part has it, but no context is ever lost."""
        if any(part.contexts is not None for part in parts):
            parts = [replace(part, contexts=part.context_of_each) for part in parts]
        columns: dict[str, Any] = {}
        for column in _COLUMNS:
            arrays = [getattr(part, column) for part in parts]
            if all(array is not None for array in arrays):
                columns[column] = np.concatenate(arrays)
        kept = {
            header: np.concatenate([p.kept.get(header, np.full(len(p), None)) for p in parts])
            for header in dict.fromkeys(header for part in parts for header in part.kept)
        }
        return cls(name, **columns, kept=kept)

    @classmethod
    def from_splits(cls, name: str, **splits: "Pairs") -> "Pairs":
        parts = [replace(part, splits=np.full(len(part), split)) for split, part in splits.items()]
        return cls.joined(name, parts)

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: np.ndarray | slice) -> "Pairs":
        columns = {name: getattr(self, name) for name in _COLUMNS}
        kept = {header: cells[rows] for header, cells in self.kept.items()}
        own = {name: cells[rows] for name, cells in columns.items() if cells is not None}
        return Pairs(self.name, **own, kept=kept)

    def columns(self) -> dict[str, Any]:
        """What predictions.parquet says of each row."""
        texts = {"pair_id": self.ids, "group": self.groups, "sentence": self.sentences}
        columns = {name: column.tolist() for name, column in texts.items()} | {"label": self.labels}
        if self.spans is not None:
            for end, name in enumerate(_SPAN_COLUMNS):
                places = [[span[end] for span in spans] for spans in self.spans]
                columns[name] = pa.array(places, pa.list_(pa.int32()))
        if self.has_contexts:
            columns["context"] = pa.array(self.contexts, pa.string())
        return columns | {name: pa.array(cells, pa.string()) for name, cells in self.kept.items()}

    @property
    def has_contexts(self) -> bool:
        return self.contexts is not None and any(self.contexts)

    @property
    def context_of_each(self) -> np.ndarray:
        """`contexts`, or an empty one for each row."""
        return np.full(len(self), "", object) if self.contexts is None else self.contexts

    @cached_property
    def texts(self) -> np.ndarray:
        """Each sentence after its context, for telling rows apart."""
        if self.contexts is None:
            return self.sentences
        return np.where(self.contexts == "", self.sentences, self.contexts + " " + self.sentences)

    def split(self, name: str) -> "Pairs":
        if self.splits is None:
            return self if name == "test" else self[:0]
        return self[self.splits == name]

    @cached_property
    def train(self) -> "Pairs":
        return self.split("train")

    @cached_property
    def validation(self) -> "Pairs":
        return self.split("validation")

    @cached_property
    def test(self) -> "Pairs":
        return self.split("test")

    def with_train(self, train: "Pairs") -> "Pairs":
        return Pairs.from_splits(self.name, train=train, validation=self.validation, test=self.test)

    @property
    def groups(self) -> np.ndarray:
        """The clusters that an interval treats as independent. Rows of one group are not."""
        return self.ids if self.group_ids is None else self.group_ids

    @property
    def few_groups(self) -> str | None:
        """Such as `100 pairs in 10 groups`, if grouping more than halves the effective sample."""
        sizes = np.unique(self.groups[self.halves[0]], return_counts=True)[1]
        if sizes @ sizes <= 2 * sizes.sum():
            return None
        if len(sizes) == 1:
            return f"{sizes[0]:,} pairs in one group"
        return f"{sizes.sum():,} pairs in {len(sizes):,} groups, the largest of {sizes.max():,}"

    @cached_property
    def pair_numbers(self) -> np.ndarray:
        """For each row, the number of its pair. Pairs are numbered from 0 as they first appear."""
        _, first_rows, inverse = np.unique(self.ids, return_index=True, return_inverse=True)
        return first_rows.argsort().argsort()[inverse]

    @property
    def n_pairs(self) -> int:
        """The number of distinct ids, which counts a lone sentence too."""
        return int(self.pair_numbers.max(initial=-1)) + 1

    @cached_property
    def halves(self) -> tuple[np.ndarray, np.ndarray]:
        """The row of the normal half and the row of the perturbed half of each complete pair."""
        numbers = self.pair_numbers
        complete = (np.bincount(numbers) == 2) & (np.bincount(numbers, self.labels) == 1)
        rows = np.lexsort((self.labels, numbers))
        normal, perturbed = rows[complete[numbers[rows]]].reshape(-1, 2).T
        return normal, perturbed

    @property
    def lone_rows(self) -> np.ndarray:
        """The rows that are in no complete pair."""
        return np.delete(np.arange(len(self)), np.concatenate(self.halves))

    def without_rows(self, rows: ArrayLike) -> "Pairs":
        return self[np.isin(np.arange(len(self)), rows, invert=True)]

    def row_pairs(self) -> Iterator[tuple[int, int]]:
        """`halves`, one pair at a time."""
        return zip(self.halves[0].tolist(), self.halves[1].tolist(), strict=True)

    @property
    def originals(self) -> dict[int, int]:
        """For the row of each perturbed half, the row of its normal half."""
        return {perturbed: normal for normal, perturbed in self.row_pairs()}

    @property
    def is_paired(self) -> bool:
        """Whether every sentence has its other half in the same split."""
        parts = (self.train, self.validation, self.test)
        return all(2 * len(part.halves[0]) == len(part) for part in parts)

    def rows_matching(self, other: "Pairs") -> np.ndarray:
        """For each row of `other`, the row here with the same id and label, or -1."""
        return _rows_of(*(zip(p.ids, p.labels, strict=True) for p in (other, self)))

    def rows_with_texts_of(self, other: "Pairs") -> np.ndarray:
        """For each row of `other`, the row here with the same id, label and text, or -1."""
        return _rows_of(*(zip(p.ids, p.labels, p.texts, strict=True) for p in (other, self)))

    def shuffled(self, *seed: object) -> "Pairs":
        """The pairs in a random order, each with its rows together."""
        order = np.random.default_rng(int(digest(*seed), 16)).permutation(self.n_pairs)
        return self[np.argsort(order.argsort()[self.pair_numbers], kind="stable")]

    def sample(self, size: int, *seed: object) -> "Pairs":
        """At most `size` rows, in whole pairs."""
        if size >= len(self):
            return self
        shuffled = self.shuffled(*seed)
        return shuffled[shuffled.pair_numbers < shuffled.pair_numbers[size]]

    @cached_property
    def balanced(self) -> "Pairs":
        """The same, less the surplus of the commoner label in training and in validation."""
        train, validation = (rows.without_surplus() for rows in (self.train, self.validation))
        return Pairs.from_splits(self.name, train=train, validation=validation, test=self.test)

    def without_surplus(self) -> "Pairs":
        """As many rows of one label as of the other."""
        counts = np.bincount(self.labels, minlength=2)
        # Only sentences without their other half are dropped, so that pairs stay whole.
        lone = self.lone_rows
        commoner = sorted(
            lone[self.labels[lone] == counts.argmax()], key=lambda row: digest(self.sentences[row])
        )
        return self.without_rows(commoner[: np.ptp(counts)])

    def sample_train(self, size: int, seed: int) -> "Pairs":
        """The same, with at most `size` training rows."""
        return self.with_train(self.train.sample(size, seed, self.name))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the sentences, their labels and their contexts, in order."""
        contexts = self.context_of_each if self.has_contexts else ()
        return digest(*self.sentences, self.labels.astype(np.int8).tobytes().hex(), *contexts)


def _rows_of(wanted: Iterable[Hashable], keys: Iterable[Hashable]) -> np.ndarray:
    rows = {key: row for row, key in enumerate(keys)}
    return np.array([rows.get(key, -1) for key in wanted], np.int64)


def _cells(column: pa.ChunkedArray) -> np.ndarray:
    is_plain = column.type in (pa.string(), pa.int64()) and not column.null_count
    return column.to_numpy() if is_plain else np.fromiter(column.to_pylist(), object, len(column))


def _spans(starts: pa.ChunkedArray, ends: pa.ChunkedArray) -> np.ndarray:
    """For each row, a tuple of (start, end). A row with no list has an empty one."""
    if pa.types.is_null(starts.type):
        return np.fromiter([()] * len(starts), object, len(starts))
    places = (pc.list_flatten(column).to_numpy().tolist() for column in (starts, ends))
    spans = tuple(zip(*places, strict=True))
    cuts = pc.list_value_length(starts).fill_null(0).to_numpy().cumsum().tolist()
    rows = map(spans.__getitem__, map(slice, [0, *cuts], cuts))
    return np.fromiter(rows, object, len(cuts))


@dataclass(frozen=True)
class CleanSet:
    """Unperturbed sentences, for counting false positives. All three fields have the same rows."""

    sentences: Pairs
    content_words: Pairs
    tenses: np.ndarray
    is_fair_sample: bool = True
    """False if so much of its text was left out as training data that the rest is unlike it."""

    @classmethod
    def of(
        cls,
        name: str,
        sentences: Sequence[str],
        content_words: Sequence[str],
        tenses: Sequence[str],
        ids: Sequence[str],
    ) -> "CleanSet":
        forms = [Pairs.of(name, texts, [0] * len(ids), ids) for texts in (sentences, content_words)]
        return cls(forms[0], forms[1], np.array(tenses))

    def __getitem__(self, rows: np.ndarray) -> "CleanSet":
        parts = self.sentences[rows], self.content_words[rows], self.tenses[rows]
        return CleanSet(*parts, self.is_fair_sample)

    def after_leaving_out(self, trained_on: float) -> "CleanSet":
        """The same, knowing that this share of its text was left out as training data."""
        return replace(self, is_fair_sample=trained_on <= MOST_TRAINED_ON)
