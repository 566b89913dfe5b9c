"""The sections on checkpoints: curves over the steps of training, and when each beats chance."""

from collections.abc import Iterator, Sequence

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, Plot, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import MEAN, listing, percent
from syntactic_anomalies.reporting.series import Curves, SeriesResults
from syntactic_anomalies.results.measurements import (
    LOCALIZATION,
    distinct,
    pick,
    select,
)

_RULE = (
    "A task stays above chance from a step if it is clearly above chance there and at every later "
    "checkpoint. That step depends on how many test pairs there are, and on which steps were "
    "saved. The other sections show the last checkpoint."
)


def training_sections(series: Sequence[SeriesResults]) -> list[Section]:
    return [_detection(series), _preference(series), _localization(series)]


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
                curve = {MEAN: mean}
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


def _finding(subject: str, series: SeriesResults, curves: Curves) -> str:
    onsets = {task: series.onset(curve) for task, curve in curves.items()}
    never, sentences = [task for task, step in onsets.items() if step is None], []
    clauses = [
        f"{series.from_step(step)} for {listing(tasks)}"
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


def _onsets(series: SeriesResults, curves: Curves) -> Iterator[list[Cell]]:
    for task, curve in curves.items():
        steps = series.onset(curve), series.first_above(curve)
        yield [series.label, task, *steps, number(curve[0]), number(curve[-1])]


def _with_onsets(section: Section, title: str, rows: list[list[Cell]]) -> Section:
    header = ["model", "task", "stays above from step", "first above at"]
    header += ["at the start", "at the end"]
    section.elements.insert(0, ResultTable(f"{title} (%)", header, rows))
    return section


def by_step(
    title: str,
    series: SeriesResults,
    curves: Curves,
    axis: str,
    chance: float | None = 0.5,
    style: str = "percent",
) -> Iterator[Plot | ResultTable]:
    title, is_rate = f"{title} by step: {series.label}", style == "percent"
    if curves:
        yield from series.plots(title, curves, axis, chance=chance, is_rate=is_rate)
        columns = zip(series.every_step, *series.with_gaps(curves).values(), strict=True)
        rows = [[step, *(number(m, style) for m in own)] for step, *own in columns]
        yield ResultTable(
            f"{title} (%)" if is_rate else title, ["step", *curves], rows, folded=True
        )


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
