"""The quantities of a sentence: what they claim, and rewriting them with "more than"."""

from __future__ import annotations

import math
import random
import re
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

from syntactic_anomalies.anomalies import tense
from syntactic_anomalies.anomalies.words import plain, word_set
from syntactic_anomalies.scoring.nli import CONTRADICTION, ENTAILMENT, NEUTRAL
from syntactic_anomalies.stress.generate.assertion import is_asserted

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token


EXACTLY, MORE, LESS = "", "more than", "less than"


class Claim(NamedTuple):
    """`value` counts the steps of the number's last digit: 2.5 is 25."""

    relation: str
    value: int

    def possible(self, ceiling: float) -> tuple[float, float]:
        """The lowest and highest value left open. Zero is not one: "had bags" implies some."""
        if self.relation == MORE:
            return self.value + 1, ceiling
        return (1, self.value - 1) if self.relation == LESS else (self.value, self.value)


def label_of(premise: Claim, hypothesis: Claim, ceiling: float = math.inf) -> int:
    (low, high), (least, most) = premise.possible(ceiling), hypothesis.possible(ceiling)
    if least <= low and high <= most:
        return ENTAILMENT
    return CONTRADICTION if high < least or most < low else NEUTRAL


def draw_pairs(
    value: int, others: list[int], ceiling: float, rng: random.Random
) -> list[tuple[Claim, Claim]]:
    """One (premise, hypothesis) for each label in order, or none if a label cannot be had."""
    stated = Claim(EXACTLY, value)
    options: dict[tuple[int, str], list[Claim]] = {}
    for relation in (MORE, LESS, EXACTLY):
        for claim in (Claim(relation, number) for number in (*others, value)):
            low, high = claim.possible(ceiling)
            # Skip a bound that allows only one value, as the reversed pair would entail too.
            if claim != stated and (relation == EXACTLY or low < high):
                options.setdefault((label_of(stated, claim, ceiling), relation), []).append(claim)
    kinds = [[kind for kind in options if kind[0] == want] for want in (ENTAILMENT, CONTRADICTION)]
    if not all(kinds):
        return []
    # The relation is drawn first, so that its words tell as little as possible about the label.
    entailed, denied = (rng.choice(options[rng.choice(kind)]) for kind in kinds)
    return [(stated, entailed), (entailed, stated), (stated, denied)]


_WORDS = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
    "twenty",
]
_NUMBER = re.compile(
    r"(?<![^\s(])(?P<currency>(?:[$£€₹]|Rs\.?|INR) ?)?"
    r"(?P<number>(?:[1-9]\d{0,2}(?:,\d{3}){1,4}|[1-9]\d{0,11}|0(?=\.))(?:\.\d{1,4})?"
    rf"|(?i:{'|'.join(_WORDS[2:])}))(?P<percent> ?%| percent\b| per cent\b)?(?=[.,;)]?(?:\s|$))"
)
_PREPOSITIONS = word_set("for at in of by with after to")
_ALREADY_VAGUE = re.compile(
    r"\b(?:than|least|most|about|around|approximately|nearly|almost|roughly|over|under|above|below"
    r"|between|within|up to|only|just|exactly|every|each of|out of|maximum|minimum|from|ratio)"
    r"(?: \w+)? $",
    re.I,
)
_NOT_AMOUNTS = word_set(
    """times am pm a.m. p.m. a.m p.m o'clock hundred thousand dozen half halves third thirds quarter
    quarters fourth fourths fifth fifths tenths january february march april may june july august
    september october november december ad bc"""
)
_NUMBER_LINKS = word_set("and or to , - – : / x by in of out")


@dataclass(frozen=True)
class Quantity:
    sentence: str
    start: int
    """Where "more than" goes: before the currency sign, if there is one."""
    number: tuple[int, int]
    ceiling: float = math.inf

    @property
    def written(self) -> str:
        return self.sentence[slice(*self.number)]

    @property
    def places(self) -> int:
        return len(self.written.partition(".")[2])

    @property
    def value(self) -> int:
        if self.written.isalpha():
            return _WORDS.index(self.written.lower())
        return int(re.sub(r"\D", "", self.written))

    def other_values(self) -> list[int]:
        """Numbers as round as this one. Never 1, so the noun's number stays right."""
        digits = str(self.value)
        step = 10 ** max(len(digits) - 2, len(digits) - len(digits.rstrip("0")) - 1, 0)
        base, reach = self.value // step, max(6, self.value // step)
        limit = len(_WORDS) if self.written.isalpha() else self.ceiling
        values = (n * step for n in range(max(1, base // 4), base + reach + 1))
        return [n for n in values if n < limit and n not in (self.value, 10**self.places)]

    def stating(self, claim: Claim) -> str:
        """The sentence with the claim in the quantity's place, in the same format."""
        if self.written.isalpha():
            number = _WORDS[claim.value]
        else:
            whole, fraction = divmod(claim.value, 10**self.places)
            number = f"{whole:,}" if "," in self.written else str(whole)
            number += f".{fraction:0{self.places}}" if self.places else ""
        phrase = f"{claim.relation} {self.sentence[self.start : self.number[0]]}{number}".lstrip()
        if self.start == 0:
            phrase = phrase[0].upper() + phrase[1:]
        return self.sentence[: self.start] + phrase + self.sentence[self.number[1] :]


def find_quantities(doc: Doc, sentence: str) -> list[Quantity]:
    """`doc` is the parse of `sentence`, or of a copy with the same character offsets."""
    matches = list(_NUMBER.finditer(sentence))
    found = [Quantity(sentence, match.start(), match.span("number")) for match in matches]
    amounts = [quantity.value / 10**quantity.places for quantity in found]
    usable = []
    for index, (match, quantity) in enumerate(zip(matches, found, strict=True)):
        others = amounts[:index] + amounts[index + 1 :]
        if amounts[index] == 1 or _follows_from(amounts[index], others):
            continue
        if match["percent"]:
            if amounts[index] >= 100 or _completes_a_whole(amounts):
                continue
            quantity = replace(quantity, ceiling=100 * 10**quantity.places)
        if _is_free_amount(doc, match):
            usable.append(quantity)
    return usable


def _follows_from(amount: float, others: list[float]) -> bool:
    """In "10 pens, 4 red and 6 blue", no bound on any one number leaves it open."""
    results = [sum(others)] + [
        result
        for a, b in combinations(others[:12], 2)
        for result in (a + b, abs(a - b), a * b, a / (b or 1), b / (a or 1))
    ]
    return any(math.isclose(amount, result) for result in results)


def _completes_a_whole(amounts: list[float]) -> bool:
    return math.isclose(sum(amounts), 100) or any(
        math.isclose(a + b, 100) for a, b in combinations(amounts[:12], 2)
    )


def _is_free_amount(doc: Doc, match: re.Match[str]) -> bool:
    span = doc.char_span(*match.span(), alignment_mode="expand")
    if span is None or _ALREADY_VAGUE.search(match.string[: match.start()]):
        return False
    before, after = list(doc[: span.start])[::-1], list(doc[span.end :])
    if not after or plain(after[0]) in _NOT_AMOUNTS or _chains(before, after):
        return False
    if match["number"][0].isupper() and before:
        return False  # Part of a name.
    unit = span[-1]
    if not (match["currency"] or match["percent"]):
        # With no noun to count, it is a year, a label, a rank or a bare figure.
        unit = span[-1].head
        counts = span[-1].dep_ == "nummod" and span.end <= unit.i <= span.end + 2
        if not counts or unit.pos_ != "NOUN" or _is_year(match["number"], before):
            return False
    if unit.dep_ in ("compound", "nmod", "amod", "appos") or _is_enumerated(unit):
        return False
    if any(token.tag_ in ("JJR", "RBR") for token in after[:3]):
        return False  # Already a comparison: "5 km more than".
    # "Two litres contain 5% salt" says nothing against three litres doing so.
    is_generic = unit.dep_.startswith("nsubj") and tense(doc) != "past" and not match["percent"]
    return not is_generic and _takes_a_bound(before) and is_asserted(unit)


def _is_year(number: str, before: list[Token]) -> bool:
    looks_like_one = re.fullmatch(r"1[5-9]\d\d|20\d\d", number) is not None
    return looks_like_one and (not before or before[0].pos_ == "ADP")


def _chains(before: list[Token], after: list[Token]) -> bool:
    """Whether it is part of a list, range, fraction or compound measure: "2 hours 10 minutes"."""
    for side in (before, after):
        words = [token for token in side[:3] if not token.is_currency]
        for distance, token in enumerate(words):
            if token.like_num or any(map(str.isdigit, token.text)):
                between = words[:distance]
                joins_nouns = len(between) == 2 and any(
                    t.tag_ == "NNS" and t.ent_type_ not in ("DATE", "TIME", "QUANTITY")
                    for t in between
                )
                is_linked = len(between) < 2 or any(plain(t) in _NUMBER_LINKS for t in between)
                is_rate = (
                    any(plain(t) in ("in", "for", "at") for t in between) and len(between) == 2
                )
                if is_linked and not (joins_nouns or is_rate):
                    return True
                break
    return False


def _is_enumerated(noun: Token) -> bool:
    """In "three friends, Ann, Bo and Cy" the names settle the count."""
    following = list(noun.doc[noun.i + 1 : noun.i + 3])
    return (
        any(child.dep_ == "appos" for child in noun.children)
        or any(
            token.text in (":", "(", "-", "–", "—", "namely") or token.is_title
            for token in following[:1]
        )
        or (len(following) == 2 and following[0].text == "," and following[1].is_title)
    )


def _takes_a_bound(before: list[Token]) -> bool:
    """Not after "the", "her" or an adjective: "her more than 2 sons" is not English."""
    if not before:
        return True
    previous = before[0]
    if previous.pos_ == "ADP":
        # "One of three sons" and "2 of 5" name a share of a known whole.
        is_share = plain(previous) == "of" and previous.head.pos_ != "NOUN"
        return plain(previous) in _PREPOSITIONS and not is_share
    return previous.pos_ in ("VERB", "AUX") or plain(previous) in ("and", "him", "them")
