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


@pytest.mark.parametrize("seed_spread", [0, 0.05])
def test_an_interval_over_seeds_covers_their_true_mean(seed_spread):
    random, covered = np.random.default_rng(0), []
    for _ in range(200):
        ease = random.uniform(0.6, 0.9, 200).repeat(2)
        luck = seed_spread * random.normal(size=(5, 1))
        found = ResultLog().add_mean(
            Key(analysis="x"), random.random((5, 400)) < ease + luck, PAIRS
        )
        covered.append(found["ci_low"] <= 0.75 <= found["ci_high"])
    assert 0.91 <= np.mean(covered) <= 0.995


def test_seeds_that_disagree_widen_the_interval_of_their_mean():
    log, pairs = ResultLog(), np.arange(2000).repeat(2)
    for seed, accuracy in enumerate([0.86, 0.9, 0.82, 0.88]):
        log.add_mean(Key(analysis="detection", seed=seed), pairs < 2000 * accuracy, pairs)
    mean = log.measurements()[-1]
    theirs = stats.ttest_1samp([0.86, 0.9, 0.82, 0.88], 0).confidence_interval()
    assert (mean["ci_low"], mean["ci_high"]) == pytest.approx(theirs, abs=0.005)


def test_a_p_value_can_be_smaller_than_sampling_shows():
    differences = np.array([1] * 60 + [-1] * 5)
    assert stats.binomtest(60, 65).pvalue < paired_p_value(differences, np.arange(65)) < 1e-9


def test_too_little_data_is_said_in_words(notes):
    log = ResultLog()
    log.add_mean(Key(analysis="detection", test="verb_ob"), [True] * 18, PAIRS[:18])
    assert log.measurements() == []
    assert "Too little data for detection on verb_ob: 9" in notes[0]
