"""Cutting work into batches by token count, and running one batch on each CPU core."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import groupby
from typing import TypeVar

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.compute.devices import USE_THE_CPU, free_memory, is_out_of_memory

Item = TypeVar("Item")
Result = TypeVar("Result")
# Fewer batches than this come in a power of two, so that no core waits while the last one runs.
_FEW_BATCHES = 8
# The last pass over a batch of prefix trees is seldom full, so a batch holds several.
_PASSES_PER_BATCH = 4
MOST_WORKERS = 8
"""Batches in memory at once on a CPU."""


def token_budget(device: torch.device) -> int:
    return 768 if device.type == "cpu" else 32768


def plan_runs(lengths: Sequence[int], device: torch.device) -> list[list[int]]:
    """Row numbers by batch, where neighbours must stay together and lengths may differ."""
    # Neighbours share tokens, so a batch needs more of them to fill its passes.
    before, total = np.cumsum(lengths) - lengths, max(1, sum(lengths))
    count = math.ceil(total / (2 * token_budget(device)))
    if count < _FEW_BATCHES:
        count = 1 << (count - 1).bit_length()
    batch_of = before * count // total
    return [list(rows) for _, rows in groupby(range(len(lengths)), key=batch_of.__getitem__)]


def plan_neighbours(lengths: Sequence[int], device: torch.device) -> list[list[int]]:
    """As `plan_runs`, but taking whole batches out of the input leaves the others as they were."""
    batches: list[list[int]] = []
    room = 0
    for row, length in enumerate(lengths):
        if room <= 0:
            batches.append([])
            room = _PASSES_PER_BATCH * token_budget(device)
        batches[-1].append(row)
        room -= length
    return batches


def plan_batches(
    lengths: Sequence[int], device: torch.device, most_tokens: int | None = None
) -> list[list[int]]:
    """Row numbers by batch, longest rows first so that running out of memory shows early.

    Rows of a batch have one length, so nothing is padded.
    Taking whole batches out of the input leaves the others as they were, so a resumed run
    computes exactly what an unbroken one would have.
    """
    budget = min(token_budget(device), most_tokens or token_budget(device))
    by_length = defaultdict(list)
    for row, length in enumerate(lengths):
        by_length[length].append(row)
    batches = []
    for length, rows in sorted(by_length.items(), reverse=True):
        size = max(1, budget // max(1, length))
        batches += [rows[start : start + size] for start in range(0, len(rows), size)]
    return batches


def threads_per_batch(batches: int = MOST_WORKERS) -> int:
    """So that this many batches keep every core busy."""
    cores = torch.get_num_threads()
    return max(math.ceil(cores / MOST_WORKERS), cores // batches)


def halving(work: Callable[[Sequence[Item]], Result], batch: Sequence[Item]) -> Iterator[Result]:
    """Yield `work(batch)`, or its results on ever smaller parts while GPU memory runs out."""
    try:
        result = work(batch)
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        if len(batch) == 1:
            raise InputError(
                "The GPU ran out of memory with the batch down to a single row or probe. Stop "
                f"other programs that use the GPU, or {USE_THE_CPU}."
            ) from error
    else:
        yield result
        return
    free_memory()
    yield from halving(work, batch[: len(batch) // 2])
    yield from halving(work, batch[len(batch) // 2 :])


@contextmanager
def across_cores(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    most_workers: int = MOST_WORKERS,
    threads: int = 1,
) -> Iterator[Iterator[Result]]:
    """Yield the results in order, with `threads` cores a worker. Exiting cancels unstarted work."""
    cores = torch.get_num_threads()

    def on_own_cores(item: Item) -> Result:
        torch.set_num_threads(threads)
        return work(item)

    pool = ThreadPoolExecutor(max(1, min(cores // threads, most_workers)))
    try:
        with threadpool_limits(threads):
            try:
                yield pool.map(on_own_cores, items)
            finally:
                pool.shutdown(cancel_futures=True)
    finally:
        torch.set_num_threads(cores)
