"""Gathering measurements, predictions and notes while a run goes on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from syntactic_anomalies.results.measurements import Key, Measurement, joined_predictions
from syntactic_anomalies.scoring.intervals import (
    MIN_GROUPS,
    Estimate,
    bootstrap_mean,
    percentile_interval,
)


@dataclass(frozen=True)
class _Mean:
    """The rows behind one seed's mean."""

    values: np.ndarray
    groups: np.ndarray

    @property
    def n(self) -> int:
        return len(self.values)

    @staticmethod
    def estimate(seeds: Sequence["_Mean"]) -> Estimate:
        # A group is resampled with its rows of every seed, so seeds do not narrow the interval.
        values = np.concatenate([seed.values for seed in seeds])
        groups = np.concatenate([seed.groups for seed in seeds])
        return bootstrap_mean(values, groups, is_rate=values.dtype == bool)


@dataclass(frozen=True)
class _Statistic:
    """One seed's value of any other statistic, and its bootstrap replicates."""

    value: float
    replicates: np.ndarray
    n: int

    @staticmethod
    def estimate(seeds: Sequence["_Statistic"]) -> Estimate:
        replicates = np.mean([seed.replicates for seed in seeds], axis=0)
        return percentile_interval(fmean(seed.value for seed in seeds), replicates)


class ResultLog:
    def __init__(self) -> None:
        self.notes: list[str] = []
        self._measurements: dict[Key, Measurement] = {}
        self._by_seed: dict[Key, list[Any]] = defaultdict(list)
        self._predictions: list[pa.Table] = []

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def add_mean(self, key: Key, values: ArrayLike, groups: ArrayLike) -> Measurement | None:
        """Record the mean of per-row `values`, with an interval from resampling `groups`.

        Boolean values make a rate. With too few groups there is a note instead.
        """
        count = len(np.unique(np.asarray(groups)))
        if count >= MIN_GROUPS:
            return self._add(key, _Mean(np.asarray(values), np.asarray(groups)))
        self.add_undefined(key)
        place = ", ".join(
            filter(None, [key.test, key.split, None if key.subset == "all" else key.subset])
        )
        self.note(
            f"Too little data for {key.analysis} on {place}: {count} independent "
            f"{'item' if count == 1 else 'items'}, and a figure needs {MIN_GROUPS}."
        )
        return None

    def add_statistic(self, key: Key, value: float, replicates: np.ndarray, *, n: int) -> None:
        """Record a statistic that is not a mean of rows, with an interval from its replicates."""
        self._add(key, _Statistic(value, replicates, n))

    def add_undefined(self, key: Key) -> None:
        """This seed has no value, so there will be no mean over the seeds either."""
        if key.seed is not None:
            self._by_seed[replace(key, seed=None)].append(None)

    def add_value(
        self, key: Key, value: float, low: float | None = None, high: float | None = None, *, n: int
    ) -> Measurement:
        assert key not in self._measurements, f"two measurements for {key}"
        self._measurements[key] = _measurement(key, value, low, high, n)
        return self._measurements[key]

    def add_predictions(self, key: Key, fields: Sequence[str], columns: Mapping[str, Any]) -> None:
        """Keep per-row `columns`, each row labelled with the named `fields` of `key`."""
        table = pa.table(dict(columns))
        for field in reversed(fields):
            kind = pa.int64() if field in ("layer", "seed", "train_size") else pa.string()
            label = pa.repeat(pa.scalar(getattr(key, field), kind), table.num_rows)
            table = table.add_column(0, field, label)
        self._predictions.append(table)

    def predictions(self) -> pa.Table:
        return joined_predictions(self._predictions)

    def measurements(self) -> list[Measurement]:
        """All that were added, then the mean of each that several seeds gave, with a null seed."""
        measurements = list(self._measurements.values())
        for key, seeds in self._by_seed.items():
            if len(seeds) > 1 and all(seeds):
                n = round(fmean(seed.n for seed in seeds))
                estimate: Estimate = seeds[0].estimate(seeds)
                measurements.append(_measurement(key, *estimate, n))
        return measurements

    def _add(self, key: Key, sample: Any) -> Measurement:
        if key.seed is not None:
            self._by_seed[replace(key, seed=None)].append(sample)
        estimate: Estimate = sample.estimate([sample])
        return self.add_value(key, *estimate, n=sample.n)


def _measurement(
    key: Key, value: float, low: float | None, high: float | None, n: int
) -> Measurement:
    return asdict(key) | {"value": float(value), "ci_low": low, "ci_high": high, "n": n}
