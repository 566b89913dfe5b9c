"""Two-sided p-values for rows that come in groups, and their adjustment for many tests."""

import numpy as np
import scipy  # It imports scipy.stats, which is slow, only on first use.
from numpy.typing import ArrayLike
from scipy.fft import next_fast_len
from scipy.special import bdtr, ndtr

from syntactic_anomalies.scoring.estimators import Statistic

# Below this, the rounding of a Fourier transform would show.
_SMALLEST_EXACT = 1e-12
_FEWEST_STEPS, _MOST_STEPS, _MOST_SUMS = 20, 1000, 50_000


def paired_p_value(change: Statistic) -> float:
    """The randomisation test that two systems are alike, which swaps them group by group."""
    if not len(totals := change.totals[np.abs(change.totals) > 1e-12]):
        return 1.0
    steps = _in_whole_steps(totals)
    sizes, frequency = np.unique(np.abs(steps[steps != 0]), return_counts=True)
    if len(sizes) == 1:  # The sign test.
        fewer = min((steps > 0).sum(), (steps < 0).sum())
        return min(1.0, 2 * float(bdtr(fewer, frequency[0], 0.5)))
    observed = abs(steps.sum())
    if (hoeffding := float(2 * np.exp(-(observed**2) / (2 * steps @ steps)))) < _SMALLEST_EXACT:
        return hoeffding
    # The distribution of the sum under random signs, from its characteristic function.
    count = next_fast_len(2 * int(sizes @ frequency) + 1, real=True)
    angles, characteristic = 2 * np.pi * np.fft.rfftfreq(count), np.ones(count // 2 + 1)
    for size, groups in zip(sizes, frequency, strict=True):
        characteristic *= np.cos(size * angles) ** groups
    as_extreme = np.fft.irfft(characteristic, count)[observed : count - observed + 1].sum()
    return float(np.clip(as_extreme, _SMALLEST_EXACT, 1))


def _in_whole_steps(totals: np.ndarray) -> np.ndarray:
    """Counts of rows come back as they were. Other totals are rounded, whatever their sign.

    So the test is an exact one of the rounded totals.
    """
    totals = totals / np.abs(totals).max()
    finest = int(np.clip(_MOST_SUMS / np.abs(totals).sum(), _FEWEST_STEPS, _MOST_STEPS))
    sizes = np.unique(np.abs(totals).round(12))
    whole = (n for n in range(1, finest) if np.abs(n * sizes - np.rint(n * sizes)).max() < 1e-6)
    return np.rint(next(whole, finest) * totals).astype(np.int64)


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
    return float(scipy.stats.fisher_exact(np.rint(table / effect)).pvalue)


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
