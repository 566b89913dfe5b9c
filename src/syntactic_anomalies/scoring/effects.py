"""The mean of one unbounded value for each independent item, and its test against zero."""

from math import sqrt

import numpy as np
from scipy.special import stdtr, stdtrit

from syntactic_anomalies.scoring.intervals import TAIL, Estimate


def mean_effect(values: np.ndarray) -> tuple[Estimate, float]:
    """Student's interval, with each end widened to Hall's (1992), which allows for skewness.

    The p-value is the level at which the interval would just reach zero.
    """
    mean, count = float(values.mean()), len(values)
    if not np.ptp(values):
        # With no spread to go by, only the sign test is left.
        value = float(values[0])
        return Estimate(value, value, value), 2.0 ** (1 - count) if value else 1.0
    error = float(values.std(ddof=1)) / sqrt(count)
    bend = float(np.mean(((values - mean) / values.std()) ** 3)) / (3 * sqrt(count))
    quantile, t = float(stdtrit(count - 1, 1 - TAIL)), mean / error
    below = max(quantile, _skewed(quantile, bend))
    above = max(quantile, -_skewed(-quantile, bend))
    distance = min(abs(t), max(np.sign(t) * _unskewed(t, bend), 0))
    p_value = float(2 * stdtr(count - 1, -distance))
    return Estimate(mean, mean - below * error, mean + above * error), p_value


def _unskewed(t: float, bend: float) -> float:
    """Hall's rising cubic, which takes the skewness out of a t statistic."""
    return t + bend * t**2 + bend**2 * t**3 / 3 + bend / 2


def _skewed(quantile: float, bend: float) -> float:
    """The inverse of `_unskewed`, in a form that does not divide by `bend`."""
    shifted = quantile - bend / 2
    root = float(np.cbrt(1 + 3 * bend * shifted))
    return 3 * shifted / (root**2 + root + 1)
