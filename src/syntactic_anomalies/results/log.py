"""Gathering measurements, predictions and probes while a run goes on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.results.manifest import Manifest
from syntactic_anomalies.results.measurements import (
    CORRELATIONS,
    INTEGER_FIELDS,
    ZERO,
    Key,
    Measurement,
    joined_predictions,
    p_value_key,
)
from syntactic_anomalies.results.results import Results, SavedProbe
from syntactic_anomalies.results.samples import (
    CHANGE,
    RATE,
    UNBOUNDED,
    Bounds,
    Difference,
    Null,
    Quotient,
    Sample,
)
from syntactic_anomalies.results.shortage import too_little_data
from syntactic_anomalies.scoring.correlations import correlation, correlation_interval
from syntactic_anomalies.scoring.effects import mean_effect
from syntactic_anomalies.scoring.estimators import Statistic
from syntactic_anomalies.scoring.intervals import MIN_GROUPS, Estimate, has_enough_groups

GROUPED_PAIRS = "pairs once near-duplicates count as one"


class ResultLog:
    def __init__(self) -> None:
        self.probes: list[SavedProbe] = []
        self._measurements: dict[Key, Measurement] = {}
        self._by_seed: dict[Key, list[Sequence[Any]]] = defaultdict(list)
        self._predictions: list[pa.Table] = []

    def __contains__(self, key: Key) -> bool:
        return key in self._measurements

    def add_mean(
        self,
        key: Key,
        values: ArrayLike,
        groups: ArrayLike,
        *,
        null: Null | None = None,
        bounds: Bounds = UNBOUNDED,
    ) -> Measurement | None:
        """Record the mean of per-row `values`, with an interval over independent `groups`.

        Boolean values make a rate. Values of shape [repeats, rows] make a mean over repeats. With
        `null`, a p-value is recorded too. With too few groups there is a remark instead.
        """
        repeats, groups = np.atleast_2d(np.asarray(values)), np.asarray(groups)
        count = len(np.unique(groups))
        if count >= MIN_GROUPS:
            bounds = RATE if repeats.dtype == bool else bounds
            return self.add(key, *(Sample.of_rows(rows, groups, bounds, null) for rows in repeats))
        self.add_undefined(key)
        remark(too_little_data(key, count))
        return None

    def add_figure(
        self,
        key: Key,
        values: ArrayLike,
        groups: ArrayLike,
        *,
        null: Null | None = None,
        bounds: Bounds = UNBOUNDED,
    ) -> None:
        """As `add_mean`, but too few groups still give the value, without an interval."""
        if has_enough_groups(groups):
            self.add_mean(key, values, groups, null=null, bounds=bounds)
        else:
            self.add_without_interval(
                key, float(np.asarray(values).mean()), n=np.shape(values)[-1], items=GROUPED_PAIRS
            )

    def add_rate(self, key: Key, rate: Statistic, n: int) -> Measurement:
        """Record a rate of `n` rows, with an interval if it has enough groups."""
        if len(rate.groups) >= MIN_GROUPS:
            return self.add(key, Sample(rate, n))
        return self.add_value(key, rate.value, n=n)

    def add_change(self, key: Key, changes: ArrayLike, groups: ArrayLike) -> Measurement | None:
        """Record a paired difference from `key.versus`, and the p-value that it is zero."""
        assert key.versus is not None
        return self.add_mean(key, changes, groups, null=Null(key.versus), bounds=CHANGE)

    def add_effect(self, key: Key, values: ArrayLike, *, tested: bool = True) -> Measurement:
        """Record the mean of one unbounded value for each independent item.

        With enough items it has an interval and, if `tested`, the p-value that it is zero.
        """
        values = _finite(key, values)
        assert len(values), f"no values for {key}"
        if len(values) < MIN_GROUPS:
            return self.add_without_interval(key, values.mean(), n=len(values), items="items")
        estimate, p_value = mean_effect(values)
        if tested:
            return self._add_against_zero(key, estimate, p_value, len(values))
        return self.add_value(key, *estimate, n=len(values))

    def add_correlation(
        self, key: Key, x: ArrayLike, y: ArrayLike, groups: ArrayLike
    ) -> Measurement | None:
        """Record the correlation that `key.metric` names, unless it is undefined.

        With enough independent `groups` it has an interval, and the p-value that it is zero.
        """
        assert key.metric in CORRELATIONS, f"{key.metric} is no correlation"
        x, y = _finite(key, x), _finite(key, y)
        if not (found := correlation(x, y, groups, of_ranks=key.metric == "spearman")):
            return None
        if len(found.left_out) < MIN_GROUPS:
            return self.add_without_interval(key, found.value, n=found.rows, items="items")
        return self._add_against_zero(key, *correlation_interval(found), found.rows)

    def _add_against_zero(
        self, key: Key, estimate: Estimate, p_value: float, n: int
    ) -> Measurement:
        measurement = self.add_value(key, *estimate, n=n)
        self.add_value(p_value_key(key, ZERO), p_value, n=n)
        return measurement

    def add(self, key: Key, *repeats: Sample | Difference | Quotient) -> Measurement:
        """Record a statistic with its interval, or the mean of its repeats."""
        if key.seed is not None:
            self._by_seed[replace(key, seed=None)].append(repeats)
        assert key not in self._measurements, f"two measurements for {key}"
        self._measurements |= _summarised(key, repeats)
        return self._measurements[key]

    def add_undefined(self, key: Key) -> None:
        """This seed has no value, so there will be no mean over the seeds either."""
        if key.seed is not None:
            self._by_seed[replace(key, seed=None)].append([])

    def add_value(
        self, key: Key, value: float, low: float | None = None, high: float | None = None, *, n: int
    ) -> Measurement:
        """Record a value as it is. It belongs to no seed, as it could not be averaged over them."""
        assert key.seed is None, f"{key} has a seed, so use add_mean or add"
        assert key not in self._measurements, f"two measurements for {key}"
        self._measurements[key] = _measurement(key, value, low, high, n)
        return self._measurements[key]

    def add_without_interval(self, key: Key, value: float, *, n: int, items: str) -> Measurement:
        """For a value that is wanted even from too few groups, which the remark calls `items`."""
        remark(
            f"A figure marked “too few” rests on fewer than {MIN_GROUPS} {items}, and has no "
            "interval. Draw no conclusion from it."
        )
        return self.add_value(key, value, n=n)

    def add_predictions(self, key: Key, fields: Sequence[str], columns: Mapping[str, Any]) -> None:
        """Keep per-row `columns`, each row labelled with the named `fields` of `key`."""
        table = pa.table(dict(columns))
        for field in reversed(fields):
            kind = pa.int64() if field in INTEGER_FIELDS else pa.string()
            label = pa.repeat(pa.scalar(getattr(key, field), kind), table.num_rows)
            table = table.add_column(0, field, label)
        self._predictions.append(table)

    def extend(self, other: "ResultLog") -> None:
        """Add all of another log, which has other keys."""
        self.probes += other.probes
        self._measurements |= other._measurements
        self._by_seed |= other._by_seed
        self._predictions += other._predictions

    def results(self, manifest: Manifest) -> Results:
        """All that was added, with these entries for run.json."""
        return Results(manifest, self.measurements(), self.predictions(), list(self.probes))

    def predictions(self) -> pa.Table:
        return joined_predictions(self._predictions)

    def measurements(self) -> list[Measurement]:
        """All that were added, then the mean of each that several seeds gave, with a null seed."""
        measurements = list(self._measurements.values())
        for key, seeds in self._by_seed.items():
            if len(seeds) > 1 and all(seeds):
                repeats = [repeat for seed in seeds for repeat in seed]
                measurements += _summarised(key, repeats).values()
        return measurements


def _finite(key: Key, values: ArrayLike) -> np.ndarray:
    values = np.asarray(values, np.float64)
    assert np.isfinite(values).all(), f"{key} has a value that is not finite"
    return values


def _summarised(key: Key, repeats: Sequence[Any]) -> dict[Key, Measurement]:
    """The measurement, and after it its p-value if it has one."""
    estimate, p_value = repeats[0].summary(repeats)
    n = round(fmean(repeat.n for repeat in repeats))
    found = {key: _measurement(key, estimate.value, estimate.low, estimate.high, n)}
    if p_value is not None:
        key = p_value_key(key, repeats[0].null.name)
        found[key] = _measurement(key, p_value, None, None, n)
    return found


def _measurement(
    key: Key, value: float, low: float | None, high: float | None, n: int
) -> Measurement:
    return vars(key) | {"value": float(value), "ci_low": low, "ci_high": high, "n": n}
