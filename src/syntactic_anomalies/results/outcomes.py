"""Which test items a model got right, from its stored predictions."""

import weakref
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.measurements import by_test, compared_scores, matching
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.scoring.detection import correctness, pair_outcomes
from syntactic_anomalies.scoring.estimators import Statistic, mean

_TEXTS = ("test", "pair_id", "group", "sentence", "label", "context", "log_prob", "score")
_KNOWN: dict[int, dict[str, dict[str, "Outcomes"]]] = {}
"""By the id of a table of predictions, for as long as that lives, and then by model."""


@dataclass(frozen=True)
class Outcomes:
    """On one task. An item is a sentence for a probe, and a pair for a language model."""

    about: dict[str, Any]
    """The fields of a Key that say who was tested on what."""
    items: list[tuple[str, ...]]
    """In a fixed order."""
    groups: np.ndarray
    right: np.ndarray
    """[seeds, items]"""

    @cached_property
    def rates(self) -> list[Statistic]:
        """One for each seed."""
        return [mean(row, self.groups) for row in self.right]

    @property
    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        """A language model's outcomes, with their groups."""
        return self.right[0], self.groups

    def shared_with(self, other: "Outcomes") -> "Outcomes":
        """Without the items that lay past the other model's token limit."""
        if self.items == other.items:
            return self
        theirs = set(other.items)
        kept = [n for n, item in enumerate(self.items) if item in theirs]
        items = [self.items[n] for n in kept]
        return replace(self, items=items, groups=self.groups[kept], right=self.right[:, kept])


def probe_outcomes(table: pa.Table) -> Outcomes:
    """`table` holds the predictions of one probe on its own task, for any seeds."""
    table = table.sort_by([(name, "ascending") for name in ("seed", "pair_id", "sentence")])
    correct = correctness(table["probability"].to_numpy() > 0.5, table["label"].to_numpy())
    right = correct.reshape(len(table["seed"].unique()), -1)
    first = table[: right.shape[1]]
    items = zip(first["pair_id"].to_pylist(), first["sentence"].to_pylist(), strict=True)
    fields = ("encoder", "layer", "pooling", "probe", "train", "test")
    about = {field: table[field][0].as_py() for field in fields}
    return Outcomes(about, list(items), _groups(first), right)


def preference_outcomes(run: Results, model: str) -> dict[str, Outcomes]:
    """By task. It is empty if the model was not scored as a language model."""
    # Comparisons, benchmarks and the report each ask, and a benchmark has many pairs.
    if (key := id(run.predictions)) not in _KNOWN:
        _KNOWN[key] = {}
        weakref.finalize(run.predictions, _KNOWN.pop, key)
    if model not in (known := _KNOWN[key]):
        known[model] = _preference_outcomes(run, model)
    return known[model]


def _preference_outcomes(run: Results, model: str) -> dict[str, Outcomes]:
    if "log_prob" not in (columns := run.predictions.column_names):
        return {}
    wanted = [name for name in ("analysis", "encoder", *_TEXTS) if name in columns]
    own = matching(run.predictions.select(wanted), analysis="preference", encoder=model)
    split = next(m["split"] for m in run.measurements if m["encoder"] == model) if own else None
    found = {}
    for task, table in by_test(own).items():
        pairs = Pairs.from_table(task, table)
        good, bad = pairs.halves
        items = list(zip(pairs.texts[good], pairs.texts[bad], strict=True))
        order = sorted(range(len(items)), key=items.__getitem__)
        right = pair_outcomes(-compared_scores(table), good, bad)
        found[task] = Outcomes(
            {"encoder": model, "test": task, "split": split},
            [items[n] for n in order],
            _groups(table)[good[order]],
            right[None, order],
        )
    return found


def _groups(table: pa.Table) -> np.ndarray:
    """Version 1 of the results stores none, and each pair is then its own."""
    has_groups = "group" in table.column_names and not table["group"].null_count
    return np.array(table["group" if has_groups else "pair_id"].to_pylist(), dtype=str)
