"""Checking that a table's first row holds names, and that its second holds data.

A check never picks another reading. Where it fails, the user settles the matter with an option.
"""

import re
from collections.abc import Sequence

from syntactic_anomalies.corpus.known_formats import Cells
from syntactic_anomalies.corpus.text import fold, is_prose, is_statement

_NUMBER = re.compile(r"[-+]?\d[\d.,]*(?:e[-+]?\d+)?%?", re.I)
_MISSING = re.compile(r"|na|n/a|#n/a|nan|null|none|unknown|missing|\?|-+|\.", re.I)
_USUAL_NAME = re.compile(
    r"(?:\w+[ _])?(?:id|text|string|str|sentences?|utterance|content|premise|hypothesis|label|"
    r"name|speaker|author|participant|respondent|timestamp|date|source|type)(?: ?\d)?",
    re.I,
)
_NAMING_WORD = re.compile(
    r"\b(?:text|sentence|answer|response|example|item|stimul|comment|review|essay|remark|version)",
    re.I,
)
_UNIT = re.compile(r"\(.*\)|\[.*\]|<.*>")
_QUESTION = re.compile(r"""\?["'”’)\]]*$""")
_ROWS_SAMPLED = 500
LONGEST_TITLE = 20
"""In lines."""


def header_doubts(first: Cells, below: Sequence[Cells]) -> list[bool]:
    """For each column, whether its first cell looks like data, so that a row would be lost."""
    columns = list(zip(first, _columns(below, len(first)), strict=True))
    if _holds_names(columns):
        return [is_statement(cell) and is_prose(column) for cell, column in columns]
    if len(first) == 1 and (_QUESTION.search(first[0]) or name_below_title(columns[0][1])):
        return [True]
    is_data = len(first) > 1 and any(_repeats_below(cell, column) for cell, column in columns)
    return [
        is_data or _is_like_below(cell, column) or _is_short_text(cell, column)
        for cell, column in columns
    ]


def is_usual_header(line: str) -> bool:
    """Whether a line is a row of several names, such as "id,text"."""
    cells = [cell.strip(' "') for cell in re.split("[,;|]", line)]
    are_names = len(cells) > 1 and all(re.fullmatch(r"[\w-]*", cell) for cell in cells)
    return are_names and any(map(_USUAL_NAME.fullmatch, cells))


def name_below_title(lines: Cells) -> int:
    """How many lines stand above a later one that is a column's usual name. 0 if none is."""
    places = (n for n, line in enumerate(lines[:LONGEST_TITLE]) if _USUAL_NAME.fullmatch(line))
    return next(places, -1) + 1


def _holds_names(columns: Sequence[tuple[str, Cells]]) -> bool:
    first = [cell for cell, _ in columns]
    # pandas writes 0, 1, ... above columns that have no names.
    return first in (_counting(len(first)), ["", *_counting(len(first) - 1)]) or any(
        _names_numbers(cell, column)
        or (_USUAL_NAME.fullmatch(cell) and not _repeats_below(cell, column))
        for cell, column in columns
    )


def _is_like_below(cell: str, column: Cells) -> bool:
    """Whether a cell is a statement, or as much a sentence as those under it."""
    if is_statement(cell):
        return " " in cell or is_prose(column)
    ends = _QUESTION.search(cell) is not None
    alike = [not is_statement(other) and ends == bool(_QUESTION.search(other)) for other in column]
    return _is_sentence(cell) and 2 * sum(alike) >= len(column)


def _is_short_text(cell: str, column: Cells) -> bool:
    """Such as "Good morning", which starts as the texts under it do and is not worded as a name."""
    is_worded = " " in cell and not (cell.istitle() or cell.isupper() or _NAMING_WORD.search(cell))
    alike = sum(other[:1].isupper() == cell[:1].isupper() for other in column)
    return is_worded and is_prose(column) and 2 * alike > len(column)


def may_be_second_header(first: Cells, second: Cells, below: Sequence[Cells]) -> bool:
    """Whether the row under the names could hold units, types, questions or more names."""
    columns = list(zip(second, _columns(below, len(second)), strict=True))
    texts = [cell for cell, column in columns if is_prose(column)]
    if not texts or any(_repeats_below(cell, column) for cell, column in columns):
        return False
    above_numbers = [cell for cell, column in columns if _names_numbers(cell, column)]
    names = [(fold(name), fold(cell)) for name, cell in zip(first, second, strict=False) if name]
    if any(cell in texts and _is_like_below(cell, column) for cell, column in columns):
        # Survey exports put each question under its short name.
        return any(" " in cell for cell in above_numbers) or any(a == b for a, b in names)
    return (
        bool(above_numbers)
        or any(_USUAL_NAME.fullmatch(cell) or _UNIT.fullmatch(cell) for cell in texts)
        or (len(names) > 1 and all(len(name) > 2 and name in cell for name, cell in names))
    )


def _columns(rows: Sequence[Cells], width: int) -> list[Cells]:
    sample = [cells for cells in rows[:_ROWS_SAMPLED] if len(cells) >= width]
    return [[cells[index].strip() for cells in sample] for index in range(width)]


def _counting(width: int) -> Cells:
    return list(map(str, range(width)))


def _is_sentence(cell: str) -> bool:
    return is_statement(cell) or bool(_QUESTION.search(cell)) or len(cell.split(None, 4)) > 3


def _names_numbers(cell: str, column: Cells) -> bool:
    known = [value for value in column if not _MISSING.fullmatch(value)]
    is_name = not (_NUMBER.fullmatch(cell) or _MISSING.fullmatch(cell))
    return is_name and bool(known) and all(map(_NUMBER.fullmatch, known))


def _repeats_below(cell: str, column: Cells) -> bool:
    """Whether a cell is a label that comes again, or a number or code like those under it."""
    shapes = {re.sub(r"\d+", "0", value) for value in column}
    return bool(cell) and re.sub(r"\d+", "0", cell) in shapes
