"""Which form of a verb has which number, as the corpus shows it and a UniMorph table lists it."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, NamedTuple

from syntactic_anomalies.anomalies.ud.endings import (
    SLIP,
    Alternations,
    SharedEndings,
    is_affixed,
    majority,
    nearest,
)
from syntactic_anomalies.anomalies.ud.trees import (
    OTHER_NUMBER,
    VERBS,
    clause_head,
    dependents,
    feature,
    features,
    is_finite,
    lemma,
    may_be_predicate,
    may_share,
    subject_of,
)
from syntactic_anomalies.anomalies.ud.unimorph import Paradigms
from syntactic_anomalies.anomalies.words import ends_in, is_letters, joined

if TYPE_CHECKING:
    from spacy.tokens import Token

    from syntactic_anomalies.anomalies.ud.declaration import LanguageSpec

Features = tuple[tuple[str, str], ...]

_AGREEMENT = ("Number", "Person", "Gender", "Animacy")
# Treebanks differ on whether they write these, and neither tells two forms apart.
_UNKEPT = frozenset({*_AGREEMENT, "VerbForm", "ExtPos"})
_TENSE_AND_MOOD = frozenset({"Tense", "Mood"})
_OFTEN = 3


class Controller(NamedTuple):
    """What a verb agrees in, beside number. A value is empty where any will do."""

    person: str
    gender: str
    animacy: str

    def suits(self, subject: Controller) -> bool:
        """A form for one gender does not suit a subject whose gender is unknown."""
        is_known = subject.gender or not self.gender
        return bool(is_known) and all(map(may_share, self, subject))


class VerbForm(NamedTuple):
    text: str
    number: str
    controller: Controller
    kept: Features
    """Every other feature, such as tense, negation and clitics. A flip keeps them all."""

    @property
    def tense(self) -> Features:
        """Its features of tense and mood."""
        return tuple(each for each in self.kept if each[0] in _TENSE_AND_MOOD)


class VerbForms:
    def __init__(self, language: LanguageSpec) -> None:
        self._language = language
        self._seen: dict[str, Counter[VerbForm]] = defaultdict(Counter)
        self._transitive: set[str] = set()
        self._kept: dict[Features, Features] = {}
        self._is_crowded: dict[Features, Counter[bool]] = defaultdict(Counter)
        """For each set of features, how often a lemma has several spellings that bear it."""
        self._table = Paradigms()
        self._alternations, self._endings = Alternations(), SharedEndings()

    def add(self, verb: Token) -> None:
        if dependents(verb, "obj"):
            self._transitive.add(lemma(verb))
        for number in feature(verb, "Number").split(","):
            if form := self._form(verb, number):
                self._seen[lemma(verb)][form] += 1

    def spellings(self) -> Iterator[tuple[str, str]]:
        return ((name, form.text) for name, forms in self._seen.items() for form in forms)

    def conclude(self, table: Paradigms) -> None:
        """Call it once the corpus has been added."""
        self._table, is_declared = table, self._language.is_declared
        for name, forms in self._seen.items():
            for form, count in forms.items():
                person = form.controller.person
                if not is_declared:
                    self._endings.add(_cell(form), form.text, form.number, count)
                    if count > 1:
                        self._is_crowded[form.kept][len(_cellmates(forms, form)) > 1] += 1
                if form.number != "Sing" or form.kept not in _readings(forms, form.text, person):
                    continue
                found = _counterparts(forms, form, form.controller)
                for plural in _usual(found):
                    if not is_declared and plural not in _partners(forms, form, found):
                        self._alternations.doubt(form.text, plural)
                    elif form.kept in _readings(forms, plural, person):
                        self._alternations.add(name, form.text, plural)

    @property
    def has_regular_plurals(self) -> bool:
        return self._alternations.any_recurs()

    def is_plural(self, name: str, text: str) -> bool:
        return any(form.number == "Plur" for form in self._uses(name, text))

    def takes_objects(self, verb: Token) -> bool:
        return lemma(verb) in self._transitive

    def has_both_numbers(self, name: str, text: str, person: str) -> bool:
        """Whether this spelling of a lemma was seen in both, in any tense of that person."""
        uses = self._uses(name, text)
        counts: Counter[str] = Counter()
        for form, count in uses.items():
            if not self._language.shares_plain_form or may_share(form.controller.person, person):
                counts[form.number] += count
        return min(counts["Sing"], counts["Plur"]) > SLIP * uses.total()

    def flipped(self, verb: Token, number: str, subject: Controller) -> str | None:
        """The form for a subject of the other number, if one is known that has only that number."""
        if (own := self._form(verb, number)) is None:
            return None
        name, seen = lemma(verb), self._seen.get(lemma(verb), Counter())
        # Another form fills this place in the paradigm, so the tagger has misread this one.
        if 2 * seen[own] < max((n for form, n in seen.items() if form[1:] == own[1:]), default=0):
            return None
        known = {n: value for n, value in zip(_AGREEMENT, (number, *subject), strict=True) if value}
        new = (
            self._table.counterpart(name, own.text, "VERB", {**features(verb), **known})
            or self._attested(name, own, subject)
            or self._by_regular_ending(own, subject)
        )
        return None if new is None or self._may_have_number_of(own, name, new, subject) else new

    def _attested(self, name: str, own: VerbForm, subject: Controller) -> str | None:
        """The corpus's own form, if more than a stray tag says that only its number differs."""
        seen = self._seen.get(name, Counter())
        found = _counterparts(seen, own, subject)
        is_declared = self._language.is_declared
        partners = found if is_declared else Counter(_partners(seen, own, found))
        if (new := majority(partners)) is None:
            return None
        singular, plural = (own.text, new) if own.number == "Sing" else (new, own.text)
        if self._alternations.recurs(singular, plural):
            return new
        # One "han" that is tagged as an imperfect does not make it the plural of "había".
        old_readings = _readings(seen, own.text, subject.person) if seen[own] else {own.kept}
        if old_readings.isdisjoint(_readings(seen, new, subject.person)):
            return None
        if is_declared:
            return new
        # A treebank may have no feature for what tells two forms apart, such as Basque tense.
        crowded = self._is_crowded.get(own.kept, Counter())
        is_vague = len(_usual(found)) > 1 or 4 * crowded[True] > crowded.total()
        is_vague = is_vague or len(_cellmates(seen, own)) > 1
        is_frequent = min(seen[own], found[new]) >= _OFTEN
        return new if is_frequent and (is_affixed(own.text, new) or not is_vague) else None

    def _by_regular_ending(self, own: VerbForm, subject: Controller) -> str | None:
        found: Counter[str] = Counter()
        for stem, singular, plural, gender in self._language.regular_endings:
            old, new = (singular, plural) if own.number == "Sing" else (plural, singular)
            is_suited = own.number == "Sing" or gender in ("", subject.gender)
            if is_suited and re.search(f"{stem}{old}$", own.text):
                found[own.text.removesuffix(old) + new] += 1
        return majority(found)

    def _may_have_number_of(self, own: VerbForm, name: str, new: str, subject: Controller) -> bool:
        language, uses = self._language, self._uses(name, new)
        if new == own.text or re.fullmatch(language.either_number, new):
            return True
        person = subject.person if language.shares_plain_form else ""
        old = (f for f in uses if f.number == own.number and may_share(f.controller.person, person))
        if sum(uses[form] for form in old) > SLIP * uses.total():
            return True
        listed = {"Number": own.number} | ({"Person": person} if person else {})
        if self._table.also_has(name, new, "VERB", listed):
            return True
        return self._endings.may_have_both(_cell(own), new, OTHER_NUMBER[own.number])

    def _uses(self, name: str, text: str) -> Counter[VerbForm]:
        seen: Mapping[VerbForm, int] = self._seen.get(name, {})
        return Counter({form: count for form, count in seen.items() if form.text == text})

    def _form(self, token: Token, number: str) -> VerbForm | None:
        """None for all but a plain finite verb that shows its number."""
        language, found = self._language, features(token)
        if number not in OTHER_NUMBER or token.pos_ not in VERBS:
            return None
        if not (is_finite(token) or (not language.is_declared and may_be_predicate(token))):
            return None
        text, person = language.spelling(token.text), found.get("Person", "")
        if not (token.lemma_ and is_letters(text)) or found.keys() & {"Fused", "Typo", "Foreign"}:
            return None
        if found.get("Mood") == "Imp" or is_honorific(token) or _has_clitic(token):
            return None
        if number == "Plur" and not ends_in(token, language.plural_verb):
            return None
        if not person and number == "Sing" and found.get("Tense") != "Past":
            # Dutch treebanks leave the person out, though "ben" is not "is".
            if (subject := subject_of(clause_head(token))) is None:
                return None
            person = feature(subject, "Person") or "3"
        others = [each for each in found.items() if each[0] not in _UNKEPT]
        # "komt ... vrij" and "vrijkomt" have one lemma.
        others += (("Particle", "Apart") for t in token.children if t.dep_ == "compound:prt")
        kept = tuple(sorted(set(others)))
        controller = Controller(person, found.get("Gender", ""), found.get("Animacy", ""))
        return VerbForm(text, number, controller, self._kept.setdefault(kept, kept))


def is_honorific(verb: Token) -> bool:
    """Hindi "हैं" is a plural, which is tagged singular where it shows respect for one person."""
    return feature(verb, "Number") == "Sing" and feature(verb, "Polite") in ("Form", "Elev")


def _cell(form: VerbForm) -> tuple[str, Features]:
    return form.controller.person, form.tense


def _counterparts(forms: Counter[VerbForm], own: VerbForm, subject: Controller) -> Counter[str]:
    found: Counter[str] = Counter()
    for form, count in forms.items():
        is_alike = form.number != own.number and form.kept == own.kept
        if is_alike and form.controller.suits(subject):
            is_tagged = form.controller.gender or not own.controller.gender
            if is_tagged or not _has_other_gender(forms, form.text, own.controller.gender):
                found[form.text] += count
    return found


def _usual(counts: Counter[str]) -> list[str]:
    return [text for text, count in counts.items() if 10 * count > counts.total()]


def _cellmates(forms: Counter[VerbForm], own: VerbForm) -> set[str]:
    """The spellings that usually have this one's tags."""
    alike = Counter({form.text: count for form, count in forms.items() if form[1:] == own[1:]})
    return {own.text, *_usual(alike)}


def _partners(forms: Counter[VerbForm], own: VerbForm, found: Counter[str]) -> set[str]:
    """Of the counterparts, those nearest to this form, if no other form is nearer to them."""
    mates = _cellmates(forms, own)
    return {new for new in nearest(own.text, _usual(found)) if own.text in nearest(new, mates)}


def _has_other_gender(forms: Counter[VerbForm], text: str, gender: str) -> bool:
    """Hindi "थे" is masculine, though some of its uses are not tagged so."""
    genders = [(form.controller.gender, n) for form, n in forms.items() if form.text == text]
    same = sum(n for each, n in genders if each and may_share(each, gender))
    other = sum(n for each, n in genders if not may_share(each, gender))
    return other > 10 * same and 10 * other > sum(n for _, n in genders)


def _readings(forms: Counter[VerbForm], text: str, person: str) -> set[Features]:
    """The features that a spelling usually has in this person. A rarer set may be a slip."""
    counts: Counter[Features] = Counter()
    for form, count in forms.items():
        if form.text == text and may_share(form.controller.person, person):
            counts[form.kept] += count
    return {
        reading
        for reading in counts
        if 2 * sum(n for other, n in counts.items() if _conflict(reading, other)) < counts.total()
    }


def _conflict(one: Features, other: Features) -> bool:
    """Whether they differ in a feature that both have. Treebanks differ on which they write."""
    values = dict(other)
    return any(values.get(name, value) != value for name, value in one)


def _has_clitic(verb: Token) -> bool:
    """As in "a-t-il" or "trata-se", where another form would need another spelling."""
    return joined(verb.doc, verb.i) and verb.nbor().pos_ != "PART"
