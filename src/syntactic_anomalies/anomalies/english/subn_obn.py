"""a man rides a bike -> a bike rides a man"""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.english.agreement import QUANTITY_NOUNS
from syntactic_anomalies.anomalies.english.clauses import children, main_verb, subject_of
from syntactic_anomalies.anomalies.english.lexicon import is_plain_verb
from syntactic_anomalies.anomalies.english.spelling import keeps_capital
from syntactic_anomalies.anomalies.sites import Anomaly, Skip, Swap
from syntactic_anomalies.anomalies.words import (
    first_word,
    is_clitic,
    is_word,
    plain,
    plain_at,
    word_around,
    word_set,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_SYMMETRIC = word_set(
    """equal match meet resemble marry adjoin border parallel rival overlap intersect
    complement"""
)
# Verbs that relate two things of one kind, so that the reversal is often just another claim.
_RELATING = word_set(
    """mean represent reflect constitute comprise involve affect influence follow precede accompany
    replace exceed outnumber outweigh illustrate depict show indicate imply signal cause become
    form join determine suggest support surround face entail demand
    incorporate encompass impact"""
)
_PEOPLE = word_set(
    """man woman boy girl child person people son daughter father mother parent brother sister wife
    husband friend king queen emperor president officer official soldier colonel captain leader
    lawyer attorney judge client doctor patient teacher student worker employee employer manager
    auditor customer visitor tourist resident citizen member critic writer author reader guy kid
    rebel troop army force enemy ruler democrat republican conservative liberal voter player
    agency company firm government organization state court"""
)
_PERCEIVING = word_set("watch see hear feel let")
_PRAISE = word_set("good great excellent fine ideal perfect splendid wonderful")
_UNITS = word_set("km kilometer mile m meter foot ft acre hectare ton cent dollar")
_PRONOUN_LIKE = frozenset({"one", "ones", "other", "others", "none"})


def _find_sites(doc: Doc) -> list[Swap] | Skip:
    verb = main_verb(doc)
    subject, objects = subject_of(verb), children(verb, "dobj")
    if (
        subject is None
        or subject.dep_ != "nsubj"
        or not objects
        or not subject.i < verb.i < objects[0].i
    ):
        return Skip("the main verb lacks a subject or a direct object")
    nouns = (subject, objects[0])
    if not all(map(_is_common_noun, nouns)):
        return Skip("the subject or object is not a common noun")
    if _is_doubtful(verb, *nouns):
        return Skip("the parse of the subject or object is doubtful")
    if nouns[0].tag_ != nouns[1].tag_:
        return Skip("the subject and object differ in number")
    if nouns[0].lemma_.lower() == nouns[1].lemma_.lower():
        return Skip("the subject and object are the same noun")
    if verb.lemma_ in _SYMMETRIC:
        return Skip("the verb is symmetric")
    if _is_reversible(verb, *nouns):
        return Skip("the reversal could be plausible")
    if any(plain(noun) in QUANTITY_NOUNS or noun.lemma_ in _UNITS for noun in nouns):
        return Skip("the subject or object is a quantity")
    if verb.lemma_ == "take" and plain(nouns[1]) in ("place", "part", "issue"):
        return Skip("the verb and object are an idiom")
    return [Swap(word_around(nouns[0]), word_around(nouns[1]))]


def _is_doubtful(verb: Token, subject: Token, noun: Token) -> bool:
    doc = verb.doc
    # Only a particle, an adverb or an indirect object stands between a verb and its object.
    between = [child for child in verb.rights if child.i < noun.i and is_word(child)]
    if any(child.dep_ not in ("prt", "advmod", "dative", "neg", "cc", "conj") for child in between):
        return True
    if len(word_around(verb)) > 1 and doc[word_around(verb)[-1]].dep_ in ("det", "dobj"):
        return True  # A dash without spaces, taken for a hyphen.
    # The supposed subject is inside a longer one: "a cycle of drought, [famine] and plague".
    before = doc[max(0, subject.left_edge.i - 1)]
    if plain(before) in ("than", "of") or (
        before.text == "," and subject.n_lefts == 0 and plain_at(doc, before.i - 2) == "of"
    ):
        return True
    # "watched the stream fall"
    if verb.lemma_ in _PERCEIVING and children(noun, "compound") and is_plain_verb(plain(noun)):
        return True
    # In "Docking a ship in the harbour makes sense", the subject is the whole first clause.
    opening = doc[first_word(doc)]
    is_set_off = doc[subject.left_edge.i - 1].text == "," and not children(
        subject, "det", "poss", "nummod"
    )
    return (
        opening.tag_ == "VBG"
        and opening.i < subject.left_edge.i
        and subject.tag_ == "NN"
        and (is_set_off or "," not in doc[opening.i : subject.i].text)
    )


def _is_reversible(verb: Token, subject: Token, noun: Token) -> bool:
    if verb.lemma_ in _RELATING:
        # Not so if only one of the two can act: "the man follows the road".
        return (subject.lemma_ in _PEOPLE) == (noun.lemma_ in _PEOPLE)
    # A list after "include" gives examples of the subject.
    if verb.lemma_ == "include" and len(noun.conjuncts) > 1:
        return True
    # "Shells make good gifts" says that they are good gifts.
    if verb.lemma_ == "make" and any(plain(child) in _PRAISE for child in noun.lefts):
        return True
    return subject.lemma_ in _PEOPLE and noun.lemma_ in _PEOPLE


def _is_common_noun(token: Token) -> bool:
    if token.pos_ != "NOUN" or token.tag_ not in ("NN", "NNS") or plain(token) in _PRONOUN_LIKE:
        return False
    word = [token.doc[index] for index in word_around(token)]
    if any(part.tag_ == "POS" or is_clitic(part) for part in word):
        return False
    # "Table 3" is a name.
    if token.i + 1 < len(token.doc) and token.nbor().text[0].isdigit():
        return False
    if not token.text[0].isupper():
        return token.text[0].isalpha()
    if token.i != first_word(token.doc) or keeps_capital(token):
        return False
    # So is "Bank of Ireland".
    following = token.doc[token.i + 1 : token.i + 3]
    return token.tag_ == "NNS" or [t.pos_ for t in following] != ["ADP", "PROPN"]


ANOMALY = Anomaly(
    name="subn_obn",
    description="The head nouns of the main subject and object change places: a bike rides a man.",
    known_cues=(
        "Determiners stay, so a mass noun may land after 'a'. Some reversals are plausible or "
        "misparsed: 4 of 50 random pairs from MultiNLI's training premises (model-labelled)."
    ),
    reorders=True,
    find_sites=_find_sites,
)
