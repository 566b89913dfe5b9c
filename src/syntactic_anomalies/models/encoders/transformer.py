"""Any Hugging Face encoder, decoder or encoder-decoder, pooled over its tokens."""

from collections.abc import Sequence

import numpy as np
import torch

from syntactic_anomalies.models.encoders.protocol import Encoder, EncoderOptions
from syntactic_anomalies.models.model import Model
from syntactic_anomalies.models.token_states import TokenStateReader


class TransformerEncoder(Encoder):
    def __init__(self, model: Model, options: EncoderOptions) -> None:
        self._model, self.token_states = model, TokenStateReader(model)
        self.name, self.details, self.thread_safe = model.name, model.details, model.thread_safe
        self.outputs = options.views(model.name, model.depth)
        self.fingerprint = model.fingerprint()
        reads_inner_layers = any(view.layer != model.depth for view in self.outputs)
        if reads_inner_layers and self.token_states.numbering.is_renumbered:
            # Earlier releases stored other vectors under these layers' numbers.
            self.details = self.details | {"renumbered_layers": True}
            self.fingerprint = model.fingerprint("renumbered layers")

    def lengths(self, texts: Sequence[str]) -> list[int]:
        return self._model.lengths(texts)

    def extract(self, batch: Sequence[str]) -> list[np.ndarray]:
        states = self.token_states.read(batch, [view.layer or 0 for view in self.outputs])
        return [_pool(states[layer or 0], pooling).cpu().numpy() for layer, pooling in self.outputs]


def _pool(states: torch.Tensor, pooling: str | None) -> torch.Tensor:
    if pooling == "mean":
        return states.mean(dim=1, dtype=torch.float32)
    return states[:, 0 if pooling == "first" else -1].to(torch.float32, copy=True)
