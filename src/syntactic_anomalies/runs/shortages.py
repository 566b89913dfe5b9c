"""Why a task has too few rows to train or test on, in words."""

import numpy as np

from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.scoring.intervals import MIN_GROUPS

MIN_TRAINING_ROWS = 40
MIN_VALIDATION_ROWS = 10


def _rarer_label_count(pairs: Pairs) -> int:
    return int(np.bincount(pairs.labels, minlength=2).min())


def shortage_of(task: Pairs) -> str | None:
    return test_shortage(task) or training_shortage(task)


def test_shortage(task: Pairs) -> str | None:
    test = task.test
    count = min(len(set(test.groups[test.labels == label])) for label in (0, 1))
    if count >= MIN_GROUPS:
        return None
    unit = "test pairs" if test.is_paired else "test sentences of the rarer label"
    unit += " once near-duplicates count as one" * bool((test.groups != test.ids).any())
    return f"Too little data for {task.name}: {count} {unit}, and a figure needs {MIN_GROUPS}."


def training_shortage(source: Pairs) -> str | None:
    train, validation = (2 * _rarer_label_count(s) for s in (source.train, source.validation))
    if train >= MIN_TRAINING_ROWS and validation >= MIN_VALIDATION_ROWS:
        return None
    balanced = "" if source.is_paired else " once balanced"
    return (
        f"Too little data for {source.name}: {train} training and {validation} validation "
        f"rows{balanced}, and a probe needs {MIN_TRAINING_ROWS} and {MIN_VALIDATION_ROWS}."
    )
