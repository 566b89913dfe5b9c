"""Setting the words of several sentences under each other."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

Place = list[int | None]
"""For each sentence, the index of its word in one column, or None for a gap."""


def aligned(sentences: Sequence[Sequence[str]]) -> list[Place]:
    """Every word stands in one column, in its order. Capitals and punctuation do not count."""
    columns: list[tuple[str, Place]] = []
    for row, words in enumerate(sentences):
        bare = ["".join(filter(str.isalnum, word.casefold())) or word for word in words]
        joined = []
        for old, new in _matched([word for word, _ in columns], bare):
            word, place = columns[old] if old is not None else (bare[new or 0], [None] * row)
            joined.append((word, [*place, new]))
        columns = joined
    return [place for _, place in columns]


def _matched(old: list[str], new: list[str]) -> Iterator[tuple[int | None, int | None]]:
    if sorted(old) == sorted(new):
        # A diff would leave gaps for words that only changed places.
        yield from enumerate(range(len(new)))
        return
    for _, *ends in SequenceMatcher(None, old, new).get_opcodes():
        yield from zip_longest(range(*ends[:2]), range(*ends[2:]))
