"""GenSen (Subramanian et al. 2018): the last states of a BiGRU, backward first."""

from pathlib import Path

import numpy as np
import torch

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.encoders.protocol import EncoderOptions
from syntactic_anomalies.models.encoders.recurrent import weight_files
from syntactic_anomalies.models.encoders.recurrent.base import RecurrentEncoder, network_from


class GenSen(RecurrentEncoder):
    def __init__(self, prefix: str, options: EncoderOptions) -> None:
        stem = Path(prefix.removesuffix(".model")).expanduser()
        model, vocabulary = Path(f"{stem}.model"), Path(f"{stem}_vocab.pkl")
        with weight_files.explaining_bad_file(model, "a GenSen checkpoint, PREFIX.model"):
            weights = weight_files.state_dict(model)
            gru = network_from(torch.nn.GRU, weights, "encoder.")
            self._table = weights["src_embedding.weight"].numpy()
        with (
            weight_files.explaining_bad_file(vocabulary, "a GenSen vocabulary"),
            vocabulary.open("rb") as file,
        ):
            self._rows = weight_files.plain_pickle(file)["word2id"]
            self._unknown = self._rows["<unk>"]
            if max(self._rows.values()) + 1 != len(self._table):
                raise InputError(
                    f"{vocabulary} numbers {max(self._rows.values()) + 1:,} words, but "
                    f"{model.name} has vectors for {len(self._table):,}. They are no pair."
                )
        sha256 = weight_files.content_hash(model, vocabulary)
        super().__init__(f"gensen:{prefix}", [gru], sha256, options)

    def words(self, tokens: list[str]) -> list[str]:
        return ["<s>", *(token.lower() for token in tokens), "</s>"]

    def word_vector(self, word: str) -> np.ndarray:
        return self._table[self._rows.get(word, self._unknown)]

    def pool(self, inputs: torch.Tensor) -> torch.Tensor:
        *_, forward, backward = self.networks[0](inputs)[1]
        return torch.cat([backward, forward], dim=1)
