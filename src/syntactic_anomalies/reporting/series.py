"""A series of checkpoints: its figures by step, and the step from which one beats chance."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Plot
from syntactic_anomalies.results.manifest import repeated_weights, series_of
from syntactic_anomalies.results.measurements import (
    LOCALIZATION,
    Measurement,
    distinct,
    grouped,
    pick,
    select,
)
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.verdicts import first_above, stays_above_from

Curve = Sequence[Measurement | None]
Curves = dict[str, list[Measurement | None]]


@dataclass(frozen=True)
class SeriesResults:
    label: str
    run: Results
    names: list[str]
    """The name of the checkpoint at each step."""
    steps: list[int]
    measurements: list[list[Measurement]]
    """The measurements at each step."""
    view: dict[str, Any]
    """The layer and pooling of its detection curves."""
    word_layers: list[dict[str, int]]
    """For each step, the layer chosen for each task's word probe."""

    @property
    def last(self) -> str:
        return self.names[-1]

    @cached_property
    def gaps(self) -> list[int]:
        """The steps whose checkpoints could not be measured. They are not among `steps`."""
        series = self.run.manifest["encoders"][self.last]["series"]
        return sorted(
            g["step"] for g in self.run.manifest["gaps"].values() if g["series"] == series
        )

    @property
    def every_step(self) -> list[int]:
        return sorted([*self.steps, *self.gaps])

    def with_gaps(self, curves: Mapping[str, Curve]) -> Curves:
        """With an entry for every step."""
        by_step = {task: dict(zip(self.steps, own, strict=True)) for task, own in curves.items()}
        return {task: list(map(points.get, self.every_step)) for task, points in by_step.items()}

    def plots(
        self, title: str, curves: Mapping[str, Curve], axis: str, **options: Any
    ) -> list[Plot]:
        drawn = self.with_gaps(curves)
        return plots.curves(title, self.every_step, drawn, step_axis="step", axis=axis, **options)

    def curves(self, analysis: str, metric: str, **fields: Any) -> Curves:
        found = [
            select(own, analysis=analysis, metric=metric, **fields) for own in self.measurements
        ]
        tasks = distinct([m for own in found for m in own], "test")
        return {task: [pick(own, test=task) for own in found] for task in tasks}

    @cached_property
    def detection(self) -> Curves:
        return self.curves("detection", "accuracy", **self.view)

    @cached_property
    def preference(self) -> Curves:
        return self.curves("preference", "pair_accuracy")

    @cached_property
    def doubtful_steps(self) -> set[int]:
        """Those whose checkpoint has the weights of another, and so may be of another step."""
        models = self.run.manifest["encoders"]
        series = models[self.last]["series"]
        repeated = (models[name] for names in repeated_weights(models) for name in names)
        return {about["step"] for about in repeated if about["series"] == series} - {self.steps[-1]}

    def onset(self, curve: Curve) -> int | None:
        """The step from which it stays above chance."""
        return self._step_of(stays_above_from, curve)

    def first_above(self, curve: Curve) -> int | None:
        """The first step at which it is above chance."""
        return self._step_of(first_above, curve)

    def _step_of(self, find: Callable[[Curve], int | None], curve: Curve) -> int | None:
        points = zip(self.steps, curve, strict=False)
        trusted = {step: m for step, m in points if step not in self.doubtful_steps}
        place = find(list(trusted.values()))
        return None if place is None else list(trusted)[place]

    def from_step(self, step: int) -> str:
        """`from step 1,000`, with a note if that is the first or the last checkpoint."""
        ends = {self.steps[-1]: " (the last checkpoint)", self.steps[0]: " (the first checkpoint)"}
        return f"from step {step:,}{ends.get(step, '')}"


def all_series(runs: Sequence[Results]) -> Iterator[SeriesResults]:
    found = [(run, *each) for run in runs for each in series_of(run.manifest["encoders"]).items()]
    for run, label, names in found:
        is_shared = sum(label == other for _, other, _ in found) > 1
        by_model, models = grouped(run.over_seeds, "encoder"), run.manifest["encoders"]
        yield SeriesResults(
            f"{label} ({run.name})" if is_shared else label,
            run,
            list(names.values()),
            list(names),
            [by_model.get(name, []) for name in names.values()],
            models[names[max(names)]].get("main_view", {}),
            [models[name].get(LOCALIZATION, {}).get("layers", {}) for name in names.values()],
        )
