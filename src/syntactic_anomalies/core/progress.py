"""Progress bars and messages. They go to stderr, unless the command line sets its own listener."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Protocol

from syntactic_anomalies.core.safe_text import printable

Advance = Callable[[int], None]


class Listener(Protocol):
    def step(self, description: str, total: int | None) -> AbstractContextManager[Advance]: ...

    def tell(self, message: str, *, always: bool = False) -> None: ...


class _PythonListener:
    """tqdm bars, which obey the switches of datasets and huggingface_hub."""

    @contextmanager
    def step(self, description: str, total: int | None) -> Iterator[Advance]:
        from tqdm.auto import tqdm

        with tqdm(desc=description, total=total, leave=False, disable=_bars_are_off()) as bar:
            yield bar.update

    def tell(self, message: str, *, always: bool = False) -> None:
        from tqdm.auto import tqdm

        if is_main_process() and (always or not _bars_are_off()):
            tqdm.write(message, file=sys.stderr)


def is_main_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def _bars_are_off() -> bool:
    from huggingface_hub.utils import are_progress_bars_disabled

    # Importing datasets takes a second, and a caller who has turned its bars off has imported it.
    datasets = sys.modules.get("datasets")
    off_in_datasets = datasets is not None and datasets.are_progress_bars_disabled()
    return off_in_datasets or are_progress_bars_disabled() or not is_main_process()


_DEFAULT: Listener = _PythonListener()
_listener: ContextVar[Listener] = ContextVar("listener", default=_DEFAULT)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def step(description: str, total: int | None) -> Iterator[Advance]:
    """Yield a function to call with each amount of work done. None is an unknown total."""
    if total == 0:
        yield lambda amount: None
    else:
        with _listener.get().step(printable(description), total) as advance:
            yield advance


def tell(message: str, *, always: bool = False) -> None:
    """`always` shows the message even where progress bars are turned off."""
    _listener.get().tell(printable(message), always=always)
