"""Tables of items that a caller passes as Python objects."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.arrow_tables import from_arrow
from syntactic_anomalies.pairs.importing.labelled_tables import SPLIT_WORDS
from syntactic_anomalies.pairs.importing.source_splits import Place
from syntactic_anomalies.pairs.in_memory import LABEL_COLUMNS


def is_dataset_of_pairs(data: Any) -> bool:
    """Whether it is what `load_dataset` returns for labelled sentences, or a dict of those."""
    if isinstance(data, Mapping):
        return any(map(is_dataset_of_pairs, data.values()))
    headers = set(data.column_names) if _is_dataset(data) else set()
    return "sentence" in headers and not headers.isdisjoint(LABEL_COLUMNS)


def tables_in_memory(data: Any, task: str) -> list[tuple[Table, Place]]:
    """A mapping of tables holds the splits of one task, or else several tasks."""
    if not (isinstance(data, Mapping) and data and all(map(_is_table, data.values()))):
        return [(_table(data, task), Place(task))]
    splits = {key: SPLIT_WORDS.get(str(key).lower()) for key in data}
    if not any(splits.values()):
        return [found for key, each in data.items() for found in tables_in_memory(each, str(key))]
    if not all(splits.values()):
        raise InputError(
            f"{task} has the splits {', '.join(map(str, data))}. Keep only train, validation and "
            "test."
        )
    return [
        (replace(_table(each, f"{task} ({key})"), name=str(key)), Place(task, splits[key]))
        for key, each in data.items()
    ]


def _is_dataset(data: Any) -> bool:
    return hasattr(data, "with_format") and hasattr(data, "num_rows")


def _is_rows(data: Any) -> bool:
    return isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data)


def _is_table(data: Any) -> bool:
    is_frame = hasattr(data, "columns")
    return (
        isinstance(data, Mapping)
        or _is_dataset(data)
        or is_frame
        or (_is_rows(data) and bool(data))
    )


def _table(data: Any, name: str) -> Table:
    if _is_dataset(data):
        return from_arrow(data.with_format("arrow")[:], name, name)
    if _is_rows(data):
        headers = dict.fromkeys(header for row in data for header in row)
        data = {header: [row.get(header) for row in data] for header in headers}
    if not hasattr(data, "items"):
        raise InputError(
            "Expected a path, a DataFrame, a Dataset, a list of dicts or a dict of columns, not "
            f"this {type(data).__name__}. Each row needs base, source, base_answer and "
            "source_answer."
        )
    columns: dict[str, list[Any]] = {}
    for header, cells in data.items():
        if str(header) in columns:
            raise InputError(f"{name} has two columns named {header!r}. Rename one.")
        if isinstance(cells, str | bytes | Mapping) or not isinstance(cells, Iterable):
            raise InputError(f"{name}: {header!r} must be a list with a cell for each row.")
        column: Any = cells
        if hasattr(column, "notna"):
            column = column.astype(object).where(column.notna(), None)
        columns[str(header)] = [c.tolist() if hasattr(c, "tolist") else c for c in column]
    lengths = {header: len(cells) for header, cells in columns.items()}
    if len(set(lengths.values())) > 1:
        raise InputError(f"The columns of {name} differ in length: {lengths}.")
    return Table(name, name, columns)
