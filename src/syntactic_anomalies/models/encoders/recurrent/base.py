"""What the recurrent encoders share: Treebank tokens in, one float32 vector out."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from syntactic_anomalies.anomalies.words import straighten
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.models.compute.devices import without_tf32
from syntactic_anomalies.models.compute.modes import seeded
from syntactic_anomalies.models.compute.placement import place
from syntactic_anomalies.models.encoders.protocol import OWN_POOLING, Encoder, EncoderOptions, View


class RecurrentEncoder(Encoder):
    """Sentences of a batch have one length, so no padding ever reaches a state or a maximum."""

    def __init__(
        self, name: str, networks: Sequence[torch.nn.RNNBase], sha256: str, options: EncoderOptions
    ) -> None:
        from nltk.tokenize import NLTKWordTokenizer  # Late, as nltk takes a second to import.

        self.name = name
        self.outputs = [View(None, OWN_POOLING)]
        self.details = {"sha256": sha256, "dtype": "float32"}
        parts = type(self).__name__, sha256, options.random_seed, options.device.type
        self.fingerprint = digest(*parts)
        if options.random_seed is not None:
            with seeded(options.random_seed):
                for network in networks:
                    network.reset_parameters()
        self.networks = [network.eval() for network in networks]
        place(name, torch.nn.ModuleList(networks), options.device)
        self._device, self._tokenizer = options.device, NLTKWordTokenizer()

    @abstractmethod
    def words(self, tokens: list[str]) -> list[str]:
        """What the network reads for these Treebank tokens. Each must have a vector."""

    @abstractmethod
    def word_vector(self, word: str) -> np.ndarray: ...

    @abstractmethod
    def pool(self, inputs: torch.Tensor) -> torch.Tensor:
        """From [sentences, words, width] to [sentences, dim]."""

    def lengths(self, texts: Sequence[str]) -> list[int]:
        return [len(self._words_of(sentence)) for sentence in texts]

    @torch.no_grad()
    def extract(self, batch: Sequence[str]) -> list[np.ndarray]:
        rows = [[self.word_vector(word) for word in self._words_of(text)] for text in batch]
        inputs = torch.from_numpy(np.array(rows, np.float32)).to(self._device)
        with without_tf32(self._device):
            return [self.pool(inputs).cpu().numpy()]

    def _words_of(self, sentence: str) -> list[str]:
        return self.words(self._tokenizer.tokenize(straighten(sentence)))


def network_from(kind: Any, weights: Mapping[str, Any], prefix: str = "") -> torch.nn.RNNBase:
    """An LSTM or GRU from the weights under `prefix`, which also give its sizes."""
    own = {
        key.removeprefix(prefix): torch.as_tensor(weight)
        for key, weight in weights.items()
        if key.startswith(prefix)
    }
    if "weight_ih_l0" not in own:
        raise ValueError(f"it has no {prefix}weight_ih_l0")
    network = kind(
        own["weight_ih_l0"].shape[1],
        own["weight_hh_l0"].shape[1],
        num_layers=sum(key.startswith("bias_hh") and key[-1].isdigit() for key in own),
        bidirectional="weight_ih_l0_reverse" in own,
        batch_first=True,
    )
    network.load_state_dict(own)
    return network
