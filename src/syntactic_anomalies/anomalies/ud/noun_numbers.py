"""Whether the spelling of a noun, a pronoun or a determiner shows its number."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING, NamedTuple

from syntactic_anomalies.anomalies.ud.endings import has_both
from syntactic_anomalies.anomalies.ud.trees import OTHER_NUMBER, feature, lemma, may_share, relation
from syntactic_anomalies.anomalies.ud.unimorph import Paradigms
from syntactic_anomalies.anomalies.words import plain

if TYPE_CHECKING:
    from collections.abc import Iterator

    from spacy.tokens import Token

# Nouns that have only a plural look like nouns whose plural is their singular.
_ONLY_PLURAL = 0.15
_OFTEN = 3


class Nominal(NamedTuple):
    """A noun, pronoun or determiner, apart from its sentence."""

    text: str
    tag: str
    case: str
    gender: str
    lemma: str

    @property
    def key(self) -> str:
        # German "die" is plural before a masculine noun.
        return f"{self.text} {self.tag} {self.case} {self.gender if self.tag == 'DET' else ''}"


def is_plain_case(case: str) -> bool:
    return may_share(case, "Nom,Abs")


def nominal(token: Token) -> Nominal:
    gender = feature(token.head if token.pos_ == "DET" else token, "Gender")
    return Nominal(plain(token), token.pos_, feature(token, "Case"), gender, lemma(token))


class NounNumbers:
    def __init__(self) -> None:
        self._numbers: dict[str, Counter[str]] = defaultdict(Counter)
        self._plurals: dict[str, tuple[str, bool]] = {}
        self._same_plural: dict[tuple[str, str], Counter[bool]] = defaultdict(Counter)
        self._last_letters: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._subject_forms: set[tuple[str, str]] = set()
        self._table = Paradigms()

    def add(self, token: Token) -> None:
        if not (number := feature(token, "Number")):
            return
        word = nominal(token)
        self._numbers[word.key].update(number.split(","))
        if word.tag == "NOUN" and number == "Sing":
            self._last_letters[word.case, word.gender][word.text[-1]] += 1
        if word.tag != "NOUN" or not is_plain_case(word.case) or not word.lemma:
            return
        if relation(token) == "nsubj":
            self._subject_forms.add((word.lemma, word.text))
        if number == "Plur":
            _, was_same = self._plurals.get(word.lemma, ("", False))
            self._plurals[word.lemma] = word.gender, was_same or word.text == word.lemma

    def spellings(self) -> Iterator[tuple[str, str]]:
        """Each subject's lemma and form."""
        return iter(self._subject_forms)

    def conclude(self, table: Paradigms) -> None:
        """Call it once the corpus has been added."""
        self._table = table
        for name, (gender, is_same) in self._plurals.items():
            self._same_plural[gender, name[-1]][is_same] += 1
            self._same_plural[gender, ""][is_same] += 1

    def has_both_numbers(self, word: Nominal) -> bool:
        """Whether it was seen in both, in its case."""
        return has_both(self._numbers.get(word.key, Counter()))

    def may_hide_number(self, word: Nominal, number: str) -> bool:
        """Whether it may have both numbers, though the corpus has it in only this one."""
        if word.tag in ("PRON", "DET"):
            return self._numbers.get(word.key, Counter()).total() < _OFTEN
        other = {"Number": OTHER_NUMBER[number], "Case": word.case or "Nom"}
        if self._table.also_has(word.lemma, word.text, "NOUN", other):
            return True
        return word.tag == "NOUN" and number == "Sing" and self._may_be_plural(word)

    def may_be_singular_in(self, case: str, word: Nominal) -> bool:
        """Whether it ends as many singulars of its gender do in that case."""
        letters = self._last_letters.get((case, word.gender), Counter())
        return 10 * letters[word.text[-1]] > letters.total()

    def _may_be_plural(self, noun: Nominal) -> bool:
        """Whether the plural may be spelt like this singular, as that of nouns like it often is."""
        if noun.lemma in self._plurals:
            return self._plurals[noun.lemma][1]
        alike = self._same_plural.get((noun.gender, noun.lemma[-1:]), Counter())
        if alike.total() < 3:
            alike = alike + self._same_plural.get((noun.gender, ""), Counter())
        return alike[True] > _ONLY_PLURAL * alike.total()
