"""What one trained probe gave on a test set, and pooling it with its repeats."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf, isfinite
from statistics import fmean

import numpy as np

from syntactic_anomalies.scoring import estimators
from syntactic_anomalies.scoring.estimators import Statistic, mean_over_repeats
from syntactic_anomalies.scoring.intervals import (
    Estimate,
    Spread,
    bounded_interval,
    change_interval,
    change_p_value,
    quotient_interval,
)
from syntactic_anomalies.scoring.significance import paired_p_value

Bounds = tuple[float, float]
"""The least and the most that a metric can be."""
RATE: Bounds = (0.0, 1.0)
CHANGE: Bounds = (-1.0, 1.0)
UNBOUNDED: Bounds = (-inf, inf)

Summary = tuple[Estimate, float | None]
"""An estimate, and its p-value if it is tested."""


@dataclass(frozen=True)
class Null:
    """What a mean is tested against."""

    name: str
    """The `versus` of its p-value."""
    values: np.ndarray | float = 0.0
    """What each row would give."""
    over_repeats: bool = True
    """Whether the test asks about any repeat of training, and not only those that were made."""


@dataclass(frozen=True)
class Sample:
    """A rate, a change of one, or any other mean."""

    statistic: Statistic
    n: int
    bounds: Bounds = RATE
    seen: Bounds = UNBOUNDED
    """The least and the most of its rows, which stand in for a bound that is not finite."""
    null: Null | None = None
    excess: Statistic | None = None
    """The mean of its rows less that of the null's."""

    @classmethod
    def of_rows(
        cls, values: np.ndarray, groups: np.ndarray, bounds: Bounds, null: Null | None
    ) -> "Sample":
        values = values.astype(np.float64)
        excess = estimators.mean(values - null.values, groups) if null else None
        seen = float(values.min()), float(values.max())
        return cls(estimators.mean(values, groups), len(values), bounds, seen, null, excess)

    @staticmethod
    def summary(repeats: Sequence["Sample"]) -> Summary:
        pooled, first = mean_over_repeats([each.statistic for each in repeats]), repeats[0]
        if first.bounds == CHANGE:
            estimate = change_interval(pooled)
        else:
            estimate = bounded_interval(pooled, *_finite_bounds(repeats))
        spread = Spread.of([each.statistic.value for each in repeats])
        p_value = None
        if first.null:
            excess = mean_over_repeats([each.excess for each in repeats if each.excess])
            p_value = paired_p_value(excess)
            if first.null.over_repeats:
                p_value = max(p_value, spread.p_value(estimate, pooled.value - excess.value))
        return spread.widened(estimate, *first.bounds), p_value


def _finite_bounds(repeats: Sequence[Sample]) -> Bounds:
    """An unseen row may lie as far beyond the extremes as those lie from the mean."""
    least, most = repeats[0].bounds
    centre = fmean(each.statistic.value for each in repeats)
    low, high = min(each.seen[0] for each in repeats), max(each.seen[1] for each in repeats)
    if low == high:
        low, high = low - (abs(low) or 1), high + (abs(high) or 1)
    return (
        least if isfinite(least) else 2 * low - centre,
        most if isfinite(most) else 2 * high - centre,
    )


@dataclass(frozen=True)
class Difference:
    """One rate less another. Each has a statistic for each repeat of its own training."""

    ours: Sequence[Statistic]
    theirs: Sequence[Statistic]
    n: int
    null: Null
    is_paired: bool
    """Whether both are of the same rows."""

    @staticmethod
    def summary(repeats: Sequence["Difference"]) -> Summary:
        (whole,) = repeats
        sides = whole.ours, whole.theirs
        change = estimators.difference(*map(mean_over_repeats, sides))
        estimate = change_interval(change)
        spread = Spread.of(*([each.value for each in side] for side in sides))
        p_value = paired_p_value(change) if whole.is_paired else change_p_value(change)
        return spread.widened(estimate, *CHANGE), max(p_value, spread.p_value(estimate, 0))


@dataclass(frozen=True)
class Quotient:
    """One margin over chance as a share of another, on the same rows."""

    above: Statistic
    below: Statistic
    n: int

    @staticmethod
    def summary(repeats: Sequence["Quotient"]) -> Summary:
        values = [each.above.value / each.below.value for each in repeats]
        above = mean_over_repeats([each.above for each in repeats])
        below = mean_over_repeats([each.below for each in repeats])
        # No margin is smaller than one row.
        estimate = quotient_interval(fmean(values), above, below, limit=repeats[0].n)
        return Spread.of(values).widened(estimate, *UNBOUNDED), None
