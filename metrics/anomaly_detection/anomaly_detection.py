"""Anomaly detection and transfer figures, for `evaluate.load`."""

import datasets
import evaluate

from syntactic_anomalies.scoring.detection import (
    auc,
    binary_labels,
    checked_scores,
    detection_metrics,
    pair_accuracy,
    transfer_metrics,
)
from syntactic_anomalies.scoring.undefined import fill_undefined

_DESCRIPTION = """\
How well predictions tell perturbed sentences (1) from normal ones (0), and, in the config
`transfer`, how much of that carries over from one anomaly to another.
"""

_INPUTS = """
Args:
    predictions: 0 (normal) or 1 (perturbed) for each sentence. Not probabilities, except in the
        configs `scores` and `pairs`, which take any number that is higher if it is perturbed.
    references: the true labels.
    source: config `transfer` only: the task that each prediction's probe was trained on.
    target: config `transfer` only: the task that each sentence comes from.
    pair_id: config `pairs` only: an id that the two halves of a pair share.
    zero_division: what an undefined figure becomes, as in scikit-learn: 0, 1, NaN, or "warn" for
        0 and a warning. By default it stays None.
Returns:
    accuracy, detection_rate, false_positive_rate, precision, f1 and matthews_correlation, each
    None where undefined. `transfer` gives them as result[source][target], with transfer_rate.
    `scores` gives auc, and `pairs` gives pair_accuracy and auc.
"""

_CONFIGS = ("default", "transfer", "scores", "pairs")


def _id_text(value):
    """An id may be a number, also in a tensor."""
    return None if value is None else str(value.item() if hasattr(value, "item") else value)


class AnomalyDetection(evaluate.Metric):
    def __init__(self, *args, **kwargs):
        # On disk, runs at the same time would collide on one cache file.
        if kwargs.get("num_process", 1) == 1:
            kwargs["keep_in_memory"] = True
        super().__init__(*args, **kwargs)

    def _info(self):
        if self.config_name not in _CONFIGS:
            raise ValueError(f"Unknown config {self.config_name!r}. Use one of {_CONFIGS}.")
        # An integer column would silently turn a probability of 0.9 into 0.
        columns = dict.fromkeys(["predictions", "references"], datasets.Value("float64"))
        if self.config_name == "transfer":
            columns |= dict.fromkeys(["source", "target"], datasets.Value("string"))
        if self.config_name == "pairs":
            columns["pair_id"] = datasets.Value("string")
        return evaluate.MetricInfo(
            description=_DESCRIPTION,
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features(columns),
        )

    def add_batch(self, *, predictions=None, references=None, **tasks):
        """Check a batch, and keep it for `compute`."""
        if tasks.get("pair_id") is not None:
            tasks["pair_id"] = list(map(_id_text, tasks["pair_id"]))
        if self.config_name in ("scores", "pairs"):
            predictions = checked_scores(predictions)
        else:
            predictions = binary_labels(predictions, "predictions").astype(float)
        super().add_batch(
            predictions=predictions,
            references=binary_labels(references, "references").astype(float),
            **tasks,
        )

    def add(self, *, prediction=None, reference=None, **tasks):
        """Keep one row for `compute`."""
        if "pair_id" in tasks:
            tasks["pair_id"] = _id_text(tasks["pair_id"])
        super().add(prediction=prediction, reference=reference, **tasks)

    def _compute(self, predictions, references, zero_division=None, **tasks):
        return fill_undefined(self._figures(predictions, references, tasks), zero_division)

    def _figures(self, predictions, references, tasks):
        if self.config_name == "transfer":
            return transfer_metrics(predictions, references, **tasks)
        if self.config_name == "pairs":
            ranked = pair_accuracy(predictions, references, **tasks)
            return {"pair_accuracy": ranked, "auc": auc(predictions, references)}
        if tasks:
            raise ValueError(
                f"{', '.join(tasks)}: only the configs 'transfer' and 'pairs' take more inputs."
            )
        if self.config_name == "scores":
            return {"auc": auc(predictions, references)}
        return detection_metrics(predictions, references)
