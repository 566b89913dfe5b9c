"""Pausing Python's search for reference cycles, in work that makes many small objects."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collection_paused() -> Iterator[None]:
    """Each full search visits every object of PyTorch and transformers, which is slow.

    Never run a model inside it, as a tensor in a cycle would stay in memory.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
