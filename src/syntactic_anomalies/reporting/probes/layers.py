"""Figures by layer, and which layer validation chooses."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isclose

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, Plot, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import layer_listing, listing, percent
from syntactic_anomalies.reporting.probes.encoders import EncoderResults, one_for_each
from syntactic_anomalies.results.layers import best_on_validation
from syntactic_anomalies.results.measurements import Measurement, distinct, select
from syntactic_anomalies.results.verdicts import is_above

ByLayer = Mapping[int, Measurement]


@dataclass(frozen=True)
class LayerChoice:
    """One task's figures at each layer, and the layer that validation chose."""

    test: ByLayer
    validation: ByLayer
    layer: int
    candidates: Sequence[int]

    @property
    def chosen(self) -> Measurement | None:
        return self.test.get(self.layer)

    @property
    def ties(self) -> list[int]:
        """The other layers that are as good on validation."""
        scores = {n: m["value"] for n, m in self.validation.items() if n in self.candidates}
        return tied_with(self.layer, scores)

    @property
    def peak(self) -> int | None:
        """The layer that is best on test, if it beats the chosen one there."""
        best = max(self.test, key=lambda layer: self.test[layer]["value"], default=None)
        if best is None or not self.chosen:
            return None
        return None if isclose(self.test[best]["value"], self.chosen["value"]) else best


def tied_with(layer: int, scores: Mapping[int, float]) -> list[int]:
    """The other layers that have this one's score."""
    own = scores.get(layer, -1)
    return [other for other, score in scores.items() if other != layer and isclose(score, own)]


def by_layer(measurements: Sequence[Measurement], **fields: object) -> dict[int, Measurement]:
    found = select(measurements, **fields)
    return {m["layer"]: m for m in sorted(found, key=lambda m: m["layer"])}


def layer_choices(encoder: EncoderResults, pooling: str) -> dict[str, LayerChoice]:
    """By task. Of layers that tie, the earliest is taken."""
    own, choices = select(encoder.by_analysis["detection"], pooling=pooling), {}
    if len(distinct(own, "layer")) > 1:
        for task in encoder.tasks:
            test, validation = (
                by_layer(own, test=task, metric=metric)
                for metric in ("accuracy", "validation_accuracy")
            )
            # Without validation figures nothing is chosen, and no layer has this number.
            layer = best_on_validation(validation.values())["layer"] if validation else -1
            choices[task] = LayerChoice(test, validation, layer, list(test))
    return choices


def section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Layers",
        "At which layer does each anomaly show best?",
        "Detection at each layer of an encoder. Layer 0 is the embeddings, which see no context. "
        "Each task's layer is chosen on the validation pairs (dashed), and its figure comes from "
        "the test pairs (solid). The chosen point is circled. It need not be the peak of the test "
        "curve, as choosing on test would flatter the figure.",
    )
    for encoder in one_for_each(encoders):
        for pooling in distinct(encoder.by_analysis["detection"], "pooling"):
            if choices := layer_choices(encoder, pooling):
                name = f"{encoder.model}, {pooling} pooling"
                part, title = section.part(encoder.model), f"Accuracy by layer: {name}"
                part.findings.append(" ".join(_sentences(encoder.shorten(name), choices)))
                part.elements += [
                    *layer_curves(title, choices, "accuracy (%)", 0.5),
                    *_tables(name, choices),
                ]
    return section


def _sentences(name: str, choices: Mapping[str, LayerChoice]) -> Iterator[str]:
    choices = {task: each for task, each in choices.items() if each.chosen}
    if not choices:
        yield f"For {name}, the validation pairs are too few to choose a layer."
        return
    best = [f"{c.layer} for {task} ({percent(c.test[c.layer])})" for task, c in choices.items()]
    yield f"In {name}, validation chooses layer {listing(best)}."
    if rest := [task for task, each in choices.items() if not is_above(each.chosen)]:
        yield f"That is not clearly above chance for {listing(rest)}, so the choice may be noise."
    yield from choice_remarks(choices, "earliest")


def choice_remarks(choices: Mapping[str, LayerChoice], tie_rule: str) -> Iterator[str]:
    """Why a chosen point is not where a reader of the curves might expect it."""
    ties = [f"{layer_listing([c.layer, *c.ties])} for {t}" for t, c in choices.items() if c.ties]
    if ties:
        yield f"There is a tie on validation, and the {tie_rule} is taken: {'; '.join(ties)}."
    peaks = [
        f"layer {c.peak} for {task} ({percent(c.test[c.peak])})"
        for task, c in choices.items()
        if c.peak is not None
    ]
    if peaks:
        yield f"The test curve peaks elsewhere: at {listing(peaks)}."


def layer_curves(
    title: str, choices: Mapping[str, LayerChoice], axis: str, chance: float | None
) -> list[Plot]:
    layers = _layers(choices)
    return plots.curves(
        title,
        layers,
        {task: list(map(each.test.get, layers)) for task, each in choices.items()},
        step_axis="layer",
        axis=axis,
        chance=chance,
        validation={task: list(map(each.validation.get, layers)) for task, each in choices.items()},
        chosen={task: each.layer for task, each in choices.items() if each.chosen},
    )


def _tables(name: str, choices: Mapping[str, LayerChoice]) -> Iterator[ResultTable]:
    rows: list[list[Cell]] = [
        [task, c.layer, number(c.validation[c.layer]), number(c.chosen), tuple(map(str, c.ties))]
        for task, c in choices.items()
        if c.chosen
    ]
    header = ["task", "chosen layer", "validation", "test", "layers that tie with it"]
    yield ResultTable(f"Chosen layers: {name} (%)", header, rows)
    columns = [*(c.test for c in choices.values()), *(c.validation for c in choices.values())]
    rows = [[layer, *(number(own.get(layer)) for own in columns)] for layer in _layers(choices)]
    header = ["layer", *choices, *(f"{task} validation" for task in choices)]
    yield ResultTable(f"Accuracy by layer: {name} (%)", header, rows, folded=True)


def _layers(choices: Mapping[str, LayerChoice]) -> list[int]:
    return sorted({layer for each in choices.values() for layer in each.test})
