"""One verdict for each task, over all the models and questions of a report."""

from collections.abc import Callable, Iterator, Mapping

from syntactic_anomalies.reporting.elements import Cell, ResultTable
from syntactic_anomalies.reporting.opening.control_warnings import (
    control_warnings,
    missing_controls,
)
from syntactic_anomalies.reporting.phrases import percent, value_range, with_figures
from syntactic_anomalies.reporting.probes.encoders import by_model
from syntactic_anomalies.reporting.probes.layers import layer_choices
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.manifest import left_out
from syntactic_anomalies.results.measurements import FALSE_POSITIVE_RATE, Measurement
from syntactic_anomalies.results.verdicts import is_above, is_below

_Models = Mapping[str, Measurement]


def table(studies: Studies) -> ResultTable:
    header = ["task", "as in the run", "verdict", "sample", "warnings from the controls"]
    rows: list[list[Cell]] = []
    for pairs, own, runs in studies.tested_pairs:
        task, count = pairs.name, len(pairs)
        questions = _detection, _chosen_layers, _other_probes, _preference, _localization, _training
        verdict = "\n".join(line for question in questions for line in question(own, task))
        sample = f"{count // 2:,} test pairs" if pairs.is_paired else f"{count:,} test sentences"
        sample = "\n".join([sample, *_left_out(own, task)])
        rows.append([task, runs, verdict, sample, _warnings(own, task)])
    return ResultTable("A verdict for each anomaly", header, rows).without_empty_columns()


def _left_out(studies: Studies, task: str) -> Iterator[str]:
    runs = {encoder.name: encoder.run for encoder in studies.encoders}
    runs |= {model.name: model.run for model in studies.language_models}
    for name, run in runs.items():
        if count := left_out(run.manifest, name, task):
            yield f"{count:,} sentences are too long for {studies.short(name)}, and left out."


def sorted_by_verdict(models: _Models) -> tuple[_Models, _Models, _Models]:
    """Those clearly above their null, those clearly below it, and the rest."""
    above = {name: m for name, m in models.items() if is_above(m)}
    below = {name: m for name, m in models.items() if is_below(m)}
    return above, below, {name: m for name, m in models.items() if name not in above | below}


def _detection(studies: Studies, task: str) -> Iterator[str]:
    encoders = studies.probed_on(task)
    found = {label: e.select("detection", test=task)[0] for label, e in encoders.items()}
    above, below, unclear = sorted_by_verdict(found)
    if above:
        fields = {"metric": FALSE_POSITIVE_RATE, "train": task, "subset": "all"}
        rates = [m for label in above for m in encoders[label].select("false_positives", **fields)]
        alarms = f" Of other, normal sentences, {value_range(rates)} are flagged." if rates else ""
        yield f"Detected by {with_figures(above)}.{alarms}"
    if unclear:
        yield f"Not clearly detected by {with_figures(unclear)}."
    if below:
        yield f"Clearly below chance with {with_figures(below)}: check the labels and the splits."


def _chosen_layers(studies: Studies, task: str) -> Iterator[str]:
    """A task's own best layer may say otherwise than those at which the whole study ran."""
    found = {}
    for layers in by_model(studies.probed_on(task).values()):
        main, is_detected = layers[0], any(task in encoder.detected for encoder in layers)
        choice = layer_choices(main, main.view["pooling"]).get(task)
        is_named = choice and any(choice.layer == encoder.view["layer"] for encoder in layers)
        if choice and choice.chosen and not is_named and is_above(choice.chosen) != is_detected:
            found[studies.short(main.label_at(choice.layer))] = choice.chosen
    yield from _detected_or_not("At the layer that validation chose for this task, it is", found)


def _other_probes(studies: Studies, task: str) -> Iterator[str]:
    best = {}
    for layers in by_model(studies.encoders):
        if own := [(e, m) for e in layers for m in e.select("test_set", test=task)]:
            encoder, m = max(own, key=lambda each: (is_above(each[1]), each[1]["value"]))
            best[studies.short(encoder.label)] = m
    start = "With the best of the probes that were trained on other tasks, it is"
    yield from _detected_or_not(start, best, lambda m: f"{m['train']} probe, {percent(m)}")


def _detected_or_not(
    start: str, models: _Models, show: Callable[[Measurement], str] = percent
) -> Iterator[str]:
    above, below, unclear = sorted_by_verdict(models)
    outcomes = {"detected": above, "not clearly detected": {**unclear, **below}}
    if clauses := [f"{how} by {with_figures(own, show)}" for how, own in outcomes.items() if own]:
        yield f"{start} {', and '.join(clauses)}."


def _preference(studies: Studies, task: str) -> Iterator[str]:
    tested = (model for model in studies.language_models if task in model.by_task)
    found = {studies.short(model.label): model.by_task[task] for model in tested}
    phrases = (
        "The normal half is preferred by {}.",
        "The perturbed half is preferred by {}.",
        "Neither half is clearly preferred by {}.",
    )
    for phrase, models in zip(phrases, sorted_by_verdict(found), strict=True):
        if models:
            yield phrase.format(with_figures(models, lambda m: f"right in {percent(m)} of pairs"))
    if any(m["ci_low"] is None for m in found.values()):
        yield "The pairs are too few for any conclusion."


def _localization(studies: Studies, task: str) -> Iterator[str]:
    found, missed = {}, {}
    alarms: list[Measurement] = []
    for encoder in studies.main_encoders:
        if task in encoder.words.layers and (m := encoder.words.pick(task, "f1")):
            label = studies.short(encoder.label_at(m["layer"]))
            if encoder.words.locates(task):
                found[label] = m
                alarms += filter(None, [encoder.words.false_alarms(task)])
            else:
                missed[label] = m
    if found:
        cost = (
            f" Some word is flagged in {value_range(alarms)} of normal sentences." if alarms else ""
        )
        yield f"The edited words are found by {with_figures(found, _f1)}.{cost}"
    if missed:
        yield (
            f"The edited words are not found clearly better by {with_figures(missed, _f1)} than "
            "by a baseline, such as the same probe without context."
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
        "\n".join([*control_warnings(studies, task), *missing_controls(studies, task)]) or "None."
    )
