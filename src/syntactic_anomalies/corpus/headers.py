"""Checking that a table's first row holds names, and that its second holds data.

A check never picks another reading. Where it fails, the user settles the matter with an option.
"""

import re
from collections.abc import Sequence

from syntactic_anomalies.corpus.known_formats import Cells
from syntactic_anomalies.corpus.text import is_prose

_NUMBER = re.compile(r"[-+]?\d[\d.,]*(?:e[-+]?\d+)?%?", re.I)
_MISSING = re.compile(r"|na|n/a|#n/a|nan|null|none|unknown|missing|\?|-+|\.", re.I)
_USUAL_NAME = re.compile(
    r"(?:\w+[ _])?(?:id|text|string|str|sentences?|utterance|content|premise|hypothesis|label|"
    r"name|speaker|author|participant|respondent|timestamp|date|source|type)(?: ?\d)?",
    re.I,
)
_UNIT = re.compile(r"\(.*\)|\[.*\]|<.*>")
_STATEMENT = re.compile(r"""[^\W\d_].*[.!…]["'”’)\]]*$""")
_QUESTION = re.compile(r"""\?["'”’)\]]*$""")
_ROWS_SAMPLED = 500


def header_doubts(first: Cells, below: Sequence[Cells]) -> list[bool]:
    """For each column, whether its first cell may well be data, so that a row would be lost."""
    columns = list(zip(first, _columns(below, len(first)), strict=True))
    if any(_names_numbers(cell, column) for cell, column in columns):
        return [False] * len(first)
    is_named = any(_USUAL_NAME.fullmatch(cell) and cell not in column for cell, column in columns)
    # pandas writes 0, 1, ... above columns that have no names.
    if is_named or first in (_counting(len(first)), ["", *_counting(len(first) - 1)]):
        return [False] * len(first)
    is_data = any(_repeats_below(cell, column) for cell, column in columns)
    return [
        _is_sentence(cell) or (is_data and (" " in cell or not is_prose(column)))
        for cell, column in columns
    ]


def has_second_header(second: Cells, below: Sequence[Cells]) -> bool | None:
    """Whether the row under the names holds units, types or more names. None: it may."""
    columns = list(zip(second, _columns(below, len(second)), strict=True))
    if any(_repeats_below(cell, column) for cell, column in columns):
        return False
    texts = [cell for cell, column in columns if is_prose(column)]
    names_numbers = any(_names_numbers(cell, column) for cell, column in columns)
    if any(map(_is_sentence, texts)):
        # Survey exports put each question under its short name.
        worded = sum(_names_numbers(cell, column) and " " in cell for cell, column in columns)
        return None if worded else False
    names_text = any(_USUAL_NAME.fullmatch(cell.strip("()[]<>")) for cell in texts)
    only_units = len(second) > 1 and all(_UNIT.fullmatch(cell) for cell in second if cell)
    return bool(texts) and (names_numbers or names_text or only_units)


def _columns(rows: Sequence[Cells], width: int) -> list[Cells]:
    sample = [cells for cells in rows[:_ROWS_SAMPLED] if len(cells) >= width]
    return [[cells[index].strip() for cells in sample] for index in range(width)]


def _counting(width: int) -> Cells:
    return list(map(str, range(width)))


def _is_sentence(cell: str) -> bool:
    cell = cell[:2000]
    return bool(_STATEMENT.search(cell) or _QUESTION.search(cell)) or len(cell.split()) > 3


def _names_numbers(cell: str, column: Cells) -> bool:
    known = [value for value in column if not _MISSING.fullmatch(value)]
    is_name = not (_NUMBER.fullmatch(cell) or _MISSING.fullmatch(cell))
    return is_name and bool(known) and all(map(_NUMBER.fullmatch, known))


def _repeats_below(cell: str, column: Cells) -> bool:
    """Whether a cell is a label that comes again, or a number or code like those under it."""
    shapes = {re.sub(r"\d+", "0", value) for value in column}
    return bool(cell) and re.sub(r"\d+", "0", cell) in shapes
