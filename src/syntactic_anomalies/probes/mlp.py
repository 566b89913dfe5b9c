"""The paper's MLP: early stopping, and choosing the learning rate, both on validation."""

from collections.abc import Sequence
from threading import Event

import torch

from syntactic_anomalies.probes.probe import Candidate, Job, Probe, best_of
from syntactic_anomalies.probes.stack import Member, Stack, StackData

LEARNING_RATES = (1e-2, 1e-3, 1e-4, 1e-5)
PATIENCE = 5
MAX_EPOCHS = 50


def fit_mlps(jobs: Sequence[Job], device: torch.device, dtype: torch.dtype) -> list[Probe]:
    """Fit jobs of one shape. `dtype` is that of the large products; weights stay in float32."""
    trained = train_mlps(jobs, LEARNING_RATES, device, dtype, Event())
    return [best_of(own, job.criterion) for own, job in zip(trained, jobs, strict=True)]


def train_mlps(
    jobs: Sequence[Job],
    rates: Sequence[float],
    device: torch.device,
    dtype: torch.dtype,
    cancelled: Event,
) -> list[list[Candidate]]:
    """For each job and rate, the best epoch. Each leaves the stack when it stops improving."""
    data = StackData(jobs, device, dtype)
    stack = Stack(data, [Member(job, rate) for rate in rates for job in range(len(jobs))])
    best: dict[Member, Candidate] = {}
    for epoch in range(1, MAX_EPOCHS + 1):
        stack.train_epoch()
        for index, (member, found) in enumerate(zip(stack.members, stack.validate(), strict=True)):
            if epoch == 1 or found.beats(best[member].validation, jobs[member.job].criterion):
                weights = data.scalings[member.job] | stack.weights_of(index)
                tuned = {"learning_rate": member.learning_rate, "epochs": epoch}
                best[member] = Candidate(Probe(weights, tuned), found)
        stack.keep([epoch - best[each].probe.tuned["epochs"] < PATIENCE for each in stack.members])
        if not stack.members or cancelled.is_set():
            break
    return [[best[Member(job, rate)] for rate in rates] for job in range(len(jobs))]
