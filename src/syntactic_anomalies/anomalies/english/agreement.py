"""What the two agreement rules share: whether a verb's subject leaves it no choice of number."""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.english.clauses import children, subject_of
from syntactic_anomalies.anomalies.english.noun_number import Number, required_number
from syntactic_anomalies.anomalies.words import plain, plain_at, word_set

if TYPE_CHECKING:
    from spacy.tokens import Token

_POINTING = word_set("here there where")


def verb_of(token: Token) -> Token:
    return token.head if token.dep_ in ("aux", "auxpass") else token


def settled_number(token: Token, is_singular: bool) -> Number | None:
    """The number that this verb or auxiliary must have. `is_singular` is the one that it has."""
    verb = verb_of(token)
    # In "nearby is a park" the parser takes the subject for a complement.
    inverted = children(verb, "attr") if is_singular and verb.dep_ == "ROOT" else []
    subject = next(iter(inverted), None) if subject_of(verb) is None else subject_of(verb)
    # A verb with no subject of its own, such as a conjoined one, is never certain.
    if subject is None:
        return None
    # "Here's your keys" is as common in speech as "there's".
    if not is_singular and subject.i > token.i and plain_at(token.doc, token.i - 1) in _POINTING:
        return None
    if plain(token) in ("was", "were") and plain(subject) == "i" and not subject.conjuncts:
        return "singular"
    return required_number(subject)
