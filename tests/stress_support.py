"""Small things that the stress tests' tests share."""

import json
import re

from syntactic_anomalies.scoring.nli import LABELS
from syntactic_anomalies.stress.generate.building import SAMPLE_PAIRS

PAIRS = [line.split("\t") for line in SAMPLE_PAIRS.read_text(encoding="utf-8").splitlines()[1:]]
GOLD = {(premise, hypothesis): label for premise, hypothesis, label in PAIRS}


def write_jsonl(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def fooled_by_negation(pairs):
    """Right on every row of the sample, unless the hypothesis was edited."""
    return [
        "contradiction"
        if "false is not true" in hypothesis
        else GOLD.get((premise.replace(" and true is true", ""), hypothesis), "neutral")
        for premise, hypothesis in pairs
    ]


def save_classifier(folder, names=LABELS, architecture="bert", limit=64, seed=0):
    """A random model with weights large enough for its answers to vary."""
    import torch
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers

    text = " ".join(" ".join(pair) for pair in GOLD) + " and true is false not"
    words = ["<s>", "<pad>", "</s>", "<unk>", *sorted(set(re.findall(r"\w+|[^\w\s]", text)))]
    backend = Tokenizer(models.WordLevel({w: i for i, w in enumerate(words)}, unk_token="<unk>"))
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, unk_token="<unk>")
    tokenizer.save_pretrained(folder)
    config = transformers.AutoConfig.for_model(
        architecture,
        vocab_size=len(words),
        hidden_size=16,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        max_position_embeddings=limit,
        initializer_range=1.0,
        id2label=dict(enumerate(names)),
    )
    torch.manual_seed(seed)
    transformers.AutoModelForSequenceClassification.from_config(config).save_pretrained(folder)
    return str(folder)
