"""The one rule that decides whether a measurement differs from its null.

It does if its p-value is below 0.05 after Holm's adjustment over all the tests of a report, and
its interval leaves out the null.
"""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from math import hypot
from typing import Any

from syntactic_anomalies.results.measurements import (
    CHANCE,
    MATCHED,
    SURPRISAL_PREFIX,
    Key,
    Measurement,
)
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.series import final_models
from syntactic_anomalies.results.verdicts import LEVEL, Judged, Verdict
from syntactic_anomalies.scoring.intervals import Estimate, approximate_p_value, holm

_KEY_FIELDS = [field.name for field in fields(Key)]
_CHANGES = ("accuracy_change", "accuracy_drop", "pair_accuracy_change", "f1_change")
_ON_OWN_TASK = ("detection", "random_weights", "surface_baseline")
_ON_BALANCED_ROWS = ("permuted_labels", "test_set", "language_transfer")
_ByKey = dict[Key, Measurement]


def judged(runs: Sequence[Results], across_runs: Results | None = None) -> Judged:
    """`across_runs` holds the comparisons between encoders of different runs."""
    copies = [
        replace(run, measurements=[dict(m) for m in run.measurements])
        for run in (*runs, across_runs or Results({"notes": []}))
    ]
    tests = [test for run in copies for test in _tests(run)]
    for (m, null, p_value), adjusted in zip(tests, holm([p for *_, p in tests]), strict=True):
        sign = (m["ci_low"] > null) - (m["ci_high"] < null) if adjusted < LEVEL else 0
        m["verdict"] = Verdict(null, p_value, float(adjusted), sign)
    return Judged(copies[:-1], copies[-1])


def _tests(run: Results) -> list[tuple[Measurement, float, float]]:
    """Each measurement that a finding may rest on, with its null and its p-value."""
    by_key = {Key(**{name: m[name] for name in _KEY_FIELDS}): m for m in _claimed(run)}
    tests = []
    for key, m in by_key.items():
        if m["ci_low"] is None or not (found := _null(key, by_key, run.manifest)):
            continue
        versus, null, null_error = found
        if stored := by_key.get(replace(key, versus=versus, metric="p_value")):
            tests.append((m, null, stored["value"]))
        elif key.analysis != "permuted_labels":
            # `f1_change` has no stored p-value, nor has most of version 1. That version's permuted
            # labels have no spread, so they are not tested.
            error = hypot(_standard_error(m), null_error)
            tests.append((m, null, approximate_p_value(m["value"] - null, error, m["n"])))
    return tests


def _claimed(run: Results) -> Iterator[Measurement]:
    """Of an earlier checkpoint, the report judges only the points of its curves."""
    models = run.manifest.get("encoders", {})
    final = set(final_models(models))
    for m in run.over_seeds:
        if m["step"] is None or m["encoder"] in final:
            yield m
        elif m["analysis"] == "detection":
            if models[m["encoder"]]["main_view"].items() <= m.items():
                yield m
        elif m["analysis"] == "preference" and m["probe"] is None:
            yield m


def _null(key: Key, by_key: _ByKey, manifest: dict[str, Any]) -> tuple[str, float, float] | None:
    """The name, value and standard error of what a measurement is tested against, if anything."""
    if key.versus and key.metric in _CHANGES:
        return key.versus, 0.0, 0.0
    if key.analysis == "preference":
        return (CHANCE, 0.5, 0.0) if key.metric == "pair_accuracy" else None
    if key.metric == "error_rate":
        rest = by_key.get(replace(key, subset=f"not_{key.subset}"))
        if rest is None or rest["ci_low"] is None:
            return None
        return rest["subset"], rest["value"], _standard_error(rest)
    if key.metric != "accuracy":
        return None
    if key.analysis in _ON_OWN_TASK or (key.analysis == "transfer" and key.train != key.test):
        return CHANCE, manifest.get("majority_rates", {}).get(key.test, 0.5), 0.0
    matched = key.subset == MATCHED and not str(key.encoder).startswith(SURPRISAL_PREFIX)
    return (CHANCE, 0.5, 0.0) if matched or key.analysis in _ON_BALANCED_ROWS else None


def _standard_error(m: Measurement) -> float:
    return Estimate(m["value"], m["ci_low"], m["ci_high"]).standard_error
