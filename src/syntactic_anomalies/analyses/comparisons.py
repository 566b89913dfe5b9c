"""One figure against another, from the predictions of the whole run."""

from collections.abc import Sequence

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.results.comparisons import compare, compare_encoders
from syntactic_anomalies.results.manifest import has_one_seed
from syntactic_anomalies.results.measurements import (
    CONTROL_COMPARISON,
    GENERAL_COMPARISON,
    TASK_COMPARISON,
)


def _between_models(study: Study, _: Sequence[ProbeSpec]) -> None:
    """Is one encoder better? A paired test of each two, at their deepest and chosen layers."""
    compare_encoders(study.detections, study.log)
    compare(study.results, ["comparison"], study.log)
    if len(study.detections) > 1 and has_one_seed(study.results.manifest):
        remark(
            "Each probe was trained from one seed, so a p-value between encoders is only about "
            "these very probes. To compare the encoders, use --seeds 5 or --probe logreg."
        )


def _against_controls(study: Study, _: Sequence[ProbeSpec]) -> None:
    """Is the encoder better than each control, at each task's chosen layer?"""
    compare(study.results, [CONTROL_COMPARISON], study.log)


def _between_tasks(study: Study, _: Sequence[ProbeSpec]) -> None:
    """Is one anomaly easier than another?"""
    compare(study.results, [TASK_COMPARISON], study.log)


def _against_own_probes(study: Study, _: Sequence[ProbeSpec]) -> None:
    """Is the general probe worse than each task's own?"""
    compare(study.results, [GENERAL_COMPARISON], study.log)


MODELS = Analysis(_between_models, needs=Need.PREDICTIONS, group="default")
CONTROLS = Analysis(_against_controls, needs=Need.PREDICTIONS, group="controls")
TASKS = Analysis(_between_tasks, needs=Need.PREDICTIONS, group="default")
OWN_PROBES = Analysis(_against_own_probes, needs=Need.PREDICTIONS, group="default")
