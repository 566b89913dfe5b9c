"""Which option fits a file that was not read as a table. The file's first lines show it."""

import re

from syntactic_anomalies.corpus.headers import LONGEST_TITLE, is_usual_header, name_below_title
from syntactic_anomalies.corpus.known_formats import HEADERLESS

# Sentences put a space after their commas, and delimiters do not.
_DELIMITED = re.compile(r"""\t|[,;|](?![\s"']|\d{3})|[,;|]"\w""")
_QUOTED = re.compile(r'"[^"]*"')
_JSON = re.compile(r"""\s*(?:\{\s*"|\[\s*[{"])""")
_WRITE_TABLE = re.compile(r'"[\w.]+"(?:([ \t])"[\w.]+")+\n"\d+"\1')
WRITE_TABLE_ADVICE = (
    "It seems to come from R's write.table, whose row names have no header. Save it with write.csv."
)


def has_delimiters(lines: list[str]) -> bool:
    """Whether the last lines look like rows of cells, not like sentences."""
    last = [line for line in lines if line.strip()][-50:]
    return sum(bool(_DELIMITED.search(line.strip())) for line in last) > 0.6 * len(last)


def table_format(text: str) -> str | None:
    """The format that a file without a table's ending seems to have, if any."""
    if _JSON.match(text):
        return "jsonl"
    lines = [line for line in _first_lines(text) if line.strip()]
    if lines and is_usual_header(lines[0]):
        return "csv"
    delimiter = _delimiter(lines)
    # Tabs alone show a table, unless they follow a speaker's name.
    is_table = delimiter != "\t" and len(lines) > 1 and has_delimiters(lines)
    return "csv" if is_table and len({_shape(line, delimiter) for line in lines}) == 1 else None


def layout_advice(text: str, format: str, skipped_lines: int) -> str:
    """What to add to an error about this text, if a title or its format may be the cause."""
    lines = _first_lines(text)
    if format not in ("jsonl", "csv", "tsv"):
        return ""
    if is_from_write_table(text):
        return WRITE_TABLE_ADVICE
    if title := _title_length(lines, format):
        return (
            f"To pass over what stands above the table, pass --skip-lines {skipped_lines + title}."
        )
    if format != "jsonl" and not (has_delimiters(lines) or any(x[:1] == '"' for x in lines)):
        return "If each line is a sentence, pass --format text."
    return ""


def is_from_write_table(text: str) -> bool:
    """R's default: quoted names, and then rows that start with a number that has no name."""
    return bool(_WRITE_TABLE.match(text))


def _first_lines(text: str) -> list[str]:
    return text.split("\n", 200)[:200]


def _title_length(lines: list[str], format: str) -> int:
    """The number of lines above the first that is shaped as the rows are."""
    if format == "jsonl":
        starts = [line.lstrip().startswith(("{", "[")) for line in lines]
    elif has_delimiters(lines):
        delimiter = _delimiter(lines)
        shapes = [_shape(line, delimiter) for line in lines]
        filled = [shape for shape in shapes[LONGEST_TITLE:] or shapes if shape] or [0]
        width = max(reversed(filled), key=filled.count)
        starts = [
            (shape >= width and _filled_cells(line, delimiter) > 1 and not line.startswith("sep="))
            or any(known.row.match(line) for known in HEADERLESS.values())
            for line, shape in zip(lines, shapes, strict=True)
        ]
    else:
        count = name_below_title([line.strip() for line in lines])
        starts = [number + 1 == count for number in range(len(lines))]
    count = starts.index(True) if True in starts[:LONGEST_TITLE] else 0
    return count if any(map(str.strip, lines[:count])) else 0


def _delimiter(lines: list[str]) -> str:
    return max("\t;|,", key=lambda mark: sum(_shape(line, mark) > 0 for line in lines))


def _shape(line: str, delimiter: str) -> int:
    """How many delimiters stand outside quotes."""
    return _QUOTED.sub("x", line).count(delimiter)


def _filled_cells(line: str, delimiter: str) -> int:
    """A table's index column has no name, and a title has only its first cell."""
    cells = _QUOTED.sub("x", line).split(delimiter)
    return 1 + sum(bool(cell.strip()) for cell in cells[1:])
