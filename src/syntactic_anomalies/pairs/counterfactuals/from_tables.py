"""Files, Hub datasets and tables in memory, as the rows of each task."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

from syntactic_anomalies.core.arguments import is_path
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hashing import json_digest
from syntactic_anomalies.core.options import PairReadOptions, ReadOptions
from syntactic_anomalies.core.safe_text import printable
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.sources import SHARED_OPTIONS, distinct_labels, read_tables
from syntactic_anomalies.pairs.counterfactuals.drafts import Draft
from syntactic_anomalies.pairs.counterfactuals.in_memory import tables_in_memory
from syntactic_anomalies.pairs.counterfactuals.table_rows import TableRows
from syntactic_anomalies.pairs.importing.source_splits import Place, places_of


class Part(NamedTuple):
    """The rows that one table has of one task."""

    source: int
    table: TableRows
    rows: list[int]
    id_prefix: str


class TableTask(NamedTuple):
    name: str
    origin: str
    parts: list[Part]

    def drafts(self) -> list[Draft]:
        return [draft for p in self.parts for draft in p.table.drafts(p.rows, p.id_prefix)]


def read_table_tasks(
    sources: Mapping[int, Any], named: Mapping[str, str], options: ReadOptions
) -> tuple[list[TableTask], dict[int, dict[str, Any]]]:
    """The tasks, and what run.json records of each source. Sources go by their numbers."""
    paths = {number: source for number, source in sources.items() if is_path(source)}
    caveat = SHARED_OPTIONS if len(paths) > 1 else ""
    read = [(n, table) for n, path in paths.items() for table in _read(path, options, caveat)]
    # Files may be the splits of one task even if they are given one by one.
    found = [
        (*each, place) for each, place in zip(read, places_of([t for _, t in read]), strict=True)
    ]
    for number in sorted(sources.keys() - paths.keys()):
        name = "task" if len(sources) == 1 else f"task_{number + 1}"
        found += [(number, *each) for each in tables_in_memory(sources[number], name)]
    tasks: dict[tuple[str, str], TableTask] = {}
    for (number, table, place), prefix in zip(found, _id_prefixes(found), strict=True):
        rows = TableRows(table, named, place.split)
        default = re.split(r"[/\\]", place.source)[-1] if table.source else place.source
        for name, own in rows.by_task(printable(default)).items():
            task = tasks.setdefault((place.source, name), TableTask(name, table.origin, []))
            task.parts.append(Part(number, rows, own, prefix))
    abouts = {
        n: _about(each, [t for own, t, _ in found if own == n]) for n, each in sources.items()
    }
    return list(tasks.values()), abouts


def _read(source: Any, options: ReadOptions, caveat: str) -> list[Table]:
    return [_as_typed(table, options) for table in read_tables(source, options, caveat=caveat)]


def _as_typed(table: Table, options: ReadOptions) -> Table:
    """The space before an answer counts, unless the file has one after every delimiter."""
    if table.records is None or table.is_plain_text or not Path(table.source).is_file():
        return table
    typed = table
    with suppress(InputError):  # Quotes after such a space are read only if it is skipped.
        (typed,) = read_tables(table.source, PairReadOptions(**asdict(options), verbatim=True))
    if typed.columns.keys() != table.columns.keys():
        typed = table
    later = list(typed.columns.values())[1:]
    if not all(cell.startswith(" ") for column in later for cell in column if cell):
        return typed
    return replace(table, columns={h: list(map(str.lstrip, c)) for h, c in table.columns.items()})


def _id_prefixes(found: Sequence[tuple[int, Table, Place]]) -> list[str]:
    """Where a task has several tables, an item's id starts with the name of its own."""
    counts = Counter(place.source for _, _, place in found)
    names = Counter((place.source, table.name) for _, table, place in found)
    labels = distinct_labels([table.source or table.name for _, table, _ in found]) if found else []
    return [
        f"{table.name if names[place.source, table.name] == 1 else label}:"
        if counts[place.source] > 1
        else ""
        for (_, table, place), label in zip(found, labels, strict=True)
    ]


def _about(source: Any, tables: Sequence[Table]) -> dict[str, Any]:
    name = "a table in memory"
    if is_path(source):
        path = Path(source).expanduser()
        name = printable(path.resolve().name) if path.exists() else os.fspath(source)
    content = [
        (table.name, table.records, {header: table.values(header) for header in table.columns})
        for table in tables
    ]
    return {"sources": [name], "fingerprint": json_digest(content), "demo_data": False}
