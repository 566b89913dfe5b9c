"""Accuracy and false positives of the reordering probes, as their training set grows."""

from dataclasses import replace
from itertools import product

import numpy as np
from measuring import study_data

import syntactic_anomalies as sa
from syntactic_anomalies.analyses import detection, false_positives
from syntactic_anomalies.analyses.data import StudyData
from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import select

SIZES = (500, 2000, 6400, 20_000)
"""In sentences. Each task is also trained on all that it has."""
SEEDS = range(3)
VALIDATION, TEST = 2000, 4000
"""More held-out sentences than these would cost much encoding, and add little."""


def with_fewer_held_out(task):
    validation, test = task.validation.sample(VALIDATION, 0), task.test.sample(TEST, 0)
    return Pairs.from_splits(task.name, train=task.train, validation=validation, test=test)


def features_of(model, sentences):
    sentences = sorted(set(sentences))
    vectors, rows = sa.encode(sentences, model), {text: n for n, text in enumerate(sentences)}
    return lambda pairs: vectors[[rows[text] for text in pairs.sentences]]


def measure(model, folder, premises):
    """Rows as in results.jsonl. `test` says which clean sentences a false positive rate is of."""
    data = study_data(folder)
    data.tasks = list(map(with_fewer_held_out, data.tasks))
    is_premise = np.array([text in premises for text in data.clean.sentences.sentences])
    cleans = {"premises": data.clean[is_premise], "hypotheses": data.clean[~is_premise]}
    everything = [*data.tasks, data.clean.sentences]
    features = features_of(model, (text for pairs in everything for text in pairs.sentences))
    study, figures = Study(StudyData([]), ProcessGroup.alone()), []
    for probe in ("logreg", "mlp"):
        specs = [ProbeSpec(model, None, "mean", probe, seed, features) for seed in SEEDS]
        samples = {
            (task.name, size, spec): task.sample_train(size, spec.seed)
            for task, spec in product(data.tasks, specs)
            for size in (*(n for n in SIZES if n < len(task.train)), len(task.train))
        }
        # All at once, which keeps every core busy. The analyses find these fits again.
        study.fit("each size", [(spec, sample) for (*_, spec), sample in samples.items()])
        study.log = ResultLog()
        for (*_, spec), sample in samples.items():
            study.data = StudyData([sample])
            detection.run(study, [spec])
            for name, clean in cleans.items():
                study.data.clean = replace(clean, sentences=replace(clean.sentences, name=name))
                false_positives.run(study, [spec])
        figures += select(study.log.measurements(), subset="all")
    return figures
