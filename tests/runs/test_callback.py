"""`ProbeCallback` in a real `transformers.Trainer`."""

import copy
import random

import numpy as np
import peft
import pytest
import torch
import transformers
from architectures import save_language_model
from support import SENTENCES, result_rows

import syntactic_anomalies as sa

pytestmark = pytest.mark.filterwarnings("ignore:This is demo data", "ignore:.*(pin_memory|fan_in)")


class Logger(transformers.TrainerCallback):
    """Stands first among the callbacks, as TensorBoard's and the other integrations do."""

    def __init__(self):
        self.seen = {}

    def on_log(self, args, state, control, logs, **context):
        self.seen.setdefault(state.global_step, {}).update(logs)


def trainer_of(folder, *callbacks, masked=False, lora=False, **arguments):
    kind = ("bert", "AutoModelForMaskedLM") if masked else ("gpt2", "AutoModelForCausalLM")
    model, tokenizer = save_language_model(
        kind[0], folder / "start", kind[1], max_position_embeddings=256
    )
    model = type(model).from_pretrained(folder / "start")
    if lora:
        model = peft.get_peft_model(model, peft.LoraConfig(task_type="CAUSAL_LM", lora_dropout=0.1))
    rows = [{"input_ids": ids} for ids in tokenizer(SENTENCES[:24]).input_ids]
    collate = transformers.DataCollatorForLanguageModeling(tokenizer, mlm=masked)

    def noisy(batch):
        """Draws from every generator, so that any draw of ours would change the training."""
        return collate(batch[: 1 + int(2 * random.random() + 2 * np.random.rand())])

    settings = {"max_steps": 4, "eval_strategy": "steps", "eval_steps": 2, "save_steps": 2}
    settings |= {"learning_rate": 0.01, "logging_steps": 1, "use_cpu": True, "disable_tqdm": True}
    return transformers.Trainer(
        model,
        transformers.TrainingArguments(folder / "run", **settings | arguments),
        noisy,
        train_dataset=rows,
        eval_dataset=rows[:8],
        processing_class=tokenizer,
        callbacks=[Logger(), *callbacks],
    )


def logged(trainer):
    return next(c for c in trainer.callback_handler.callbacks if isinstance(c, Logger)).seen


@pytest.mark.parametrize(
    "setup",
    [
        {"lora": True},
        *(pytest.param(s, marks=pytest.mark.slow) for s in ({}, {"masked": True, "bf16": True})),
    ],
)
@pytest.mark.slow
def test_training_is_bit_for_bit_the_same_and_the_figures_are_the_checkpoints(
    dataset, tmp_path, no_report, setup
):
    options = {"data": dataset, "config": "verb_ob", "layers": [1, 3]}
    plain = trainer_of(tmp_path / "plain", **setup)
    plain.train()
    after = random.getstate(), np.random.get_state()[2], torch.get_rng_state().tolist()
    probed = trainer_of(tmp_path, sa.ProbeCallback(**options), **setup)
    probed.train()
    assert (random.getstate(), np.random.get_state()[2], torch.get_rng_state().tolist()) == after
    torch.testing.assert_close(probed.model.state_dict(), plain.model.state_dict(), atol=0, rtol=0)

    options |= {"probe": "logreg", "preference": True, "out": tmp_path / "out"}
    out = sa.probe(checkpoints=tmp_path / "run", **options)
    for step in (2, 4):
        seen = logged(probed)[step]
        assert seen["loss"] == logged(plain)[step]["loss"]
        for metric in ("accuracy", "pair_accuracy"):
            rows = result_rows(out, step=step, analysis="detection", metric=metric)
            assert [seen[f"eval_verb_ob_layer{n}_{metric}"] for n in (1, 3)] == [
                r["value"] for r in rows
            ]
        (own,) = result_rows(out, step=step, analysis="preference", metric="pair_accuracy")
        assert seen["eval_verb_ob_preference"] == own["value"]


def test_the_figures_are_metrics_and_each_evaluation_measures_once(dataset, tmp_path):
    callback = sa.ProbeCallback(dataset, config="verb_ob", preference=False)
    best = {"metric_for_best_model": "verb_ob_pair_accuracy", "load_best_model_at_end": True}
    trainer = trainer_of(tmp_path, callback, **best)
    trainer.eval_dataset = {"one": trainer.eval_dataset, "other": trainer.eval_dataset}
    trainer.train()
    entries = [e for e in trainer.state.log_history if "eval_verb_ob_accuracy" in e]
    assert [entry["step"] for entry in entries] == [2, 4]
    assert trainer.state.best_metric == max(e["eval_verb_ob_pair_accuracy"] for e in entries)
    assert "eval_verb_ob_preference" not in entries[0]
    # Other weights at the same step.
    for weight in trainer.model.parameters():
        weight.data.zero_()
    again = trainer.evaluate(trainer.eval_dataset["one"], metric_key_prefix="test")
    assert again["eval_verb_ob_pair_accuracy"] == 0.5 != trainer.state.best_metric


def test_a_mistake_stops_the_start_but_never_the_training(dataset, tmp_path):
    trainer = trainer_of(tmp_path, sa.ProbeCallback(dataset, config="verb_ob", layers=[7]))
    start = copy.deepcopy(trainer.model.state_dict())
    with pytest.raises(sa.InputError, match="does not fit"):
        trainer.train()
    torch.testing.assert_close(trainer.model.state_dict(), start)
    trainer.callback_handler.processing_class = None
    with pytest.raises(sa.InputError, match="needs the tokenizer"):
        trainer.train()

    callback = sa.ProbeCallback(dataset, config="verb_ob")
    best = {"metric_for_best_model": "verb_ob_accuracy"}
    diverging = trainer_of(tmp_path, callback, learning_rate=1e30, **best)
    with pytest.warns(UserWarning, match="no figures for step 4.*NaN"):
        diverging.train()
    assert diverging.state.global_step == 4


def test_two_callbacks_never_share_a_key_for_different_figures(dataset, tmp_path):
    def callbacks(**second):
        options = {"data": dataset, "config": "verb_ob"}
        return sa.ProbeCallback(layers=[1], **options), sa.ProbeCallback(**options, **second)

    with pytest.raises(sa.InputError, match=r"both log eval_verb_ob_accuracy.*name="):
        trainer_of(tmp_path, *callbacks()).train()
    with pytest.raises(sa.InputError, match="both log"):
        trainer_of(tmp_path, *callbacks()).evaluate()
    figures = trainer_of(tmp_path, *callbacks(name="last")).evaluate()
    alone = trainer_of(tmp_path, callbacks()[0]).evaluate()
    assert figures["eval_verb_ob_accuracy"] == alone["eval_verb_ob_accuracy"]
    assert figures["eval_last_verb_ob_preference"] == alone["eval_verb_ob_preference"]


def test_early_stopping_sees_the_figures_though_it_is_listed_first(dataset, tmp_path):
    stopping = transformers.EarlyStoppingCallback(1)
    callback = sa.ProbeCallback(dataset, config="verb_ob", preference=False)
    best = {"metric_for_best_model": "verb_ob_pair_accuracy", "load_best_model_at_end": True}
    trainer = trainer_of(tmp_path, stopping, callback, learning_rate=0, max_steps=20, **best)
    trainer.train()
    assert trainer.state.global_step == 4
