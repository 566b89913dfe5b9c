"""Metrics for anomaly detection, where 1 is perturbed.

A published metric carries this file with it, so it imports nothing from the package.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

Metrics = dict[str, float | None]


def binary_labels(values: ArrayLike, name: str) -> np.ndarray:
    """`values` as booleans. Anything but a flat sequence of 0 and 1 is refused."""
    meaning = "0 (normal) or 1 (perturbed)"
    try:
        numbers = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"Each of the {name} must be a number: {meaning}.") from None
    if numbers.ndim != 1:
        raise ValueError(
            f"The {name} have shape {numbers.shape}, but must be one label per sentence. "
            "For logits, take argmax(-1) first."
        )
    if (wrong := ~np.isin(numbers, (0, 1))).any():
        raise ValueError(
            f"Each of the {name} must be {meaning}, but item {int(wrong.argmax())} is "
            f"{numbers[wrong][0]:g}. Turn probabilities into labels first, as in `p > 0.5`."
        )
    return numbers == 1


def checked_labels(predictions: ArrayLike, references: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    flagged = binary_labels(predictions, "predictions")
    perturbed = binary_labels(references, "references")
    if len(flagged) != len(perturbed):
        raise ValueError(
            f"The lengths differ: {len(flagged)} predictions and {len(perturbed)} references."
        )
    if not len(flagged):
        raise ValueError("The input is empty: there are no predictions to score.")
    return flagged, perturbed


def correctness(predictions: ArrayLike, references: ArrayLike) -> np.ndarray:
    flagged, perturbed = checked_labels(predictions, references)
    return flagged == perturbed


def detections(predictions: ArrayLike, references: ArrayLike) -> np.ndarray:
    """For each perturbed sentence, whether it was flagged. The mean is the detection rate."""
    flagged, perturbed = checked_labels(predictions, references)
    return flagged[perturbed]


def detection_metrics(predictions: ArrayLike, references: ArrayLike) -> Metrics:
    """A metric whose denominator is zero is None."""
    flagged, perturbed = checked_labels(predictions, references)
    passes, alarms, misses, hits = map(int, np.bincount(2 * perturbed + flagged, minlength=4))
    margins = (hits + alarms) * (hits + misses) * (passes + alarms) * (passes + misses)
    return {
        "accuracy": float(correctness(flagged, perturbed).mean()),
        "detection_rate": _ratio(int(detections(flagged, perturbed).sum()), hits + misses),
        "false_positive_rate": _ratio(alarms, alarms + passes),
        "precision": _ratio(hits, hits + alarms),
        "f1": _ratio(2 * hits, 2 * hits + alarms + misses),
        "matthews_correlation": _ratio(hits * passes - alarms * misses, math.sqrt(margins)),
    }


def transfer_metrics(
    predictions: ArrayLike, references: ArrayLike, source: ArrayLike, target: ArrayLike
) -> dict[str, dict[str, Metrics]]:
    """The metrics of each training source on each target, as `result[source][target]`."""
    flagged, perturbed = checked_labels(predictions, references)
    sources, targets = np.asarray(source, dtype=object), np.asarray(target, dtype=object)
    for name, tasks in (("source", sources), ("target", targets)):
        if tasks.shape != flagged.shape or not all(isinstance(task, str) for task in tasks):
            raise ValueError(f"`{name}` must name a task for each of {len(flagged)} predictions.")
    result: dict[str, dict[str, Metrics]] = {}
    for trained_on, tested_on in dict.fromkeys(zip(sources, targets, strict=True)):
        rows = (sources == trained_on) & (targets == tested_on)
        own = (sources == tested_on) & (targets == tested_on)
        metrics = detection_metrics(flagged[rows], perturbed[rows])
        metrics["transfer_rate"] = transfer_rate(
            flagged[rows] == perturbed[rows], flagged[own] == perturbed[own], perturbed[own]
        )
        result.setdefault(str(trained_on), {})[str(tested_on)] = metrics
    return result


def transfer_rate(
    correct: np.ndarray, own_correct: np.ndarray, own_labels: np.ndarray
) -> float | None:
    """The share of the target's own margin over guessing that another source reaches.

    Guessing is the majority-class baseline. The rate is None unless the target's own probe beats
    that by 1.96 standard errors, as dividing by a margin near zero would give an arbitrary rate.
    """
    if not len(own_correct):
        return None
    guessing = max(own_labels.mean(), 1 - own_labels.mean())
    if own_correct.mean() <= guessing + 1.96 * math.sqrt(0.25 / len(own_correct)):
        return None
    return float((correct.mean() - guessing) / (own_correct.mean() - guessing))


def checked_scores(values: ArrayLike) -> np.ndarray:
    try:
        scores = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError("Each of the predictions must be a number.") from None
    if scores.ndim != 1:
        raise ValueError(
            f"The predictions have shape {scores.shape}, but must be one score per sentence. "
            "For logits, subtract the normal class's from the perturbed class's first."
        )
    if (missing := np.isnan(scores)).any():
        raise ValueError(f"Item {int(missing.argmax())} of the predictions is NaN.")
    return scores


def auc(scores: ArrayLike, references: ArrayLike) -> float | None:
    """The chance that a perturbed sentence scores above a normal one. A tie counts half.

    None unless both labels occur.
    """
    scores = checked_scores(scores)
    _, perturbed = checked_labels(np.zeros(len(scores)), references)
    if perturbed.all() or not perturbed.any():
        return None
    normal = np.sort(scores[~perturbed])
    wins = sum(np.searchsorted(normal, scores[perturbed], side).sum() for side in ("left", "right"))
    return float(wins / (2 * len(normal) * perturbed.sum()))


def pair_outcomes(scores: np.ndarray, normal: np.ndarray, perturbed: np.ndarray) -> np.ndarray:
    """From the rows of each pair's halves: 1 if the perturbed one scores higher, 0.5 for a tie."""
    return (scores[perturbed] > scores[normal]) + 0.5 * (scores[perturbed] == scores[normal])


def pair_accuracy(scores: ArrayLike, references: ArrayLike, pair_id: ArrayLike) -> float:
    """The share of pairs whose perturbed half scores higher. A tie counts half."""
    scores, ids = checked_scores(scores), np.asarray(pair_id, dtype=object)
    _, perturbed = checked_labels(np.zeros(len(scores)), references)
    if ids.shape != scores.shape or any(value is None for value in ids):
        raise ValueError(f"`pair_id` must have an id for each of {len(scores)} predictions.")
    names, numbers = np.unique(ids.astype(str), return_inverse=True)
    sizes, bad = np.bincount(numbers), np.bincount(numbers, perturbed).astype(int)
    if len(odd := np.flatnonzero((sizes != 2) | (bad != 1))):
        raise ValueError(
            f"The pair_id {str(names[odd[0]])!r} has {(sizes - bad)[odd[0]]} normal and "
            f"{bad[odd[0]]} perturbed sentences, and a pair has one of each. Leave out sentences "
            "without their other half, and score one task at a time."
        )
    return float(pair_outcomes(scores, *np.lexsort((perturbed, numbers)).reshape(-1, 2).T).mean())


def _ratio(numerator: float, denominator: float) -> float | None:
    return numerator / denominator if denominator else None
