"""Reasons to doubt that a task's accuracy shows what an encoder has learned."""

from collections import defaultdict
from collections.abc import Iterator

from syntactic_anomalies.reporting.phrases import listing, percent, value_range, with_figures
from syntactic_anomalies.reporting.probes.controls import (
    RANDOM,
    SURFACE,
    against,
    controls_of,
    is_baseline,
)
from syntactic_anomalies.reporting.probes.encoders import EncoderResults
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.measurements import MATCHED, select
from syntactic_anomalies.results.verdicts import clear_sign, is_above, is_ahead

_STILL = {
    RANDOM: "With random, untrained weights, accuracy is still",
    SURFACE: "Length, punctuation and word positions alone give",
}


def missing_controls(encoder: EncoderResults, task: str) -> list[str]:
    """Without this, a lack of warnings would look like a clean result."""
    # An earlier version ran it at two layers only.
    untrained = f"{RANDOM} at the chosen layer" if encoder.by_analysis["random_weights"] else RANDOM
    found = {
        untrained: not encoder.has_weights or encoder.at_chosen("random_weights", task),
        SURFACE: encoder.surface_baseline(task),
        "permuted labels": select(encoder.by_analysis["permuted_labels"], test=task),
    }
    return [name for name, measured in found.items() if not measured]


def controls_not_run(studies: Studies, task: str) -> Iterator[str]:
    encoders, lacking = _without_baselines(studies, task), defaultdict(list)
    for label, encoder in encoders.items():
        if missing := missing_controls(encoder, task):
            lacking[listing(missing)].append(label)
    for names, labels in lacking.items():
        whose = f" for {listing(labels)}" if len(labels) < len(encoders) else ""
        yield f"Controls not run{whose}: {names}."


def control_warnings(studies: Studies, task: str) -> Iterator[str]:
    for encoder in studies.encoders:
        if (m := encoder.pick("permuted_labels", task)) and clear_sign(m):
            label = encoder.short
            yield f"On permuted labels, {label} gets {percent(m)} and not 50%, so distrust the run."
    figures = (encoder.chosen[task] for encoder in studies.probed_on(task).values())
    if chances := {f"{m['chance']:.1%}" for m in figures if m["chance"] != 0.5}:
        yield f"The labels are unbalanced, so chance is {listing(sorted(chances))}."

    strong, detecting = defaultdict(list), []
    for label, encoder in _without_baselines(studies, task).items():
        controls, accuracy = controls_of(studies, encoder, task), encoder.chosen[task]
        detecting += [encoder.model] if is_above(accuracy) else []
        for control in controls:
            if is_above(accuracy) and control.change and not is_ahead(control.change):
                yield f"{label} gets {percent(accuracy)}, which is {against(control)}."
            elif is_above(control.accuracy):
                start = _STILL.get(control.label, "The words alone, in no order, give")
                strong[start].append(control.accuracy)
    for start, found in strong.items():
        yield f"{start} {value_range(found)}."

    matched = {
        encoder.short: m
        for encoder in studies.main_encoders
        if encoder.model in detecting and not encoder.is_bag_of_words
        if (m := encoder.pick("surprisal", task, subset=MATCHED))
    }
    if lost := {label: m for label, m in matched.items() if not is_above(m)}:
        yield (
            "Among sentences that are equally improbable, it is no longer clearly detected by "
            f"{with_figures(lost)}."
        )


def _without_baselines(studies: Studies, task: str) -> dict[str, EncoderResults]:
    return {n: e for n, e in studies.probed_on(task).items() if not is_baseline(studies, e)}
