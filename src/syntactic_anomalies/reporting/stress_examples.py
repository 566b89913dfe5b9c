"""Rows on which an edit turned a model's answer wrong, with the edit marked."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.reporting.elements import Cell, Marked, ResultTable, Section, marked_edit
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.stress.generate.catalogue import is_paired
from syntactic_anomalies.stress.layout import ANTONYM, NUMERICAL, ORIGINAL

_PER_TEST = 20
_LONGEST = 2000

Prediction = dict[str, Any]


def examples_section(runs: Sequence[Results], names: Sequence[Mapping[str, str]]) -> Section:
    """`names` gives, for each run, what the report calls its models."""
    section = Section(
        "Examples",
        f"Up to {_PER_TEST} random rows for each test and split, with the edit marked. "
        "predictions.parquet has every row.",
    )
    for run, labels in zip(runs, names, strict=True):
        by_model = defaultdict(list)
        for row in run.predictions.to_pylist():
            if row["premise"] and row["hypothesis"]:
                by_model[labels[row["encoder"]]].append(row)
        for model, rows in by_model.items():
            tables = _flipped(model, rows), _missed(model, rows)
            section.elements += [table for table in tables if table.rows]
    return section


def _flipped(model: str, rows: Sequence[Prediction]) -> ResultTable:
    right = {_source(row): row for row in rows if row["test"] == ORIGINAL and row["correct"]}
    flips = [r for r in rows if is_paired(r["test"]) and not r["correct"] and _source(r) in right]
    cells: list[list[Cell]] = []
    for row in _sample(flips):
        before = right[_source(row)]
        texts = [_marked(before[side], row[side]) for side in ("premise", "hypothesis")]
        cells.append([row["test"], *texts, row["gold_label"], row["prediction"], row["source_id"]])
    header = ["test", "premise", "hypothesis", "gold label", "now says", "source"]
    return ResultTable(
        f"Right before the edit and wrong after it: {model}", header, cells, searchable=True
    )


def _missed(model: str, rows: Sequence[Prediction]) -> ResultTable:
    cells: list[list[Cell]] = [
        [
            row["test"],
            _marked(row["hypothesis"], row["premise"]),
            _marked(row["premise"], row["hypothesis"]),
            row["gold_label"],
            row["prediction"],
            row["source_id"],
        ]
        for row in _sample(
            [r for r in rows if r["test"] in (ANTONYM, NUMERICAL) and not r["correct"]]
        )
    ]
    header = ["test", "premise", "hypothesis", "gold label", "says", "source"]
    return ResultTable(f"Antonyms and numbers missed: {model}", header, cells, searchable=True)


def _source(row: Prediction) -> tuple[str, str, str]:
    return row["split"], row["source_id"], row["gold_label"]


def _sample(rows: Sequence[Prediction]) -> list[Prediction]:
    by_test = defaultdict(list)
    for row in rows:
        by_test[row["test"], row["split"]].append(row)
    return [
        row
        for found in by_test.values()
        for row in sorted(found, key=lambda r: digest(r["premise"], r["hypothesis"]))[:_PER_TEST]
    ]


def _marked(before: str, after: str) -> Marked:
    # Diffing is quadratic in length, so compare only the end, where tautologies are added.
    if len(after) > _LONGEST:
        start = len(after) - _LONGEST
        before, after = "…" + before[start:], "…" + after[start:]
    return marked_edit(before, after)
