"""Word vectors, and the bag of words: the mean of a sentence's lower-cased word vectors."""

import hashlib
import re
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import regex

from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER, load_pipeline, parser_release
from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.text import WORD
from syntactic_anomalies.models.encoders.protocol import Encoder, EncoderOptions, View


class VectorFile:
    """These files run to gigabytes, so only line offsets are held."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._offsets: dict[bytes, int] = {}
        self.width, self.has_header = 0, False
        try:
            self._index()
        except OSError as error:
            raise InputError(f"Could not read word vectors: {first_line(error)}") from error
        if self.lookup("the") is None and self.lookup("a") is None and len(self._offsets) > 1000:
            remark(
                f"{path} has neither 'the' nor 'a', so it is of no use for English. Words are "
                "looked up in lower case."
            )

    def _index(self) -> None:
        hasher, offset, rows, promised = hashlib.sha256(), 0, 0, None
        with self._path.open("rb") as file:
            for number, raw in enumerate(file, start=1):
                hasher.update(raw)
                line = raw.rstrip().removeprefix(b"\xef\xbb\xbf")
                if number == 1 and re.fullmatch(rb"\d+ \d+", line):
                    promised, self.width = map(int, line.split())
                    self.has_header = True
                elif line:
                    spaces = line.count(b" ")
                    self.width = self.width or spaces
                    if spaces < max(self.width, 1):
                        raise self._malformed(f"line {number} has {spaces} numbers")
                    # A few of GloVe's words hold spaces. No token here can match one.
                    if spaces == self.width:
                        self._offsets.setdefault(line[: line.index(b" ")], offset)
                    elif _is_number(line.split(b" ", 2)[1]) and spaces > self.width + 2:
                        raise self._malformed(f"line {number} has {spaces} numbers")
                    rows += 1
                offset += len(raw)
        if not self._offsets or promised not in (None, rows):
            raise self._malformed(f"it has {rows} vectors, not {promised or 'any'}")
        self.lookup(next(iter(self._offsets)).decode(errors="replace"))
        self.sha256 = hasher.hexdigest()

    def lookup(self, word: str) -> np.ndarray | None:
        offset = self._offsets.get(word.encode(errors="replace"))
        if offset is None:
            return None
        with self._path.open("rb") as file:
            file.seek(offset)
            numbers = file.readline().rstrip().split(b" ")[1:]
        try:
            return np.array([float(number) for number in numbers], np.float32)
        except ValueError:
            raise self._malformed(f"the line of {word!r} holds more than numbers") from None

    def _malformed(self, fault: str) -> InputError:
        return InputError(
            f"{self._path} is cut short, or is not an unzipped GloVe or fastText text file: "
            f"{fault}. Each line must be a word and its numbers, separated by spaces."
        )


def _is_number(field: bytes) -> bool:
    return re.fullmatch(rb"-?\d*\.?\d+(e-?\d+)?", field) is not None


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
        if unknown := sum(not self._vectors_of(text) for text in texts):
            remark(
                f"{self.name} knows no word of {unknown:,} of {len(texts):,} sentences, and gives "
                "them zeros."
            )
        return [1] * len(texts)

    def extract(self, batch: Sequence[str]) -> list[np.ndarray]:
        means = np.zeros((len(batch), self._width), np.float32)
        for row, sentence in enumerate(batch):
            if vectors := self._vectors_of(sentence):
                means[row] = np.mean(vectors, axis=0)
        return [means]

    def _vectors_of(self, sentence: str) -> list[np.ndarray]:
        # Sorted, so that reordered words give the same sum to the last bit.
        words = sorted(_TOKEN.findall(sentence.lower().replace("’", "'")))
        return [found for word in words if (found := self._lookup(word)) is not None]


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
