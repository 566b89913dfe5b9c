"""Paired tests between encoders, from their predictions on the same test pairs."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np
import pyarrow as pa

from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import Key, matching
from syntactic_anomalies.scoring.detection import correctness
from syntactic_anomalies.scoring.intervals import paired_p_value


def compare_encoders(predictions: Mapping[str, pa.Table], log: ResultLog) -> None:
    """Each table holds one encoder's detection predictions at one layer, for any seeds."""
    for (name, ours), (rival, theirs) in combinations(predictions.items(), 2):
        for task in ours["test"].unique().to_pylist():
            (rows, first), (other_rows, second) = (
                _accuracy_by_row(t, task) for t in (ours, theirs)
            )
            if not other_rows:
                continue
            if rows != other_rows:
                log.note(f"{name} and {rival} were tested on different {task} sentences.")
                continue
            about = {field: ours[field][0].as_py() for field in ("layer", "pooling", "probe")}
            key = Key(
                analysis="comparison", encoder=name, train=task, test=task, versus=rival, **about
            )
            groups = [pair_id for pair_id, _ in rows]
            if log.add_mean(replace(key, metric="accuracy_change"), first - second, groups):
                p_value = paired_p_value(first - second, groups)
                log.add_value(replace(key, metric="p_value"), p_value, n=len(rows))


def _accuracy_by_row(predictions: pa.Table, task: str) -> tuple[list[tuple[str, str]], np.ndarray]:
    """The test rows in a fixed order, and the share of seeds that got each right."""
    table = matching(predictions, test=task)
    if not table.num_rows:
        return [], np.empty(0)
    correct = correctness(table["probability"].to_numpy() > 0.5, table["label"].to_numpy())
    rows = ["pair_id", "sentence"]
    means = (
        table.append_column("correct", pa.array(correct.astype(float)))
        .group_by(rows)
        .aggregate([("correct", "mean")])
        .sort_by([(column, "ascending") for column in rows])
    )
    identities = list(zip(*(means[column].to_pylist() for column in rows), strict=True))
    return identities, means["correct_mean"].to_numpy()
