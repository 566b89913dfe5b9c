"""The summary of what language models prefer. It is about the most accurate one."""

from collections import Counter
from collections.abc import Iterator, Sequence

from syntactic_anomalies.reporting.elements import Summary
from syntactic_anomalies.reporting.opening import glance
from syntactic_anomalies.reporting.phrases import (
    MEAN,
    count_range,
    counted,
    percent,
    some,
    with_interval,
)
from syntactic_anomalies.reporting.preference.models import LanguageModelResults, scoring_caveats
from syntactic_anomalies.reporting.preference.phenomena import by_benchmark, extent
from syntactic_anomalies.reporting.ranking import tasks_by_margin
from syntactic_anomalies.reporting.rivals import between_tasks, seen_from
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.benchmarks.phenomena import Line
from syntactic_anomalies.results.manifest import left_out
from syntactic_anomalies.results.measurements import Measurement, select
from syntactic_anomalies.results.storage import PREFERENCE_RESULTS
from syntactic_anomalies.results.verdicts import clear_sign, is_above, is_below

_MOST_TASK_CURVES = 4


def summary(studies: Studies) -> Summary | None:
    """The heads of a probing study have only their section."""
    models = [
        model
        for model in studies.language_models
        if model.run.manifest["format"] == PREFERENCE_RESULTS.name
    ]
    if not models:
        return None
    first, ranked = models[0], tasks_by_margin(models[0].by_task)
    sentences = [_tested(studies, models), _standing(studies, models), _best_and_worst(first)]
    if len(benchmarks := by_benchmark(studies.phenomena)) > 1:
        sentences[1] += _by_benchmark(first, [lines[-1] for lines in benchmarks])
    figures = {model.short: model.by_task for model in models}
    means = {model.short: model.mean for model in models if model.mean}
    plot = glance.bars_at_a_glance("pair accuracy", figures, means, chance=0.5)
    if series := glance.series_ending_in(studies, first.run, first.name):
        curves = series.preference
        if len(models) == 1:
            sentences[1] = glance.during_training("the preference", series, curves)
        if len(ranked) > _MOST_TASK_CURVES:
            (mean,) = series.curves("preference", "mean_pair_accuracy", subset="all").values()
            curves = {MEAN: mean}
        plot = glance.curves_at_a_glance("pair accuracy", series, curves)
    return Summary([*sentences, next(_caveats(models))], plot, [ranked[0], ranked[-1]])


def _tested(studies: Studies, models: Sequence[LanguageModelResults]) -> str:
    tasks = list(dict.fromkeys(task for model in models for task in model.by_task))
    pairs = count_range([sum(m["n"] for m in model.by_task.values()) for model in models])
    labels = [glance.subject(studies, model.run, model.name, model.short) for model in models]
    return (
        f"{glance.named(labels, 'language model')} "
        f"{'was' if labels == [models[0].short] else 'were'} tested on {pairs} pairs of "
        f"{f'the task {tasks[0]}' if len(tasks) == 1 else f'{len(tasks)} tasks'}, by whether the "
        f"normal sentence gets a higher {_measure(models)} than the broken one."
    )


def _measure(models: Sequence[LanguageModelResults]) -> str:
    (unit, *others) = {model.unit for model in models}
    return "score" if others else f"log-probability per {unit}" if unit else "probability"


def _overall(model: LanguageModelResults) -> Measurement:
    return model.mean or next(iter(model.by_task.values()))


def _standing(studies: Studies, models: Sequence[LanguageModelResults]) -> str:
    first, tasks = models[0], len(models[0].by_task)
    measure = "mean pair accuracy" if first.mean else "pair accuracy"
    metric = "mean_pair_accuracy_change" if first.mean else "pair_accuracy_change"
    differences = seen_from(first.label, studies.comparisons(metric), "encoder")
    rivals = [
        (model, m)
        for model in models[1:]
        for m in select(differences, versus=model.label)
        if model.by_task.keys() == first.by_task.keys()
    ]
    if not rivals:
        above = glance.which_of({task: is_above(m) for task, m in first.by_task.items()})
        if tasks == 1:
            above = "clearly" if is_above(_overall(first)) else "not clearly"
            figure = with_interval(_overall(first))
            return f"{first.short} has a {measure} of {figure}, which is {above} above chance."
        return (
            f"{first.short} has a {measure} of {with_interval(_overall(first))}, and is clearly "
            f"above chance on {above}."
        )
    if len(models) == 2:
        ((other, m),) = rivals
        most = max(_overall(model)["n"] for model in models)
        start = "Neither model is clearly better overall"
        if clear_sign(m):
            start = f"{(first if is_above(m) else other).short} is clearly the better model"
        return (
            f"{start}: the {measure} is {percent(_overall(first))} for {first.short} and "
            f"{percent(_overall(other))} for {other.short}, a difference of "
            f"{with_interval(m, 'points')}"
            f"{' on the pairs that both read' if m['n'] < most else ''}."
        )
    clauses = []
    for sign, way in {1: "clearly better", 0: "not clearly better", -1: "clearly worse"}.items():
        own = [model for model, m in rivals if clear_sign(m) == sign]
        if named := [f"{model.short} ({percent(_overall(model))})" for model in own]:
            clauses.append(f"{way} than {some(named, 3)}")
    figure, lead = with_interval(_overall(first)), min(m["value"] for _, m in rivals)
    among = " of the models with the same pairs" if len(rivals) < len(models) - 1 else ""
    start = f"{'has' if lead else 'shares'} the highest {measure}{among}, {figure}"
    if lead < 0:  # It comes first only by the tasks or pairs that all models share.
        start = f"has a {measure} of {figure}"
    return f"{first.short} {start}, and is {', but '.join(clauses)}."


def _by_benchmark(model: LanguageModelResults, wholes: Sequence[Line]) -> str:
    """A mean over several benchmarks is no figure of any of them."""
    figures = [(line, line.figures.get((model.run.name, model.name))) for line in wholes]
    own = [f"{percent(m)} on {extent(line)}" for line, m in figures if m]
    return f" By benchmark, {model.short} has {some(own, 4)}." if len(own) > 1 else ""


def _best_and_worst(model: LanguageModelResults) -> str:
    figures, ranked = model.by_task, tasks_by_margin(model.by_task)
    best, worst = ranked[0], ranked[-1]
    if best == worst:
        return f"{model.short} ({percent(figures[worst])}) {_failing(model, worst)}."
    if figures[best]["value"] == figures[worst]["value"]:
        return f"{model.short} did equally well on every task."
    gap = glance.gap_between(best, worst, between_tasks(model.own_rows, "pair_accuracy"))
    return (
        f"{model.short} did best on {best} ({with_interval(figures[best])}) and worst on "
        f"{worst} ({with_interval(figures[worst])}){gap}; there, it {_failing(model, worst)}."
    )


def _failing(model: LanguageModelResults, task: str) -> str:
    if not (wrong := [each for each in model.failures_on(task) if each.lead > 0]):
        return "never prefers the broken sentence"
    if wrong[0].word is None:  # A function scores no words.
        return f"prefers the broken sentence in {counted(len(wrong), 'pair')}"
    # A template repeats the words after its edit, so the commonest word may still be a rare cause.
    words = Counter(each.word for each in wrong if not each.is_moved)
    for word, count in words.most_common(1):
        if count > max(2, len(wrong) / 2):
            return f"fails most often at “{word}” ({count:,} of {len(wrong):,} failed pairs)"
    noun = "words" if " " in str(wrong[0].word) else "word"
    return f"fails worst at the {noun} {wrong[0].place}"


def _caveats(models: Sequence[LanguageModelResults]) -> Iterator[str]:
    """The gravest comes first."""
    first = models[0]
    few = [task for task, m in first.by_task.items() if m["ci_low"] is None]
    if len(few) == len(first.by_task):
        yield "No task has enough independent pairs for a conclusion."
    yield from glance.on_different_tasks(first.short, [model.by_task for model in models])
    if len({model.run.manifest["inputs"] for model in models}) > 1:
        yield "The runs differ in their data, so only tasks with the very same pairs are compared."
    yield from scoring_caveats(models)
    for model in models:
        if count := sum(left_out(model.run.manifest, model.name, t) for t in model.by_task) // 2:
            pairs = counted(count, "pair")
            yield f"The figures of {model.short} leave out {pairs} that it cannot read whole."
    if few:
        yield f"There are too few independent pairs of {some(few, 3)} for a conclusion."
    if below := [task for task, m in first.by_task.items() if is_below(m)]:
        yield f"On {some(below, 3)}, {first.short} clearly prefers the broken sentence."
    unclear = [task for task, m in first.by_task.items() if not is_above(m)]
    for task in unclear:
        if groups := first.pairs(task).few_groups:
            yield (
                f"On {task}, {first.short} is not clearly above chance, but near-duplicates count "
                f"as one, and that task has {groups}."
            )
    if unclear and len(first.by_task) > 1:
        yield f"On {some(unclear, 3)}, {first.short} is not clearly above chance."
    yield (
        "A sentence's probability also depends on its length and on how rare its words are, so a "
        "preference need not come from grammar alone."
    )
