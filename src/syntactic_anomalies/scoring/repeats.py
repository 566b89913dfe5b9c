"""A mean over repeats of training, such as seeds. They vary, and so do the test items."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from statistics import variance

from scipy.special import stdtr, stdtrit

from syntactic_anomalies.scoring.intervals import NORMAL_QUANTILE, Estimate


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
