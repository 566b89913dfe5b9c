import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from syntactic_anomalies.scoring.intervals import bounded_interval
from syntactic_anomalies.scoring.localization import Ratio, best_threshold, top_word_hit

WORDS = st.lists(st.tuples(st.sampled_from([-np.inf, -1, 0, 0.5, 3]), st.booleans()), max_size=12)


@given(words=WORDS)
def test_no_threshold_gives_a_higher_f1(words):
    scores, labels = map(np.array, zip(*words, (0.5, True), strict=True))
    threshold = best_threshold(scores, labels)
    best = max(f1_score(labels, scores > cut) for cut in (-2, -0.5, 0.25, 1))
    assert f1_score(labels, scores > threshold) == pytest.approx(best)
    assert threshold not in scores


@pytest.mark.parametrize(
    ("scores", "expected"),
    [([1, 3, 2], 1), ([3, 1, 2], 0), ([3, 3, 1], 0.5), ([-np.inf] * 3, 0)],
)
def test_tied_top_words_share_the_hit(scores, expected):
    assert top_word_hit(np.array(scores), np.array([False, True, False])) == expected


def test_an_interval_counts_groups_and_bounds_a_perfect_score():
    def interval(above, below, groups):
        ratio = Ratio(np.array(above), np.array(below))
        return bounded_interval(ratio.statistic(np.array(groups)))

    alone = interval([0, 2] * 20, [2] * 40, range(40))
    assert alone == pytest.approx((0.5, 0.35, 0.65), abs=0.03)
    assert interval([0, 2] * 60, [2] * 120, [*range(40)] * 3) == pytest.approx(alone)
    perfect = interval([1] * 5 + [0] * 35, [1] * 5 + [0] * 35, range(40))
    assert perfect.low == pytest.approx(0.025 ** (1 / 5), abs=0.01)
    assert Ratio(np.zeros(3), np.zeros(3)).value is None
