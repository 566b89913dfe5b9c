"""Tests of one figure against another: models, an encoder and its controls, tasks and probes.

All come from stored predictions, so a report can make those that its folders lack.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import Any, NamedTuple

import pyarrow as pa

from syntactic_anomalies.results.layers import View, chosen_views
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.manifest import final_models, has_one_seed, is_bag_of_words
from syntactic_anomalies.results.measurements import (
    CHOSEN_LAYER,
    COMPARISONS,
    CONTROL_COMPARISON,
    GENERAL,
    GENERAL_COMPARISON,
    TASK_COMPARISON,
    Key,
    Measurement,
    by_test,
    key_of,
    matching,
    select,
)
from syntactic_anomalies.results.outcomes import Outcomes, preference_outcomes, probe_outcomes
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.samples import Difference, Null
from syntactic_anomalies.scoring.estimators import overall_rate
from syntactic_anomalies.scoring.intervals import has_enough_groups

_MOST_TASKS_IN_FULL = 8
"""Of more tasks, each is set only against the easiest and the hardest."""

_ByTask = dict[str, Outcomes]
_Comparisons = Iterator[tuple[Key, Difference]]


class _Model(NamedTuple):
    name: str
    detection: _ByTask
    """At each task's chosen layer."""
    preference: _ByTask
    has_mean: bool
    """Whether its run gives the mean of its pair accuracies."""


def compare_encoders(predictions: Mapping[str, pa.Table], log: ResultLog) -> None:
    """Each table holds one encoder's detection predictions at one layer, for any seeds."""
    models = [
        _Model(name, {task: probe_outcomes(own) for task, own in by_test(table).items()}, {}, False)
        for name, table in predictions.items()
    ]
    for one, other in combinations(models, 2):
        for key, difference in _between_probes(one, other):
            log.add(key, difference)


def compare(run: Results, analyses: Collection[str], log: ResultLog) -> None:
    """Record the rows of these kinds of comparison that the run does not hold yet."""
    stored, models = set(map(key_of, run.measurements)), _models(run)
    for analysis in analyses:
        for key, difference in _KINDS[analysis](run, models):
            if key not in stored and key not in log:
                log.add(key, difference)


def with_comparisons(run: Results) -> Results:
    """With all the comparisons among its own figures."""
    compare(run, COMPARISONS, log := ResultLog())
    return replace(run, measurements=[*run.measurements, *log.measurements()])


def across(runs: Sequence[Results]) -> Results:
    """The models of different runs against each other, on the tasks whose pairs they share.

    Each row also names its `run` and its `versus_run`.
    """
    rows: list[Measurement] = []
    notes = []
    models = [(run, _models(run)) for run in runs] if len(runs) > 1 else []
    for (run, ours), (other_run, theirs) in combinations(models, 2):
        for one, other in product(ours, theirs):
            alike = one._replace(
                detection=_on_the_same_items(one.detection, other.detection),
                preference=_on_the_same_items(one.preference, other.preference),
            )
            for kind in ("detection", "preference"):
                tasks = getattr(one, kind).keys() & getattr(other, kind).keys()
                notes += [
                    f"“{run.name}” and “{other_run.name}” were tested on different {task} "
                    "sentences, so their models are not compared there."
                    for task in sorted(tasks - getattr(alike, kind).keys())
                ]
            alike = alike._replace(
                has_mean=one.has_mean and len(alike.preference) == len(one.preference)
            )
            log, about = ResultLog(), dict[str, Any](run=run.name, versus_run=other_run.name)
            for key, difference in _between_probes(alike, other):
                log.add(key, difference)
            for key, difference in _between_language_models(alike, other):
                log.add(key, difference)
            one_seed = has_one_seed(run.manifest) or has_one_seed(other_run.manifest)
            rows += [m | about | {"one_seed": one_seed and m["probe"]} for m in log.measurements()]
    return Results({"notes": list(dict.fromkeys(notes)), "claims": []}, rows)


def _on_the_same_items(ours: _ByTask, theirs: _ByTask) -> _ByTask:
    return {t: own for t, own in ours.items() if t in theirs and own.items == theirs[t].items}


def _models(run: Results) -> list[_Model]:
    if "analysis" not in run.predictions.column_names:
        return []
    return [
        _Model(
            name,
            _probed(run, "detection", name, chosen_views(run, name)),
            preference_outcomes(run, name),
            bool(select(run.measurements, encoder=name, metric="mean_pair_accuracy", subset="all")),
        )
        for name in final_models(run.manifest["encoders"])
    ]


def _probed(run: Results, analysis: str, name: str | None, views: Mapping[str, View]) -> _ByTask:
    own = matching(run.predictions, analysis=analysis, encoder=name) if views else None
    tables = {task: matching(own, test=task, **view) for task, view in views.items()}
    return {task: probe_outcomes(table) for task, table in tables.items() if table.num_rows}


def _is_moved(run: Results, model: _Model, task: str) -> bool:
    """Whether validation chose another layer or pooling than the model's main one."""
    main = run.manifest["encoders"][model.name]["main_view"]
    return not main.items() <= model.detection[task].about.items()


def _paired(ours: _ByTask, theirs: _ByTask, analysis: str, metric: str, rival: str) -> _Comparisons:
    for task in (task for task in ours if task in theirs):
        one, other = ours[task].shared_with(theirs[task]), theirs[task].shared_with(ours[task])
        if has_enough_groups(one.groups):
            key = Key(analysis=analysis, versus=rival, metric=f"{metric}_change", **one.about)
            other = replace(other, groups=one.groups)
            yield key, Difference(one.rates, other.rates, len(one.items), Null(rival), True)


def _between_probes(one: _Model, other: _Model) -> _Comparisons:
    return _paired(one.detection, other.detection, "comparison", "accuracy", other.name)


def _between_language_models(one: _Model, other: _Model) -> _Comparisons:
    ours, theirs = one.preference, other.preference
    yield from _paired(ours, theirs, "comparison", "pair_accuracy", other.name)
    if not (one.has_mean and other.has_mean and ours and ours.keys() == theirs.keys()):
        return
    outcomes = list(ours.values())
    if difference := overall_difference(outcomes, [theirs[task] for task in ours]):
        about: dict[str, Any] = outcomes[0].about | {"test": None, "versus": other.name}
        yield Key(analysis="comparison", metric="mean_pair_accuracy_change", **about), difference


def overall_difference(
    ours: Sequence[Outcomes], theirs: Sequence[Outcomes], *, pooled: bool = False
) -> Difference | None:
    """Between two language models over the same tasks, on the pairs that both read whole."""
    shared = [(a.shared_with(b), b.shared_with(a)) for a, b in zip(ours, theirs, strict=True)]
    if not all(own.items for own, _ in shared):
        return None
    first = overall_rate([own.rows for own, _ in shared], pooled=pooled)
    second = overall_rate([(other.right[0], own.groups) for own, other in shared], pooled=pooled)
    if not has_enough_groups(first.groups):
        return None
    pairs = sum(len(own.items) for own, _ in shared)
    return Difference([first], [second], pairs, Null(theirs[0].about["encoder"]), True)


def _between_models(run: Results, models: Sequence[_Model]) -> _Comparisons:
    for one, other in combinations(models, 2):
        for key, difference in _between_probes(one, other):
            is_moved = any(_is_moved(run, model, str(key.test)) for model in (one, other))
            yield replace(key, subset=CHOSEN_LAYER) if is_moved else key, difference
        yield from _between_language_models(one, other)


def _against_controls(run: Results, models: Sequence[_Model]) -> _Comparisons:
    """Permuted labels are no rival: they should give chance, which every figure is set against."""
    bags = {m.name: m.detection for m in models if is_bag_of_words(run.manifest, m.name)}
    for model in models:
        views = chosen_views(run, model.name)
        controls = {
            "random_weights": _probed(run, "random_weights", model.name, views),
            "surface_baseline": _probed(run, "surface_baseline", None, {t: {} for t in views}),
        }
        for name, control in (controls | ({} if model.name in bags else bags)).items():
            yield from _paired(model.detection, control, CONTROL_COMPARISON, "accuracy", name)


def _against_own_probes(run: Results, models: Sequence[_Model]) -> _Comparisons:
    """The general probe against each task's own. With one task, they are the same probe.

    On an unbalanced task, only its own probe has learned which label is commoner.
    """
    for model in models:
        if view := run.manifest["encoders"][model.name].get(GENERAL):
            balanced = [t for t in model.detection if t not in run.manifest["majority_rates"]]
            found = _probed(run, GENERAL, model.name, dict.fromkeys(balanced, view))
            found = {task: own for task, own in found.items() if own.about["train"] != task}
            paired = _paired(found, model.detection, GENERAL_COMPARISON, "accuracy", "detection")
            yield from ((replace(key, subset=CHOSEN_LAYER), change) for key, change in paired)


def _among_tasks(run: Results, models: Sequence[_Model]) -> _Comparisons:
    for model in models:
        yield from _between_tasks(
            model.detection, "accuracy", run.manifest.get("majority_rates", {})
        )
        yield from _between_tasks(model.preference, "pair_accuracy", {})


def _between_tasks(outcomes: _ByTask, metric: str, chances: Mapping[str, float]) -> _Comparisons:
    """Tasks whose chance rates differ are not on one scale."""
    tasks = [task for task, own in outcomes.items() if has_enough_groups(own.groups)]
    ranked = sorted(tasks, key=lambda task: outcomes[task].right.mean())
    picked = tasks if len(tasks) <= _MOST_TASKS_IN_FULL else [ranked[0], ranked[-1]]
    for task, rival in combinations(tasks, 2):
        if (task in picked or rival in picked) and chances.get(task) == chances.get(rival):
            one, other = outcomes[task], outcomes[rival]
            key = Key(
                analysis=TASK_COMPARISON, versus=rival, metric=f"{metric}_change", **one.about
            )
            yield key, Difference(one.rates, other.rates, len(one.items), Null(rival), False)


_KINDS = {
    "comparison": _between_models,
    CONTROL_COMPARISON: _against_controls,
    TASK_COMPARISON: _among_tasks,
    GENERAL_COMPARISON: _against_own_probes,
}
