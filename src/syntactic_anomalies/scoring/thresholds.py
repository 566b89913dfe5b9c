"""A threshold that keeps false alarms to a given rate, by split conformal prediction."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

DEFAULT_RATE = 0.05


class Threshold(NamedTuple):
    """A score above `value` is flagged. It is the `rank`-th highest of `n` clean sentences'.

    A new sentence of the same kind is as likely to take any place among those as another, so it
    lies above with a probability of at most rank / (n + 1), whatever the scores' distribution.
    """

    value: float
    rank: int
    n: int

    @property
    def interval(self) -> tuple[float, float]:
        """With 95% confidence, the rate that this very threshold has on such text."""
        low, high = betaincinv(self.rank, self.n + 1 - self.rank, [0.025, 0.975])
        return float(low), float(high)


def threshold_for(rate: float, clean_scores: np.ndarray) -> Threshold | None:
    """The lowest with at most `rate` false alarms, or None if there are too few scores for one.

    A sentence that has no finite score does not count.
    """
    scores = np.sort(clean_scores[np.isfinite(clean_scores)])
    rank = math.floor(_exact(rate) * (len(scores) + 1))
    return Threshold(float(scores[-rank]), rank, len(scores)) if rank else None


def fewest_sentences(rate: float) -> int:
    """How many clean sentences a threshold for this rate needs."""
    return math.ceil(1 / _exact(rate)) - 1


def _exact(rate: float) -> Fraction:
    """In floating point, 0.29 * 100 is below 29."""
    return Fraction(rate).limit_denominator(10**12)
