"""A language model's accuracy over all tasks, and for each value of a column of the source."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.text import fold
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import Key
from syntactic_anomalies.scoring.estimators import overall_rate

_MOST_VALUES = 1000


def record_overall(
    log: ResultLog,
    key: Key,
    outcomes: Mapping[str, np.ndarray],
    tests: Sequence[Pairs],
    by: Sequence[str] = (),
) -> None:
    """In the mean each task counts the same, and in the pooled accuracy each pair."""
    subsets: dict[str, list[tuple[np.ndarray, np.ndarray]]] = {}
    subsets["all"] = [(outcomes[test.name], test.groups[test.halves[0]]) for test in tests]
    for column in by:
        values = dict.fromkeys(value for test in tests for value in _values(test, column))
        subsets |= {f"{column}={value}": [] for value in _in_order(list(values))}
        for test, (right, groups) in zip(tests, subsets["all"], strict=True):
            rows = defaultdict(list)
            for row, value in enumerate(_values(test, column)):
                rows[value].append(row)
            for value, own in rows.items():
                subsets[f"{column}={value}"].append((right[own], groups[own]))
    for subset, tasks in subsets.items():
        pairs = sum(len(right) for right, _ in tasks)
        for metric, pooled in (("mean_pair_accuracy", False), ("pooled_pair_accuracy", True)):
            if pooled or len(tests) > 1 or subset != "all":
                place = replace(key, subset=subset, metric=metric)
                log.add_rate(place, overall_rate(tasks, pooled=pooled), pairs)


def _in_order(values: list[str]) -> list[str]:
    """Numbers by size, with an empty cell last. Other values stay in the order of the data."""
    with suppress(ValueError):
        return sorted(values, key=lambda value: float(value or "inf"))
    return values


def columns_named(names: Sequence[str], tests: Sequence[Pairs]) -> list[str]:
    """The kept columns that `--by` names, as the data spells them."""
    known = list(dict.fromkeys(column for test in tests for column in _columns(test)))
    found = []
    for name in map(str, names):
        # A column of the source that is called like one of ours has a prefix.
        spellings = fold(name), fold(f"source_{name}")
        alike = [name] if name in known else [c for c in known if fold(c) in spellings]
        if len(alike) != 1:
            text = f"--by {name} names no column of the data. Its columns: {', '.join(known)}."
            if not any(test.kept.keys() - {"split"} for test in tests):
                text += " If an earlier version imported it, import it again to keep the source's."
            raise InputError(text)
        _check_values(alike[0], tests)
        found += alike
    return list(dict.fromkeys(found))


def _check_values(column: str, tests: Sequence[Pairs]) -> None:
    if (count := len({value for test in tests for value in _values(test, column)})) > _MOST_VALUES:
        raise InputError(
            f"--by {column} has {count:,} values. Name a column with at most {_MOST_VALUES:,}, or "
            "group the rows of predictions.parquet yourself."
        )
    if lacking := [test.name for test in tests if not _values(test, column)]:
        remark(f"--by {column} leaves out the tasks without that column: {', '.join(lacking)}.")


def _columns(test: Pairs) -> Mapping[str, np.ndarray]:
    return {**test.kept, **({} if test.splits is None else {"split": test.splits})}


def _values(test: Pairs, column: str) -> list[str]:
    """For each pair, what its halves have in the column. A task with no such cell has none."""
    if (cells := _columns(test).get(column)) is None:
        return []
    good, bad = ([str(cell or "").strip() for cell in cells[half]] for half in test.halves)
    values = [
        a if b in (a, "") else f"{a} / {b}" if a else b for a, b in zip(good, bad, strict=True)
    ]
    return values if any(values) else []
