"""Bootstrap replicates of the detection metrics that are not means of rows."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from syntactic_anomalies.scoring import detection
from syntactic_anomalies.scoring.intervals import binomial_bound_replicates, resample


def auc_replicates(scores: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    perturbed = labels == 1
    value = detection.auc(scores, labels)
    if value not in (0, 1):
        return resample(partial(detection.weighted_auc, scores, perturbed), groups)
    # Resampling cannot move a perfect ranking. It gets the exact binomial bound instead, for the
    # number of comparisons that share no group, which are independent.
    sizes = [len(np.unique(groups[rows])) for rows in (perturbed, ~perturbed)]
    comparisons = min(*sizes, len(np.unique(groups)) // 2)
    return binomial_bound_replicates(value == 1, comparisons)


def macro_mean_replicates(values: Sequence[np.ndarray], groups: Sequence[np.ndarray]) -> np.ndarray:
    """Of the mean over tasks of each one's mean. Tasks may share groups, which are drawn once."""
    starts = np.cumsum([0, *map(len, values[:-1])])
    joined = np.concatenate(values)

    def mean(weights: np.ndarray) -> np.ndarray:
        sums, sizes = (
            np.add.reduceat(part, starts, axis=1) for part in (weights * joined, weights)
        )
        with np.errstate(invalid="ignore"):  # NaN where a draw leaves out a whole task.
            return (sums / sizes).mean(axis=1)

    return resample(mean, np.concatenate(groups))


def transfer_rate_replicates(
    correct: np.ndarray, own_correct: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """Both accuracies are resampled together, as they come from the same test sentences."""

    def rate(weights: np.ndarray) -> np.ndarray:
        total = weights.sum(axis=1)
        # A resample in which the target's own probe is at chance gives a huge rate, and not an
        # infinite one or one of the wrong sign.
        own = np.maximum(weights @ own_correct / total, 0.5 + 0.5 / total)
        return detection.margin_ratio(weights @ correct / total, own)

    return resample(rate, groups)
