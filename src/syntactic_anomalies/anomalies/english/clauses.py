"""Questions about clauses that several rules ask."""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.words import plain, roots

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

FINITE_TAGS = frozenset({"VBZ", "VBP", "VBD", "MD"})
SUBJECTS = ("nsubj", "nsubjpass", "csubj", "csubjpass", "expl")
OBJECT_PRONOUNS = frozenset({"me", "him", "her", "us", "them"})
_CAUSATIVES = frozenset({"let", "make", "help", "watch"})


def children(token: Token, *relations: str) -> list[Token]:
    return [child for child in token.children if child.dep_ in relations]


def subject_of(verb: Token) -> Token | None:
    """The verb's own overt subject, the nearest one if the parser found several."""
    subjects = children(verb, *SUBJECTS)
    return min(subjects, key=lambda token: abs(token.i - verb.i), default=None)


def group_start(verb: Token) -> Token:
    """The first auxiliary or else the verb itself: the word that carries tense."""
    return next((child for child in verb.lefts if child.dep_ in ("aux", "auxpass")), verb)


def is_finite(verb: Token) -> bool:
    """Whether the verb heads a tensed clause. Looks past the tagger's usual confusions."""
    first = group_start(verb)
    if first.i != verb.i:
        return first.tag_ in FINITE_TAGS
    if verb.tag_ in ("VBZ", "VBD", "MD"):
        return True
    if verb.tag_ not in ("VB", "VBP", "VBN"):
        return False
    subject = subject_of(verb)
    if subject is None:
        return verb.tag_ == "VBP"
    if verb.tag_ == "VBN":
        return subject.dep_ == "nsubj" and bool(children(verb, "dobj", "ccomp"))
    if plain(subject) in OBJECT_PRONOUNS:
        return False
    if verb.dep_ == "ccomp" and not children(verb, "mark"):
        # "let the dog eat", "saw the dog eat": a bare infinitive.
        return verb.tag_ == "VBP" and verb.head.lemma_ not in _CAUSATIVES
    return True


def is_imperative(verb: Token) -> bool:
    first = group_start(verb)
    return (
        verb.tag_ in ("VB", "VBP")
        and subject_of(verb) is None
        and (first.i == verb.i or plain(first) == "do")
        and plain(verb) not in ("am", "are")
    )


def main_verb(doc: Doc) -> Token:
    """The verb of the first main clause."""
    verb = roots(doc)[0]
    # In "A; B" and "A, B" the parser hangs clause A from the verb of B.
    while earlier := [
        clause
        for clause in verb.lefts
        if clause.dep_ == "ccomp"
        and is_finite(clause)
        and not children(clause, "mark")
        and (";" in doc[clause.i : verb.i].text or not _is_reporting(verb))
    ]:
        verb = earlier[0]
    return verb


def _is_reporting(verb: Token) -> bool:
    """Whether the clause before is all that completes the verb, as in "..., she said"."""
    return verb.lemma_ == "tell" or not children(verb, "dobj", "attr", "acomp", "xcomp", "auxpass")


def tense(doc: Doc) -> str:
    """The main clause's tense: "present", "past" or "other" (modals, imperatives)."""
    verb = main_verb(doc)
    tag = group_start(verb).tag_
    if tag in ("VBD", "VBN"):
        return "past"
    return "present" if tag != "MD" and is_finite(verb) and not is_imperative(verb) else "other"
