"""One verdict for each task, over all the models and questions of a report."""

from collections.abc import Iterator

from syntactic_anomalies.reporting.elements import Cell, ResultTable
from syntactic_anomalies.reporting.phrases import (
    by_verdict,
    listing,
    percent,
    value_range,
    with_figures,
    with_sign,
)
from syntactic_anomalies.reporting.probes.control_warnings import control_warnings, controls_not_run
from syntactic_anomalies.reporting.probes.controls import controls_of
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.manifest import left_out
from syntactic_anomalies.results.measurements import FALSE_POSITIVE_RATE, Measurement
from syntactic_anomalies.results.verdicts import is_above, is_ahead


def tables(studies: Studies) -> Iterator[ResultTable]:
    header = ["task", "as in the run", "verdict", "sample", "warnings from the controls"]
    rows: dict[str, list[list[Cell]]] = {"anomaly": [], "imported test set": []}
    for pairs, own, runs in studies.tested_pairs:
        task, count = pairs.name, len(pairs)
        questions = _detection, _controls, _other_probes, _preference, _localization, _training
        verdict = "\n".join(line for question in questions for line in question(own, task))
        sample = f"{count // 2:,} test pairs" if pairs.is_paired else f"{count:,} test sentences"
        sample = "\n".join([sample, *_left_out(own, task)])
        kind = "imported test set" if studies.is_imported(task) else "anomaly"
        rows[kind].append([task, runs, verdict, sample, _warnings(own, task)])
    for kind, own_rows in rows.items():
        yield ResultTable(f"A verdict for each {kind}", header, own_rows).without_empty_columns()


def _left_out(studies: Studies, task: str) -> Iterator[str]:
    runs = {encoder.name: encoder.run for encoder in studies.encoders}
    runs |= {model.name: model.run for model in studies.language_models}
    for name, run in runs.items():
        if count := left_out(run.manifest, name, task):
            yield f"{count:,} sentences are too long for {studies.short(name)}, and left out."


def _detection(studies: Studies, task: str) -> Iterator[str]:
    encoders = studies.probed_on(task)
    found = {label: e.chosen[task] for label, e in encoders.items()}
    above, below, unclear = (with_sign(found, sign) for sign in (1, -1, 0))
    if above:
        fields = {"metric": FALSE_POSITIVE_RATE, "train": task, "subset": "all"}
        view_of = {n: {k: above[n][k] for k in ("layer", "pooling")} for n in above}
        rates = [
            m for n in above for m in encoders[n].select("false_positives", **fields | view_of[n])
        ]
        alarms = f" Of other, normal sentences, {value_range(rates)} are flagged." if rates else ""
        yield f"Detected by {with_figures(above)}.{alarms}"
    if unclear:
        yield f"Not clearly detected by {with_figures(unclear)}."
    if below:
        yield f"Clearly below chance with {with_figures(below)}: check the labels and the splits."


def _controls(studies: Studies, task: str) -> Iterator[str]:
    """Those that it does not beat are among the warnings."""
    for label, encoder in studies.probed_on(task).items():
        controls = controls_of(studies, encoder, task)
        if beaten := [each.label for each in controls if is_above(each.change)]:
            yield f"{label} is clearly better than {listing(beaten)}."
        elif ahead := [each.label for each in controls if is_ahead(each.change)]:
            yield f"{label} is ahead of {listing(ahead)}, but with only one seed."


def _other_probes(studies: Studies, task: str) -> Iterator[str]:
    """All of them count, as picking the best on these very pairs would flatter it."""
    for encoder in studies.main_encoders:
        if own := encoder.select("test_set", test=task):
            clear = [m["train"] for m in own if is_above(m)]
            outcome = f"Those of {listing(clear)} are" if clear else "None is"
            yield (
                f"The probes that were trained on other tasks reach {value_range(own)} with "
                f"{encoder.short}. {outcome} clearly above chance."
            )


def _preference(studies: Studies, task: str) -> Iterator[str]:
    tested = (model for model in studies.language_models if task in model.by_task)
    found = {studies.short(model.label): model.by_task[task] for model in tested}
    phrases = (
        "The normal half is preferred by {}.",
        "The perturbed half is preferred by {}.",
        "Neither half is clearly preferred by {}.",
    )
    yield from by_verdict(found, phrases, lambda m: f"right in {percent(m)} of pairs")
    if any(m["ci_low"] is None for m in found.values()):
        yield "The pairs are too few for any conclusion."


def _localization(studies: Studies, task: str) -> Iterator[str]:
    found: dict[str, Measurement] = {}
    missed: dict[str, dict[str, Measurement]] = {}
    alarms: list[Measurement] = []
    for encoder in studies.main_encoders:
        if task in encoder.words.layers and (m := encoder.words.pick(task, "f1")):
            label = studies.short(encoder.label_at(m["layer"]))
            if encoder.words.locates(task):
                found[label] = m
                alarms += filter(None, [encoder.words.false_alarms(task)])
            else:
                missed.setdefault(" or ".join(encoder.words.unbeaten(task)), {})[label] = m
    if found:
        cost = (
            f" Some word is flagged in {value_range(alarms)} of normal sentences." if alarms else ""
        )
        yield f"The edited words are found by {with_figures(found, _f1)}.{cost}"
    for baselines, models in missed.items():
        yield (
            f"The edited words are not found clearly better by {with_figures(models, _f1)} than "
            f"by {baselines}."
        )


def _f1(measurement: Measurement) -> str:
    return f"F1 {percent(measurement)}"


def _training(studies: Studies, task: str) -> Iterator[str]:
    for series in studies.series:
        for name, curves in (("detection", series.detection), ("preference", series.preference)):
            if (step := series.onset(curves.get(task, []))) is not None:
                label = studies.short(series.label)
                yield f"In {label}, {name} stays above chance from step {step:,}."


def _warnings(studies: Studies, task: str) -> str | None:
    if not studies.probed_on(task):
        return None
    return (
        "\n".join([*control_warnings(studies, task), *controls_not_run(studies, task)]) or "None."
    )
