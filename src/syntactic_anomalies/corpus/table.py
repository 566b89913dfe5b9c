"""One file or Hub split, and finding the columns that matter in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.text import normalize

MAX_RECORD_CHARACTERS = 1_000_000
TITLE_HINT = "If a title stands above the header, pass over it with --skip-lines."


@dataclass
class Table:
    name: str
    """The file's name without its endings, or the Hub split."""
    origin: str
    """What messages and cards call it."""
    columns: dict[str, Any]
    """Lists or Arrow arrays, by header."""
    class_names: dict[str, list[str]] = field(default_factory=dict)
    plain: bool = False
    """Running text, which has no header for --column to name."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def find(self, *names: str) -> str | None:
        """The header that matches the first of `names` to have a match, in any case or spacing."""
        for name in names:
            if name in self.columns:
                return name
            matches = [header for header in self.columns if _fold(header) == _fold(name)]
            if len(matches) > 1:
                raise InputError(f"{self.origin} has several columns like {name!r}: {matches}.")
            if matches:
                return matches[0]
        return None

    def require(self, *names: str) -> str:
        header = self.find(*names)
        if header is None:
            raise InputError(
                f"{self.origin} has no column {' or '.join(map(repr, names))}. "
                f"Its columns: {self._listing(list(self.columns))}. {TITLE_HINT}"
            )
        return header

    def values(self, header: str) -> list[Any]:
        """A column's cells. Class ids come as their names, and as None where negative."""
        column = self.columns[header]
        cells = column if isinstance(column, list) else column.to_pylist()
        if names := self.class_names.get(header):
            return [None if cell is None or cell < 0 else names[cell] for cell in cells]
        return cells

    def texts(self, header: str) -> list[str]:
        """A column as normalised text, with "" for an empty cell."""
        texts = []
        for row, cell in enumerate(self.values(header), start=1):
            if isinstance(cell, list | dict | bytes):
                raise InputError(
                    f"{self.origin}, row {row}: {header!r} holds {type(cell).__name__}, not text."
                )
            text = "" if cell is None or cell != cell else str(cell)  # NaN differs from itself.
            if len(text) > MAX_RECORD_CHARACTERS:
                raise InputError(
                    f"{self.origin}, row {row}: {len(text):,} characters is past the limit of "
                    f"{MAX_RECORD_CHARACTERS:,} for one record. Break it into paragraphs."
                )
            texts.append(normalize(text))
        return texts

    def text_columns(self, wanted: Sequence[str] = ()) -> list[str]:
        """The headers named by `wanted`, or else that of the only column of running text."""
        if self.plain:
            return list(self.columns)
        if wanted:
            return [self.require(name) for name in wanted]
        if len(self.columns) == 1:
            return list(self.columns)
        prose = self.prose_columns()
        if len(prose) == 1:
            return prose
        problem = "several text columns" if prose else "no column that looks like sentences"
        raise InputError(
            f"{self.origin} has {problem}: {self._listing(prose or list(self.columns))}. "
            "Name the one to read with --column."
        )

    def prose_columns(self) -> list[str]:
        return [header for header in self.columns if _is_prose(self.columns[header][:500])]

    @staticmethod
    def _listing(headers: list[str]) -> str:
        return ", ".join(repr(header[:40]) for header in headers[:20])


def _fold(header: str) -> str:
    return re.sub(r"[\s_-]", "", normalize(header)).casefold()


def _is_prose(column: Any) -> bool:
    cells = column if isinstance(column, list) else column.to_pylist()
    lengths = [len(cell.split(None, 3)) for cell in cells if isinstance(cell, str) and cell.strip()]
    return sum(length >= 3 for length in lengths) > len(lengths) / 2
