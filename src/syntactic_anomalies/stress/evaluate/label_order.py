"""Noticing labels that are read in the wrong order, which gives plausible and low figures."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.scoring import nli

_FEWEST_ROWS = 30
_SUSPICIOUS_GAIN = 0.25
# On unbalanced data, a model that nearly always gives one answer also gains from another order.
# Cohen's kappa is near 0 for it.
_SUSPICIOUS_KAPPA = 0.4


def check_label_order(
    model: str, predicted: np.ndarray, gold: np.ndarray, two_way: bool, *, refuses: bool
) -> None:
    """Refuse answers that fit far better in another order. Unless it `refuses`, only say so."""
    if len(gold) < _FEWEST_ROWS:
        return
    answers = nli.possible_answers(two_way)

    def renamed(order: Sequence[int]) -> np.ndarray:
        return np.asarray(order)[np.searchsorted(answers, predicted)]

    def accuracy(given: np.ndarray) -> float:
        return float(nli.correctness(given, gold).mean())

    order = max(permutations(answers), key=lambda each: accuracy(renamed(each)))
    now, best = accuracy(predicted), accuracy(renamed(order))
    chance = sum((renamed(order) == a).mean() * accuracy(np.full(len(gold), a)) for a in answers)
    if best - now <= _SUSPICIOUS_GAIN or best - chance <= _SUSPICIOUS_KAPPA * (1 - chance) + 1e-9:
        return
    names = nli.ALL_LABELS
    swaps = [(names[a], names[b]) for a, b in zip(answers, order, strict=True) if a != b]
    fault = (
        f"The labels of {model} or of the data look mixed up: reading its "
        f"{', '.join(map(' as '.join, swaps))} would raise accuracy from {now:.1%} to {best:.1%}."
    )
    if refuses:
        raise InputError(
            f"{fault} If you gave the order in --labels or --gold-labels, correct it. If the "
            f"model's own names are wrong, pass --labels {','.join(map('='.join, swaps))}. If it "
            "does that badly, as on data that was made to fool it, pass --no-check-labels."
        )
    remark(fault)
