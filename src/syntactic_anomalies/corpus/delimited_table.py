"""From the rows of a CSV or TSV file to named columns."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.delimited import Dialect, Row, find_delimiter, read_rows
from syntactic_anomalies.corpus.headers import header_doubts, may_be_second_header
from syntactic_anomalies.corpus.known_formats import (
    CLAMS,
    HEADERLESS,
    UNLABELLED_CLIMP,
    Cells,
    glue_row,
    is_glue,
)
from syntactic_anomalies.corpus.layout_advice import has_delimiters
from syntactic_anomalies.corpus.originals import Layout, OriginalLines
from syntactic_anomalies.corpus.table import Table
from syntactic_anomalies.corpus.text_blocks import Block

# Rows may be so long that a block holds too few of them to tell the header from.
_ROWS_FOR_HEADER = 10


def read_table(
    blocks: Iterator[Block],
    name: str,
    origin: str,
    format: str,
    header_rows: int | None,
    *,
    of_pairs: bool = False,
    keep_spaces: bool = False,
    kept: OriginalLines | None = None,
) -> Iterator[Table]:
    """A table for each block. The first block settles the columns.

    `format` is csv, tsv, glue or a headerless one. With csv, the known ones are recognised.
    """
    head = next(blocks)
    dialect = Dialect("\t" if format == "tsv" else find_delimiter(head.text), not keep_spaces)
    batches = read_rows(chain([head], blocks), dialect, origin)
    every_row: list[Row] = []
    while len(every_row) < _ROWS_FOR_HEADER and (batch := next(batches, None)) is not None:
        every_row += batch
    rows = [row for row in every_row if not row.is_empty]
    if not rows:
        raise InputError(f"{origin} holds only empty cells.")
    known = None if header_rows else _known_header(rows, format, origin, of_pairs)
    top = [] if known or header_rows == 0 else [_stripped(row) for row in rows[: header_rows or 1]]
    width = len(known or (top[0] if top else rows[0].cells))
    if top and is_glue(top[0]):
        width = top[0].index("gold_label") + 1
    elif format == "glue":
        raise InputError(f"{origin} lacks GLUE's label1 and gold_label columns. Drop --format.")

    def data_rows(filled: list[Row]) -> list[Row]:
        if top and is_glue(top[0]):
            filled = [Row(line, glue_row(cells, top[0])) for line, cells in filled]
        # Files that were joined end to end repeat their header.
        filled = [row for row in filled if not _repeats_header(row, top)]
        for row in filled:
            if len(row.cells) != width and not row.fits(width):
                raise InputError(
                    f"{origin}, line {row.line}: {len(row.cells)} cells, but line {rows[0].line} "
                    f"has {width}. A cell that holds {dialect.delimiter!r} or a line break needs "
                    "quotes."
                )
        return filled

    body = data_rows(rows[len(top) :])
    table = Table(name, origin, {})
    doubts = [False] * width
    if top and header_rows is None:
        below = [row.cells for row in body]
        doubts = header_doubts(top[0], below)[:width]
        if not any(doubts):
            _check_second_row(top[0], body, origin)
    if any(doubts) and (not body or _repeated(top[0])):
        raise InputError(
            f"{origin} starts with data, not with column names. If it has no header, pass "
            "--header-rows 0."
        )
    if top:
        _check_header(top, body, origin)
    header = [given or f"column {n}" for n, given in enumerate(known or _header(top, width), 1)]
    for index, column in enumerate(header):
        others = [names[index] for names in top if index < len(names)] or [str(index + 1)]
        table.other_names |= {other: column for other in others if other and other != column}
        if doubts[index]:
            table.doubtful.add(column)
    header_end = rows[len(top) - 1].line if top else 0
    if kept:
        names = "".join(_originals(rows[: len(top)], kept))
        table.layout = Layout("table", dialect.delimiter, tuple(header), names)
    counter = count(1)

    def table_of(batch: list[Row], body: list[Row]) -> Table:
        """Empty rows and repeated headers are counted too, as a spreadsheet shows them."""
        numbers = {row.line: next(counter) for row in batch if row.line > header_end}
        return replace(
            table,
            columns=_columns(header, body),
            records=[numbers[row.line] for row in body],
            originals=_originals(body, kept) if kept else None,
        )

    yield table_of(every_row, body)
    for batch in batches:
        yield table_of(batch, data_rows([row for row in batch if not row.is_empty]))


def _originals(rows: list[Row], kept: OriginalLines) -> list[str]:
    return [kept.take(row.line, "".join(row.cells)) for row in rows]


def _columns(header: Cells, body: list[Row]) -> dict[str, Cells]:
    return {column: [row.cells[index] for row in body] for index, column in enumerate(header)}


def _stripped(row: Row) -> Cells:
    return [cell.strip() for cell in row.cells]


def _repeats_header(row: Row, top: list[Cells]) -> bool:
    if not top or top[0][0].lower() not in row.cells[0].lower():
        return False
    if [name.lower() for name in top[0]] == ["word"]:
        return False  # A list of words may well hold that one.
    cells = [row.cells[0].removeprefix("\ufeff").strip(), *_stripped(row)[1:]]
    return list(map(str.lower, cells)) == list(map(str.lower, top[0]))


def _known_header(rows: list[Row], format: str, origin: str, of_pairs: bool) -> Cells | None:
    cells = list(map(_stripped, rows))
    width = len(cells[0])
    while width > 1 and not any(cell for row in cells for cell in row[width - 1 :]):
        width -= 1  # A spreadsheet's trailing delimiters.
    if format in HEADERLESS:
        if header := HEADERLESS[format].header(width):
            return header
        raise InputError(f"{origin} has {width} columns, so it is not a {format} file.")
    formats = [*HEADERLESS.values(), *((CLAMS, UNLABELLED_CLIMP) if of_pairs else ())]
    headers = (known.header(width) for known in formats if known.fits(cells))
    return next(filter(None, headers), None)


def _check_second_row(first: Cells, body: list[Row], origin: str) -> None:
    is_title = len(first) > 1 and not any(first[1:])
    if len(body) < 2 or is_title:
        return
    if may_be_second_header(first, _stripped(body[0])[: len(first)], [r.cells for r in body[1:]]):
        raise InputError(
            f"{origin}, line {body[0].line}: this may be a second row of column names. If it is, "
            "pass --header-rows 2, and if it is data, --header-rows 1."
        )


def _repeated(names: Cells) -> list[str]:
    return [name for name, times in Counter(names).items() if name and times > 1]


def _header(top: list[Cells], width: int) -> Cells:
    """Of several header rows, the one that names the most columns."""
    rows = [[*names, *[""] * width][:width] for names in top or [[]]]
    return max(rows, key=lambda names: (not _repeated(names), len(set(names) - {""})))


def _check_header(top: list[Cells], body: list[Row], origin: str) -> None:
    if not body:
        raise InputError(f"{origin} has a header and no rows.")
    header = _header(top, len(top[0]))
    lines = ["\t".join(row.cells) for row in body[-50:]]
    more_columns = any("\t" in line.rstrip() for line in lines) or has_delimiters(lines)
    if header[0] and not any(header[1:]) and more_columns:
        raise InputError(
            f"{origin} starts with a line of one cell, above rows of several. A table must start "
            "with the names of its columns."
        )
    if repeated := _repeated(header):
        raise InputError(f"{origin} has two columns named {repeated[0]!r}. Rename one.")
