"""Bags of words: the mean of a sentence's lower-cased word vectors."""

import hashlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import regex

from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER, load_pipeline, parser_release
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.text import WORD
from syntactic_anomalies.models.encoders.protocol import Encoder, EncoderOptions, View
from syntactic_anomalies.models.encoders.vector_file import VectorFile

# A word's tokens must not depend on its neighbours, or moving it would change the bag.
_TOKEN = regex.compile(
    rf"{WORD.pattern}(?=n't\b)|n't\b|(?<=\w)'(?:s|re|ve|ll|d|m)\b|{WORD.pattern}"
)


class BagOfWords(Encoder):
    """Unknown words and punctuation are left out. A sentence with nothing else gets zeros."""

    def __init__(
        self, name: str, lookup: Callable[[str], np.ndarray | None], width: int, content_hash: str
    ) -> None:
        self.name = name
        self.outputs = [View(None, "mean")]
        self.fingerprint = content_hash[:32]
        self.details = {}
        self._lookup = cache(lookup)
        self._width = width

    def lengths(self, texts: Sequence[str]) -> list[int]:
        return [1] * len(texts)

    def extract(self, batch: Sequence[str]) -> list[np.ndarray]:
        means = np.zeros((len(batch), self._width), np.float32)
        for row, sentence in enumerate(batch):
            # Sorted, so that reordered words give the same sum to the last bit.
            words = sorted(_TOKEN.findall(sentence.lower().replace("’", "'")))
            if vectors := [found for word in words if (found := self._lookup(word)) is not None]:
                means[row] = np.mean(vectors, axis=0)
        return [means]


def load_parser_vectors(parser: str, options: EncoderOptions) -> BagOfWords:
    name = f"bow:{parser}" if parser else "bow"
    vocab = load_pipeline(parser or DEFAULT_PARSER).vocab
    if not vocab.vectors.shape[0]:
        raise InputError(f"{parser} has no word vectors. Use {DEFAULT_PARSER} or glove:FILE.")
    release = parser_release(parser or DEFAULT_PARSER)
    content = hashlib.sha256(release.encode() + np.asarray(vocab.vectors.data).tobytes())

    def lookup(word: str) -> Any:
        # A German noun may be listed only with its capital.
        forms = (word,) if vocab.lang == "en" else (word, word.capitalize())
        return next((vocab.get_vector(form) for form in forms if vocab.has_vector(form)), None)

    encoder = BagOfWords(name, lookup, vocab.vectors.shape[1], content.hexdigest())
    encoder.details = {"vectors": release, "sha256": content.hexdigest()}
    return encoder


def load_text_vectors(path: str, options: EncoderOptions) -> BagOfWords:
    table = VectorFile(Path(path).expanduser())
    encoder = BagOfWords(f"glove:{path}", table.lookup, table.width, table.sha256)
    encoder.details = {"sha256": table.sha256}
    return encoder
