"""Sharing probe fits among processes, cores and stacks."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from itertools import islice
from threading import Event
from typing import Any

import torch

from syntactic_anomalies.core import progress
from syntactic_anomalies.models.compute.batching import across_cores, halving
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.probes.logreg import remarking_on_convergence, train_logreg
from syntactic_anomalies.probes.logreg_stack import fit_logregs
from syntactic_anomalies.probes.mlp import LEARNING_RATES, fit_mlps, train_mlps
from syntactic_anomalies.probes.probe import Candidate, Job, Probe, best_of
from syntactic_anomalies.probes.stack import HIDDEN

PROBES = ("mlp", "logreg")

_MEMORY_BUDGET = 3 * 2**30
# From this width on, a step of one learning rate is long enough to make Python's share small.
_WIDE = 512


def fit_probes(
    jobs: Sequence[Job],
    kind: str,
    processes: ProcessGroup,
    dtype: torch.dtype,
    description: str = "Probing",
    memory: int = _MEMORY_BUDGET,
) -> list[Probe]:
    """All processes call it with the same jobs, and each gets every probe.

    On a CPU, only as many jobs run at once as fit into `memory` bytes.
    """

    def fit_share(share: Sequence[Job]) -> list[Probe]:
        with progress.step(description, len(share)) as advance:
            if processes.device.type == "cuda":
                return _fit_stacked(share, kind, processes.device, dtype, advance)
            return _fit_across_cores(share, kind, dtype, advance, memory)

    with remarking_on_convergence() if kind == "logreg" else nullcontext():
        return processes.map(fit_share, jobs)


def _fit_stacked(
    jobs: Sequence[Job],
    kind: str,
    device: torch.device,
    dtype: torch.dtype,
    advance: progress.Advance,
) -> list[Probe]:
    """On a GPU, launching kernels takes most of the time, so jobs of one shape train together.

    Logistic regressions can be padded, so theirs need only be within a factor of two in rows.
    """
    by_shape = defaultdict(list)
    for index, job in enumerate(jobs):
        rows, _, width = job.shape
        by_shape[job.shape if kind == "mlp" else (rows.bit_length(), width)].append(index)
    fit: Any = partial(fit_mlps, dtype=dtype) if kind == "mlp" else fit_logregs
    probes: dict[int, Probe] = {}
    for indices in by_shape.values():
        parts = halving(partial(fit, device=device), [jobs[i] for i in indices])
        probes.update(zip(indices, (probe for part in parts for probe in part), strict=True))
        advance(len(indices))
    return [probes[index] for index in range(len(jobs))]


def _fit_across_cores(
    jobs: Sequence[Job], kind: str, dtype: torch.dtype, advance: progress.Advance, memory: int
) -> list[Probe]:
    """One job per core at a time, or of a wide MLP one learning rate, so that few cores wait.

    The products are too small to split well, and on one thread each their rounding does not
    depend on how many cores or processes there are.
    """
    cancelled = Event()

    def parts_of(job: Job) -> list[tuple[Job, Sequence[float]]]:
        if kind == "mlp" and job.shape[2] >= _WIDE:
            return [(job, [rate]) for rate in LEARNING_RATES]
        return [(job, LEARNING_RATES)]

    def train(part: tuple[Job, Sequence[float]]) -> list[Candidate]:
        job, rates = part
        # Adam's averages decay into denormal numbers, which are slow. The setting is per thread.
        torch.set_flush_denormal(True)
        if kind == "logreg":
            return train_logreg(job)
        return train_mlps([job], rates, torch.device("cpu"), dtype, cancelled)[0]

    affordable = memory // max((bytes_to_fit(job.shape) for job in jobs), default=1)
    parts, probes = [part for job in jobs for part in parts_of(job)], []
    with across_cores(train, parts, most_workers=affordable) as results:
        try:
            for job in jobs:
                own = islice(results, len(parts_of(job)))
                probes.append(best_of((each for part in own for each in part), job.criterion))
                advance(1)
        finally:
            cancelled.set()
    return probes


def bytes_to_fit(shape: tuple[int, int, int]) -> int:
    train, validation, width = shape
    return 4 * width * (3 * (train + validation) + 24 * HIDDEN)
