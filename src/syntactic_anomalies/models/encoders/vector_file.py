"""Word vectors in GloVe's or fastText's text format."""

import hashlib
import re
import warnings
from pathlib import Path

import numpy as np

from syntactic_anomalies.core.errors import InputError, InputWarning, first_line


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
            warnings.warn(
                f"{path} has neither 'the' nor 'a', so it is of no use for English. Words are "
                "looked up in lower case.",
                InputWarning,
                stacklevel=2,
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
