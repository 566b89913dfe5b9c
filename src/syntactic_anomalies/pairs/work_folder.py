"""Where a build keeps what does not fit in memory, and the parses that let it resume."""

import errno
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.folders import locked
from syntactic_anomalies.pairs.parse_cache import ParseCache


class WorkFolder(NamedTuple):
    database: sqlite3.Connection
    """Empty at the start of every build, a resumed one too."""
    parses: ParseCache


@contextmanager
def work_folder(out: Path) -> Iterator[WorkFolder]:
    """A hidden folder beside `out`. It stays only if the build stops after it began to parse."""
    folder = out.resolve().with_name(f".{out.resolve().name}.build")
    scratch, parses = folder / "scratch.sqlite", ParseCache(folder)
    with locked(folder, named=out):
        folder.mkdir(exist_ok=True)
        scratch.unlink(missing_ok=True)
        if parses.holds_any():
            progress.tell(f"Resuming: what an earlier build parsed is read from {folder}.")
        is_done = False
        try:
            with _scratch_database(scratch) as database:
                yield WorkFolder(database, parses)
            is_done = True
        finally:
            scratch.unlink(missing_ok=True)
            if is_done or not parses.holds_any():
                shutil.rmtree(folder, ignore_errors=True)
            else:
                progress.tell(f"The parses so far are kept in {folder}, for the next build.")


@contextmanager
def _scratch_database(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        # The folder's lock is enough, and SQLite's own fail on some cluster file systems.
        with closing(sqlite3.connect(f"{path.as_uri()}?nolock=1", uri=True)) as database:
            database.executescript(
                "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -65536;"
                "PRAGMA secure_delete = OFF;"
            )
            yield database
    except sqlite3.OperationalError as error:
        code = errno.ENOSPC if error.sqlite_errorcode == sqlite3.SQLITE_FULL else errno.EIO
        raise OSError(code, str(error)) from error
