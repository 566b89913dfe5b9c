"""The pairs that the analyses of one run share, and why a task may have too few."""

from dataclasses import dataclass, field

import numpy as np

from syntactic_anomalies.anomalies import PAPER_ANOMALIES
from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER
from syntactic_anomalies.pairs.pairs import CleanSet, Pairs
from syntactic_anomalies.scoring.intervals import MIN_GROUPS

MIN_TRAINING_ROWS = 40
MIN_VALIDATION_ROWS = 10


@dataclass
class StudyData:
    tasks: list[Pairs]
    """What probes are trained, tuned and tested on. Each has all three splits."""
    content_only: dict[str, Pairs] = field(default_factory=dict)
    """Content-word forms, by the name of their full-sentence task."""
    clean: CleanSet | None = None
    external: list[Pairs] = field(default_factory=list)
    """More training sources for transfer. They have no test split."""
    external_tests: list[Pairs] = field(default_factory=list)
    """Their rows as lone test sentences, less any that the tasks' probes are trained on."""
    senteval: list[str] = field(default_factory=list)
    """The external sources that are also trained on jointly."""
    test_sets: list[Pairs] = field(default_factory=list)
    """Complete pairs from other datasets, which nothing is trained on."""
    by_language: list[list[Pairs]] = field(default_factory=list)
    """For each anomaly that comes in several languages, its pairs in each, named as "de/NAME"."""
    language: str | None = "en"
    """That of the tasks, or None if they differ."""
    built_with: str | None = None
    """The parser that the tasks were built with, or "its own trees"."""
    pipeline: str = DEFAULT_PARSER
    """spaCy's for that language."""
    lacks_pipeline: str = ""
    """What it would take to have one, if there is none."""
    located_tasks: list[Pairs] = field(default_factory=list)
    """For word probes: the rows of `tasks` whose edited words are known."""
    located_test_sets: list[Pairs] = field(default_factory=list)

    @property
    def tasks_and_content_only(self) -> list[Pairs]:
        return [*self.tasks, *self.content_only.values()]

    @property
    def located(self) -> list[Pairs]:
        return [*self.located_tasks, *self.located_test_sets]

    @property
    def core_tasks(self) -> list[Pairs]:
        """The paper's anomalies if any are here. A rare optional one must not set the size."""
        return [task for task in self.tasks if task.name in PAPER_ANOMALIES] or self.tasks

    @property
    def transfer_size(self) -> int:
        return min(len(task.balanced.train) for task in self.core_tasks)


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
    if (test.groups != test.ids).any():
        unit += " once near-duplicates count as one"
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
