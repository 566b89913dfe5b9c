"""The words of labelled sentences, and which of them an edit touched."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.words import Span, bare_word_spans, differing_spans
from syntactic_anomalies.pairs.layout import SPLITS
from syntactic_anomalies.pairs.pairs import Pairs


@dataclass(frozen=True, eq=False)
class Words:
    """The arrays have a row for each word of each sentence of `pairs`, in order."""

    pairs: Pairs
    rows: np.ndarray
    """The row of `pairs` that each word is from."""
    spans: np.ndarray
    in_edit: np.ndarray
    """In a normal half, these are the words that its other half changes."""

    @classmethod
    def of(cls, pairs: Pairs) -> "Words":
        edits = [()] * len(pairs) if pairs.spans is None else pairs.spans
        found = [
            (row, *word, _overlaps(word, edits[row]))
            for row, sentence in enumerate(pairs.sentences)
            for word in bare_word_spans(sentence)
        ]
        table = np.array(found, np.int64).reshape(-1, 4)
        return cls(pairs, table[:, 0], table[:, 1:3], table[:, 3] == 1)

    @property
    def labels(self) -> np.ndarray:
        """Whether each word lies in an edit of a perturbed sentence."""
        return self.in_edit & (self.pairs.labels[self.rows] == 1)

    def by_sentence(self, values: np.ndarray) -> list[np.ndarray]:
        ends = np.searchsorted(self.rows, np.arange(len(self.pairs) + 1))
        return np.split(values, ends[1:])[:-1]

    def highest(self, scores: np.ndarray) -> np.ndarray:
        """Each sentence's highest score, which is -inf if it has no word."""
        found = np.full(len(self.pairs), -np.inf)
        np.maximum.at(found, self.rows, scores)
        return found

    def counts(self, chosen: np.ndarray) -> np.ndarray:
        """How many of each sentence's words are `chosen`."""
        return np.bincount(self.rows[chosen], minlength=len(self.pairs))


def with_edit_spans(pairs: Pairs) -> Pairs:
    """Each pair with the spans of its edits, less those in which no edited word is known."""
    parts, stale = {}, 0
    for name in SPLITS:
        rows = pairs.split(name)
        spans = [()] * len(rows) if rows.spans is None else list(rows.spans)
        for normal, perturbed in rows.row_pairs():
            (spans[normal], spans[perturbed]), is_stale = edit_spans(rows, normal, perturbed)
            stale += is_stale
        rows = replace(rows, spans=np.fromiter(spans, object, len(spans)))
        words = Words.of(rows)
        unknown = (rows.labels == 1) & (words.counts(words.labels) == 0)
        parts[name] = rows[~np.isin(rows.ids, rows.ids[unknown])]
    kept = Pairs.from_splits(pairs.name, **parts)
    if stale:
        remark(
            f"{pairs.name}: {stale:,} pairs differ outside their stored spans, so their edits were "
            "found by comparing the halves."
        )
    if len(kept) < len(pairs):
        remark(
            f"{pairs.name}: word probes leave out {len(pairs) - len(kept):,} of {len(pairs):,} "
            "sentences, whose edit holds no word, or which have neither spans nor another half."
        )
    return kept


def edit_spans(pairs: Pairs, normal: int, perturbed: int) -> tuple[list[tuple[Span, ...]], bool]:
    """The edits in the two halves at these rows, and whether their stored spans are stale.

    Without stored spans that fit, the edits are where the halves differ.
    """
    texts = pairs.sentences[normal], pairs.sentences[perturbed]
    spans: list[tuple[Span, ...]] = (
        [(), ()] if pairs.spans is None else [pairs.spans[normal], pairs.spans[perturbed]]
    )
    # Spans no longer fit a sentence that the caller has changed, as with `Dataset.map`.
    is_stale = all(spans) and all(
        rest(texts[0], spans[0]) != rest(texts[1], spans[1]) for rest in (_between, _outside)
    )
    if is_stale or not spans[1]:
        return list(map(tuple, differing_spans(*texts))), is_stale
    return spans, is_stale


def _overlaps(word: Span, edits: Sequence[Span]) -> bool:
    return any(start < word[1] and word[0] < end for start, end in edits)


def _between(text: str, edits: Sequence[Span]) -> list[str]:
    """The text between the edits, or all of it if the spans are out of order or past its end."""
    ends = [0, *(end for edit in edits for end in edit), len(text)]
    pieces = [text[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True)]
    return pieces if ends == sorted(ends) else [text]


def _outside(text: str, edits: Sequence[Span]) -> list[str]:
    words = (word for word in bare_word_spans(text) if not _overlaps(word, edits))
    return [text[start:end].casefold() for start, end in words]
