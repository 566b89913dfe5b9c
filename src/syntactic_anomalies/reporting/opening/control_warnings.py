"""Reasons to doubt that a task's accuracy shows what an encoder has learned."""

from collections.abc import Iterable, Iterator

from syntactic_anomalies.reporting.phrases import listing, percent, value_range, with_figures
from syntactic_anomalies.reporting.probes.encoders import EncoderResults
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.measurements import Measurement
from syntactic_anomalies.results.verdicts import is_above, is_below

_ByEncoder = dict[str, Measurement]


def has_controls(encoder: EncoderResults) -> bool:
    own = encoder.select("random_weights") or encoder.select("permuted_labels")
    return bool(own or any(map(encoder.surface_baseline, encoder.tasks)))


def control_warnings(studies: Studies, task: str) -> Iterator[str]:
    encoders = studies.probed_on(task)

    def measured(analysis: str, labels: Iterable[str], subset: str = "all") -> _ByEncoder:
        return {n: m for n in labels if (m := encoders[n].pick(analysis, task, subset=subset))}

    for encoder in studies.encoders:
        if (m := encoder.pick("permuted_labels", task)) and (is_above(m) or is_below(m)):
            label = studies.short(encoder.label)
            yield f"On shuffled labels, {label} gets {percent(m)} and not 50%, so distrust the run."
    accuracy = measured("detection", encoders)
    if chances := {f"{m['chance']:.1%}" for m in accuracy.values() if m["chance"] != 0.5}:
        yield f"The labels are unbalanced, so chance is {listing(sorted(chances))}."

    bags = {e.run.name: accuracy[label] for label, e in encoders.items() if e.is_bag_of_words}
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

    matched = measured("surprisal", (n for n in others if is_above(accuracy[n])), subset="matched")
    if lost := {label: m for label, m in matched.items() if not is_above(m)}:
        yield (
            "Among sentences that are equally improbable, it is no longer clearly detected by "
            f"{with_figures(lost)}."
        )
