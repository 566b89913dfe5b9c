"""LEACE (Belrose et al. 2023) for two classes, and the log-probabilities of a model under it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.models.cache.outputs import Extractor
from syntactic_anomalies.models.editing.blocks import Blocks
from syntactic_anomalies.models.likelihood.log_probs import LogProbs
from syntactic_anomalies.models.loading.transformer import Text

# After a layer norm, or with few tokens, some directions have no variance to divide by.
_RIDGE = 0.01


@dataclass(frozen=True)
class Eraser:
    """At one layer, it takes `((x - centre) @ reader) * difference` from every token's state x."""

    layer: int
    centre: torch.Tensor
    reader: torch.Tensor
    difference: torch.Tensor

    @classmethod
    def fitted(
        cls, layer: int, centre: np.ndarray, covariance: np.ndarray, difference: np.ndarray
    ) -> "Eraser":
        """It makes the means of two classes equal, which is all that a linear probe can read.

        `difference` is between those means. Of all the affine maps that do this, it moves states
        with this `centre` and `covariance` the least.
        """
        ridge = _RIDGE * (np.median(covariance.diagonal()) or 1) * np.eye(len(centre))
        reader = np.linalg.solve(covariance + ridge, difference)
        parts = centre, reader / (reader @ difference or 1), difference
        return cls(layer, *(torch.tensor(part, dtype=torch.float32) for part in parts))

    def __call__(self, states: torch.Tensor) -> torch.Tensor:
        centre, reader, difference = (part.to(states.device) for part in self._parts)
        wide = states.float()
        return (wide - ((wide - centre) @ reader)[..., None] * difference).to(states.dtype)

    @property
    def fingerprint(self) -> str:
        return digest(self.layer, *(part.numpy().tobytes().hex() for part in self._parts))

    @property
    def _parts(self) -> tuple[torch.Tensor, ...]:
        return self.centre, self.reader, self.difference


class ErasedLogProbs(Extractor):
    """Every pass is edited from its first token on, so no plain prefix or copy is ever reused."""

    is_per_token = True

    def __init__(self, plain: LogProbs, blocks: Blocks, eraser: Eraser) -> None:
        self._plain, self._blocks, self._eraser = plain, blocks, eraser
        self.name, self.outputs = plain.name, plain.outputs
        self.thread_safe = plain.thread_safe
        self.details = plain.details | {"erased_layer": eraser.layer}
        self.fingerprint = plain.fingerprint and digest(plain.fingerprint, eraser.fingerprint)

    def lengths(self, texts: Sequence[Text]) -> list[int]:
        return self._plain.lengths(texts)

    def plan(self, lengths: Sequence[int], device: torch.device) -> list[list[int]]:
        return self._plain.plan(lengths, device)

    def extract(self, batch: Sequence[Text]) -> list[np.ndarray]:
        erase = self._eraser
        with self._blocks.editing(lambda at, own: erase(own) if at == erase.layer else own):
            return self._plain.extract(batch)
