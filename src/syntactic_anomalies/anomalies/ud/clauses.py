"""The clauses in which a verb may agree with its subject, and the kinds that they fall into."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from syntactic_anomalies.anomalies.sites import Skip
from syntactic_anomalies.anomalies.ud.noun_numbers import is_plain_case
from syntactic_anomalies.anomalies.ud.subjects import Subject, read_subject
from syntactic_anomalies.anomalies.ud.trees import (
    NOUNS,
    OTHER_NUMBER,
    dependents,
    feature,
    finite_verbs,
    is_finite,
    lemma,
    may_be_predicate,
    may_share,
    relation,
    subject_of,
    verb_group,
)
from syntactic_anomalies.anomalies.ud.verb_forms import Controller

if TYPE_CHECKING:
    from collections.abc import Iterator

    from spacy.tokens import Doc, Token

    from syntactic_anomalies.anomalies.ud.declaration import LanguageSpec

EITHER_NUMBER = Skip("the subject could take either number")
OTHER_CONTROLLER = Skip("the flipped verb could agree with another word")


class Kind(NamedTuple):
    """A kind of site. Agreement may be obligatory in one kind and optional in another."""

    person: str
    tense: str
    order: str
    """Whether the subject stands "before" or "after" its verb."""
    number: str
    """The subject's. A flip gives the verb the other one."""
    marking: str
    """The subject's case and adposition, unless it is a plain nominative."""


class Clause(NamedTuple):
    verb: Token
    head: Token
    noun: Token
    subject: Subject
    kind: Kind

    @property
    def controller(self) -> Controller:
        gender, animacy = (feature(self.noun, name) for name in ("Gender", "Animacy"))
        return Controller(self.kind.person, gender, animacy)

    @property
    def agrees(self) -> bool:
        number = feature(self.verb, "Number")
        shown = (feature(self.verb, name) for name in ("Person", "Gender"))
        is_shown = self.kind.number in number.split(",")
        return is_shown and all(map(may_share, shown, self.controller))


def is_clause(language: LanguageSpec, head: Token) -> bool:
    """Whether this word heads a whole clause. Many treebanks mark no verb as finite."""
    verbs = verb_group(head)
    if any(map(is_finite, verbs)):
        return True
    if not language.is_declared:
        return any(map(may_be_predicate, verbs)) or bool(dependents(head, "nsubj", "csubj", "cop"))
    is_unmarked = bool(verbs) and not any(feature(verb, "VerbForm") for verb in verbs)
    return (is_unmarked or language.drops_copula) and subject_of(head) is not None


def agreeing_verb(language: LanguageSpec, head: Token) -> Token | None:
    """The word of this clause that would agree with its subject."""
    if language.is_declared:  # Two finite verbs are a slip there.
        finite = finite_verbs(head)
        return finite[0] if len(finite) == 1 else None

    def rank(verb: Token) -> tuple[bool, ...]:
        has_number, has_tense = bool(feature(verb, "Number")), bool(feature(verb, "Tense"))
        # Czech "by" has neither, and leaves agreement to its participle. Danish "er" has a tense.
        is_main = is_finite(verb) and (has_number or has_tense)
        return is_main, has_number, has_tense, verb.i != head.i

    # In Hindi every word of the group has features, and the last auxiliary carries the tense.
    return max(reversed(list(filter(may_be_predicate, verb_group(head)))), key=rank, default=None)


def verbs_with_subjects(language: LanguageSpec, doc: Doc) -> Iterator[tuple[Token, Token, Token]]:
    """The verb that would agree, the head of its clause, and the subject."""
    heads = sorted({token.head.i for token in doc if token.dep_.startswith("nsubj")})
    for head in map(doc.__getitem__, heads):
        noun = subject_of(head)
        if noun is not None and (verb := agreeing_verb(language, head)) is not None:
            yield verb, head, noun


def read_clause(language: LanguageSpec, verb: Token, head: Token, noun: Token) -> Clause | Skip:
    """A Skip if a verb of either number might be right here, whatever the corpus shows."""
    # Some treebanks of the declared languages give an impersonal "se" the same label.
    if any(language.is_declared or t.dep_ != "expl:pv" for t in dependents(head, "expl")):
        return Skip("the clause has an expletive or a reflexive")
    if language.needs_subject_first and noun.i > verb.i:
        return Skip("the subject follows its verb")
    if relation(head) in ("ccomp", "csubj", "acl") and lemma(head.head) in language.demands:
        return Skip("the flipped verb could be a subjunctive")
    if (subject := read_subject(language, noun)) is None:
        return EITHER_NUMBER
    # After "this", as in Czech "to jsou pole", a copula agrees with its predicate alone.
    is_pointer = not language.is_declared and "Dem" in feature(noun, "PronType")
    other, predicates = OTHER_NUMBER[subject.number], nominal_predicates(language, head)
    if (is_pointer and dependents(head, "cop")) or any(
        may_have_number(t, other) for t in predicates
    ):
        return OTHER_CONTROLLER
    person, order = feature(noun, "Person") or "3", "before" if noun.i < verb.i else "after"
    marking = "" if language.is_declared else _marking(noun)
    kind = Kind(person, feature(verb, "Tense"), order, subject.number, marking)
    return Clause(verb, head, noun, subject, kind)


def may_have_number(rival: Token, number: str) -> bool:
    is_other = feature(rival, "Number") == OTHER_NUMBER[number]
    return not is_other or bool(dependents(rival, "conj", "nummod"))


def nominal_predicates(language: LanguageSpec, head: Token) -> list[Token]:
    """The nouns that a copula could agree with instead."""
    if dependents(head, "cop") and head.pos_ in (*NOUNS, "PRON", "NUM", "DET", "SYM"):
        return [] if dependents(head, "case") else [head]
    is_copula = lemma(head) in language.copulas or (head.pos_ == "AUX" and not language.is_declared)
    return dependents(head, "obj", "xcomp") if is_copula else []


def _marking(noun: Token) -> str:
    case = feature(noun, "Case")
    marks = ["" if is_plain_case(case) else case, *map(lemma, dependents(noun, "case"))]
    return " ".join(filter(None, marks))
