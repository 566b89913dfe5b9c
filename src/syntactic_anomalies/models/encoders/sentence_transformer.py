"""A sentence-transformers model's own sentence embedding: its prompt, pooling and dense layers."""

from collections.abc import Sequence

import numpy as np

from syntactic_anomalies.models.encoders.protocol import OWN_POOLING, Encoder, View
from syntactic_anomalies.models.model import Model


class SentenceTransformerEncoder(Encoder):
    def __init__(self, model: Model) -> None:
        self._model, network = model, model.network
        self._prompt = network.prompts.get(network.default_prompt_name) or ""
        self.name, self.details = model.name, model.details | {"prompt": self._prompt}
        self.outputs = [View(model.config.num_hidden_layers, OWN_POOLING)]
        modules = [(type(module).__name__, module.get_config_dict()) for module in network]
        self.fingerprint = model.fingerprint(modules, self._prompt, network.truncate_dim)

    def lengths(self, texts: Sequence[str]) -> list[int]:
        return self._model.lengths([self._prompt + sentence for sentence in texts])

    def extract(self, batch: Sequence[str]) -> list[np.ndarray]:
        with self._model.inference():
            encode = self._model.network.encode
            return [encode(list(batch), batch_size=len(batch), show_progress_bar=False)]
