"""The rule behind a report's findings, on made-up answers."""

import html
import json
import shutil

import numpy as np
import pyarrow as pa
import pytest
from scipy import stats
from support import ROOT

import syntactic_anomalies as sa
from syntactic_anomalies.reporting.studies import Studies
from syntactic_anomalies.reporting.writing import detail_sections
from syntactic_anomalies.results.comparisons import compare_encoders
from syntactic_anomalies.results.findings import judged
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import CHANCE, Key, pick
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.samples import Null
from syntactic_anomalies.results.upgrading import upgraded
from syntactic_anomalies.scoring.intervals import approximate_p_value, holm, unpaired_p_value

PAIRS = np.arange(80).repeat(2)
VIEW = {"layer": None, "pooling": "model"}


def predictions(correct):
    """`correct` has a row for each seed."""
    correct = np.atleast_2d(correct)
    labels = np.resize([0, 1], correct.size)
    return pa.table(
        {
            "seed": np.arange(len(correct)).repeat(len(PAIRS)),
            "pair_id": np.resize(PAIRS, correct.size).astype(str),
            "sentence": labels.astype(str),
            "label": labels,
            "probability": (labels == correct.ravel()).astype(float),
        }
        | {name: [text] * correct.size for name, text in (VIEW | {"probe": "mlp"}).items()}
        | {"test": ["task"] * correct.size}
    )


def run_of(answers):
    """`answers[encoder][task]` says which sentences were right."""
    log = ResultLog()
    for encoder, tasks in answers.items():
        for task, correct in tasks.items():
            key = Key(analysis="detection", encoder=encoder, seed=0, train=task, test=task, **VIEW)
            log.add_mean(key, correct, PAIRS, null=Null(CHANCE, 0.5))
    if all("task" in tasks for tasks in answers.values()):
        compare_encoders({e: predictions(tasks["task"]) for e, tasks in answers.items()}, log)
    manifest = {
        "format": "probe-results",
        "settings": {"seeds": 1, "probe": "mlp"},
        "dataset": {"fingerprint": ""},
        "encoders": {name: {"main_view": VIEW} for name in answers},
    }
    return Results(
        upgraded(manifest | {"package": "", "notes": []}), log.measurements(), name="run"
    )


def findings(run, monkeypatch):
    monkeypatch.setattr("syntactic_anomalies.reporting.probes.mistakes._misses", lambda _: [])
    monkeypatch.setattr(
        "syntactic_anomalies.reporting.probes.mistakes._false_positives", lambda _: []
    )
    found = judged([run])
    sections = detail_sections(Studies.of(found.runs), found)
    return " ".join(text for section in sections for text in section.findings)


def half_right(extra):
    """One sentence of each pair is right, and in `extra` pairs both are."""
    return (np.arange(160) % 2 == 0) | (extra > PAIRS)


def test_the_prose_goes_by_the_p_value_in_the_table(monkeypatch):
    run = run_of({"a": {"task": half_right(64)}, "b": {"task": half_right(60)}})
    change = pick(judged([run]).runs[0].measurements, metric="accuracy_change")
    assert change["ci_low"] > 0 and change["verdict"].p_value == pytest.approx(0.125, abs=0.01)
    assert "a is not clearly different on task" in findings(run, monkeypatch)
    run = run_of({"a": {"task": half_right(72)}, "b": {"task": half_right(60)}})
    assert "a is higher on task" in findings(run, monkeypatch)


def test_a_finding_allows_for_the_number_of_cells(monkeypatch):
    lucky = {"lucky": half_right(7)}
    assert "detects lucky" in findings(run_of({"a": lucky}), monkeypatch)
    others = {f"task{number}": half_right(0) for number in range(71)}
    assert "detects" not in findings(run_of({"a": lucky | others}), monkeypatch)


def test_noise_gives_no_finding_in_95_percent_of_runs():
    random, adjusted, unadjusted = np.random.default_rng(0), [], []
    for _ in range(60):
        run = run_of({"a": {f"task{n}": random.random(160) < 0.5 for n in range(12)}})
        tested = [m for m in judged([run]).runs[0].measurements if "verdict" in m]
        adjusted.append(any(m["verdict"].sign for m in tested))
        unadjusted.append(any(not m["ci_low"] <= 0.5 <= m["ci_high"] for m in tested))
    assert np.mean(adjusted) <= 0.05 and np.mean(unadjusted) > 0.25


@pytest.mark.parametrize("their_seeds", [1, 2, 3])
def test_a_difference_within_the_spread_of_seeds_is_no_finding(their_seeds):
    log, ours = ResultLog(), [half_right(extra) for extra in (30, 50, 76)]
    theirs = [half_right(30 + seed) for seed in range(their_seeds)]
    compare_encoders({"a": predictions(ours), "b": predictions(theirs)}, log)
    change, p_value = log.measurements()
    assert change["value"] == pytest.approx(np.mean(ours) - np.mean(theirs))
    assert change["ci_low"] < 0 and p_value["value"] > 0.1


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.01, 0.03, 0.6]).tolist() == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_the_approximate_p_value_is_near_the_exact_one():
    error = np.sqrt(0.25 / 100)
    assert approximate_p_value(0.13, error, 200) == pytest.approx(
        stats.binomtest(63, 100).pvalue, rel=0.1
    )


def test_a_slice_is_tested_against_the_other_rows():
    inside, errors = np.arange(400) < 100, np.arange(400) % 10 < 3
    assert unpaired_p_value(errors, inside, np.arange(400)) > 0.9
    errors[:100] = np.arange(100) < 43
    theirs = stats.chi2_contingency([[43, 57], [90, 210]], correction=False).pvalue
    assert unpaired_p_value(errors, inside, np.arange(400)) == pytest.approx(theirs, abs=0.012)


def test_results_without_p_values_still_have_findings(tmp_path):
    folder = shutil.copytree(ROOT / "tests/formats/probe-results-1", tmp_path / "old")
    rows = [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]
    (row,) = (row for row in rows if row["analysis"] == "detection")
    row |= {"value": 0.9, "ci_low": 0.8, "ci_high": 0.97}
    rows.append(row | {"analysis": "permuted_labels", "value": 0.7, "ci_low": 0.6})
    (folder / "results.jsonl").write_text("\n".join(map(json.dumps, rows)))
    page = html.unescape(sa.report(folder, out=tmp_path).read_text(encoding="utf-8"))
    assert "bow detects agree_shift (90.0%)" in page
    assert "too few to judge by" in page and "distrust the run" not in page
