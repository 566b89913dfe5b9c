"""Words in any language, found without a parser."""

from difflib import SequenceMatcher
from typing import Any

import numpy as np
import regex

from syntactic_anomalies.corpus.scripts import UNSPACED
from syntactic_anomalies.corpus.text import shared_length

Span = tuple[int, int]
_Words = list[Any]
_Region = tuple[int, int, int, int]
"""A range of words in one sentence, and the range that takes its place in the other."""

# In a script without spaces between words, each character stands alone.
_SPACED_WORD = regex.compile(rf"[{UNSPACED}]\p{{M}}*|[^\s{UNSPACED}]+")
# Unlike that of `re`, this \w includes the vowel signs of Indic scripts.
_WORD_OR_MARK = regex.compile(
    rf"[{UNSPACED}]\p{{M}}*|(?:(?![{UNSPACED}])\w|(?<=\w)['’-](?=\w))+|\S"
)
# Chinese and Japanese, with their own stops and brackets. Thai puts spaces between sentences.
_IDEOGRAPHIC = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\u3000-\u303f\uff00-\uff65]")
_JOINT = regex.compile(rf"(?<= |{_IDEOGRAPHIC.pattern})(?=[^\s\p{{M}}])")
_UNSPACED_END = regex.compile(rf"(?r)(?:[{UNSPACED}]|{_IDEOGRAPHIC.pattern})[^\p{{L}}\p{{N}}]*$")
# With repeated words, the time of a diff grows with the cube of the length.
_LONGEST_EXACT_DIFF, _LONGEST_DIFF = 100, 1000


def word_spans(text: str) -> list[Span]:
    """What stands between spaces, with its punctuation."""
    return [word.span() for word in _SPACED_WORD.finditer(text)]


def word_bounds(text: str) -> tuple[np.ndarray, np.ndarray]:
    """The starts and the ends of `word_spans`, for a text of many sentences."""
    codes = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    characters = "".join(map(chr, np.flatnonzero(np.bincount(codes))))
    if regex.search(f"[{UNSPACED}]", characters):
        bounds = np.array(word_spans(text)).ravel()
    else:
        is_space = np.isin(codes, list(map(ord, regex.findall(r"\s", characters))))
        bounds = np.flatnonzero(np.diff(is_space, prepend=True, append=True))
    return bounds[::2], bounds[1::2]


def in_context(context: str, sentence: str) -> str:
    """A space parts the two, unless one is there or either is in Chinese or Japanese."""
    if not context.strip():
        return sentence
    is_parted = context[-1].isspace() or sentence[:1].isspace()
    is_unspaced = _IDEOGRAPHIC.match(context[-1]) or _IDEOGRAPHIC.match(sentence)
    return context + sentence if is_parted or is_unspaced else f"{context} {sentence}"


def joints(text: str) -> np.ndarray:
    """The places at which it can be cut so that `in_context` puts it together again."""
    return np.fromiter((found.start() for found in _JOINT.finditer(text)), np.int64)


def ends_unspaced(text: str) -> bool:
    """Whether its last word is in a script that would put no space after it."""
    return not text.isascii() and bool(_UNSPACED_END.match(text))


def bare_word_spans(text: str) -> list[Span]:
    """The words without the punctuation around them. A contraction or hyphenated word is one."""
    return [word.span() for word in _WORD_OR_MARK.finditer(text) if any(map(str.isalnum, word[0]))]


def new_spans(before: str, after: str) -> list[Span]:
    """The words and marks of `after` that are new or have moved."""
    old, new = (list(_WORD_OR_MARK.finditer(text)) for text in (before, after))
    return _spans(new, [(start, stop) for _, _, start, stop in _regions(old, new) if start < stop])


def differing_spans(one: str, other: str) -> tuple[list[Span], list[Span]]:
    """Where two sentences differ, in whole words and marks. Both get the same number of spans.

    A word that one of them lacks is marked along with its neighbour, so no span is empty.
    """
    first, second = (list(_WORD_OR_MARK.finditer(text)) for text in (one, other))
    regions = [_with_neighbour(region, len(first)) for region in _regions(first, second)]
    return _spans(first, [r[:2] for r in regions]), _spans(second, [r[2:] for r in regions])


def _regions(ones: _Words, others: _Words) -> list[_Region]:
    first, second = ([word[0] for word in words] for words in (ones, others))
    if sorted(map(str.casefold, first)) == sorted(map(str.casefold, second)):
        # A diff would mark only one of two words that changed places.
        return [(n, n + 1, n, n + 1) for n in range(len(first)) if first[n] != second[n]]
    start = end = 0
    if max(len(first), len(second)) > _LONGEST_EXACT_DIFF:
        start = shared_length(first, second)
        end = shared_length(first[start:][::-1], second[start:][::-1])
    one, other = (words[start : len(words) - end] for words in (first, second))
    if max(len(one), len(other)) > _LONGEST_DIFF:
        return [(start, start + len(one), start, start + len(other))]
    # From 200 words on, autojunk passes over frequent words, which keeps the time in bounds.
    opcodes = SequenceMatcher(None, one, other, autojunk=True).get_opcodes()
    changes = (places for kind, *places in opcodes if kind != "equal")
    return [(a + start, b + start, c + start, d + start) for a, b, c, d in changes]


def _spans(words: _Words, ranges: list[tuple[int, int]]) -> list[Span]:
    """From ranges of words to ranges of characters. Those that touch become one."""
    spans: list[Span] = []
    end = -1
    for start, stop in ranges:
        first = spans.pop()[0] if start <= end else words[start].start()
        spans.append((first, words[stop - 1].end()))
        end = stop
    return spans


def _with_neighbour(region: _Region, length: int) -> _Region:
    """`length` is the number of words in the first sentence."""
    start, stop, other_start, other_stop = region
    if start < stop and other_start < other_stop:
        return region
    if stop < length:
        return start, stop + 1, other_start, other_stop + 1
    return start - 1, stop, other_start - 1, other_stop
