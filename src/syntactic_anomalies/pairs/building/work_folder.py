"""Where a build keeps what does not fit in memory, and the parses that let it resume."""

import errno
import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.code import code_digest
from syntactic_anomalies.core.folders import locked
from syntactic_anomalies.core.hashing import digest

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc


Parse = Callable[["Language", Sequence[str]], list["Doc"]]


@dataclass(frozen=True)
class ParseCache:
    """It holds parses and not edits, so a rule that has changed meanwhile is applied afresh."""

    folder: Path

    def holds_any(self) -> bool:
        return any(self.folder.glob("*.spacy"))

    def docs(self, parse: Parse, parser: "Language", texts: Sequence[str]) -> list["Doc"]:
        from spacy.tokens import DocBin

        path = self.folder / f"{digest(_identity(parser), *texts)}.spacy"
        # A power cut may leave a file that is cut short.
        with suppress(FileNotFoundError, ValueError):
            return list(DocBin().from_bytes(path.read_bytes()).get_docs(parser.vocab))
        stored = DocBin(docs=parse(parser, texts))
        draft = path.with_suffix(f".{os.getpid()}")
        draft.write_bytes(stored.to_bytes())
        draft.replace(path)
        # A stored Doc lacks its tensor. A user's rule must see the same Doc, resumed or not.
        return list(stored.get_docs(parser.vocab))


@cache
def _identity(parser: "Language") -> str:
    """A pipeline in a folder may be trained again under the same name and version."""
    import spacy

    files = sorted(path for path in Path(parser.path).rglob("*") if "__pycache__" not in path.parts)
    stamps = [(path, path.stat().st_mtime_ns) for path in files if path.is_file()]
    return digest(spacy.about.__version__, code_digest(), *stamps)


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
