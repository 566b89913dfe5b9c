"""The word probes: how well they point at the edit, at each layer, and on which sentences."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import (
    Cell,
    Plot,
    ResultTable,
    Section,
    Shaded,
    Word,
    marked_pair,
    number,
)
from syntactic_anomalies.reporting.phrases import answer, listing, percent
from syntactic_anomalies.reporting.probes.encoders import EncoderResults, one_for_each
from syntactic_anomalies.reporting.probes.layers import (
    LayerChoice,
    by_layer,
    choice_remarks,
    layer_curves,
)
from syntactic_anomalies.results.localization import WordResults
from syntactic_anomalies.results.measurements import (
    GENERAL_WORDS,
    LOCALIZATION,
    distinct,
    matching,
    select,
)

_METRICS = {"precision": "precision", "recall": "recall", "f1": "F1", "hit_rate": "hit rate"}
_OUTCOMES = ("miss", "false alarm", "hit")
_HITS = 4
_KEY = "A redder word is more suspect, a bold one is flagged, and an underlined one was edited."


def section(encoders: Sequence[EncoderResults]) -> Section:
    section = Section(
        "At which word",
        "Can a probe point at the broken word?",
        "A word probe learns from each word's vector whether the word lies in an edit. The "
        "validation pairs set its threshold, and choose among the layers that were probed.\n"
        "Precision is the share of flagged words that were edited, recall the share of edited "
        "words that were flagged, and F1 combines the two. The hit rate is how often a perturbed "
        "sentence's most suspect word lies in an edit, beside how often any word would by chance. "
        "False alarms are unperturbed sentences with a flagged word. There are two baselines: the "
        "same probe on layer 0, which sees no context, and flagging every word of the edited "
        "class, such as every verb.\n"
        "In a hit, the most suspect word is flagged and was edited. The list has every miss and "
        f"false alarm of the first seed, and up to {_HITS} hits for a task.",
    )
    for encoder in one_for_each(encoders):
        found, label = encoder.words, encoder.model
        if found.layers:
            part, choices = section.part(label), _layer_choices(found, encoder)
            part.findings += [*_findings(found, encoder), *_on_layers(encoder.short_model, choices)]
            tests = distinct(select(found.measurements, metric="recall"), "test")
            imported = [test for test in tests if test not in found.layers]
            shown = [*_by_layer(label, found, choices), *_transfer(label, found)]
            part.elements += [
                _summary(label, found),
                *sorted(shown, key=lambda element: not isinstance(element, Plot)),
                _on_tests(f"Word probes on imported test sets: {label} (%)", found, imported),
                _details(label, found),
                _examples(label, found, encoder),
            ]
    return section


def _findings(found: WordResults, encoder: EncoderResults) -> Iterator[str]:
    label, by_baselines = encoder.short_model, defaultdict(list)
    for task, layer in found.layers.items():
        if m := found.pick(task, "f1"):
            by_baselines[" or ".join(found.unbeaten(task))].append(
                f"{task} (F1 {percent(m)}, layer {layer})"
            )
    above = by_baselines.pop("", [])
    clauses = [f"find the edited words of {listing(above)}"] if above else []
    clauses += [
        f"are not clearly better than {baselines} on {listing(tasks)}"
        for baselines, tasks in by_baselines.items()
    ]
    text = f"the word probes on {label} {', and '.join(clauses) or 'had too few test pairs'}."
    # A run with a general word probe never applies the tasks' probes together.
    if GENERAL_WORDS not in encoder.general and (alarms := found.false_alarms_together()):
        text += f" They flag a word in {percent(alarms)} of unperturbed sentences."
    yield answer(len(above), len(found.layers), text)
    if encoder.run.manifest["encoders"][encoder.name][LOCALIZATION]["causal"]:
        yield (
            f"{label} is causal: at a word, it cannot see the words that follow. An edit may show "
            "only at its end or just after it, so see also the hit rate with the next word."
        )
    for task, classes in encoder.run.manifest.get("edited_classes", {}).items():
        if classes is None:
            yield f"{task} is not English, so its edited class is a list of word forms."


def _summary(label: str, found: WordResults) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            task,
            layer,
            *(number(found.pick(task, metric)) for metric in _METRICS),
            number(found.chance(task)),
            number(found.false_alarms(task)),
            number(found.pick(task, "f1", layer=0)),
            number(found.baseline(task, "f1")),
        ]
        for task, layer in found.layers.items()
    ]
    header = ["task", "layer", *_METRICS.values(), "by chance", "false alarms"]
    header += ["F1 of layer 0", "F1 of the edited class"]
    return ResultTable(f"Word probes and their baselines: {label} (%)", header, rows)


def _details(label: str, found: WordResults) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            task,
            number(found.pick(task, "hit_rate", subset="or_next_word")),
            number(found.pick(task, "hit_rate", layer=0)),
            number(found.baseline(task, "hit_rate")),
            number(found.false_alarms(task, subset="words")),
            number(found.false_alarms(task, layer=0)),
        ]
        for task in found.layers
    ]
    header = ["task", "hit rate with the next word", "hit rate of layer 0"]
    header += ["hit rate of the edited class", "false alarms per word", "false alarms of layer 0"]
    return ResultTable(
        f"Hit rates and false alarms of the word probes: {label} (%)", header, rows, folded=True
    )


def _layer_choices(found: WordResults, encoder: EncoderResults) -> dict[str, LayerChoice]:
    # Layer 0 is always there as a baseline, but can be chosen only if it was asked for.
    candidates = distinct(encoder.by_analysis["detection"], "layer")
    choices = {}
    for task, layer in found.layers.items():
        own = select(found.measurements, train=task, test=task, subset="all")
        test, validation = (by_layer(own, metric=metric) for metric in ("f1", "validation_f1"))
        choices[task] = LayerChoice(test, validation, layer, candidates)
    return choices


def _on_layers(label: str, choices: Mapping[str, LayerChoice]) -> Iterator[str]:
    if any(len(each.candidates) > 1 for each in choices.values()):
        chosen = listing(f"{each.layer} for {task}" for task, each in choices.items())
        start = f"For the word probes on {label}, validation chooses layer {chosen}."
        yield " ".join([start, *choice_remarks(choices, "deepest")])


def _by_layer(
    label: str, found: WordResults, choices: Mapping[str, LayerChoice]
) -> Iterator[Plot | ResultTable]:
    layers = sorted(distinct(select(found.measurements, metric="f1"), "layer"))
    if len(layers) < 2:
        return
    yield from layer_curves(f"Word F1 by layer: {label}", choices, "F1 (%)", chance=None)
    metrics = ("validation_f1", *_METRICS)
    rows: list[list[Cell]] = [
        [task, layer, *(number(found.pick(task, metric, layer=layer)) for metric in metrics)]
        for task in found.layers
        for layer in layers
    ]
    header = ["task", "layer", "validation F1", *_METRICS.values()]
    yield ResultTable(
        f"Word probes by layer: {label} (%)", header, rows, folded=True, filters=["task"]
    )


def _transfer(label: str, found: WordResults) -> Iterator[Plot | ResultTable]:
    tasks = list(found.layers)
    if len(tasks) < 2:
        return
    grid = {task: [found.pick(task, "f1", test=test) for test in tasks] for task in tasks}
    axes = ("trained on", "tested on")
    title = f"Word F1 in transfer: {label}"
    yield plots.heat_map(title, grid, tasks, axes_titles=axes, floor=0, measure="F1 (%)")
    yield _on_tests(f"Word probes in transfer: {label} (%)", found, tasks, folded=True)


def _on_tests(
    title: str, found: WordResults, tests: Sequence[str], folded: bool = False
) -> ResultTable:
    rows: list[list[Cell]] = [
        [
            task,
            test,
            *(number(found.pick(task, metric, test=test)) for metric in _METRICS),
            number(found.chance(test)),
            number(found.pick(task, "f1", test=test, layer=0)),
        ]
        for task in found.layers
        for test in tests
    ]
    header = ["trained on", "tested on", *_METRICS.values(), "by chance", "F1 of layer 0"]
    return ResultTable(title, header, rows, folded=folded)


def _examples(label: str, found: WordResults, encoder: EncoderResults) -> ResultTable:
    own = matching(encoder.run.predictions, analysis=LOCALIZATION, encoder=encoder.name, seed=0)
    rows: list[list[Cell]] = []
    for task in found.layers:
        by_outcome, table = defaultdict(list), matching(own, train=task, test=task)
        pairs = Pairs.from_table(task, table)
        originals = pairs.originals
        for place, row in enumerate(table.to_pylist()):
            by_outcome[_outcome(row)].append((place, row))
        for outcome in _OUTCOMES:
            drawn = sorted(by_outcome[outcome], key=lambda each: digest(each[1]["sentence"]))
            for place, row in drawn[:_HITS] if outcome == "hit" else drawn:
                normal = originals.get(place)
                original = None if normal is None else marked_pair(pairs, normal, place)[0]
                rows.append([task, outcome, *_shaded(row), original])
    header = ["task", "outcome", "flagged", "sentence", "original"]
    return ResultTable(
        f"Every mistake of the word probes: {label}", header, rows, True, header[:2], key=_KEY
    )


def _outcome(row: dict[str, Any]) -> str | None:
    """A hit has its top word flagged and in the edit. A miss is any other perturbed sentence."""
    top, label = max(
        zip(row["word_probabilities"], row["word_labels"], strict=True), default=(0, 0)
    )
    if row["label"] == 0:
        return "false alarm" if top > 0.5 else None
    return "hit" if label and top > 0.5 else "miss"


def _shaded(row: dict[str, Any]) -> tuple[str, Shaded]:
    text = row["sentence"]
    words = list(zip(row["word_starts"], row["word_ends"], row["word_probabilities"], strict=True))
    edited = [word[:2] for word, label in zip(words, row["word_labels"], strict=True) if label]
    flagged = " ".join(text[start:end] for start, end, probability in words if probability > 0.5)
    shaded = [Word(start, end, p, p > 0.5, f"{p:.2f}") for start, end, p in words]
    return flagged, Shaded(text, edited, shaded)
