"""Intervals and p-values. They resample whole groups, whose rows are not independent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from statistics import variance
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtr, stdtrit

MIN_GROUPS = 10
"""With fewer groups than this, there is no interval."""

NORMAL_QUANTILE = 1.959964
"""A 95% interval reaches this many standard errors to each side."""

_RESAMPLES = 2000
_SIGN_FLIPS = 10_000


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def standard_error(self) -> float:
        return (self.high - self.low) / (2 * NORMAL_QUANTILE)


def has_enough_groups(groups: ArrayLike) -> bool:
    return len(np.unique(np.asarray(groups))) >= MIN_GROUPS


def bootstrap_mean(values: ArrayLike, groups: ArrayLike, *, is_rate: bool = False) -> Estimate:
    """The mean of `values`, with its 95% percentile interval over resampled groups.

    Resampling cannot move a rate of exactly 0 or 1, so that gets the exact binomial bound.
    """
    totals = _group_totals(values, groups)
    count, value = len(totals), float(np.asarray(values, dtype=np.float64).mean())
    if is_rate and value in (0, 1):
        reach = 1 - 0.025 ** (1 / count)
        return Estimate(value, max(0.0, value - reach), min(1.0, value + reach))
    # Groups with the same total and size are interchangeable, and there are few kinds of them.
    kinds, frequency = np.unique(totals, axis=0, return_counts=True)
    rng = np.random.default_rng(0)
    resampled = np.concatenate(
        [rng.multinomial(count, frequency / count, 100) @ kinds for _ in range(_RESAMPLES // 100)]
    )
    return percentile_interval(value, resampled[:, 0] / resampled[:, 1])


def resample(statistic: Callable[[np.ndarray], np.ndarray], groups: ArrayLike) -> np.ndarray:
    """Bootstrap replicates of a statistic that is not a mean.

    `statistic` maps [resamples, rows] counts of how often each row was drawn to one value per
    resample. The same groups always get the same draws, so replicates can be averaged over seeds.
    """
    names, index = np.unique(np.asarray(groups), return_inverse=True)
    rng, replicates = np.random.default_rng(0), []
    for _ in range(_RESAMPLES // 100):
        draws = rng.integers(len(names), size=(100, len(names)))
        counts = np.stack([np.bincount(row, minlength=len(names)) for row in draws])
        replicates.append(statistic(counts[:, index]))
    return np.concatenate(replicates)


def binomial_bound_replicates(is_one: bool, trials: int) -> np.ndarray:
    """Replicates for a rate of exactly 1 or 0, whose percentiles are the exact binomial bound."""
    bounds = np.linspace(0, 1, _RESAMPLES) ** (1 / trials)
    return bounds if is_one else 1 - bounds


def percentile_interval(value: float, replicates: np.ndarray) -> Estimate:
    """It is stretched to hold `value`, which rounding or a skewed statistic can leave outside."""
    low, high = np.nanquantile(replicates, (0.025, 0.975))
    return Estimate(value, min(value, float(low)), max(value, float(high)))


def paired_p_value(differences: ArrayLike, groups: ArrayLike) -> float:
    """Two-sided randomisation test that two systems are alike, swapping them group by group."""
    totals = _group_totals(differences, groups)[:, 0]
    sizes, frequency = np.unique(np.abs(totals), return_counts=True)
    positive = np.random.default_rng(0).binomial(frequency, 0.5, (_SIGN_FLIPS, len(sizes)))
    as_extreme = np.abs((2 * positive - frequency) @ sizes) >= abs(totals.sum()) - 1e-9
    sampled = (as_extreme.sum() + 1) / (_SIGN_FLIPS + 1)
    # Sampling stops at 1e-4, which is too coarse among many tests. Hoeffding's bound goes on.
    bound = 2 * np.exp(-(totals.sum() ** 2) / (2 * (totals @ totals or 1)))
    return float(min(sampled, bound))


def unpaired_p_value(values: np.ndarray, inside: np.ndarray, groups: np.ndarray) -> float:
    """The same test that the rows `inside` have the mean of the rest. A group may hold both."""
    weights = np.where(inside, 1 / inside.mean(), -1 / (~inside).mean())
    return paired_p_value((values - values.mean()) * weights, groups)


def _group_totals(values: ArrayLike, groups: ArrayLike) -> np.ndarray:
    """Each group's sum and size."""
    index = np.unique(np.asarray(groups), return_inverse=True)[1]
    sums = np.bincount(index, weights=np.asarray(values, dtype=np.float64))
    return np.column_stack([sums, np.bincount(index)])


@dataclass(frozen=True)
class Spread:
    """Student's t on the sum of both variances, with Welch's degrees of freedom."""

    pooled: Estimate
    """The mean, with an interval over the test items alone."""
    error: float
    """The standard error of the mean over the repeats."""
    degrees: float

    @classmethod
    def of(cls, pooled: Estimate, values: Sequence[float]) -> "Spread | None":
        """None if the repeats all gave the same value."""
        if max(values) - min(values) < 1e-12:
            return None
        between = variance(values) / len(values)
        degrees = (len(values) - 1) * (1 + pooled.standard_error**2 / between) ** 2
        return cls(pooled, sqrt(between), degrees)

    def interval(self, least: float, most: float) -> Estimate:
        value, low, high = self.pooled
        quantile = float(stdtrit(self.degrees, 0.975))
        below, above = (
            quantile * hypot(reach / NORMAL_QUANTILE, self.error)
            for reach in (value - low, high - value)
        )
        return Estimate(value, max(least, value - below), min(most, value + above))

    def p_value(self, null: float) -> float:
        distance = abs(self.pooled.value - null) / hypot(self.pooled.standard_error, self.error)
        return float(2 * stdtr(self.degrees, -distance))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Holm's adjusted p-values. They hold however the tests depend on each other."""
    p_values = np.asarray(p_values, np.float64)
    order = p_values.argsort()
    adjusted = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)[order.argsort()]


def approximate_p_value(difference: float, standard_error: float, rows: int) -> float:
    """The normal approximation for a rate, with a continuity correction of one row."""
    distance = max(abs(difference) - 1 / rows, 0)
    return float(2 * ndtr(-distance / max(standard_error, 1e-12)))
