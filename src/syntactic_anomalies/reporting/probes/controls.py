"""How much of the detection needs a trained encoder."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import (
    DIFFERENCE_COLUMNS,
    Cell,
    Plot,
    ResultTable,
    Section,
    difference_cells,
    number,
    p_values,
)
from syntactic_anomalies.reporting.phrases import answer, listing, percent, some, value_range
from syntactic_anomalies.reporting.probes.encoders import EncoderResults
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.results.measurements import CONTROL_COMPARISON, Measurement, pick
from syntactic_anomalies.results.verdicts import (
    clear_sign,
    is_ahead,
    is_below,
    unconfirmed_sign,
)

RANDOM, SURFACE = "random weights", "surface features"
ANALYSES = ("random_weights", "surface_baseline", "permuted_labels", "description_length")


class Control(NamedTuple):
    label: str
    accuracy: Measurement
    change: Measurement | None
    """The encoder's accuracy less the control's."""


def controls_of(studies: Studies, encoder: EncoderResults, task: str) -> list[Control]:
    """Those that were run for the task's chosen layer, with the bags of words of the same run."""
    found = {
        "random_weights": (RANDOM, pick(encoder.at_chosen("random_weights", task))),
        "surface_baseline": (SURFACE, encoder.surface_baseline(task)),
    }
    for bag in studies.main_encoders:
        if bag.is_bag_of_words and bag.run is encoder.run and not encoder.is_bag_of_words:
            found[bag.name] = bag.name, bag.chosen.get(task)
    changes = encoder.at_chosen(CONTROL_COMPARISON, task, metric="accuracy_change")
    return [
        Control(label, m, pick(changes, versus=name)) for name, (label, m) in found.items() if m
    ]


def is_baseline(studies: Studies, encoder: EncoderResults) -> bool:
    """Beside a real encoder of its own run, a bag of words is itself a control."""
    others = (other for other in studies.encoders if other.run is encoder.run)
    return encoder.is_bag_of_words and not all(other.is_bag_of_words for other in others)


def control_names(by_task: Iterable[Sequence[Control]]) -> str:
    """They are named only if every task has the same ones."""
    names = {tuple(each.label for each in own) for own in by_task}
    return listing(names.pop()) if len(names) == 1 else "the controls that were run"


def against(control: Control) -> str:
    """`not clearly better than bow (58.6%; adjusted p = 0.520)`"""
    assert control.change is not None
    way = "clearly worse" if is_below(control.change) else "not clearly better"
    adjusted = p_values(control.change)[1].text
    p_value = adjusted if adjusted.startswith("<") else f"= {adjusted}"
    return f"{way} than {control.label} ({percent(control.accuracy)}; adjusted p {p_value})"


def section(studies: Studies) -> Section:
    section = Section(
        "Controls",
        "Is the encoder better than something simpler?",
        "“Random weights” is the same architecture, untrained, at the same layer. “Surface "
        "features” uses no encoder: only length, punctuation and the position of word classes. A "
        "bag of words in the same run is a control too. The encoder is tested against each of "
        "these on the same test pairs, at the layer that validation chose for the task.\n"
        "“Permuted labels” trains the probe on shuffled answers, several times, and should give "
        "50%. “Bits per label” is the description length of the training labels: guessing costs 1, "
        "and less means that the signal is easier to find.",
        answer_length=min(2, sum(not is_baseline(studies, e) for e in studies.main_encoders)),
    )
    rows: list[list[Cell]] = []
    for encoder in studies.main_encoders:
        controls = {task: controls_of(studies, encoder, task) for task in encoder.chosen}
        part, tested = section.part(encoder.model), tested_only(controls)
        for task, own in tested.items():
            chosen = encoder.chosen[task]
            start: list[Cell] = [encoder.model, task, chosen["place"], _accuracy_alone(chosen)]
            rows += [
                [*start, label, _accuracy_alone(m), *difference_cells(change)]
                for label, m, change in own
                if change
            ]
        if tested and not is_baseline(studies, encoder):
            part.findings.append(_finding(encoder, tested))
            part.elements += _bars(encoder, controls)
        elif not tested and any(encoder.by_analysis[name] for name in ANALYSES):
            part.findings.append(f"Not tested: no rival was run for {encoder.short_model}.")
    header = ["encoder", "task", "at", "accuracy", "control", "its accuracy", *DIFFERENCE_COLUMNS]
    title = "Each encoder against each control (%)"
    table = ResultTable(title, header, rows, filters=["encoder", "task", "control"])
    section.elements.append(table.without_empty_columns())
    _add_studied_layers(section, studies.encoders)
    return section


def _bars(encoder: EncoderResults, controls: dict[str, list[Control]]) -> list[Plot]:
    by_task = [{each.label: each.accuracy for each in own} for own in controls.values()]
    series = {"encoder": list(map(encoder.chosen.get, controls))}
    series |= {label: [own.get(label) for own in by_task] for own in by_task for label in own}
    title = f"Accuracy beside the controls: {encoder.model}"
    return plots.bars(title, list(controls), series, axis="accuracy (%)", chance=0.5)


def _accuracy_alone(accuracy: Measurement) -> Cell:
    return number(accuracy | {"place": None, "pair_accuracy": None})


def tested_only(controls: dict[str, list[Control]]) -> dict[str, list[Control]]:
    found = {task: [each for each in own if each.change] for task, own in controls.items()}
    return {task: own for task, own in found.items() if own}


def _finding(encoder: EncoderResults, tested: dict[str, list[Control]]) -> str:
    labels = control_names(tested.values())
    unbeaten = {t: [each for each in own if not is_ahead(each.change)] for t, own in tested.items()}
    won = [task for task, own in unbeaten.items() if not own]
    has_one_seed = any(unconfirmed_sign(each.change) for task in won for each in tested[task])
    ahead = "ahead of" if has_one_seed else "clearly better than"
    sentences = [f"{encoder.short_model} is {ahead} {labels} on {some(won)}."] if won else []
    for task, own in list(filter(lambda item: item[1], unbeaten.items()))[:4]:
        strongest = max(own, key=lambda each: each.accuracy["value"])
        figure = f"{encoder.chosen_label(task)} gets {percent(encoder.chosen[task])}"
        sentences.append(f"On {task}, {figure}, which is {against(strongest)}.")
    if rest := [task for task, own in unbeaten.items() if own][4:]:
        sentences.append(f"It does not beat every control on {some(rest)} either.")
    if has_one_seed:
        return f"Perhaps, but one seed cannot tell: {' '.join(sentences)}"
    if not won:
        sentences[0] = f"o{sentences[0][1:]}"
    return answer(len(won), len(tested), " ".join(sentences))


def _add_studied_layers(section: Section, encoders: Sequence[EncoderResults]) -> None:
    rows: list[list[Cell]] = []
    for encoder in encoders:
        if not any(m["analysis"] in ANALYSES for m in encoder.run_measurements):
            continue
        for task in encoder.tasks:
            figures = [encoder.pick(name, task) for name in ("detection", "random_weights")]
            figures += [encoder.surface_baseline(task), encoder.pick("permuted_labels", task)]
            bits = encoder.pick("description_length", task, metric="bits_per_label")
            rows.append([encoder.label, task, *map(number, figures), number(bits, "plain")])
        section.part(encoder.model).findings += _checks(encoder)
    header = ["encoder", "task", "detection", "random weights", "surface", "permuted labels"]
    title = "Detection beside all the controls (%)"
    section.elements.append(
        ResultTable(title, [*header, "bits per label"], rows, filters=header[:1])
    )


def _checks(encoder: EncoderResults) -> Iterator[str]:
    if permuted := encoder.select("permuted_labels"):
        result = f"With permuted labels, {encoder.short} gets {value_range(permuted)}"
        if not all("verdict" in m for m in permuted):
            yield f"{result}. This run has one permutation a seed, which is too few to judge by."
        elif off := [m["test"] for m in permuted if clear_sign(m)]:
            yield (
                f"{result}. On {listing(off)} that is further from 50% than the spread over "
                "permutations explains, so distrust the run."
            )
        else:
            yield f"{result}, which does not clearly differ from chance, as expected."
    if bits := encoder.select("description_length", metric="bits_per_label"):
        least = min(bits, key=lambda m: m["value"])
        rank = ", the least of any task" if len(bits) > 1 else ""
        yield (
            f"With {encoder.short}, the labels of {least['test']} take {least['value']:.2f} bits "
            f"each to learn{rank}. Guessing takes 1."
        )
