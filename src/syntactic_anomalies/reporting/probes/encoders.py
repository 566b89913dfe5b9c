"""What a report compares: each encoder at each layer where the whole study ran.

Of a series of checkpoints, that is only the last.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from operator import itemgetter
from typing import Any

import pyarrow as pa

from syntactic_anomalies.core.arguments import CALLABLE_PREFIX
from syntactic_anomalies.reporting.ranking import best_first
from syntactic_anomalies.results.general import GeneralResults, without_repeats
from syntactic_anomalies.results.layers import chosen_views, place_name
from syntactic_anomalies.results.localization import WordResults
from syntactic_anomalies.results.manifest import family_of, final_models, is_bag_of_words
from syntactic_anomalies.results.measurements import (
    GENERAL,
    GENERAL_WORDS,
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
    shorten: Callable[[str], str]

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

    @property
    def short(self) -> str:
        """Its label for a sentence."""
        return self.shorten(self.label)

    @property
    def short_model(self) -> str:
        return self.shorten(self.model)

    @cached_property
    def chosen(self) -> dict[str, Measurement]:
        """By task, its accuracy at the layer that validation chose, with that layer's `place`."""
        own = select(self.by_analysis["detection"], metric="accuracy")
        has_poolings = len(distinct(own, "pooling")) > 1
        found = {}
        for task, view in chosen_views(self.run, self.name).items():
            if m := pick(own, test=task, **view):
                place = place_name(view["layer"], view["pooling"] if has_poolings else None)
                found[task] = m | {"place": place}
        return found

    def at_chosen(self, analysis: str, task: str, **wanted: Any) -> list[Measurement]:
        """Of accuracy, unless another `metric` is named."""
        view = {name: self.chosen[task][name] for name in self.view}
        return select(
            self.by_analysis[analysis], test=task, **view, **{"metric": "accuracy"} | wanted
        )

    def chosen_label(self, task: str) -> str:
        """A short label that names the task's chosen layer."""
        name, place = self.short_model, self.chosen[task]["place"]
        if not place:
            return name
        return f"{name[:-1]}, {place})" if self.run.name in self.tags else f"{name} ({place})"

    @cached_property
    def words(self) -> WordResults:
        return WordResults.of(self.run, self.name)

    @cached_property
    def general(self) -> dict[str, GeneralResults]:
        """Its general sentence probe and word probe, if it has them, by their analysis."""
        about = self.run.manifest["encoders"][self.name]
        tasks = {GENERAL: self.tasks, GENERAL_WORDS: list(self.words.layers)}
        return {
            name: GeneralResults.of(name, about[name], own, self.by_analysis[name])
            for name, own in tasks.items()
            if name in about
        }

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
        return family_of(self.run.manifest, self.name)

    @property
    def is_bag_of_words(self) -> bool:
        return is_bag_of_words(self.run.manifest, self.name)

    @property
    def has_weights(self) -> bool:
        """Whether it is a network, so that the control with random weights applies."""
        origin = self.run.manifest["resume"][self.name]
        is_function = origin["is_object"] or origin["spec"].startswith(CALLABLE_PREFIX)
        return not (self.is_bag_of_words or (is_function and self.view["layer"] is None))

    @cached_property
    def tasks(self) -> list[str]:
        return distinct(self.select("detection"), "test")


def encoders_of(runs: Sequence[Results], shorten: Callable[[str], str]) -> list[EncoderResults]:
    """Of each encoder, the layer that validation chose over all tasks comes first."""
    names = [name for run in runs for name in final_models(run.manifest["encoders"])]
    encoders = []
    for run in runs:
        chances = run.manifest["majority_rates"]
        final = final_models(run.manifest["encoders"])
        rows = without_repeats(run.over_seeds)
        shown = (m for m in rows if m["step"] is None or m["encoder"] in final)
        measurements = [m | {"chance": chances.get(m["test"], 0.5)} for m in shown]
        _attach_pair_accuracies(measurements)
        for name in final:
            about = run.manifest["encoders"][name]
            views = studied_views(select(measurements, encoder=name), about["main_view"])
            probed = select(measurements, encoder=name, analysis="detection")
            for view in sorted(views, key=lambda view: view != about.get("best_view")):
                tags = [run.name] if names.count(name) > 1 else []
                if len(distinct(probed, "layer")) > 1:
                    tags.append(f"layer {view['layer']}")
                if len(distinct(views, "pooling")) > 1:
                    tags.append(view["pooling"])
                encoders.append(
                    EncoderResults(run, name, view, view is views[0], tags, measurements, shorten)
                )
    return encoders


def _attach_pair_accuracies(measurements: list[Measurement]) -> None:
    """Each accuracy gets the `pair_accuracy` of the same test, so that every table shows both."""
    place = itemgetter(*(field.name for field in fields(Key) if field.name != "metric"))
    ranked = {place(m): m for m in select(measurements, metric="pair_accuracy")}
    for m in select(measurements, metric="accuracy"):
        m["pair_accuracy"] = ranked.get(place(m))


def ranked(encoders: Sequence[EncoderResults]) -> list[EncoderResults]:
    """The most accurate first, and the bags of words, which are baselines, last."""
    return sorted(best_first(encoders, lambda e: e.chosen), key=lambda e: e.is_bag_of_words)


def one_for_each(encoders: Iterable[EncoderResults]) -> list[EncoderResults]:
    """Each encoder once, for what spans its layers. It is at the first of its studied layers."""
    found: dict[str, EncoderResults] = {}
    for encoder in encoders:
        found.setdefault(encoder.model, encoder)
    return list(found.values())


def runs_of(encoders: Iterable[EncoderResults]) -> list[Results]:
    return list({encoder.run.name: encoder.run for encoder in encoders}.values())


def tasks_of(encoders: Iterable[EncoderResults]) -> list[str]:
    return list(dict.fromkeys(task for encoder in encoders for task in encoder.tasks))
