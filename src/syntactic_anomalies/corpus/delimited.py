"""CSV and TSV, where a misread quote or header would silently change the text."""

import csv
import io
import re
from collections import Counter

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.table import MAX_RECORD_CHARACTERS, TITLE_HINT

NumberedCells = tuple[int, list[str]]
"""A record's first line number, and its cells."""

_DELIMITERS = "\t,;|"
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*+)"')
_SENTENCE = re.compile(r"""\S+ \S+ \S.*[.!]["'”’)\]]*$""")


def read_delimited(text: str, origin: str) -> dict[str, list[str]]:
    """Columns by header. SentEval's and CoLA's files, which have none, get ours."""
    csv.field_size_limit(max(csv.field_size_limit(), 2 * MAX_RECORD_CHARACTERS))
    delimiter = _delimiter(text)
    rows = _tab_rows(text, origin) if delimiter == "\t" else _quoted_rows(text, delimiter, origin)
    if not rows:
        raise InputError(f"{origin} holds only empty cells.")
    header = _known_header([cells for _, cells in rows])
    if header is None:
        header = [cell.strip() for cell in rows.pop(0)[1]]
        _check_header(header, rows, origin)
    for line, cells in rows:
        # A stray delimiter adds a cell, and a stray line break leaves two short rows.
        if len(cells) < len(header) or any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{origin}, line {line}: {len(cells)} cells, but the header has {len(header)}. "
                f"A cell that holds {delimiter!r} or a line break needs quotes. {TITLE_HINT}"
            )
    return {
        name or f"column {index + 1}": [cells[index] for _, cells in rows]
        for index, name in enumerate(header)
    }


def _delimiter(text: str) -> str:
    first_line = text.lstrip("\n ").split("\n", 1)[0][:10_000]
    if "\t" in first_line or not set(first_line) & set(_DELIMITERS):
        return "\t"  # With one column, commas are part of the text.
    try:
        return csv.Sniffer().sniff(first_line, _DELIMITERS).delimiter
    except csv.Error:
        return ","


def _filled(rows: list[NumberedCells]) -> list[NumberedCells]:
    return [(line, cells) for line, cells in rows if any(cell.strip() for cell in cells)]


def _quoted_rows(text: str, delimiter: str, origin: str) -> list[NumberedCells]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=True)
    rows: list[NumberedCells] = []
    line = 1
    try:
        for cells in reader:
            rows.append((line, cells))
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
    return _filled(rows)


def _swallows_rows(cells: list[str], delimiter: str) -> bool:
    """Whether every line of a record that spans lines would be a whole row by itself."""
    if len(cells) < 2 or not any("\n" in cell for cell in cells):
        return False
    lines = [line for line in delimiter.join(cells).split("\n") if line]
    return len(lines) > 1 and all(line.count(delimiter) == len(cells) - 1 for line in lines)


def _tab_rows(text: str, origin: str) -> list[NumberedCells]:
    """Spreadsheets quote tab-separated cells. Corpora do not, and are full of stray quotes."""
    lines = _filled([(n, line.split("\t")) for n, line in enumerate(text.split("\n"), start=1)])
    cells = [cell for _, row in lines for cell in row]
    if len({len(row) for _, row in lines}) > 1 or all(map(_follows_quoting, cells)):
        try:
            return _quoted_rows(text, "\t", origin)
        except InputError:
            return lines
    return lines


def _follows_quoting(cell: str) -> bool:
    """False for a cell such as `"Go," she said.`, which no spreadsheet writes."""
    closed = _QUOTED_CELL.match(cell)
    return closed is None or closed.end() == len(cell)


def _known_header(rows: list[list[str]]) -> list[str] | None:
    width = len(rows[0])
    while width > 1 and not any(cell.strip() for cells in rows for cell in cells[width - 1 :]):
        width -= 1  # A spreadsheet's trailing delimiters.
    if width >= 3 and all(cells[0] in ("tr", "va", "te") for cells in rows):
        return ["partition", "label", *[""] * (width - 3), "sentence"]
    # Not every row, so that one bad label is reported as such and not as a missing header.
    like_cola = [len(c) >= 4 and c[1] in ("0", "1", "0.0", "1.0") and len(c[2]) <= 3 for c in rows]
    starts_with_data = like_cola[0] or (width == 4 and _SENTENCE.match(rows[0][3][:2000]))
    if width == 4 and starts_with_data and sum(like_cola) >= 0.9 * len(rows):
        return ["cola_source", "acceptable", "notation", "sentence"]
    return None


def _check_header(header: list[str], rows: list[NumberedCells], origin: str) -> None:
    # Surveys use questions as column names, so a question is suspect only as the sole header.
    is_question = len(header) == 1 and header[0].endswith("?") and header[0].count(" ") > 1
    if is_question or any(_SENTENCE.match(cell[:2000]) for cell in header):
        raise InputError(
            f"{origin} starts with a sentence, not with column names. Add a header row, or, for "
            f"one sentence a line, end the file's name in .txt. {TITLE_HINT}"
        )
    if not rows:
        raise InputError(f"{origin} has a header and no rows.")
    if header[0] and not any(header[1:]) and _has_more_columns([cells for _, cells in rows]):
        raise InputError(f"{origin} starts with one cell, and has several columns. {TITLE_HINT}")
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"{origin} has two columns named {repeated[0]!r}. Rename one.")


def _has_more_columns(rows: list[list[str]]) -> bool:
    last = rows[-50:]
    if any(cell.strip() for cells in last for cell in cells[1:]):
        return True
    # Sentences put a space after their commas, and delimiters do not.
    return sum(bool(re.search(r"[,;|](?![\s\"']|\d{3})|[,;|]\"\w", row[0])) for row in last) > (
        0.6 * len(last)
    )
