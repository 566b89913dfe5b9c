"""The rows of a stress test, and the folder that keeps them."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from syntactic_anomalies.core.folders import FolderFormat
from syntactic_anomalies.pairs.storage import labelled_schema
from syntactic_anomalies.scoring.nli import LABELS

STRESS_DATASET = FolderFormat("stress-dataset", 1, manifest="build.json", command="stress build")
ORIGINAL, ANTONYM, NUMERICAL = "original", "antonym", "numerical"


class NliRow(NamedTuple):
    premise: str
    hypothesis: str
    label: int
    source_id: str
    group: str
    """Rows from one premise or word problem share it, and count as one in an interval."""
    genre: str | None = None


Suite = dict[tuple[str, str], list[NliRow]]
"""Rows by test and split."""

SCHEMA = labelled_schema(
    {name: pa.int64() if name == "label" else pa.string() for name in NliRow._fields}, LABELS
)


def to_table(rows: Sequence[NliRow]) -> pa.Table:
    return pa.Table.from_pylist([row._asdict() for row in rows], schema=SCHEMA)
