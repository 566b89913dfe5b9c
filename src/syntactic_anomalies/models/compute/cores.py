"""One piece of work per CPU core. That is faster than splitting small products among cores."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import torch
from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")


@contextmanager
def across_cores(
    work: Callable[[Item], Result], items: Iterable[Item], *, most_workers: int, threads: int = 1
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
