import runpy
from functools import partial

import numpy as np
import pytest
from scipy import stats
from support import ROOT

from syntactic_anomalies.results.findings import judged
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import Key, pick
from syntactic_anomalies.scoring.correlations import correlation, correlation_interval
from syntactic_anomalies.scoring.effects import mean_effect

SIMULATED = runpy.run_path(str(ROOT / "studies/simulated_items.py"))
EFFECT = Key(analysis="suite", metric="effect")
SCIPY = {"pearson": stats.pearsonr, "spearman": stats.spearmanr}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def verdicts(log):
    claims = [
        {"analysis": "suite", "metric": name, "against": "zero"} for name in ("effect", *SCIPY)
    ]
    (run,) = judged([log.results({"claims": claims})]).runs
    return {m["metric"]: m["verdict"] for m in run.measurements if "verdict" in m}


def correlated(x, y, groups):
    log = ResultLog()
    found = [log.add_correlation(Key(analysis="suite", metric=m), x, y, groups) for m in SCIPY]
    return log, found


def test_symmetric_effects_get_students_interval_and_test(rng):
    half = rng.normal(size=12)
    values = 0.4 + np.concatenate([half, -half])
    (_, *ends), p_value = mean_effect(values)
    usual = stats.ttest_1samp(values, 0)
    assert [*ends, p_value] == pytest.approx([*usual.confidence_interval(), usual.pvalue])


@pytest.mark.parametrize("sign", [1, -1])
def test_only_the_end_on_the_side_of_the_long_tail_moves(sign, rng):
    values = sign * rng.lognormal(size=24)
    short, long = mean_effect(values)[0][1:][::sign]
    usual = stats.ttest_1samp(values, 0).confidence_interval()[::sign]
    assert short == pytest.approx(usual[0]) and sign * (long - usual[1]) > 0.05


@pytest.mark.parametrize("shape", SIMULATED["EFFECTS"])
def test_an_effect_at_the_end_of_its_interval_has_a_p_value_of_5_percent(shape, rng):
    values = SIMULATED["EFFECTS"][shape](rng, 20)
    ends = mean_effect(values)[0][1:]
    assert [mean_effect(values - end)[1] for end in ends] == pytest.approx([0.05, 0.05])


def test_one_contrary_item_does_not_hide_a_plain_effect(rng):
    assert mean_effect(np.append(rng.normal(3, 1, 23), -5))[1] < 0.005


@pytest.mark.parametrize(("shape", "widest"), [("Normal", 1.06), ("Skewness 2 (exponential)", 1.2)])
def test_the_coverage_of_an_effect(shape, widest, rng):
    covered, _, width, _ = SIMULATED["effect_coverage"](SIMULATED["EFFECTS"][shape], rng, 2000, 24)
    assert 0.94 < covered < 0.97 and width < widest


@pytest.mark.parametrize(
    ("centre", "spread", "sign"), [(2, 1, 1), (-2, 1, -1), (0, 1, 0), (0, 0, 0)]
)
def test_an_effect_is_judged_against_zero(centre, spread, sign, rng):
    log = ResultLog()
    log.add_effect(EFFECT, rng.normal(centre, spread, 24))
    verdict, stored = verdicts(log)["effect"], pick(log.measurements(), versus="zero")
    assert (verdict.null, verdict.sign, verdict.p_value) == (0, sign, stored["value"])


def test_equal_effects_have_only_the_sign_test():
    assert mean_effect(np.zeros(12)) == ((0, 0, 0), 1)
    assert mean_effect(np.full(12, 0.1)) == ((0.1, 0.1, 0.1), stats.binomtest(12, 12).pvalue)


def test_an_untested_mean_has_no_p_value(rng):
    log = ResultLog()
    found = log.add_effect(EFFECT, rng.normal(size=10), tested=False)
    assert log.measurements() == [found] and found["ci_low"] < found["value"] < found["ci_high"]


def test_too_few_items_give_values_without_intervals_or_verdicts(rng, notes):
    log, found = correlated(*rng.normal(size=(2, 36)), np.arange(36) // 4)
    found.append(log.add_effect(EFFECT, np.arange(9)))
    assert log.measurements() == found and not verdicts(log)
    assert [m["ci_low"] for m in found] == [None] * 3 and found[-1]["value"] == 4
    assert "fewer than 10 items" in notes[0]


def test_both_correlations_are_scipys_and_each_is_judged_by_its_own_p_value(rng):
    x, y, groups = SIMULATED["ratings"](rng, 30, 0.6, 2)
    log, found = correlated(x, y, [f"item {group}" for group in groups])
    assert [m["value"] for m in found] == pytest.approx([f(x, y)[0] for f in SCIPY.values()])
    for metric, verdict in verdicts(log).items():
        _, own = correlation_interval(correlation(x, y, groups, of_ranks=metric == "spearman"))
        stored = pick(log.measurements(), metric=f"{metric}_p_value", versus="zero")
        assert verdict.p_value == stored["value"] == pytest.approx(own) and verdict.sign == 1
    assert len(verdicts(log)) == 2


@pytest.mark.parametrize(("metric", "tolerance"), [("pearson", 1e-9), ("spearman", 0.05)])
def test_the_jackknife_is_that_of_leaving_each_group_out(metric, tolerance, rng):
    x, y, groups = SIMULATED["ratings"](rng, 100, 0.9, 3)
    found = correlation(x, y, groups, of_ranks=metric == "spearman").left_out
    slow = np.array([SCIPY[metric](x[groups != n], y[groups != n])[0] for n in range(100)])
    assert np.std(found - slow) < tolerance * slow.std()


def test_copies_of_a_row_do_not_make_a_correlation_certain(rng):
    rows = SIMULATED["normal_rows"](rng, 40, 0.5)
    for once, often in zip(
        correlated(*rows)[1], correlated(*np.repeat(rows, 50, 1))[1], strict=True
    ):
        assert often["ci_low"] == pytest.approx(once["ci_low"], abs=0.08)


@pytest.mark.parametrize("of_ranks", [False, True])
def test_unrelated_ratings_in_groups_are_seldom_significant(of_ranks, rng):
    draw = partial(SIMULATED["ratings"], strength=0, size=4)
    assert 0.93 < SIMULATED["correlation_coverage"](draw, rng, 600, 24, 0, of_ranks)[0] < 0.98


@pytest.mark.parametrize("sign", [1, -1])
def test_a_perfect_correlation_is_not_certain(sign):
    x = np.arange(10) / 7
    for m in correlated(x, sign * x, range(10))[1]:
        ends = sorted([sign * m["ci_low"], sign * m["ci_high"]])
        assert [sign * m["value"], *ends] == pytest.approx([1, 0.69, 1], abs=0.005)


def test_a_correlation_that_rests_on_one_item_is_no_finding():
    y = np.arange(20) == 19
    log, found = correlated(np.arange(20) + 100 * y, y, range(20))
    assert found[0]["value"] > 0.9 and [v.sign for v in verdicts(log).values()] == [0, 0]


@pytest.mark.parametrize(
    ("x", "y"),
    [([], []), ([1, 2], [2, 1]), ([1, 2, 3], [0, 0, 0]), ([0.3, 0.1 + 0.2, 0.3], [1, 2, 3])],
)
def test_an_undefined_correlation_is_not_recorded(x, y):
    log, found = correlated(x, y, range(len(x)))
    assert found == [None, None] and not log.measurements()
