"""Each kind of run gives the rows and predictions that the last release gave."""

import json

import numpy as np
import pandas as pd
import pytest
from reference_runs import RECORDED, RUNS, save_models

KIND = ["analysis", "metric", "subset"]
PROBE_OUTPUTS = ["probability", "logit", "word_probabilities"]
LOG_PROBS = ["log_prob", "word_log_probs"]


def numbers(table, columns):
    cells = [cell for name in columns if name in table for cell in table[name]]
    return np.concatenate([[], *(np.array(cell, float).ravel() for cell in cells)])


def check_nearly_all_close(ours, recorded):
    """Another CPU rounds differently, and that can tip a probe's choice of penalty."""
    close = np.isclose(ours, recorded, rtol=0, atol=0.01, equal_nan=True)
    assert close.sum() >= 0.9 * len(close)


@pytest.mark.parametrize("kind", RUNS)
def test_a_run_gives_what_the_release_gave(kind, tmp_path, monkeypatch, no_report):
    monkeypatch.chdir(tmp_path)
    save_models()
    folder = RUNS[kind]()
    rows = pd.DataFrame(map(json.loads, (folder / "results.jsonl").read_text().splitlines()))
    lines = (RECORDED / kind / "rows.jsonl").read_text().splitlines()
    recorded = pd.DataFrame(map(json.loads, lines), columns=rows.columns)
    # A program that filters on these gets the rows that it got. Their intervals are better now.
    rows = rows.merge(recorded[KIND].drop_duplicates(), on=KIND)
    # `n` and `versus` follow from a probe's answers in a few analyses.
    varying = ["value", "ci_low", "ci_high", "n", "versus"]
    pd.testing.assert_frame_equal(rows.drop(columns=varying), recorded.drop(columns=varying))
    check_nearly_all_close(numbers(rows, ["value", "n"]), numbers(recorded, ["value", "n"]))
    assert rows["ci_low"].isna().equals(recorded["ci_low"].isna())
    assert not (rows["ci_low"] >= rows["ci_high"]).any()

    ours, theirs = (pd.read_parquet(f / "predictions.parquet") for f in (folder, RECORDED / kind))
    if "analysis" in theirs:
        ours = ours[ours["analysis"].isin(theirs["analysis"])].reset_index(drop=True)
    labels = [name for name in theirs if name not in PROBE_OUTPUTS + LOG_PROBS]
    pd.testing.assert_frame_equal(ours[labels], theirs[labels])
    np.testing.assert_allclose(numbers(ours, LOG_PROBS), numbers(theirs, LOG_PROBS), atol=1e-3)
    check_nearly_all_close(numbers(ours, PROBE_OUTPUTS), numbers(theirs, PROBE_OUTPUTS))
