"""Metrics over words, where a word is positive if it lies in an edit."""

from typing import NamedTuple

import numpy as np

from syntactic_anomalies.scoring import estimators


class Ratio(NamedTuple):
    """A metric as two counts for each sentence, which are summed before they are divided."""

    numerator: np.ndarray
    denominator: np.ndarray

    @property
    def value(self) -> float | None:
        return (
            float(self.numerator.sum() / self.denominator.sum()) if self.denominator.any() else None
        )

    def statistic(self, groups: np.ndarray) -> estimators.Statistic:
        """It must have a value."""
        return estimators.ratio(self.numerator, self.denominator, groups)


def word_metrics(found: np.ndarray, flagged: np.ndarray, edited: np.ndarray) -> dict[str, Ratio]:
    """From each sentence's number of edited words that are flagged, and of each kind in all."""
    return {
        "precision": Ratio(found, flagged),
        "recall": Ratio(found, edited),
        "f1": Ratio(2 * found, flagged + edited),
    }


def top_word_hit(scores: np.ndarray, labels: np.ndarray) -> float:
    """Whether one sentence's highest-scoring word is positive. Tied words share the credit."""
    return float(labels[scores == scores.max()].mean()) if np.isfinite(scores).any() else 0.0


def best_threshold(scores: np.ndarray, labels: np.ndarray) -> float:
    """The score above which flagging gives the highest F1. It lies midway between two scores."""
    order = np.argsort(-scores)[: np.isfinite(scores).sum()]
    ranked = scores[order].astype(np.float64)
    following = np.append(ranked[1:], ranked[-1] - 2)
    f1 = 2 * labels[order].cumsum() / (np.arange(1, len(order) + 1) + labels.sum())
    last = np.where(ranked > following, f1, -1).argmax()
    return float((ranked[last] + following[last]) / 2)
