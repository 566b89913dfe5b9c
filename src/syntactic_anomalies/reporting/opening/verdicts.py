"""One verdict for each task, over all the models and questions of a report."""

from collections.abc import Iterator, Mapping, Sequence

from syntactic_anomalies.reporting.elements import Cell, ResultTable
from syntactic_anomalies.reporting.opening.control_warnings import control_warnings, has_controls
from syntactic_anomalies.reporting.phrases import listing, percent, value_range, with_figures
from syntactic_anomalies.reporting.probes.encoders import by_model
from syntactic_anomalies.reporting.probes.layers import layer_choices
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.measurements import Measurement
from syntactic_anomalies.results.verdicts import is_above, is_below

_Models = Mapping[str, Measurement]


def table(studies: Studies) -> ResultTable:
    header = ["task", "verdict", "sample", "warnings from the controls"]
    rows: list[list[Cell]] = []
    for task in studies.tasks:
        lines = [
            *_detection(studies, task),
            *_other_probes(studies, task),
            *_preference(studies, task),
            *_localization(studies, task),
            *_training(studies, task),
        ]
        rows.append([task, "\n".join(lines), _sample(studies, task), _warnings(studies, task)])
    return ResultTable("A verdict for each anomaly", header, rows).without_empty_columns()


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
        fields = {"metric": "false_positive_rate", "train": task, "subset": "all"}
        rates = [m for label in above for m in encoders[label].select("false_positives", **fields)]
        yield f"Detected by {with_figures(above)}.{_false_alarms(rates)}"
    if unclear:
        yield f"Not clearly detected by {with_figures(unclear)}."
    if below:
        yield f"Clearly below chance with {with_figures(below)}: check the labels and the splits."
    detecting, inner = {encoders[label].model for label in above}, {}
    for e in encoders.values():
        if e.is_main and e.model not in detecting:
            choice = layer_choices(e, e.view["pooling"]).get(task)
            if choice and choice.chosen and is_above(choice.chosen):
                inner[studies.short(e.label_at(choice.layer))] = choice.chosen
    if inner:
        yield f"At the layer that validation chose, it is detected by {with_figures(inner)}."


def _false_alarms(rates: Sequence[Measurement]) -> str:
    return f" False alarms on normal sentences: {value_range(rates)}." if rates else ""


def _other_probes(studies: Studies, task: str) -> Iterator[str]:
    best = {}
    for layers in by_model(studies.encoders):
        if own := [(e, m) for e in layers for m in e.select("test_set", test=task)]:
            encoder, m = max(own, key=lambda each: (is_above(each[1]), each[1]["value"]))
            best[studies.short(encoder.label)] = m
    above, below, unclear = sorted_by_verdict(best)
    if best:
        yield "No probe was trained on it. These are the best of those trained on other tasks."
    if above:
        yield f"Detected by {with_figures(above)}."
    if rest := {**unclear, **below}:
        yield f"Not clearly detected by {with_figures(rest)}."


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
        yield f"The edited words are found by {with_figures(found, _f1)}.{_false_alarms(alarms)}"
    if missed:
        yield (
            f"The edited words are not found clearly better by {with_figures(missed, _f1)} than "
            "by simple baselines."
        )


def _f1(measurement: Measurement) -> str:
    return f"F1 {percent(measurement)}"


def _training(studies: Studies, task: str) -> Iterator[str]:
    for series in studies.series:
        for name, curves in (("detection", series.detection), ("preference", series.preference)):
            if (step := series.onset(curves.get(task, []))) is not None:
                label = studies.short(series.label)
                yield f"In {label}, {name} stays above chance from step {step:,}."


def _sample(studies: Studies, task: str) -> str:
    sizes = []
    for encoder in studies.main_encoders:
        for m in (*encoder.select("detection", test=task), *encoder.select("test_set", test=task)):
            # Version 1 has no pair accuracy, and only built datasets, which are all pairs.
            ranked = m["pair_accuracy"] or {"n": 0}
            if 2 * ranked["n"] == m["n"] or encoder.run.manifest["format_version"] == 1:
                sizes.append(f"{m['n'] // 2:,} test pairs")
            else:
                sizes.append(f"{m['n']:,} test sentences")
    own = (model.by_task.get(task) for model in studies.language_models)
    sizes += [f"{m['n']:,} test pairs" for m in own if m]
    return listing(dict.fromkeys(sizes))


def _warnings(studies: Studies, task: str) -> str | None:
    probed = studies.probed_on(task)
    if not probed:
        return None
    lines = list(control_warnings(studies, task))
    if unchecked := [label for label, encoder in probed.items() if not has_controls(encoder)]:
        whose = f" for {listing(unchecked)}" * (len(unchecked) < len(probed))
        lines.append(
            f"Not checked against random weights, surface features or shuffled labels{whose}."
        )
    return "\n".join(lines) or "None."
