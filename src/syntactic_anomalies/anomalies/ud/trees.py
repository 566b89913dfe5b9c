"""Questions about a tree that several rules ask, and how a corpus orders its words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.words import word_around

if TYPE_CHECKING:
    from collections.abc import Iterator

    from spacy.tokens import Doc, Token


NOUNS = ("NOUN", "PROPN")


def relation(token: Token) -> str:
    """Without its subtype, so that "nsubj:pass" is "nsubj"."""
    return token.dep_.partition(":")[0]


def dependents(token: Token, *relations: str) -> list[Token]:
    return [child for child in token.children if relation(child) in relations]


def feature(token: Token, name: str) -> str:
    """Empty if the token lacks it. Several values are joined by commas."""
    return ",".join(token.morph.get(name, []))


def lemma(token: Token) -> str:
    return token.lemma_.lower()


def is_finite(token: Token) -> bool:
    # Some treebanks mark a finite verb by its mood alone.
    form = feature(token, "VerbForm") or ("Fin" if feature(token, "Mood") else "")
    return token.pos_ in ("VERB", "AUX") and form == "Fin"


def finite_verbs(head: Token) -> list[Token]:
    """Those of the clause that this word heads: itself, its auxiliaries or its copula."""
    return list(filter(is_finite, [*dependents(head, "aux", "cop"), head]))


def clause_head(verb: Token) -> Token:
    return verb.head if relation(verb) in ("aux", "cop") else verb


def subject_of(head: Token) -> Token | None:
    """The clause's own subject, if it has exactly one and that is no clause."""
    subjects = dependents(head, "nsubj", "csubj")
    return subjects[0] if len(subjects) == 1 and relation(subjects[0]) == "nsubj" else None


def phrase(head: Token) -> range | None:
    """A word with all that depends on it, or None if other words stand in between.

    Treebanks differ on where punctuation hangs, so none is included at either end.
    """
    own = {token.i for token in head.subtree if token.pos_ != "PUNCT"} | {head.i}
    doc = head.doc
    run = range(word_around(doc[min(own)]).start, word_around(doc[max(own)]).stop)
    inner = range(min(own), max(own))
    return run if all(index in own or doc[index].pos_ == "PUNCT" for index in inner) else None


ORDERS = ("adjective", "object", "main_object")


def orders(doc: Doc) -> Iterator[tuple[str, bool]]:
    """For each adjective and noun object: its kind, and whether it precedes its head."""
    for token in doc:
        head = token.head
        if token.pos_ == "ADJ" and relation(token) == "amod" and head.pos_ == "NOUN":
            yield "adjective", token.i < head.i
        elif token.pos_ == "NOUN" and relation(token) == "obj":
            yield "object", token.i < head.i
            subject = subject_of(head)
            if head.head.i == head.i and is_finite(head) and subject and subject.i < head.i:
                yield "main_object", token.i < head.i
