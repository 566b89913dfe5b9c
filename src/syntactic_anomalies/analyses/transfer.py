"""Transfer: train on one source and test on every anomaly, at one training size."""

from collections.abc import Sequence

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.study import FittedProbe, ProbeSpec, Study
from syntactic_anomalies.scoring.detection import transfer_rate
from syntactic_anomalies.scoring.replicates import transfer_rate_replicates


def single_source_probes(study: Study, specs: Sequence[ProbeSpec]) -> list[FittedProbe]:
    """Sources are balanced, or a probe would carry its commoner label over to every target."""
    data = study.data
    plans = [
        (spec, source.balanced.sample_train(data.transfer_size, spec.seed))
        for spec in specs
        for source in [*data.tasks, *data.external]
    ]
    return study.fit("transfer", plans)


def run(study: Study, specs: Sequence[ProbeSpec]) -> None:
    probes = single_source_probes(study, specs)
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
        if (rate := transfer_rate(right, own_right, task.test.labels)) is None:
            study.log.add_undefined(key)
        else:
            replicates = transfer_rate_replicates(right, own_right, task.test.groups)
            study.log.add_statistic(key, rate, replicates, n=len(right))
    for task in study.data.tasks:
        if (size := len(task.balanced.train)) < study.data.transfer_size:
            study.log.note(
                f"{task.name} has only {size:,} training rows, where the other "
                f"anomalies have {study.data.transfer_size:,} in transfer."
            )


ANALYSIS = Analysis(run, needs=Need.VECTORS, optional=Need.EXTERNAL, group="default")
