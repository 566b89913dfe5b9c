"""Reasons to doubt that a task's accuracy shows what an encoder has learned."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from syntactic_anomalies.reporting.phrases import listing, percent, value_range, with_figures
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.measurements import MATCHED, Measurement
from syntactic_anomalies.results.verdicts import is_above, is_below

_ByEncoder = dict[str, Measurement]


def missing_controls(studies: Studies, task: str) -> Iterator[str]:
    """Without this, a lack of warnings would look like a clean result."""
    probed = studies.probed_on(task)
    # Beside a real encoder, a bag of words is itself a control.
    encoders = {label: e for label, e in probed.items() if not e.is_bag_of_words} or probed
    lacking = defaultdict(list)
    for label, encoder in encoders.items():
        controls = {
            "random weights": encoder.is_bag_of_words or encoder.pick("random_weights", task),
            "surface features": encoder.surface_baseline(task),
            "permuted labels": encoder.pick("permuted_labels", task),
        }
        if missing := [name for name, found in controls.items() if not found]:
            lacking[listing(missing)].append(label)
    for names, labels in lacking.items():
        whose = f" for {listing(labels)}" if len(labels) < len(encoders) else ""
        yield f"Controls not run{whose}: {names}."


def control_warnings(studies: Studies, task: str) -> Iterator[str]:
    encoders = studies.probed_on(task)

    def measured(analysis: str, labels: Iterable[str], subset: str = "all") -> _ByEncoder:
        return {n: m for n in labels if (m := encoders[n].pick(analysis, task, subset=subset))}

    for encoder in studies.encoders:
        if (m := encoder.pick("permuted_labels", task)) and (is_above(m) or is_below(m)):
            label = studies.short(encoder.label)
            yield f"On permuted labels, {label} gets {percent(m)} and not 50%, so distrust the run."
    accuracy = measured("detection", encoders)
    if chances := {f"{m['chance']:.1%}" for m in accuracy.values() if m["chance"] != 0.5}:
        yield f"The labels are unbalanced, so chance is {listing(sorted(chances))}."

    # Of a run's bags of words, the strongest comes last, and so is kept.
    ranked = sorted(accuracy, key=lambda n: (is_above(accuracy[n]), accuracy[n]["value"]))
    bags = {encoders[n].run.name: accuracy[n] for n in ranked if encoders[n].is_bag_of_words}
    others = {label: e for label, e in encoders.items() if not e.is_bag_of_words}
    controls = {
        "With random, untrained weights, accuracy is still": measured("random_weights", others),
        "Length, punctuation and word positions alone give": {
            label: m for label, e in others.items() if (m := e.surface_baseline(task))
        },
        "The words alone, in no order, give": {
            label: bags[e.run.name] for label, e in others.items() if e.run.name in bags
        },
    }
    for start, control in controls.items():
        behind = {
            label: accuracy[label]
            for label, m in control.items()
            if is_above(accuracy[label]) and accuracy[label]["value"] <= m["value"]
        }
        if found := [m for label, m in control.items() if is_above(m) or label in behind]:
            remark = f" That is at least as high as {with_figures(behind)}." if behind else ""
            yield f"{start} {value_range(found)}.{remark}"

    matched = measured("surprisal", (n for n in others if is_above(accuracy[n])), subset=MATCHED)
    if lost := {label: m for label, m in matched.items() if not is_above(m)}:
        yield (
            "Among sentences that are equally improbable, it is no longer clearly detected by "
            f"{with_figures(lost)}."
        )
