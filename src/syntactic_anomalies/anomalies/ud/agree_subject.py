"""kočky spaly venku -> kočka spaly venku"""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.sites import Skip, sites_or_first_skip
from syntactic_anomalies.anomalies.subject_edits import NO_NOUN, SubjectEdit, distance
from syntactic_anomalies.anomalies.ud import agree_shift
from syntactic_anomalies.anomalies.ud.clauses import (
    EITHER_NUMBER,
    OTHER_CONTROLLER,
    Clause,
    nominal_predicates,
)
from syntactic_anomalies.anomalies.ud.noun_numbers import nominal
from syntactic_anomalies.anomalies.ud.subjects import Subject, may_be_invariant, may_be_partitive
from syntactic_anomalies.anomalies.ud.trees import NOUNS, dependents, feature, relation
from syntactic_anomalies.anomalies.words import cased_like, word_around

if TYPE_CHECKING:
    from spacy.tokens import Doc

    from syntactic_anomalies.anomalies.ud.grammar import UDGrammar

KNOWN_CUES = (
    "The new forms are those that the corpus or a UniMorph table has, so frequent nouns change "
    "most. The new number may be odd in its context, and later words that agreed with the subject "
    "now disagree too."
)


def find_sites(grammar: UDGrammar, doc: Doc) -> list[SubjectEdit] | Skip:
    outcomes = [
        each if isinstance(each, Skip) else _site(grammar, each)
        for each in agree_shift.clauses(grammar, doc)
    ]
    return sites_or_first_skip(outcomes, NO_NOUN)


def _site(grammar: UDGrammar, clause: Clause) -> SubjectEdit | Skip:
    language, agreement, noun = grammar.language, grammar.agreement, clause.noun
    if noun.pos_ != "NOUN" or clause.kind.order != "before":
        return NO_NOUN
    if not agreement.subject_settles_number(clause.subject, clause.kind):
        return EITHER_NUMBER
    # In Hindi "करता है", the participle is the first word to give the number away.
    verb = min([clause.verb, *agreement.participles.agreeing(clause)], key=lambda word: word.i)
    if verb.i < noun.i or _shows_number_earlier(clause, verb.i):
        return Skip("a word before the verb also shows the subject's number")
    # Each row has the verb that its subject calls for, so the verb's own flip must be certain too.
    answer = agree_shift.other_form(grammar, clause._replace(verb=verb))
    if isinstance(answer, Skip):
        return answer
    new = grammar.noun_phrases.in_other_number(noun)
    if new is None or len(word_around(noun)) > 1:
        return Skip("the noun's other form is not known")
    if not grammar.noun_phrases.can_stay(noun, new):
        return Skip("another word of the subject would have to change")
    word, kind = nominal(noun)._replace(text=new.text), clause.kind._replace(number=new.number)
    subject = Subject(new.number, word, may_be_invariant(language, word, new.number))
    is_collective = new.number == "Sing" and may_be_partitive(language, noun)
    if is_collective or not agreement.subject_settles_number(subject, kind):
        return EITHER_NUMBER
    plural, singular_verb = (
        (word, verb.text) if new.number == "Plur" else (clause.subject.word, answer)
    )
    if agreement.may_be_oblique(plural, singular_verb):
        return EITHER_NUMBER
    if skip := agreement.check(clause, kind):
        return skip
    is_object = agree_shift.subject_may_be_object(grammar, clause, clause.kind.number)
    if is_object or nominal_predicates(language, clause.head):
        return OTHER_CONTROLLER
    between = (t for t in noun.doc[noun.i + 1 : verb.i] if relation(t) != "compound")
    return SubjectEdit(
        noun.i,
        cased_like(noun, new.text, grammar.code),
        was_plural=new.number == "Sing",
        verb=verb.i,
        other_verb=answer,
        distance=distance(noun, verb),
        attractors=sum(t.pos_ in NOUNS and feature(t, "Number") == new.number for t in between),
    )


def _shows_number_earlier(clause: Clause, verb: int) -> bool:
    """As a predicate adjective does before its copula, or a floating "all"."""
    head = clause.head
    words = [head, *dependents(head, "xcomp", "advcl", "acl", "det", "advmod")]
    return any(
        word.i < verb and word.pos_ in ("ADJ", "DET") and feature(word, "Number") for word in words
    )
