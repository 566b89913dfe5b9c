"""Any Python callable from a list of sentences to one vector each."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.models.compute.modes import restoring_modes
from syntactic_anomalies.models.encoders.protocol import Encoder, View

# On a CPU's token budget this makes batches of 24.
_NOMINAL_LENGTH = 32


class FunctionEncoder(Encoder):
    def __init__(self, name: str, function: Callable[[list[str]], Any]) -> None:
        self.name = name
        self.outputs = [View()]
        self.fingerprint = None  # Nothing tells when a function has changed.
        self.details = {}
        self._function = function

    def lengths(self, texts: Sequence[str]) -> list[int]:
        return [_NOMINAL_LENGTH] * len(texts)

    def extract(self, batch: Sequence[str]) -> list[np.ndarray]:
        # A SentenceTransformer's `encode` leaves the caller's model in evaluation mode.
        with restoring_modes(getattr(self._function, "__self__", None)):
            vectors = self._function(list(batch))
        if isinstance(vectors, torch.Tensor):
            vectors = vectors.detach().float().cpu().numpy()
        try:
            return [np.array(vectors, dtype=np.float32)]
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{self.name} must return one vector of numbers per sentence: {first_line(error)}"
            ) from error
