"""Pairs that nothing is trained on: those of `prefer`, and of `probe --test`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from syntactic_anomalies.core.errors import InputError, Note
from syntactic_anomalies.pairs.grouping import grouped_test_sets
from syntactic_anomalies.pairs.loading import LoadedDataset, load_pairs
from syntactic_anomalies.pairs.pairs import Pairs


def load_test_sets(
    data: Any, configs: Sequence[str], splits: Sequence[str], note: Note
) -> tuple[LoadedDataset, list[Pairs]]:
    """The complete pairs of each config, from `splits` or else from all."""
    dataset = load_pairs(data, configs, None, note, for_training=False)
    tests: list[Pairs] = []
    empty: list[Pairs] = []
    for name in dataset.task_names(configs):
        config = dataset.configs[name]
        rows = _with_own_ids(config)
        rows = rows[np.isin(np.asarray(config.splits), splits)] if splits else rows
        whole = rows[np.sort(np.concatenate(rows.halves))]
        if len(whole) < len(rows):
            note(
                f"{name}: left out {len(rows) - len(whole):,} of {len(rows):,} sentences, whose "
                "pair_id is not that of one normal and one perturbed sentence."
            )
        (tests if len(whole) else empty).append(whole)
    place = f" in the split {' or '.join(splits)}" if splits else ""
    if not tests:
        raise InputError(
            f"The data has no pairs{place}. A pair is a normal and a perturbed sentence with one "
            "pair_id."
        )
    if empty:
        note(f"Left out for having no pairs{place}: {', '.join(pairs.name for pairs in empty)}.")
    return dataset, grouped_test_sets(tests, note)


def _with_own_ids(pairs: Pairs) -> Pairs:
    """Without splits. A caller's splits may each number their pairs from the start."""
    ids = pairs.ids
    if pairs.splits is not None and np.bincount(pairs.pair_numbers).max(initial=0) > 2:
        ids = np.char.add(np.char.add(pairs.splits, ":"), ids)
    return replace(pairs, ids=ids, splits=None)
