import re
from pathlib import Path

import evaluate
import pytest
import transformers
from support import SENTENCES

import syntactic_anomalies as sa


@pytest.mark.parametrize(
    ("name", "labels", "golds", "best"),
    [
        ("anomaly_detection", ["normal", "perturbed"], 2, "precision"),
        ("nli_stress", ["neutral", "entailment", "contradiction"], 1, "false_neutral_share"),
    ],
)
def test_the_cards_example_serves_a_trainer(tiny_model, tmp_path, name, labels, golds, best):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model())
    rows = [{**tokenizer(text), "label": n % golds} for n, text in enumerate(SENTENCES[:12])]
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        tiny_model(), id2label=dict(enumerate(labels))
    )
    # It always answers 0, so the figure that picks the best model is undefined.
    model.classifier.bias.data[0] = 100
    card = Path(sa.metric_path(name), "README.md").read_text(encoding="utf-8")
    example = {"metric": evaluate.load(sa.metric_path(name)), "model": model}
    exec(re.search(r"def compute_metrics.*?(?=```)", card, re.S)[0], example)
    trainer = transformers.Trainer(
        model,
        transformers.TrainingArguments(
            tmp_path, num_train_epochs=2, eval_strategy="epoch", metric_for_best_model=best
        ),
        train_dataset=rows,
        eval_dataset=rows,
        processing_class=tokenizer,
        compute_metrics=example["compute_metrics"],
    )
    trainer.train()
    assert trainer.state.best_metric == 0
    assert trainer.evaluate()["eval_accuracy"] == 1 / golds
