"""What each task is, with a real pair from its test set."""

from collections.abc import Sequence
from itertools import islice

from syntactic_anomalies.anomalies import ANOMALIES
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.reporting.elements import Cell, Marked, ResultTable, marked_pair
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.results import Results

_BEST_LENGTH, _CANDIDATES = 45, 300


def table(studies: Studies) -> ResultTable:
    rows: list[list[Cell]] = [
        [pairs.name, runs, _description(pairs, own.runs[0]), *_example(pairs)]
        for pairs, own, runs in studies.tested_pairs
    ]
    header = ["task", "as in the run", "what is broken", "normal", "perturbed"]
    return ResultTable("The anomalies, with the edit marked", header, rows).without_empty_columns()


def _description(pairs: Pairs, run: Results) -> str | None:
    datasets = [run.manifest["dataset"], *run.manifest.get("test_datasets", [])]
    name = pairs.name.rpartition("/")[2]  # A test set may be called DATASET/CONFIG.
    own = [about for about in datasets if pairs.name in about.get("tests", ())]
    described = (about.get("descriptions", {}).get(name) for about in own or datasets)
    if text := next(filter(None, described), None):
        return str(text)
    if pairs.name in ANOMALIES and not datasets[0].get("imported"):
        return ANOMALIES[pairs.name].description
    if not len(pairs.halves[0]):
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
