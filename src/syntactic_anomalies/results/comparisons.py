"""Paired tests between encoders, from their predictions on the same test pairs."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pyarrow as pa

from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import Key, matching
from syntactic_anomalies.scoring.detection import correctness


def compare_encoders(predictions: Mapping[str, pa.Table], log: ResultLog) -> None:
    """Each table holds one encoder's detection predictions at one layer, for any seeds."""
    for (name, ours), (rival, theirs) in combinations(predictions.items(), 2):
        for task in ours["test"].unique().to_pylist():
            first, second = (matching(table, test=task) for table in (ours, theirs))
            if not second.num_rows:
                continue
            (rows, one), (other_rows, other) = _correct_by_seed(first), _correct_by_seed(second)
            if rows != other_rows:
                remark(f"{name} and {rival} were tested on different {task} sentences.")
                continue
            about = {field: ours[field][0].as_py() for field in ("layer", "pooling", "probe")}
            about |= {"encoder": name, "train": task, "test": task, "versus": rival}
            key = Key(analysis="comparison", metric="accuracy_change", **about)
            repeats = max(len(one), len(other))
            group_of = _groups(first) | _groups(second)
            groups = [group_of.get(pair_id, pair_id) for pair_id, _ in rows]
            log.add_change(key, _stretched(one, repeats) - _stretched(other, repeats), groups)


def _correct_by_seed(table: pa.Table) -> tuple[list[tuple[str, str]], np.ndarray]:
    """The test rows in a fixed order, and which of them each seed got right."""
    table = table.sort_by([(name, "ascending") for name in ("seed", "pair_id", "sentence")])
    correct = correctness(table["probability"].to_numpy() > 0.5, table["label"].to_numpy())
    by_seed = correct.reshape(len(table["seed"].unique()), -1).astype(float)
    first = table[: by_seed.shape[1]]
    rows = zip(first["pair_id"].to_pylist(), first["sentence"].to_pylist(), strict=True)
    return list(rows), by_seed


def _groups(table: pa.Table) -> dict[str, str]:
    """The group of each pair. Version 1 of the results stores none."""
    if "group" not in table.column_names:
        return {}
    found = zip(table["pair_id"].to_pylist(), table["group"].to_pylist(), strict=True)
    return {pair_id: group for pair_id, group in found if group is not None}


def _stretched(by_seed: np.ndarray, repeats: int) -> np.ndarray:
    """A run with fewer seeds as `repeats` rows, with the same mean and about the same error."""
    if len(by_seed) == repeats:
        return by_seed
    rows = np.resize(by_seed, (repeats, by_seed.shape[1]))
    scale = np.sqrt((repeats - 1) / max(len(by_seed) - 1, 1))
    return by_seed.mean(axis=0) + scale * (rows - rows.mean(axis=0))
