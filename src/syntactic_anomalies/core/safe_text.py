"""Keeping a user's text plain text, in a terminal and in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

# Control characters but for tab and line feed, and what neither XML nor UTF-8 can hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """The text with U+FFFD for whatever a terminal would obey or a file would refuse.

    A file name that is not UTF-8 reaches Python with such characters in it.
    """
    return _UNPRINTABLE.sub("\ufffd", text)


_FORMULA_STARTS = ("=", "+", "-", "@")
# A spreadsheet runs neither a number nor a sign alone, and R and pandas must read them as they are.
_HARMLESS = re.compile(r"[+-](?:[0-9]+[.,]?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|-+|[=+@]")


def write_csv(file: TextIO, rows: Iterable[Sequence[object]]) -> None:
    # Quoting all text keeps a semicolon or tab in it from starting a cell in other locales.
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerows([escape_formula(cell) for cell in row] for row in rows)


def escape_formula(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if not isinstance(cell, str):
        return cell
    return f"'{printable(cell)}" if is_formula(cell) else printable(cell)


def is_formula(text: str) -> bool:
    return text.lstrip().startswith(_FORMULA_STARTS) and not _HARMLESS.fullmatch(text)
