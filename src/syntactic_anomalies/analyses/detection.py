"""Detection: each task's own probe, trained on all of its training data."""

from collections.abc import Sequence

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.study import ProbeSpec, Study


def run(study: Study, specs: Sequence[ProbeSpec]) -> None:
    probes = study.detectors(specs)
    study.test_own_tasks("detection", probes)
    if len({(spec.layer, spec.pooling) for spec in specs}) > 1:
        for fitted in probes:
            key = fitted.key("detection", fitted.source.name, metric="validation_accuracy")
            pairs = fitted.source.validation
            study.log.add_mean(key, fitted.correct(pairs), pairs.groups)


ANALYSIS = Analysis(run, needs=Need.EVERY_LAYER, group="default")
