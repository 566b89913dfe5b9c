"""The one rule that decides whether a measurement differs from its null.

It does if its p-value is below 0.05 after an adjustment for the other tests of its run, and its
interval leaves out the null. The run's families of tests share the 0.05 evenly, and each is
adjusted by Holm's method. No family spans two runs, so a run's verdicts are its own.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import comb, hypot

from syntactic_anomalies.core.garbage import collection_paused
from syntactic_anomalies.results.benchmarks.table import phenomenon_lines
from syntactic_anomalies.results.comparisons import across, with_comparisons
from syntactic_anomalies.results.general import repeats, without_repeats
from syntactic_anomalies.results.manifest import Claim, Manifest, final_models, has_one_seed
from syntactic_anomalies.results.measurements import (
    CHANCE,
    CONTROL_COMPARISON,
    ERASURE,
    HALF,
    INTERVENTION,
    LOCALIZATION,
    SHUFFLED,
    SURPRISAL_PREFIX,
    TASK_COMPARISON,
    ZERO,
    Key,
    Measurement,
    key_of,
    p_value_key,
)
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.verdicts import LEVEL, Judged, Verdict
from syntactic_anomalies.scoring.intervals import Estimate
from syntactic_anomalies.scoring.significance import approximate_p_value, holm

# In one family, the 2,211 comparisons of 67 tasks would drown every other test.
_FAMILIES = {"comparison": "rivals", CONTROL_COMPARISON: "rivals", TASK_COMPARISON: "tasks"}
# Folders with bootstrap intervals drew 10,000 sign flips, and hold this if none was as extreme.
_NO_DRAW_AS_EXTREME = 1 / 10_001
_ByKey = dict[tuple[Key, str | None, str | None], Measurement]
_Test = tuple[Measurement, float, float]
"""A measurement, its null and its p-value."""


@collection_paused()
def compared_and_judged(runs: Sequence[Results]) -> Judged:
    """What a report on these runs shows."""
    found = judged([with_comparisons(run) for run in runs], across(runs))
    return found._replace(phenomena=phenomenon_lines(runs))


def judged(runs: Sequence[Results], across_runs: Results | None = None) -> Judged:
    """`across_runs` holds the comparisons between models of different runs."""
    copies = [
        replace(run, measurements=[dict(m) for m in run.measurements])
        for run in (*runs, across_runs or Results({"notes": []}))
    ]
    for run in copies:
        families: dict[str, list[_Test]] = {}
        for test in _tests(run):
            families.setdefault(_family(test[0]), []).append(test)
        for name, family in families.items():
            size = _possible_comparisons(family) if name == "tasks" else len(family)
            adjusted = len(families) * holm([p_value for *_, p_value in family], size)
            _judge(run, family, adjusted.clip(max=1).tolist())
        for repeat, original in repeats(run.over_seeds):
            if "verdict" in original:
                repeat["verdict"] = original["verdict"]
    return Judged(copies[:-1], copies[-1])


def _family(m: Measurement) -> str:
    """An eraser's effects on other tasks grow with the square of the tasks, as comparisons do."""
    if m["analysis"] == ERASURE and m["train"] not in (None, m["test"]):
        return "other tasks"
    return _FAMILIES.get(m["analysis"], "figures")


def _judge(run: Results, family: Sequence[_Test], adjusted: Sequence[float]) -> None:
    for (m, null, p_value), own in zip(family, adjusted, strict=True):
        sign = (m["ci_low"] > null) - (m["ci_high"] < null) if own < LEVEL else 0
        signs = (0, sign) if _needs_seeds(m, run.manifest) else (sign, 0)
        m["verdict"] = Verdict(null, p_value, own, *signs)


def _needs_seeds(m: Measurement, manifest: Manifest) -> bool:
    """Two MLPs differ by the luck of training, which one seed cannot tell from their vectors.

    What is asked of a word probe is only whether this very probe is worth applying.
    """
    if not (m["probe"] and m["metric"].endswith("_change")) or m["analysis"] == LOCALIZATION:
        return False
    return bool(m.get("one_seed")) or has_one_seed(manifest)


def _possible_comparisons(tests: Sequence[_Test]) -> int:
    """The easiest and the hardest task are picked by their figures, so every two tasks count."""
    tasks: dict[tuple[str, str], set[str]] = {}
    for m, *_ in tests:
        tasks.setdefault((m["encoder"], m["metric"]), set()).update([m["test"], m["versus"]])
    return sum(comb(len(own), 2) for own in tasks.values())


def _tests(run: Results) -> list[_Test]:
    """Each measurement that a finding may rest on."""
    by_key = {(key_of(m), m.get("run"), m.get("versus_run")): m for m in _claimed(run)}
    tests = []
    for (key, ours, theirs), m in by_key.items():
        if m["ci_low"] is None or not (found := _null(key, by_key, run.manifest)):
            continue
        versus, null, null_error = found
        stored = by_key.get((p_value_key(key, versus), ours, theirs))
        error = hypot(_standard_error(m), null_error)
        approximate = approximate_p_value(m["value"] - null, error, m["n"])
        if stored and stored["value"] == _NO_DRAW_AS_EXTREME:
            tests.append((m, null, min(stored["value"], approximate)))
        elif stored:
            tests.append((m, null, stored["value"]))
        elif key.analysis != "permuted_labels":
            # `f1_change` has no stored p-value, nor has most of version 1. That version's permuted
            # labels have no spread, so they are not tested.
            tests.append((m, null, approximate))
    return tests


def _claimed(run: Results) -> Iterator[Measurement]:
    """Of an earlier checkpoint, the report judges only the points of its curves.

    No finding rests on what the shuffled erasers do by themselves, so that is not judged.
    """
    models = run.manifest.get("encoders", {})
    final = set(final_models(models))
    for m in without_repeats(run.over_seeds):
        if (m["analysis"], m["probe"]) == (ERASURE, SHUFFLED):
            continue
        if m["step"] is None or m["encoder"] in final:
            yield m
        elif m["analysis"] == "detection":
            if models[m["encoder"]]["main_view"].items() <= m.items():
                yield m
        elif (m["analysis"] == "preference" and m["probe"] is None) or (
            m["analysis"] == INTERVENTION and m["layer"] is None
        ):
            yield m


def _null(key: Key, by_key: _ByKey, manifest: Manifest) -> tuple[str, float, float] | None:
    """The name, value and standard error of what a measurement is tested against, if anything."""
    if key.versus and key.metric.endswith(("_change", "_drop")):
        return key.versus, 0.0, 0.0
    claims = (claim for claim in manifest["claims"] if _covers(claim, key))
    match next((claim["against"] for claim in claims), None):
        case "half":
            return CHANCE, 0.5, 0.0
        case "zero":
            return ZERO, 0.0, 0.0
        case "most":
            return HALF, 0.5, 0.0
        case "majority":
            return CHANCE, manifest["majority_rates"].get(str(key.test), 0.5), 0.0
        case "rest":
            rest = by_key.get((replace(key, subset=f"not_{key.subset}"), None, None))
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
