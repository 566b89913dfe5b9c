"""Checkpoints: curves over the steps of training, and the step from which each beats chance."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, Plot, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import listing, percent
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

_Curve = Sequence[Measurement | None]
_Curves = dict[str, list[Measurement | None]]
_RULE = (
    "A task stays above chance from a step if it is clearly above chance there and at every later "
    "checkpoint. That step depends on how many test pairs there are, and on which steps were "
    "saved. The other sections show the last checkpoint."
)


@dataclass(frozen=True)
class SeriesResults:
    label: str
    run: Results
    last: str
    """The name of its last checkpoint."""
    steps: list[int]
    measurements: list[list[Measurement]]
    """Those of each step."""
    view: dict[str, Any]
    word_layers: list[dict[str, int]]
    """For each step, the layer chosen for each task's word probe."""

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

    def with_gaps(self, curves: Mapping[str, _Curve]) -> _Curves:
        """With an entry for every step."""
        by_step = {task: dict(zip(self.steps, own, strict=True)) for task, own in curves.items()}
        return {task: list(map(points.get, self.every_step)) for task, points in by_step.items()}

    def plots(
        self, title: str, curves: Mapping[str, _Curve], axis: str, **options: Any
    ) -> list[Plot]:
        drawn = self.with_gaps(curves)
        return plots.curves(title, self.every_step, drawn, step_axis="step", axis=axis, **options)

    def curves(self, analysis: str, metric: str, **fields: Any) -> _Curves:
        found = [
            select(own, analysis=analysis, metric=metric, **fields) for own in self.measurements
        ]
        tasks = distinct([m for own in found for m in own], "test")
        return {task: [pick(own, test=task) for own in found] for task in tasks}

    @cached_property
    def detection(self) -> _Curves:
        return self.curves("detection", "accuracy", **self.view)

    @cached_property
    def preference(self) -> _Curves:
        return self.curves("preference", "pair_accuracy")

    @cached_property
    def doubtful_steps(self) -> set[int]:
        """Those whose checkpoint has the weights of another, and so may be of another step."""
        models = self.run.manifest["encoders"]
        series = models[self.last]["series"]
        repeated = (models[name] for names in repeated_weights(models) for name in names)
        return {about["step"] for about in repeated if about["series"] == series} - {self.steps[-1]}

    def onset(self, curve: _Curve) -> int | None:
        """The step from which it stays above chance."""
        return self._step_of(stays_above_from, curve)

    def first_above(self, curve: _Curve) -> int | None:
        """The first step at which it is above chance."""
        return self._step_of(first_above, curve)

    def _step_of(self, find: Callable[[_Curve], int | None], curve: _Curve) -> int | None:
        points = zip(self.steps, curve, strict=False)
        trusted = {step: m for step, m in points if step not in self.doubtful_steps}
        place = find(list(trusted.values()))
        return None if place is None else list(trusted)[place]


def training_sections(series: Sequence[SeriesResults]) -> list[Section]:
    return [_detection(series), _preference(series), _localization(series)]


def all_series(runs: Sequence[Results]) -> Iterator[SeriesResults]:
    found = [(run, *each) for run in runs for each in series_of(run.manifest["encoders"]).items()]
    for run, label, names in found:
        is_shared = sum(label == other for _, other, _ in found) > 1
        by_model, models = grouped(run.over_seeds, "encoder"), run.manifest["encoders"]
        yield SeriesResults(
            f"{label} ({run.name})" if is_shared else label,
            run,
            names[max(names)],
            list(names),
            [by_model.get(name, []) for name in names.values()],
            models[names[max(names)]].get("main_view", {}),
            [models[name].get(LOCALIZATION, {}).get("layers", {}) for name in names.values()],
        )


def _detection(every_series: Sequence[SeriesResults]) -> Section:
    section = Section(
        "Detection during training",
        "From which step of training do the vectors show the anomaly?",
        "A checkpoint is a model as it was at one step of its training. New probes are trained at "
        "each, and tested on the same pairs. The curves are "
        f"of the deepest layer that was probed; layer 0 is the embeddings. {_RULE}",
        shows_plot=False,
    )
    rows: list[list[Cell]] = []
    for series in every_series:
        curves = series.detection
        if not curves:
            continue
        place = "" if series.view["layer"] is None else f" at layer {series.view['layer']}"
        section.findings.append(_finding(f"In {series.label}, detection{place}", series, curves))
        section.findings += gap_findings(series)
        if 0 in map(series.first_above, curves.values()):
            section.findings.append(
                f"What a probe finds at step 0 of {series.label} was not learned in this training. "
                "It comes from the words and their positions, or from earlier training."
            )
        rows += _onsets(series, curves)
        ranked = series.curves("detection", "pair_accuracy", **series.view)
        section.part(series.label).elements += [
            *by_step("Detection accuracy", series, curves, "accuracy (%)"),
            *_layer_maps(series, list(curves)),
            *by_step("The probes' pair accuracy", series, ranked, "pair accuracy (%)"),
        ]
    return _with_onsets(section, "When detection rises above chance", rows)


def _preference(every_series: Sequence[SeriesResults]) -> Section:
    section = Section(
        "Preference during training",
        "From which step of training is the normal sentence preferred?",
        "The share of pairs in which a checkpoint gives the normal half the higher "
        f"log-probability. Nothing is trained for this. {_RULE}",
    )
    rows: list[list[Cell]] = []
    for series in every_series:
        if curves := series.preference:
            subject = f"In {series.label}, the preference for the normal half"
            section.findings += [_finding(subject, series, curves), *gap_findings(series)]
            rows += _onsets(series, curves)
            part = section.part(series.label)
            for mean in series.curves("preference", "mean_pair_accuracy", subset="all").values():
                curve = {"mean of the tasks": mean}
                part.elements += by_step("Mean preference", series, curve, "pair accuracy (%)")
            part.elements += by_step("Preference", series, curves, "pair accuracy (%)")
    return _with_onsets(section, "When preference rises above chance", rows)


def _localization(every_series: Sequence[SeriesResults]) -> Section:
    section = Section(
        "At which word, during training",
        "How does pointing at the broken word change over training?",
        "New word probes are trained at each checkpoint. Each point is of the layer that was best "
        "on validation at that step.",
    )
    for series in every_series:
        fields = {"analysis": LOCALIZATION, "metric": "f1"}
        curves = {
            task: [
                pick(own, train=task, test=task, layer=layers.get(task), **fields)
                for own, layers in zip(series.measurements, series.word_layers, strict=True)
            ]
            for task in series.word_layers[-1]
        }
        ends = [
            f"{percent(first)} to {percent(last)} for {task}"
            for task, curve in curves.items()
            if (first := curve[0]) and (last := curve[-1])
        ]
        if ends:
            section.findings.append(
                f"From the first checkpoint of {series.label} to the last, word F1 goes from "
                f"{listing(ends)}."
            )
        section.part(series.label).elements += by_step(
            "Word F1", series, curves, "F1 (%)", chance=None
        )
    return section


def _finding(subject: str, series: SeriesResults, curves: _Curves) -> str:
    onsets = {task: series.onset(curve) for task, curve in curves.items()}
    never, sentences = [task for task, step in onsets.items() if step is None], []
    ends = {series.steps[-1]: " (the last checkpoint)", series.steps[0]: " (the first checkpoint)"}
    clauses = [
        f"from step {step:,}{ends.get(step, '')} for {listing(tasks)}"
        for step in series.steps
        if (tasks := [task for task in onsets if onsets[task] == step])
    ]
    if clauses:
        sentences.append(f"{subject} stays above chance {'; '.join(clauses)}.")
    earlier = [
        f"{task} (first at step {first:,})"
        for task, curve in curves.items()
        if (first := series.first_above(curve)) is not None and first != onsets[task]
    ]
    if never:
        sentences.append(
            f"{'It' if clauses else subject} is not clearly above chance at the last checkpoint "
            f"for {listing(never)}."
        )
    if earlier:
        sentences.append(f"It had been above chance before, with a lapse, for {listing(earlier)}.")
    return " ".join(sentences)


def gap_findings(series: SeriesResults) -> Iterator[str]:
    if series.gaps:
        steps = listing(f"step {step:,}" for step in series.gaps)
        yield (
            f"The curves of {series.label} have a gap at {steps}, which could not be measured. "
            "The notes say why."
        )


def _onsets(series: SeriesResults, curves: _Curves) -> Iterator[list[Cell]]:
    for task, curve in curves.items():
        steps = series.onset(curve), series.first_above(curve)
        yield [series.label, task, *steps, number(curve[0]), number(curve[-1])]


def _with_onsets(section: Section, title: str, rows: list[list[Cell]]) -> Section:
    header = [
        "model",
        "task",
        "stays above from step",
        "first above at",
        "at the start",
        "at the end",
    ]
    if rows:
        section.elements.insert(0, ResultTable(f"{title} (%)", header, rows))
    return section


def by_step(
    title: str,
    series: SeriesResults,
    curves: _Curves,
    axis: str,
    chance: float | None = 0.5,
    style: str = "percent",
) -> Iterator[Plot | ResultTable]:
    title, is_rate = f"{title} by step: {series.label}", style == "percent"
    if curves:
        yield from series.plots(title, curves, axis, chance=chance, is_rate=is_rate)
        columns = zip(series.every_step, *series.with_gaps(curves).values(), strict=True)
        rows = [[step, *(number(m, style) for m in own)] for step, *own in columns]
        yield ResultTable(title + " (%)" * is_rate, ["step", *curves], rows, folded=True)


def _layer_maps(series: SeriesResults, tasks: Sequence[str]) -> Iterator[Plot]:
    last = select(series.measurements[-1], analysis="detection")
    layers, poolings = sorted(distinct(last, "layer"), reverse=True), distinct(last, "pooling")
    for pooling in poolings if len(layers) > 1 else []:
        by_layer = {
            str(layer): series.curves("detection", "accuracy", layer=layer, pooling=pooling)
            for layer in layers
        }
        for task in tasks:
            yield plots.heat_map(
                f"Accuracy by layer and step: {series.label}, {task}"
                + (f", {pooling} pooling" if len(poolings) > 1 else ""),
                {layer: curves[task] for layer, curves in by_layer.items()},
                [f"{step:,}" for step in series.steps],
                axes_titles=("layer", "step"),
                floor=0.5,
            )
