"""A transformer's sentence vectors: pooled over its tokens, or its own sentence embedding."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from syntactic_anomalies.core.hashing import json_digest
from syntactic_anomalies.models.encoders.protocol import OWN_POOLING, Encoder, EncoderOptions, View
from syntactic_anomalies.models.encoders.token_states import TokenStateReader
from syntactic_anomalies.models.loading.transformer import Transformer


class TransformerEncoder(Encoder):
    def __init__(self, model: Transformer, options: EncoderOptions) -> None:
        self._model, self.token_states = model, TokenStateReader(model)
        self.name, self.details, self.thread_safe = model.name, model.details, model.thread_safe
        self.outputs = options.views(model.name, model.depth)
        self.fingerprint = model.fingerprint()
        reads_inner_layers = any(view.layer != model.depth for view in self.outputs)
        if reads_inner_layers and self.token_states.numbering.is_renumbered:
            self.details = self.details | {"renumbered_layers": True}

    def lengths(self, texts: Sequence[str]) -> list[int]:
        self._model.remark_on_dropped(texts)
        return self._model.lengths(texts)

    def plan(self, lengths: Sequence[int], device: torch.device) -> list[list[int]]:
        return self.token_states.plan(lengths, device)

    def cut_inputs(self, texts: Sequence[str], reserved: int = 0) -> dict[str, tuple[int, ...]]:
        return _cut_inputs(self._model, texts, reserved)

    def extract(self, batch: Sequence[str]) -> list[np.ndarray]:
        layers = [view.layer or 0 for view in self.outputs]
        order, parts = [], []
        for numbers, states in self.token_states.read_by_length(batch, layers):
            order += numbers
            parts.append(self.pooled(states))
        return [np.concatenate(own)[np.argsort(order)] for own in zip(*parts, strict=True)]

    def pooled(self, states: dict[int, torch.Tensor]) -> list[np.ndarray]:
        return [_pool(states[layer or 0], pooling).cpu().numpy() for layer, pooling in self.outputs]


def _cut_inputs(
    model: Transformer, texts: Sequence[str], reserved: int, prompt: str = ""
) -> dict[str, tuple[int, ...]]:
    if not (cut := sorted(model.too_long([prompt + text for text in texts], reserved))):
        return {}
    rows = model.tokenize(cut, truncation=True, max_length=model.token_limit)["input_ids"]
    return {text.removeprefix(prompt): tuple(ids) for text, ids in zip(cut, rows, strict=True)}


def _pool(states: torch.Tensor, pooling: str | None) -> torch.Tensor:
    if pooling == "mean":
        return states.mean(dim=1, dtype=torch.float32)
    return states[:, 0 if pooling == "first" else -1].to(torch.float32, copy=True)


class SentenceTransformerEncoder(Encoder):
    def __init__(self, model: Transformer) -> None:
        self._model, network = model, model.network
        self.token_states = TokenStateReader(model)
        self._prompt = default_prompt(network)
        self.name, self.details = model.name, model.details | {"prompt": self._prompt}
        self.details["config"] = json_digest(
            self.details["config"], modules_of(network), network.truncate_dim
        )
        self.outputs = [View(model.depth, OWN_POOLING)]
        self.fingerprint = model.fingerprint(
            modules_of(network), self._prompt, network.truncate_dim
        )

    def lengths(self, texts: Sequence[str]) -> list[int]:
        self._model.remark_on_dropped(texts)
        return self._model.lengths([self._prompt + sentence for sentence in texts])

    def cut_inputs(self, texts: Sequence[str], reserved: int = 0) -> dict[str, tuple[int, ...]]:
        return _cut_inputs(self._model, texts, reserved, self._prompt)

    def extract(self, batch: Sequence[str]) -> list[np.ndarray]:
        with self._model.inference():
            return [embed(self._model.network, batch)]


def default_prompt(network: Any) -> str:
    return network.prompts.get(network.default_prompt_name) or ""


def modules_of(network: Any) -> list[tuple[str, dict[str, Any]]]:
    return [(type(module).__name__, module.get_config_dict()) for module in network]


def embed(network: Any, batch: Sequence[str]) -> np.ndarray:
    return network.encode(list(batch), batch_size=len(batch), show_progress_bar=False)
