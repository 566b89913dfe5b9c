import evaluate
import pytest
import transformers
from support import SENTENCES

import syntactic_anomalies as sa


@pytest.mark.parametrize(("name", "classes"), [("anomaly_detection", 2), ("nli_stress", 3)])
def test_a_metric_serves_as_compute_metrics(tiny_model, tmp_path, name, classes):
    metric = evaluate.load(sa.metric_path(name))
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model())
    rows = [{**tokenizer(text), "label": n % classes} for n, text in enumerate(SENTENCES[:12])]
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        tiny_model(), num_labels=classes
    )
    # It always answers 0, so some metrics are undefined. The Trainer must log them anyway.
    model.classifier.bias.data[0] = 100
    trainer = transformers.Trainer(
        model,
        transformers.TrainingArguments(
            tmp_path, num_train_epochs=1, eval_strategy="epoch", metric_for_best_model="accuracy"
        ),
        train_dataset=rows,
        eval_dataset=rows,
        processing_class=tokenizer,
        compute_metrics=lambda output: metric.compute(
            predictions=output.predictions.argmax(-1), references=output.label_ids
        ),
    )
    trainer.train()
    assert trainer.state.best_metric == pytest.approx(1 / classes)
