"""What `agree_subject` is in every language: its site, and the columns that describe it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.sites import Anomaly, Cells, Replace, Skip
from syntactic_anomalies.anomalies.words import word_around, written_words

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from random import Random

    from spacy.tokens import Doc, Token

NO_NOUN = Skip("no verb agrees with a common noun before it")


@dataclass(frozen=True, kw_only=True)
class SubjectEdit(Replace):
    """A head noun in its other number. `verb` is the index of the word that agrees with it."""

    was_plural: bool
    verb: int
    other_verb: str
    distance: int
    attractors: int


def agree_subject(
    find_sites: Callable[[Doc], list[SubjectEdit] | Skip], known_cues: str
) -> Anomaly:
    return Anomaly(
        name="agree_subject",
        description=(
            "One subject's head noun changes its number, and its verb stays: the key to the "
            "cabinet are here."
        ),
        known_cues=known_cues,
        reorders=False,
        find_sites=find_sites,
        draw=_farthest_first,
        columns=("distance", "attractors", "number", "answer", "answer_start"),
        describe=_describe,
    )


def distance(noun: Token, verb: Token) -> int:
    """In written words. It is 1 if the verb directly follows the noun."""
    return sum(noun.i < word.start <= verb.i for word in written_words(verb.doc))


def with_rest_of_word(verb: Token) -> str:
    """The verb with what follows it in the same word, such as "n't"."""
    return verb.doc[verb.i : word_around(verb).stop].text


def _farthest_first(sites: Sequence[SubjectEdit], rng: Random) -> list[SubjectEdit]:
    return sorted(sites, key=lambda site: (-site.distance, site.index))


def _describe(doc: Doc, site: SubjectEdit) -> Cells:
    verb, shared = doc[site.verb], (str(site.distance), str(site.attractors))
    number, other = ("plural", "singular") if site.was_plural else ("singular", "plural")
    answer = with_rest_of_word(verb)
    other_start = verb.idx + len(site.text) - len(doc[site.index])
    return (
        (*shared, number, answer, str(verb.idx)),
        (*shared, other, site.other_verb + answer[len(verb) :], str(other_start)),
    )
