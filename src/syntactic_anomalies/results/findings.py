"""The one rule that decides whether a measurement differs from its null.

It does if its p-value is below 0.05 after Holm's adjustment over all the tests of a report, and
its interval leaves out the null.
"""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from math import hypot

from syntactic_anomalies.results.manifest import Claim, Manifest, final_models
from syntactic_anomalies.results.measurements import (
    CHANCE,
    SURPRISAL_PREFIX,
    Key,
    Measurement,
)
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.verdicts import LEVEL, Judged, Verdict
from syntactic_anomalies.scoring.intervals import Estimate, approximate_p_value, holm

_KEY_FIELDS = [field.name for field in fields(Key)]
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


def _null(key: Key, by_key: _ByKey, manifest: Manifest) -> tuple[str, float, float] | None:
    """The name, value and standard error of what a measurement is tested against, if anything."""
    if key.versus and key.metric.endswith(("_change", "_drop")):
        return key.versus, 0.0, 0.0
    claims = (claim for claim in manifest["claims"] if _covers(claim, key))
    match next((claim["against"] for claim in claims), None):
        case "half":
            return CHANCE, 0.5, 0.0
        case "majority":
            return CHANCE, manifest["majority_rates"].get(str(key.test), 0.5), 0.0
        case "rest":
            rest = by_key.get(replace(key, subset=f"not_{key.subset}"))
            if rest and rest["ci_low"] is not None:
                return rest["subset"], rest["value"], _standard_error(rest)
    return None


def _covers(claim: Claim, key: Key) -> bool:
    claimed = claim["analysis"], claim["metric"], claim.get("subset", key.subset)
    if claimed != (key.analysis, key.metric, key.subset):
        return False
    if claim.get("only") == "other_tasks":
        return key.train != key.test
    return claim.get("only") != "encoders" or not str(key.encoder).startswith(SURPRISAL_PREFIX)


def _standard_error(m: Measurement) -> float:
    return Estimate(m["value"], m["ci_low"], m["ci_high"]).standard_error
