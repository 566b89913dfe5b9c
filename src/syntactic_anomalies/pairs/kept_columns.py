"""The columns that a source has beside its sentences, which go along with them as text."""

import json
from collections.abc import Iterable, Mapping

import numpy as np
import pyarrow as pa

from syntactic_anomalies.corpus.text import SURROGATE, composed, is_missing

DATASET_COLUMNS = ("sentence", "label", "pair_id", "n_edits", "span_starts", "span_ends", "context")
_PREDICTION_COLUMNS = frozenset(
    """analysis encoder step layer pooling probe seed train train_size test split subset versus
    metric permutation group log_prob score n_tokens n_bytes words word_log_probs probability logit
    word_starts word_ends word_labels word_probabilities""".split()  # noqa: SIM905
)
_TAKEN = _PREDICTION_COLUMNS.union(DATASET_COLUMNS)

Cells = Mapping[str, str | None]
"""A row's other cells, by their headers."""


def kept_names(headers: Iterable[str], also_taken: Iterable[str] = ()) -> dict[str, str]:
    """Each header's name in a dataset and in predictions.parquet, which have names of their own."""
    taken = _TAKEN.union(also_taken)
    names = {header: SURROGATE.sub("\ufffd", header) for header in headers}
    for header, name in names.items():
        if name.casefold() in taken:
            while name.casefold() in taken or name in names.values():
                name = f"source_{name}"
            names[header] = name
    return names


def cell_text(cell: object) -> str | None:
    """None for an empty cell, and JSON for a list or a record."""
    if isinstance(cell, list | tuple | dict):
        cell = json.dumps(cell, ensure_ascii=False, default=str)
    if isinstance(cell, str):
        return (cell if cell.isascii() else composed(SURROGATE.sub("\ufffd", cell))).strip() or None
    return None if is_missing(cell) or isinstance(cell, bytes) else str(cell)


def stored_columns(table: pa.Table) -> dict[str, np.ndarray]:
    """The kept columns of a dataset folder's rows, which are text under their final names."""
    headers = (header for header in table.column_names if header not in DATASET_COLUMNS)
    return {header: table[header].to_numpy() for header in headers}
