"""Statistics of a test set, with the part that each group of dependent rows has in them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np
import scipy  # It imports scipy.stats, which is slow, only on first use.
from numpy.typing import ArrayLike

from syntactic_anomalies.scoring.detection import auc


@dataclass(frozen=True)
class Statistic:
    """Each array has an entry for each group. Groups are independent of each other."""

    value: float
    groups: np.ndarray
    totals: np.ndarray
    """They add up to the value."""
    errors: np.ndarray
    """The linearised error. Its squares add up to the variance."""
    shares: np.ndarray
    """How far the value moves if the group goes from wholly wrong to wholly right."""
    step: float
    """The share that one more group would have."""

    @property
    def variance(self) -> float:
        return float(self.errors @ self.errors)


def ratio(numerators: ArrayLike, denominators: ArrayLike, groups: ArrayLike) -> Statistic:
    """The sum of the rows' numerators over that of their denominators, which must not be zero."""
    names, index = np.unique(np.asarray(groups), return_inverse=True)
    above, below = (
        np.bincount(index, np.asarray(part, np.float64)) for part in (numerators, denominators)
    )
    value, totals, shares = above.sum() / below.sum(), above / below.sum(), below / below.sum()
    return Statistic(float(value), names, totals, totals - value * shares, shares, _typical(shares))


def mean(values: ArrayLike, groups: ArrayLike) -> Statistic:
    return ratio(values, np.ones(np.shape(values)), groups)


def area_under_curve(scores: np.ndarray, labels: np.ndarray, groups: ArrayLike) -> Statistic:
    """DeLong's placements, summed by group as in Obuchowski 1997. Both labels must occur."""
    rankdata = scipy.stats.rankdata
    perturbed, ranks = labels == 1, rankdata(scores)
    bad, good = (
        (ranks[rows] - rankdata(scores[rows])) / (~rows).sum() for rows in (perturbed, ~perturbed)
    )
    groups = np.asarray(groups)
    both = _summed([mean(bad, groups[perturbed]), mean(1 - good, groups[~perturbed])], [1, 1])
    # Either side's mean placement is the whole area, and a group can spoil both.
    return replace(both, value=auc(scores, labels) or 0.0, totals=both.totals / 2)


def mean_over_repeats(repeats: Sequence[Statistic]) -> Statistic:
    """Repeats are tested on the same groups, so their number does not narrow an interval."""
    if len(repeats) == 1:
        return repeats[0]
    return _averaged(repeats)


def mean_over_tasks(rates: Sequence[Statistic]) -> Statistic:
    """Each task counts the same, however few groups it has. Tasks may share groups."""
    whole = _averaged(list(map(_unbiased, rates)))
    # As in Fay & Feuer 1997, one more group is of the task in which a group weighs most.
    return replace(whole, step=max(whole.step, *(rate.step / len(rates) for rate in rates)))


def overall_rate(tasks: Sequence[tuple[np.ndarray, np.ndarray]], *, pooled: bool) -> Statistic:
    """From each task's outcomes and groups. If `pooled`, each row counts the same."""
    if pooled or len(tasks) == 1:
        right, groups = map(np.concatenate, zip(*tasks, strict=True))
        return mean(right, groups)
    return mean_over_tasks([mean(*task) for task in tasks])


def difference(one: Statistic, other: Statistic) -> Statistic:
    """The two may be of the same groups, of different ones, or of some of each."""
    return replace(_summed([one, other], [1, -1]), step=max(one.step, other.step))


def _averaged(parts: Sequence[Statistic]) -> Statistic:
    whole = _summed(parts, [1 / len(parts)] * len(parts))
    # Adding up fractions could round a mean of ones to more than one.
    return replace(whole, value=fmean(part.value for part in parts))


def _summed(parts: Sequence[Statistic], weights: Sequence[float]) -> Statistic:
    names, index = np.unique(np.concatenate([p.groups for p in parts]), return_inverse=True)
    by_group = np.repeat(weights, [len(part.groups) for part in parts])

    def added(field: str, factors: np.ndarray) -> np.ndarray:
        return np.bincount(index, factors * np.concatenate([getattr(p, field) for p in parts]))

    value = float(np.dot(weights, [part.value for part in parts]))
    shares = added("shares", np.abs(by_group))
    totals, errors = added("totals", by_group), added("errors", by_group)
    return Statistic(value, names, totals, errors, shares, _typical(shares))


def _unbiased(rate: Statistic) -> Statistic:
    """Few groups lie closer to their own mean than to the true one. One shows no spread at all."""
    if (count := len(rate.groups)) == 1:
        return replace(rate, errors=np.array([0.5]))
    return replace(rate, errors=rate.errors * np.sqrt(count / (count - 1)))


def _typical(shares: np.ndarray) -> float:
    """The share of the group that a random row lies in."""
    return float(shares @ shares / shares.sum())
