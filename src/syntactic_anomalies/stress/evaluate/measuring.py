"""From one model's answers to its measurements."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.likelihood.labels import NliInput
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import Key
from syntactic_anomalies.scoring import nli
from syntactic_anomalies.scoring.intervals import has_enough_groups
from syntactic_anomalies.scoring.significance import slice_p_value
from syntactic_anomalies.stress.evaluate.classifiers import Answers
from syntactic_anomalies.stress.evaluate.label_order import check_label_order
from syntactic_anomalies.stress.evaluate.slices import SLICES
from syntactic_anomalies.stress.generate.catalogue import is_paired
from syntactic_anomalies.stress.labels import ANSWER_NAMES, INVALID, is_two_way
from syntactic_anomalies.stress.layout import ORIGINAL, NliRow, Suite

Predictions = Mapping[tuple[str, str], Sequence[int]]
"""Label ids by test and split, in the order of the suite's rows."""


def record(
    log: ResultLog,
    model: str,
    suite: Suite,
    answers: Predictions,
    two_way: bool,
    invalid: Mapping[NliInput, str] | None = None,
    *,
    check_labels: bool,
) -> None:
    """`invalid` has the text of the answers that name no label."""
    _remark_on_invalid(model, answers, invalid or {})
    has_invalid = any(INVALID in own for own in answers.values())
    if two_way:
        remark(
            f"{model} is two-way, and is scored as entailment against the rest. Its figures are "
            "not comparable with a three-way model's."
        )
    for (test, split), rows in suite.items():
        key = Key(analysis="stress", encoder=model, test=test, split=split)
        predicted = np.asarray(answers[test, split])
        gold = np.array([row.label for row in rows])
        groups = np.unique([row.group for row in rows], return_inverse=True)[1]
        correct = nli.correctness(predicted, gold)
        valid = predicted != INVALID
        _add(log, key, correct, groups)
        _add_errors(log, key, predicted, gold, groups, two_way, has_invalid)
        if is_paired(test):
            originals = suite.get((ORIGINAL, split), [])
            _add_drop(log, key, rows, correct, originals, answers.get((ORIGINAL, split), []))
        if test == ORIGINAL:
            _add_slices(log, key, rows, correct, groups)
        if test == ORIGINAL or (ORIGINAL, split) not in suite:
            check_label_order(model, predicted[valid], gold[valid], two_way, refuses=check_labels)
        columns: dict[str, Any] = {
            name: [getattr(row, name) for row in rows]
            for name in ("source_id", "group", "premise", "hypothesis")
        }
        columns["gold_label"] = [nli.LABELS[label] for label in gold]
        columns["prediction"] = [ANSWER_NAMES[label] for label in predicted]
        if invalid:
            columns["invalid_answer"] = pa.array([invalid.get(r[:2]) for r in rows], pa.string())
        log.add_predictions(key, ("encoder", "test", "split"), columns | {"correct": correct})


def record_answers(
    log: ResultLog, model: str, suite: Suite, answers: Answers, *, check_labels: bool
) -> None:
    by_input = answers.labels
    predictions = {key: [by_input[row[:2]] for row in rows] for key, rows in suite.items()}
    two_way = is_two_way(by_input.values(), model) or answers.two_way
    record(log, model, suite, predictions, two_way, answers.invalid, check_labels=check_labels)
    cuts = {key: sum(row[:2] in answers.truncated for row in rows) for key, rows in suite.items()}
    if listed := [
        f"{count:,} in {test} ({split})" for (test, split), count in cuts.items() if count
    ]:
        remark(
            f"Rows longer than the {answers.details['token_limit']} tokens that {model} reads were "
            "truncated at the start of the longer sentence, which spares a tautology at its end: "
            f"{', '.join(listed)}."
        )


def _remark_on_invalid(model: str, answers: Predictions, texts: Mapping[NliInput, str]) -> None:
    given = [label for own in answers.values() for label in own]
    if count := given.count(INVALID):
        common = ", ".join(f"{text[:40]!r}" for text, _ in Counter(texts.values()).most_common(3))
        text = (
            f"{count:,} of the {len(given):,} answers of {model} name no label, and count as wrong."
        )
        if common:
            text += f" The commonest: {common}. If one means a label, say so with --labels."
        remark(text)


def _add(log: ResultLog, key: Key, values: np.ndarray, groups: np.ndarray) -> None:
    """With too few groups, the value is still recorded, but without an interval."""
    if has_enough_groups(groups):
        add = log.add_change if key.versus else log.add_mean
        add(key, values, groups)
    elif len(values):
        log.add_without_interval(key, values.mean(), n=len(values), items="premises or problems")


def _add_errors(
    log: ResultLog,
    key: Key,
    predicted: np.ndarray,
    gold: np.ndarray,
    groups: np.ndarray,
    two_way: bool,
    has_invalid: bool,
) -> None:
    if has_invalid:
        _add(log, replace(key, metric="invalid_rate"), predicted == INVALID, groups)
    wrong = ~nli.correctness(predicted, gold)
    for label in (nli.ENTAILMENT,) if two_way else (nli.NEUTRAL, nli.ENTAILMENT):
        share = replace(key, metric=f"false_{nli.LABELS[label]}_share")
        _add(log, share, nli.false_labels(predicted, gold, label), groups[wrong])
    answers = list(nli.possible_answers(two_way))
    if has_invalid:
        answers.append(INVALID)
    for label, name in enumerate(nli.LABELS):
        for answer in answers:
            cell = replace(key, subset=f"gold_{name}", metric=f"{ANSWER_NAMES[answer]}_rate")
            _add(log, cell, predicted[gold == label] == answer, groups[gold == label])


def _add_drop(
    log: ResultLog,
    key: Key,
    rows: Sequence[NliRow],
    correct: np.ndarray,
    originals: Sequence[NliRow],
    original_answers: Sequence[int],
) -> None:
    places = {(row.source_id, row.label): index for index, row in enumerate(originals)}
    found = np.array([places.get((row.source_id, row.label), -1) for row in rows])
    paired, found = found >= 0, found[found >= 0]
    if not originals:
        name = ORIGINAL if key.split == "test" else f"{ORIGINAL}_{key.split}"
        remark(
            f"There are no drops on the split {key.split}, which has no original rows to compare "
            f"with. Add them under the name {name}."
        )
    elif not paired.all():
        remark(
            f"{(~paired).sum():,} of {len(rows):,} rows of {key.test} ({key.split}) match no "
            "single original by id, text and label. They count towards accuracy, but not the drop."
        )
    if paired.any():
        gold = np.array([originals[index].label for index in found])
        before = nli.correctness(np.asarray(original_answers)[found], gold)
        groups = np.array([originals[index].group for index in found])
        drop = replace(key, versus=ORIGINAL, metric="accuracy_drop")
        _add(log, drop, nli.drops(correct[paired], before), groups)


def _add_slices(
    log: ResultLog, key: Key, rows: Sequence[NliRow], correct: np.ndarray, groups: np.ndarray
) -> None:
    if not all(row.premise and row.hypothesis for row in rows):
        remark("There are no error slices, which need the premise and hypothesis of each row.")
        return
    for name, rule in SLICES.items():
        try:
            inside = np.array([rule.holds(row) for row in rows])
        except InputError as error:
            remark(f"The {name} slice is left out. {error}")
            continue
        for subset, chosen in ((name, inside), (f"not_{name}", ~inside)):
            rate = replace(key, subset=subset, metric="error_rate")
            _add(log, rate, ~correct[chosen], groups[chosen])
        if has_enough_groups(groups[inside]) and has_enough_groups(groups[~inside]):
            test = replace(key, subset=name, versus=f"not_{name}", metric="p_value")
            log.add_value(test, slice_p_value(~correct, inside, groups), n=int(inside.sum()))
