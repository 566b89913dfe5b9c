"""One file or Hub split, or a batch of its rows, and finding the columns that matter in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.corpus.damaged_trees import DamagedTrees
from syntactic_anomalies.corpus.originals import Layout
from syntactic_anomalies.corpus.text import (
    fold,
    is_missing,
    is_prose,
    is_statement,
    normalize,
    paragraphs,
)
from syntactic_anomalies.corpus.trees import Tree

MAX_RECORD_CHARACTERS = 1_000_000


def headers_by_role(entries: Sequence[str], roles: Sequence[str]) -> dict[str, str]:
    """From the values of --column ROLE=HEADER."""
    named: dict[str, str] = {}
    for entry in map(str, entries):
        role, equals, header = entry.partition("=")
        if not equals:
            raise InputError(f"Write --column ROLE=HEADER, as in {roles[0]}={entry}.")
        check_choice("column role", role := role.strip(), roles)
        if named.setdefault(role, header) != header:
            raise InputError(f"--column names two columns for {role}. Name one.")
    return named


@dataclass
class Table:
    name: str
    """The file's name without its endings, or the Hub split."""
    origin: str
    """What messages and cards call it."""
    columns: dict[str, Any]
    """Lists or Arrow arrays, by header."""
    class_names: dict[str, list[str]] = field(default_factory=dict)
    is_plain_text: bool = False
    """Running text, which has no header for --column to name."""
    trees: Sequence[Tree] | None = None
    """Each row's tree, if the file has them and they were asked for."""
    damaged_trees: DamagedTrees | None = None
    """Those of the whole file. A reader that stops early must have them reported."""
    records: Sequence[int] | None = None
    """Each row's number in its source, where that is not simply 1, 2, 3."""
    first_row: int = 1
    """Above 1 in a batch that is not the first of its source."""
    may_gain_columns: bool = False
    """In a batch of JSON records, since later ones may have more keys."""
    other_names: dict[str, str] = field(default_factory=dict)
    """More names for the headers: from a second header row, or a column's number."""
    doubtful: set[str] = field(default_factory=set)
    """The headers that look like data."""
    source: str = ""
    """The file's path, or the Hub id and config."""
    advice: str = ""
    """The option to name in an error, if the file seems to have a title or another format."""
    originals: Sequence[str] | None = None
    """Each row's lines as the file has them, if they were asked for and the format has lines."""
    layout: Layout | None = None
    """That of the originals."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @property
    def row_numbers(self) -> Sequence[int]:
        """Each row's number in its source."""
        return self.records or range(self.first_row, self.first_row + len(self))

    def head(self, count: int) -> "Table":
        return replace(self, columns={header: c[:count] for header, c in self.columns.items()})

    def find(self, *names: str) -> str | None:
        """The header that matches the first of `names` to have a match, in any case or spacing."""
        for name in names:
            if name in self.columns:
                return name
            matches = [header for header in self.columns if fold(header) == fold(name)]
            if len(matches) > 1:
                raise InputError(f"{self.origin} has several columns like {name!r}: {matches}.")
            matches += [h for other, h in self.other_names.items() if fold(other) == fold(name)]
            if matches:
                return matches[0]
        return None

    def names_of(self, header: str) -> list[str]:
        return [header, *(name for name, named in self.other_names.items() if named == header)]

    def require(self, *names: str, otherwise: str = "") -> str:
        """Like `find`. `otherwise` is the advice to give if the file's layout is not the cause."""
        if header := self.find(*names):
            return header
        advice = self.advice
        if not advice and self.doubtful:
            advice = "Its first row looks like data. Add a row of column names above it."
        columns = "It is plain text." if self.is_plain_text else f"Its columns: {self.listing()}."
        lacks = f"{self.origin} has no column {' or '.join(map(repr, names))}"
        if self.may_gain_columns:
            raise InputError(
                f"{lacks} in its first {len(self):,} rows. {columns} If a later row has it, move "
                "that row up to be the first."
            )
        raise InputError(f"{lacks}. {columns} {advice or otherwise}".strip())

    def values(self, header: str) -> list[Any]:
        """A column's cells. Class ids come as their names, and as None where negative."""
        column = self.columns[header]
        cells = column if isinstance(column, list) else column.to_pylist()
        if names := self.class_names.get(header):
            return [None if cell is None or cell < 0 else names[cell] for cell in cells]
        return cells

    def texts(self, header: str) -> list[str]:
        """A column as normalised text, with "" for an empty cell."""
        return list(map(normalize, self.exact_texts(header)))

    def paragraphs(self, header: str) -> list[list[str]]:
        """Each cell's normalised paragraphs. The records of plain text have only one."""
        return [
            paragraphs(text)
            if not self.is_plain_text and ("\n" in text or "\r" in text)
            else [normalize(text)]
            for text in self.exact_texts(header)
        ]

    def exact_texts(self, header: str) -> list[str]:
        cells, texts = self.values(header), []
        if set(map(type, cells)) == {str} and max(map(len, cells)) <= MAX_RECORD_CHARACTERS:
            return list(cells)
        for row, cell in enumerate(cells, self.first_row):
            if isinstance(cell, str):
                text = cell
            elif isinstance(cell, list | dict | bytes):
                raise InputError(
                    f"{self.origin}, row {row}: {header!r} holds {type(cell).__name__}, not text."
                )
            else:
                text = "" if is_missing(cell) else str(cell)
            if len(text) > MAX_RECORD_CHARACTERS:
                raise InputError(
                    f"{self.origin}, row {row}: {len(text):,} characters is past the limit of "
                    f"{MAX_RECORD_CHARACTERS:,} for one record. Break it into paragraphs."
                )
            texts.append(text)
        return texts

    def text_columns(self, wanted: Sequence[str] = ()) -> list[str]:
        """The headers named by `wanted`, or else that of the only column of running text."""
        if self.is_plain_text:
            # --column serves every source, so plain text ignores it unless it is really a table.
            first = re.split("[,;|]", "".join(self.first_cells("text")[:1]))
            if len(first) > 1 and {fold(c.strip('"')) for c in first} & set(map(fold, wanted)):
                raise InputError(
                    f"{self.origin} was read as plain text, and its first line has the name that "
                    "--column gives. To read it as a table, pass --format csv."
                )
            return list(self.columns)
        if wanted:
            return [self.require(name) for name in wanted]
        prose = list(self.columns) if len(self.columns) == 1 else self.prose_columns()
        if doubted := [header for header in prose if header in self.doubtful]:
            start = "a sentence" if doubted[0].endswith("?") or is_statement(doubted[0]) else "text"
            advice = self.advice or "If it has no header, pass --header-rows 0."
            advice += " If that line does name the columns, pass --header-rows 1."
            raise InputError(f"{self.origin} starts with {start}, not with column names. {advice}")
        if len(prose) == 1:
            return prose
        problem = "several text columns" if prose else "no column that looks like sentences"
        raise InputError(
            f"{self.origin} has {problem}: {self.listing(prose)}. "
            "Name the one to read with --column."
        )

    def prose_columns(self) -> list[str]:
        texts = (header for header in self.columns if header not in self.class_names)
        return [header for header in texts if is_prose(self.first_cells(header))]

    def first_cells(self, header: str) -> list[Any]:
        """Enough of a column to tell what it holds."""
        return replace(self, columns={header: self.columns[header][:500]}).values(header)

    def listing(self, headers: Sequence[str] = ()) -> str:
        return ", ".join(repr(header[:40]) for header in list(headers or self.columns)[:20])
