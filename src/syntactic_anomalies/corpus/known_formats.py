"""The corpora whose layout we know, and which a plain table reader would get wrong."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.text import is_statement

Cells = list[str]

_M2_EDIT = re.compile(r"^A -?\d+ -?\d+\|\|\|", re.M)
_CELL_BREAK = re.compile(r"[\s,;]+")
_STOP_ROW = re.compile(r"""(?:\d+[\s,;]+)*"?[.?!。।؟]"?[\s,;]+\S""")
_LABEL_CELL = re.compile(r"[\w-]*")


class Headerless(NamedTuple):
    """A table that is published without column names."""

    header: Callable[[int], Cells | None]
    """The names for a table of this width, or None if the format is never so wide."""
    row: re.Pattern[str]
    """How a row starts, with its cells joined by tabs."""

    def fits(self, rows: list[Cells]) -> bool:
        # A few odd rows pass, so that they are reported as bad rows, not as a missing header.
        odd = sum(not self.row.match("\t".join(cells)) for cells in rows)
        starts_with_data = self.row.match("\t".join(rows[0])) or is_statement("".join(rows[0]))
        return bool(starts_with_data) and odd <= max(len(rows) > 2, 0.1 * len(rows))


HEADERLESS = {
    "senteval": Headerless(
        lambda width: (
            ["partition", "label", *[""] * (width - 3), "sentence"] if width > 2 else None
        ),
        re.compile(r"(?:tr|va|te)\t"),
    ),
    "cola": Headerless(
        lambda width: ["cola_source", "acceptable", "notation", "sentence"] if width == 4 else None,
        re.compile(r"[^\t]*\t[01](?:\.0)?\t[^\t]{0,3}\t"),
    ),
}
CLAMS = Headerless(
    lambda width: ["acceptable", "sentence"] if width == 2 else None,
    re.compile(r"(?:true|false)\t", re.I),
)
"""Only where pairs are expected. In another corpus, True and False may mean anything."""
UNLABELLED_CLIMP = Headerless(
    lambda width: [*["phenomenon", "paradigm"][: width - 1], "sentence"] if width < 4 else None,
    re.compile(r"(?:[a-z_]+\t){0,2}(?=[^\t]{5})[^\t]*[\u4e00-\u9fff][^\t]*$"),
)
"""One file of CLiMP has neither column names nor labels. It ends each row in the sentence."""


def is_glue(header: Cells) -> bool:
    """GLUE's SNLI and MultiNLI list one to five annotators' labels, and then the gold one."""
    names = [name.strip() for name in header if name.strip()]
    return "label1" in names and names[-1] == "gold_label"


def glue_row(cells: Cells, header: Cells) -> Cells:
    """The row at the header's width, with its last cell as the gold label."""
    first, width = header.index("label1"), header.index("gold_label") + 1
    labels = [cell.strip() for cell in cells[first:]]
    while first + len(labels) > width and not labels[-1]:
        labels.pop()  # A spreadsheet's trailing delimiters.
    if len(labels) < 2 or not all(map(_LABEL_CELL.fullmatch, labels)):
        return cells
    *annotators, gold = labels
    return [*[*cells[:first], *annotators, *[""] * width][: width - 1], gold]


def refuse_annotated_text(text: str, origin: str) -> None:
    """Refuse M2 and CoNLL-style corpora of errors, whose sentences would pass for normal ones."""
    lines = [line.strip() for line in text.split("\n", 500)[:500]]
    lines = [line for line in lines if line and not line.startswith("#")]
    widths = Counter(len(_CELL_BREAK.split(line)) for line in lines)
    is_regular = 5 * max(widths.values(), default=0) >= 4 * len(lines)
    if _M2_EDIT.search("\n".join(lines)):
        kind = "in the M2 format, whose sentences hold the errors that its A lines correct"
    elif is_regular and sum(bool(_STOP_ROW.match(line)) for line in lines) > len(lines) / 100:
        kind = "in a CoNLL-style format, with one word and its labels on each line"
    else:
        return
    raise InputError(
        f"{origin} is {kind}. That format is not read. Write its sentences to a table, one a row, "
        "with a column `acceptable` that is 0 for those with an error and 1 for the others."
    )
