"""Summaries and sections to one HTML file that needs no other."""

import base64
import gzip
import json
import math
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from syntactic_anomalies.core.safe_text import printable
from syntactic_anomalies.reporting.cells import rows_html, values
from syntactic_anomalies.reporting.elements import (
    Cell,
    Marked,
    Number,
    Plot,
    ResultTable,
    Section,
    Summary,
    cell_text,
)
from syntactic_anomalies.reporting.terms import terms_in
from syntactic_anomalies.results.manifest import Manifest, outdated_notice, repeated_weights_notices
from syntactic_anomalies.results.results import Results

_MOST_ROWS_UNPACKED = 3000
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
_NOT_APPLICABLE = re.compile(r"do(es)? not apply|so it has no word probes")
_OLD_INTERVALS = (
    "Its intervals are from an earlier version, and are too narrow near 0% and 100%. Run its "
    "command again before you quote one."
)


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
    rows: Markup
    packed: str
    """The rows of a long table that the page unpacks only to search or show them."""
    kinds: list[str]
    """The CSS class of each column."""
    width: int
    """With less room than this, in em, each row is shown as a block of labelled cells."""
    options: dict[int, list[str]]
    """The values to filter by, for each column that has a filter."""


class _Glossary:
    """Explains each term once, as the page goes along."""

    def __init__(self, tasks: Mapping[str, str]) -> None:
        self._tasks, self._explained = tasks, set[str]()

    def of_summary(self, summary: Summary) -> dict[str, str]:
        tasks = {task: self._tasks[task] for task in summary.tasks if task in self._tasks}
        return self._new(tasks | terms_in(" ".join(summary.sentences), summary.terms))

    def of_section(self, section: Section) -> dict[str, str]:
        lead = section.lead
        shown = [section.question, *section.answer]
        shown += lead.header if isinstance(lead, ResultTable) else []
        return self._new(terms_in(" ".join(shown), section.terms))

    def _new(self, terms: Mapping[str, str]) -> dict[str, str]:
        new = {name: meaning for name, meaning in terms.items() if name not in self._explained}
        self._explained.update(new)
        return new


def render(
    template: str,
    runs: Sequence[Results],
    summaries: Sequence[Summary],
    sections: Sequence[Section],
    downloads: Mapping[int, Sequence[Download]],
    colours: Mapping[str, str],
    descriptions: Mapping[str, str],
) -> str:
    """`downloads` has the files of each plot and table, by its `id`. The last two are by task."""
    elements = (element for section in sections for element in section.every_element())
    layouts = {id(e): _layout(e, colours) for e in elements if isinstance(e, ResultTable)}
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["plot"] = lambda value: isinstance(value, Plot)
    environment.filters.update(
        downloads=lambda element: downloads[id(element)],
        layout=lambda table: layouts[id(table)],
        shell=shlex.join,
        outdated_notice=outdated_notice,
        notes=_notes,
        pretty=lambda value: json.dumps(value, indent=1, ensure_ascii=False),
    )
    environment.globals.update(
        glossary=_Glossary(descriptions),
        unpacked=_MOST_ROWS_UNPACKED,
    )
    widths = sorted({layout.width for layout in layouts.values()})
    given = {"runs": runs, "summaries": summaries, "sections": sections, "widths": widths}
    return printable(environment.get_template(template).render(given))


def _notes(manifest: Manifest) -> tuple[list[str], int]:
    """Those that bear on a figure come first, with their number. Outdated results have a notice."""
    first = [_OLD_INTERVALS] if manifest["intervals"] == "bootstrap" else []
    first += repeated_weights_notices(manifest["encoders"])
    notes = list(dict.fromkeys([*first, *manifest["notes"]]))
    notes = [n for n in notes if not manifest["outdated"] or n != outdated_notice(manifest)]
    weighty = [note for note in notes if not _NOT_APPLICABLE.search(note)]
    return [*weighty, *(note for note in notes if note not in weighty)], len(weighty)


def _layout(table: ResultTable, colours: Mapping[str, str]) -> _Layout:
    rows, rest = table.rows[:_MOST_ROWS_UNPACKED], table.rows[_MOST_ROWS_UNPACKED:]
    columns = [_column(name, [row[n] for row in table.rows]) for n, name in enumerate(table.header)]
    kinds = [kind for kind, _ in columns]
    width = 4 * math.ceil(sum(width + _PADDING for _, width in columns) / 4)
    filters = table.filters if table.searchable or len(rows) > _MOST_ROWS_UNFILTERED else ()
    options = {
        n: names
        for n in map(table.header.index, filters)
        if len(names := list(dict.fromkeys(v for row in table.rows for v in values(row[n])))) > 1
    }
    first, later = (rows_html(part, table.header, kinds, options, colours) for part in (rows, rest))
    packed = base64.b64encode(gzip.compress(printable(later).encode(), 4, mtime=0)).decode()
    return _Layout(Markup(first), packed if rest else "", kinds, width, options)


def _column(name: str, cells: Sequence[Cell]) -> tuple[str, float]:
    """A column's CSS class, and the least width in which it can be read."""
    texts = set(map(cell_text, cells))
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
