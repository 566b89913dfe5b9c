"""InferSent (Conneau et al. 2017): the maximum over time of a BiLSTM's states."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import torch

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.encoders.protocol import EncoderOptions
from syntactic_anomalies.models.encoders.recurrent import weight_files
from syntactic_anomalies.models.encoders.recurrent.base import RecurrentEncoder, network_from
from syntactic_anomalies.models.encoders.word_vectors import VectorFile

_BOUNDARIES = {1: ("<s>", "</s>"), 2: ("<p>", "</p>")}
_VECTORS = {1: "GloVe's, which have no header line", 2: "fastText's, which have a header line"}


class InferSent(RecurrentEncoder):
    def __init__(self, paths: str, options: EncoderOptions) -> None:
        checkpoint, vectors = _locate(paths)
        with weight_files.explaining_bad_file(
            checkpoint, "an InferSent checkpoint such as infersent1.pkl"
        ):
            lstm = network_from(torch.nn.LSTM, weight_files.state_dict(checkpoint), "enc_lstm.")
        table = VectorFile(vectors)
        self._version = 2 if table.has_header else 1
        named = re.search(r"infersent([12])", checkpoint.name.lower())
        if named and int(named[1]) != self._version:
            raise InputError(f"{checkpoint.name} needs other vectors: {_VECTORS[int(named[1])]}.")
        if table.width != lstm.input_size:
            raise InputError(
                f"{checkpoint.name} reads vectors of {lstm.input_size} numbers, and those of "
                f"{vectors.name} have {table.width}."
            )
        self._lookup = cache(table.lookup)
        sha256 = weight_files.content_hash(checkpoint) + table.sha256
        super().__init__(f"infersent:{paths}", [lstm], sha256, options)
        self.details["version"] = self._version

    def words(self, tokens: list[str]) -> list[str]:
        if self._version == 2:  # It was trained on Moses tokens: "don 't".
            tokens = " ".join(tokens).replace(" n't ", "n 't ").split()
        start, end = _BOUNDARIES[self._version]
        known = [word for word in (start, *tokens, end) if self._lookup(word) is not None]
        if not known:
            raise InputError(f"{self.name} has no vector for any word of {' '.join(tokens)!r}.")
        return known

    def word_vector(self, word: str) -> np.ndarray:
        return np.asarray(self._lookup(word))

    def pool(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.networks[0](inputs)[0].amax(dim=1)


def _locate(paths: str) -> tuple[Path, Path]:
    """`CHECKPOINT,VECTORS`, or a folder that holds one of each."""
    folder = Path(paths).expanduser()
    if folder.is_dir():
        found = [list(folder.glob("*.pkl")), [*folder.glob("*.txt"), *folder.glob("*.vec")]]
    else:
        found = [[Path(path).expanduser()] for path in paths.split(",")]
    if [len(files) for files in found] != [1, 1]:
        raise InputError(
            "Write infersent:CHECKPOINT,VECTORS, or name a folder with just one .pkl file and one "
            f".txt or .vec file of word vectors, not {paths!r}."
        )
    return found[0][0], found[1][0]
