"""Online-code description length: how soon a probe learns, not just how well.

The training labels are sent in blocks of doubling size. The first costs a bit a label, and each
later one is coded with a probe trained on all before it.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.pairs.pairs import Pairs

_FIRST_BLOCK_PAIRS = 10
_MAX_BLOCKS = 10
_LEAST_PROBABILITY = 2.0**-20


def run(study: Study, specs: Sequence[ProbeSpec]) -> None:
    orders = [
        (spec, task, task.train.shuffled(spec.seed, "online code"))
        for spec in specs
        for task in study.data.tasks
    ]
    codes = [(spec, task, rows, _block_ends(rows)) for spec, task, rows in orders]
    plans = [
        (spec, task.with_train(rows[:end])) for spec, task, rows, ends in codes for end in ends[:-1]
    ]
    # Tuned for loss, since a code pays for overconfidence where accuracy does not.
    probes = iter(study.fit("description length", plans, criterion="loss"))
    for _, task, rows, ends in codes:
        if len(ends) < 2:
            study.log.note(f"Too little data for description_length on {task.name}.")
            continue
        bits = np.ones(len(rows))
        for start, end in pairwise(ends):
            fitted, block = next(probes), rows[start:end]
            perturbed = fitted.probabilities(block).astype(np.float64)
            of_truth = np.where(block.labels == 1, perturbed, 1 - perturbed)
            bits[start:end] = -np.log2(of_truth.clip(min=_LEAST_PROBABILITY))
        key = fitted.key(
            "description_length", task.name, train_size=len(rows), metric="bits_per_label"
        )
        study.log.add_mean(key, bits, rows.groups, bounds=(0, np.inf))


def _block_ends(shuffled: Pairs) -> list[int]:
    """Blocks hold whole pairs. The first has both labels, so that a probe can be fitted."""
    halvings = [shuffled.n_pairs >> times for times in reversed(range(_MAX_BLOCKS))]
    ends = np.searchsorted(shuffled.pair_numbers, [n for n in halvings if n >= _FIRST_BLOCK_PAIRS])
    return [end for end in ends.tolist() if 0 < shuffled.labels[:end].sum() < end]


ANALYSIS = Analysis(run, needs=Need.VECTORS, group="controls")
