"""The sections that set one model against another, and one task against another."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from syntactic_anomalies.reporting.elements import (
    DIFFERENCE_COLUMNS,
    Cell,
    ResultTable,
    Section,
    difference_cells,
)
from syntactic_anomalies.reporting.phrases import (
    MEAN,
    any_clear,
    changes,
    counted,
    percent,
    some,
    with_interval,
)
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.measurements import TASK_COMPARISON, Measurement, select
from syntactic_anomalies.results.verdicts import clear_sign, is_ahead, negated

_MOST_MODELS_IN_FULL, _MOST_TOLD = 3, 7


def seen_from(name: str, differences: Sequence[Measurement], side: str) -> list[Measurement]:
    """Those that involve `name`, each as its figure less the other's. `side` is its field."""
    turned = (m for m in differences if m["versus"] == name)
    return [
        *(m for m in differences if m[side] == name),
        *(negated(m) | {side: name, "versus": m[side]} for m in turned),
    ]


def between_tasks(own: Sequence[Measurement], metric: str) -> list[Measurement]:
    """`own` has the measurements of one model."""
    return select(own, analysis=TASK_COMPARISON, metric=f"{metric}_change")


def encoder_section(studies: Studies) -> Section:
    section = Section(
        "Encoder against encoder",
        "Is one encoder better than another?",
        "The difference in detection accuracy, in points, on the same test pairs. Each encoder is "
        "at the layer that validation chose for the task.",
    )
    encoders = studies.main_encoders
    labels = [e.model for e in encoders]
    differences = _better_first(labels, studies.comparisons("accuracy_change"))
    places = {(e.model, task): m["place"] for e in encoders for task, m in e.chosen.items()}
    for label, rival, own in _rivals(labels, differences):
        text = f"against {studies.short(rival)}, the accuracy of {studies.short(label)} is"
        section.findings.append(f"{any_clear(own)}: {text} {changes(own)}.")
    header = ["encoder", "at", "against", "that is at", "task", *DIFFERENCE_COLUMNS]
    rows: list[list[Cell]] = [
        [
            *(m["encoder"], places.get((m["encoder"], m["test"]))),
            *(m["versus"], places.get((m["versus"], m["test"]))),
            *(m["test"], *difference_cells(m)),
        ]
        for m in differences
    ]
    title = "Differences in accuracy between encoders"
    table = ResultTable(title, header, rows, filters=["encoder", "against", "task"])
    section.elements.append(table.without_empty_columns())
    if len(encoders) > 1:
        section.findings += studies.across_runs.manifest["notes"]
    return section


def language_model_section(studies: Studies) -> Section:
    section = Section(
        "Model against model",
        "Is one language model better than another?",
        "The difference in pair accuracy, in points, on the same pairs. In the mean, each task "
        "counts the same.",
    )
    models = studies.language_models
    labels = [model.label for model in models]
    differences = _better_first(labels, studies.comparisons("pair_accuracy_change"))
    means = _better_first(labels, studies.comparisons("mean_pair_accuracy_change"))
    for label, rival, own in _rivals(labels, differences):
        text = f"against {studies.short(rival)}, the pair accuracy of {studies.short(label)} is"
        mean = select(means, encoder=label, versus=rival)
        if mean:
            way = {1: "clearly higher", 0: "not clearly different", -1: "clearly lower"}
            text += f" {way[mean[0]['verdict'].sign]} on average, by"
            text += f" {with_interval(mean[0], 'points')}. By task, it is"
        start = "On some tasks" if mean and not mean[0]["verdict"].sign else "Yes"
        start = start if any(map(clear_sign, (*mean, *own))) else "Not clearly"
        section.findings.append(f"{start}: {text} {changes(own)}.")
    rows: list[list[Cell]] = [
        [m["encoder"], m["versus"], m["test"] or MEAN, m["n"], *difference_cells(m)]
        for m in (*means, *differences)
    ]
    header = ["model", "against", "task", "pairs", *DIFFERENCE_COLUMNS]
    title = "Differences in pair accuracy between language models"
    section.elements.append(ResultTable(title, header, rows, filters=header[:3]))
    if len(models) > 1:
        section.findings += studies.across_runs.manifest["notes"]
    return section


def task_section(studies: Studies) -> Section:
    section = Section(
        "Task against task",
        "Is one kind of broken sentence easier to notice than another?",
        "The difference between one model's figures on two tasks, in points. For probes it is of "
        "accuracy, at each task's chosen layer, and for language models of pair accuracy. Of more "
        "than eight tasks, each is set against the easiest and the hardest. Tasks differ in their "
        "sentences and their training size too, and not only in what is broken.",
    )
    subjects = [
        (f"the probes on {e.short_model}", e.model, e.run, e.name, e.chosen, "accuracy")
        for e in studies.main_encoders
    ]
    subjects += [
        (f"the preference of {m.short}", m.label, m.run, m.name, m.by_task, "pair_accuracy")
        for m in studies.language_models
    ]
    rows: list[list[Cell]] = []
    for subject, label, run, name, figures, metric in subjects:
        if own := between_tasks(select(run.measurements, encoder=name), metric):
            section.part(subject).findings += _easier(subject, figures, own)
            rows += [
                [label, metric.replace("_", " "), m["test"], m["versus"], *difference_cells(m)]
                for m in own
            ]
    header = ["model", "measure", "task", "against", *DIFFERENCE_COLUMNS]
    title = "Differences between tasks"
    section.elements.append(ResultTable(title, header, rows, filters=header[:4]))
    return section


def _easier(
    subject: str, figures: Mapping[str, Measurement], differences: Sequence[Measurement]
) -> Iterator[str]:
    ranked = sorted(figures, key=lambda task: -figures[task]["value"])
    harder = {
        task: [m["versus"] for m in seen_from(task, differences, "test") if is_ahead(m)]
        for task in ranked
    }
    if not (easier := [task for task in ranked if harder[task]]):
        yield f"Not clearly: for {subject}, no task is clearly easier than another."
        return
    best, worst = easier[0], max(harder[easier[0]], key=ranked.index)
    yield (
        f"{any_clear(differences)}: for {subject}, {best} ({percent(figures[best])}) is easier "
        f"than {worst} ({percent(figures[worst])}). Of {counted(len(differences), 'comparison')} "
        f"of two tasks, {sum(map(len, harder.values())):,} passed the test."
    )
    if len(differences) > 1:
        clauses = (f"{task} is easier than {some(harder[task])}" for task in easier[:_MOST_TOLD])
        yield f"For {subject}, {'; '.join(clauses)}."


def _better_first(labels: Sequence[str], differences: Sequence[Measurement]) -> list[Measurement]:
    """Each from the side of the model that comes first, so that words and table agree in sign."""
    return [
        m
        for place, label in enumerate(labels)
        for m in seen_from(label, differences, "encoder")
        if m["versus"] in labels[place:]
    ]


def _rivals(
    labels: Sequence[str], differences: Sequence[Measurement]
) -> Iterator[tuple[str, str, list[Measurement]]]:
    """Twelve models make 66 pairs, so of many, only the first one's are put in words."""
    for label, rival in combinations(labels, 2):
        is_told = label == labels[0] or len(labels) <= _MOST_MODELS_IN_FULL
        if is_told and (own := select(differences, encoder=label, versus=rival)):
            yield label, rival, own
