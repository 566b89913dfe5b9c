"""The threshold for a rate of false alarms keeps its guarantee."""

import numpy as np
import pytest

from syntactic_anomalies.scoring.thresholds import fewest_sentences, threshold_for


@pytest.mark.parametrize(("rate", "n"), [(0.05, 19), (0.05, 38), (0.05, 59), (0.01, 250), (0.3, 9)])
def test_the_expected_rate_is_as_high_as_it_can_be_within_the_bound(rate, n):
    """With uniform scores, a threshold's true rate is one minus its value."""
    found = [threshold_for(rate, row) for row in np.random.default_rng(n).random((3000, n))]
    rates = 1 - np.array([threshold.value for threshold in found])
    error = 4 * rates.std() / np.sqrt(len(rates))
    assert rate - 1 / (n + 1) - error < rates.mean() < rate + error
    low, high = found[0].interval
    assert np.mean((low < rates) & (rates < high)) == pytest.approx(0.95, abs=0.015)


@pytest.mark.parametrize(("rate", "fewest"), [(0.05, 19), (0.01, 99), (0.001, 999), (0.03, 33)])
def test_too_few_sentences_give_no_threshold(rate, fewest):
    assert fewest_sentences(rate) == fewest
    assert threshold_for(rate, np.arange(fewest)) == (fewest - 1, 1, fewest)
    assert threshold_for(rate, np.append(np.arange(fewest - 1), [np.nan, -np.inf])) is None


def test_rounding_costs_no_rank():
    assert threshold_for(0.29, np.arange(99)).rank == 29
