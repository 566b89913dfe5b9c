"""Normalising and comparing text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby

import regex

from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.corpus.scripts import UNSPACED_LETTERS, is_caseless

# The \w of `re` leaves out combining marks, which are the vowels of Indic scripts.
WORD_CHARACTER = r"[\p{L}\p{N}\p{M}_]"
WORD = regex.compile(rf"[\p{{L}}\p{{N}}_]{WORD_CHARACTER}*")

_CHARACTER = rf"[[{UNSPACED_LETTERS}]&&[\p{{L}}\p{{Nl}}]]"
_WORD_OR_CHARACTER = regex.compile(
    rf"{_CHARACTER}\p{{M}}*|(?=[\p{{L}}\p{{N}}_])[{WORD_CHARACTER}--{_CHARACTER}]+", regex.V1
)
_ASCII_WORDS = bytes(n if n < 128 and WORD.match(chr(n)) else ord(" ") for n in range(256)).lower()
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")
_ODD_SPACE = re.compile(r"[^\S ]")
SURROGATE = re.compile("[\ud800-\udfff]")
_MARK_RUN = regex.compile(r"[\p{M}--\u034f]{30}(?=[\p{M}--\u034f])", regex.V1)
_LONGEST_WRAPPED_LINE = 200


def normalize(text: str) -> str:
    """NFC, plain spaces and no line breaks. Doubled spaces stay: they mark damaged text."""
    if not text.isprintable():
        lines = _INVISIBLE.sub("", text).replace("\r", "\n").split("\n")
        text = " ".join(filter(None, map(str.strip, lines)))
        if not text.isprintable():
            text = _ODD_SPACE.sub(" ", SURROGATE.sub("\ufffd", text))
    return composed(text).strip()


def normalize_lines(text: str) -> str:
    """Like `normalize`, but line breaks inside it stay, since a prompt may depend on them."""
    return "\n".join(map(normalize, text.split("\n"))).strip()


def paragraphs(text: str) -> list[str]:
    """A document's paragraphs, normalised, so that a heading does not open the next sentence.

    A blank line ends one. So does any line break, if a long line shows that none is a wrap.
    """
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if max(map(len, lines)) <= _LONGEST_WRAPPED_LINE:
        runs = groupby(lines, key=lambda line: not line.strip())
        lines = ["\n".join(run) for _, run in runs]
    return list(filter(None, map(normalize, lines)))


def composed(text: str) -> str:
    """NFC. Its time grows with the square of a run of marks, so a long run is broken up first.

    The break is U+034F after every 30 marks, as in Unicode's stream-safe text format.
    """
    if unicodedata.is_normalized("NFC", text):
        return text
    return unicodedata.normalize("NFC", _MARK_RUN.sub("\\g<0>\u034f", text))


def identity(text: str) -> str:
    """What duplicates share: the words, without case, spacing or punctuation."""
    return " ".join(identity_words(text))


def identity_words(text: str) -> list[str]:
    """In a script without spaces each character is one, so a comma or a space changes nothing."""
    if text.isascii():  # The same words, several times as fast.
        return text.encode().translate(_ASCII_WORDS).decode().split()
    return (_WORD_OR_CHARACTER if is_caseless(text) else WORD).findall(text.casefold())


def sentence_id(text: str) -> str:
    """A short hash that duplicates share."""
    return digest(identity(text))[:16]


def fold(name: str) -> str:
    """What the spellings of one name share: no case, width, spaces, hyphens or underscores."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", normalize(name))).casefold()


def shared_length(one: Sequence[str], other: Sequence[str]) -> int:
    """How many characters, or how many words, both start with."""
    differing = (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))


def is_missing(cell: object) -> bool:
    """None, or NaN, which differs from itself."""
    return cell is None or cell != cell


def is_prose(cells: Iterable[object]) -> bool:
    """Whether most cells of a column hold three words or more."""
    lengths = [len(cell.split(None, 3)) for cell in cells if isinstance(cell, str) and cell.strip()]
    return sum(length >= 3 for length in lengths) > len(lengths) / 2


def is_statement(cell: str) -> bool:
    """Whether a cell has words and ends as a statement does, which a column's name seldom does."""
    return cell.rstrip("\"'”’)] ").endswith((".", "!", "…")) and any(map(str.isalpha, cell))
