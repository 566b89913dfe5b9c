"""What one trained probe gave on a test set, and pooling it with its repeats."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from statistics import fmean

import numpy as np

from syntactic_anomalies.scoring.intervals import (
    Estimate,
    Spread,
    bootstrap_mean,
    paired_p_value,
    percentile_interval,
)

Bounds = tuple[float, float]
"""The least and the most that a metric can be."""
RATE: Bounds = (0.0, 1.0)
CHANGE: Bounds = (-1.0, 1.0)
UNBOUNDED: Bounds = (-inf, inf)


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
class Mean:
    """The rows behind a mean."""

    values: np.ndarray
    groups: np.ndarray
    bounds: Bounds
    null: Null | None

    @property
    def value(self) -> float:
        return float(self.values.mean())

    @property
    def n(self) -> int:
        return len(self.values)

    @staticmethod
    def summary(repeats: Sequence["Mean"]) -> tuple[Estimate, float | None]:
        """The estimate, and its p-value if it has a null."""
        # A group is resampled with its rows of every repeat, so they do not narrow the interval.
        values = np.concatenate([repeat.values for repeat in repeats])
        groups = np.concatenate([repeat.groups for repeat in repeats])
        pooled = bootstrap_mean(values, groups, is_rate=repeats[0].bounds == RATE)
        spread = Spread.of(pooled, [repeat.value for repeat in repeats])
        estimate = spread.interval(*repeats[0].bounds) if spread else pooled
        if (null := repeats[0].null) is None:
            return estimate, None
        expected = np.resize(null.values, len(values)).astype(np.float64)
        p_value = paired_p_value(values - expected, groups)
        if spread and null.over_repeats:
            p_value = max(p_value, spread.p_value(expected.mean()))
        return estimate, p_value


@dataclass(frozen=True)
class Statistic:
    """Any other statistic, with its bootstrap replicates."""

    value: float
    replicates: np.ndarray
    n: int
    bounds: Bounds

    @staticmethod
    def summary(repeats: Sequence["Statistic"]) -> tuple[Estimate, None]:
        values = [repeat.value for repeat in repeats]
        replicates = np.mean([repeat.replicates for repeat in repeats], axis=0)
        pooled = percentile_interval(fmean(values), replicates)
        spread = Spread.of(pooled, values)
        return spread.interval(*repeats[0].bounds) if spread else pooled, None
