"""How much of the detection needs a trained encoder, and how much needs function words."""

from collections.abc import Iterator, Sequence

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import listing, value_range
from syntactic_anomalies.reporting.probes.encoders import EncoderResults, changes
from syntactic_anomalies.results.measurements import Measurement
from syntactic_anomalies.results.verdicts import is_above, is_below

_Series = dict[str, list[Measurement | None]]
_CONTROLS = ("random_weights", "surface_baseline", "permuted_labels", "description_length")


def control_section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Controls",
        "How much of the accuracy needs a trained encoder? “Random weights” is the same "
        "architecture, untrained. “Surface” uses no encoder: only length, punctuation and the "
        "position of word classes. “Permuted labels” trains the probe on shuffled answers, several "
        "times, and should give 50%. “Bits per label” is the description length of the training "
        "labels: guessing costs 1, and less means that the signal is easier to find.",
    )
    rows: list[list[Cell]] = []
    for encoder in (
        e for e in encoders if any(m["analysis"] in _CONTROLS for m in e.run_measurements)
    ):
        tasks = encoder.tasks
        series: _Series = {
            "encoder": [encoder.pick("detection", task) for task in tasks],
            "random weights": [encoder.pick("random_weights", task) for task in tasks],
            "surface": list(map(encoder.surface_baseline, tasks)),
            "permuted labels": [encoder.pick("permuted_labels", task) for task in tasks],
        }
        for task, *measurements in zip(tasks, *series.values(), strict=True):
            bits = encoder.pick("description_length", task, metric="bits_per_label")
            rows.append([encoder.label, task, *map(number, measurements), number(bits, "plain")])
        if encoder.detected:
            part = section.part(encoder.model)
            part.findings += _findings(encoder, series)
            present = {
                name: measurements for name, measurements in series.items() if any(measurements)
            }
            title = f"Controls: {encoder.label}"
            part.elements += plots.bars(title, tasks, present, axis="accuracy (%)", chance=0.5)
    if rows:
        header = ["encoder", "task", "detection", "random weights", "surface", "permuted labels"]
        section.elements.append(
            ResultTable("Controls (%)", [*header, "bits per label"], rows, filters=header[:1])
        )
    return section


def _findings(encoder: EncoderResults, series: _Series) -> Iterator[str]:
    found = {name: list(filter(None, measurements)) for name, measurements in series.items()}
    phrases = {"random weights": "with random weights", "surface": "from surface features"}
    if baselines := [f"{value_range(found[n])} {text}" for n, text in phrases.items() if found[n]]:
        reached = value_range(found["encoder"])
        yield f"{encoder.label} reaches {reached}, against {listing(baselines)}."
    permuted = found["permuted labels"]
    if not permuted:
        return
    result = f"With permuted labels, {encoder.label} gets {value_range(permuted)}"
    if not all("verdict" in m for m in permuted):
        yield f"{result}. This run has one permutation a seed, which is too few to judge by."
    elif off := [m["test"] for m in permuted if is_above(m) or is_below(m)]:
        yield (
            f"{result}. On {listing(off)} that is further from 50% than the spread over "
            "permutations explains, so distrust the run."
        )
    else:
        yield f"{result}, which does not clearly differ from chance, as expected."


def content_word_section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "Content words only",
        "Probes trained and tested without function words (such as “the” and “of”), capitals or "
        "punctuation, against probes on the full form of the same pairs. What survives may be "
        "word position, not syntax. "
        "For agree_shift this is weak evidence, as a pronoun subject goes too.",
    )
    rows: list[list[Cell]] = []
    for encoder in encoders:
        differences = encoder.select("content_only", metric="accuracy_change")
        series: dict[str, list[Measurement | None]] = {"full sentences": [], "content words": []}
        for m in differences:
            full = encoder.pick("content_only", m["versus"], subset="same_pairs")
            content = encoder.pick("content_only", m["test"], train=m["train"])
            series["full sentences"].append(full)
            series["content words"].append(content)
            measurements = [number(full), number(content), number(m, "points")]
            rows.append([encoder.label, m["versus"], m["n"] // 2, *measurements])
        if differences and encoder.detects_most:
            tasks = [m["versus"] for m in differences]
            by_task = [m | {"test": m["versus"]} for m in differences]
            part = section.part(encoder.model)
            part.findings.append(
                f"On content words alone, the accuracy of {encoder.label} is {changes(by_task)}."
            )
            title = f"Content words: {encoder.label}"
            part.elements += plots.bars(title, tasks, series, axis="accuracy (%)", chance=0.5)
    if rows:
        header = ["encoder", "task", "test pairs", "full", "content words", "change"]
        section.elements.append(
            ResultTable("Content words only (%)", header, rows, filters=header[:1])
        )
    return section
