"""Skip-thoughts (Kiros et al. 2015): the last states of a one-way and a two-way GRU."""

from pathlib import Path

import numpy as np
import torch

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.encoders.protocol import EncoderOptions
from syntactic_anomalies.models.encoders.recurrent import weight_files
from syntactic_anomalies.models.encoders.recurrent.base import RecurrentEncoder, network_from

_FILES = ("dictionary.txt", "utable.npy", "btable.npy", "uni_skip.npz", "bi_skip.npz")
_UNKNOWN = "UNK"


class SkipThoughts(RecurrentEncoder):
    def __init__(self, folder: str, options: EncoderOptions) -> None:
        paths = [Path(folder).expanduser() / name for name in _FILES]
        dictionary, *tables, one_way, two_way = paths
        with weight_files.explaining_bad_file(dictionary, "Skip-thoughts' word list"):
            words = [line.decode().strip() for line in dictionary.read_bytes().splitlines()]
            self._rows = {word: row for row, word in enumerate(words)}
            self._unknown = self._rows[_UNKNOWN]
        networks = [_gru(one_way, {"": "encoder"})]
        networks.append(_gru(two_way, {"": "encoder", "_reverse": "encoder_r"}))
        self._tables = []
        for path, network in zip(tables, networks, strict=True):
            with weight_files.explaining_bad_file(path, "a Skip-thoughts table of word vectors"):
                self._tables.append(rows := weight_files.array_rows(path))
                if (len(rows), rows[0].size) != (len(words), network.input_size):
                    raise InputError(
                        f"{path} has {len(rows):,} rows of {rows[0].size}, but {dictionary.name} "
                        f"has {len(words):,} words and the network reads {network.input_size}. "
                        "One of them is cut short or from another model."
                    )
        sha256 = weight_files.content_hash(*paths)
        super().__init__(f"skipthoughts:{folder}", networks, sha256, options)

    def words(self, tokens: list[str]) -> list[str]:
        return tokens or [_UNKNOWN]

    def word_vector(self, word: str) -> np.ndarray:
        row = self._rows.get(word, self._unknown)
        return np.concatenate([table[row].ravel() for table in self._tables])

    def pool(self, inputs: torch.Tensor) -> torch.Tensor:
        parts = inputs.split([network.input_size for network in self.networks], dim=2)
        halves = [
            torch.cat(tuple(network(part.contiguous())[1]), dim=1)
            for network, part in zip(self.networks, parts, strict=True)
        ]
        return torch.cat([torch.nn.functional.normalize(half) for half in halves], dim=1)


def _gru(path: Path, prefixes: dict[str, str]) -> torch.nn.RNNBase:
    """Theano's GRU is PyTorch's, with the gates and the candidate state stored apart."""
    weights = {}
    with weight_files.explaining_bad_file(path, "a Skip-thoughts encoder"), np.load(path) as arrays:
        for direction, prefix in prefixes.items():
            for name, key in (("weight_ih", "W"), ("weight_hh", "U"), ("bias_ih", "b")):
                joined = np.hstack([arrays[f"{prefix}_{key}"], arrays[f"{prefix}_{key}x"]])
                weights[f"{name}_l0{direction}"] = joined.T
            weights[f"bias_hh_l0{direction}"] = np.zeros_like(joined)
        return network_from(torch.nn.GRU, weights)
