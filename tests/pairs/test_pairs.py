from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import stored_rows

from syntactic_anomalies.pairs.loading import load_folder
from syntactic_anomalies.pairs.pairs import Pairs

ROWS = st.lists(st.tuples(st.sampled_from("abcdefgh"), st.sampled_from([0, 1])), max_size=20)


def pairs_of(rows):
    sentences = [f"row {number}" for number in range(len(rows))]
    return Pairs.of("task", sentences, [label for _, label in rows], [name for name, _ in rows])


@given(ROWS)
def test_halves_are_found_by_id_wherever_they_stand(rows):
    normal, perturbed = pairs_of(rows).halves
    names = dict.fromkeys(name for name, _ in rows)
    complete = [name for name in names if sorted(y for n, y in rows if n == name) == [0, 1]]
    assert [rows[row] for row in normal] == [(name, 0) for name in complete]
    assert [rows[row] for row in perturbed] == [(name, 1) for name in complete]


@given(ROWS, st.integers(0, 20), st.integers(0, 5))
def test_a_sample_parts_no_pair_and_is_as_large_as_that_allows(rows, size, seed):
    pairs = pairs_of(rows)
    sample, whole = pairs.sample(size, seed), Counter(pairs.ids)
    assert all(whole[name] == count for name, count in Counter(sample.ids).items())
    assert min(size, len(rows)) - max(whole.values(), default=1) < len(sample) <= size


def test_without_splits_every_row_is_a_test_row():
    pairs = pairs_of([("a", 0), ("a", 1)])
    assert (len(pairs.train), len(pairs.validation), len(pairs.test)) == (0, 0, 2)
    assert pairs.is_paired and not pairs[:1].is_paired


def test_spans_stay_with_their_sentences(dataset):
    configs = load_folder(dataset).configs
    expected = {
        row["sentence"]: tuple(zip(row["span_starts"], row["span_ends"], strict=True))
        for row in stored_rows(dataset)["verb_ob", "train"]
    }
    sample = configs["verb_ob"].sample_train(50, seed=1).train
    assert len(sample) == 50 and all(sample.spans)
    assert list(sample.spans) == [expected[sentence] for sentence in sample.sentences]
    assert configs["verb_ob_content_only"].spans is None
    assert np.array_equal(sample.ids[sample.halves[0]], sample.ids[sample.halves[1]])
