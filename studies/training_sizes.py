"""Accuracy and false positives of the reordering probes, as their training set grows."""

from dataclasses import replace
from itertools import product

import numpy as np
from inputs import features_of, study_data

from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.corpus import identity
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.pairs.pairs import Pairs

SIZES = (500, 2000, 6400, 20_000)
"""In sentences. Each task is also trained on all that it has."""
SEEDS = range(3)
VALIDATION, TEST = 2000, 4000
"""More held-out sentences than these would cost much encoding, and add little."""


def with_fewer_held_out(task):
    validation, test = task.validation.sample(VALIDATION, 0), task.test.sample(TEST, 0)
    return Pairs.from_splits(task.name, train=task.train, validation=validation, test=test)


def measure(model, folder, premises):
    """Rows as in results.jsonl. `test` says which clean sentences a false positive rate is of."""
    data, premises = study_data(folder), set(map(identity, premises))
    data.tasks = list(map(with_fewer_held_out, data.tasks))

    def from_premises(pairs):
        is_premise = np.array([identity(text) in premises for text in pairs.sentences])
        return np.isin(pairs.ids, pairs.ids[is_premise & (pairs.labels == 0)])

    every_clean = data.clean.sentences
    is_premise = from_premises(every_clean)
    cleans = {"premises": every_clean[is_premise], "hypotheses": every_clean[~is_premise]}
    features = features_of(model, [*data.tasks, every_clean])
    mlps = [ProbeSpec(model, None, "mean", "mlp", seed, features) for seed in SEEDS]
    plans = {
        "logreg": [(replace(mlps[0], probe="logreg"), task) for task in data.tasks],
        "mlp": [
            (spec, task.sample_train(size, spec.seed))
            for task, spec in product(data.tasks, mlps)
            for size in (len(task.train), *(n for n in SIZES if n < len(task.train)))
        ],
    }
    study = Study(data, ProcessGroup.alone())
    for own in plans.values():
        for fitted in study.fit("each size", own):
            test = fitted.source.test
            key = fitted.key("detection", test.name)
            study.test(key, fitted, test)
            study.test(replace(key, subset="premises"), fitted, test[from_premises(test)])
            for name, clean in cleans.items():
                key = fitted.key("false_positives", name, metric="false_positive_rate")
                flagged = fitted.probabilities(clean) > 0.5
                study.log.add_mean(key, flagged, clean.groups)
    return study.log.measurements()
