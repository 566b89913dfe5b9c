"""Writing CSV that a spreadsheet opens as text and numbers, never as formulas."""

import csv
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from syntactic_anomalies.core.printable import printable

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_csv(file: TextIO, rows: Iterable[Sequence[object]]) -> None:
    # Quoting all text keeps a semicolon or tab in it from starting a cell in other locales.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([escape_formula(cell) for cell in row] for row in rows)


def escape_formula(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if not isinstance(cell, str):
        return cell
    return "'" * cell.lstrip().startswith(_FORMULA_STARTS) + printable(cell)
