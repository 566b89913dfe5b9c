"""Train a small causal language model from scratch, and probe it as it learns.

Copy this script and change it. The defaults take about half an hour on two CPU cores.

    python trainer/train_small_lm.py --corpus nyu-mll/multi_nli --data pairs --out small_lm
    syntactic-anomalies probe --checkpoints small_lm --data pairs --probe logreg --preference
"""

import re
from pathlib import Path
from typing import Annotated

import datasets
import tokenizers
import transformers
import typer
from typer import Option

import syntactic_anomalies as sa

START, MOST_TOKENS = "<s>", 48


def words(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))


def training_text(corpus: str, data: str) -> list[str]:
    """The distinct premises and hypotheses, less any that holds a sentence of the pairs."""
    if Path(corpus).is_file():
        rows = datasets.load_dataset("json", data_files=corpus, split="train")
    else:
        rows = datasets.load_dataset(corpus, split="train")
    probed = {
        words(sentence)
        for name in datasets.get_dataset_config_names(data)
        for split in datasets.load_dataset(data, name).values()
        for sentence in split["sentence"]
    }
    texts = sorted({text.strip() for column in ("premise", "hypothesis") for text in rows[column]})
    parts = ((text, [text, *re.split(r"(?<=[.?!])\s", text)]) for text in texts if text)
    return [text for text, sentences in parts if probed.isdisjoint(map(words, sentences))]


def train_tokenizer(texts: list[str], size: int) -> transformers.PreTrainedTokenizerFast:
    bpe = tokenizers.ByteLevelBPETokenizer()
    bpe.train_from_iterator(texts, size, special_tokens=[START, "<pad>"], show_progress=False)
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=bpe._tokenizer, bos_token=START, pad_token="<pad>"
    )


class EarlyCheckpoints(transformers.TrainerCallback):
    """Most changes come early, so also evaluate and save at steps 1, 2, 4 and so on."""

    def on_step_end(self, args, state, control, **context):
        if state.global_step < args.save_steps and state.global_step.bit_count() == 1:
            control.should_evaluate = control.should_save = True


def main(
    corpus: Annotated[str, Option(help="MultiNLI's Hub id, or its train.jsonl.")],
    data: Annotated[str, Option(help="The pairs to probe with.")] = "syntactic_anomalies",
    out: Annotated[str, Option(help="Where the checkpoints go.")] = "small_lm",
    steps: int = 3000,
    every: Annotated[int, Option(help="Steps between checkpoints.")] = 250,
    layers: int = 4,
    width: int = 256,
    vocabulary: int = 4096,
) -> None:
    # 1. Text and tokenizer. A sentence follows the start token, as it does when it is scored.
    texts = training_text(corpus, data)
    tokenizer = train_tokenizer(texts, vocabulary)
    ids = tokenizer([START + text for text in texts], truncation=True, max_length=MOST_TOKENS)
    rows = datasets.Dataset.from_dict({"input_ids": ids["input_ids"]})
    rows = rows.train_test_split(test_size=min(1000, len(rows) // 10), seed=0)

    # 2. A model of Pythia's architecture.
    transformers.set_seed(0)
    config = transformers.GPTNeoXConfig(
        vocab_size=len(tokenizer),
        hidden_size=width,
        intermediate_size=4 * width,
        num_hidden_layers=layers,
        num_attention_heads=4,
        max_position_embeddings=256,
        tie_word_embeddings=True,
        bos_token_id=tokenizer.bos_token_id,
        pad_token_id=tokenizer.pad_token_id,
        eos_token_id=None,
    )
    model = transformers.GPTNeoXForCausalLM(config)
    tokens = sum(map(len, rows["train"]["input_ids"]))
    print(f"{model.num_parameters():,} weights, {len(rows['train']):,} texts, {tokens:,} tokens")

    # 3. Train. The callback's figures go wherever `report_to` sends the loss.
    arguments = transformers.TrainingArguments(
        out,
        max_steps=steps,
        per_device_train_batch_size=64,
        per_device_eval_batch_size=64,
        train_sampling_strategy="group_by_length",
        learning_rate=2e-3,
        warmup_steps=steps // 20,
        weight_decay=0.1,
        eval_on_start=True,
        eval_strategy="steps",
        eval_steps=every,
        save_steps=every,
        logging_steps=every,
        save_only_model=True,
        dataloader_pin_memory=False,
    )
    trainer = transformers.Trainer(
        model,
        arguments,
        transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False),
        train_dataset=rows["train"],
        eval_dataset=rows["test"],
        processing_class=tokenizer,
        callbacks=[sa.ProbeCallback(data), EarlyCheckpoints()],
    )
    trainer.save_model(f"{out}/checkpoint-0")
    trainer.train()


if __name__ == "__main__":
    typer.run(main)
