"""A sanity check: a probe trained on permuted labels must be at chance on the true ones."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.pairs.pairs import Pairs


def run(study: Study, specs: Sequence[ProbeSpec]) -> None:
    plans = [(spec, _permuted(task, spec.seed)) for spec in specs for task in study.data.tasks]
    study.test_own_tasks("permuted_labels", study.fit("permuted labels", plans))


def _permuted(task: Pairs, seed: int) -> Pairs:
    # Validation too, or tuning would pick whichever probe happens to agree with the truth.
    train, validation = _half_swapped(task.train, seed), _half_swapped(task.validation, seed)
    return Pairs.from_splits(task.name, train=train, validation=validation)


def _half_swapped(pairs: Pairs, seed: int) -> Pairs:
    """Exactly half of the pairs swap labels. A free shuffle leaves some correlation by chance."""
    swapped = np.random.default_rng(seed).permutation(pairs.n_pairs) < pairs.n_pairs // 2
    return replace(pairs, labels=pairs.labels ^ swapped[pairs.pair_numbers])


ANALYSIS = Analysis(run, needs=Need.VECTORS, group="controls")
