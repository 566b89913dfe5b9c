"""What each stress test is, with a real row, and one verdict for each."""

from collections.abc import Callable, Iterator, Sequence

from syntactic_anomalies.reporting.elements import Cell, Marked, ResultTable
from syntactic_anomalies.reporting.overview.subjects import awkwardness
from syntactic_anomalies.reporting.phrases import (
    by_verdict,
    count_range,
    listing,
    percent,
    value_range,
    with_figures,
)
from syntactic_anomalies.reporting.stress.examples import (
    Prediction,
    marked_texts,
    rows_with_text,
    sides,
    with_originals,
)
from syntactic_anomalies.reporting.stress.results import StressResults
from syntactic_anomalies.results.measurements import Measurement, distinct, grouped, select
from syntactic_anomalies.stress.generate.catalogue import TESTS, is_paired


def table(results: StressResults) -> ResultTable:
    by_test: dict[str, list[Prediction]] = {}
    for run in results.runs:
        for model in run.manifest["encoders"]:
            if by_test.keys() < set(results.tests):  # The first model usually has every test.
                rows = rows_with_text(run, model)
                by_test = grouped(rows, "test") | grouped(with_originals(rows), "test") | by_test
    cells: list[list[Cell]] = [
        [test, _description(test, by_test.get(test, [])), *_example(by_test.get(test, []))]
        for test in results.tests
    ]
    header = ["test", "what it is", "before, or premise", "after, or hypothesis"]
    return ResultTable(
        "The stress tests, with the edit marked", header, cells, leads=True
    ).without_empty_columns()


def _description(test: str, rows: Sequence[Prediction]) -> str:
    text = TESTS[test].description if test in TESTS else "A test that came with the data."
    if is_paired(test) and rows and "original" not in rows[0]:
        text += " No original is known, so this is a premise and hypothesis after the edit."
    return text


def _example(rows: Sequence[Prediction]) -> Sequence[Cell]:
    def rank(row: Prediction) -> tuple[int, str]:
        text = row["original"][sides(row)[0]] if "original" in row else row["premise"]
        return awkwardness(Marked(text)), row["hypothesis"]

    if not rows:
        return None, None
    return marked_texts(min(rows, key=rank))


def verdict_table(results: StressResults, short: Callable[[str], str]) -> ResultTable:
    rows: list[list[Cell]] = []
    for test in results.tests:
        accuracy: list[Measurement]
        accuracy, drops, invalid = (
            [m | {"encoder": short(m["encoder"])} for m in select(results.overall(name), test=test)]
            for name in ("accuracy", "accuracy_drop", "invalid_rate")
        )
        splits = grouped(accuracy, "split")
        lines = [
            (f"{split}: " if len(splits) > 1 else "")
            + " ".join(_verdict(own, select(drops, split=split)))
            for split, own in splits.items()
        ]
        sample = f"{count_range([m['n'] for m in accuracy])} rows" + (
            " in a split" if len(splits) > 1 else ""
        )
        warnings = "\n".join(_warnings(accuracy, invalid))
        rows.append([test, "\n".join(lines), sample, warnings or None])
    header = ["test", "verdict", "sample", "warnings"]
    return ResultTable("A verdict for each stress test", header, rows).without_empty_columns()


def _verdict(accuracy: Sequence[Measurement], drops: Sequence[Measurement]) -> Iterator[str]:
    right = {m["encoder"]: m for m in accuracy}

    def score(m: Measurement) -> str:
        return percent(m) + (f" of {m['n']:,} rows" if len(distinct(accuracy, "n")) > 1 else "")

    def change(drop: Measurement) -> str:
        own, way = right[drop["encoder"]], "down" if drop["value"] >= 0 else "up"
        text = f"{way} {100 * abs(drop['value']):.1f} points"
        if drop["n"] == own["n"]:
            return f"{text}, to {score(own)}"
        return f"{text} on the {drop['n']:,} rows with an original; {percent(own)} right on all"

    by_model = {m["encoder"]: m for m in drops}
    phrases = "The edit hurts {}.", "The edit helps {}.", "The edit does not clearly affect {}."
    yield from by_verdict(by_model, phrases, change)
    if rest := {model: m for model, m in right.items() if model not in by_model}:
        yield f"Right answers by {with_figures(rest, score)}."


def _warnings(accuracy: Sequence[Measurement], invalid: Sequence[Measurement]) -> Iterator[str]:
    for split, own in grouped((m for m in accuracy if m["ci_low"] is None), "split").items():
        place = f" of {split}" if len(distinct(accuracy, "split")) > 1 else ""
        yield f"Too few rows{place} for any conclusion on {listing(distinct(own, 'encoder'))}."
    for model, own in grouped((m for m in invalid if m["value"]), "encoder").items():
        yield f"{value_range(own)} of the answers of {model} name no label, and count as wrong."
