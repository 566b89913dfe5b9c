"""Each model's figure on each phenomenon, and the model that is clearly best there."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from syntactic_anomalies.results.benchmarks.phenomena import Line, Model, Phenomenon, benchmarks_of
from syntactic_anomalies.results.comparisons import overall_difference
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.manifest import final_models, left_out
from syntactic_anomalies.results.measurements import BENCHMARK, Key, Measurement
from syntactic_anomalies.results.outcomes import Outcomes, preference_outcomes
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.samples import Difference
from syntactic_anomalies.results.storage import PREFERENCE_RESULTS
from syntactic_anomalies.results.verdicts import LEVEL
from syntactic_anomalies.scoring.estimators import overall_rate
from syntactic_anomalies.scoring.significance import holm


class _Tested(NamedTuple):
    """A benchmark as one run has it."""

    whole: Phenomenon
    run: Results
    models: Mapping[str, Mapping[str, Outcomes]]


def with_benchmarks(run: Results) -> Results:
    """With each model's figure on each benchmark, as a whole and by phenomenon."""
    log, models = ResultLog(), run.manifest["encoders"]
    for name, about in models.items():
        by_task = preference_outcomes(run, name)
        tasks = [*by_task, *about.get("left_out", ())]
        benchmarks = benchmarks_of(run.manifest, tasks)
        # For one dataset of plain tasks, these would repeat the accuracies and their mean.
        for whole in (each for each in benchmarks if benchmarks[1:] or each.is_news):
            for part in (whole, *whole.parts()):
                _record(log, part, _outcomes(part, by_task), about.get("step"))
    return replace(run, measurements=[*run.measurements, *log.measurements()])


def _outcomes(part: Phenomenon, by_task: Mapping[str, Outcomes]) -> list[Outcomes]:
    """A model that lacks a task has none, as its figure would be of other tasks."""
    found = [by_task[task.name] for task in part.tasks if task.name in by_task]
    return found if len(found) == len(part.tasks) else []


def _record(
    log: ResultLog, part: Phenomenon, outcomes: Sequence[Outcomes], step: int | None = None
) -> Measurement | None:
    if not outcomes:
        return None
    subset = "all" if part.name is None else f"phenomenon={part.name}"
    about: dict[str, Any] = outcomes[0].about | {"test": part.label, "subset": subset, "step": step}
    key = Key(analysis=BENCHMARK, metric="benchmark_accuracy", **about)
    rate = overall_rate([own.rows for own in outcomes], pooled=part.is_pooled)
    return log.add_rate(key, rate, sum(len(own.items) for own in outcomes))


def phenomenon_lines(runs: Sequence[Results]) -> list[Line]:
    """Runs share a benchmark's lines only if they have the very same pairs of it."""
    runs = [run for run in runs if run.manifest.get("format") == PREFERENCE_RESULTS.name]
    blocks: dict[object, list[_Tested]] = {}
    for run in runs:
        models = {n: preference_outcomes(run, n) for n in final_models(run.manifest["encoders"])}
        tasks = list(dict.fromkeys(task for own in models.values() for task in own))
        for whole in benchmarks_of(run.manifest, tasks):
            tested = _Tested(whole, run, models)
            blocks.setdefault(_content(tested) if runs[1:] else len(blocks), []).append(tested)
    labels, found = Counter(block[0].whole.label for block in blocks.values()), []
    for block in blocks.values():
        whole, first, _ = block[0]
        if labels[whole.label] > 1:
            whole = replace(whole, label=f"{whole.label} ({first.name})")
        parts = whole.parts()
        # One phenomenon is not shown a second time as the whole.
        found += [_line(part, block) for part in (parts if len(parts) == 1 else [*parts, whole])]
    adjusted = holm([p_value for _, p_value in found])
    return [
        line if p_value < LEVEL else line._replace(best=None)
        for (line, _), p_value in zip(found, adjusted, strict=True)
    ]


def _content(tested: _Tested) -> object:
    whole, models = tested.whole, tested.models.values()
    return whole.label if whole.benchmark else None, frozenset(
        (
            task.own_name,
            frozenset(item for own in models if task.name in own for item in own[task.name].items),
        )
        for task in whole.tasks
    )


def _line(part: Phenomenon, block: Sequence[_Tested]) -> tuple[Line, float]:
    """With the highest model as its best, and the p-value of that claim."""
    outcomes: dict[Model, list[Outcomes]] = {}
    figures: dict[Model, Measurement] = {}
    for whole, run, models in block:
        # Another run may have other names for the same tasks.
        names = [t.own_name for t in part.tasks]
        tasks = sorted((t for t in whole.tasks if t.own_name in names), key=lambda t: t.own_name)
        own = part if len(block) == 1 else replace(part, tasks=tasks)
        for name, by_task in models.items():
            outcomes[run.name, name] = found = _outcomes(own, by_task)
            if figure := _record(ResultLog(), part, found):
                unread = sum(left_out(run.manifest, name, task.name) for task in own.tasks) // 2
                figures[run.name, name] = figure | {"left_out": unread}
    best = max(figures, key=lambda model: figures[model]["value"], default=None)
    # It must beat every rival, so the weakest of those tests decides, and needs no adjustment.
    p_values = [
        _p_value(overall_difference(outcomes[best], outcomes[model], pooled=part.is_pooled))
        for model in figures
        if best and model != best
    ]
    return Line(part, figures, best), max(p_values, default=1.0)


def _p_value(difference: Difference | None) -> float:
    """That the first of two is the better."""
    if difference is None:
        return 1.0
    estimate, p_value = Difference.summary([difference])
    return p_value if p_value is not None and estimate.low > 0 else 1.0
