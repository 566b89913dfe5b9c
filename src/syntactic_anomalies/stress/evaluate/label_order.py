"""Noticing labels that are read in the wrong order, which gives plausible and low figures."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.scoring import nli

_SUSPICIOUS_GAIN = 0.25
# On unbalanced data, a model that nearly always gives one answer also gains from another order.
# Cohen's kappa is near 0 for it, with a standard error of at most 1 / sqrt(rows).
_SUSPICIOUS_KAPPA, _STANDARD_ERRORS = 0.4, 3


def check_label_order(
    model: str, predicted: np.ndarray, gold: np.ndarray, two_way: bool, *, refuses: bool
) -> None:
    """Refuse answers that fit far better in another order. Unless it `refuses`, only say so."""
    if not len(gold):
        return
    answers = nli.possible_answers(two_way)

    def renamed(order: Sequence[int]) -> np.ndarray:
        return np.asarray(order)[np.searchsorted(answers, predicted)]

    def accuracy(given: np.ndarray) -> float:
        return float(nli.correctness(given, gold).mean())

    order = max(permutations(answers), key=lambda each: accuracy(renamed(each)))
    now, best = accuracy(predicted), accuracy(renamed(order))
    chance = sum((renamed(order) == a).mean() * accuracy(np.full(len(gold), a)) for a in answers)
    kappa = max(_SUSPICIOUS_KAPPA, _STANDARD_ERRORS / len(gold) ** 0.5)
    if best - now <= _SUSPICIOUS_GAIN or best - chance <= kappa * (1 - chance) + 1e-9:
        return
    names = nli.ALL_LABELS
    swaps = [(names[a], names[b]) for a, b in zip(answers, order, strict=True) if a != b]
    fault = (
        f"The labels of {model} or of the data look mixed up: reading its "
        f"{', '.join(map(' as '.join, swaps))} would raise accuracy from {now:.1%} to {best:.1%}."
    )
    if refuses:
        # No order is offered: bending a model to wrong data would spoil the tests that we label.
        raise InputError(
            f"{fault} Look up the order of each, and correct the one that is wrong. The model's "
            "is --labels, or id2label in its config.json. The data's is --gold-labels, or --labels "
            "of `stress build`, which must then run again. If the model does that badly, as on "
            "data that was made to fool it, pass --no-check-labels."
        )
    remark(fault)
