"""The analyses on offer."""

from importlib import import_module

from syntactic_anomalies.analyses.analysis import Analysis

# Each is a file of this package that declares ANALYSIS. They run in this order.
_NAMES = (
    "detection",
    "transfer",
    "joint_transfer",
    "content_only",
    "false_positives",
    "test_set",
    "language_transfer",
    "localization",
    "permuted_labels",
    "description_length",
    "surprisal",
    "preference",
    "random_weights",
    "surface_baseline",
    "comparison",
)
ANALYSES: dict[str, Analysis] = {
    name: import_module(f"{__package__}.{name}").ANALYSIS for name in _NAMES
}
