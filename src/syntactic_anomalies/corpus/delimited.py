"""Cutting CSV and TSV into cells, where a misread quote would silently change the text."""

import csv
import io
import re
from typing import NamedTuple

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.known_formats import is_glue
from syntactic_anomalies.corpus.table import MAX_RECORD_CHARACTERS

_DELIMITERS = "\t,;|"
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*+)"')


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_empty(self) -> bool:
        return not any(cell.strip() for cell in self.cells)

    def fits(self, width: int) -> bool:
        """A stray delimiter adds a cell, and a stray line break leaves two short rows."""
        return len(self.cells) >= width and not any(cell.strip() for cell in self.cells[width:])


def find_delimiter(text: str) -> str:
    first_line = text.lstrip("\n ").split("\n", 1)[0][:10_000]
    if "\t" in first_line or not set(first_line) & set(_DELIMITERS):
        return "\t"  # With one column, commas are part of the text.
    try:
        return csv.Sniffer().sniff(first_line, _DELIMITERS).delimiter
    except csv.Error:
        return ","


def read_rows(text: str, delimiter: str, origin: str, *, keep_spaces: bool = False) -> list[Row]:
    """A blank line is no row, but a line of empty cells is one.

    With `keep_spaces`, a cell keeps its leading spaces, unless the first row has one after a
    delimiter.
    """
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_CHARACTERS))
    skips = not keep_spaces or f"{delimiter} " in text.lstrip().partition("\n")[0]
    if delimiter != "\t":
        return _quoted_rows(text, delimiter, origin, skips)
    # Spreadsheets quote tab-separated cells. Corpora do not, and are full of stray quotes.
    lines = enumerate(text.split("\n"), start=1)
    literal = [Row(number, line.split("\t")) for number, line in lines if line.strip(" ")]
    if '"' not in text:
        return literal
    try:
        quoted = _quoted_rows(text, delimiter, origin, skips)
    except InputError:
        return literal
    first = next(row.cells for row in literal if not row.is_empty)
    follows_quoting = all(_follows_quoting(cell) for row in literal for cell in row.cells)
    if follows_quoting and (len(quoted) == len(literal) or len(first) == 1):
        return quoted
    return quoted if not is_glue(first) and _misfits(quoted) < _misfits(literal) else literal


def _misfits(rows: list[Row]) -> int:
    filled = [row for row in rows if not row.is_empty]
    return sum(not row.fits(len(filled[0].cells)) for row in filled)


def _quoted_rows(text: str, delimiter: str, origin: str, skips: bool) -> list[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=skips)
    lines = text.split("\n")
    rows: list[Row] = []
    line = 1
    try:
        for cells in reader:
            if lines[line - 1].strip(" "):
                rows.append(Row(line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{origin}, line {line}: {error}. The usual cause is a stray quote: a cell that starts "
            'with " must be quoted whole, with the quotes inside it doubled.'
        ) from error
    for line, cells in rows:
        if _swallows_rows(cells, delimiter):
            raise InputError(
                f"{origin}, line {line}: a quote opens here and closes several rows later. "
                "If it is a stray one, remove it, or quote the cell and double it."
            )
    return rows


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether every line of a record that spans lines would be a whole row by itself."""
    if len(cells) < 2 or not any("\n" in cell for cell in cells):
        return False
    lines = [line for line in delimiter.join(cells).split("\n") if line]
    return len(lines) > 1 and all(line.count(delimiter) == len(cells) - 1 for line in lines)


def _follows_quoting(cell: str) -> bool:
    """False for a cell such as `"Go," she said.`, which no spreadsheet writes."""
    closed = _QUOTED_CELL.match(cell)
    return closed is None or closed.end() == len(cell)
