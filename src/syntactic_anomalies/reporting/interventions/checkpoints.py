"""The figures of an `intervene` run over the steps of training, and when a use appears."""

from collections.abc import Callable, Iterator, Sequence

from syntactic_anomalies.reporting.elements import Cell, Plot, ResultTable, Section
from syntactic_anomalies.reporting.interventions.erased import MARGIN
from syntactic_anomalies.reporting.interventions.results import InterventionResults
from syntactic_anomalies.reporting.interventions.swaps import NAMES, STATE, Swaps
from syntactic_anomalies.reporting.interventions.use import AXIS
from syntactic_anomalies.reporting.phrases import counted, listing, some
from syntactic_anomalies.reporting.series import SeriesResults
from syntactic_anomalies.reporting.training import by_step, gap_findings
from syntactic_anomalies.results.measurements import Measurement
from syntactic_anomalies.results.verdicts import is_above

_MOST_SPELLED_OUT = 3
_METHOD = (
    "A checkpoint is a model as it was at one step of its training. Directions and best positions "
    "are found anew at each, and tested on the same items. A direction is used from a step if it "
    "is used there and at every later checkpoint. That step depends on how many items there are, "
    "and on which steps were saved. An earlier use may only have been too small to be clear, and "
    "no change between steps is tested. The other sections show the last checkpoint, and "
    "results.jsonl has the maps of every step."
)
_ERASURE_METHOD = (
    "Each checkpoint has erasers of its own. A curve is the change in a task's margin when that "
    "task is erased, less the change under shuffled erasers. A band is a 95% interval. Only the "
    "last checkpoint's figures are tested."
)
_Steps = Sequence[Swaps | None]
_Conditions = Callable[[Swaps, str], list[Measurement | None]]


def _by_task(results: InterventionResults, series: SeriesResults) -> dict[str, _Steps]:
    steps = list(map(results.swaps_of, series.names))
    return {task: [own.get(task) for own in steps] for task in steps[-1]}


def _curve(steps: _Steps, name: str, conditions: _Conditions) -> list[Measurement | None]:
    """At each step, a figure that is clearly above its null only if all the conditions are."""
    return [min(conditions(each, name), key=is_above) if each else None for each in steps]


def _last(steps: _Steps) -> Swaps:
    assert steps[-1] is not None
    return steps[-1]


def _onsets(series: SeriesResults, steps: _Steps) -> dict[str, int]:
    """For each direction that is used at the end, the step from which it is."""
    found = {n: series.onset(_curve(steps, n, Swaps.for_use)) for n in _last(steps).directions}
    return {name: step for name, step in found.items() if step is not None}


def section(results: InterventionResults) -> Section:
    question = "From which step of training does the model use a direction?"
    section = Section("Use during training", question, _METHOD, part_kind="task")
    section.findings += sentences(results)
    rows: list[list[Cell]] = []
    for series in results.series:
        if not (tasks := _by_task(results, series)):
            continue
        section.findings += gap_findings(series)
        for number, (task, steps) in enumerate(tasks.items()):
            shown = section.part(task) if number else section
            shown.elements += _effects(results, series, steps)
            rows += _rows(series, steps)
        accuracies = {
            t: [each.accuracy if each else None for each in own] for t, own in tasks.items()
        }
        title = results.tagged("Right answers")
        section.elements += by_step(title, series, accuracies, "accuracy (%)")
    header = ["model", "task", "swapped", "used from step", "first used at"]
    header += ["beats its controls from step", "task done from step"]
    title = results.tagged("When the use appears")
    section.elements.append(ResultTable(title, header, rows, filters=header[:3]))
    return section


def sentences(results: InterventionResults) -> Iterator[str]:
    for series in results.series:
        tasks = _by_task(results, series)
        judged = {task: steps for task, steps in tasks.items() if _last(steps).is_judged}
        start = f"Over {len(series.steps)} checkpoints of {results.short(series.label)}"
        if len(judged) > _MOST_SPELLED_OUT:
            yield f"{start}, {_tally(series, judged)}"
        elif judged:
            yield from (f"{start}, {_spelled_out(series, steps)}" for steps in judged.values())
        elif tasks:
            yield f"{start}, the items are too few to say when a use appears."


def _state_onset(series: SeriesResults, steps: _Steps) -> int | None:
    return series.onset(_curve(steps, STATE, Swaps.for_use))


def _spelled_out(series: SeriesResults, steps: _Steps) -> str:
    last, onsets = _last(steps), _onsets(series, steps)
    clauses = [
        f"{listing(NAMES[n] for n in onsets if onsets[n] == step)} {series.from_step(step)}"
        for step in sorted(set(onsets.values()))
    ]
    if clauses:
        text = f"on {last.task} the model uses {'; '.join(clauses)}."
    elif last.directions:
        text = f"on {last.task} no direction is shown to be used at the last."
    elif (step := _state_onset(series, steps)) is not None:
        when = series.from_step(step)
        text = f"the model does {last.task}, and follows a swap of the whole state, {when}."
    else:
        text = (
            f"the last is not shown both to do {last.task} and to follow a swap of the whole state."
        )
    lapsed = [
        f"{NAMES[name]} (first at step {first:,})"
        for name in last.directions
        if (first := series.first_above(_curve(steps, name, Swaps.for_use)))
        not in (None, onsets.get(name))
    ]
    return f"{text} It had used {listing(lapsed)} before, with a lapse." if lapsed else text


def _tally(series: SeriesResults, tasks: dict[str, _Steps]) -> str:
    what = "the model comes to use a direction"
    onsets = {
        task: min(_onsets(series, steps).values(), default=None)
        for task, steps in tasks.items()
        if _last(steps).directions
    }
    if not onsets:
        what = "the model comes to do the task and follow a swap of the whole state"
        onsets = {task: _state_onset(series, steps) for task, steps in tasks.items()}
    found = {task: step for task, step in onsets.items() if step is not None}
    if not found:
        return (
            f"it is not shown on any of {counted(len(onsets), 'task')} that {what} and keeps to it."
        )
    first, last = min(found.values()), max(found.values())
    text = f"{what} on {len(found)} of {counted(len(onsets), 'task')}, "
    if first == last:
        return f"{text}{series.from_step(first)}."
    earliest, latest = (
        f"{series.from_step(step)} on {some((t for t in found if found[t] == step), 3)}"
        for step in (first, last)
    )
    return f"{text}at the earliest {earliest}, and at the latest {latest}."


def _effects(
    results: InterventionResults, series: SeriesResults, steps: _Steps
) -> Iterator[Plot | ResultTable]:
    last = _last(steps)
    curves = {
        name: [each.summary(name) if each else None for each in steps] for name in last.swapped
    }
    curves["whole text"] = [each.whole_text if each else None for each in steps]
    return by_step(results.tagged(f"Swaps on {last.task}"), series, curves, AXIS, 0, "nats")


def at_a_glance(results: InterventionResults) -> Plot | None:
    for series in results.series:
        for steps in _by_task(results, series).values():
            return next(e for e in _effects(results, series, steps) if isinstance(e, Plot))
    return None


def _rows(series: SeriesResults, steps: _Steps) -> Iterator[list[Cell]]:
    last = _last(steps)
    done = series.onset([each.accuracy if each else None for each in steps])
    for name in last.candidates:
        used = _curve(steps, name, Swaps.for_use) if name != STATE else []
        moves = series.onset(_curve(steps, name, Swaps.against_controls))
        found = series.onset(used), series.first_above(used), moves, done
        yield [series.label, last.task, name, *found]


def erasure_section(results: InterventionResults) -> Section:
    question = "How does the effect of erasing change over the steps of training?"
    section = Section("Erasure during training", question, _ERASURE_METHOD)
    for series in results.series:
        steps = [
            {
                f"{each.task}, layer {each.layer}": each.beyond_control(MARGIN)
                for each in results.erasures_of(name)
                if each.erased == each.task
            }
            for name in series.names
        ]
        if curves := {name: [own.get(name) for own in steps] for name in steps[-1]}:
            section.findings.append(f"{results.on_steps(series)} Only the last is tested.")
            section.findings += gap_findings(series)
            title, axis = results.tagged("The effect of erasing"), "change in the margin (nats)"
            section.part(series.label).elements += by_step(title, series, curves, axis, 0, "nats")
    return section
