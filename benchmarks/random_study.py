"""A model and pairs of the paper's size, made from nothing."""

import csv
from itertools import islice, product
from string import ascii_lowercase

import numpy as np
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import PAPER_ANOMALIES

SPECIAL = {"bos": "<s>", "pad": "<pad>", "eos": "</s>", "unk": "<unk>", "mask": "<mask>"}
_MARKERS = 20


def save_random_model(folder, layers, width, vocabulary):
    """RoBERTa's architecture, with a token for each word. Returns the words."""
    spellings = map("".join, product(ascii_lowercase, repeat=4))
    words = list(islice(spellings, vocabulary - len(SPECIAL)))
    ids = {token: number for number, token in enumerate([*SPECIAL.values(), *words])}
    backend = Tokenizer(models.WordLevel(ids, unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    backend.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    names = {f"{role}_token": token for role, token in SPECIAL.items()}
    transformers.PreTrainedTokenizerFast(tokenizer_object=backend, **names).save_pretrained(folder)
    config = transformers.RobertaConfig(
        vocab_size=vocabulary,
        hidden_size=width,
        intermediate_size=4 * width,
        num_hidden_layers=layers,
        num_attention_heads=max(1, width // 64),
        max_position_embeddings=514,
    )
    torch.manual_seed(0)
    transformers.RobertaForMaskedLM(config).save_pretrained(folder)
    return words


def made_up_pairs(folder, words, pairs):
    """Sentences of 8 to 32 random words. The perturbed half has two of its task's marker words.

    Random weights know no syntax, and a probe with nothing to learn would stop too early.
    """
    rng, table = np.random.default_rng(0), folder.with_suffix(".csv")
    with table.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["good", "bad", "task"])
        for (number, task), _ in product(enumerate(PAPER_ANOMALIES), range(pairs)):
            good = rng.integers(len(words), size=rng.integers(8, 33))
            bad = good.copy()
            bad[rng.choice(len(bad), 2, False)] = number * _MARKERS + rng.integers(_MARKERS, size=2)
            writer.writerow([*(" ".join(words[n] for n in half) for half in (good, bad)), task])
    # With a language, the run need not identify one, which takes spaCy.
    return sa.import_pairs(table, good="good", bad="bad", task="task", language="en", out=folder)
