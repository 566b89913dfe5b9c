"""Ordinary English words to insert, drawn roughly as often as text uses them.

No dependency has word counts, so two correlates of frequency stand in for them: a function word's
shortness, and the number of words that are built on a content word.
"""

import csv
import gzip
import re
from collections import Counter
from functools import cache
from importlib import resources
from itertools import accumulate
from random import Random

from syntactic_anomalies.anomalies.sites import NewWord
from syntactic_anomalies.anomalies.words import word_set

_CONTENT_SHARE = 0.5
_FEWEST_DERIVED = 2
_PREFIXES = word_set("un re over under out mis dis")
_SUFFIXES = word_set("er ly ness less ful ment able al ing ed ation")
# An article must suit the next word, and "I" has a capital. The rest are fragments, or offensive.
_LEFT_OUT = word_set("a an i ca re ante cock molest retard")


def random_word(rng: Random) -> NewWord:
    is_content = rng.random() < _CONTENT_SHARE
    words, totals = _content_words() if is_content else _function_words()
    return NewWord(rng.choices(words, cum_weights=totals)[0], is_content)


@cache
def _function_words() -> tuple[list[str], list[float]]:
    """spaCy's stop words, with their cumulative weights. Each letter halves a word's weight."""
    from spacy.lang.en.stop_words import STOP_WORDS

    words = sorted(filter(str.isalpha, STOP_WORDS - _LEFT_OUT))
    return words, list(accumulate(0.5 ** len(word) for word in words))


@cache
def _content_words() -> tuple[list[str], list[float]]:
    """Lemmas of lemminflect that can be verbs, as most common nouns and adjectives can."""
    from spacy.lang.en.stop_words import STOP_WORDS

    table = resources.files("lemminflect") / "resources" / "lemma_lu.csv.gz"
    rows = csv.reader(gzip.decompress(table.read_bytes()).decode().splitlines())
    entries = [(w, part) for w, part, lemma in rows if w == lemma and re.fullmatch("[a-z]{3,}", w)]
    derived = _count_derived({word for word, _ in entries})
    verbs = {word for word, part in entries if part == "verb"} - STOP_WORDS - _LEFT_OUT
    # A word of three letters starts many others by chance.
    words = sorted(word for word in verbs if len(word) > 3 and derived[word] >= _FEWEST_DERIVED)
    return words, list(accumulate(float(derived[word]) for word in words))


def _count_derived(lemmas: set[str]) -> Counter[str]:
    """How many of the lemmas add an affix to each, or are a compound that starts with it."""
    counts: Counter[str] = Counter()
    for lemma in lemmas:
        for cut in range(2, len(lemma) - 1):
            start, end = lemma[:cut], lemma[cut:]
            if start in _PREFIXES:
                counts[end] += 1
            elif end in _SUFFIXES or end in lemmas:
                counts[start] += 1
    return counts
