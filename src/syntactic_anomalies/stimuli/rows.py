"""A table's cells as text and as numbers, and where each row stands."""

import re
import shlex
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from syntactic_anomalies.corpus.table import Table
from syntactic_anomalies.corpus.text import normalize
from syntactic_anomalies.pairs.kept_columns import cell_text

Key = TypeVar("Key", bound=Hashable)

PLACEHOLDER = re.compile(
    r"NA|N/A|n/a|#N/A|<NA>|nan|NaN|None|null|NULL|\\N|[-–—_]+|[∅Øø]|(?i:[<(\[](?:empty|none)[>)\]])"
)
"""What people and programs write in a cell that holds nothing."""
NUMBER = re.compile(r"[-+−]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][-+]?\d+)?")
_WHOLE = re.compile(r"([-+]?\d{1,18})(?:[.,]0{1,2})?")


class Rows:
    """Rows go by their places in the columns, from 0."""

    def __init__(self, table: Table, places: Sequence[str] = ()) -> None:
        # R writes a dot for a space in a header.
        undotted = {h.replace(".", "_"): h for h in table.columns if "." in h}
        self.table = replace(table, other_names=undotted | table.other_names)
        self.origin, self._places = table.origin, places
        self.records = table.records or range(1, len(table) + 1)
        self.columns = {h: list(map(cell_text, table.values(h))) for h in table.columns}
        self._texts: dict[str, list[str]] = {}

    def __len__(self) -> int:
        return len(self.table)

    def place(self, row: int) -> str:
        unit = "line" if self.table.is_plain_text and self.table.records else "row"
        return self._places[row] if self._places else f"{self.origin}, {unit} {self.records[row]}"

    def texts(self, header: str) -> list[str]:
        """A column as a model would read it, with "" for an empty cell."""
        if header not in self._texts:
            self._texts[header] = list(map(single_spaced, self.table.exact_texts(header)))
        return self._texts[header]

    def keys(self, headers: Sequence[str]) -> list[tuple[str, ...]]:
        """Each row's cells in these columns."""
        columns = list(map(self.texts, headers))
        return [tuple(column[row] for column in columns) for row in range(len(self))]

    def is_nested(self, header: str) -> bool:
        return any(isinstance(cell, list | dict | bytes) for cell in self.table.values(header))

    def holds_text(self, header: str) -> bool:
        """False for a column of numbers or lists, or an empty one."""
        if self.is_nested(header):
            return False
        cells = set(self.texts(header))
        return any(
            cell and not (NUMBER.fullmatch(cell) or PLACEHOLDER.fullmatch(cell)) for cell in cells
        )


def single_spaced(text: str) -> str:
    return " ".join(normalize(text).split())


def whole_number(cell: str) -> int | None:
    match = _WHOLE.fullmatch(cell)
    return int(match[1]) if match else None


def grouped(keys: Iterable[Key]) -> dict[Key, list[int]]:
    """The rows that have each key."""
    groups: dict[Key, list[int]] = {}
    for row, key in enumerate(keys):
        groups.setdefault(key, []).append(row)
    return groups


def nearly_all(facts: Iterable[object]) -> bool:
    truths = list(map(bool, facts))
    return sum(truths) >= 0.9 * len(truths) > 0


def spelt_out(option: str, headers: Iterable[str]) -> str:
    """A repeated option, ready to paste into a shell."""
    return " ".join(f"{option} {shlex.quote(header)}" for header in headers)
