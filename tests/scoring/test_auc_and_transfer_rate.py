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
from syntactic_anomalies.results.samples import Quotient, Sample
from syntactic_anomalies.scoring.detection import auc, transfer_metrics
from syntactic_anomalies.scoring.estimators import area_under_curve, mean
from syntactic_anomalies.scoring.intervals import bounded_interval

LABELS, PAIRS = np.tile([0, 1], 80), np.arange(80).repeat(2)


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans(), st.integers(1, 3)), max_size=30))
def test_auc_is_scikit_learns_with_ties(rows):
    scores, labels, groups = map(np.array, zip(*rows, (2, True, 1), (2, False, 1), strict=True))
    assert auc(scores, labels) == pytest.approx(roc_auc_score(labels, scores))
    assert area_under_curve(scores, labels, groups).value == pytest.approx(auc(scores, labels))


def test_the_metric_gives_auc_for_scores():
    metric = evaluate.load(sa.metric_path("anomaly_detection"), "scores")
    assert metric.compute(predictions=[-3, 0.4, 0.4, 9], references=[0, 0, 1, 1]) == {"auc": 0.875}
    assert metric.compute(predictions=[0.1, 0.2], references=[1, 1]) == {"auc": None}
    for wrong, cause in (([[0, 1], [1, 0]], "one score"), ([0.1, float("nan")], "NaN")):
        with pytest.raises(ValueError, match=cause):
            metric.compute(predictions=wrong, references=[0, 1])


def test_a_perfect_ranking_is_not_certain():
    found = bounded_interval(area_under_curve(LABELS * 1.0, LABELS, PAIRS))
    assert found == pytest.approx((1, stats.binomtest(40, 40).proportion_ci().low, 1), abs=1e-3)


def rate_of(right, own_right):
    margins = (mean((np.arange(80) < count).repeat(2) - 0.5, PAIRS) for count in (right, own_right))
    return ResultLog().add(Key(analysis="transfer"), Quotient(*margins, n=160))


def test_a_target_near_chance_gives_a_wide_and_finite_interval():
    found = rate_of(60, 47)
    assert found["value"] == pytest.approx(20 / 7) and 20 < found["ci_high"] < np.inf


def test_a_perfect_transfer_is_not_certain():
    found = rate_of(80, 80)
    assert 0.9 < found["ci_low"] < found["value"] == 1 < found["ci_high"] < 1.1


def test_a_constant_answer_does_not_transfer_to_an_unbalanced_target():
    labels = [0] * 400 + [1] * 100
    found = transfer_metrics(
        labels + [0] * 500, labels * 2, ["own"] * 500 + ["constant"] * 500, ["own"] * 1000
    )
    assert found["constant"]["own"]["transfer_rate"] == 0


def test_seeds_are_averaged_unless_one_has_no_value():
    log = ResultLog()
    for seed, value in enumerate([0.6, 0.8]):
        for test in ("whole", "holed"):
            key = Key(analysis="transfer", test=test, seed=seed)
            log.add(key, Sample(mean(np.arange(100) < 100 * value, np.arange(100)), n=100))
    log.add_undefined(Key(analysis="transfer", test="holed", seed=2))
    (pooled,) = (row for row in log.measurements() if row["seed"] is None)
    assert (pooled["test"], pooled["value"]) == ("whole", pytest.approx(0.7))
    assert pooled["ci_low"] < 0.6 and pooled["ci_high"] > 0.8
