"""der Mann fährt -> der Mann fahren (after Jumelet et al. 2025)"""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.sites import Replace, Skip
from syntactic_anomalies.anomalies.ud.declaration import still_fits
from syntactic_anomalies.anomalies.ud.inflections import OTHER_NUMBER
from syntactic_anomalies.anomalies.ud.trees import (
    NOUNS,
    dependents,
    feature,
    finite_verbs,
    lemma,
    relation,
    subject_of,
)
from syntactic_anomalies.anomalies.words import cased_like, ends_in, is_word, joined, plain

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

    from syntactic_anomalies.anomalies.ud.declaration import LanguageSpec
    from syntactic_anomalies.anomalies.ud.grammar import UDGrammar

DESCRIPTION = "Finite verbs take the other number, and so stop agreeing with their subjects."
KNOWN_CUES = (
    "Word counts shift. Most subjects are singular, so plural verbs are commoner in the perturbed "
    "half. The new forms are those that the corpus or a UniMorph table has, and in Russian the "
    "regular ones, so frequent verbs flip most."
)


def find_sites(grammar: UDGrammar, doc: Doc) -> list[Replace] | Skip:
    """A verb whose flip is unknown or unsure stays as it is."""
    outcomes = [
        _flip(grammar, verbs[0], head, subject)
        for head in doc
        if (subject := subject_of(head)) is not None and len(verbs := finite_verbs(head)) == 1
    ]
    sites = [outcome for outcome in outcomes if isinstance(outcome, Replace)]
    skips = (outcome for outcome in outcomes if isinstance(outcome, Skip))
    return sites or next(skips, Skip("no finite verb with a subject of its own"))


def _flip(grammar: UDGrammar, verb: Token, head: Token, subject: Token) -> Replace | Skip:
    language, doc = grammar.language, verb.doc
    if dependents(head, "expl"):
        return Skip("the clause has an expletive or a reflexive")
    if language.needs_subject_first and subject.i > verb.i:
        return Skip("the subject follows its verb")
    if relation(head) in ("ccomp", "csubj", "acl") and lemma(head.head) in language.demands:
        return Skip("the flipped verb could be a subjunctive")
    number, person = _settled_number(grammar, subject), feature(subject, "Person") or "3"
    if number is None:
        return Skip("the subject could take either number")
    gender = feature(subject, "Gender")
    shown = {"Number": number, "Person": person} | ({"Gender": gender} if gender else {})
    if not feature(verb, "Number") or any(
        feature(verb, n) not in ("", v) for n, v in shown.items()
    ):
        return Skip("the verb does not show agreement with its subject")
    if _has_other_controller(grammar, head, subject, OTHER_NUMBER[number]):
        return Skip("the flipped verb could agree with another word")
    new = grammar.inflections.flipped(verb, person, gender)
    if new is None or (joined(doc, verb.i - 1) and doc[verb.i - 1].text[-1] not in "'’"):
        return Skip("no form is known that has only the other number")
    before = next(filter(is_word, reversed(doc[: verb.i])), None)
    if before is not None and not still_fits(language, before.text, verb.text, new):
        return grammar.MISFIT
    return Replace(verb.i, cased_like(verb, new))


def _settled_number(grammar: UDGrammar, subject: Token) -> str | None:
    """The only number that the subject's verb can have, if there is one."""
    language, number = grammar.language, feature(subject, "Number")
    if dependents(subject, "conj", "nummod") or _is_joined_to_another(grammar, subject):
        return None
    if subject.pos_ == "PRON" and language.is_checked:
        form = plain(subject)
        return "Sing" if form in language.singular else "Plur" if form in language.plural else None
    is_personal = subject.pos_ == "PRON" and feature(subject, "PronType") == "Prs"
    if number not in OTHER_NUMBER or not (subject.pos_ in NOUNS or is_personal):
        return None
    if _is_quantity(grammar, subject):
        return None
    if subject.pos_ == "PROPN" and (number == "Plur" or language.names_take_plural):
        return None
    if subject.pos_ == "PROPN" and language.nominatives and not _declines(language, subject):
        return None
    is_ambiguous = grammar.inflections.has_both_numbers
    if number == "Plur":
        may_be_invariant = plain(subject) == lemma(subject)
    else:
        may_be_invariant = subject.pos_ == "NOUN" and ends_in(subject, language.same_plural)
    if may_be_invariant or is_ambiguous(subject):
        # "die Lehrer" is plural, but "Lehrer" is either.
        articles = [t for t in dependents(subject, "det") if feature(t, "Number") == number]
        return number if not all(map(is_ambiguous, articles)) else None
    return number


def _declines(language: LanguageSpec, noun: Token) -> bool:
    return ends_in(noun, language.nominatives.get(feature(noun, "Gender"), "(?!)"))


def _is_joined_to_another(grammar: UDGrammar, subject: Token) -> bool:
    """As in "the king with his men", or "the French and the German team"."""
    links = (link for child in subject.rights for link in dependents(child, "case", "cc", "mark"))
    return any(plain(link) in grammar.language.comitatives for link in links) or any(
        dependents(adjective, "conj") for adjective in dependents(subject, "amod", "det")
    )


def _is_quantity(grammar: UDGrammar, noun: Token) -> bool:
    if (
        any(t.dep_ in ("det:numgov", "det:nummod") for t in noun.children)
        or not noun.text[0].isalpha()
    ):
        return True
    if lemma(noun) in grammar.language.collectives:
        return True
    # No list has every "an X of Ys". In a declared language, it has the usual ones after "the".
    is_definite = any(feature(t, "Definite") == "Def" for t in dependents(noun, "det"))
    if (is_definite and grammar.language.is_checked) or feature(noun, "Number") == "Plur":
        return False
    return any(t.i > noun.i and feature(t, "Number") == "Plur" for t in dependents(noun, "nmod"))


def _has_other_controller(grammar: UDGrammar, head: Token, subject: Token, new_number: str) -> bool:
    """Whether the clause has a reading in which a verb of the new number is right."""
    language, rivals = grammar.language, []
    if dependents(head, "cop") and head.pos_ in (*NOUNS, "PRON", "NUM", "DET", "SYM"):
        rivals += [] if dependents(head, "case") else [head]
    elif lemma(head) in language.copulas or (head.pos_ == "AUX" and not language.is_checked):
        rivals += dependents(head, "obj", "xcomp")
    if language.fronts_objects and subject.pos_ != "PRON":
        objects = dependents(head, "obj")
        rivals += objects
        is_active = head.pos_ == "VERB" and feature(head, "Voice") in ("", "Act")
        if language.nominatives and new_number == "Plur" and is_active and not objects:
            # A masculine noun for a thing is spelt alike as a subject and as an object.
            is_thing = (
                feature(subject, "Animacy") != "Anim" and feature(subject, "Gender") == "Masc"
            )
            if is_thing or not _declines(language, subject):
                return True
    return any(
        feature(rival, "Number") != OTHER_NUMBER[new_number] or dependents(rival, "conj", "nummod")
        for rival in rivals
    )
