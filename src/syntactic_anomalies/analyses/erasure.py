"""Does the model's preference need what a probe reads? Erase an anomaly, and score again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.corpus.words import word_spans
from syntactic_anomalies.models.editing.erasers import Eraser
from syntactic_anomalies.models.editing.moments import Moments, moments_of
from syntactic_anomalies.models.likelihood.scores import TokenScores, totals
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.probes.fitting import fit_probes
from syntactic_anomalies.probes.probe import Examples, Job
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.manifest import Claim
from syntactic_anomalies.results.measurements import (
    CHANCE,
    ERASURE,
    LATER_WORDS,
    LEACE,
    SHUFFLED,
    UNEDITED,
    Key,
)
from syntactic_anomalies.results.samples import CHANGE, RATE, UNBOUNDED, Null
from syntactic_anomalies.scoring.detection import pair_outcomes

ERASURE_CLAIMS = [Claim(analysis=ERASURE, metric="probe_accuracy", against="half")]
_SHUFFLES = 3
_MOST_TRAINING_PAIRS, _MOST_VALIDATION_PAIRS = 2000, 200
_FIELDS = ("analysis", "encoder", "test", "probe", "train", "layer", "seed")

_Outcomes = dict[tuple[str, str], np.ndarray]
"""By metric and subset, a value for each pair."""


class _Fitted(NamedTuple):
    """Of one task at one layer."""

    eraser: Eraser
    shuffled: list[Eraser]


def sampled_pairs(task: Pairs, most_tested: int) -> Pairs:
    """The pairs that are used. They are the same for every model."""
    sizes = {
        "train": _MOST_TRAINING_PAIRS,
        "validation": _MOST_VALIDATION_PAIRS,
        "test": most_tested,
    }
    splits = {name: task.split(name).sample(2 * size, task.name) for name, size in sizes.items()}
    return Pairs.from_splits(task.name, **splits)


def record_erasure(
    log: ResultLog, key: Key, model: LoadedModel, tasks: Sequence[Pairs], layers: Sequence[int]
) -> None:
    tests = [task.test for task in tasks]
    plain = _scored(log, key, model, tests)
    for test in tests:
        for (metric, subset), values in plain[test.name].items():
            own = replace(key, test=test.name, metric=metric, subset=subset)
            bounds = RATE if metric == "pair_accuracy" else UNBOUNDED
            log.add_figure(own, values, _groups(test), bounds=bounds)
    fits = {task.name: _fitted(log, key, model, task, layers) for task in tasks}
    for layer in layers:
        controls = {}
        for test in tests:
            own, repeats = replace(key, layer=layer, probe=SHUFFLED, train=test.name), []
            for seed, eraser in enumerate(fits[test.name][layer].shuffled):
                with model.edited(eraser):
                    repeats.append(_scored(log, replace(own, seed=seed), model, [test])[test.name])
            controls[test.name] = found = {
                figure: np.array([each[figure] for each in repeats]) for figure in repeats[0]
            }
            _record_changes(log, replace(own, versus=UNEDITED), test, found, plain[test.name])
        for task in tasks:
            own = replace(key, layer=layer, probe=LEACE, train=task.name)
            with model.edited(fits[task.name][layer].eraser):
                erased = _scored(log, own, model, tests)
            for test in tests:
                for versus, rivals in ((UNEDITED, plain), (SHUFFLED, controls)):
                    against = replace(own, versus=versus)
                    _record_changes(log, against, test, erased[test.name], rivals[test.name])


def _fitted(
    log: ResultLog, key: Key, model: LoadedModel, task: Pairs, layers: Sequence[int]
) -> dict[int, _Fitted]:
    """Half of the training pairs fit the erasers, and the others the probes that check them.

    On an eraser's own pairs, a linear probe could not but fail.
    """
    groups = sorted(set(task.train.groups), key=digest)
    for_eraser = np.isin(task.train.groups, groups[::2])
    own, fresh = task.train[for_eraser], task.train[~for_eraser]
    probed = fresh, task.validation, task.test

    def read(pairs: Pairs) -> dict[int, Moments]:
        texts = list(zip(pairs.context_of_each, pairs.sentences, strict=True))
        return moments_of(model.reruns, model.scorer, texts, layers, model.processes)

    fits, of_probed = {}, [{n: m.sentences for n, m in read(pairs).items()} for pairs in probed]
    for layer, moments in read(own).items():
        normal, perturbed = (moments.sentences[rows].astype(np.float64) for rows in own.halves)
        # Exactly half of the pairs trade labels, so no part of the true difference is left.
        signs = np.sign(np.arange(len(normal)) - (len(normal) - 1) / 2)
        shuffles = (np.random.default_rng(seed).permutation(signs) for seed in range(_SHUFFLES))
        eraser, *shuffled = (
            Eraser.fitted(
                layer, moments.centre, moments.covariance, each @ (perturbed - normal) / len(each)
            )
            for each in (np.ones(len(normal)), *shuffles)
        )
        fits[layer] = _Fitted(eraser, shuffled)
        before = [each[layer] for each in of_probed]
        after = [eraser(torch.tensor(vectors)).numpy() for vectors in before]
        place = replace(key, layer=layer, train=task.name, test=task.name)
        _record_probes(log, place, model, probed, {"before": before, "after": after})
    return fits


def _record_probes(
    log: ResultLog,
    key: Key,
    model: LoadedModel,
    splits: Sequence[Pairs],
    vectors: dict[str, list[np.ndarray]],
) -> None:
    """`vectors` has those of each of the three splits, by subset."""
    train, validation, test = splits

    def job(own: Sequence[np.ndarray]) -> Job:
        return Job(
            lambda: (
                Examples(own[0].copy(), train.labels),
                Examples(own[1].copy(), validation.labels),
            ),
            (len(train), len(validation), own[0].shape[1]),
        )

    jobs = list(map(job, vectors.values()))
    probes = fit_probes(jobs, "logreg", model.processes, torch.float32)
    for (subset, own), probe in zip(vectors.items(), probes, strict=True):
        right = (probe.logits(own[2]) > 0) == test.labels
        place = replace(key, probe="logreg", subset=subset, metric="probe_accuracy")
        log.add_figure(place, right, test.groups, null=Null(CHANCE, 0.5), bounds=RATE)


def _scored(
    log: ResultLog, key: Key, model: LoadedModel, tests: Sequence[Pairs]
) -> dict[str, _Outcomes]:
    """By test. Each sentence's log-probability is recorded too."""
    whole, found = Pairs.joined("", tests), {}
    scores = model.scorer.score(whole.sentences.tolist(), whole.context_of_each.tolist())
    for test in tests:
        own, scores = scores[: len(test)], scores[len(test) :]
        nats, (normal, perturbed) = totals(own), test.halves
        found[test.name] = outcomes = {
            ("pair_accuracy", "all"): pair_outcomes(-nats, normal, perturbed),
            ("margin", "all"): nats[normal] - nats[perturbed],
            ("log_prob", "all"): nats[normal],
        }
        if model.reruns.is_causal:
            contexts = test.context_of_each
            outcomes["margin", LATER_WORDS] = np.array(
                [
                    _later_margin(own[a], own[b], contexts[a] != contexts[b])
                    for a, b in test.row_pairs()
                ]
            )
        log.add_predictions(
            replace(key, test=test.name), _FIELDS, test.columns() | {"log_prob": nats}
        )
    return found


def _later_margin(normal: TokenScores, perturbed: TokenScores, differ_in_context: bool) -> float:
    """Over the words after the first that differs. No earlier prediction can know of the error."""
    if differ_in_context:
        return normal.nats - perturbed.nats
    spans = [word_spans(each.text) for each in (normal, perturbed)]
    same = [normal.text[a:b] == perturbed.text[c:d] for (a, b), (c, d) in zip(*spans, strict=False)]
    first, later = [*same, False].index(False), []
    for scores, words in zip((normal, perturbed), spans, strict=True):
        end = words[first][1] if first < len(words) else len(scores.text)
        later.append(float(scores.log_probs[[start >= end for start, _ in scores.spans]].sum()))
    return later[0] - later[1]


def _record_changes(
    log: ResultLog, key: Key, test: Pairs, ours: _Outcomes, theirs: _Outcomes
) -> None:
    """Either side may have a row for each shuffle, whose spread then widens the interval."""
    for (metric, subset), values in ours.items():
        own = replace(key, test=test.name, metric=f"{metric}_change", subset=subset)
        bounds = CHANGE if metric == "pair_accuracy" else UNBOUNDED
        changes = values - theirs[metric, subset]
        log.add_figure(own, changes, _groups(test), null=Null(str(key.versus)), bounds=bounds)


def _groups(test: Pairs) -> np.ndarray:
    return test.groups[test.halves[0]]
