"""Passing vectors between processes that share no disk, so that none is computed twice."""

import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from syntactic_anomalies.core.folders import explaining_write_failures
from syntactic_anomalies.core.paths import cache_folder
from syntactic_anomalies.models.cache.disk import SCRATCH
from syntactic_anomalies.models.cache.store import VectorStore
from syntactic_anomalies.models.compute.processes import ProcessGroup

_ROWS_PER_MESSAGE = 4096


@contextmanager
def shared_scratch(processes: ProcessGroup) -> Iterator[Path]:
    """One path in the cache for all processes, which is deleted when they have left the block."""
    folder = cache_folder("vectors") / (SCRATCH + processes.gather(uuid.uuid4().hex)[0])
    try:
        yield folder
        processes.wait()
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def is_first_on_disk(folder: Path, processes: ProcessGroup) -> bool:
    """Whether no process of a lower rank writes to this same folder. All must call it."""
    with explaining_write_failures(folder):
        folder.mkdir(parents=True, exist_ok=True)
        marker = tempfile.TemporaryDirectory(dir=folder)
    with marker as own:
        names = processes.gather(Path(own).name)
        is_first = not any((folder / name).exists() for name in names[: processes.rank])
        processes.wait()  # No marker goes before all have looked.
    return is_first


def exchange(store: VectorStore, keys: np.ndarray, processes: ProcessGroup, is_first: bool) -> None:
    """Give each disk the vectors that it lacks. The first process on each sends and receives."""
    own = store.holds(keys) if is_first else None
    held = {rank: mask for rank, mask in enumerate(processes.gather(own)) if mask is not None}
    unsent = ~np.logical_and.reduce(list(held.values()))
    for sender, mask in held.items():
        rows = np.flatnonzero(mask & unsent)
        unsent &= ~mask
        for start in range(0, len(rows), _ROWS_PER_MESSAGE):
            part = rows[start : start + _ROWS_PER_MESSAGE]
            sent = processes.gather(store.read(keys[part]) if processes.rank == sender else None)
            if own is not None and (new := ~own[part]).any():
                store.add(keys[part][new], np.asarray(sent[sender])[new])
