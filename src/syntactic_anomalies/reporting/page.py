"""Sections to one offline HTML file, with each plot as SVG and each table as CSV beside it."""

import base64
import json
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2

from syntactic_anomalies.core.printable import printable
from syntactic_anomalies.core.spreadsheets import write_csv
from syntactic_anomalies.reporting.elements import (
    PAIRS_LEGEND,
    Cell,
    Marked,
    Number,
    Plot,
    ResultTable,
    Section,
    Shaded,
)
from syntactic_anomalies.reporting.plots import to_svg
from syntactic_anomalies.results.results import Results

_MAX_ROWS_ON_PAGE = 3000


def render_page(runs: Sequence[Results], sections: Sequence[Section], files: Path) -> str:
    """Return the page, having written its plots and tables into the folder `files`."""
    images: dict[int, str] = {}
    elements = [element for section in sections for element in section.elements]
    for index, element in enumerate(elements, start=1):
        name = f"{index:02}-" + re.sub(r"[^a-z0-9]+", "-", element.title.lower())[:70].strip("-")
        if isinstance(element, Plot):
            svg = to_svg(element).encode()
            (files / f"{name}.svg").write_bytes(svg)
            images[id(element)] = "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
        else:
            # With the byte-order mark, Excel reads accents properly.
            with (files / f"{name}.csv").open("w", encoding="utf-8-sig", newline="") as file:
                write_csv(file, _csv_rows(element))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["measured"] = lambda cell: isinstance(cell, Number)
    environment.tests["marked"] = lambda cell: isinstance(cell, Marked)
    environment.tests["shaded"] = lambda cell: isinstance(cell, Shaded)
    environment.filters["image"] = lambda element: images.get(id(element))
    environment.filters["on_page"] = _rows_on_page
    environment.filters["shell"] = shlex.join
    environment.filters["pretty"] = lambda value: json.dumps(value, indent=1, ensure_ascii=False)
    cells = (c for e in elements if isinstance(e, ResultTable) for row in e.rows for c in row)
    has_pairs = any(isinstance(cell, Number) and cell.pair_accuracy for cell in cells)
    environment.globals["pairs_legend"] = PAIRS_LEGEND if has_pairs else ""
    return printable(environment.get_template("report.html").render(runs=runs, sections=sections))


def _rows_on_page(table: ResultTable) -> Sequence[Sequence[Cell]]:
    """Evenly spaced, so that a long table still shows some of each kind of row."""
    count = min(len(table.rows), _MAX_ROWS_ON_PAGE)
    return [table.rows[index * len(table.rows) // count] for index in range(count)]


def _csv_rows(table: ResultTable) -> Iterator[list[Any]]:
    """Values go in unscaled, as in results.jsonl, with each interval in two more columns."""
    table = _with_pair_accuracy_columns(table)
    has_interval = [
        any(isinstance(cell, Number) and cell.low is not None for cell in column)
        for column in zip(table.header, *table.rows, strict=True)
    ]
    yield [
        name + ending
        for name, wide in zip(table.header, has_interval, strict=True)
        for ending in (("", " ci_low", " ci_high") if wide else ("",))
    ]
    for row in table.rows:
        yield [
            value
            for cell, wide in zip(row, has_interval, strict=True)
            for value in _csv_values(cell)[: 3 if wide else 1]
        ]


def _with_pair_accuracy_columns(table: ResultTable) -> ResultTable:
    """They come last, so that the other columns keep their places."""
    ranked = [[getattr(cell, "pair_accuracy", None) for cell in row] for row in table.rows]
    columns = [n for n in range(len(table.header)) if any(row[n] for row in ranked)]
    header = [*table.header, *(f"{table.header[n]} pair_accuracy" for n in columns)]
    rows = [
        [*row, *(more[n] for n in columns)] for row, more in zip(table.rows, ranked, strict=True)
    ]
    return ResultTable(table.title, header, rows)


def _csv_values(cell: Cell) -> tuple[Any, Any, Any]:
    if isinstance(cell, Number):
        return cell.value, cell.low, cell.high
    return cell.text if isinstance(cell, Marked) else cell, None, None
