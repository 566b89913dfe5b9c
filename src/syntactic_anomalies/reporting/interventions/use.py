"""Whether a model uses a direction: the summaries of its swaps, against their controls."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, Plot, ResultTable, Section, number
from syntactic_anomalies.reporting.interventions.results import InterventionResults
from syntactic_anomalies.reporting.interventions.swaps import DAS, NAMES, STATE, Swaps, controls_of
from syntactic_anomalies.reporting.phrases import (
    counted,
    layer_listing,
    listing,
    some,
    with_interval,
)
from syntactic_anomalies.results.measurements import DAS_CONTROL, RANDOM, Measurement
from syntactic_anomalies.results.verdicts import is_above, is_below

AXIS = "log odds-ratio (nats)"
_MOST_SPELLED_OUT, _MOST_AT_A_GLANCE = 3, 8
_METHOD = (
    "An item is two texts that differ in a cue, and each calls for its own answer. A swap moves a "
    "state, or one direction of it, from one text (the source) into the other (the base). Its "
    "effect is the log odds-ratio: how far it moves the model from the base's answer towards the "
    "source's. A summary takes each layer's best position, which is chosen on validation items, "
    "and then the mean over the layers that were swapped. So summaries over different layers do "
    "not compare.\n"
    "A model is said to use a direction if it clearly picks the right answer in more than half of "
    "the texts, and the direction's summary is clearly above zero and clearly above that of a "
    "random direction. DAS is trained to move the answer, and can do so on a task that the model "
    "fails. It must therefore also beat its control, which is DAS trained for two arbitrary "
    "answers. A use can be clear and yet small: compare it with the effect of replacing the whole "
    "text. DAS can exceed even that, as it is trained to move the answer.\n"
    "The whole state holds all that the model knows of a word. Its swap shows that the cue reaches "
    "the answer through that place, and not that any one direction carries it."
)


def section(results: InterventionResults) -> Section:
    question = "Does the model's answer follow a direction that is swapped?"
    section = Section("Swaps", question, "\n".join([_METHOD, *_control_answers(results)]))
    if results.swaps:
        section.findings += sentences(results)
        section.elements.append(table(results))
    for label in results.models:
        if own := results.swaps_in(label):
            section.part(label).elements += by_task(results, own)
    return section


def are_many(results: InterventionResults) -> bool:
    return sum(each.model in results.leading for each in results.swaps) > _MOST_SPELLED_OUT


def sentences(results: InterventionResults) -> Iterator[str]:
    for label in results.leading:
        if own := results.swaps_in(label):
            yield from [_tally(own)] if are_many(results) and own[1:] else map(_spelled_out, own)


def _nats(measurement: Measurement | None) -> str:
    return with_interval(measurement, "nats") if measurement else "an unknown amount"


def verdict(swaps: Swaps) -> str:
    """What follows the model's name in a sentence."""
    if not swaps.is_judged:
        return "has too few items to judge what it uses"
    if swaps.used:
        return f"uses {listing(NAMES[name] for name in swaps.used)}"
    if swaps.directions:
        return "is not shown to use any direction that was swapped"
    how = "clearly" if swaps.moves(STATE) else "not clearly"
    return (
        f"is {how} moved by a swap of the whole state, and no direction but a random one was tried"
    )


def _spelled_out(swaps: Swaps) -> str:
    parts = [f"On {swaps.task}, {swaps.model} {verdict(swaps)}{swaps.layer_caveat}."]
    if swaps.accuracy:
        doubt = ""
        if "verdict" in swaps.accuracy and not is_above(swaps.accuracy):
            doubt = ", which is not clearly more than half"
        parts.append(
            f"It picks the right answer in {with_interval(swaps.accuracy)} of texts{doubt}."
        )
    # The table has the other swaps.
    for name in [*swaps.used, *swaps.directions, *swaps.candidates][:1]:
        controls = (
            f"{m['value']:+z.2f} for {NAMES[control]}"
            for control in controls_of(name)
            if (m := swaps.summary(control))
        )
        parts.append(
            f"Swapping {NAMES[name]} moves the answer by {_nats(swaps.summary(name))} "
            f"{_over_layers(swaps)}, against {listing(controls)}."
        )
    if swaps.whole_text:
        parts.append(f"Replacing the whole text moves it by {_nats(swaps.whole_text)}.")
    if is_above(swaps.lead(DAS, RANDOM)) and not is_above(swaps.lead(DAS, DAS_CONTROL)):
        parts.append(_das_against_control(swaps))
    return " ".join(parts)


def _over_layers(swaps: Swaps) -> str:
    layers = layer_listing(swaps.layers)
    return f"in the mean over {layers}" if swaps.layers[1:] else f"at {layers}"


def _das_against_control(swaps: Swaps) -> str:
    is_worse = is_below(swaps.lead(DAS, DAS_CONTROL))
    how = "is clearly below" if is_worse else "does not clearly beat"
    own, control = swaps.summary(DAS), swaps.summary(DAS_CONTROL)
    figures = ""
    if own and control:
        figures = f" ({own['value']:+z.2f} against {control['value']:+z.2f} nats)"
    return f"DAS {how} its control{figures}, so its effect shows no use."


def _tally(own: Sequence[Swaps]) -> str:
    judged = [each for each in own if each.is_judged]
    tried = [each for each in judged if each.directions]
    parts = []
    if judged:
        done = sum(is_above(each.accuracy) for each in judged)
        parts.append(
            f"{own[0].model} picks the right answer clearly more than half of the time on {done} "
            f"of {counted(len(judged), 'task')}."
        )
    if tried:
        counts = [
            f"{NAMES[name]} on {sum(name in each.used for each in had)} of {len(had)}"
            for name in NAMES
            if (had := [each for each in tried if name in each.directions])
        ]
        if any(each.used for each in tried):
            parts.append(f"It uses {listing(counts)}.")
        if unused := [each.task for each in tried if not each.used]:
            parts.append(f"It is not shown to use any direction on {some(unused, 4)}.")
    if worse := [each.task for each in tried if is_below(each.lead(DAS, DAS_CONTROL))]:
        parts.append(f"DAS is clearly below its control on {some(worse, 4)}.")
    if whole := [each for each in judged if STATE in each.swapped]:
        moved = sum(each.moves(STATE) for each in whole)
        parts.append(f"Swapping the whole state clearly moves it on {moved} of {len(whole)}.")
    if few := [each.task for each in own if not each.is_judged]:
        parts.append(f"There are too few items of {some(few, 4)} to judge {own[0].model}.")
    parts[0] = f"{parts[0].removesuffix('.')}{own[0].layer_caveat}."
    return " ".join(parts)


def _control_answers(results: InterventionResults) -> Iterator[str]:
    for label, name in results.models.items():
        by_task = results.run.manifest["encoders"][name].get("control_answers", {})
        pairs = ["/".join(f"“{text.strip()}”" for text in own) for own in by_task.values()]
        if pairs:
            yield f"For {label}, the control's answers are {some(dict.fromkeys(pairs))}."


def by_task(results: InterventionResults, own: Sequence[Swaps], part: str = "") -> list[Plot]:
    """`own` holds the swaps of one model."""
    names = [name for name in NAMES if any(name in each.swapped for each in own)]
    series = {name: [each.summary(name) for each in own] for name in names}
    series["whole text"] = [each.whole_text for each in own]
    title = results.tagged(f"The effect of swaps{part}: {own[0].model}")
    rows = [("", each.task) for each in own]
    key = f"Each swap's mean over layers, at the best position of each{own[0].layer_caveat}."
    dots = plots.dots(title, rows, series, axis=AXIS, chance=0, is_rate=False)
    return [replace(plot, key=key) for plot in dots]


def at_a_glance(results: InterventionResults) -> Plot:
    own = results.swaps_in(results.swaps[0].model)
    shown = own[:_MOST_AT_A_GLANCE]
    part = f" on the first {len(shown)} of {len(own)} tasks" if shown != own else " at a glance"
    return by_task(results, shown, part)[0]


def table(results: InterventionResults) -> ResultTable:
    header = ["task", "model", "swapped", "accuracy (%)", "whole text", "effect", "less random"]
    header += ["less the control of DAS", "outcome"]
    rows: list[list[Cell]] = [
        [
            each.task,
            each.model,
            name,
            number(each.accuracy),
            number(each.whole_text, "nats"),
            number(each.summary(name), "nats"),
            number(each.lead(name, RANDOM), "nats"),
            number(each.lead(name, DAS_CONTROL), "nats"),
            each.outcome(name),
        ]
        for each in results.swaps
        for name in each.swapped
    ]
    title, filters = results.tagged("Swaps against their controls (nats)"), [*header[:3], "outcome"]
    return ResultTable(title, header, rows, filters=filters, leads=True).without_empty_columns()
