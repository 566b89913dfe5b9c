"""The rows of results.jsonl and of predictions.parquet, and finding some of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Measurement = dict[str, Any]
"""A row of results.jsonl: the fields of a Key, then value, ci_low, ci_high and n.

A report adds `verdict`, `chance` and `pair_accuracy`.
"""

Index = dict[tuple[Any, ...], Measurement]

CHANCE = "chance"
"""The `versus` of an accuracy's p-value, and the `probe` of the hit rate's baseline."""
ZERO = "zero"
"""The `versus` of the p-value of an effect or a correlation."""
CORRELATIONS = ("pearson", "spearman")
_WITH_OWN_P_VALUE = (*CORRELATIONS, "margin_change", "log_prob_change")
HEAD = "head"
"""The `versus` of a probe that is set against its encoder's own language-model head."""
LOCALIZATION = "localization"
"""The analysis of word probes. Its rows have a layer, and no pooling."""
GENERAL, GENERAL_WORDS = "general", "general_localization"
"""The analyses of the sentence probe and the word probe that are trained on all tasks together."""
CALIBRATED = "calibrated"
"""The `subset` of their rates at the threshold for 5% false alarms, and not at one half."""
SURPRISAL_PREFIX = "surprisal:"
"""Starts the `encoder` of the classifier that has only a language model's surprisal."""
MATCHED = "matched"
"""The `subset` of sentences on which that classifier is at chance."""
FALSE_POSITIVE_RATE = "false_positive_rate"
EDITED_CLASS, LAYER_0 = "edited_class", "layer_0"
"""The `versus` of a word probe's `f1_change`. The first is also that baseline's `probe`."""
CONTROL_COMPARISON, TASK_COMPARISON = "control_comparison", "task_comparison"
GENERAL_COMPARISON = "general_comparison"
COMPARISONS = ("comparison", CONTROL_COMPARISON, TASK_COMPARISON, GENERAL_COMPARISON)
"""The analyses that set one figure against another."""
BENCHMARK = "benchmark"
"""The analysis of a benchmark's own figure. Its `test` is the benchmark."""
WORDS, REGIONS, SUITE, RATINGS = "words", "regions", "suite", "ratings"
"""The analyses of the command `surprisal`. Their `test` is a file."""
INTERVENTION, ERASURE = "intervention", "erasure"
"""The analyses of the command `intervene`."""
RANDOM, DAS_CONTROL = "random", "das_control"
"""The `probe` of a swap's controls, and the `versus` of a direction that is set against one."""
LEACE, SHUFFLED = "leace", "shuffled"
"""The `probe` of an anomaly's eraser, and that of the erasers from shuffled labels."""
UNEDITED = "unedited"
"""The `versus` of what an eraser changes."""
LATER_WORDS = "later_words"
"""The `subset` of a causal model's margin over the words after the first that differs."""
HALF = "half"
"""The `versus` of the p-value that most items meet a prediction. Chance may be far lower."""
OWN_COLUMN = "source:"
"""Starts the name of a user's column in the predictions of `words`."""
CHOSEN_LAYER = "chosen_layer"
"""The `subset` of a figure that exists only because validation chose its layer for a task."""


@dataclass(frozen=True, kw_only=True)
class Key:
    """What identifies a measurement. Fields that do not apply are None."""

    analysis: str
    encoder: str | None = None
    step: int | None = None
    layer: int | None = None
    pooling: str | None = None
    probe: str | None = None
    seed: int | None = None
    train: str | None = None
    train_size: int | None = None
    test: str | None = None
    split: str | None = None
    subset: str = "all"
    versus: str | None = None
    metric: str = "accuracy"


INTEGER_FIELDS = ("step", "layer", "seed", "train_size")
_KEY_FIELDS = list(Key.__annotations__)


def key_of(measurement: Measurement) -> Key:
    return Key(**{name: measurement[name] for name in _KEY_FIELDS})


def p_value_key(key: Key, versus: str) -> Key:
    """Figures that differ only in `metric` each need a p-value metric of their own."""
    metric = f"{key.metric}_p_value" if key.metric in _WITH_OWN_P_VALUE else "p_value"
    return replace(key, versus=versus, metric=metric)


def select(measurements: Iterable[Measurement], **fields: Any) -> list[Measurement]:
    found = list(measurements)
    for name, value in fields.items():
        found = [m for m in found if m.get(name) == value]
    return found


def pick(measurements: Iterable[Measurement], **fields: Any) -> Measurement | None:
    """The one measurement with these fields. Two would mean showing an arbitrary one."""
    found = select(measurements, **fields)
    assert len(found) <= 1, f"{len(found)} measurements match {fields}"
    return found[0] if found else None


def distinct(measurements: Iterable[Measurement], name: str) -> list[Any]:
    return list(dict.fromkeys(measurement[name] for measurement in measurements))


def grouped(measurements: Iterable[Measurement], name: str) -> dict[Any, list[Measurement]]:
    groups: dict[Any, list[Measurement]] = {}
    for measurement in measurements:
        groups.setdefault(measurement[name], []).append(measurement)
    return groups


def indexed(measurements: Iterable[Measurement], *names: str) -> Index:
    """Each measurement by its values of two or more fields, in their order."""
    values = itemgetter(*names)
    return {values(m): m for m in measurements}


def studied_views(
    measurements: Iterable[Measurement], main_view: dict[str, Any]
) -> list[dict[str, Any]]:
    """One encoder's main layer and pooling, then any other at which more than detection ran."""
    others = ("detection", "preference", LOCALIZATION, GENERAL, GENERAL_WORDS, *COMPARISONS)
    studied = (
        m for m in measurements if m["analysis"] not in others and m["subset"] != CHOSEN_LAYER
    )
    views = [main_view, *({name: m[name] for name in main_view} for m in studied)]
    return [view for index, view in enumerate(views) if view not in views[:index]]


def matching(predictions: pa.Table, **fields: Any) -> pa.Table:
    for name, value in fields.items():
        column = predictions[name]
        is_kept = column.is_null() if value is None else pc.equal(column, value)
        if not pc.all(is_kept, skip_nulls=False).as_py():
            predictions = predictions.filter(is_kept)
    return predictions


def by_test(predictions: pa.Table) -> dict[str, pa.Table]:
    """The rows of each test, in their order."""
    tests = predictions["test"].combine_chunks().dictionary_encode()
    numbers = tests.indices.to_numpy()
    ordered, sizes = predictions.take(numbers.argsort(kind="stable")), np.bincount(numbers)
    ends = zip(tests.dictionary.to_pylist(), sizes, sizes.cumsum(), strict=True)
    return {test: ordered[end - size : end] for test, size, end in ends}


def compared_scores(predictions: pa.Table) -> np.ndarray:
    """What a language model ranks sentences by: their log-probability, unless that was divided."""
    is_divided = "score" in predictions.column_names and not predictions["score"].null_count
    return predictions["score" if is_divided else "log_prob"].to_numpy()


def joined_predictions(tables: Iterable[pa.Table]) -> pa.Table:
    """A column that some tables lack is null in their rows."""
    return pa.concat_tables(list(tables) or [pa.table({})], promote_options="default")
