"""A sentence-transformers model's own sentence embedding: its prompt, pooling and dense layers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from syntactic_anomalies.models.encoders.protocol import OWN_POOLING, Encoder, View
from syntactic_anomalies.models.model import Model
from syntactic_anomalies.models.token_states import TokenStateReader


class SentenceTransformerEncoder(Encoder):
    def __init__(self, model: Model) -> None:
        self._model, network = model, model.network
        self.token_states = TokenStateReader(model)
        self._prompt = default_prompt(network)
        self.name, self.details = model.name, model.details | {"prompt": self._prompt}
        self.outputs = [View(model.depth, OWN_POOLING)]
        self.fingerprint = model.fingerprint(
            modules_of(network), self._prompt, network.truncate_dim
        )

    def lengths(self, texts: Sequence[str]) -> list[int]:
        return self._model.lengths([self._prompt + sentence for sentence in texts])

    def extract(self, batch: Sequence[str]) -> list[np.ndarray]:
        with self._model.inference():
            return [embed(self._model.network, batch)]


def default_prompt(network: Any) -> str:
    return network.prompts.get(network.default_prompt_name) or ""


def modules_of(network: Any) -> list[tuple[str, dict[str, Any]]]:
    return [(type(module).__name__, module.get_config_dict()) for module in network]


def embed(network: Any, batch: Sequence[str]) -> np.ndarray:
    return network.encode(list(batch), batch_size=len(batch), show_progress_bar=False)
