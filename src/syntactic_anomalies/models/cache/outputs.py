"""Running a model once on each distinct text, into the cache, and reading the numbers back."""

import hashlib
import json
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import groupby
from pathlib import Path
from threading import Lock
from typing import Any, Generic, TypeVar

import numpy as np
import torch

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.code import code_digest
from syntactic_anomalies.core.errors import BrokenModel, InputError, first_line
from syntactic_anomalies.core.folders import explaining_write_failures
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.paths import cache_folder
from syntactic_anomalies.models.cache.disk import SCRATCH
from syntactic_anomalies.models.cache.sharing import exchange, is_first_on_disk, shared_scratch
from syntactic_anomalies.models.cache.store import VectorStore, text_keys
from syntactic_anomalies.models.compute.batching import (
    MOST_WORKERS,
    across_cores,
    halving,
    plan_batches,
    threads_per_batch,
)
from syntactic_anomalies.models.compute.devices import is_out_of_memory
from syntactic_anomalies.models.compute.processes import ProcessGroup

Input = TypeVar("Input", str, tuple[str, str])
Output = TypeVar("Output", bound=Hashable)


class Extractor(ABC, Generic[Input, Output]):
    """Gives a row of numbers per text: sentence vectors, log-probabilities or label logits."""

    name: str
    outputs: list[Output]
    """What one pass gives. The cache stores each under its `str`."""
    fingerprint: str | None
    """Changes whenever the numbers would. None keeps them out of the cache."""
    details: dict[str, Any]
    """What a reader needs to repeat the run: revision, dtype, token limit."""
    thread_safe: bool = False
    """Whether several threads may call `extract` at once, after `set_up`."""
    is_per_token: bool = False
    """Whether each output is an object array, with a row of its own length for each text."""

    @abstractmethod
    def lengths(self, texts: Sequence[Input]) -> list[int]:
        """Each text's cost in tokens."""

    def plan(self, lengths: Sequence[int], device: torch.device) -> list[list[int]]:
        """The numbers of sorted texts, by batch. By default, a batch holds texts of one length."""
        return plan_batches(lengths, device)

    def cut_inputs(self, texts: Sequence[Input], reserved: int = 0) -> dict[Input, tuple[int, ...]]:
        """The texts that do not fit beside `reserved` more tokens, with the ids that are read."""
        return {}

    def set_up(self, text: Input) -> None:
        """Do what only the first call of `extract` does, before several threads call it."""
        self.extract([text])

    def pass_of(self, text: Input) -> Hashable:
        """Texts for which this is equal are read in one pass. They must sort side by side."""
        return text

    @abstractmethod
    def extract(self, batch: Sequence[Input]) -> list[np.ndarray]:
        """One [len(batch), width] array per output."""


# A cached number is reused only by the code that computed it: `models`, and all that it imports.
_PACKAGES = ("models", "pairs", "anomalies", "corpus", "core")
# The most work that a killed run loses, and the most vectors that wait in memory.
_FLUSH_SECONDS = 20
_FLUSH_BYTES = 128 * 2**20
_ROWS_PER_READ = 10_000

Extracted = tuple[np.ndarray, list[np.ndarray]]
"""The keys of some texts, and their rows of each output."""
Receiver = Callable[[Sequence[Input], list[np.ndarray]], None]
"""Takes a batch and its rows of each output."""


class StoredOutputs(Generic[Input, Output]):
    """One extractor's outputs in one folder."""

    def __init__(
        self, extractor: Extractor[Input, Output], folder: Path, processes: ProcessGroup
    ) -> None:
        self.extractor: Extractor[Input, Output] = extractor
        self._folder = folder
        self._processes = processes
        self._stores = {output: VectorStore(folder / str(output)) for output in extractor.outputs}
        self._widths: list[int] = []

    def read(self, output: Output, texts: Iterable[Input]) -> np.ndarray:
        return self.reader(output)(texts)

    def reader(self, output: Output) -> Callable[[Iterable[Input]], np.ndarray]:
        """`read` for one output. It does not keep the model in memory."""
        store = self._stores[output]
        return lambda texts: store.read(text_keys(texts))

    def content_hash(self, texts: Iterable[Input]) -> str:
        """A hash of every output for these texts, which must be stored."""
        distinct, hasher = sorted(set(texts)), hashlib.sha256()
        for output in self._stores:
            for start in range(0, len(distinct), _ROWS_PER_READ):
                hasher.update(self.read(output, distinct[start : start + _ROWS_PER_READ]).tobytes())
        return hasher.hexdigest()

    def lacks(self, texts: Iterable[Input]) -> bool:
        return bool(self._missing(list(texts)))

    def bytes_needed(self, texts: Iterable[Input]) -> int:
        distinct = sorted(set(texts))
        missing = self._missing(distinct)
        if not missing:
            return 0
        _, sample = next(halving(self._extract, [distinct[missing[0]]]))
        return len(missing) * sum(rows.nbytes + 8 for rows in sample)

    def ensure(self, texts: Iterable[Input]) -> None:
        """Compute whatever is not stored yet. All processes call it with the same texts."""
        distinct = sorted(set(texts))
        lengths = self.extractor.lengths(distinct)

        def batches(rows: list[int]) -> list[list[Input]]:
            runs = groupby(rows, key=lambda row: self.extractor.pass_of(distinct[row]))
            passes = [list(run) for _, run in runs]
            plan = self.extractor.plan([lengths[run[0]] for run in passes], self._processes.device)
            return [[distinct[row] for index in batch for row in passes[index]] for batch in plan]

        # All agree on the list before any writes. Otherwise a fast process's writes would change
        # what a slow one finds missing, and their shares would no longer cover it.
        lacking = self._processes.gather(self._missing(distinct))
        nowhere = sorted(set(lacking[0]).intersection(*lacking[1:]))
        self._processes.together(lambda: self._fill(self._processes.share(batches(nowhere))))
        if self._processes.size > 1 and any(lacking):
            self._exchange(text_keys(distinct))
            # A network disk can be slow to show one machine's new files to another.
            self._fill(batches(self._missing(distinct)))

    @contextmanager
    def receiving(self, texts: Iterable[Input]) -> Iterator[Receiver[Input]]:
        """For the outputs that a pass gives on its way to something else.

        It stores those of `texts` that are lacking. Several threads may call it at once.
        """
        distinct, lock = list(set(texts)), Lock()
        lacking = {distinct[row] for row in self._missing(distinct)}

        with self._writing() as write:

            def receive(batch: Sequence[Input], outputs: list[np.ndarray]) -> None:
                with lock:
                    if rows := [row for row, text in enumerate(batch) if text in lacking]:
                        lacking.difference_update(batch)
                        keys, outputs = self._checked(batch, outputs)
                        write((keys[rows], [each[rows] for each in outputs]))

            yield receive

    def _exchange(self, keys: np.ndarray) -> None:
        is_first = is_first_on_disk(self._folder, self._processes)
        for store in self._stores.values():
            exchange(store, keys, self._processes, is_first)
        if is_first:
            self._write_label()
        self._processes.wait()

    def _missing(self, texts: list[Input]) -> list[int]:
        keys = text_keys(texts)
        held = np.logical_and.reduce([store.holds(keys) for store in self._stores.values()])
        return np.flatnonzero(~held).tolist()

    def _fill(self, batches: Sequence[list[Input]]) -> None:
        step = progress.step(f"Encoding with {self.extractor.name}", sum(map(len, batches)))
        with step as advance, self._extracting(batches) as results, self._writing() as write:
            for keys, outputs in results:
                write((keys, outputs))
                advance(len(keys))

    @contextmanager
    def _writing(self) -> Iterator[Callable[[Extracted], None]]:
        """Rows wait in memory, so that the files are few."""
        pending: list[Extracted] = []
        size, deadline = 0, time.monotonic() + _FLUSH_SECONDS

        def write(extracted: Extracted) -> None:
            nonlocal pending, size, deadline
            pending.append(extracted)
            size += sum(row.nbytes for rows in extracted[1] for row in rows)
            if size > _FLUSH_BYTES or time.monotonic() > deadline:
                ready, pending = pending, []
                self._flush(ready)
                size, deadline = 0, time.monotonic() + _FLUSH_SECONDS

        try:
            yield write
        finally:
            self._flush(pending)

    def _extracting(
        self, batches: Sequence[list[Input]]
    ) -> AbstractContextManager[Iterator[Extracted]]:
        # Vectors must not depend on how much was left to do, and threads may change their rounding.
        workers = len(batches) if self.extractor.is_per_token else MOST_WORKERS
        is_parallel = self._processes.device.type == "cpu" and self.extractor.thread_safe
        if batches and workers > 1 and is_parallel:
            if not self._widths:
                self.extractor.set_up(batches[-1][0])
            return across_cores(self._extract, batches, threads=threads_per_batch(workers))
        return nullcontext(part for batch in batches for part in halving(self._extract, batch))

    def _extract(self, batch: Sequence[Input]) -> Extracted:
        name = self.extractor.name
        try:
            outputs = self.extractor.extract(batch)
        except (IndexError, RuntimeError, AssertionError) as error:
            if "own_code" not in self.extractor.details or is_out_of_memory(error):
                raise
            raise InputError(
                f"The code of {name} fails on texts such as {batch[-1]!r:.80} "
                f"({type(error).__name__}: {first_line(error)[:200]}). If they have more tokens "
                "than it reads, give its limit as max_position_embeddings in its config.json."
            ) from error
        return self._checked(batch, outputs)

    def _checked(self, batch: Sequence[Input], outputs: list[np.ndarray]) -> Extracted:
        name = self.extractor.name
        self._widths = self._widths or [rows.shape[-1] if rows.ndim else 0 for rows in outputs]
        for rows, width in zip(outputs, self._widths, strict=True):
            if self.extractor.is_per_token:
                rows = np.array([[row.sum()] for row in rows])  # One bad token spoils its sum.
            elif rows.shape != (len(batch), width) or not width:
                raise InputError(
                    f"{name} gave an array of shape {rows.shape} for {len(batch)} sentences. "
                    "It must give one vector per sentence, always of the same width."
                )
            if not (finite := np.isfinite(rows).all(axis=1)).all():
                fault = f"{name} gave NaN or infinity for {batch[int(finite.argmin())]!r:.80}."
                if self.extractor.details.get("dtype") == "float16":
                    fault += " The usual cause is float16 overflow: try --dtype float32."
                raise BrokenModel(fault)
        return text_keys(batch), outputs

    def _flush(self, extracted: list[Extracted]) -> None:
        if not extracted:
            return
        keys = np.concatenate([keys for keys, _ in extracted])
        for index, store in enumerate(self._stores.values()):
            store.add(keys, np.concatenate([outputs[index] for _, outputs in extracted]))
        self._write_label()

    def _write_label(self) -> None:
        with explaining_write_failures(self._folder):
            about = {"encoder": self.extractor.name} | self.extractor.details
            (self._folder / "encoder.json").write_text(json.dumps(about), encoding="utf-8")


@contextmanager
def open_outputs(
    extractor: Extractor[Input, Output],
    processes: ProcessGroup,
    *,
    cache: bool = True,
    keep: bool = True,
) -> Iterator[StoredOutputs[Input, Output]]:
    """The extractor's part of the cache, or else a scratch folder that is deleted afterwards.

    Without `keep`, the processes share the work as they do in the cache, but nothing stays.
    """
    root = cache_folder("vectors")
    # Popped, so that the block can free the model by deleting its own names for it.
    held = [extractor]
    del extractor
    if cache and held[0].fingerprint:
        own = root / f"v3-{digest(code_digest(*_PACKAGES), held[0].fingerprint)}"
        with nullcontext(own) if keep else shared_scratch(processes) as folder:
            yield StoredOutputs(held.pop(), folder, processes)
        return
    # The cache's disk was checked for room. The system's temporary folder may be small.
    if cache:
        with explaining_write_failures(root):
            root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=SCRATCH, dir=root if cache else None) as scratch:
        # No other process can see this folder, so each computes everything for itself.
        yield StoredOutputs(held.pop(), Path(scratch), ProcessGroup(processes.device))
