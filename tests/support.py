"""Small things that several test files need."""

import json
import re
from pathlib import Path

import pyarrow.parquet as pq

from syntactic_anomalies.pairs.layout import SAMPLE

ROOT = Path(__file__).parents[1]
SENTENCES = SAMPLE.read_text(encoding="utf-8").splitlines()


def stored_rows(folder):
    """A dataset folder's rows by (config, split), read without the package's help."""
    rows = {}
    for path in sorted(Path(folder).glob("*/*.parquet")):
        place = path.parent.name, path.name.split("-")[0]
        rows.setdefault(place, []).extend(pq.read_table(path).to_pylist())
    return rows


def result_rows(folder, **fields):
    rows = map(json.loads, (Path(folder) / "results.jsonl").read_text().splitlines())
    rows = ({"step": None} | row for row in rows)  # Earlier releases wrote none.
    return [row for row in rows if all(row[name] == value for name, value in fields.items())]


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def manifest(folder, name="run.json"):
    return json.loads((Path(folder) / name).read_text())


def save_tiny_tokenizer(folder, has_padding=True):
    """It pads on the left, which has misled tools. Returns the size of its vocabulary."""
    import transformers
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

    words = sorted(set(re.findall(r"\w+|[^\w\s]", " ".join(SENTENCES[:300]).lower())))
    vocabulary = {word: i for i, word in enumerate(["<s>", "<pad>", "</s>", "<unk>", *words])}
    backend = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    backend.normalizer = normalizers.Lowercase()
    backend.pre_tokenizer = pre_tokenizers.Whitespace()
    padding = {"pad_token": "<pad>"} if has_padding else {}
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        eos_token="</s>",
        unk_token="<unk>",
        padding_side="left",
        **padding,
    ).save_pretrained(folder)
    return len(vocabulary)


def save_tiny_model(architecture, folder, seed=0):
    """GPT-2 has no pad token, which has misled tools."""
    import torch
    import transformers

    vocabulary = save_tiny_tokenizer(folder, has_padding=architecture != "gpt2")
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    sizes |= {
        "gpt2": {"max_position_embeddings": 64, "bos_token_id": 0, "eos_token_id": 2},
        "t5": {"d_kv": 8, "d_ff": 32, "num_decoder_layers": 1},
        "bart": {"decoder_layers": 1, "decoder_attention_heads": 2, "encoder_ffn_dim": 32},
    }.get(architecture, {"intermediate_size": 32, "max_position_embeddings": 64})
    config = transformers.AutoConfig.for_model(architecture, vocab_size=vocabulary, **sizes)
    torch.manual_seed(seed)
    auto = transformers.AutoModelForCausalLM if architecture == "gpt2" else transformers.AutoModel
    auto.from_config(config).save_pretrained(folder)


def by_heart(sentences):
    """An encoder that knows the sample by heart, but errs on every fifth length."""
    known = set(SENTENCES)
    return [[(text in known) ^ (len(text) % 5 == 0), len(text)] for text in sentences]


def outside(text, spans):
    edges = [0, *(edge for span in spans for edge in span), len(text)]
    return [text[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def check_invariants(doc, pair, anomaly, max_edits):
    text = doc.text
    assert pair.original == text
    assert pair.perturbed.lower() != text.lower()
    assert 1 <= pair.n_edits <= (max_edits or len(doc))
    assert outside(text, pair.original_spans) == outside(pair.perturbed, pair.perturbed_spans)
    if anomaly.reorders:
        words = [sorted(re.findall(r"\w+", half.lower())) for half in (text, pair.perturbed)]
        assert words[0] == words[1]
