"""What a sentence says about a quantity, and the label that two such claims have."""

import math
import random
from typing import NamedTuple

from syntactic_anomalies.scoring.nli import CONTRADICTION, ENTAILMENT, NEUTRAL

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
