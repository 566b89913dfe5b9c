"""Two-sided p-values for rows that come in groups, and their adjustment for many tests."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, ndtr
from scipy.stats import fisher_exact

from syntactic_anomalies.scoring.estimators import Statistic

_SIGN_FLIPS = 10_000


def paired_p_value(change: Statistic) -> float:
    """The randomisation test that two systems are alike, which swaps them group by group."""
    if not len(totals := change.totals[np.abs(change.totals) > 1e-12]):
        return 1.0
    totals = totals / np.abs(totals).max()
    sizes, frequency = np.unique(np.abs(totals).round(9), return_counts=True)
    if len(sizes) == 1:  # The sign test, which is exact.
        fewer = min((totals > 0).sum(), (totals < 0).sum())
        return min(1.0, 2 * float(bdtr(fewer, len(totals), 0.5)))
    # Sampling stops at 1e-4, which is too coarse among many tests. Hoeffding's bound goes on.
    bound = float(2 * np.exp(-(totals.sum() ** 2) / (2 * totals @ totals)))
    if bound < 1 / _SIGN_FLIPS:
        return bound
    positive = np.random.default_rng(0).binomial(frequency, 0.5, (_SIGN_FLIPS, len(sizes)))
    as_extreme = np.abs((2 * positive - frequency) @ sizes) >= abs(totals.sum()) - 1e-5
    return min(bound, float(as_extreme.sum() + 1) / (_SIGN_FLIPS + 1))


def slice_p_value(wrong: np.ndarray, inside: np.ndarray, groups: np.ndarray) -> float:
    """Fisher's exact test that the rows `inside` are wrong as often as the rest.

    Errors that come in groups count for less, so the table is first divided by the design effect
    (Rao & Scott 1992). A group may hold rows of both kinds.
    """
    index = np.unique(groups, return_inverse=True)[1]

    def products(values: np.ndarray) -> float:
        """Summed over each two rows of one group, as a share of the rows' own squares."""
        return float((np.bincount(index, values) ** 2).sum() / (values @ values) - 1)

    effect = 1.0
    if 0 < wrong.mean() < 1 and (mates := products(np.ones(len(wrong)))):
        correlation = np.clip(products(wrong - wrong.mean()) / mates, 0, 1)
        effect = max(1, 1 + correlation * products(inside - inside.mean()))
    table = np.bincount(2 * inside + wrong, minlength=4).reshape(2, 2)
    return float(fisher_exact(np.rint(table / effect)).pvalue)


def approximate_p_value(difference: float, standard_error: float, rows: int) -> float:
    """The normal approximation for a rate, with a continuity correction of one row."""
    distance = max(abs(difference) - 1 / rows, 0)
    return float(2 * ndtr(-distance / max(standard_error, 1e-12)))


def holm(p_values: ArrayLike, tests: int = 0) -> np.ndarray:
    """Holm's adjusted p-values. They hold however the tests depend on each other.

    If these were picked from a larger number of `tests`, the others count as having failed.
    """
    p_values = np.asarray(p_values, np.float64)
    order, count = p_values.argsort(), max(tests, len(p_values))
    adjusted = np.maximum.accumulate(p_values[order] * (count - np.arange(len(order))))
    return adjusted.clip(max=1)[order.argsort()]
