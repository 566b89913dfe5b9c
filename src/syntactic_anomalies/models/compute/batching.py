"""Batches cut by token count. Rows of a batch have one length, so nothing is ever padded."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

import torch

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.compute.devices import USE_THE_CPU, free_memory, is_out_of_memory

Item = TypeVar("Item")
Result = TypeVar("Result")


def plan_batches(lengths: Sequence[int], device: torch.device) -> list[list[int]]:
    """Row numbers by batch, longest rows first so that running out of memory shows early.

    Taking whole batches out of the input leaves the others as they were, so a resumed run
    computes exactly what an unbroken one would have.
    """
    budget = 768 if device.type == "cpu" else 32768
    by_length = defaultdict(list)
    for row, length in enumerate(lengths):
        by_length[length].append(row)
    batches = []
    for length, rows in sorted(by_length.items(), reverse=True):
        size = max(1, budget // max(1, length))
        batches += [rows[start : start + size] for start in range(0, len(rows), size)]
    return batches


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
