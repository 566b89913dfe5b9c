import copy

import numpy as np
import pytest
import torch
from pretend_gpu import pretend_gpus

from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.probes import fitting
from syntactic_anomalies.probes.logreg_stack import fit_logregs
from syntactic_anomalies.probes.mlp import LEARNING_RATES, train_mlps
from syntactic_anomalies.probes.probe import Examples, Job
from syntactic_anomalies.probes.stack import DROPOUT, Member, Stack, StackData

CPU = torch.device("cpu")


def examples(rule, rows, seed):
    vectors = np.random.default_rng(seed).normal(size=(rows, 6)).astype(np.float32)
    labels = rule(vectors).astype(np.int64)
    vectors[:, 5] = 7  # A constant feature, and below one on a scale of its own.
    vectors[:, 0] = 1000 * vectors[:, 0] + 5000
    return Examples(vectors, labels)


def job(rule, seed=0, rows=301):
    return Job(lambda: (examples(rule, rows, 1), examples(rule, 100, 2)), (rows, 100, 6), seed)


def linear(vectors):
    return vectors[:, 0] + vectors[:, 1] > 0


def band(vectors):
    return np.abs(vectors[:, 0] - 0.5) < 0.7


def accuracy(probe, rule):
    vectors, labels = examples(rule, 500, 3)
    return ((probe.probabilities(vectors) > 0.5) == labels).mean()


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_both_learn_a_line_and_only_the_mlp_a_band(dtype):
    jobs = [job(linear), job(band, rows=2000)]
    found = {
        kind: list(
            map(accuracy, fitting.fit_probes(jobs, kind, ProcessGroup(CPU), dtype), (linear, band))
        )
        for kind in fitting.PROBES
    }
    assert min(found["mlp"]) > 0.88 and found["logreg"][0] > 0.95 and found["logreg"][1] < 0.72


def test_the_written_out_gradients_are_autograds():
    members = [Member(0, 1e-2), Member(0, 1e-3)]
    stack = Stack(StackData([job(linear)], CPU, torch.float32), members)
    vectors, labels = stack.data.vectors[[0, 0], :64], stack.data.labels[[0, 0], :64]
    mask = stack._dropout_mask(64)
    assert (mask == 0).float().mean() == pytest.approx(DROPOUT, abs=0.01)
    stack.compute_gradients(vectors, labels, mask)
    weights = [weight[1].clone().requires_grad_() for weight in stack.weights]
    logits = (torch.tanh(vectors[1] @ weights[0] + weights[1]) * mask[0]) @ weights[2].T + weights[
        3
    ]
    torch.nn.functional.binary_cross_entropy_with_logits(logits[:, 0], labels[1]).backward()
    for ours, weight in zip(stack.gradients, weights, strict=True):
        torch.testing.assert_close(ours[1], weight.grad)


def test_jobs_stacked_together_come_out_as_they_do_alone():
    jobs = [job(linear), job(band, rows=200), job(band, seed=1), job(linear, seed=1)]
    stacked = fitting._fit_stacked(jobs, "mlp", CPU, torch.float32, lambda amount: None)
    alone = fitting.fit_probes(jobs, "mlp", ProcessGroup(CPU), torch.float32)
    for together, single in zip(stacked, alone, strict=True):
        assert together.tuned == single.tuned
        for name, weight in single.weights.items():
            np.testing.assert_allclose(together.weights[name], weight, atol=1e-3)
    assert not np.allclose(alone[0].weights["hidden_weight"], alone[3].weights["hidden_weight"])


def test_learning_rates_that_train_apart_give_the_probe_of_one_stack(monkeypatch):
    jobs, trained = [job(linear), job(band, rows=200)], []
    together = fitting.fit_probes(jobs, "mlp", ProcessGroup(CPU), torch.float32)
    monkeypatch.setattr(fitting, "_WIDE", 6)
    monkeypatch.setattr(
        fitting, "train_mlps", lambda *given: trained.append(given[1]) or train_mlps(*given)
    )
    apart = fitting.fit_probes(jobs, "mlp", ProcessGroup(CPU), torch.float32)
    assert sorted(trained) == sorted([rate] for rate in LEARNING_RATES * 2)
    for ours, expected in zip(apart, together, strict=True):
        assert ours.tuned == pytest.approx(expected.tuned, rel=1e-3)
        for name, weight in expected.weights.items():
            np.testing.assert_allclose(ours.weights[name], weight, atol=1e-3)


def test_the_saved_weights_are_those_of_the_best_epoch():
    (probe,) = fitting.fit_probes([job(band)], "mlp", ProcessGroup(CPU), torch.float32)
    vectors, labels = examples(band, 100, 2)
    found = ((probe.probabilities(vectors) > 0.5) == labels).mean()
    assert found == probe.tuned["validation_accuracy"]


def noisy_examples(rows, seed, strength=2.0, width=300):
    """So wide that the strongest penalty is the most accurate."""
    vectors = np.random.default_rng(seed).normal(size=(rows, width)).astype(np.float32)
    labels = np.arange(rows) % 2
    vectors += (strength * labels[:, None] / width**0.5).astype(np.float32)
    return Examples(vectors, labels)


@pytest.mark.parametrize("kind", fitting.PROBES)
def test_probabilities_are_calibrated_and_the_answers_stay(kind):
    noisy = Job(lambda: (noisy_examples(400, 1, 2.5), noisy_examples(600, 2, 2.5)), (400, 600, 300))
    (probe,) = fitting.fit_probes([noisy], kind, ProcessGroup(CPU), torch.float32)
    vectors, labels = noisy_examples(4000, 3, 2.5)
    found = probe.probabilities(vectors)
    correct, confidence = (found > 0.5) == labels, np.maximum(found, 1 - found)
    assert correct.mean() > 0.7
    for half in (confidence > np.median(confidence), confidence <= np.median(confidence)):
        assert confidence[half].mean() == pytest.approx(correct[half].mean(), abs=0.04)
    vectors, labels = noisy_examples(600, 2, 2.5)
    accuracy = ((probe.probabilities(vectors) > 0.5) == labels).mean()
    assert accuracy == probe.tuned["validation_accuracy"]


def test_a_probe_on_noise_is_unsure():
    noise = Job(lambda: (noisy_examples(200, 1, 0), noisy_examples(600, 2, 0)), (200, 600, 300))
    (probe,) = fitting.fit_probes([noise], "mlp", ProcessGroup(CPU), torch.float32)
    assert 0 < np.abs(probe.probabilities(noisy_examples(500, 3, 0).vectors) - 0.5).mean() < 0.06


def correlated_job(rows, seed):
    """Like an encoder's vectors: a few large directions, with the signal in the small ones."""
    rng = np.random.default_rng(seed)
    mixing = rng.normal(size=(40, 40)) * np.geomspace(1, 0.02, 40)[:, None]
    sources = rng.normal(size=(rows + 2300, 40))
    labels = (sources[:, 20:].sum(axis=1) + 2 * rng.normal(size=len(sources)) > 1).astype(np.int64)
    vectors = (sources @ mixing).astype(np.float32)

    def load():
        parts = slice(rows), slice(rows, rows + 300 - seed)
        return tuple(Examples(vectors[part].copy(), labels[part]) for part in parts)

    return Job(load, (rows, 300 - seed, 40)), vectors[-2000:]


def test_logistic_regressions_on_a_gpu_answer_as_scikit_learn_does(monkeypatch):
    jobs, tests = zip(*map(correlated_job, (600, 700, 1000, 60), range(4)), strict=True)
    wide = Job(lambda: (noisy_examples(400, 1), noisy_examples(600, 2)), (400, 600, 300))
    jobs, tests = [*jobs, wide], [*tests, noisy_examples(2000, 3).vectors]
    expected = fitting.fit_probes(jobs, "logreg", ProcessGroup(CPU), torch.float32)
    monkeypatch.setattr(fitting, "train_logreg", None)
    with pretend_gpus():
        found = fitting.fit_probes(jobs, "logreg", ProcessGroup.alone(), torch.bfloat16)
    for ours, theirs, vectors in zip(found, expected, tests, strict=True):
        assert ours.tuned["C"] == theirs.tuned["C"]
        same = (ours.probabilities(vectors) > 0.5) == (theirs.probabilities(vectors) > 0.5)
        assert same.mean() >= 0.99
    assert len({probe.tuned["C"] for probe in found}) > 1


def test_a_stacked_regression_on_constant_vectors_gives_the_commoner_label():
    same = Examples(np.ones((40, 3), np.float32), (np.arange(40) < 30).astype(np.int64))
    constant = Job(lambda: (copy.deepcopy(same), copy.deepcopy(same)), (40, 40, 3))
    (probe,) = fit_logregs([constant], CPU)
    assert probe.probabilities(same.vectors) == pytest.approx(0.75, abs=0.05)
