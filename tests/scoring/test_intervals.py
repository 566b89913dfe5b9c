import numpy as np
import pytest
from scipy import stats

from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import Key
from syntactic_anomalies.scoring.intervals import bootstrap_mean, paired_p_value

PAIRS = np.arange(200).repeat(2)


def test_intervals_cover_about_95_percent_when_halves_are_correlated():
    random = np.random.default_rng(0)
    covered, covered_by_rows = [], []
    for _ in range(600):
        correct = random.random(400) < random.choice([0.5, 1.0], 200, p=[0.4, 0.6]).repeat(2)
        correct[1::2] = np.where(random.random(200) < 0.9, correct[::2], correct[1::2])
        for groups, hits in ((PAIRS, covered), (np.arange(400), covered_by_rows)):
            found = bootstrap_mean(correct, groups)
            hits.append(found.low <= 0.8 <= found.high)
    assert 0.925 < np.mean(covered) < 0.975
    assert np.mean(covered_by_rows) < 0.9


def test_the_interval_matches_scipys_bootstrap():
    values = np.random.default_rng(1).exponential(size=400)
    theirs = stats.bootstrap([values.reshape(-1, 2).mean(1)], np.mean, method="percentile", rng=0)
    assert bootstrap_mean(values, PAIRS)[1:] == pytest.approx(theirs.confidence_interval, abs=0.01)


def test_a_rate_of_zero_is_not_certain():
    found = bootstrap_mean(np.zeros(50, bool), np.arange(50), is_rate=True)
    assert found == pytest.approx((0, 0, stats.binomtest(0, 50).proportion_ci().high))


def test_the_paired_test_matches_the_exact_sign_test():
    differences = np.array([1] * 20 + [-1] * 9 + [0] * 71)
    assert paired_p_value(differences, np.arange(100)) == pytest.approx(
        stats.binomtest(20, 29).pvalue, abs=0.01
    )
    assert paired_p_value(np.zeros(100), np.arange(100)) == 1


def test_repeating_a_seed_does_not_narrow_the_interval():
    log, correct = ResultLog(), np.random.default_rng(0).random(400) < 0.7
    for seed in range(3):
        log.add_mean(Key(analysis="detection", seed=seed), correct, PAIRS)
    first, *_, mean = log.measurements()
    assert mean == pytest.approx(first | {"seed": None})


def test_too_little_data_is_said_in_words():
    log = ResultLog()
    log.add_mean(Key(analysis="detection", test="verb_ob"), [True] * 18, PAIRS[:18])
    assert log.measurements() == []
    assert "Too little data for detection on verb_ob: 9" in log.notes[0]
