"""The terminal: progress and messages on stderr, results on stdout."""

import sys
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress

import typer
from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn
from rich.table import Table
from rich.text import Text

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError, InputWarning
from syntactic_anomalies.core.remarks import Remarks
from syntactic_anomalies.core.safe_text import printable

_LOG_SECONDS = 30


def say(message: str, *, err: bool = False) -> None:
    """Print text as it is, but for control characters, which a terminal would obey."""
    with nullcontext() if err else writing_output():
        typer.echo(printable(message), err=err)


@contextmanager
def writing_output() -> Iterator[None]:
    """Standard output may be a file, on a disk that is full."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        raise  # The reader has had enough, as `head` does, and Typer exits quietly.
    except OSError as error:
        # Python flushes once more as it exits, which would fail again with a traceback.
        with suppress(OSError):
            sys.stdout.close()
        raise InputError(
            f"Could not write the output, so it is incomplete: {error.strerror}. "
            "Free some space, or send it elsewhere."
        ) from error


def show_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in header:
        table.add_column(Text(printable(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    say(f"\n{title}")
    with writing_output():
        Console(width=None if sys.stdout.isatty() else 200).print(table)


class _TerminalListener:
    def __init__(self) -> None:
        self._announced: set[str] = set()

    def tell(self, message: str, *, always: bool = False) -> None:
        if progress.is_main_process():
            say(message, err=True)

    @contextmanager
    def step(self, description: str, total: int | None) -> Iterator[progress.Advance]:
        if sys.stderr.isatty() and progress.is_main_process():
            label = TextColumn("{task.description}", markup=False)
            columns = [label, *Progress.get_default_columns()[1:], MofNCompleteColumn()]
            with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
                task = bar.add_task(description, total=total)
                yield lambda amount: bar.advance(task, amount)
            return
        # A log file gets a line now and then, not a bar. A step that recurs is named once.
        done, last = 0, time.monotonic()

        def advance(amount: int) -> None:
            nonlocal done, last
            done += amount
            if time.monotonic() - last > _LOG_SECONDS:
                last = time.monotonic()
                self.tell(f"{description}: {done:,}" + (f" of {total:,}" if total else ""))

        if description not in self._announced:
            self._announced.add(description)
            self.tell(f"{description} ({total:,})" if total else description)
        yield advance


@contextmanager
def explaining_failures() -> Iterator[None]:
    """Show progress and warnings, and turn what the user can mend into one message."""
    listener = _TerminalListener()
    try:
        with progress.listening(listener), warnings.catch_warnings(), Remarks():
            warnings.simplefilter("always", InputWarning)
            warnings.showwarning = lambda message, *_, **__: listener.tell(f"Warning: {message}")
            yield
    except InputError as error:
        say(f"Error: {error}", err=True)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
