"""Is one encoder better? A paired test of each two, on their detection predictions."""

from collections.abc import Sequence

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.results.comparisons import compare_encoders


def run(study: Study, _: Sequence[ProbeSpec]) -> None:
    compare_encoders(study.detections, study.log)


ANALYSIS = Analysis(run, needs=Need.PREDICTIONS, group="default")
