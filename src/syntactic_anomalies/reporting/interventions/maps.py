"""The maps of layer by position: what a probe can read, beside what a swap moves."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, Plot, ResultTable, Section, number
from syntactic_anomalies.reporting.interventions import use
from syntactic_anomalies.reporting.interventions.results import InterventionResults
from syntactic_anomalies.reporting.interventions.swaps import NAMES, PROBE, STATE, Swaps
from syntactic_anomalies.reporting.phrases import counted, layer_listing, some, value_range
from syntactic_anomalies.results.measurements import Measurement

_READABLE, _LITTLE = 0.6, 0.1
"""The accuracy that a probe's interval must exceed, and the share of the whole text's effect
within which a swap's must lie."""
_LONGEST_EXAMPLE, _MOST_POSITIONS, _LEAST_REACH = 120, 3, 1.0
_METHOD = (
    "A cell is one layer at one position, and a position is the last token of a stretch of the "
    "text. The words are those of one test item. The green map has the test accuracy of a linear "
    "probe that tells the two classes apart at that place, where guessing gives 50%. It needs a "
    "task with classes. The other maps have the effect of a swap there, all on one scale for each "
    "model and task. Purple is towards the source's answer, and orange away from it.\n"
    "The green map's probe has its penalty chosen on validation. The probe whose direction is "
    "swapped is another, with CausalGym's fixed penalty, and its accuracy is not shown.\n"
    f"A probe is said to read the feature where its interval lies above {_READABLE:.0%}. A swap is "
    f"said to move almost nothing where its interval lies within {_LITTLE:.0%} of the effect of "
    "replacing the whole text, on either side of zero. No cell is tested, and the intervals do not "
    "allow for the number of cells, so these sentences only describe the maps. A small effect at "
    "one place does not rule out that the model has the same feature at several.\n"
    "After the last block, only the state from which the answer is read can move it. At the "
    "last layer, a swap at any earlier token does nothing in any model, so the sentences leave "
    "those cells out."
)
_Place = tuple[int, str]


def section(results: InterventionResults) -> Section:
    question = "Where can a probe read the feature, and where does a swap move the answer?"
    section = Section("Layer by position", question, _METHOD, part_kind="task")
    if not results.swaps:
        return section
    section.findings += sentences(results)
    if not section.findings:
        section.findings.append("The maps have the effect of a swap at each layer and position.")
    for swaps in results.swaps:
        part = section.part(swaps.task)
        if (text := _described(swaps)) and text not in section.findings:
            part.findings.append(text)
        shown = section if swaps is results.swaps[0] else part
        shown.elements += drawn(results, swaps, swaps.swapped)
        part.elements.append(_table(results, swaps))
    return section


def sentences(results: InterventionResults) -> Iterator[str]:
    for label in results.leading:
        own = results.swaps_in(label)
        if use.are_many(results) and own[1:]:
            yield from _tally(own)
        else:
            yield from filter(None, map(_described, own))


def _described(swaps: Swaps) -> str:
    text = " ".join([*_where(swaps), *_read_and_unused(swaps)])
    return text and f"In {swaps.model} on {swaps.task}, {text[0].lower()}{text[1:]}"


def _places(swaps: Swaps, places: Iterable[_Place]) -> str:
    """`cue (“cat/cats”) in layers 1 to 4; at before_answer (“here”) in layer 5`"""
    layers: dict[str, list[int]] = {}
    for layer, position in sorted(places):
        layers.setdefault(position, []).append(layer)
    shown = sorted(layers, key=lambda position: -len(layers[position]))[:_MOST_POSITIONS]
    parts = [f"{p} (“{swaps.word(p)}”) in {layer_listing(layers[p])}" for p in layers if p in shown]
    if rest := len(layers) - len(shown):
        parts.append(counted(rest, "more position"))
    return "; at ".join(parts)


def _where(swaps: Swaps) -> Iterator[str]:
    """Only of a swap that beats its controls, and of layers at which its interval is above zero."""
    for name in [*swaps.used, *filter(swaps.moves, [STATE])][:1]:
        places = [
            place
            for place in swaps.chosen(name).items()
            if (m := swaps.effect(name, *place)) and (m["ci_low"] or 0) > 0
        ]
        if places and len(swaps.positions) > 1:
            yield f"The best place to swap {NAMES[name]} is at {_places(swaps, places)}."


def _contrasted(swaps: Swaps) -> str | None:
    """The swap to set against the probe. None if there is no effect to take a share of."""
    if not (swaps.whole_text and (swaps.whole_text["ci_low"] or 0) > 0):
        return None
    return next((name for name in (PROBE, STATE) if name in swaps.swapped), None)


def _read(swaps: Swaps) -> dict[_Place, Measurement]:
    return {
        (layer, position): m
        for layer in swaps.layers
        for position in swaps.positions
        if swaps.can_reach_answer(layer, position)
        and (m := swaps.reading(layer, position))
        and (m["ci_low"] or 0) > _READABLE
    }


def _unused(swaps: Swaps) -> dict[_Place, Measurement]:
    """The places that are read, and whose swap moves almost nothing."""
    if not ((name := _contrasted(swaps)) and swaps.whole_text):
        return {}
    bound = _LITTLE * swaps.whole_text["value"]
    return {
        place: reading
        for place, reading in _read(swaps).items()
        if (m := swaps.effect(name, *place))
        and m["ci_low"] is not None
        and -bound < m["ci_low"] <= m["ci_high"] < bound
    }


def _read_and_unused(swaps: Swaps) -> Iterator[str]:
    if not (read := _read(swaps)):
        return
    start = (
        f"A tuned probe reads the feature at {counted(len(read), 'place')} that can reach the "
        "answer"
    )
    if not (name := _contrasted(swaps)):
        yield f"{start} ({value_range(read.values())} right)."
        return
    swapped = NAMES[name]
    if name == PROBE:
        swapped = "the direction of another probe, with a fixed penalty,"
    if unused := _unused(swaps):
        yield (
            f"{start}. At {len(unused)} of them it is {value_range(unused.values())} right, yet "
            f"swapping {swapped} moves almost nothing (under {_LITTLE:.0%} of the whole text's "
            f"effect): at {_places(swaps, unused)}."
        )
    else:
        yield (
            f"{start}. Swapping {swapped} may matter at each of them: its interval reaches "
            f"{_LITTLE:.0%} of the whole text's effect, or more."
        )


def _tally(own: Sequence[Swaps]) -> Iterator[str]:
    if tasks := [each.task for each in own if _unused(each)]:
        yield (
            f"On {len(tasks)} of {len(own)} tasks ({some(tasks, 4)}), a probe reads the feature "
            f"from {own[0].model} at places where a swap moves almost nothing."
        )


def _grid(swaps: Swaps, cell: Callable[[int, str], Measurement | None]) -> plots.Grid:
    return plots.Grid([[cell(layer, p) for layer in swaps.layers] for p in swaps.positions])


def drawn(
    results: InterventionResults,
    swaps: Swaps,
    names: Sequence[str],
    title: str = "Layer by position",
) -> list[Plot]:
    panels = {}
    # The scale is that of all the swaps, even if only some are shown.
    grids = {name: _grid(swaps, partial(swaps.effect, name)) for name in swaps.swapped}
    sizes = [abs(m["value"]) for grid in grids.values() for row in grid.cells for m in row if m]
    for name in names:
        chosen = swaps.chosen(name).items()
        framed = [(swaps.positions.index(p), swaps.layers.index(layer)) for layer, p in chosen]
        panels[f"Swapping {NAMES[name]}"] = grids[name]._replace(framed=framed)
    readings = _grid(swaps, swaps.reading)
    found = plots.effect_maps(
        results.tagged(f"{title}: {swaps.task}, {swaps.model}"),
        panels,
        [f"{position}: {swaps.word(position)}" for position in swaps.positions],
        list(map(str, swaps.layers)),
        axes_titles=("", "layer"),
        measure=use.AXIS,
        least_reach=max([_LEAST_REACH, *sizes]),
        accuracies={"What a tuned probe reads": readings}
        if any(map(any, readings.cells))
        else None,
        yardstick=swaps.whole_text["value"] if swaps.whole_text else None,
    )
    return [replace(plot, key=_key(swaps)) for plot in found]


def at_a_glance(results: InterventionResults) -> Plot:
    swaps = results.swaps[0]
    return drawn(results, swaps, swaps.candidates[:2], "Swaps at a glance")[0]


def _key(swaps: Swaps) -> str:
    halves = [
        f"“{'…' if half['text'][_LONGEST_EXAMPLE:] else ''}{half['text'][-_LONGEST_EXAMPLE:]}” "
        f"→ “{half['answer'].strip()}”"
        for half in swaps.items["example"]
    ]
    few = "" if swaps.is_judged else " The items are too few for intervals, or for any conclusion."
    return (
        f"The words are from {' and '.join(halves)}. A frame marks a layer's best position on "
        f"validation, and ▼ the effect of replacing the whole text.{few}"
    )


def _table(results: InterventionResults, swaps: Swaps) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            position,
            swaps.word(position),
            layer,
            number(swaps.reading(layer, position)),
            *(number(swaps.effect(name, layer, position), "nats") for name in swaps.swapped),
        ]
        for position in swaps.positions
        for layer in swaps.layers
    ]
    header = ["position", "word", "layer", "probe accuracy (%)", *swaps.swapped]
    title = results.tagged(f"The cells of the maps (nats): {swaps.task}, {swaps.model}")
    table = ResultTable(title, header, rows, filters=["position", "layer"], folded=True)
    return table.without_empty_columns()
