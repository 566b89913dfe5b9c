"""The paper's MLP: early stopping, and choosing the learning rate, both on validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Event

import numpy as np
import torch

from syntactic_anomalies.probes.probe import Job, Probe, Validation, calibrated
from syntactic_anomalies.probes.stack import Member, Stack, StackData

LEARNING_RATES = (1e-2, 1e-3, 1e-4, 1e-5)
PATIENCE = 5
MAX_EPOCHS = 50


@dataclass(frozen=True)
class _BestEpoch:
    validation: Validation
    epoch: int
    weights: dict[str, np.ndarray]


def fit_mlps(
    jobs: Sequence[Job], device: torch.device, dtype: torch.dtype, cancelled: Event | None = None
) -> list[Probe]:
    """Fit jobs of one shape. `dtype` is that of the large products; weights stay in float32."""
    data = StackData(jobs, device, dtype)
    members = [Member(job, rate) for rate in LEARNING_RATES for job in range(len(jobs))]
    best = _train_until_stopped(Stack(data, members), cancelled or Event())
    probes = []
    for index, job in enumerate(jobs):
        winner = Member(index, LEARNING_RATES[0])
        for rival in (Member(index, rate) for rate in LEARNING_RATES):
            if best[rival].validation.beats(best[winner].validation, job.criterion):
                winner = rival
        tuned = {
            "learning_rate": winner.learning_rate,
            "epochs": best[winner].epoch,
            "validation_accuracy": best[winner].validation.accuracy,
        }
        probe = Probe(data.scalings[index] | best[winner].weights, tuned)
        probes.append(calibrated(probe, best[winner].validation, job.criterion))
    return probes


def _train_until_stopped(stack: Stack, cancelled: Event) -> dict[Member, _BestEpoch]:
    """Each member's best epoch. A member leaves the stack when it has stopped improving."""
    best: dict[Member, _BestEpoch] = {}
    for epoch in range(1, MAX_EPOCHS + 1):
        stack.train_epoch()
        for index, (member, found) in enumerate(zip(stack.members, stack.validate(), strict=True)):
            criterion = stack.data.jobs[member.job].criterion
            if member not in best or found.beats(best[member].validation, criterion):
                best[member] = _BestEpoch(found, epoch, stack.weights_of(index))
        stack.keep([epoch - best[member].epoch < PATIENCE for member in stack.members])
        if not stack.members or cancelled.is_set():
            break
    return best
