import evaluate
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score

import syntactic_anomalies as sa
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import Key
from syntactic_anomalies.scoring.detection import auc, weighted_auc
from syntactic_anomalies.scoring.intervals import percentile_interval
from syntactic_anomalies.scoring.replicates import auc_replicates, transfer_rate_replicates

LABELS, PAIRS = np.tile([0, 1], 80), np.arange(80).repeat(2)


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans(), st.integers(1, 3)), max_size=30))
def test_auc_is_scikit_learns_with_ties_and_weights(rows):
    scores, labels, weights = map(np.array, zip(*rows, (2, True, 1), (2, False, 1), strict=True))
    assert auc(scores, labels) == pytest.approx(roc_auc_score(labels, scores))
    expected = roc_auc_score(labels, scores, sample_weight=weights)
    assert weighted_auc(scores, labels, weights[None]) == pytest.approx([expected])


def test_the_metric_gives_auc_for_scores():
    metric = evaluate.load(sa.metric_path("anomaly_detection"), "scores")
    assert metric.compute(predictions=[-3, 0.4, 0.4, 9], references=[0, 0, 1, 1]) == {"auc": 0.875}
    assert metric.compute(predictions=[0.1, 0.2], references=[1, 1]) == {"auc": None}
    for wrong, cause in (([[0, 1], [1, 0]], "one score"), ([0.1, float("nan")], "NaN")):
        with pytest.raises(ValueError, match=cause):
            metric.compute(predictions=wrong, references=[0, 1])


@pytest.mark.slow
def test_the_intervals_cover_about_95_percent_when_halves_are_correlated():
    rng, hits = np.random.default_rng(0), []
    true_auc = stats.norm.cdf(1 / np.sqrt(2 * 1.25))
    for _ in range(300):
        scores = rng.normal(size=80).repeat(2) + 0.5 * rng.normal(size=160) + LABELS
        area = percentile_interval(auc(scores, LABELS), auc_replicates(scores, LABELS, PAIRS))
        difficulty = rng.random(80).repeat(2)
        right, own_right = difficulty < 0.7, difficulty < 0.9
        rate = percentile_interval(
            (right.mean() - 0.5) / (own_right.mean() - 0.5),
            transfer_rate_replicates(right, own_right, PAIRS),
        )
        hits.append([area.low <= true_auc <= area.high, rate.low <= 0.5 <= rate.high])
    assert np.mean(hits, axis=0) == pytest.approx([0.95, 0.95], abs=0.035)


def test_a_perfect_ranking_is_not_certain():
    found = percentile_interval(1.0, auc_replicates(LABELS * 1.0, LABELS, PAIRS))
    assert found == pytest.approx((1, stats.binomtest(40, 40).proportion_ci().low, 1), abs=1e-3)


def test_a_target_near_chance_gives_a_wide_and_finite_interval():
    own_right = (np.arange(80) < 47).repeat(2)
    replicates = transfer_rate_replicates((np.arange(80) >= 20).repeat(2), own_right, PAIRS)
    assert np.isfinite(replicates).all() and replicates.min() > 0
    assert percentile_interval(2.9, replicates).high > 20


def test_seeds_are_averaged_unless_one_has_no_value():
    log = ResultLog()
    for seed, value in enumerate([0.6, 0.8]):
        for test in ("whole", "holed"):
            key = Key(analysis="transfer", test=test, seed=seed)
            log.add_statistic(key, value, value + np.linspace(-0.1, 0.1, 201), n=10)
    log.add_undefined(Key(analysis="transfer", test="holed", seed=2))
    (mean,) = (row for row in log.measurements() if row["seed"] is None)
    assert (mean["test"], mean["value"]) == ("whole", pytest.approx(0.7))
    assert mean["ci_low"] < 0.6 and mean["ci_high"] > 0.8
