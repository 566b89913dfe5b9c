"""Probes on pairs that they were not trained on: other anomalies, test sets and languages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.mixing import mixed
from syntactic_anomalies.analyses.study import FittedProbe, ProbeSpec, Study, chance
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.encoders.families import FAMILIES
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.manifest import Claim
from syntactic_anomalies.results.samples import Quotient
from syntactic_anomalies.scoring.detection import transfer_rate
from syntactic_anomalies.scoring.estimators import mean


def _single_source_probes(study: Study, specs: Sequence[ProbeSpec]) -> list[FittedProbe]:
    """Sources are balanced, or a probe would carry its commoner label over to every target."""
    data = study.data
    plans = [
        (spec, source.balanced.sample_train(data.transfer_size, spec.seed))
        for spec in specs
        for source in [*data.tasks, *data.external]
    ]
    return study.fit("transfer", plans)


def _transfer(study: Study, specs: Sequence[ProbeSpec]) -> None:
    """Transfer: train on one source and test on every anomaly, at one training size."""
    probes = _single_source_probes(study, specs)
    cells = [(fitted, task) for fitted in probes for task in study.data.tasks]
    correct = {
        (fitted.spec, fitted.source.name, task.name): study.test(
            fitted.key("transfer", task.name), fitted, task.test
        )
        for fitted, task in cells
    }
    for fitted, task in cells:
        key = fitted.key("transfer", task.name, metric="transfer_rate")
        right = correct[fitted.spec, fitted.source.name, task.name]
        own_right = correct[fitted.spec, task.name, task.name]
        if transfer_rate(right, own_right, task.test.labels) is None:
            study.log.add_undefined(key)
        else:
            guessed = np.asarray(chance(task.test).values, np.float64)
            above, below = (mean(rows - guessed, task.test.groups) for rows in (right, own_right))
            study.log.add(key, Quotient(above, below, len(right)))
    for task in study.data.tasks:
        if (size := len(task.balanced.train)) < study.data.transfer_size:
            remark(
                f"{task.name} has only {size:,} training rows, where the other "
                f"anomalies have {study.data.transfer_size:,} in transfer."
            )


TRANSFER = Analysis(
    _transfer,
    needs=Need.VECTORS,
    optional=Need.EXTERNAL,
    group="default",
    claims=[Claim(analysis="transfer", metric="accuracy", against="majority", only="other_tasks")],
)


def _joint_transfer(study: Study, specs: Sequence[ProbeSpec]) -> None:
    """Joint transfer: train on several other sources at once, at the size of a single one."""
    data = study.data
    mixes: list[tuple[list[Pairs], Pairs]] = []
    for task in data.core_tasks:
        mixes.append(([other for other in data.core_tasks if other is not task], task))
        mixes.append(([source for source in data.external if source.name in data.senteval], task))
    mixes = [(sources, task) for sources, task in mixes if len(sources) > 1]
    if not mixes:
        remark(
            "There is no joint transfer, which needs three anomalies or two SentEval sources. "
            "Beside the paper's anomalies, others do not count."
        )
        return
    plans = [(spec, sources, task) for sources, task in mixes for spec in specs]
    probes = study.fit(
        "joint transfer",
        [(spec, mixed(sources, data.transfer_size, spec.seed)) for spec, sources, _ in plans],
    )
    singles = {(f.spec, f.source.name): f for f in _single_source_probes(study, specs)}
    accuracies = defaultdict(list)
    for spec, sources, task in plans:
        for source in sources:
            right = singles[spec, source.name].correct(task.validation)
            accuracies[spec.layer, spec.pooling, source.name, task.name].append(right.mean())

    for (spec, sources, task), fitted in zip(plans, probes, strict=True):
        key = fitted.key("joint_transfer", task.name)
        joint = study.test(key, fitted, task.test)
        # The paper picks the best single source on the test split, which favours it. Here it is
        # picked on validation, and once for all seeds, so that their changes can be averaged.
        best = max(
            (source.name for source in sources),
            key=lambda name: fmean(accuracies[spec.layer, spec.pooling, name, task.name]),
        )
        change = joint.astype(int) - singles[spec, best].correct(task.test)
        key = replace(key, versus=best, metric="accuracy_change")
        study.log.add_change(key, change, task.test.groups)


JOINT_TRANSFER = Analysis(
    _joint_transfer, needs=Need.VECTORS, optional=Need.EXTERNAL, group="default"
)


def _test_set(study: Study, specs: Sequence[ProbeSpec]) -> None:
    """Does a probe find anomalies in other people's pairs? Each probe on each `--test`."""
    for fitted in study.detectors(specs):
        for pairs in study.data.test_sets:
            study.test(fitted.key("test_set", pairs.name), fitted, pairs)


TEST_SET = Analysis(
    _test_set,
    needs=Need.VECTORS | Need.TEST_SETS,
    group="test",
    claims=[Claim(analysis="test_set", metric="accuracy", against="half")],
)


def _language_transfer(study: Study, specs: Sequence[ProbeSpec]) -> None:
    """Does a probe trained in one language fire in another? Each language in turn, on all."""
    if study.model.ref.family in FAMILIES:
        return  # These know one language.
    for versions in study.data.by_language:
        sources = [pairs.balanced for pairs in versions if len(pairs.train)]
        plans = [(spec, source) for spec in specs for source in sources]
        for fitted in study.fit("transfer between languages", plans):
            for target in versions:
                study.test(fitted.key("language_transfer", target.name), fitted, target.test)


LANGUAGE_TRANSFER = Analysis(
    _language_transfer,
    needs=Need.VECTORS | Need.LANGUAGES,
    group="languages",
    claims=[Claim(analysis="language_transfer", metric="accuracy", against="half")],
)
