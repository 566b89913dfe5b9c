"""The summary of stress tests. It is about the most accurate model."""

from collections.abc import Iterator
from itertools import chain

from syntactic_anomalies.reporting.elements import Summary
from syntactic_anomalies.reporting.opening import glance
from syntactic_anomalies.reporting.phrases import (
    count_range,
    counted,
    some,
    value_range,
    with_interval,
)
from syntactic_anomalies.reporting.ranking import best_first
from syntactic_anomalies.reporting.stress.results import StressResults, where
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.measurements import Measurement, distinct, grouped, select
from syntactic_anomalies.results.verdicts import is_above
from syntactic_anomalies.stress.generate.catalogue import in_order
from syntactic_anomalies.stress.layout import ORIGINAL


def summary(studies: Studies) -> Summary | None:
    results = studies.stress
    if not (accuracy := results.overall("accuracy")):
        return None
    by_model = grouped(accuracy, "encoder")
    by_test = {name: {where(m): m for m in own} for name, own in by_model.items()}
    models = best_first(list(by_test), by_test.__getitem__)
    first, name = models[0], studies.short(models[0])
    ranked = sorted(by_model[first], key=lambda m: -m["value"])
    best, worst = ranked[0], ranked[-1]
    stressed = [test for test in results.tests if test != ORIGINAL]
    parts = ["the original rows"] if ORIGINAL in results.tests else []
    parts += [counted(len(stressed), "stress test")] if stressed else []
    tested = (
        f"{glance.named(list(map(studies.short, models)), 'model')} "
        f"{'was' if len(models) == 1 else 'were'} tested for inference on {' and '.join(parts)}, "
        f"with {count_range([m['n'] for m in accuracy])} rows in each."
    )
    uneven = list(glance.on_different_tasks(name, [by_test[model] for model in models]))
    subject = f"{name}, the most accurate on average," if models[1:] and not uneven else name
    result = f"{subject} has an accuracy of {with_interval(best)} on {where(best)}"
    if worst["value"] < best["value"]:
        result += f" at best, and of {with_interval(worst)} on {where(worst)} at worst"
    elif worst is not best:
        result += ", and the same on every other test"
    sentences = [
        tested,
        f"{result}.",
        *_drop(select(results.overall("accuracy_drop"), encoder=first)),
    ]
    figures = {studies.short(model): _by_place(by_model[model], accuracy) for model in models}
    plot = glance.bars_at_a_glance("accuracy", figures)
    caveat = next(chain(uneven, _caveats(results)))
    return Summary([*sentences, caveat], plot, [best["test"], worst["test"]])


def _by_place(own: list[Measurement], every: list[Measurement]) -> dict[str, Measurement]:
    """A test is named with its split if it has several."""
    return {
        where(m) if len(distinct(select(every, test=test), "split")) > 1 else test: m
        for test in in_order(distinct(own, "test"))
        for m in select(own, test=test)
    }


def _drop(drops: list[Measurement]) -> Iterator[str]:
    if clear := list(filter(is_above, drops)):
        worst = max(clear, key=lambda m: m["value"])
        yield (
            f"Against the same rows unedited, it clearly loses on "
            f"{some(in_order(distinct(clear, 'test')), 4)}, and its largest drop is "
            f"{with_interval(worst, 'points')} on {where(worst)}."
        )
    elif drops:
        yield "Against the same rows unedited, no edit clearly lowers its accuracy."


def _caveats(results: StressResults) -> Iterator[str]:
    """The gravest comes first."""
    if len({run.manifest["dataset"]["fingerprint"] for run in results.runs}) > 1:
        yield "The runs were on different data, so compare their models with care."
    if len(set(results.two_way.values())) > 1:
        yield "The figures of a two-way model are not comparable with those of a three-way one."
    if invalid := [m for m in results.overall("invalid_rate") if m["value"]]:
        yield f"On a test, {value_range(invalid)} of the answers name no label, and count as wrong."
    if few := distinct((m for m in results.overall("accuracy") if m["ci_low"] is None), "test"):
        yield f"There are too few rows of {some(few, 3)} for any conclusion."
    if any(results.two_way.values()):
        yield "These are two-way figures, of entailment against the rest, and not three-way ones."
    yield "Accuracy also depends on a test's mix of labels, so a drop on the same rows says more."
