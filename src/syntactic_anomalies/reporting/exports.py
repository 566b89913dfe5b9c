"""A plot or table as files: SVG and CSV always, and PDF and LaTeX for a paper."""

import io
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.core.safe_text import write_csv
from syntactic_anomalies.reporting.elements import Cell, Number, Plot, ResultTable, cell_text
from syntactic_anomalies.reporting.latex import to_latex

FORMATS = ("pdf", "tex")

_STYLE: Any = {
    "font.size": 7,
    "axes.linewidth": 0.6,
    "lines.linewidth": 1.1,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.hashsalt": "fixed",
    "svg.fonttype": "none",  # The browser draws the text, so names in any script show.
    "pdf.fonttype": 42,  # Many publishers refuse matplotlib's default, Type 3.
    "text.parse_math": False,  # Names come from users, and may hold a dollar sign.
}


def exported(
    element: ResultTable | Plot, formats: Collection[str], colours: Mapping[str, str]
) -> dict[str, bytes]:
    """The content of each of its files, by ending."""
    if isinstance(element, Plot):
        endings = ["svg", "pdf"] if "pdf" in formats else ["svg"]
        return {ending: drawn(element, ending, colours) for ending in endings}
    text = io.StringIO()
    write_csv(text, _csv_rows(element))
    # With the byte-order mark, Excel reads accents properly.
    files = {"csv": text.getvalue().encode("utf-8-sig")}
    return files | ({"tex": to_latex(element).encode()} if "tex" in formats else {})


def drawn(plot: Plot, ending: str, colours: Mapping[str, str]) -> bytes:
    import matplotlib.style
    from matplotlib.backend_bases import get_registered_canvas_class

    buffer, undated = io.BytesIO(), {"Date" if ending == "svg" else "CreationDate": None}
    # A user's matplotlibrc could otherwise change the size, or send names through LaTeX.
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings(record=True) as got:
        warnings.simplefilter("always")
        figure = plot.draw(colours)
        dpi = figure.dpi
        # Left to lay the figure out, savefig would draw all of it twice.
        get_registered_canvas_class(ending)(figure)
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(buffer, format=ending, dpi=dpi, metadata=undated)
    if ending == "pdf" and any("missing from" in str(each.message) for each in got):
        remark(
            f"The PDF of “{plot.title}” shows boxes for characters that its font lacks. Convert "
            "its SVG file instead, which keeps them as text."
        )
    return buffer.getvalue()


def _csv_rows(table: ResultTable) -> Iterator[list[Any]]:
    """Values go in unscaled, as in results.jsonl, with each interval in two more columns."""
    if table.is_for_paper:
        rows = [[*row, _best_of(row, table.header)] for row in table.rows]
        table = ResultTable(table.title, [*table.header, "clearly best"], rows)
    for field in ("pair_accuracy", "place", "mark"):
        table = _with_columns_for(table, field)
    has_interval = [
        any(isinstance(cell, Number) and cell.low is not None for cell in column)
        for column in zip(table.header, *table.rows, strict=True)
    ]
    yield [
        name + ending
        for name, wide in zip(table.header, has_interval, strict=True)
        for ending in (("", " ci_low", " ci_high") if wide else ("",))
    ]
    columns = []
    for cells, wide in zip(zip(*table.rows, strict=True), has_interval, strict=False):
        columns += list(zip(*map(_csv_values, cells), strict=True))[: 3 if wide else 1]
    yield from map(list, zip(*columns, strict=True))


def _best_of(row: Sequence[Cell], header: Sequence[str]) -> str | None:
    best = (
        name for name, c in zip(header, row, strict=True) if isinstance(c, Number) and c.is_best
    )
    return next(best, None)


def _with_columns_for(table: ResultTable, field: str) -> ResultTable:
    """For this field of its Numbers. They come last, so that the others keep their places."""
    columns = [
        n
        for n, cells in enumerate(zip(*table.rows, strict=True))
        if any(isinstance(cell, Number) and getattr(cell, field) for cell in cells)
    ]
    if not columns:
        return table
    header = [*table.header, *(f"{table.header[n]} {field}" for n in columns)]
    rows = [[*row, *(getattr(row[n], field, None) or None for n in columns)] for row in table.rows]
    return ResultTable(table.title, header, rows)


def _csv_values(cell: Cell) -> tuple[Any, Any, Any]:
    if isinstance(cell, Number):
        return cell.value, cell.low, cell.high
    return cell if cell is None or isinstance(cell, int) else cell_text(cell), None, None
