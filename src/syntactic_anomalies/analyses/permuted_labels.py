"""A sanity check: a probe trained on permuted labels must be at chance on the true ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.measurements import CHANCE
from syntactic_anomalies.results.samples import Null

# One such probe points in a random direction, which may lie along the anomaly or against it. Only
# the spread over several says how far from 50% a sound run can land.
PERMUTATIONS = 5


def run(study: Study, specs: Sequence[ProbeSpec]) -> None:
    cells = [(spec, task) for spec in specs for task in study.data.tasks]
    plans = [
        (spec, _permuted(task, spec.seed, number))
        for spec, task in cells
        for number in range(PERMUTATIONS)
    ]
    probes = iter(study.fit("permuted labels", plans))
    for _, task in cells:
        repeats = [next(probes) for _ in range(PERMUTATIONS)]
        key = repeats[0].key("permuted_labels", task.name)
        scores = [
            study.predict(key, fitted, task.test, permutation=[number] * len(task.test))
            for number, fitted in enumerate(repeats)
        ]
        study.measure(key, scores, task.test, Null(CHANCE, 0.5))


def _permuted(task: Pairs, seed: int, number: int) -> Pairs:
    # Validation too, or tuning would pick whichever probe happens to agree with the truth.
    rng = np.random.default_rng([seed, number])
    train, validation = _half_swapped(task.train, rng), _half_swapped(task.validation, rng)
    return Pairs.from_splits(task.name, train=train, validation=validation)


def _half_swapped(pairs: Pairs, rng: np.random.Generator) -> Pairs:
    """Half of the pairs swap labels. A free shuffle leaves some correlation by chance."""
    # An odd pair goes either way, or the true labels would always be one pair ahead.
    swapped = rng.permutation(pairs.n_pairs) < (pairs.n_pairs + rng.integers(2)) // 2
    return replace(pairs, labels=pairs.labels ^ swapped[pairs.pair_numbers])


ANALYSIS = Analysis(run, needs=Need.VECTORS, group="controls")
