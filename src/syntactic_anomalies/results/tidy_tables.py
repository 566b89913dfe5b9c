"""The CSV files of a `surprisal` run. Each is made from the predictions of one analysis."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from syntactic_anomalies.core.safe_text import write_csv
from syntactic_anomalies.results.measurements import OWN_COLUMN, RATINGS, SUITE, WORDS

TIDY_TABLES = {"words.csv": WORDS, "items.csv": SUITE, "ratings.csv": RATINGS}
_COLUMNS = {
    WORDS: ["encoder", "record", "word_index", "word", "region", "surprisal", "step"],
    SUITE: ["encoder", "test", "item", "subset", "met", "effect", "step"],
    RATINGS: ["encoder", "test", "record", "sentence", "rating", "sum", "mean", "slor", "step"],
}
_HEADERS = {"encoder": "model", "test": "file", "subset": "contrast"}
_ROWS_AT_ONCE = 2000


def write_tidy_tables(folder: Path, predictions: pa.Table) -> list[str]:
    """Returns the names of the files. An analysis without rows gives none."""
    if "word_index" not in predictions.column_names:
        return []
    for name, analysis in TIDY_TABLES.items():
        if pc.any(is_own := pc.equal(predictions["analysis"], analysis)).as_py():
            with (folder / name).open("w", encoding="utf-8", newline="") as file:
                write_csv(file, _rows(predictions, is_own, _headers(predictions, analysis)))
    return [name for name in TIDY_TABLES if (folder / name).exists()]


def _headers(predictions: pa.Table, analysis: str) -> dict[str, str]:
    """By the column that each stands for. A user's header that is also ours gets a prefix."""
    stored = predictions.column_names
    ours = {name: _HEADERS.get(name, name) for name in _COLUMNS[analysis] if name in stored}
    if analysis != WORDS:
        return ours
    first = {"test": _HEADERS["test"]} if len(predictions["test"].unique()) > 1 else {}
    own = {name: name.removeprefix(OWN_COLUMN) for name in stored if name.startswith(OWN_COLUMN)}
    taken = {*first.values(), *ours.values()}
    for name, header in own.items():
        if header in taken:
            while header in taken or header in own.values():
                header = f"source_{header}"
            own[name] = header
    return first | own | ours


def _rows(predictions: pa.Table, is_own: Any, headers: Mapping[str, str]) -> Iterator[Any]:
    yield headers.values()
    for start in range(0, len(predictions), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        columns = predictions.select(list(headers))[part].filter(is_own[part]).columns
        yield from zip(*map(_cells, columns), strict=True)


def _cells(column: pa.ChunkedArray) -> list[Any]:
    if pa.types.is_dictionary(column.type):
        column = column.cast(pa.string())
    if pa.types.is_boolean(column.type):
        column = pc.if_else(column, "TRUE", "FALSE")  # R reads True as text.
    return column.to_pylist()
