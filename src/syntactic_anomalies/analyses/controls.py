"""Controls that ask how much of detection is due to the probe itself, and not to the encoder."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.manifest import Claim
from syntactic_anomalies.results.measurements import CHANCE, CHOSEN_LAYER
from syntactic_anomalies.results.samples import Null


def _random_weights(study: Study, specs: Sequence[ProbeSpec]) -> None:
    """The same architecture with random weights, to show how much of detection needs training."""
    study.test_own_tasks("random_weights", study.detectors(specs, "random weights"))
    chosen = study.at_chosen_layers
    plans = [(spec, task) for task in study.data.tasks for spec in chosen.get(task.name, [])]
    for fitted in study.fit("random weights", plans):
        key = fitted.key("random_weights", fitted.source.name, subset=CHOSEN_LAYER)
        study.test(key, fitted, fitted.source.test)


RANDOM_WEIGHTS = Analysis(
    _random_weights,
    needs=Need.UNTRAINED_VECTORS,
    group="controls",
    claims=[Claim(analysis="random_weights", metric="accuracy", against="majority")],
)


# One such probe points in a random direction, which may lie along the anomaly or against it. Only
# the spread over several says how far from 50% a sound run can land.
PERMUTATIONS = 5


def _permuted_labels(study: Study, specs: Sequence[ProbeSpec]) -> None:
    """A sanity check: a probe trained on permuted labels must be at chance on the true ones."""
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


PERMUTED_LABELS = Analysis(
    _permuted_labels,
    needs=Need.VECTORS,
    group="controls",
    claims=[Claim(analysis="permuted_labels", metric="accuracy", against="half")],
)


_FIRST_BLOCK_PAIRS = 10
_MAX_BLOCKS = 10
MOST_BITS = 20
"""What one label can cost."""


def _description_length(study: Study, specs: Sequence[ProbeSpec]) -> None:
    """Online-code description length: how soon a probe learns, not just how well.

    The training labels are sent in blocks of doubling size. The first costs a bit a label, and each
    later one is coded with a probe trained on all before it.
    """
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
            remark(f"{task.name} has too few training pairs to measure its bits per label.")
            continue
        bits = np.ones(len(rows))
        for start, end in pairwise(ends):
            fitted, block = next(probes), rows[start:end]
            perturbed = fitted.probabilities(block).astype(np.float64)
            of_truth = np.where(block.labels == 1, perturbed, 1 - perturbed)
            bits[start:end] = -np.log2(of_truth.clip(min=2.0**-MOST_BITS))
        key = fitted.key(
            "description_length", task.name, train_size=len(rows), metric="bits_per_label"
        )
        study.log.add_mean(key, bits, rows.groups, bounds=(0, MOST_BITS))


def _block_ends(shuffled: Pairs) -> list[int]:
    """Blocks hold whole pairs. The first has both labels, so that a probe can be fitted."""
    halvings = [shuffled.n_pairs >> times for times in reversed(range(_MAX_BLOCKS))]
    ends = np.searchsorted(shuffled.pair_numbers, [n for n in halvings if n >= _FIRST_BLOCK_PAIRS])
    return [end for end in ends.tolist() if 0 < shuffled.labels[:end].sum() < end]


DESCRIPTION_LENGTH = Analysis(_description_length, needs=Need.VECTORS, group="controls")
