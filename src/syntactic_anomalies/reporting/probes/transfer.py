"""Probes on pairs that they were not trained on: other anomalies, test sets and languages."""

from collections.abc import Sequence

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import (
    answer,
    any_clear,
    changes,
    listing,
    some,
    value_range,
)
from syntactic_anomalies.reporting.probes.encoders import EncoderResults
from syntactic_anomalies.results.measurements import Measurement, distinct, pick, select
from syntactic_anomalies.results.verdicts import is_above, is_below


def single_section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Transfer",
        "Does a probe for one anomaly notice the others?",
        "A probe trained on one source of broken sentences (a row) is tested on every anomaly (a "
        "column). All have the same training size. High accuracy off the diagonal suggests a "
        "general signal that something is wrong.",
    )
    for encoder in encoders:
        measurements, tasks = encoder.select("transfer"), encoder.tasks
        if not measurements:
            continue
        sizes = {measurement["train"]: measurement["train_size"] for measurement in measurements}
        grid = {s: [encoder.pick("transfer", task, train=s) for task in tasks] for s in sizes}
        title = f"Accuracy in transfer: {encoder.label}"
        axes = ("trained on", "tested on")
        part = section.part(encoder.model)
        part.elements.append(plots.heat_map(title, grid, tasks, axes_titles=axes, floor=0.5))
        rows: list[list[Cell]] = [[s, sizes[s], *map(number, row)] for s, row in grid.items()]
        header = ["trained on", "rows", *tasks]
        part.elements.append(ResultTable(f"{title} (%)", header, rows, folded=True))
        part.findings += _findings(encoder)
    return section


def _findings(encoder: EncoderResults) -> list[str]:
    findings = []
    measurements = encoder.select("transfer")
    own = [m for m in measurements if m["train"] == m["test"]]
    if across := [
        m for m in measurements if m["train"] != m["test"] and m["train"] in encoder.tasks
    ]:
        clear = sum(map(is_above, across))
        reason = (
            f"with {encoder.short}, {clear} of {len(across)} transfers "
            f"between anomalies are clearly above chance. All {len(across)} reach "
            f"{value_range(across)}, against {value_range(own)} on the anomaly trained on."
        )
        findings.append(answer(clear, len(across), reason))
    elif len(measurements) == len(own):
        findings.append(f"There is no other anomaly to test the probe on {encoder.short} on.")
    for source in distinct(measurements, "train"):
        if source in encoder.tasks:
            continue
        reached = encoder.select("transfer", train=source)
        findings.append(f"Trained on {source}, {encoder.short} reaches {value_range(reached)}.")
        if below := [m["test"] for m in reached if is_below(m) and m["ci_high"] < 0.5]:
            findings[-1] += f" That is below chance on {listing(below)}: check the labels' meaning."
    return findings


def joint_section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Joint transfer",
        "Does it make a difference to train on several other sources at once?",
        "The sources are mixed at the training size of one, and the change is from the best of "
        "them alone. That one is picked on the target's validation pairs. Wu & Ettinger 2021 "
        "picked it on the test pairs, as did versions of this package before 0.3.0.",
    )
    rows: list[list[Cell]] = []
    for encoder in encoders:
        differences = encoder.select("joint_transfer", metric="accuracy_change")
        for m in differences:
            joint = number(encoder.pick("joint_transfer", m["test"], train=m["train"]))
            mix = m["train"].replace("+", " + ")
            rows.append([encoder.label, m["test"], mix, joint, m["versus"], number(m, "points")])
        part = section.part(encoder.model)
        for internal, kind in ((True, "the other anomalies"), (False, "the SentEval sources")):
            found = [m for m in differences if (m["versus"] in encoder.tasks) == internal]
            if found:
                part.findings.append(
                    f"{any_clear(found)}: trained on {kind} together rather than the best one "
                    f"alone, the accuracy of {encoder.short} is {changes(found)}."
                )
    header = ["encoder", "tested on", "trained on", "accuracy", "best single", "change"]
    section.elements = [
        ResultTable("Accuracy in joint transfer (%)", header, rows, filters=header[:1])
    ]
    return section


def test_set_section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Imported test sets",
        "Do the probes notice anomalies in pairs from another dataset?",
        "Each detection probe, on pairs from another dataset. A probe's threshold may not suit "
        "another kind of text, which lowers its accuracy and not its pair accuracy.",
    )
    for encoder in encoders:
        measurements = encoder.select("test_set")
        if not measurements:
            continue
        tests, sources = distinct(measurements, "test"), distinct(measurements, "train")
        heads = [encoder.head(test) for test in tests]
        rows: list[list[Cell]] = [
            [
                test,
                select(measurements, test=test)[0]["n"] // 2,
                *(number(pick(measurements, train=source, test=test)) for source in sources),
                *([number(head)] if any(heads) else []),
            ]
            for test, head in zip(tests, heads, strict=True)
        ]
        header = ["tested on", "pairs", *(f"{source} probe" for source in sources)]
        if any(heads):
            header.append("the model's own preference")
        title = f"Accuracy on imported test sets: {encoder.label} (%)"
        part = section.part(encoder.model)
        part.elements.append(ResultTable(title, header, rows))
        clear = list(filter(is_above, measurements))
        counts = (f"{len(select(clear, test=test))} of {len(sources)} on {test}" for test in tests)
        ranked = encoder.select("test_set", metric="pair_accuracy")
        reason = (
            f"of the probes on {encoder.short}, this many are clearly above chance: "
            f"{some(counts, 4)}. Accuracy is {value_range(measurements)}, and pair accuracy "
            f"{value_range(ranked)}."
        )
        part.findings.append(answer(len(clear), len(measurements), reason))
    return section


_AXES = ("trained in", "tested in")


def language_section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Transfer between languages",
        "Does a probe trained in one language work in another?",
        "A probe trained on an anomaly in one language (a row) is tested on the same anomaly in "
        "every language (a column). Another language may shift all of a probe's scores, which "
        "lowers its accuracy and not its pair accuracy. Each probe has all the training rows of "
        "its language, so a small dataset gives a weak row.",
    )
    for encoder in encoders:
        by_anomaly: dict[str, list[Measurement]] = {}
        for m in encoder.select("language_transfer"):
            by_anomaly.setdefault(m["test"].partition("/")[2], []).append(m)
        for anomaly, found in by_anomaly.items():
            tests = distinct(found, "test")
            columns = list(map(_language, tests))
            grid = {
                _language(source): [pick(found, train=source, test=test) for test in tests]
                for source in distinct(found, "train")
            }
            ranked = {name: [m and m["pair_accuracy"] for m in row] for name, row in grid.items()}
            place, part = f"{anomaly}, {encoder.label}", section.part(encoder.model)
            for measure, values in (("accuracy", grid), ("pair accuracy", ranked)):
                title = f"{measure.capitalize()} between languages: {place}"
                unit = f"{measure} (%)"
                part.elements.append(
                    plots.heat_map(
                        title, values, columns, axes_titles=_AXES, floor=0.5, measure=unit
                    )
                )
            sizes = {_language(m["train"]): m["train_size"] for m in found}
            rows: list[list[Cell]] = [[n, sizes[n], *map(number, r)] for n, r in grid.items()]
            header = [_AXES[0], "rows", *columns]
            title = f"Transfer between languages: {place} (%)"
            part.elements.append(ResultTable(title, header, rows, folded=True))
            part.findings.append(_finding(encoder, anomaly, found))
    return section


def _language(name: str) -> str:
    return name.partition("/")[0]


def _finding(encoder: EncoderResults, anomaly: str, found: list[Measurement]) -> str:
    own = [m for m in found if m["train"] == m["test"]]
    across = [m for m in found if m["train"] != m["test"]]
    clear = sum(map(is_above, across))
    reason = (
        f"with {encoder.short}, {clear} of {len(across)} transfers of "
        f"{anomaly} between languages are clearly above chance. They reach {value_range(across)}, "
        f"against {value_range(own)} in the language trained in."
    )
    return answer(clear, len(across), reason)
