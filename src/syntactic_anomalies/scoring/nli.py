"""Metrics for natural language inference: 0 is entailment, 1 neutral and 2 contradiction.

A published metric carries this file with it, so it imports nothing from the package.
"""

import re
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

LABELS = ("entailment", "neutral", "contradiction")
ALL_LABELS = (*LABELS, "not_entailment")
"""A two-way model answers with the first or the last of these."""
ENTAILMENT, NEUTRAL, CONTRADICTION, NOT_ENTAILMENT = range(4)

_SPELLINGS = {
    **dict.fromkeys(("entailment", "entails", "entailed", "entail"), ENTAILMENT),
    "neutral": NEUTRAL,
    **dict.fromkeys(("contradiction", "contradicts", "contradictory", "contradict"), CONTRADICTION),
    **dict.fromkeys(("notentailment", "nonentailment", "notentailed"), NOT_ENTAILMENT),
}


def label_id(name: str) -> int | None:
    """The id of a label's name in any case or spacing, or None."""
    return _SPELLINGS.get(re.sub(r"[\s_-]", "", name).casefold())


def label_ids(values: ArrayLike, name: str) -> np.ndarray:
    """Ids from a flat sequence of names or of 0, 1 and 2. Anything else is refused."""
    cells = np.asarray(values, dtype=object)
    if cells.ndim != 1:
        raise ValueError(
            f"The {name} have shape {cells.shape}, but must be one label per pair. "
            "For logits, take argmax(-1) first."
        )
    if any(isinstance(cell, bool | np.bool_) for cell in cells):
        raise ValueError(f"The {name} are true or false. Say entailment or not_entailment instead.")
    ids = [
        label_id(cell) if isinstance(cell, str) else cell if cell in (0, 1, 2) else None
        for cell in cells
    ]
    if None in ids:
        raise ValueError(
            f"Item {ids.index(None)} of the {name} is {cells[ids.index(None)]!r}. Each must be a "
            "label's name, or 0 (entailment), 1 (neutral) or 2 (contradiction). Leave out rows "
            "that have no label."
        )
    return np.array(ids, dtype=np.int64)


def label_names(values: ArrayLike, name: str) -> list[str]:
    return [ALL_LABELS[label] for label in label_ids(values, name)]


def correctness(predicted: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """By row, from ids. "Not entailment" is right for both neutral and contradiction."""
    return np.where(predicted == NOT_ENTAILMENT, gold != ENTAILMENT, predicted == gold)


def drops(correct: np.ndarray, original_correct: np.ndarray) -> np.ndarray:
    """By row: 1 where the edit broke the answer, -1 where it mended it. The mean is the drop."""
    return original_correct.astype(np.int64) - correct


def false_labels(predicted: np.ndarray, gold: np.ndarray, label: int) -> np.ndarray:
    """For each wrong answer, whether it is `label`. The mean is that label's share of errors."""
    return predicted[~correctness(predicted, gold)] == label


def stress_metrics(
    predictions: ArrayLike, references: ArrayLike, original_predictions: ArrayLike | None = None
) -> dict[str, Any]:
    """A metric whose denominator is zero is None. `confusion` counts rows, by gold label first."""
    gold = label_ids(references, "references")
    if NOT_ENTAILMENT in gold:
        raise ValueError("The references must be entailment, neutral or contradiction.")
    predicted = _checked(predictions, "predictions", gold)
    answers = set(predicted.tolist())
    if original_predictions is not None:
        original = _checked(original_predictions, "original_predictions", gold)
        answers |= set(original.tolist())
    two_way = NOT_ENTAILMENT in answers
    if two_way and answers & {NEUTRAL, CONTRADICTION}:
        raise ValueError("The predictions mix not_entailment with neutral or contradiction.")
    correct = correctness(predicted, gold)
    metrics: dict[str, Any] = {
        "accuracy": _mean(correct),
        "false_neutral_share": None if two_way else _mean(false_labels(predicted, gold, NEUTRAL)),
        "false_entailment_share": _mean(false_labels(predicted, gold, ENTAILMENT)),
        "confusion": {
            name: {
                ALL_LABELS[answer]: int(((gold == label) & (predicted == answer)).sum())
                for answer in possible_answers(two_way)
            }
            for label, name in enumerate(LABELS)
        },
    }
    if original_predictions is not None:
        metrics["original_accuracy"] = _mean(correctness(original, gold))
        metrics["accuracy_drop"] = _mean(drops(correct, correctness(original, gold)))
    return metrics


def possible_answers(two_way: bool) -> tuple[int, ...]:
    return (ENTAILMENT, NOT_ENTAILMENT) if two_way else (ENTAILMENT, NEUTRAL, CONTRADICTION)


def _checked(values: ArrayLike, name: str, gold: np.ndarray) -> np.ndarray:
    ids = label_ids(values, name)
    if len(ids) != len(gold):
        raise ValueError(f"The lengths differ: {len(ids)} {name} and {len(gold)} references.")
    if not len(ids):
        raise ValueError("The input is empty: there are no predictions to score.")
    return ids


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
