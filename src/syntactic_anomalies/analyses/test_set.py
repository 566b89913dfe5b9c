"""Does a probe find anomalies in other people's pairs? Each detection probe on each `--test`."""

from collections.abc import Sequence

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.study import ProbeSpec, Study


def run(study: Study, specs: Sequence[ProbeSpec]) -> None:
    for fitted in study.detectors(specs):
        for pairs in study.data.test_sets:
            study.test(fitted.key("test_set", pairs.name), fitted, pairs)


ANALYSIS = Analysis(run, needs=Need.VECTORS | Need.TEST_SETS, group="test")
