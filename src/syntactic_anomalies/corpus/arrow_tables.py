"""Parquet files, and Arrow tables from any source."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.corpus import text_blocks
from syntactic_anomalies.corpus.table import Table

ARROW_ROWS = 256
"""Few enough to fit in memory even if each holds a book."""


def read_parquet(path: Path, name: str, origin: str, in_batches: bool) -> Iterator[Table]:
    try:
        with path.open("rb") as file:
            if not in_batches:
                yield from_arrow(pq.read_table(file), name, origin)
                return
            for table in gathered(parquet_parts(file)):
                yield from_arrow(table, name, origin)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{origin} is not valid Parquet: {first_line(error)}") from error


def parquet_parts(file: BinaryIO) -> Iterator[pa.Table]:
    parquet = pq.ParquetFile(file, buffer_size=2**22, pre_buffer=False)
    for batch in parquet.iter_batches(ARROW_ROWS, use_threads=False):
        yield pa.Table.from_batches([batch])


def gathered(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Small tables joined into ones as large as a block of a text file."""
    held: list[pa.Table] = []
    size, full = 0, text_blocks.BLOCK_CHARACTERS
    for table in tables:
        if held and (size >= full or table.schema != held[0].schema):
            yield pa.concat_tables(held)
            held, size = [], 0
        held.append(table)
        size += table.nbytes + len(table)  # A column of nulls takes no bytes.
    if held:
        yield pa.concat_tables(held)


def from_arrow(table: pa.Table, name: str, origin: str) -> Table:
    metadata = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    class_names = {
        header: feature["names"]
        for header, feature in metadata.get("info", {}).get("features", {}).items()
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel"
    }
    columns = dict(zip(table.column_names, table.columns, strict=True))
    return Table(name, origin, columns, class_names)
