"""What a scorer gives for a text, and the same by word."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from syntactic_anomalies.corpus.words import Span, word_bounds


class TokenScores(NamedTuple):
    text: str
    spans: list[Span]
    """The characters of each token that was scored. A function has no tokens."""
    log_probs: np.ndarray
    """In nats, for each of those tokens. A function gives one for the whole text."""
    skips_first: bool = False
    """Whether nothing predicted the first token, so that it scores 0."""
    ids: Sequence[int] = ()

    @property
    def nats(self) -> float:
        return float(totals([self])[0])

    @property
    def words(self) -> list[tuple[str, float]]:
        """The whole text is one word if it has no tokens."""
        if not self.spans:
            return [(self.text, self.nats)]
        (words,), (nats,) = (each.to_pylist() for each in by_word([self]))
        return list(zip(words, nats, strict=True))


def totals(scores: Sequence[TokenScores]) -> np.ndarray:
    """The log-probability of each text."""
    rows = [each.log_probs for each in scores]
    return np.bincount(np.repeat(np.arange(len(rows)), list(map(len, rows))), np.concatenate(rows))


def by_word(scores: Sequence[TokenScores]) -> tuple[pa.ListArray, pa.ListArray]:
    """For each text, its words and their log-probabilities.

    A token counts for the word in which it starts, or for the next if it starts with a space. A
    word in which no token starts is joined to the one before, so the sum is kept.
    """
    whole = " ".join(each.text for each in scores)
    places = np.cumsum([0, *(len(each.text) + 1 for each in scores)])
    starts, ends = word_bounds(whole)
    first_words = np.searchsorted(starts, places)
    text_of = np.repeat(np.arange(len(scores)), [len(each.spans) for each in scores])
    tokens = np.array([span[0] for each in scores for span in each.spans]) + places[text_of]
    owners = np.searchsorted(ends, tokens, "right").clip(max=first_words[text_of + 1] - 1)
    kept = np.flatnonzero(np.bincount(owners))
    nats = np.bincount(owners, np.concatenate([each.log_probs for each in scores]))[kept]
    offsets = np.searchsorted(kept, first_words)
    kept[offsets[:-1]] = first_words[:-1]
    lasts = np.append(kept[1:], len(starts)) - 1
    words, rows = substrings(whole, starts[kept], ends[lasts]), pa.array(offsets, pa.int32())
    return pa.ListArray.from_arrays(rows, words), pa.ListArray.from_arrays(rows, nats)


def substrings(text: str, starts: np.ndarray, ends: np.ndarray) -> pa.Array:
    """These ranges of its characters, which are in order. No Python string is made of any."""
    content = text.encode()
    # In UTF-8, a byte of the form 10xxxxxx continues a character.
    places = np.append(np.flatnonzero(np.frombuffer(content, np.uint8) >> 6 != 2), len(content))
    cuts = places[np.column_stack([starts, ends]).ravel()].astype(np.int32)
    both = pa.StringArray.from_buffers(len(cuts) - 1, pa.py_buffer(cuts), pa.py_buffer(content))
    return both.take(np.arange(0, len(both), 2))
