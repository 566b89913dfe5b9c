"""Words in any language, found without a parser."""

from difflib import SequenceMatcher
from typing import Any

import regex

Span = tuple[int, int]
_Words = list[Any]
_Region = tuple[int, int, int, int]
"""A range of words in one sentence, and the range that takes its place in the other."""

# These scripts put no spaces between words, so each of their characters stands alone.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_SPACED_WORD = regex.compile(rf"[{_UNSPACED}]\p{{M}}*|[^\s{_UNSPACED}]+")
# Unlike that of `re`, this \w includes the vowel signs of Indic scripts.
_WORD_OR_MARK = regex.compile(
    rf"[{_UNSPACED}]\p{{M}}*|(?:(?![{_UNSPACED}])\w|(?<=\w)['’-](?=\w))+|\S"
)


def word_spans(text: str) -> list[Span]:
    """What stands between spaces, with its punctuation."""
    return [word.span() for word in _SPACED_WORD.finditer(text)]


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
    opcodes = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
    return [opcode[1:] for opcode in opcodes if opcode[0] != "equal"]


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
