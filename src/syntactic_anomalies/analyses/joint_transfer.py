"""Joint transfer: train on several other sources at once, at the size of a single one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.analyses.transfer import single_source_probes
from syntactic_anomalies.pairs.pairs import Pairs


def run(study: Study, specs: Sequence[ProbeSpec]) -> None:
    data = study.data
    mixes: list[tuple[list[Pairs], Pairs]] = []
    for task in data.core_tasks:
        mixes.append(([other for other in data.core_tasks if other is not task], task))
        mixes.append(([source for source in data.external if source.name in data.senteval], task))
    mixes = [(sources, task) for sources, task in mixes if len(sources) > 1]
    if not mixes:
        study.log.note("Joint transfer needs three anomalies, or two SentEval sources.")
        return
    plans = [(spec, sources, task) for sources, task in mixes for spec in specs]
    probes = study.fit(
        "joint transfer",
        [(spec, _mixed(sources, data.transfer_size, spec.seed)) for spec, sources, _ in plans],
    )
    singles = {(f.spec, f.source.name): f for f in single_source_probes(study, specs)}
    correct: dict[tuple[ProbeSpec, str, str], np.ndarray] = {}
    accuracies = defaultdict(list)
    for spec, sources, task in plans:
        for source in sources:
            right = correct[spec, source.name, task.name] = singles[spec, source.name].correct(
                task.test
            )
            accuracies[spec.layer, spec.pooling, source.name, task.name].append(right.mean())

    for (spec, sources, task), fitted in zip(plans, probes, strict=True):
        key = fitted.key("joint_transfer", task.name)
        joint = study.test(key, fitted, task.test)
        # As in the paper, the best single source is picked on the test split. It is picked once
        # for all seeds, so that their changes can be averaged.
        best = max(
            (source.name for source in sources),
            key=lambda name: fmean(accuracies[spec.layer, spec.pooling, name, task.name]),
        )
        change = joint.astype(int) - correct[spec, best, task.name]
        key = replace(key, versus=best, metric="accuracy_change")
        study.log.add_change(key, change, task.test.groups)


def _mixed(sources: Sequence[Pairs], size: int, seed: int) -> Pairs:
    """Equal shares, as far as each source has them, of training and of validation rows."""
    sources = [source.balanced for source in sources]
    train, left = [], size
    for index, source in enumerate(sorted(sources, key=lambda source: len(source.train))):
        train.append(source.train.sample(left // (len(sources) - index), seed, source.name))
        left -= len(train[-1])
    fewest = min(len(source.validation) for source in sources)
    validation = [source.validation.sample(fewest, seed, source.name) for source in sources]
    name = "+".join(source.name for source in sources)
    return Pairs.joined(name, [*train, *validation])


ANALYSIS = Analysis(run, needs=Need.VECTORS, optional=Need.EXTERNAL, group="default")
