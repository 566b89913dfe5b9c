"""Rows on which an edit turned a model's answer wrong, with the edit marked."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.corpus.words import new_spans
from syntactic_anomalies.reporting.elements import Cell, Marked, ResultTable, Section
from syntactic_anomalies.reporting.stress.results import StressResults
from syntactic_anomalies.results.measurements import matching
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.stress.generate.catalogue import is_paired
from syntactic_anomalies.stress.layout import ANTONYM, NUMERICAL, ORIGINAL

_PER_TEST = 20
_LONGEST = 2000

Prediction = dict[str, Any]


def section(results: StressResults) -> Section:
    section = Section(
        "Examples",
        f"Up to {_PER_TEST} random mistakes for each test and split, with the edit marked. "
        "predictions.parquet has every row.",
    )
    for run, labels in zip(results.runs, results.labels, strict=True):
        for name, model in labels.items():
            rows = rows_with_text(run, name)
            tables = _flipped(model, rows), _missed(model, rows)
            section.part(model).elements += [table for table in tables if table.rows]
    return section


def rows_with_text(run: Results, model: str) -> list[Prediction]:
    """Predictions that were made elsewhere may come without their sentences."""
    rows = matching(run.predictions, encoder=model).to_pylist()
    return [row for row in rows if row["premise"] and row["hypothesis"]]


def with_originals(rows: Sequence[Prediction]) -> list[Prediction]:
    """The edited rows whose original is known, each with that row under `original`."""
    originals = {_source(row): row for row in rows if row["test"] == ORIGINAL}
    edited = (row for row in rows if is_paired(row["test"]) and _source(row) in originals)
    return [row | {"original": originals[_source(row)]} for row in edited]


def sides(row: Prediction) -> tuple[str, str]:
    """Of a row with its `original`: which sentence was edited, and which was kept."""
    is_premise = row["hypothesis"] == row["original"]["hypothesis"]
    return ("premise", "hypothesis") if is_premise else ("hypothesis", "premise")


def marked_edit(before: str, after: str) -> tuple[Marked, Marked]:
    """Stress tests store no spans, so each sentence is marked where the other lacks its words."""
    # Diffing is quadratic in length, so compare only the end, where tautologies are added.
    if (start := max(len(before), len(after)) - _LONGEST) > 0:
        before, after = "…" + before[start:], "…" + after[start:]
    return Marked(before, new_spans(after, before)), Marked(after, new_spans(before, after))


def _flipped(model: str, rows: Sequence[Prediction]) -> ResultTable:
    flips = [row for row in with_originals(rows) if row["original"]["correct"] > row["correct"]]
    cells: list[list[Cell]] = []
    for row in _sample(flips):
        edited, kept = sides(row)
        texts = *marked_edit(row["original"][edited], row[edited]), Marked(row[kept])
        answers = row["gold_label"], row["prediction"]
        cells.append([row["test"], edited, *answers, *texts, row["source_id"]])
    header = [
        "test",
        "edited",
        "gold label",
        "now says",
        "before",
        "after",
        "other sentence",
        "source",
    ]
    title = f"Right before the edit and wrong after it: {model}"
    return ResultTable(title, header, cells, searchable=True, filters=["test", *header[2:4]])


def _missed(model: str, rows: Sequence[Prediction]) -> ResultTable:
    wrong = [row for row in rows if row["test"] in (ANTONYM, NUMERICAL) and not row["correct"]]
    cells: list[list[Cell]] = []
    for row in _sample(wrong):
        texts = marked_edit(row["premise"], row["hypothesis"])
        cells.append([row["test"], row["gold_label"], row["prediction"], *texts, row["source_id"]])
    header = ["test", "gold label", "says", "premise", "hypothesis", "source"]
    title = f"Antonyms and numbers missed: {model}"
    return ResultTable(title, header, cells, searchable=True, filters=header[:3])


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
