"""Pairs in memory with both halves side by side: in a list, a DataFrame or a Dataset."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.arrow_tables import from_arrow
from syntactic_anomalies.corpus.memory_tables import as_columns, is_dataset, table_in_memory
from syntactic_anomalies.pairs.importing.pair_configs import checked, config_tables
from syntactic_anomalies.pairs.importing.pair_layouts import PairColumns, layout_of
from syntactic_anomalies.pairs.importing.pair_tables import read_pairs
from syntactic_anomalies.pairs.importing.pair_tasks import about_tasks
from syntactic_anomalies.pairs.importing.source_splits import SPLIT_WORDS, split_named
from syntactic_anomalies.pairs.importing.table_pair import TablePair
from syntactic_anomalies.pairs.in_memory import LABEL_COLUMNS

_SHAPES = "Each pair is (good, bad), or a dict with the keys good and bad."


def is_pair(item: Any) -> bool:
    """Whether an item of a list is meant as one pair, and not as a dataset or a folder."""
    cells = list(item.values()) if isinstance(item, Mapping) else item
    return isinstance(cells, list | tuple) and any(isinstance(cell, str) for cell in cells)


def holds_pairs(data: Any) -> bool:
    """False for datasets with one labelled sentence in each row."""
    if isinstance(data, Mapping):
        return any(map(holds_pairs, data.values()))
    if is_dataset(data):
        table = from_arrow(data.with_format("arrow")[:500], "", "")
        is_labelled = "sentence" in table.columns and table.find(*LABEL_COLUMNS)
        return not is_labelled and bool(layout_of(table).columns.good)
    return isinstance(data, list | tuple | np.ndarray) or hasattr(data, "iloc")


def listed_pairs(data: Any, unsplit: str) -> tuple[dict[str, dict[str, pa.Table]], dict[str, Any]]:
    """The rows that `import-pairs` would write, by task and split, and what it would say of them.

    Pairs that come without splits count as those of `unsplit`.
    """
    pairs: list[TablePair] = []
    dropped: Counter[str] = Counter()
    parts = _parts(data, None, None)
    try:
        for name, split, table in parts:
            found, _ = read_pairs(table, PairColumns(), dropped)
            for pair in found:
                task = "_".join(dict.fromkeys(filter(None, (name, pair.task)))) or "task"
                pairs.append(pair._replace(task=task, split=pair.split or split or unsplit))
        pairs, counts = checked(pairs, dropped)
    except InputError as error:
        if " --" not in str(error):
            raise
        raise InputError(
            f"{error} Those are options of `import-pairs`, so save the pairs as a table and import "
            "that."
        ) from error
    return config_tables(pairs), {"imported": counts, "tasks": about_tasks(pairs)}


def _parts(
    data: Any, name: str | None, split: str | None
) -> list[tuple[str | None, str | None, Table]]:
    """Each table with its task and its split, where the keys of a mapping give them."""
    if not isinstance(data, Mapping) or _is_by_column(data):
        own = split_named(str(data.split)) if is_dataset(data) else None
        return [(name, split or own, _table(data, name or "The data"))]
    if all(key in SPLIT_WORDS for key in data):
        return [part for key, rows in data.items() for part in _parts(rows, name, SPLIT_WORDS[key])]
    names = {key: f"{name}_{key}" if name else str(key) for key in data}
    return [part for key, rows in data.items() for part in _parts(rows, names[key], split)]


def _is_by_column(data: Mapping[Any, Any]) -> bool:
    return bool(data) and all(map(is_pair, data.values()))


def _table(data: Any, origin: str) -> Table:
    is_table = is_dataset(data) or isinstance(data, Mapping) or hasattr(data, "columns")
    table = table_in_memory(data if is_table else _columns(list(data), origin), origin, _SHAPES)
    if not layout_of(table).columns.good and not table.find("sentence"):
        raise InputError(
            f"{origin} has {table.listing() or 'nothing'}, and no pairs that can be recognised. "
            "Call the grammatical sentences good, and the others bad."
        )
    return table


def _columns(items: Sequence[Any], origin: str) -> dict[str, list[Any]]:
    if not items:
        raise InputError(f"{origin} has no pairs. {_SHAPES}")
    records = []
    for index, item in enumerate(items):
        record = item._asdict() if hasattr(item, "_asdict") else item
        if isinstance(record, list | tuple | np.ndarray) and len(record) == 2:
            record = {"good": record[0], "bad": record[1]}
        if not isinstance(record, Mapping):
            raise InputError(
                f"{origin} has {item!r:.80} at index {index}. {_SHAPES} A dict may also have a "
                "context and a task."
            )
        records.append(record)
    return as_columns(records)
