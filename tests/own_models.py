"""Saving tiny models that come with their own code, and their numbers by a plain loop."""

import json
import shutil
from pathlib import Path

import numpy as np
import torch
import transformers
from own_model import modeling_entry
from support import save_tiny_tokenizer
from tokenizers import processors

CLASSES = {
    "AutoModelForCausalLM": "EntryForCausalLM",
    "AutoModelForMaskedLM": "EntryForMaskedLM",
}


def edit_json(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def save_own_model(folder, kind="EntryForCausalLM", auto_map=None, seed=0, **settings):
    """Returns the model as its constructor made it, and its tokenizer."""
    folder.mkdir(parents=True, exist_ok=True)
    words = save_tiny_tokenizer(folder)
    torch.manual_seed(seed)
    config = modeling_entry.EntryConfig(words=words, **settings)
    model = getattr(modeling_entry, kind)(config).eval().requires_grad_(False)
    model.offset.normal_()
    model.table.weight.mul_(0.3)
    auto_map = auto_map or {auto: name for auto, name in CLASSES.items() if name == kind}
    config.auto_map = {auto: f"modeling_entry.{name}" for auto, name in auto_map.items()}
    config.auto_map["AutoConfig"] = "configuration_entry.EntryConfig"
    config.architectures = [kind]
    config.save_pretrained(folder)
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    for file in Path(modeling_entry.__file__).parent.glob("[a-z]*.py"):
        shutil.copy(file, folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder, config=config)
    tokenizer.bos_token, tokenizer.mask_token = "<s>", "<pad>"
    tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    tokenizer.save_pretrained(folder)
    return model, tokenizer


def plain_layers(model, tokenizer, texts):
    """[layers, sentences, width]"""
    ids = (tokenizer(text, return_tensors="pt").input_ids for text in texts)
    return np.stack([torch.cat(model.layers(each)).mean(dim=1) for each in ids], axis=1)


def plain_log_probs(model, tokenizer, texts):
    """The sum given the start token, or the pseudo-log-likelihood."""

    def at(ids):
        return model.out(model.layers(torch.tensor([ids]))[-1])[0].log_softmax(dim=1)

    totals = []
    for text in texts:
        ids = tokenizer(text).input_ids
        places = range(1, len(ids) - 1)
        if model.is_causal:
            totals.append(sum(at(ids)[n - 1, ids[n]] for n in places))
        else:
            masked = ([*ids[:n], tokenizer.mask_token_id, *ids[n + 1 :]] for n in places)
            totals.append(sum(at(row)[n, ids[n]] for n, row in zip(places, masked, strict=True)))
    return np.array(totals)
