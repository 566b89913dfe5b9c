import ast

import evaluate
import numpy as np
import pytest
from sklearn import metrics
from support import ROOT

import syntactic_anomalies as sa
from syntactic_anomalies.scoring.nli import LABELS


@pytest.fixture(scope="module")
def metric():
    return evaluate.load(sa.metric_path("nli_stress"))


def test_figures_match_scikit_learn(metric):
    truth, guess = np.random.default_rng(0).integers(3, size=(2, 101))
    found = metric.compute(predictions=[LABELS[y].upper() for y in guess], references=truth)
    matrix = metrics.confusion_matrix(truth, guess)
    errors = matrix - np.diag(matrix.diagonal())
    assert [list(row.values()) for row in found.pop("confusion").values()] == matrix.tolist()
    assert found == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(truth, guess),
            "false_neutral_share": errors[:, 1].sum() / errors.sum(),
            "false_entailment_share": errors[:, 0].sum() / errors.sum(),
        }
    )


def test_rows_added_one_by_one_and_a_two_way_model(metric):
    for prediction, reference in (("not_entailment", 1), ("not_entailment", 2), (0, 0)):
        metric.add(prediction=prediction, reference=reference)
    found = metric.compute()
    assert (found["accuracy"], found["false_entailment_share"]) == (1, None)


def test_the_paired_drop():
    found = evaluate.load(sa.metric_path("nli_stress"), "paired").compute(
        predictions=[1, 1, 1, 2], references=[0, 0, 1, 2], original_predictions=[0, 0, 2, 2]
    )
    assert (found["original_accuracy"], found["accuracy_drop"]) == (0.75, 0.25)


@pytest.mark.parametrize(
    ("predictions", "references", "cause"),
    [
        ([0.9, 0.2], [0, 1], "Item 0 of the predictions"),
        ([[0.1, 0.8, 0.1]], [1], "argmax"),
        ([0, 1], [0, -1], "Item 1 of the references"),
        (["LABEL_0"], [0], "label's name"),
        ([0, 1], [0], "[Mm]ismatch|lengths differ"),
        ([], [], "empty"),
    ],
)
def test_what_could_be_misread_is_refused(predictions, references, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate.load(sa.metric_path("nli_stress")).compute(
            predictions=predictions, references=references
        )


def test_the_metric_needs_only_its_scoring_modules():
    def ours(path):
        imports = (
            n for n in ast.walk(ast.parse(path.read_text())) if isinstance(n, ast.ImportFrom)
        )
        return [n.module for n in imports if n.module.startswith("syntactic_anomalies")]

    carried = ours(ROOT / "metrics/nli_stress/nli_stress.py")
    assert carried == [f"syntactic_anomalies.scoring.{name}" for name in ("nli", "undefined")]
    assert not any(ours(ROOT / "src" / f"{name.replace('.', '/')}.py") for name in carried)


def test_true_and_false_are_no_labels():
    with pytest.raises(ValueError, match="not_entailment"):
        evaluate.load(sa.metric_path("nli_stress")).compute(predictions=[True], references=[0])


def test_zero_division_fills_the_shares_that_a_model_can_have(metric):
    found = metric.compute(predictions=[0, 1], references=[0, 1], zero_division=0)
    assert found["false_neutral_share"] == found["false_entailment_share"] == 0
    two_way = metric.compute(predictions=["not_entailment"], references=[1], zero_division=1)
    assert two_way["false_entailment_share"] == 1 and two_way["false_neutral_share"] is None
