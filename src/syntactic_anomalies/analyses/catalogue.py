"""The analyses on offer."""

from syntactic_anomalies.analyses import (
    comparisons,
    controls,
    detection,
    false_positives,
    general,
    localization,
    preference,
    surface_baseline,
    surprisal,
    transfer,
)
from syntactic_anomalies.analyses.analysis import Analysis

# Those of one stage run in this order.
ANALYSES: dict[str, Analysis] = {
    "detection": detection.DETECTION,
    "general": general.ANALYSIS,
    "transfer": transfer.TRANSFER,
    "joint_transfer": transfer.JOINT_TRANSFER,
    "content_only": detection.CONTENT_ONLY,
    "false_positives": false_positives.ANALYSIS,
    "test_set": transfer.TEST_SET,
    "language_transfer": transfer.LANGUAGE_TRANSFER,
    "localization": localization.ANALYSIS,
    "permuted_labels": controls.PERMUTED_LABELS,
    "description_length": controls.DESCRIPTION_LENGTH,
    "surprisal": surprisal.ANALYSIS,
    "preference": preference.ANALYSIS,
    "random_weights": controls.RANDOM_WEIGHTS,
    "surface_baseline": surface_baseline.ANALYSIS,
    "comparison": comparisons.MODELS,
    "control_comparison": comparisons.CONTROLS,
    "task_comparison": comparisons.TASKS,
    "general_comparison": comparisons.OWN_PROBES,
}
