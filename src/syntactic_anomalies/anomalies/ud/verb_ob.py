"""le chat mange la souris -> le chat la souris mange"""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.sites import Skip, Swap
from syntactic_anomalies.anomalies.ud.trees import (
    NOUNS,
    dependents,
    feature,
    finite_verbs,
    lemma,
    phrase,
    relation,
    subject_of,
)
from syntactic_anomalies.anomalies.words import is_question, is_word, plain, word_around

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

    from syntactic_anomalies.anomalies.ud.grammar import UDGrammar

DESCRIPTION = "A verb, with its auxiliaries and clitics, changes places with its noun object."
KNOWN_CUES = "Many perturbed sentences end in a verb, and few of the originals do."
_PLAIN = ("Prs", "Dem", "Ind", "Tot", "Neg")


def find_sites(grammar: UDGrammar, doc: Doc) -> list[Swap] | Skip:
    if is_question(doc):
        return Skip("a question")
    sites = []
    for verb in doc:
        subject, noun = subject_of(verb), _object_of(grammar, verb)
        if subject is None or noun is None or not subject.i < verb.i < noun.i:
            continue
        thing = phrase(noun)
        if thing is None:
            return Skip("an object is in two parts")
        if not all(_is_particle(grammar, t) for t in doc[verb.i + 1 : thing.start]):
            continue
        if _has_afterthought(noun, thing):
            return Skip("an object has a dash, a colon or an afterthought")
        group = range(_group_start(grammar, verb, subject), thing.start)
        is_parted = any(t.dep_ == "compound" and t.i < group.start for t in verb.lefts)
        if is_parted or subject.i >= group.start or not all(is_word(doc[i]) for i in group):
            return Skip("a verb group is interrupted")
        sites.append(Swap(group, thing, _is_certain(grammar, verb, subject, doc[thing.start])))
    return sites or Skip("no verb between its subject and a noun object")


def _object_of(grammar: UDGrammar, verb: Token) -> Token | None:
    """The noun that is the direct object, if the verb ends a tensed group and is no copula."""
    objects = dependents(verb, "obj")
    # Taggers take "have" for an auxiliary even where it has an object.
    if verb.pos_ not in ("VERB", "AUX") or len(objects) != 1 or not finite_verbs(verb):
        return None
    if lemma(verb) in grammar.language.copulas or dependents(verb, "cop"):
        return None
    is_direct = objects[0].pos_ in NOUNS and feature(objects[0], "Case") not in ("Dat", "Gen")
    return objects[0] if is_direct and all(t.i < verb.i for t in dependents(verb, "aux")) else None


def _is_particle(grammar: UDGrammar, token: Token) -> bool:
    return plain(token) in grammar.language.negations or token.dep_ == "compound:prt"


def _group_start(grammar: UDGrammar, verb: Token, subject: Token) -> int:
    """At the first auxiliary, or at the negation and clitics that lean on it."""
    doc = verb.doc
    start = min(token.i for token in [verb, *dependents(verb, "aux")])
    while start - 1 > subject.i and doc[start - 1].head.i in range(start, verb.i + 1):
        before = doc[start - 1]
        if not (before.pos_ == "PRON" or plain(before) in grammar.language.negations):
            break
        start -= 1
    return word_around(doc[start]).start


def _has_afterthought(noun: Token, thing: range) -> bool:
    """A comma may only part the items of a list."""
    return any(
        (token.text in ("-", "–", "—", "--", ":", ";") and (token.whitespace_ or token.text != "-"))
        or (token.text == "," and not _opens_conjunct(token.nbor(), noun))
        for token in noun.doc[thing.start : thing.stop]
    )


def _opens_conjunct(token: Token, noun: Token) -> bool:
    items = (
        phrase(item)
        for item in dependents(noun, "conj")
        if item.pos_ in NOUNS and not finite_verbs(item)
    )
    return any(item and item.start == token.i for item in items)


def _is_certain(grammar: UDGrammar, verb: Token, subject: Token, opener: Token) -> bool:
    """`opener` is the object's first word."""
    personal = grammar.language.singular | grammar.language.plural
    if grammar.language.is_verb_second and (verb.head.i != verb.i or dependents(verb, "mark")):
        return False
    # "el hombre que la casa compró" reads as a relative clause on the object.
    may_be_relative = subject.pos_ == "PRON" and plain(subject) not in personal
    if relation(verb) == "acl" or (may_be_relative and feature(subject, "PronType") not in _PLAIN):
        return False
    # Such an object could be read as a part of the subject: "le groupe des disques produit".
    joins = opener.pos_ in ("ADP", "PROPN") or plain(opener) in grammar.language.partitives
    return not joins or (subject.pos_ == "PRON" and opener.pos_ != "ADP")
