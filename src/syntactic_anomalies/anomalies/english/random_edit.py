"""Words are inserted, deleted or shuffled at random (after Wang et al. 2026)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.english.vocabulary import random_word
from syntactic_anomalies.anomalies.sites import Anomaly, NewWord, Rewrite, Skip
from syntactic_anomalies.anomalies.words import written_words

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from random import Random

    from spacy.tokens import Doc

_SIZES = range(1, 6)
_WINDOW = 5
_FEWEST_WORDS_LEFT = 2
# An order can fail where another fits, as when it puts "a" before a vowel.
_ORDERS_PER_WINDOW = 20

_Stretch = list[range]
"""Words with only spaces between them. No edit leaves its stretch, so punctuation stays put."""


def _find_sites(doc: Doc) -> list[Rewrite] | Skip:
    """Each stretch as it is written, for `_draw` to edit."""
    stretches: list[_Stretch] = []
    for word in written_words(doc):
        if stretches and stretches[-1][-1].stop == word.start and doc[word.start - 1].whitespace_:
            stretches[-1].append(word)
        else:
            stretches.append([word])
    return [_rewrite(stretch, stretch) for stretch in stretches] or Skip("no words")


def _draw(sites: Sequence[Rewrite], rng: Random) -> Iterator[Rewrite]:
    """The kind is drawn first, then the size, then the place, so that each is even."""
    stretches = [[word for word in site.words if isinstance(word, range)] for site in sites]
    for kind in rng.sample([_insertions, _deletions, _shuffles], 3):
        yield from kind(stretches, rng)


def _insertions(stretches: list[_Stretch], rng: Random) -> Iterator[Rewrite]:
    for size in rng.sample(_SIZES, len(_SIZES)):
        for stretch, start in _places(stretches, 0, rng):
            yield _splice(stretch, start, start, [random_word(rng) for _ in range(size)])


def _deletions(stretches: list[_Stretch], rng: Random) -> Iterator[Rewrite]:
    most = sum(map(len, stretches)) - _FEWEST_WORDS_LEFT
    for size in rng.sample(_SIZES, len(_SIZES)):
        for stretch, start in _places(stretches, size, rng):
            if size <= most and size < len(stretch):
                yield _splice(stretch, start, start + size, [])


def _shuffles(stretches: list[_Stretch], rng: Random) -> Iterator[Rewrite]:
    """The editor refuses an order that reads the same."""
    for stretch, start in _places(stretches, _WINDOW, rng):
        window = stretch[start : start + _WINDOW]
        for _ in range(_ORDERS_PER_WINDOW):
            order = rng.sample(window, _WINDOW)
            # A word that stays at either end of the window is no part of the edit.
            if moved := [n for n in range(_WINDOW) if order[n] != window[n]]:
                changed = slice(moved[0], moved[-1] + 1)
                yield _rewrite(window[changed], order[changed])


def _places(stretches: list[_Stretch], size: int, rng: Random) -> list[tuple[_Stretch, int]]:
    """Where a run of that many words can start, in random order."""
    places = [(each, start) for each in stretches for start in range(len(each) - size + 1)]
    return rng.sample(places, len(places))


def _splice(stretch: _Stretch, start: int, stop: int, new: list[NewWord]) -> Rewrite:
    """One half has nothing to mark, so the next word, or else the one before, is in the edit."""
    if stop < len(stretch):
        return _rewrite(stretch[start : stop + 1], [*new, stretch[stop]])
    return _rewrite(stretch[start - 1 :], [stretch[start - 1], *new])


def _rewrite(old: _Stretch, new: Sequence[range | NewWord]) -> Rewrite:
    return Rewrite(range(old[0].start, old[-1].stop), tuple(new))


ANOMALY = Anomaly(
    name="random_edit",
    description=(
        "One seeded edit inserts 1 to 5 random words, deletes 1 to 5 words, or shuffles a window "
        "of five: a man rides of table a bike."
    ),
    known_cues=(
        "Insertions and deletions change the length and the words, so a bag of words can detect "
        "some. Some edits, such as deleting an adjective, leave a good sentence."
    ),
    reorders=False,
    find_sites=_find_sites,
    draw=_draw,
)
