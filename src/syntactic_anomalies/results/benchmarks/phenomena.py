"""Sorting a run's tasks into benchmarks and phenomena."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import option_name
from syntactic_anomalies.corpus.sources import distinct_labels
from syntactic_anomalies.results.benchmarks.catalogue import BENCHMARKS, Benchmark, Paradigm
from syntactic_anomalies.results.manifest import Manifest
from syntactic_anomalies.results.measurements import Measurement

Model = tuple[str, str]
"""The name of a run, and that of one of its models."""


class Task(NamedTuple):
    name: str
    """What the run calls it."""
    own_name: str
    """What its benchmark calls it."""
    paradigm: Paradigm


@dataclass(frozen=True)
class Phenomenon:
    """Some tasks of one benchmark. A dataset of any other kind counts as a benchmark too."""

    label: str
    """That of the benchmark in this run."""
    benchmark: Benchmark | None
    name: str | None
    """None stands for all of the benchmark."""
    tasks: Sequence[Task]

    @property
    def title(self) -> str:
        """As a paper would print it. A user's own names stay as they are."""
        if self.name is None or not self.benchmark:
            return self.name or "overall"
        return re.sub(r"\bnpi\b", "NPI", self.name.replace("_", " "))

    @property
    def is_pooled(self) -> bool:
        return bool(self.benchmark and self.benchmark.is_pooled)

    @property
    def is_news(self) -> bool:
        """Whether it is more than a list of tasks: a known benchmark, or one that groups them."""
        return bool(self.benchmark) or any(t.paradigm.phenomenon != t.name for t in self.tasks)

    @property
    def tasks_in_full(self) -> int:
        """How many tasks it has in the published benchmark, if that is known and is more."""
        listed = list(self.benchmark.paradigms.values()) if self.benchmark else []
        own = [each for each in listed if self.name in (None, each.phenomenon)]
        is_listed = all(task.paradigm in own for task in self.tasks)
        return max(len(own) if is_listed else 0, len(self.tasks))

    @property
    def agreement(self) -> float | None:
        """People's, on the same paradigms."""
        known = [own for task in self.tasks if (own := task.paradigm.agreement) is not None]
        return sum(known) / len(known) if len(known) == len(self.tasks) else None

    def parts(self) -> list["Phenomenon"]:
        """The phenomena of a whole benchmark. One that we list has them in its paper's order."""
        listed = self.benchmark.paradigms.values() if self.benchmark else ()
        order = [each.phenomenon for each in (*listed, *(task.paradigm for task in self.tasks))]
        own: dict[str, list[Task]] = {name: [] for name in order}
        for task in self.tasks:
            own[task.paradigm.phenomenon].append(task)
        return [replace(self, name=name, tasks=tasks) for name, tasks in own.items() if tasks]


class Line(NamedTuple):
    """One line of the table of models against phenomena."""

    phenomenon: Phenomenon
    figures: Mapping[Model, Measurement]
    """Each also counts the pairs that were `left_out`, as they lay past its model's token limit."""
    best: Model | None
    """The model that is clearly better than every other, if there is one."""
    published: Mapping[str, "Published"] = {}
    """Figures that a user has added, by the name of their model."""


class Published(NamedTuple):
    value: float
    is_of_more: bool
    """Whether it is of tasks that the line lacks, too."""


def benchmarks_of(manifest: Manifest, tasks: Sequence[str]) -> list[Phenomenon]:
    """Each benchmark as a whole. `tasks` are all that the run scored."""
    datasets = [manifest["dataset"], *manifest.get("test_datasets", ())]
    folders = as_list(manifest["settings"].get("data")) or [None]
    labels = distinct_labels([folder or "pairs" for folder in folders])
    found: dict[tuple[str, str | None], list[Task]] = {}
    for label, about in zip(labels, datasets, strict=False):
        for name in (name for name in about.get("tests", tasks) if name in tasks):
            benchmark, task = task_of(about, name)
            found.setdefault((label, benchmark.name if benchmark else None), []).append(task)
    counts = Counter(known for _, known in found)

    def label_of(folder: str, known: str | None) -> str:
        if known:
            return known if counts[known] == 1 else f"{known} ({folder})"
        return f"{folder} (other tasks)" if folder in counts else folder

    return [
        Phenomenon(label_of(folder, known), BENCHMARKS.get(known or ""), None, own)
        for (folder, known), own in found.items()
    ]


def task_of(dataset: Mapping[str, Any], name: str) -> tuple[Benchmark | None, Task]:
    """`dataset` is what run.json records of the data that has this task."""
    about = dataset.get("tasks", {}).get(name, {})
    own, phenomenon = about.get("paradigm") or name, about.get("phenomenon")
    if benchmark := BENCHMARKS.get(about.get("benchmark")):
        return benchmark, Task(name, own, benchmark.paradigm(own, phenomenon))
    return None, Task(name, own, Paradigm(phenomenon or name))


def convention_notes(benchmarks: Sequence[Phenomenon], options: Any) -> Iterator[str]:
    """Which options match each published benchmark. `options` are those of the run."""
    for name, known in {b.benchmark.name: b.benchmark for b in benchmarks if b.benchmark}.items():
        summary = "pool all its pairs" if known.is_pooled else "are the mean over its tasks"
        text = f"The published figures of {name} ({known.credit}) {summary}"
        if known.options:
            ours = {option: getattr(options, option) for option in known.options}
            other = {
                option: ours[option] for option in ours if ours[option] != known.options[option]
            }
            text += f", and match {_typed(known.options)}"
            text += f", where this run has {_typed(other)}" if other else ", as this run has it"
        yield f"{text}. {known.caveat}".strip()


def _typed(options: Mapping[str, str]) -> str:
    return " ".join(f"{option_name(name)} {value}" for name, value in options.items())
