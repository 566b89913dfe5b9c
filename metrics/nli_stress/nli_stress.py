"""Accuracy, paired drop and error shares on an NLI stress test, for `evaluate.load`."""

import datasets
import evaluate

from syntactic_anomalies.scoring.nli import label_names, stress_metrics
from syntactic_anomalies.scoring.undefined import fill_undefined

_DESCRIPTION = """\
How a natural language inference model does on one stress test (Naik et al. 2018), where its errors
go, and, in the config `paired`, how much accuracy the edit cost it.
"""

_INPUTS = """
Args:
    predictions: label names, or 0 (entailment), 1 (neutral) and 2 (contradiction). Many models
        number their labels otherwise, so names are safer. A two-way model says not_entailment.
    references: the true labels, in either form.
    original_predictions: config `paired` only: the predictions for the same rows before the edit.
    zero_division: what an undefined figure becomes, as in scikit-learn: 0, 1, NaN, or "warn" for
        0 and a warning. By default it stays None.
Returns:
    accuracy, false_neutral_share, false_entailment_share (each None where undefined) and
    confusion. `paired` adds original_accuracy and accuracy_drop.
"""

_COLUMNS = {
    "default": ("predictions", "references"),
    "paired": ("predictions", "references", "original_predictions"),
}


class NliStress(evaluate.Metric):
    def __init__(self, *args, **kwargs):
        # On disk, runs at the same time would collide on one cache file.
        if kwargs.get("num_process", 1) == 1:
            kwargs["keep_in_memory"] = True
        super().__init__(*args, **kwargs)

    def _info(self):
        if self.config_name not in _COLUMNS:
            raise ValueError(f"Unknown config {self.config_name!r}. Use 'default' or 'paired'.")
        columns = dict.fromkeys(_COLUMNS[self.config_name], datasets.Value("string"))
        return evaluate.MetricInfo(
            description=_DESCRIPTION,
            citation="",
            inputs_description=_INPUTS,
            features=datasets.Features(columns),
        )

    def add(self, *, prediction=None, reference=None, **original):
        """Check one row, and keep it for `compute`."""
        columns = {name: [value] for name, value in original.items()}
        self.add_batch(predictions=[prediction], references=[reference], **columns)

    def add_batch(self, *, predictions=None, references=None, **original):
        """Check a batch of labels, and keep it for `compute`."""
        columns = {"predictions": predictions, "references": references, **original}
        super().add_batch(**{name: label_names(cells, name) for name, cells in columns.items()})

    def _compute(self, predictions, references, zero_division=None, **original):
        if original and self.config_name != "paired":
            raise ValueError(f"{', '.join(original)}: only the config 'paired' takes more inputs.")
        figures = stress_metrics(predictions, references, **original)
        # A two-way model cannot answer "neutral", so no number stands for that share.
        is_two_way = "neutral" not in figures["confusion"]["neutral"]
        fillable = {
            k: v for k, v in figures.items() if k != "false_neutral_share" or not is_two_way
        }
        return figures | fill_undefined(fillable, zero_division)
