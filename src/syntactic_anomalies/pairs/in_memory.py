"""From a caller's own datasets to `Pairs`, with the checks that `build` has made of ours."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np
import pyarrow as pa

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.arrow_tables import from_arrow
from syntactic_anomalies.corpus.memory_tables import is_dataset
from syntactic_anomalies.pairs.edges import one_sided_edge, one_sided_mark, uneven_edges
from syntactic_anomalies.pairs.importing.label_columns import YES_OR_NO, labels_among, read_labels
from syntactic_anomalies.pairs.importing.pair_checks import (
    check_halves_belong_together,
    have_placeholders,
)
from syntactic_anomalies.pairs.importing.pair_contexts import likely_contexts
from syntactic_anomalies.pairs.importing.source_splits import split_cells, split_named
from syntactic_anomalies.pairs.kept_columns import DATASET_COLUMNS, cell_text, kept_names
from syntactic_anomalies.pairs.matching import with_inferred_ids, with_one_pair_an_id, with_own_ids
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.pairs.splitting import with_all_splits

# A column named `acceptable` or `perturbed` may replace `label`. Its name says what 1 means.
LABEL_COLUMNS = ["label", "acceptable", "perturbed"]


def by_task(data: Any) -> Mapping[str, Any]:
    """Each dataset by its task's name. A single one is named after its config, or else `task`."""
    is_mapping = isinstance(data, Mapping)
    if is_mapping and not data:
        raise InputError("There is no dataset to train on: the mapping is empty.")
    # A DatasetDict has `column_names`, and a plain dict of splits is taken as one too.
    if is_mapping and not hasattr(data, "column_names") and "train" not in data:
        return data
    info = getattr(next(iter(data.values())) if is_mapping else data, "info", None)
    name = getattr(info, "config_name", None)
    return {name if name and name != "default" else "task": data}


def arrow_tables(name: str, dataset: Any, unsplit: str | None) -> dict[str, pa.Table]:
    """A single Dataset is the split that it was, or else `unsplit`. None means train."""
    tables: dict[str, pa.Table] = {}
    own = (split_named(str(getattr(dataset, "split", ""))) or unsplit) if unsplit else "train"
    for key, rows in dataset.items() if isinstance(dataset, Mapping) else [(own, dataset)]:
        if not is_dataset(rows):
            raise InputError(
                f"{name} holds a {type(rows).__name__}. Pass what `load_dataset` returns without "
                "streaming, or make a dataset with `Dataset.from_dict` or `Dataset.from_pandas`."
            )
        split = split_named(str(key))
        if split is None or split in tables:
            raise InputError(
                f"{name} has the splits {', '.join(map(str, dataset))}. Keep at most one each of "
                "train, validation and test. For several tasks, pass a plain dict of datasets."
            )
        tables[split] = rows.with_format("arrow")[:]
    if unsplit and len(tables) == 1:
        (table,) = tables.values()
        cells = split_cells(from_arrow(table, name, name))
        if any(cells):
            return {
                str(s): table.filter([cell == s for cell in cells]) for s in dict.fromkeys(cells)
            }
    return tables


def users_pairs(name: str, tables: Mapping[str, pa.Table], for_training: bool) -> Pairs:
    """One task's labelled rows, paired and checked. `for_training`, it gets all three splits."""
    splits = {}
    for split, table in tables.items():
        place = f"{name} ({split})"
        _check_columns(place, table)
        labels = _labels_of(table, name, place)
        known = [label for label in labels if label is not None]
        if 0 < len(known) < len(labels):
            remark(f"{place}: left out {len(labels) - len(known):,} rows with no label.")
        if known:
            rows = table.filter([label is not None for label in labels])
            kept = _other_columns(rows, place, for_training)
            splits[split] = replace(Pairs.from_table(name, rows, known), kept=kept)
    if not (splits or for_training):
        raise InputError(f"{name} has no labelled sentences.")
    if for_training and "train" not in splits:
        raise InputError(
            f"{name} has no labelled train split. Pass a dataset that has one, or a single "
            "Dataset, which is then split 80/10/10."
        )
    pairs = Pairs.from_splits(name, **splits)
    if any("pair_id" not in tables[split].column_names for split in splits):
        pairs = with_inferred_ids(pairs, must_be_sure=not for_training)
    else:
        pairs = with_one_pair_an_id(pairs, must_be_sure=not for_training)
    is_ours = all(map(_is_ours, tables.values()))
    if not is_ours:
        pairs = _without_placeholders(pairs)
        check_halves_belong_together(_halves_of(replace(pairs, sentences=pairs.texts)), name)
    note = note_on_edges(pairs)
    if not is_ours:
        edge = one_sided_edge(_halves_of(pairs)) if note else None
        if fault := edge or one_sided_mark(*_lone_sentences(pairs)):
            raise InputError(
                f"{name}: {fault}. A model would go by that, and not by the grammar. Remove it "
                "with `dataset.map`. If it is what the pairs test, make a dataset of them with "
                "`import-pairs --verbatim`."
            )
    if note:
        remark(note)
    return with_all_splits(pairs) if for_training else pairs


def _other_columns(rows: pa.Table, place: str, for_training: bool) -> dict[str, np.ndarray]:
    """The columns to keep: those with one value in each cell, so not token ids or vectors."""
    flat = [field.name for field in rows.schema if not pa.types.is_nested(field.type)]
    table = from_arrow(rows.select(flat), place, place)
    headers = [header for header in flat if header not in (*DATASET_COLUMNS, *LABEL_COLUMNS)]
    likely = [] if for_training or _is_ours(rows) else likely_contexts(table, ["sentence"])
    if unnamed := [header for header in likely if header != "context"]:
        raise InputError(
            f"{place} has the column {unnamed[0]!r}, which may hold what comes before the "
            f"sentences. If a model is to read it first, use `dataset.rename_column("
            f"{unnamed[0]!r}, 'context')`. If not, give it another name."
        )
    return {
        name: np.array(list(map(cell_text, table.values(header))), object)
        for header, name in kept_names(headers).items()
    }


def _without_placeholders(pairs: Pairs) -> Pairs:
    rows = list(with_own_ids(pairs).row_pairs())
    gaps = list(compress(rows, have_placeholders(_halves_of(pairs))))
    if not gaps:
        return pairs
    fault = f"{len(gaps):,} of {len(rows):,} pairs, in which a half is a placeholder such as NA"
    if len(gaps) == len(rows):
        raise InputError(f"{pairs.name} has no pair of sentences: it has {fault}.")
    remark(f"{pairs.name}: left out {fault}.")
    return pairs.without_rows(gaps)


def _is_ours(table: pa.Table) -> bool:
    """Whether we wrote these rows. It goes by columns, since pandas drops the labels' names."""
    return {"pair_id", "n_edits"} <= set(table.column_names)


def _labels_of(table: pa.Table, name: str, place: str) -> list[int | None]:
    columns = [each for each in LABEL_COLUMNS if each in table.column_names]
    labelled = from_arrow(table.select(columns), name, place)
    if _is_ours(table) and columns == ["label"] and not labelled.class_names:
        labelled.other_names["perturbed"] = "label"
    remedy = (
        'Say what 1 means, with `dataset.rename_column("label", "acceptable")` if it marks the '
        'normal sentences, or `dataset.rename_column("label", "perturbed")` if the broken ones.'
    )
    if not labels_among(labelled.values(columns[0])) <= YES_OR_NO.keys():
        remedy = (
            "Call them normal and perturbed, with `dataset.map`, or for a ClassLabel with "
            "`dataset.cast_column`."
        )
    return read_labels(labelled, name, remedy=remedy)


def _check_columns(place: str, table: pa.Table) -> None:
    for column, *other_names in (["sentence"], LABEL_COLUMNS):
        if {column, *other_names}.isdisjoint(table.column_names):
            raise InputError(
                f"{place} has no column {column!r}. Its columns: {', '.join(table.column_names)}. "
                f"Rename one with `dataset.rename_column(NAME, {column!r})`."
            )
    for row, sentence in enumerate(table["sentence"].to_pylist()):
        if not (isinstance(sentence, str) and sentence.strip()):
            raise InputError(
                f"{place} has the sentence {sentence!r:.40} at index {row}. Each must be some "
                "text. Drop such rows with `dataset.filter`."
            )
    if "pair_id" in table.column_names and table["pair_id"].null_count:
        raise InputError(f"{place} has rows with no pair_id. Give each one, or drop the column.")


def note_on_edges(pairs: Pairs) -> str | None:
    """What `import-pairs` would say of these pairs' starts and endings."""
    uneven = uneven_edges(_halves_of(pairs))
    return uneven and f"{pairs.name}: {uneven}"


def _halves_of(pairs: Pairs) -> list[tuple[str, str]]:
    rows = with_own_ids(pairs)
    return [(rows.sentences[good], rows.sentences[bad]) for good, bad in rows.row_pairs()]


def _lone_sentences(pairs: Pairs) -> list[list[str]]:
    """The normal ones and the perturbed ones, if they are most of the rows."""
    rows = with_own_ids(pairs)
    lone = rows[rows.lone_rows]
    lone = lone if 2 * len(lone) > len(rows) else lone[:0]
    return [lone.sentences[lone.labels == label].tolist() for label in (0, 1)]
