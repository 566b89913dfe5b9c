"""Which form has which number, as the corpus shows it and a UniMorph table lists it."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from pathlib import Path
from sys import intern
from typing import TYPE_CHECKING, NamedTuple

from syntactic_anomalies.anomalies.ud.trees import (
    clause_head,
    feature,
    is_finite,
    lemma,
    subject_of,
)
from syntactic_anomalies.anomalies.words import ends_in, joined, plain
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.safe_text import printable
from syntactic_anomalies.corpus import normalize
from syntactic_anomalies.corpus.text_blocks import read_text

if TYPE_CHECKING:
    from collections.abc import Iterator

    from spacy.tokens import Doc, Token

    from syntactic_anomalies.anomalies.ud.declaration import LanguageSpec


Paradigms = dict[str, list[tuple[str, str]]]
"""By lemma, each form with its features, as in "V;IND;PRS;3;SG"."""


def read_unimorph(file: PathLike, encoding: str = "utf-8") -> Paradigms:
    path = Path(file).expanduser()
    origin, paradigms = printable(path.name), defaultdict(list)
    for number, line in enumerate(read_text(path, origin, encoding).split("\n"), 1):
        cells = line.split("\t")
        if line.strip() and len(cells) < 3:
            raise InputError(
                f"{origin}, line {number}: a UniMorph table has a lemma, a form and its features "
                "on each line, with tabs between them."
            )
        tags = cells[2].strip().upper() if line.strip() else ""
        if "V" in (found := tags.split(";")) and ("SG" in found or "PL" in found):
            lemma, form = (normalize(cell).lower() for cell in cells[:2])
            if form.isalpha():  # Not "geht aus", which is two tokens.
                paradigms[lemma].append((form, intern(tags)))
    if not paradigms:
        raise InputError(
            f"{origin} has no verb with a number. --unimorph takes a table whose third column has "
            "features such as V;IND;PRS;3;SG."
        )
    return dict(paradigms)


OTHER_NUMBER = {"Sing": "Plur", "Plur": "Sing"}
# A reading rarer than this share of a form's uses is taken for a slip of the tagger.
_SLIP = 0.03
_AGREEMENT = {
    "Number": {"SG": "Sing", "PL": "Plur"},
    "Person": {"1": "1", "2": "2", "3": "3"},
    "Gender": {"MASC": "Masc", "FEM": "Fem", "NEUT": "Neut"},
}
_MOODS = {"SBJV": "Sub", "COND": "Cnd", "IMP": "Imp"}


class VerbForm(NamedTuple):
    text: str
    number: str
    person: str
    """Empty where the form serves every person. So with `gender`."""
    gender: str
    tense: frozenset[str]
    """With mood, aspect and voice: all that a flip keeps."""


class Inflections:
    def __init__(self, language: LanguageSpec) -> None:
        self._language = language
        self._seen: dict[str, Counter[VerbForm]] = defaultdict(Counter)
        self._listed: dict[str, list[VerbForm]] = {}
        self._numbers: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, doc: Doc) -> None:
        for token in doc:
            if token.pos_ in ("NOUN", "PRON", "DET"):
                self._numbers[_nominal(token)].update(token.morph.get("Number", []))
            if form := self._verb_form(token):
                self._seen[lemma(token)][form] += 1

    def add_table(self, paradigms: Paradigms) -> None:
        """Only for the verbs seen so far, since every worker gets a copy."""
        for name in self._seen.keys() & paradigms.keys():
            self._listed[name] = [_listed_form(*row) for row in paradigms[name]]

    @property
    def has_table(self) -> bool:
        return bool(self._listed)

    def has_both_numbers(self, token: Token) -> bool:
        """Whether a noun, pronoun or determiner was seen in both, in its case and gender."""
        counts = self._numbers.get(_nominal(token), Counter())
        return min(counts["Sing"], counts["Plur"]) > _SLIP * counts.total()

    def flipped(self, verb: Token, person: str, gender: str) -> str | None:
        """The form for a subject of the other number, if one is known that has only that number."""
        if (own := self._verb_form(verb)) is None:
            return None
        seen, listed = self._seen.get(lemma(verb), Counter()), self._listed.get(lemma(verb), [])

        # Another form fills this place in the paradigm, so the tagger has misread this one.
        rivals = (n for form, n in seen.items() if form[1:] == own[1:])
        if 2 * seen[own] < max(rivals, default=0):
            return None

        def suits(form: VerbForm, number: str) -> bool:
            return form.number == number and form.person in ("", person)

        def counterparts(forms: Counter[VerbForm], tenses: set[frozenset[str]]) -> Counter[str]:
            found: Counter[str] = Counter()
            for form, count in forms.items():
                is_wanted = form.tense in tenses and form.gender in ("", gender)
                if is_wanted and suits(form, OTHER_NUMBER[own.number]):
                    found[form.text] += count
            return found

        # The table's features are not a treebank's, so the verb is looked up there by its form.
        rows = (form for form in listed if form.text == own.text and suits(form, own.number))
        tenses = {form.tense for form in rows if _may_be(verb, form.tense)}
        found = counterparts(Counter(listed), tenses)
        if len(found) != 1:
            found = counterparts(seen, {own.tense})
        found = found or Counter(self._by_regular_ending(own, gender))
        new = max(sorted(found), key=found.__getitem__, default=None)
        if new is None or new == own.text or 2 * found[new] <= found.total():
            return None

        def is_old(form: VerbForm) -> bool:
            is_any_person = not self._language.shares_plain_form
            return form.number == own.number and (is_any_person or suits(form, own.number))

        uses = Counter({form: count for form, count in seen.items() if form.text == new})
        if sum(uses[form] for form in filter(is_old, uses)) > _SLIP * uses.total():
            return None
        is_listed_so = any(f.text == new and is_old(f) and "IMP" not in f.tense for f in listed)
        return None if is_listed_so or new in self._language.either_number else new

    def _by_regular_ending(self, own: VerbForm, gender: str) -> Iterator[str]:
        for stem, singular, plural, its_gender in self._language.regular_endings:
            old, new = (singular, plural) if own.number == "Sing" else (plural, singular)
            is_suited = own.number == "Sing" or its_gender in ("", gender)
            if is_suited and re.search(f"[{stem}]{old}$", own.text):
                yield own.text.removesuffix(old) + new

    def _verb_form(self, token: Token) -> VerbForm | None:
        """None for all but a plain finite verb that shows its number."""
        if not is_finite(token):
            return None
        number, person, text = feature(token, "Number"), feature(token, "Person"), plain(token)
        if not (number in OTHER_NUMBER and token.lemma_ and text.isalpha()):
            return None
        is_odd = any(feature(token, name) for name in ("Fused", "Typo", "Foreign"))
        if is_odd or feature(token, "Mood") == "Imp" or _has_clitic(token):
            return None
        if number == "Plur" and not ends_in(token, self._language.plural_verb):
            return None
        if not person and number == "Sing" and feature(token, "Tense") != "Past":
            # Dutch treebanks leave the person out, though "ben" is not "is".
            if (subject := subject_of(clause_head(token))) is None:
                return None
            person = feature(subject, "Person") or "3"
        kept = [f"{name}={feature(token, name)}" for name in ("Mood", "Tense", "Aspect", "Voice")]
        # "komt ... vrij" and "vrijkomt" have one lemma.
        kept += (child.dep_ for child in token.children if child.dep_ == "compound:prt")
        return VerbForm(text, number, person, feature(token, "Gender"), frozenset(kept))


def _has_clitic(verb: Token) -> bool:
    """As in "a-t-il" or "trata-se", where another form would need another spelling."""
    return joined(verb.doc, verb.i) and verb.nbor().pos_ != "PART"


def _nominal(token: Token) -> str:
    # German "die" is plural before a masculine noun.
    gender = feature(token.head, "Gender") if token.pos_ == "DET" else ""
    return f"{plain(token)} {token.pos_} {feature(token, 'Case')} {gender}"


def _listed_form(text: str, features: str) -> VerbForm:
    tags = set(features.split(";"))
    number, person, gender = (
        next((value for tag, value in values.items() if tag in tags), "")
        for values in _AGREEMENT.values()
    )
    return VerbForm(text, number, person, gender, frozenset(tags.difference(*_AGREEMENT.values())))


def _may_be(verb: Token, tags: frozenset[str]) -> bool:
    """Whether a row of the table has the verb's mood, and is present if the verb is."""
    mood = next((mood for tag, mood in _MOODS.items() if tag in tags), "Ind")
    is_present = feature(verb, "Tense") == "Pres"
    return mood == (feature(verb, "Mood") or "Ind") and (
        mood == "Cnd" or is_present == ("PRS" in tags)
    )
