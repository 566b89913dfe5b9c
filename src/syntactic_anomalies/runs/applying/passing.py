"""`--passing`: a copy of the records in which no sentence was flagged."""

import gzip
import os
import re
import secrets
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO

from syntactic_anomalies.core.arguments import as_sentences
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike, explaining_write_failures
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.corpus.files import has_known_ending
from syntactic_anomalies.corpus.originals import Layout
from syntactic_anomalies.corpus.sources import can_be_read_again, files_of, stream_tables
from syntactic_anomalies.corpus.text import SURROGATE
from syntactic_anomalies.corpus.text_blocks import unzipped
from syntactic_anomalies.runs.applying.user_text import Batch

_NO_LINES = (
    "Save it as JSON Lines, with one object a line, and score that file. Or leave out --passing, "
    "and filter it by the `record` of each flagged sentence."
)


class PassingWriter:
    """Call it with each batch in order, and with whether each of its sentences passes."""

    def __init__(self, target: Path, out: IO[str]) -> None:
        self.read = 0
        """The records that had sentences."""
        self.written = 0
        self._target, self._out = target, out
        self._first: tuple[Layout, str] | None = None

    def __call__(self, batch: Batch, passes: Sequence[bool]) -> None:
        if len(passes) != len(batch.sentences):
            raise ValueError(f"{len(passes)} verdicts for {len(batch.sentences)} sentences.")
        verdicts = iter(passes)
        with explaining_write_failures(self._target):
            for record in batch.records:
                layout = self.check_layout(record.layout, record.origin)
                if not self.read:
                    self._out.write(layout.header)
                self.read += 1
                # The list takes all of the record's verdicts, where `all` would stop early.
                if all(list(islice(verdicts, len(record.sentences)))):
                    self._write(record.original, layout)

    def check(self, batch: Batch) -> None:
        """Call it before scoring a batch, since only reading a pipe shows its layout."""
        for record in batch.records:
            self.check_layout(record.layout, record.origin)

    def check_layout(self, layout: Layout | None, origin: str) -> Layout:
        if layout is None:
            raise InputError(
                f"--passing copies lines, and the records of {origin} are not lines, as it is "
                f"Parquet, CoNLL-U or one JSON array. {_NO_LINES}"
            )
        if self._first is None:
            _check_ending(self._target, layout, origin)
            self._first = layout, origin
        elif layout != self._first[0]:
            raise InputError(
                f"--passing writes one file, but {self._first[1]} and {origin} differ in their "
                "format or columns. Score each of them by itself."
            )
        return layout

    def _write(self, original: str, layout: Layout) -> None:
        if layout.kind == "paragraphs" and self.written:
            self._out.write("\r\n" if "\r\n" in original else "\r" if "\r" in original else "\n")
        self._out.write(original if original.endswith(("\n", "\r")) else original + "\n")
        self.written += 1


@contextmanager
def passing_writer(
    target: PathLike, file: PathLike | Sequence[str], options: ReadOptions | None = None
) -> Iterator[PassingWriter]:
    """The target appears only once the block ends well.

    Given the `options` that `file` is read with, it checks the layout of every file on entry.
    """
    if os.fspath(target) in ("", "-") or os.fspath(target).endswith(("/", os.sep)):
        raise InputError(f"--passing takes the name of a new file, not {os.fspath(target)!r}.")
    path = Path(target).expanduser()
    with explaining_write_failures(path):
        _check_place(path, file)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name[:50]}.{secrets.token_hex(4)}.unfinished")
        out = _create(draft, is_packed=unzipped(path) != path)
    try:
        writer = PassingWriter(path, out)
        _check_source(writer, file, options)
        yield writer
        with explaining_write_failures(path):
            out.close()
    except BaseException:
        with suppress(OSError):
            out.close()
        draft.unlink(missing_ok=True)
        raise
    if os.path.lexists(path):
        raise InputError(
            f"{path} appeared during the run and is left alone. The passing records are in {draft}."
        )
    with explaining_write_failures(path):
        draft.rename(path)


def _create(path: Path, *, is_packed: bool) -> IO[str]:
    if is_packed:
        return gzip.open(path, "xt", encoding="utf-8", newline="")
    return path.open("x", encoding="utf-8", newline="")


def _check_place(target: Path, file: PathLike | Sequence[str]) -> None:
    if isinstance(file, str | os.PathLike):
        source = Path(file).expanduser().resolve()
        if target.resolve() == source:
            raise InputError(f"--passing {target} is the text that is read. Name a new file.")
        if source.is_dir() and target.resolve().is_relative_to(source):
            raise InputError(
                f"--passing {target} is inside the folder that is read, so a later run would "
                "take it for part of the corpus. Name a file outside it."
            )
    if os.path.lexists(target):
        raise InputError(f"--passing {target} exists, and is left alone. Name a new file.")


def _check_source(
    writer: PassingWriter, file: PathLike | Sequence[str], options: ReadOptions | None
) -> None:
    if not isinstance(file, str | os.PathLike):
        writer.check_layout(Layout("lines"), "the list")
        # An iterator would be used up.
        for number, text in enumerate(
            as_sentences(file if isinstance(file, Collection) else []), 1
        ):
            if re.search(r"[\r\n]", text.rstrip("\r\n")) or SURROGATE.search(text):
                raise InputError(
                    f"Sentence {number} holds a line break or a lone surrogate, so --passing "
                    "cannot write it as one line of UTF-8. Remove that character."
                )
    elif not (paths := files_of(file)):
        raise InputError(
            f"--passing copies lines, and {os.fspath(file)} is no file or folder here. If it is a "
            f"Hub dataset, it has no lines. {_NO_LINES}"
        )
    elif options and can_be_read_again(file):
        for stream in stream_tables(paths, options, with_originals=True):
            with closing(stream.batches):
                for table in islice(stream.batches, 1):
                    writer.check_layout(table.layout, table.origin)


def _check_ending(target: Path, layout: Layout, origin: str) -> None:
    """An ending that names no format, such as .en, fits any."""
    if layout.kind == "jsonl":
        name, endings = "JSON Lines", [".jsonl", ".ndjson"]
    elif layout.kind != "table":
        name, endings = "plain text", [".txt"]
    elif len(layout.columns) == 1:
        name, endings = "a table", [".csv", ".tsv"]
    elif layout.delimiter == "\t":
        name, endings = "a tab-separated table", [".tsv", ".txt"]
        if unzipped(Path(origin)).suffix.lower() == ".csv":  # Some programs name it so.
            endings.append(".csv")
    else:
        name, endings = "CSV", [".csv"]
    if has_known_ending(target) and unzipped(target).suffix.lower() not in endings:
        raise InputError(
            f"--passing {target} would hold {name}, as {origin} does. End its name in "
            f"{endings[0]} or {endings[0]}.gz."
        )
