import evaluate
import numpy as np
import pytest
from sklearn import metrics
from support import ROOT

import syntactic_anomalies as sa


@pytest.fixture(scope="module")
def metric():
    return evaluate.load(sa.metric_path("anomaly_detection"))


@pytest.mark.parametrize("seed", range(5))
def test_figures_match_scikit_learn(metric, seed):
    random = np.random.default_rng(seed)
    truth = (random.random(101) < 0.3).astype(int)
    guess = np.where(random.random(101) < 0.7, truth, 1 - truth)
    assert metric.compute(predictions=guess, references=truth) == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, guess),
            "detection_rate": metrics.recall_score(truth, guess),
            "false_positive_rate": 1 - metrics.recall_score(truth, guess, pos_label=0),
            "precision": metrics.precision_score(truth, guess),
            "f1": metrics.f1_score(truth, guess),
            "matthews_correlation": metrics.matthews_corrcoef(truth, guess),
        }
    )


def test_undefined_figures_are_none(metric):
    found = metric.compute(predictions=[0, 0], references=[False, False])
    assert found.pop("accuracy") == 1 and found.pop("false_positive_rate") == 0
    assert set(found.values()) == {None}


@pytest.mark.parametrize(
    ("predictions", "references", "cause"),
    [
        ([0.9, 0.2], [1, 0], "probabilities"),
        ([1, 0], [1, 2], "references must be 0"),
        ([1, None], [1, 0], "item 1"),
        (["perturbed"], [1], "must be a number"),
        ([[0.1, 0.9]], [1], "argmax"),
        ([1, 0, 1], [1, 0], r"number of predictions \(3\) and references \(2\)"),
        ([], [], "empty"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing_behind(metric, predictions, references, cause):
    with pytest.raises(ValueError, match=cause):
        metric.compute(predictions=predictions, references=references)
    assert metric.compute(predictions=[1, 0], references=[1, 1])["accuracy"] == 0.5


def test_batches_add_up_and_a_single_probability_is_still_refused(metric):
    metric.add_batch(predictions=[1, 1], references=[1, 0])
    metric.add(prediction=1, reference=1)
    assert metric.compute()["precision"] == pytest.approx(2 / 3)
    metric.add(prediction=0.9, reference=1)
    with pytest.raises(ValueError, match="probabilities"):
        metric.compute()


def test_transfer_rate_needs_a_diagonal_clearly_above_chance(monkeypatch):
    monkeypatch.chdir(ROOT)
    metric = evaluate.load("metrics/anomaly_detection", "transfer")
    truth = np.arange(100) % 2
    accuracy = {("a", "a"): 90, ("b", "a"): 70, ("b", "b"): 55, ("a", "b"): 60, ("a", "c"): 80}
    for (source, target), right in accuracy.items():
        guess = np.where(np.arange(100) < right, truth, 1 - truth)
        tasks = {"source": [source] * 100, "target": [target] * 100}
        metric.add_batch(predictions=guess, references=truth, **tasks)
    found = metric.compute()
    assert {(s, t): round(100 * found[s][t]["accuracy"]) for s, t in accuracy} == accuracy
    rates = [found[source][target]["transfer_rate"] for source, target in accuracy]
    assert rates == [1, pytest.approx(0.5), None, None, None]


@pytest.mark.parametrize("value", [0, 1.0, np.nan])
@pytest.mark.parametrize("truth", [[0, 0], [0, 1]])
def test_zero_division_is_scikit_learns(metric, truth, value):
    found = metric.compute(predictions=[0, 0], references=truth, zero_division=value)
    theirs = metrics.precision_recall_fscore_support(
        truth, [0, 0], average="binary", zero_division=value
    )
    ours = [found[name] for name in ("precision", "detection_rate", "f1", "matthews_correlation")]
    np.testing.assert_array_equal(ours, [*theirs[:3], value])


def test_zero_division_warns_refuses_and_serves_every_config(metric):
    rows = {"predictions": [0, 0], "references": [0, 0]}
    with pytest.warns(UserWarning, match="is undefined"):
        assert metric.compute(**rows, zero_division="warn")["precision"] == 0
    with pytest.raises(ValueError, match="zero_division is 0, 1"):
        metric.compute(**rows, zero_division=0.5)
    path = sa.metric_path("anomaly_detection")
    assert evaluate.load(path, "scores").compute(**rows, zero_division=0) == {"auc": 0}
    tasks = {"source": ["a", "a"], "target": ["a", "a"]}
    cell = evaluate.load(path, "transfer").compute(**rows, **tasks, zero_division=0)["a"]["a"]
    assert cell["accuracy"] == 1 and cell["transfer_rate"] == cell["precision"] == 0


def test_pair_accuracy_ranks_each_pair_and_counts_a_tie_half():
    pairs = evaluate.load(sa.metric_path("anomaly_detection"), "pairs")
    rows = {
        "predictions": [0.2, 9.0, 0.1, 0.5, 8.0, 0.5, 3.0, 4.0],
        "references": [1, 1, 0, 0, 0, 1, 1, 0],
        "pair_id": np.array([1, 2, 1, 3, 2, 3, 4, 4]),
    }
    expected = {"pair_accuracy": 2.5 / 4}
    expected["auc"] = metrics.roc_auc_score(rows["references"], rows["predictions"])
    assert pairs.compute(**rows) == pytest.approx(expected)
    for score, label, pair_id in zip(*rows.values(), strict=True):
        pairs.add(prediction=score, reference=label, pair_id=pair_id)
    assert pairs.compute() == pytest.approx(expected)
    with pytest.raises(ValueError, match="'1' has 2 normal and 2 perturbed"):
        pairs.compute(**rows | {"pair_id": [1, 2, 1, 1, 2, 1, 4, 4]})
