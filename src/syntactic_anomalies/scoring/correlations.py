"""Pearson's and Spearman's correlation, of rows that come in groups."""

from dataclasses import dataclass
from math import atanh, copysign, sqrt, tanh

import numpy as np
import scipy  # It imports scipy.stats, which is slow, only on first use.
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from syntactic_anomalies.scoring.intervals import TAIL, Estimate

_ROUNDING = 1e-12


@dataclass(frozen=True)
class Correlation:
    value: float
    rows: int
    left_out: np.ndarray
    """For each group, the correlation of the other groups' rows."""


def correlation(
    x: np.ndarray, y: np.ndarray, groups: ArrayLike, *, of_ranks: bool
) -> Correlation | None:
    """None with fewer than three rows, or a constant side. Ties share their mean rank."""
    if len(x) < 3 or any(np.ptp(side) <= _ROUNDING * np.abs(side).max() for side in (x, y)):
        return None
    index = np.unique(np.asarray(groups), return_inverse=True)[1]
    sides = (scipy.stats.rankdata(x), scipy.stats.rankdata(y)) if of_ranks else (x, y)
    u, v = ((side - side.mean()) / side.std() for side in sides)
    value = float(np.clip(np.mean(u * v), -1, 1))
    left_out = _without_each_group(u, v, index)
    if of_ranks:
        # A group that is left out also moves the ranks of the other rows.
        moved = _through_ranks(sides[0], v - value * u) + _through_ranks(sides[1], u - value * v)
        left_out -= np.bincount(index, moved) / np.maximum(len(x) - np.bincount(index), 1)
    return Correlation(value, len(x), left_out)


def _without_each_group(u: np.ndarray, v: np.ndarray, index: np.ndarray) -> np.ndarray:
    """Where that leaves a side constant, the correlation counts as zero."""
    rows, su, sv, uu, vv, uv = (
        part.sum() - np.bincount(index, part)
        for part in (np.ones(len(u)), u, v, u * u, v * v, u * v)
    )
    across, along_u, along_v = rows * uv - su * sv, rows * uu - su**2, rows * vv - sv**2
    varies = np.minimum(along_u, along_v) > _ROUNDING * len(u) ** 2
    return np.where(varies, across, 0) / np.sqrt(np.where(varies, along_u * along_v, 1))


def _through_ranks(ranks: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """Each row's influence by raising the rank of the rows above it, and by half of its ties."""
    level = np.unique(ranks, return_inverse=True)[1]
    sums = np.bincount(level, residuals)
    return (sums.sum() - sums.cumsum() + sums / 2)[level] / ranks.std()


def correlation_interval(found: Correlation) -> tuple[Estimate, float]:
    """Fisher's z, with the jackknife's error over groups and Student's t.

    The error is at least that of independent normal rows, as the jackknife of few groups is noisy.
    The p-value is the level at which the interval would just reach zero.
    """
    value, groups = found.value, len(found.left_out)
    if 1 - abs(value) < _ROUNDING:
        # There is no z and no spread. Allow for the share of unrelated groups that a sample of
        # this size can miss, and use the sign test.
        ends = value, copysign(TAIL ** (1 / groups), value)
        return Estimate(value, min(ends), max(ends)), 2.0 ** (1 - groups)
    jackknife = sqrt((groups - 1) * found.left_out.var()) / (1 - value**2)
    z, error = atanh(value), max(jackknife, 1 / sqrt(found.rows - 3))
    reach = float(stdtrit(groups - 1, 1 - TAIL)) * error
    p_value = float(2 * stdtr(groups - 1, -abs(z) / error))
    return Estimate(value, tanh(z - reach), tanh(z + reach)), p_value
