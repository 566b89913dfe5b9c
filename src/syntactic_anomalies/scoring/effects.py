"""The mean of one unbounded value for each independent item, and its test against zero."""

from math import sqrt

import numpy as np
from scipy.special import stdtr, stdtrit

from syntactic_anomalies.scoring.intervals import TAIL, Estimate

# A small sample understates its skewness. The factor was chosen by simulation.
_SKEWNESS_FACTOR = 1.5


def mean_effect(values: np.ndarray) -> tuple[Estimate, float]:
    """Student's interval, with the end on the side of the longer tail moved out.

    That end's quantile q gains the Cornish-Fisher term, skewness * (2 q^2 + 1) / (6 sqrt(n)). The
    p-value is the level at which the interval would just reach zero.
    """
    mean, count = float(values.mean()), len(values)
    if not np.ptp(values):
        # With no spread to go by, only the sign test is left.
        value = float(values[0])
        return Estimate(value, value, value), 2.0 ** (1 - count) if value else 1.0
    error = float(values.std(ddof=1)) / sqrt(count)
    skewness = float(np.mean(((values - mean) / values.std()) ** 3))
    term = _SKEWNESS_FACTOR * skewness / (6 * sqrt(count))
    down, up, quantile = max(-term, 0), max(term, 0), float(stdtrit(count - 1, 1 - TAIL))
    below, above = (error * (quantile + own * (2 * quantile**2 + 1)) for own in (down, up))
    # Solve q + inward * (2 q^2 + 1) = |t| for q.
    inward = down if mean > 0 else up
    rest = max(abs(mean) / error - inward, 0)
    reached = 2 * rest / (1 + sqrt(1 + 8 * inward * rest))
    return Estimate(mean, mean - below, mean + above), float(2 * stdtr(count - 1, -reached))
