"""Studies on made-up vectors, where the right answer is known.

A sentence is `TASK SPLIT PAIR LABEL`. Its vector is noise that both halves of the pair share, a
little noise of its own, and, if it is perturbed, the direction planted for its task.
"""

import numpy as np

from syntactic_anomalies.analyses.data import StudyData
from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.measurements import pick

WIDTH = 12
AXES = 8 * np.eye(WIDTH)


def rows(name, split, pairs):
    halves = [(pair, label) for pair in range(pairs) for label in (0, 1)]
    sentences = [f"{name} {split} {pair} {label}" for pair, label in halves]
    ids = [f"{split}{pair}" for pair, _ in halves]
    return Pairs.of(name, sentences, [label for _, label in halves], ids)


def task(name, train=100, test=100):
    sizes = {"train": train, "validation": 30, "test": test}
    return Pairs.from_splits(name, **{split: rows(name, split, n) for split, n in sizes.items()})


def noise(*parts):
    return np.random.default_rng(int(digest(*parts), 16)).normal(size=WIDTH)


def spec(directions, *, layer=1, probe="logreg", seed=0, encoder="planted"):
    def vector(sentence):
        name, split, pair, label = sentence.split()
        shift = int(label) * directions.get(name, 0)
        return noise(split, pair) + 0.3 * noise(sentence) + shift

    def features(found):
        return np.array([vector(sentence) for sentence in found.sentences], np.float32)

    return ProbeSpec(encoder, layer, "mean", probe, seed, features)


def study(*tasks, **data):
    return Study(StudyData(list(tasks), **data), ProcessGroup.alone(), "logreg")


def figure(study, **fields):
    wanted = {"subset": "all", "seed": 0, "metric": "accuracy"} | fields
    return pick(study.log.measurements(), **wanted)


def value(study, **fields):
    return figure(study, **fields)["value"]
