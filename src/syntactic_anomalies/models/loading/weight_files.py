"""A model's files of weights, read tensor by tensor."""

import json
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors import safe_open

from syntactic_anomalies.core.errors import BrokenModel
from syntactic_anomalies.models.naming.reference import ModelRef


def weight_files(ref: ModelRef) -> list[Path]:
    """In transformers' order of preference. Those of a Hub model are fetched."""
    for name in ("model.safetensors", "pytorch_model.bin"):
        if whole := ref.file(name):
            return [whole]
        if index := ref.file(f"{name}.index.json"):
            shards = sorted(set(json.loads(index.read_bytes())["weight_map"].values()))
            return [file for shard in shards if (file := ref.file(shard))]
    raise BrokenModel(f"{ref.text} has no file of weights, such as model.safetensors.")


def stored_tensors(ref: ModelRef) -> Iterator[tuple[str, torch.Tensor]]:
    """The files are mapped into memory, so only the tensors that are used get read."""
    from transformers.modeling_utils import load_state_dict

    for file in weight_files(ref):
        if file.suffix != ".safetensors":
            yield from load_state_dict(file, weights_only=True).items()
            continue
        with safe_open(file, framework="pt") as opened:
            yield from ((name, opened.get_tensor(name)) for name in opened.keys())  # noqa: SIM118
