"""What the summaries share: a plot that fits one screen, and the best and the worst task."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Plot
from syntactic_anomalies.reporting.phrases import MEAN, counted_models, listing, some
from syntactic_anomalies.reporting.ranking import Figures, shared_tasks, tasks_by_margin
from syntactic_anomalies.reporting.rivals import seen_from
from syntactic_anomalies.reporting.series import SeriesResults
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.measurements import Measurement, select
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.verdicts import is_above, unconfirmed_sign

_MOST_BARS, _MOST_MODELS, _MOST_CURVES = 12, 3, 6


def bars_at_a_glance(
    measure: str, models: Mapping[str, Figures], means: Figures | None = None, **options: Any
) -> Plot:
    """Of too many bars, it has the first models, on the first one's best and worst tasks.

    `means` are by model, and come before the tasks.
    """
    shown = list(models)[:_MOST_MODELS]
    first, cuts = models[shown[0]], []
    tasks = list(dict.fromkeys(task for name in shown for task in models[name]))
    if len(tasks) > (most := _MOST_BARS // len(shown) - bool(means)):
        ranked = tasks_by_margin(first)
        kept = [*ranked[: most // 2], *ranked[most // 2 :][-(most // 2) :]]
        cuts.append(f"the best and worst {len(kept)} of {len(tasks)} tasks")
        tasks = kept
    if len(shown) < len(models):
        cuts.append(f"{len(shown)} of {len(models)} models")
    title = f"{measure.capitalize()} at a glance" + (f": {listing(cuts)}" if cuts else "")
    series = {name: list(map(models[name].get, tasks)) for name in shown}
    if means:
        tasks, series = [MEAN, *tasks], {n: [means.get(n), *own] for n, own in series.items()}
    return plots.bars(title, tasks, series, axis=f"{measure} (%)", **options)[0]


def curves_at_a_glance(measure: str, series: SeriesResults, curves: Mapping[str, Any]) -> Plot:
    title = f"{measure.capitalize()} during training"
    shown = dict(list(curves.items())[:_MOST_CURVES])
    if len(shown) < len(curves):
        title += f": {len(shown)} of {len(curves)} tasks"
    return series.plots(title, shown, f"{measure} (%)")[0]


def on_different_tasks(name: str, models: Sequence[Figures]) -> Iterator[str]:
    """The caveat if the models, of which `name` is the first, were not tested alike."""
    if all(own.keys() == models[0].keys() for own in models):
        return
    start = f"The models were not all tested on the same tasks: {name} was on {len(models[0])}"
    if shared := shared_tasks(models):
        yield f"{start}, and the models are ranked only by {some(shared, 3)}, which all share."
    else:
        yield f"{start}, and no task is shared by all, so their means do not compare."


def gap_between(best: str, worst: str, differences: Sequence[Measurement]) -> str:
    """Whether the two tasks differ, as the end of a sentence. It is empty if that is not tested."""
    found = select(seen_from(best, differences, "test"), versus=worst)
    if not found or unconfirmed_sign(found[0]):
        return ""
    return (
        ", a clear difference" if is_above(found[0]) else ", though the two do not clearly differ"
    )


def series_ending_in(studies: Studies, run: Results, name: str) -> SeriesResults | None:
    own = (each for each in studies.series if each.run is run and each.last == name)
    return next((each for each in own if len(each.steps) > 1), None)


def subject(studies: Studies, run: Results, name: str, label: str) -> str:
    """A last checkpoint stands for its series."""
    series = series_ending_in(studies, run, name)
    return f"{len(series.steps)} checkpoints of {studies.short(series.label)}" if series else label


def named(labels: Sequence[str], noun: str) -> str:
    return listing(labels) if len(labels) <= _MOST_MODELS else counted_models(labels, noun)


def which_of(tasks: Mapping[str, bool]) -> str:
    """Those that are true: `both tasks`, `every task but verb_ob` or `2 of the 4 tasks`."""
    chosen, others = ([task for task in tasks if tasks[task] == side] for side in (True, False))
    if len(tasks) == 1:
        return "the task" if chosen else "no task"
    if not others:
        return "both tasks" if len(tasks) == 2 else f"all {len(tasks)} tasks"
    if len(chosen) == 1:
        return f"{chosen[0]} alone"
    if len(others) == 1:
        return f"every task but {others[0]}"
    return f"{len(chosen) or 'none'} of the {len(tasks)} tasks"


def during_training(what: str, series: SeriesResults, curves: Mapping[str, Any]) -> str:
    found = {task: series.onset(curve) for task, curve in curves.items()}
    onsets = [step for step in found.values() if step is not None]
    start = f"During training, {what}"
    if not onsets:
        return f"{start} does not stay clearly above chance on any task."
    steps = f"step {onsets[0]:,}"
    if min(onsets) < max(onsets):
        steps = f"between step {min(onsets):,} and step {max(onsets):,}"
    tasks = which_of({task: step is not None for task, step in found.items()})
    return f"{start} stays above chance on {tasks}, from {steps} on."
