"""Words in any language, found without a parser."""

from difflib import SequenceMatcher

import regex

Span = tuple[int, int]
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


def differing_spans(one: str, other: str) -> tuple[list[Span], list[Span]]:
    """Where two sentences differ, in whole words and marks. Both get the same number of spans.

    A word that one of them lacks is marked along with its neighbour, so no span is empty.
    """
    found = [list(_WORD_OR_MARK.finditer(text)) for text in (one, other)]
    first, second = ([match[0] for match in side] for side in found)
    if not (first and second):
        return [], []
    if sorted(map(str.casefold, first)) == sorted(map(str.casefold, second)):
        # A diff would mark only one of two words that changed places.
        regions = [(n, n + 1, n, n + 1) for n in range(len(first)) if first[n] != second[n]]
    else:
        opcodes = SequenceMatcher(None, first, second, autojunk=False).get_opcodes()
        regions = [_with_neighbour(at[1:], len(first)) for at in opcodes if at[0] != "equal"]
    ones: list[Span] = []
    others: list[Span] = []
    end = -1
    for start, stop, other_start, other_stop in regions:
        for spans, words, a, b in (
            (ones, found[0], start, stop),
            (others, found[1], other_start, other_stop),
        ):
            # Regions that touch become one.
            spans.append((spans.pop()[0] if start <= end else words[a].start(), words[b - 1].end()))
        end = stop
    return ones, others


def _with_neighbour(region: _Region, length: int) -> _Region:
    """`length` is the number of words in the first sentence."""
    start, stop, other_start, other_stop = region
    if start < stop and other_start < other_stop:
        return region
    if stop < length:
        return start, stop + 1, other_start, other_stop + 1
    return start - 1, stop, other_start - 1, other_stop
