"""Cutting CSV and TSV into cells, where a misread quote would silently change the text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.known_formats import is_glue
from syntactic_anomalies.corpus.table import MAX_RECORD_CHARACTERS
from syntactic_anomalies.corpus.text_blocks import Block, end_of_lines, recut

_DELIMITERS = "\t,;|"
# A cell of words: it has letters and no digit, and is not a missing value such as NA.
_WORDS = re.compile(r"(?! *(?:n/?a|nan|none|null) *$)\D*[^\W\d]{2}\D*", re.I)
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*+)"')


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_empty(self) -> bool:
        return not any(map(str.strip, self.cells))

    def fits(self, width: int) -> bool:
        """Whether it has this many cells, not counting empty ones beyond them."""
        return len(self.cells) >= width and not any(map(str.strip, self.cells[width:]))


def find_delimiter(text: str) -> str:
    first_line = text.lstrip("\n ").split("\n", 1)[0][:10_000]
    if "\t" in first_line or not set(first_line) & set(_DELIMITERS):
        return "\t"  # With one column, commas are part of the text.
    try:
        return csv.Sniffer().sniff(first_line, _DELIMITERS).delimiter
    except csv.Error:
        return ","


class Dialect(NamedTuple):
    delimiter: str
    skips_spaces: bool
    """Whether a cell loses its leading spaces."""

    def reader(self, text: str, *, strict: bool) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_CHARACTERS))
        return csv.reader(
            io.StringIO(text),
            strict=strict,
            delimiter=self.delimiter,
            skipinitialspace=self.skips_spaces,
        )


def read_rows(blocks: Iterable[Block], dialect: Dialect, origin: str) -> Iterator[list[Row]]:
    """The rows of each block. A blank line is no row, but a line of empty cells is one."""
    first: list[str] = []
    may_quote, was_quoted = True, False
    for block in recut(blocks, partial(_end_of_rows, dialect=dialect), origin):
        if dialect.delimiter == "\t":
            rows = _literal_rows(block)
            if may_quote and '"' in block.text:
                quoted = _quoted_tab_rows(block, dialect, origin, rows, first)
                if quoted is None and was_quoted:
                    raise InputError(_late_stray_quote(rows, origin))
                was_quoted = was_quoted or quoted not in (None, rows)
                rows, may_quote = quoted or rows, quoted is not None
        else:
            rows = _quoted_rows(block, dialect, origin)
        first = first or next((row.cells for row in rows if not row.is_empty), [])
        yield rows


def _late_stray_quote(rows: list[Row], origin: str) -> str:
    opened = [(line, cell) for line, cells in rows for cell in cells if cell.startswith('"')]
    line = next((line for line, cell in opened if not _QUOTED_CELL.fullmatch(cell)), rows[0].line)
    return (
        f"{origin}, line {line}: a quote here is part of the text, but far earlier ones were read "
        "as a spreadsheet's quoting. If no cell is quoted, move this line up to be the first row "
        "of data. Otherwise quote its cell, and double the quotes inside."
    )


def _end_of_rows(text: str, dialect: Dialect) -> int:
    """Where the last row starts, since a quoted cell may go on in the next block."""
    if '"' not in text:
        return end_of_lines(text)
    reader, starts = dialect.reader(text, strict=False), [0]
    try:
        starts += [reader.line_num for _ in reader]
    except csv.Error:
        return end_of_lines(text)  # No cell is that long, so the quote is a stray one.
    return len(text) - len(text.split("\n", starts[-2])[-1])


def _literal_rows(block: Block) -> list[Row]:
    lines = enumerate(block.text.split("\n"), block.line)
    return [Row(number, line.split("\t")) for number, line in lines if line.strip(" ")]


def _quoted_tab_rows(
    block: Block, dialect: Dialect, origin: str, literal: list[Row], first: list[str]
) -> list[Row] | None:
    """Spreadsheets quote tab-separated cells. Corpora have stray quotes, and give None.

    `first` is the first row of the file, if an earlier block had it.
    """
    try:
        quoted = _quoted_rows(block, dialect, origin)
    except InputError:
        return None
    top = first or next(row.cells for row in literal if not row.is_empty)
    cells = (cell for row in literal for cell in row.cells if cell.startswith('"'))
    if all(map(_follows_quoting, cells)) and (len(quoted) == len(literal) or len(top) == 1):
        return quoted
    fits_better = _misfits(quoted, len(first)) < _misfits(literal, len(first))
    return quoted if fits_better and not is_glue(top) else None


def _misfits(rows: list[Row], width: int) -> int:
    filled = [row for row in rows if not row.is_empty]
    return sum(not row.fits(width or len(filled[0].cells)) for row in filled)


def _quoted_rows(block: Block, dialect: Dialect, origin: str) -> list[Row]:
    reader, lines = dialect.reader(block.text, strict=True), block.text.split("\n")
    rows: list[Row] = []
    line = block.line
    try:
        for cells in reader:
            if lines[line - block.line].strip(" "):
                rows.append(Row(line, cells))
            line = block.line + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"{origin}, line {line}: {error}. The usual cause is a stray quote: a cell that starts "
            'with " must be quoted whole, with the quotes inside it doubled.'
        ) from error
    for line, cells in rows:
        if _swallows_rows(cells, dialect.delimiter):
            raise InputError(
                f"{origin}, line {line}: a quote opens here and closes several rows later. "
                "If it is a stray one, remove it, or quote the cell and double it. If the cell "
                "does span lines, save the table as JSON Lines."
            )
    return rows


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether every line of a record that spans lines would be a whole row by itself."""
    if len(cells) < 2 or "\n" not in "".join(cells):
        return False
    lines = [line for line in delimiter.join(cells).split("\n") if line]
    if len(lines) < 2 or any(line.count(delimiter) != len(cells) - 1 for line in lines):
        return False
    # Under a number, words are the rest of a text that happens to hold the delimiter.
    columns = zip(*(line.split(delimiter) for line in lines), strict=True)
    return not any(
        any(map(str.isdigit, column)) and any(map(_WORDS.fullmatch, column)) for column in columns
    )


def _follows_quoting(cell: str) -> bool:
    """False for a cell such as `"Go," she said.`, which no spreadsheet writes."""
    closed = _QUOTED_CELL.match(cell)
    return closed is None or closed.end() == len(cell)
