"""What a report compares: each encoder at each layer where the whole study ran.

Of a series of checkpoints, that is only the last.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from operator import itemgetter
from typing import Any

import pyarrow as pa

from syntactic_anomalies.reporting.phrases import listing
from syntactic_anomalies.results.localization import WordResults
from syntactic_anomalies.results.manifest import final_models
from syntactic_anomalies.results.measurements import (
    Key,
    Measurement,
    distinct,
    grouped,
    matching,
    pick,
    select,
    studied_views,
)
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.verdicts import is_above, is_below


@dataclass(frozen=True, eq=False)
class EncoderResults:
    run: Results
    name: str
    view: dict[str, Any]
    is_main: bool
    """Whether this is the encoder's deepest probed layer."""
    tags: list[str]
    """What its label adds to its name: its run, layer and pooling, where they differ."""
    run_measurements: list[Measurement]
    """The run's means over seeds, with each task's `chance`, and without earlier checkpoints."""

    @property
    def label(self) -> str:
        return f"{self.name} ({', '.join(self.tags)})" if self.tags else self.name

    @property
    def model(self) -> str:
        """Its label for what spans its layers."""
        return f"{self.name} ({self.run.name})" if self.run.name in self.tags else self.name

    def label_at(self, layer: int) -> str:
        """For a figure from any of its layers."""
        run = f"{self.run.name}, " if self.run.name in self.tags else ""
        return f"{self.name} ({run}layer {layer})"

    @cached_property
    def words(self) -> WordResults:
        return WordResults.of(self.run, self.name)

    @cached_property
    def by_analysis(self) -> dict[str, list[Measurement]]:
        """The encoder's own measurements, at every layer."""
        return defaultdict(
            list, grouped(select(self.run_measurements, encoder=self.name), "analysis")
        )

    def select(self, analysis: str, **wanted: Any) -> list[Measurement]:
        """Of accuracy, unless another `metric` is named."""
        wanted = {"metric": "accuracy"} | wanted
        return select(self.by_analysis[analysis], **self.view | wanted)

    def pick(self, analysis: str, test: str, **wanted: Any) -> Measurement | None:
        return pick(self.select(analysis, test=test, **{"subset": "all"} | wanted))

    def head(self, test: str) -> Measurement | None:
        """The pair accuracy of the encoder's own language-model head."""
        return pick(self.by_analysis["preference"], test=test, metric="pair_accuracy")

    def surface_baseline(self, task: str) -> Measurement | None:
        """It has no encoder, so all those of a run share it."""
        return pick(
            self.run_measurements, analysis="surface_baseline", test=task, metric="accuracy"
        )

    def predictions(self, analysis: str) -> pa.Table:
        return matching(self.run.predictions, analysis=analysis, encoder=self.name, **self.view)

    @property
    def family(self) -> str:
        """What stands before a colon in `--encoder`, such as `bow` or `glove`."""
        return self.run.manifest["resume"][self.name]["spec"].partition(":")[0]

    @property
    def is_bag_of_words(self) -> bool:
        return self.family in ("bow", "glove")

    @cached_property
    def tasks(self) -> list[str]:
        return distinct(self.select("detection"), "test")

    @cached_property
    def detected(self) -> list[str]:
        """The tasks on which it is clearly above chance."""
        return [task for task in self.tasks if is_above(self.pick("detection", task))]

    @property
    def detects_most(self) -> bool:
        """If it does not, what changes its accuracy is mostly noise, and is not put in words."""
        return len(self.detected) > len(self.tasks) / 2


def encoders_of(runs: Sequence[Results]) -> list[EncoderResults]:
    names = [name for run in runs for name in final_models(run.manifest["encoders"])]
    encoders = []
    for run in runs:
        chances = run.manifest["majority_rates"]
        final = final_models(run.manifest["encoders"])
        shown = (m for m in run.over_seeds if m["step"] is None or m["encoder"] in final)
        measurements = [m | {"chance": chances.get(m["test"], 0.5)} for m in shown]
        _attach_pair_accuracies(measurements)
        for name in final:
            main_view = run.manifest["encoders"][name]["main_view"]
            views = studied_views(select(measurements, encoder=name), main_view)
            for view in views:
                tags = [run.name] if names.count(name) > 1 else []
                if len(distinct(views, "layer")) > 1:
                    tags.append(f"layer {view['layer']}")
                if len(distinct(views, "pooling")) > 1:
                    tags.append(view["pooling"])
                encoders.append(
                    EncoderResults(run, name, view, view is views[0], tags, measurements)
                )
    return encoders


def _attach_pair_accuracies(measurements: list[Measurement]) -> None:
    """Each accuracy gets the `pair_accuracy` of the same test, so that every table shows both."""
    place = itemgetter(*(field.name for field in fields(Key) if field.name != "metric"))
    ranked = {place(m): m for m in select(measurements, metric="pair_accuracy")}
    for m in select(measurements, metric="accuracy"):
        m["pair_accuracy"] = ranked.get(place(m))


def by_model(encoders: Iterable[EncoderResults]) -> list[list[EncoderResults]]:
    """The studied layers of each encoder, with its main one first."""
    groups = defaultdict(list)
    for encoder in encoders:
        groups[encoder.model].append(encoder)
    return list(groups.values())


def runs_of(encoders: Iterable[EncoderResults]) -> list[Results]:
    return list({encoder.run.name: encoder.run for encoder in encoders}.values())


def tasks_of(encoders: Iterable[EncoderResults]) -> list[str]:
    return list(dict.fromkeys(task for encoder in encoders for task in encoder.tasks))


def changes(measurements: Sequence[Measurement]) -> str:
    """Says which of these paired differences are clear, by task."""
    groups: dict[str, list[str]] = {"higher": [], "lower": [], "not clearly different": []}
    for m in measurements:
        way = "higher" if is_above(m) else "lower" if is_below(m) else "not clearly different"
        groups[way].append(f"{m['test']} ({100 * m['value']:+.1f})")
    return "; ".join(f"{way} on {listing(tasks)}" for way, tasks in groups.items() if tasks)
