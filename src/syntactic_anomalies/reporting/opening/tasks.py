"""What each task is, with a real pair from its test set."""

from collections.abc import Sequence
from itertools import islice

import pyarrow.compute as pc

from syntactic_anomalies.anomalies import ANOMALIES
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.reporting.elements import Cell, Marked, ResultTable, marked_pair
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.measurements import matching
from syntactic_anomalies.results.results import Results

_BEST_LENGTH, _CANDIDATES = 45, 300
_ONE_TEST = ("analysis", "encoder", "layer", "pooling", "seed", "train")


def table(studies: Studies) -> ResultTable:
    rows: list[list[Cell]] = []
    for task in studies.tasks:
        found = ((run, _test_pairs(run, task)) for run in studies.runs)
        run, pairs = next((each for each in found if each[1] is not None), (studies.runs[0], None))
        example = _example(pairs) if pairs else [None, None]
        rows.append([task, _description(task, run, pairs), *example])
    header = ["task", "what is broken", "normal", "perturbed"]
    return ResultTable("The anomalies, with the edit marked", header, rows).without_empty_columns()


def _test_pairs(run: Results, task: str) -> Pairs | None:
    """As one of the run's models was given them."""
    if "analysis" not in run.predictions.column_names:
        return None
    is_whole_test = pc.field("analysis").isin(["detection", "test_set", "preference"])
    rows = run.predictions.filter(is_whole_test & (pc.field("test") == task))
    for first in rows[:1].to_pylist():
        own = matching(rows, **{name: first[name] for name in _ONE_TEST if name in first})
        return Pairs.from_table(task, own)
    return None


def _description(task: str, run: Results, pairs: Pairs | None) -> str | None:
    datasets = [run.manifest["dataset"], *run.manifest.get("test_datasets", [])]
    name = task.rpartition("/")[2]  # A test set may be called DATASET/CONFIG.
    described = (about.get("descriptions", {}).get(name) for about in datasets)
    if text := next(filter(None, described), None):
        return str(text)
    if task in ANOMALIES and not datasets[0].get("imported"):
        return ANOMALIES[task].description
    if pairs and not len(pairs.halves[0]):
        return "Sentences that came labelled as normal or not. They are not in pairs."
    return None


def _example(pairs: Pairs) -> Sequence[Cell]:
    found = (marked_pair(pairs, *rows) for rows in islice(pairs.row_pairs(), _CANDIDATES))
    best = min(found, key=lambda halves: (awkwardness(halves[0]), halves[1].text), default=None)
    return best or [None, None]


def awkwardness(sentence: Marked) -> int:
    """An example is taken in at a glance if it is a plain, short sentence with a short edit."""
    signs = sum(not (each.isalpha() or each == " ") for each in sentence.text)
    edited = sum(end - start for start, end in sentence.spans)
    return abs(len(sentence.text) - _BEST_LENGTH) + edited + 10 * signs
