"""The processes of one run, as `accelerate launch` started them."""

import atexit
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

import numpy as np
import torch

# transformers imports this too. Imported after the group is made, it would keep the group as a
# default argument, and closing the group would not stop its threads.
import torch.distributed.nn

from syntactic_anomalies.core.errors import BrokenModel, InputError
from syntactic_anomalies.models.compute.devices import cpu_requested, default_device

Item = TypeVar("Item")
Result = TypeVar("Result")

# Two devices of one kind differ by no more than rounding.
_TOLERANCE = 0.02


@dataclass(frozen=True)
class ProcessGroup:
    device: torch.device
    rank: int = 0
    size: int = 1

    @classmethod
    def alone(cls) -> "ProcessGroup":
        """This process only, even inside someone else's distributed job."""
        return cls(default_device())

    @classmethod
    def launched(cls, accelerator: Any = None) -> "ProcessGroup":
        """The processes of an `Accelerator`, or else all that the launcher started."""
        from accelerate import PartialState

        # The timeout is how long a process that has finished its share waits for the slowest.
        state = accelerator or PartialState(cpu=cpu_requested(), timeout=timedelta(days=1))
        started = int(os.environ.get("WORLD_SIZE", "1"))
        if started != state.num_processes:
            raise InputError(
                f"{started} processes were started but did not find each other, so each would "
                "repeat the whole run. Without GPUs, set ACCELERATE_USE_CPU=true."
            )
        _close_at_exit()
        return cls(state.device, state.process_index, state.num_processes)

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def share(self, items: Sequence[Item]) -> Sequence[Item]:
        return items[self.rank :: self.size]

    def gather(self, value: Result) -> list[Result]:
        """Every process's value, by rank. All must call it, and each waits for the others."""
        if self.size == 1:
            return [value]
        from accelerate.utils import gather_object

        return gather_object([value])

    def wait(self) -> None:
        self.gather(None)

    def on_main(self, work: Callable[[], Result]) -> Result:
        """Only the main process does `work`. All get its result, or its InputError."""
        outcome: Any = None
        try:
            if self.is_main:
                outcome = work()
        except InputError as error:
            outcome = error
        outcome = self.gather(outcome)[0]
        if isinstance(outcome, InputError):
            raise outcome
        return outcome

    def together(self, work: Callable[[], Result]) -> Result:
        """Each process does `work`. If one finds the model broken, all raise that error."""
        try:
            result = work()
        except BrokenModel as error:
            self.gather(str(error))
            raise
        if fault := next(filter(None, self.gather(None)), None):
            raise BrokenModel(fault)
        return result

    def check_same(self, values: Mapping[str, Any]) -> None:
        """`values` are by what to call them. All processes must call it, and all or none refuse."""
        first, *others = self.gather(dict(values))
        for rank, other in enumerate(others, start=1):
            for (name, ours), theirs in zip(first.items(), other.values(), strict=False):
                if not _is_same(ours, theirs):
                    raise InputError(
                        f"Processes 0 and {rank} differ in {name}, so their results cannot be "
                        "joined. Give every machine the same command, the same copy of the data "
                        "and of each model, and the same kind of device and versions of the "
                        "libraries."
                    )

    def map(
        self, work: Callable[[Sequence[Item]], Sequence[Result]], items: Sequence[Item]
    ) -> list[Result]:
        """Each process does `work` on its share, which may be empty, and gets all the results."""
        results: list[Any] = [None] * len(items)
        for rank, part in enumerate(self.gather(list(work(self.share(items))))):
            results[rank :: self.size] = part
        return results


def _is_same(ours: Any, theirs: Any) -> bool:
    if not isinstance(ours, np.ndarray):
        return bool(ours == theirs)
    if ours.shape != theirs.shape:
        return False
    return not np.linalg.norm(ours - theirs) > _TOLERANCE * np.linalg.norm(ours)


@contextmanager
def exiting_without_waiting_on_failure() -> Iterator[None]:
    """Wrap each public call that processes make together.

    Under NCCL, closing the group waits for the others, which are waiting for this process. If it
    just exits, the launcher stops them.
    """
    try:
        yield
    except BaseException:
        atexit.unregister(_close_group)
        raise
    _close_at_exit()


def _close_at_exit() -> None:
    atexit.unregister(_close_group)
    atexit.register(_close_group)


def _close_group() -> None:
    """Left running, the group's threads can abort a finished process as Python shuts down."""
    has_crashed = hasattr(sys, "last_value")  # Python sets it for an uncaught exception.
    if not has_crashed and torch.distributed.is_available() and torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
