"""Sections to one HTML file that needs no other."""

import base64
import json
import math
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from syntactic_anomalies.core.safe_text import printable
from syntactic_anomalies.reporting.elements import (
    Cell,
    Marked,
    Number,
    Plot,
    ResultTable,
    Section,
    Shaded,
    cell_text,
)
from syntactic_anomalies.results.manifest import Manifest, outdated_notice, repeated_weights_notices
from syntactic_anomalies.results.results import Results

_MAX_ROWS_ON_PAGE = 3000
_MOST_ROWS_UNFILTERED = 15
_MEDIA_TYPES = {
    "svg": "image/svg+xml",
    "pdf": "application/pdf",
    "csv": "text/csv",
    "tex": "application/x-tex",
}
_LONGEST_WORD, _LONGEST_PHRASE = 24, 48
# In em. In any common font, the characters of a name are narrower than this on average.
_CHARACTER, _PADDING = 0.64, 0.9


class Download(NamedTuple):
    name: str
    content: bytes

    @property
    def ending(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def address(self) -> str:
        return f"data:{_MEDIA_TYPES[self.ending]};base64,{base64.b64encode(self.content).decode()}"


class _Layout(NamedTuple):
    rows: Sequence[Sequence[Cell]]
    kinds: list[str]
    """The CSS class of each column."""
    width: int
    """With less room than this, in em, each row is shown as a block of labelled cells."""
    options: dict[int, list[str]]
    """The values to filter by, for each column that has a filter."""


def render_page(
    runs: Sequence[Results],
    sections: Sequence[Section],
    downloads: Mapping[int, Sequence[Download]],
    colours: Mapping[str, str],
) -> str:
    """`downloads` has the files of each plot and table, by its `id`."""
    elements = (element for section in sections for element in section.every_element())
    layouts = {id(e): _layout(e) for e in elements if isinstance(e, ResultTable)}
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    kinds = {"measured": Number, "marked": Marked, "shaded": Shaded, "plot": Plot}
    for name, kind in kinds.items():
        environment.tests[name] = lambda value, kind=kind: isinstance(value, kind)
    environment.filters.update(
        downloads=lambda element: downloads[id(element)],
        layout=lambda table: layouts[id(table)],
        text=cell_text,
        values=_values,
        shell=shlex.join,
        outdated_notice=outdated_notice,
        notes=_notes,
        pretty=lambda value: json.dumps(value, indent=1, ensure_ascii=False),
    )
    environment.globals["colours"] = colours
    widths = sorted({layout.width for layout in layouts.values()})
    page = environment.get_template("report.html")
    return printable(page.render(runs=runs, sections=sections, widths=widths))


def _notes(manifest: Manifest) -> list[str]:
    """Without the one on outdated results, which has a notice of its own."""
    notes = dict.fromkeys([*repeated_weights_notices(manifest["encoders"]), *manifest["notes"]])
    return [n for n in notes if not manifest["outdated"] or n != outdated_notice(manifest)]


def _layout(table: ResultTable) -> _Layout:
    # Evenly spaced, so that a long table still shows some of each kind of row.
    count = min(len(table.rows), _MAX_ROWS_ON_PAGE)
    rows = [table.rows[index * len(table.rows) // count] for index in range(count)]
    columns = [_column(name, [row[n] for row in rows]) for n, name in enumerate(table.header)]
    width = 4 * math.ceil(sum(width + _PADDING for _, width in columns) / 4)
    filters = table.filters if table.searchable or count > _MOST_ROWS_UNFILTERED else ()
    options = {
        n: values
        for n in map(table.header.index, filters)
        if len(values := list(dict.fromkeys(v for row in rows for v in _values(row[n])))) > 1
    }
    return _Layout(rows, [kind for kind, _ in columns], width, options)


def _column(name: str, cells: Sequence[Cell]) -> tuple[str, float]:
    """A column's CSS class, and the least width in which it can be read."""
    texts = list(map(cell_text, cells))
    if any(isinstance(cell, Marked) for cell in cells) or any(
        len(text) > _LONGEST_PHRASE and " " in text for text in texts
    ):
        return "prose", 13
    kind = "figure" if any(isinstance(cell, Number) for cell in cells) else ""
    longest = max((len(word) for text in (name, *texts) for word in text.split()), default=0)
    if longest > _LONGEST_WORD:
        return f"long {kind}".strip(), 12
    intervals = (0.8 * len(cell.interval) for cell in cells if isinstance(cell, Number))
    return kind, _CHARACTER * max([longest, *intervals])


def _values(cell: Cell) -> tuple[str, ...]:
    return cell if isinstance(cell, tuple) else () if cell is None else (cell_text(cell),)
