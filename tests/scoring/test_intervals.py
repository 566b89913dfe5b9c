import runpy
from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import ROOT

from syntactic_anomalies.reporting.elements import number
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import Key
from syntactic_anomalies.scoring.estimators import mean, mean_over_tasks
from syntactic_anomalies.scoring.intervals import bounded_interval, change_interval
from syntactic_anomalies.scoring.significance import paired_p_value, slice_p_value

PAIRS = np.arange(200).repeat(2)
SIMULATED = runpy.run_path(str(ROOT / "studies/simulated_figures.py"))


@pytest.mark.parametrize(("right", "rows"), [(0, 50), (1, 10), (74, 75), (99, 100), (100, 100)])
def test_independent_rows_get_clopper_and_pearsons_interval(right, rows):
    found = bounded_interval(mean(np.arange(rows) < right, np.arange(rows)))
    assert found[1:] == pytest.approx(stats.binomtest(right, rows).proportion_ci())


def test_copies_of_a_row_do_not_narrow_the_interval():
    right = np.arange(80) < 70
    copied = bounded_interval(mean(right.repeat(10), np.arange(80).repeat(10)))
    assert copied == pytest.approx(bounded_interval(mean(right, np.arange(80))))


@pytest.mark.parametrize("size", [1, 2, 25])
def test_one_more_error_never_raises_the_lower_end(size):
    groups = np.arange(40).repeat(size)
    scattered = np.random.default_rng(0).permutation(len(groups))
    for order in (np.arange(len(groups)), scattered):
        ends = [bounded_interval(mean(order >= wrong, groups)).low for wrong in range(30)]
        assert (np.diff(ends) < 0).all()


@given(st.lists(st.tuples(st.sampled_from([0, 0.5, 1]), st.integers(0, 12)), min_size=1))
def test_no_interval_has_zero_width_or_leaves_its_range(rows):
    values, groups = map(np.array, zip(*rows, strict=True))
    rate, change = mean(values, groups), mean(2 * values - 1, groups)
    over_tasks = mean_over_tasks([rate, mean([1], [99])])
    for (value, low, high), least in (
        (bounded_interval(rate), 0),
        (bounded_interval(over_tasks), 0),
        (change_interval(change), -1),
    ):
        assert least <= low <= value <= high <= 1 and low < high


@pytest.mark.parametrize("values", [np.resize([True, False], 400), np.ones(400), np.zeros(400)])
def test_rows_that_never_vary_still_get_an_interval(values):
    found = ResultLog().add_mean(Key(analysis="x"), values, PAIRS)
    assert found["ci_low"] < found["value"] < found["ci_high"]


def test_rounding_does_not_close_a_printed_interval():
    found = ResultLog().add_mean(Key(analysis="x"), np.zeros(10_000, bool), np.arange(10_000))
    assert number(found).interval == "[0.00, 0.04]"


def test_a_paired_change_gets_bonett_and_prices_interval():
    gained, lost = 12 / 1002, 4 / 1002
    reach = 1.96 * np.sqrt((gained + lost - (gained - lost) ** 2) / 1002)
    found = change_interval(mean([1] * 11 + [-1] * 3 + [0] * 986, np.arange(1000)))
    assert found[1:] == pytest.approx([gained - lost - reach, gained - lost + reach], abs=2e-5)


@pytest.mark.parametrize("name", SIMULATED["FIGURES"])
def test_an_interval_covers_the_truth_near_the_ceiling_and_away_from_it(name):
    rng, covered = np.random.default_rng(0), []
    for rate, groups in [(0.75, 40), (0.98, 40), (0.99, 200)] * 70:
        truth, found = SIMULATED["FIGURES"][name](rng, rate, groups)
        covered += [found.low <= truth <= found.high] if found else []
    assert np.mean(covered) >= 0.93


@pytest.mark.parametrize("name", SIMULATED["NULLS"])
def test_a_null_is_rejected_no_more_often_than_its_level(name):
    rng = np.random.default_rng(0)
    p_values = [SIMULATED["NULLS"][name](rng, rate, 60) for rate in [0.75, 0.97] * 60]
    assert np.mean(np.array(p_values) < 0.05) <= 0.06 and min(p_values) < 1


def test_the_paired_test_of_single_rows_is_the_sign_test():
    differences, exact = np.array([1] * 20 + [-1] * 9 + [0] * 71), stats.binomtest(20, 29).pvalue
    assert paired_p_value(mean(differences, np.arange(100))) == pytest.approx(exact)
    nearly = mean(differences * (1 + 1e-8 * (np.arange(100) % 2)), np.arange(100))
    assert paired_p_value(nearly) == pytest.approx(exact)
    assert paired_p_value(mean(np.zeros(100), np.arange(100))) == 1


def test_a_slice_with_rare_errors_gets_fishers_p_value():
    inside, rows = np.arange(1000) < 80, np.arange(1000)
    wrong = (rows == 0) | (rows >= 954)
    exact = stats.fisher_exact([[1, 79], [46, 874]]).pvalue
    assert slice_p_value(wrong, inside, rows) == pytest.approx(exact) and exact > 0.15
    copied = (each.repeat(5) for each in (wrong, inside, rows))
    assert slice_p_value(*copied) == pytest.approx(exact)
    assert slice_p_value(np.zeros(1000, bool), inside, rows // 2) == 1


def test_repeating_a_seed_does_not_narrow_the_interval():
    log, correct = ResultLog(), np.random.default_rng(0).random(400) < 0.7
    for seed in range(3):
        log.add_mean(Key(analysis="detection", seed=seed), correct, PAIRS)
    first, *_, mean = log.measurements()
    assert mean == pytest.approx(first | {"seed": None})


def test_seeds_that_disagree_widen_the_interval_of_their_mean():
    log, pairs = ResultLog(), np.arange(2000).repeat(2)
    for seed, accuracy in enumerate([0.86, 0.9, 0.82, 0.88]):
        log.add_mean(Key(analysis="detection", seed=seed), pairs < 2000 * accuracy, pairs)
    mean = log.measurements()[-1]
    theirs = stats.ttest_1samp([0.86, 0.9, 0.82, 0.88], 0).confidence_interval()
    assert (mean["ci_low"], mean["ci_high"]) == pytest.approx(theirs, abs=0.005)


def test_the_paired_test_is_exact_far_below_what_sampling_could_show():
    """One large group makes a bound on the tail useless."""
    totals = np.array([40] + [2] * 30 + [5] * 6 + [-2] * 3)
    ways = Counter([0])
    for size in abs(totals):
        ways = sum(
            (Counter({s + way: n for s, n in ways.items()}) for way in (size, -size)), Counter()
        )
    exact = sum(n for s, n in ways.items() if abs(s) >= totals.sum()) / 2 ** len(totals)
    assert paired_p_value(mean(totals, np.arange(40))) == pytest.approx(exact, rel=1e-4)
    assert exact < 1e-7


@pytest.mark.parametrize("draw", range(5))
def test_the_paired_test_of_any_totals_is_close_to_trying_every_sign(draw):
    totals = np.random.default_rng(draw).normal(0.4, 1, 14)
    sums = np.array(list(product((-1, 1), repeat=14))) @ totals
    exact = np.mean(abs(sums) >= abs(totals.sum()) - 1e-9)
    assert paired_p_value(mean(totals, np.arange(14))) == pytest.approx(exact, abs=0.003)


def test_too_little_data_is_said_in_words(notes):
    log = ResultLog()
    log.add_mean(Key(analysis="detection", test="verb_ob"), [True] * 18, PAIRS[:18])
    assert log.measurements() == []
    assert "Too little data for detection on verb_ob: 9" in notes[0]


def test_small_subsets_of_several_tasks_share_one_note_without_code_names(notes):
    for task in "ab":
        key = Key(analysis="surprisal", test=task, subset="lm_prefers_perturbed")
        ResultLog().add_mean(key, [True] * 4, PAIRS[:4])
    (note,) = notes
    assert "the language model prefers" in note and "_" not in note
