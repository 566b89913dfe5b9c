"""The same architecture with random weights, to show how much of detection needs training."""

from collections.abc import Sequence

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.study import ProbeSpec, Study


def run(study: Study, specs: Sequence[ProbeSpec]) -> None:
    study.test_own_tasks("random_weights", study.detectors(specs, "random weights"))


ANALYSIS = Analysis(run, needs=Need.UNTRAINED_VECTORS, group="controls")
