"""95% intervals, in closed form.

Near 0 or 100% a sample can lack the rare groups that decide the truth. So each end of an interval
allows for one more group that went wholly the other way. docs/statistics.md has their coverage.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from statistics import stdev
from typing import NamedTuple

import numpy as np
import scipy  # It imports scipy.optimize, which is slow, only on first use.
from numpy.typing import ArrayLike
from scipy.special import betaincinv, ndtri, stdtr, stdtrit

from syntactic_anomalies.scoring.estimators import Statistic

MIN_GROUPS = 10
"""With fewer groups than this, there is no interval."""

TAIL = 0.025
_SMALLEST_TAIL = 1e-30


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def standard_error(self) -> float:
        """That of a normal interval of this width."""
        return (self.high - self.low) / (2 * float(ndtri(1 - TAIL)))


def has_enough_groups(groups: ArrayLike) -> bool:
    return len(np.unique(np.asarray(groups))) >= MIN_GROUPS


def bounded_interval(statistic: Statistic, least: float = 0, most: float = 1) -> Estimate:
    """For independent rows that are right or wrong, this is Clopper and Pearson's interval.

    Otherwise it is Gaffke's (2005), by a beta distribution with the same mean and variance.
    """
    value, span = statistic.value, most - least
    below, above = (
        span * _reach(room / span, statistic.variance / span**2, 1 / statistic.step)
        for room in (value - least, most - value)
    )
    return Estimate(value, max(least, value - below), min(most, value + above))


def _reach(rate: float, variance: float, groups: float) -> float:
    """How far below `rate` the lower end lies, once a group with a rate of zero has been added."""
    if rate < 1e-12:
        return 0.0
    centre = rate * groups / (groups + 1)
    squares = groups**2 * variance + rate * centre
    trials = max(centre * (1 - centre) * (groups + 1) * (groups + 2) / squares - 1, 1)
    return max(0.0, rate - float(betaincinv(centre * trials, (1 - centre) * trials, TAIL)))


def change_interval(change: Statistic) -> Estimate:
    """For a difference of rates. This is Bonett and Price's (2012), for groups and with a t."""
    centre, error, degrees = _with_two_more_groups(change)
    reach, value = float(stdtrit(degrees, 1 - TAIL)) * error, change.value
    low, high = max(-1, min(value, centre - reach)), min(1, max(value, centre + reach))
    return Estimate(value, float(low), float(high))


def change_p_value(change: Statistic) -> float:
    """The level at which the interval of a difference of rates would just reach zero."""
    centre, error, degrees = _with_two_more_groups(change)
    return float(2 * stdtr(degrees, -abs(centre) / error))


def _with_two_more_groups(change: Statistic) -> tuple[float, float, float]:
    """One gains all it can and one loses it. Returns their mean, its error and its degrees."""
    groups = 1 / change.step
    centre = change.value * groups / (groups + 2)
    squares = groups**2 * change.variance + 2 + 2 * change.value * centre
    return centre, sqrt(squares) / (groups + 2), max(groups - 1, 1)


def quotient_interval(value: float, above: Statistic, below: Statistic, limit: float) -> Estimate:
    """Fieller's interval for the quotient of two margins over chance, on the same groups.

    If the lower margin may be zero, the quotient may be anything up to `limit`.
    """
    squared = float(stdtrit(max(1 / below.step - 1, 1), 1 - TAIL)) ** 2
    # In one more group only the upper is right, and in another only the lower.
    added = below.step**2 / 2
    a = below.value**2 - squared * (below.variance + added)
    b = above.value * below.value - squared * (above.errors @ below.errors - added)
    c = above.value**2 - squared * (above.variance + added)
    if a <= 0:
        return Estimate(value, min(value, -limit), max(value, limit))
    root = sqrt(max(b**2 - a * c, 0))
    return Estimate(value, min(value, float(b - root) / a), max(value, float(b + root) / a))


@dataclass(frozen=True)
class Spread:
    """The luck of training, as repeats show it.

    Each source of error gets its own quantile, as in Banerjee 1961. Welch's degrees of freedom
    would trust two or three repeats that happen to agree.
    """

    errors: list[tuple[float, int]]
    """For each probe that was repeated, the standard error of its mean and its degrees."""

    @classmethod
    def of(cls, *repeats: Sequence[float]) -> "Spread":
        """Each argument holds the values that one probe's repeats gave."""
        varying = (values for values in repeats if max(values) - min(values) > 1e-12)
        return cls([(stdev(values) / sqrt(len(values)), len(values) - 1) for values in varying])

    def widened(self, estimate: Estimate, least: float, most: float) -> Estimate:
        if not self.errors:
            return estimate
        (value, low, high), reach = estimate, self._reach(TAIL)
        below, above = hypot(value - low, reach), hypot(high - value, reach)
        return Estimate(value, max(least, value - below), min(most, value + above))

    def p_value(self, estimate: Estimate, null: float) -> float:
        """The level at which the widened interval would just reach `null`. Zero without spread."""

        def excess(log_tail: float) -> float:
            tail = np.exp(log_tail)
            reach = hypot(estimate.standard_error * ndtri(tail), self._reach(tail))
            return reach - abs(estimate.value - null)

        if not self.errors or excess(np.log(_SMALLEST_TAIL)) <= 0:
            return 0.0
        if excess(np.log(0.5)) >= 0:
            return 1.0
        log_tail = scipy.optimize.brentq(excess, np.log(_SMALLEST_TAIL), np.log(0.5))
        return float(2 * np.exp(log_tail))

    def _reach(self, tail: float) -> float:
        return hypot(*(error * float(stdtrit(degrees, tail)) for error, degrees in self.errors))
