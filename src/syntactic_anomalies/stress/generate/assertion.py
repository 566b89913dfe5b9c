"""Whether a sentence commits itself to one of its words, so that changing it contradicts."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies import Skip, check_sentence
from syntactic_anomalies.anomalies.english.clauses import (
    children,
    group_start,
    is_imperative,
)
from syntactic_anomalies.anomalies.words import plain, roots, straighten, word_set
from syntactic_anomalies.corpus import identity

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_NEGATION = re.compile(
    r"n't\b|\b(?:not|no|never|none|nothing|nobody|nowhere|neither|nor|cannot|without|hardly|barely"
    r"|scarcely|(?:do|does|did|is|are|was|were|has|have|had|would|could|should)nt)\b"
)
_CONDITIONS = word_set("if unless whether whenever suppose supposing assume assuming provided")
_HEDGES = word_set(
    "either maybe perhaps possibly sometimes occasionally rarely seldom whatever whoever"
)
# What follows these is wished for, feared or merely listed.
_UNCOMMITTED = word_set(
    """want need seek hope try wish require lack avoid prevent deny doubt fail refuse like love hate
    prefer fear imagine pretend include range vary search wonder ask allow pray"""
)
_COMMITTING = word_set(
    """think believe know say feel find realize guess agree show state note make report claim write
    tell explain indicate argue conclude reveal mean notice remember see learn discover admit"""
)
_IMPLYING = word_set("seem appear prove tend continue begin start manage happen keep use")
_PHRASE_LINKS = word_set(
    "ROOT acomp attr amod nsubj nsubjpass dobj pobj prep agent conj oprd dative appos poss npadvmod"
)


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(straighten(text).lower()))


def check_wording(text: str) -> Skip | None:
    """A parse cannot tell how far "not" or "if" reaches, so either rules the sentence out."""
    words = set(identity(text).split())
    if "?" in text:
        return Skip("a question")
    if is_negated(text):
        return Skip("negated")
    if words & _CONDITIONS:
        return Skip("a condition")
    return Skip("hedged") if words & _HEDGES else None


def check_statement(doc: Doc) -> Skip | None:
    """None for one whole, plain statement. This includes `check_text` and `check_wording`."""
    if skip := check_sentence(doc) or check_wording(doc.text):
        return skip
    if any(child.tag_ == "MD" for root in roots(doc) for child in root.children):
        return Skip("has a modal verb")
    return None


def is_asserted(token: Token) -> bool:
    """Whether the sentence entails the clause that holds this word."""
    for link in (token, *token.ancestors):
        if any(child.tag_ == "MD" or plain(child) == "or" for child in (link, *link.children)):
            return False
        if link.i != token.i and link.pos_ in ("VERB", "AUX"):
            is_order = link.dep_ == "ROOT" and is_imperative(link)
            if is_order or link.lemma_.lower() in _UNCOMMITTED:
                return False
        if link.dep_ == "prep" and plain(link) in ("like", "as", "than", "including", "unlike"):
            return False
        if plain(link) == "for" and link.head.lemma_ in ("look", "wait", "call"):
            return False
        if link.i != token.i and link.lemma_ in ("risk", "chance", "possibility", "example"):
            return False
        # What holds for all the big ones can hold for all the small ones too.
        if link.pos_ == "NOUN" and any(plain(t) in ("all", "every", "any") for t in link.lefts):
            return False
        if link.dep_ not in _PHRASE_LINKS and not _is_committed_clause(link):
            return False
    return True


def _is_committed_clause(verb: Token) -> bool:
    marks = {plain(mark) for mark in children(verb, "mark")}
    if verb.dep_ == "ccomp":
        # With no "that", a clause before its head is the first of two main clauses.
        return verb.head.lemma_ in _COMMITTING or (verb.i < verb.head.i and not marks)
    if verb.dep_ == "advcl":
        # In the present tense, "when" states a condition.
        marks |= {plain(mark) for mark in children(verb, "advmod")}
        happened = group_start(verb).tag_ == "VBD" and marks & {"when", "after", "while", "as"}
        return bool(happened or marks & {"because", "since", "although", "though"})
    if verb.dep_ == "xcomp":
        return verb.head.lemma_ in _IMPLYING
    if verb.dep_ in ("relcl", "acl") and verb.tag_ != "VB":
        # "People who are rich" picks out other people than "people who are poor".
        return verb.head.tag_ in ("NN", "NNP") and (
            verb.head.dep_ not in ("nsubj", "nsubjpass") or verb.left_edge.nbor(-1).text == ","
        )
    return verb.dep_ == "pcomp" and plain(verb.head) in ("by", "for", "after", "despite")
