"""Counting exceptions to agreement, and the participles whose endings rule them out."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any

from syntactic_anomalies.anomalies.ud.trees import OTHER_NUMBER, feature, verb_group

if TYPE_CHECKING:
    from spacy.tokens import Token

    from syntactic_anomalies.anomalies.ud.clauses import Clause

SITES_PER_EXCEPTION = 20
"""Agreement is obligatory if it would reach 95% even with one more exception."""
_RARER_THAN_CHANCE = 7


@dataclass
class Tally:
    sites: int = 0
    disagreeing: int = 0

    def add(self, disagrees: bool, count: int = 1) -> None:
        self.sites += count
        self.disagreeing += count if disagrees else 0

    @property
    def holds(self) -> bool:
        return SITES_PER_EXCEPTION * (self.disagreeing + 1) <= self.sites

    @property
    def fails(self) -> bool:
        """Two exceptions may be slips in the trees, unless they are half of the sites."""
        if self.disagreeing == 2:
            return self.sites <= 4
        return SITES_PER_EXCEPTION * (self.disagreeing - 2) > self.sites


class ParticipleEndings:
    """The last letters that go with an auxiliary of only one number, as "ा" does in "करता है"."""

    def __init__(self) -> None:
        self._tallies: dict[tuple[str, str], Tally] = defaultdict(Tally)

    def add(self, verb: Token, head: Token) -> None:
        for word, number in product(_other_verbs(verb, head), OTHER_NUMBER):
            self._tallies[word.text[-1], number].add(feature(verb, "Number") != number)

    def conclude(self, numbers: Counter[str]) -> None:
        """`numbers` are all the verbs'. If most are singular, any ending seems to go with that."""

        def is_sign(number: str, tally: Tally) -> bool:
            by_chance = tally.sites * numbers[OTHER_NUMBER[number]] / numbers.total()
            return tally.holds and by_chance > _RARER_THAN_CHANCE * (tally.disagreeing + 1)

        self._tallies = {key: own for key, own in self._tallies.items() if is_sign(key[1], own)}

    def agreeing(self, clause: Clause) -> list[Token]:
        """The other verbs of a clause whose endings show the subject's number."""
        words = _other_verbs(clause.verb, clause.head)
        return [word for word in words if (word.text[-1], clause.kind.number) in self._tallies]

    def counts(self) -> list[dict[str, Any]]:
        return [
            {"ending": ending, "number": number, **vars(tally)}
            for (ending, number), tally in sorted(self._tallies.items())
        ]


def _other_verbs(verb: Token, head: Token) -> list[Token]:
    return [word for word in verb_group(head) if word.i != verb.i and feature(word, "Number")]
