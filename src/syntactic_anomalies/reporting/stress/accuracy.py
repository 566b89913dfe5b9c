"""Accuracy on each stress test, and its drop from the original rows."""

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Section
from syntactic_anomalies.reporting.phrases import listing, percent, shortener, value_range
from syntactic_anomalies.reporting.stress.results import StressResults, model_table, where
from syntactic_anomalies.results.measurements import distinct, pick, select
from syntactic_anomalies.results.verdicts import is_above
from syntactic_anomalies.stress.generate.catalogue import in_order
from syntactic_anomalies.stress.layout import ORIGINAL


def section(results: StressResults) -> Section:
    measurements = results.overall("accuracy")
    section = Section(
        "Accuracy under stress",
        "The share of right answers on each test. Intervals resample premises or word problems, "
        "since rows that share one are not independent.",
    )
    for model in results.models:
        own = select(measurements, encoder=model)
        stressed = [measurement for measurement in own if measurement["test"] != ORIGINAL]
        lowest = min(stressed or own, key=lambda measurement: measurement["value"])
        finding = f"{model} is weakest on {where(lowest)}, with {percent(lowest)} right"
        baselines = select(own, test=ORIGINAL, split=lowest["split"]) or select(own, test=ORIGINAL)
        if stressed and baselines:
            finding += f", against {percent(baselines[0])} on {where(baselines[0])}"
        if len(own) == 1:
            finding = f"{model} has {percent(lowest)} right on {where(lowest)}"
        section.findings.append(finding + ".")
        if invalid := select(results.overall("invalid_rate"), encoder=model):
            section.findings[-1] += (
                f" On a test, {value_range(invalid)} of its answers name no label. They are wrong."
            )
    short = shortener(results.runs)
    for split in distinct(measurements, "split"):
        chosen = select(measurements, split=split)
        tests = in_order(distinct(chosen, "test"))
        if len(tests) > 1:
            series = {
                short(model): [pick(chosen, encoder=model, test=test) for test in tests]
                for model in distinct(chosen, "encoder")
            }
            section.elements += plots.bars(
                f"Accuracy on {split}", tests, series, axis="accuracy (%)"
            )
    section.elements.append(model_table("Accuracy (%)", measurements, "percent", "rows"))
    if invalid := results.overall("invalid_rate"):
        title = "Answers that name no label (%)"
        section.elements.append(model_table(title, invalid, "percent", "rows"))
    return section


def drop_section(results: StressResults) -> Section:
    measurements = results.overall("accuracy_drop")
    section = Section(
        "Paired drop",
        "Accuracy on the original rows minus accuracy on the same rows after an edit that leaves "
        "the label alone. A positive drop means that the edit hurt.",
    )
    for model in distinct(measurements, "encoder"):
        clear = [f for f in select(measurements, encoder=model) if is_above(f)]
        if not clear:
            section.findings.append(f"No drop of {model} is clearly above zero.")
            continue
        worst = max(clear, key=lambda measurement: measurement["value"])
        section.findings.append(
            f"{model} loses most on {where(worst)}: {100 * worst['value']:.1f} points. Its drop "
            f"is clearly above zero on {listing(in_order(distinct(clear, 'test')))}."
        )
    if measurements:
        section.elements.append(
            model_table("Drop from original (points)", measurements, "points", "pairs")
        )
    return section
