"""A sentence-transformers model that does not start with a transformer, such as Model2Vec's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from syntactic_anomalies.core.hashing import digest, json_digest
from syntactic_anomalies.models.compute.modes import seeded
from syntactic_anomalies.models.compute.placement import place
from syntactic_anomalies.models.encoders.protocol import OWN_POOLING, Encoder, EncoderOptions, View
from syntactic_anomalies.models.encoders.transformer import (
    default_prompt,
    embed,
    modules_of,
)
from syntactic_anomalies.models.loading.details import code_details, weights_hash
from syntactic_anomalies.models.loading.pretrained import read_sentence_transformer
from syntactic_anomalies.models.loading.transformer import tokenizer_rules
from syntactic_anomalies.models.naming.files import revision_of
from syntactic_anomalies.models.naming.reference import ModelRef


class StaticEmbeddings(Encoder):
    """It has no layers, and always runs in float32."""

    def __init__(self, ref: ModelRef, options: EncoderOptions) -> None:
        self._network = network = read_sentence_transformer(ref, torch.float32).float()
        if options.random_seed is not None:
            _randomise(network, options.random_seed)
        prompt, sha256 = default_prompt(network), weights_hash(network)
        self.name, self.outputs = ref.name, [View(None, OWN_POOLING)]
        self.details = {
            "revision": revision_of(ref),
            "sha256": sha256,
            "dtype": "float32",
            "prompt": prompt,
        } | code_details(ref, network[0])
        tokenizer = getattr(network[0], "tokenizer", None)
        self.details["config"] = json_digest(modules_of(network), network.truncate_dim)
        self.details["tokenizer"] = json_digest(tokenizer_rules(tokenizer))
        parts = (self.details[name] for name in ("sha256", "config", "tokenizer", "prompt"))
        code = [self.details["own_code"]] if "own_code" in self.details else []
        self.fingerprint = digest(*parts, options.device.type, *code)
        place(ref.name, network, options.device)

    def lengths(self, texts: Sequence[str]) -> list[int]:
        return [len(text.split()) for text in texts]

    def extract(self, batch: Sequence[str]) -> list[np.ndarray]:
        return [embed(self._network, batch)]


def _randomise(network: Any, seed: int) -> None:
    with seeded(seed):
        for module in network.modules():
            if hasattr(module, "reset_parameters"):
                module.reset_parameters()
