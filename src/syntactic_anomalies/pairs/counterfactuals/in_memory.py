"""Tables of items that a caller passes as Python objects."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.memory_tables import as_columns, is_dataset, table_in_memory
from syntactic_anomalies.pairs.importing.source_splits import SPLIT_WORDS, Place
from syntactic_anomalies.pairs.in_memory import LABEL_COLUMNS


def is_dataset_of_pairs(data: Any) -> bool:
    """Whether it is what `load_dataset` returns for labelled sentences, or a dict of those."""
    if isinstance(data, Mapping):
        return any(map(is_dataset_of_pairs, data.values()))
    headers = set(data.column_names) if is_dataset(data) else set()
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


def _is_rows(data: Any) -> bool:
    return isinstance(data, list | tuple) and all(isinstance(row, Mapping) for row in data)


def _is_table(data: Any) -> bool:
    if _is_rows(data):
        return bool(data)
    return isinstance(data, Mapping) or is_dataset(data) or hasattr(data, "columns")


def _table(data: Any, name: str) -> Table:
    advice = "Each row needs base, source, base_answer and source_answer."
    return table_in_memory(as_columns(data) if _is_rows(data) else data, name, advice)
