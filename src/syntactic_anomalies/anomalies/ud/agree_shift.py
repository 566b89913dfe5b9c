"""der Mann fährt -> der Mann fahren (after Jumelet et al. 2025)"""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.sites import Replace, Skip, sites_or_first_skip
from syntactic_anomalies.anomalies.ud.clauses import (
    EITHER_NUMBER,
    OTHER_CONTROLLER,
    Clause,
    may_have_number,
    read_clause,
    verbs_with_subjects,
)
from syntactic_anomalies.anomalies.ud.declaration import still_fits
from syntactic_anomalies.anomalies.ud.noun_numbers import nominal
from syntactic_anomalies.anomalies.ud.subjects import Subject, declines, may_be_invariant
from syntactic_anomalies.anomalies.ud.trees import (
    OTHER_NUMBER,
    VERBS,
    dependents,
    feature,
    relation,
    subject_of,
)
from syntactic_anomalies.anomalies.words import cased_like, is_word, joined, plain_at

if TYPE_CHECKING:
    from collections.abc import Iterator

    from spacy.tokens import Doc, Token

    from syntactic_anomalies.anomalies.ud.grammar import UDGrammar

DESCRIPTION = "Finite verbs take the other number, and so stop agreeing with their subjects."
KNOWN_CUES = (
    "Word counts shift. Most subjects are singular, so plural verbs are commoner in the perturbed "
    "half. The new forms are those that the corpus or a UniMorph table has, and in Russian and "
    "Turkish the regular ones, so frequent verbs flip most. If only one direction flips, the "
    "verb's number alone nearly gives the label away."
)


def find_sites(grammar: UDGrammar, doc: Doc) -> list[Replace] | Skip:
    """A verb whose flip is unknown or unsure stays as it is."""
    outcomes = [
        each if isinstance(each, Skip) else _flip(grammar, each) for each in clauses(grammar, doc)
    ]
    return sites_or_first_skip(outcomes, Skip("no finite verb with a subject of its own"))


def clauses(grammar: UDGrammar, doc: Doc) -> Iterator[Clause | Skip]:
    language = grammar.language
    return (read_clause(language, *words) for words in verbs_with_subjects(language, doc))


def _flip(grammar: UDGrammar, clause: Clause) -> Replace | Skip:
    # A participle that stays as it is makes the flip an error, however the rest is read.
    if not grammar.agreement.participles.agreeing(clause):
        if not grammar.agreement.subject_settles_number(clause.subject, clause.kind):
            return EITHER_NUMBER
        if subject_may_be_object(grammar, clause, OTHER_NUMBER[clause.kind.number]):
            return OTHER_CONTROLLER
    new = other_form(grammar, clause)
    if isinstance(new, Skip):
        return new
    has_adjective = clause.head.pos_ == "ADJ" and feature(clause.head, "Number")
    if not has_adjective and grammar.agreement.may_be_oblique(clause.subject.word, new):
        return EITHER_NUMBER
    return Replace(clause.verb.i, new)


def other_form(grammar: UDGrammar, clause: Clause) -> str | Skip:
    """The verb in its other number, if that would be an error with such a subject."""
    agreement, verb, doc = grammar.agreement, clause.verb, clause.verb.doc
    if not clause.agrees:
        return Skip("the verb does not show agreement with its subject")
    if skip := agreement.check(clause, clause.kind):
        return skip
    new = agreement.verbs.flipped(verb, clause.kind.number, clause.controller)
    if new is None or (joined(doc, verb.i - 1) and doc[verb.i - 1].text[-1] not in "'’"):
        return Skip("no form is known that has only the other number")
    before = next(filter(is_word, reversed(doc[: verb.i])), None)
    if before is not None and not still_fits(grammar.language, before.text, verb.text, new):
        return grammar.MISFIT
    return cased_like(verb, new, grammar.code)


def subject_may_be_object(grammar: UDGrammar, clause: Clause, number: str) -> bool:
    """Whether a verb of this number could go with the object instead, or an unspoken subject."""
    language, head, noun = grammar.language, clause.head, clause.noun
    if not language.is_declared and _may_be_unspoken(grammar, clause):
        return True
    if not language.fronts_objects or noun.pos_ == "PRON":
        return False
    if objects := dependents(head, "obj"):
        return any(may_have_number(t, number) or _hides_number(grammar, t) for t in objects)
    is_active = feature(head, "Voice") in ("", "Act")
    if head.pos_ != "VERB":
        return False
    if not language.is_declared:
        if not is_active:  # Arabic spells a passive as it does an active.
            return clause.verb.i == head.i < noun.i
        is_complete = dependents(head, "ccomp", "xcomp", "expl")
        return not is_complete and grammar.agreement.verbs.takes_objects(head)
    if not (language.nominatives and is_active and number == "Plur"):
        return False
    # A masculine noun for a thing is spelt alike as a subject and as an object.
    is_thing = feature(noun, "Animacy") != "Anim" and feature(noun, "Gender") == "Masc"
    return is_thing or not declines(language, noun)


def _may_be_unspoken(grammar: UDGrammar, clause: Clause) -> bool:
    """Whether the flipped verb could have an unspoken subject, and the old one another role."""
    head, noun, verb = clause.head, clause.noun, clause.verb
    for word in noun.doc[noun.i + 1 : verb.i]:
        # In Turkish "ben ... oturduğumda", it may be the subject of a nominalised clause instead.
        is_nominal = feature(word, "Person[psor]") or feature(word, "VerbForm") == "Vnoun"
        if is_nominal and word.pos_ in VERBS and relation(word) == "advcl" and not subject_of(word):
            return True
    # Where a plural subject needs no plural verb, such a verb suggests an unspoken "they".
    if not grammar.agreement.is_one_way(clause.kind):
        return False
    if clause.kind.order == "before":
        # It may be the one addressed. Right before the verb, it may be a bare object or adverbial.
        is_next_to_verb = noun.pos_ == "NOUN" and noun.i > 0 and noun.right_edge.i + 1 == verb.i
        return is_next_to_verb or plain_at(noun.doc, noun.i + 1) == ","
    lacks_predicate = dependents(head, "cop") and dependents(head, "case")
    return bool(noun.pos_ == "PRON" or dependents(head, "obj") or lacks_predicate)


def _hides_number(grammar: UDGrammar, noun: Token) -> bool:
    language, number, word = grammar.language, feature(noun, "Number"), nominal(noun)
    if language.is_declared or noun.pos_ != "NOUN":
        return False
    rival = Subject(number, word, may_be_invariant(language, word, number))
    return not rival.shows_number(language, grammar.agreement.nouns)
