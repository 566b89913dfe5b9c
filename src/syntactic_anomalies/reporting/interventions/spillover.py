"""What erasing one anomaly does to the model's preference on the others."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Plot, Section
from syntactic_anomalies.reporting.interventions import erasure
from syntactic_anomalies.reporting.interventions.erased import (
    DOUBTS,
    MARGIN,
    Erased,
)
from syntactic_anomalies.reporting.interventions.results import InterventionResults
from syntactic_anomalies.reporting.phrases import counted, with_interval

_LEAST_REACH = 1.0
_METHOD = (
    "Each task's eraser is also applied while the model scores each other task. Its control is the "
    "shuffled erasers of the task that is scored, and an effect must again be clear both against "
    "them and against the unedited model. These tests grow with the square of the number of tasks, "
    "so they are a family of their own, and do not weaken the others further as they grow. An "
    "effect on another task can mean that the two share a direction, or that the edit damages the "
    "model. Whether an eraser does more on its own task than on another is not tested."
)

_KEY = "A frame marks a clear effect on the margin. The diagonal is each eraser on its own task."


def section(results: InterventionResults) -> Section:
    question = "Does erasing one anomaly change the preference on the others?"
    section = Section("Erasure and the other tasks", question, _METHOD)
    if not results.spillovers:
        return section
    section.findings += sentences(results)
    title = "Erasing one task and scoring another"
    section.elements.append(erasure.table(results, results.spillovers, title))
    for label in results.models:
        own = [each for each in (*results.erasures, *results.spillovers) if each.model == label]
        for layer in sorted({each.layer for each in own}):
            section.part(label).elements += _map(results, [e for e in own if e.layer == layer])
    return section


def sentences(results: InterventionResults) -> Iterator[str]:
    for label in results.leading:
        if own := [each for each in results.spillovers if each.model == label]:
            yield " ".join(_of_model(own, results.erasures_in(label)))


def _of_model(own: Sequence[Erased], erasers: Sequence[Erased]) -> Iterator[str]:
    effects = [each for each in own if each.has_effect]
    nulls = [each for each in own if each.is_null]
    start, count = f"In {own[0].model}, erasing one task", len(effects) + len(nulls)
    if effects:
        yield (
            f"{start} clearly changes the preference on another in {len(effects):,} of "
            f"{counted(count, 'case')}."
        )
        yield from erasure.damage(effects)
        largest = max(effects, key=_margin_size)
        yield (
            f"On {largest.task}, erasing {largest.erased} at layer {largest.layer} "
            f"{erasure.verdict(largest)}."
        )
        if m := largest.beyond_control(MARGIN):
            most = ", the most of these cases" if effects[1:] else ""
            yield f"Against shuffled erasers, the margin moves by {with_interval(m, 'nats')}{most}."
        if nulls:
            yield f"The rest show no clear effect: {erasure.bounds(nulls)}."
    elif nulls:
        yield (
            f"{start} has no clear effect on the preference on another, in "
            f"{counted(count, 'case')}: {erasure.bounds(nulls)}."
        )
    for reason, cases in erasure.shortfalls(nulls).items():
        yield f"In {len(cases):,} of those, a change is {reason}."
    yield from erasure.shares([*effects, *nulls])
    if count < len(own):
        yield f"In {own[0].model}, {counted(len(own) - count, 'case')} had too few pairs to judge."
    checks = {(each.erased, each.layer): each.check for each in erasers}
    for check, doubt in DOUBTS.items():
        if doubtful := sum(checks.get((each.erased, each.layer)) == check for each in nulls):
            yield f"The lack of an effect says less in {counted(doubtful, 'case')}, where {doubt}."


def _margin_size(erased: Erased) -> float:
    m = erased.beyond_control(MARGIN)
    return abs(m["value"]) if m else 0


def _map(results: InterventionResults, cases: Sequence[Erased]) -> list[Plot]:
    """`cases` are those of one model at one layer."""
    scored = list(dict.fromkeys(each.task for each in cases))
    erased = list(dict.fromkeys(each.erased for each in cases))
    found = {(each.erased, each.task): each.beyond_control(MARGIN) for each in cases}
    framed = [(erased.index(e.erased), scored.index(e.task)) for e in cases if e.sign(MARGIN)]
    grid = plots.Grid([[found.get((row, column)) for column in scored] for row in erased], framed)
    drawn = plots.effect_maps(
        results.tagged(f"Each eraser on each task: {cases[0].model}, layer {cases[0].layer}"),
        {"Against shuffled erasers": grid},
        erased,
        scored,
        axes_titles=("erased", "scored"),
        measure="change in the margin (nats)",
        least_reach=_LEAST_REACH,
    )
    return [replace(plot, key=_KEY) for plot in drawn]
