"""The rows that a model got wrong, with the edit marked."""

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

_LONGEST = 2000

Prediction = dict[str, Any]


def section(results: StressResults) -> Section:
    section = Section(
        "Rows the models got wrong",
        "Where do the models fail?",
        "Every wrong answer whose sentences are known, in random order, with the edit marked. "
        "Those that were right before the edit have a table of their own.",
    )
    for run, labels in zip(results.runs, results.labels, strict=True):
        for name, model in labels.items():
            rows, flips, others = rows_with_text(run, name), [], []
            originals, wrong = _originals(rows), [row for row in rows if not row["correct"]]
            for row in sorted(wrong, key=lambda row: digest(row["premise"], row["hypothesis"])):
                original = originals.get(_source(row)) if is_paired(row["test"]) else None
                if original and original["correct"]:
                    flips.append(row | {"original": original})
                else:
                    others.append(row)
            part = section.part(model)
            part.findings.append(_finding(model, run, name, len(flips), len(others)))
            part.elements += [_flipped(model, flips), _missed(model, others)]
    return section


def _finding(model: str, run: Results, name: str, flips: int, others: int) -> str:
    correct = matching(run.predictions, encoder=name)["correct"].to_pylist()
    wrong = correct.count(False)
    text = f"{model} gets {wrong:,} of {len(correct):,} rows wrong."
    if flips:
        text += f" It had {flips:,} of those right before the edit."
    if unlisted := wrong - flips - others:
        text += f" {unlisted:,} came without their sentences, and are not listed."
    return text


def rows_with_text(run: Results, model: str) -> list[Prediction]:
    """Predictions that were made elsewhere may come without their sentences."""
    rows = matching(run.predictions, encoder=model).to_pylist()
    return [row for row in rows if row["premise"] and row["hypothesis"]]


def with_originals(rows: Sequence[Prediction]) -> list[Prediction]:
    """The edited rows whose original is known, each with that row under `original`."""
    originals = _originals(rows)
    edited = (row for row in rows if is_paired(row["test"]) and _source(row) in originals)
    return [row | {"original": originals[_source(row)]} for row in edited]


def sides(row: Prediction) -> tuple[str, str]:
    """Of a row with its `original`: which sentence was edited, and which was kept."""
    is_premise = row["hypothesis"] == row["original"]["hypothesis"]
    return ("premise", "hypothesis") if is_premise else ("hypothesis", "premise")


def marked_texts(row: Prediction) -> tuple[Marked, Marked]:
    """The edited sentence before and after, or without an `original`, premise and hypothesis."""
    if "original" in row:
        edited, _ = sides(row)
        return _marked_edit(row["original"][edited], row[edited])
    if row["test"] in (ANTONYM, NUMERICAL):
        return _marked_edit(row["premise"], row["hypothesis"])
    return Marked(row["premise"]), Marked(row["hypothesis"])


def _marked_edit(before: str, after: str) -> tuple[Marked, Marked]:
    """Stress tests store no spans, so each sentence is marked where the other lacks its words."""
    # Diffing is quadratic in length, so compare only the end, where tautologies are added.
    if (start := max(len(before), len(after)) - _LONGEST) > 0:
        before, after = "…" + before[start:], "…" + after[start:]
    return Marked(before, new_spans(after, before)), Marked(after, new_spans(before, after))


def _flipped(model: str, flips: Sequence[Prediction]) -> ResultTable:
    cells: list[list[Cell]] = []
    for row in flips:
        edited, kept = sides(row)
        texts = *marked_texts(row), Marked(row[kept])
        answers = row["gold_label"], row["prediction"]
        cells.append([row["test"], edited, *answers, *texts, row["source_id"]])
    header = ["test", "edited", "gold label", "now says", "before", "after"]
    header += ["other sentence", "source"]
    title = f"Right before the edit and wrong after it: {model}"
    return ResultTable(title, header, cells, True, filters=["test", *header[2:4]], leads=True)


def _missed(model: str, wrong: Sequence[Prediction]) -> ResultTable:
    cells: list[list[Cell]] = [
        [row["test"], row["gold_label"], row["prediction"], *marked_texts(row), row["source_id"]]
        for row in wrong
    ]
    header = ["test", "gold label", "says", "premise", "hypothesis", "source"]
    title = f"Every other wrong answer: {model}"
    return ResultTable(title, header, cells, True, filters=header[:3], leads=True)


def _source(row: Prediction) -> tuple[str, str, str]:
    return row["split"], row["source_id"], row["gold_label"]


def _originals(rows: Sequence[Prediction]) -> dict[tuple[str, str, str], Prediction]:
    return {_source(row): row for row in rows if row["test"] == ORIGINAL}
