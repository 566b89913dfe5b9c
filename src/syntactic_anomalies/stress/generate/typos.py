"""The noise tests: one typing slip in one word."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies import Skip
from syntactic_anomalies.anomalies.content import content_groups
from syntactic_anomalies.anomalies.english.lexicon import is_content, lemmas
from syntactic_anomalies.anomalies.words import word_around, word_set

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

Slip = Callable[[str], Iterator[str]]

_KEY_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm", "QWERTYUIOP", "ASDFGHJKL", "ZXCVBNM")
_NEIGHBOURS = {
    key: row[max(0, place - 1) : place] + row[place + 1 : place + 2]
    for row in _KEY_ROWS
    for place, key in enumerate(row)
}
_FUNCTION_POS = word_set("DET ADP PRON CCONJ SCONJ AUX PART")
# Words that neither the dictionary nor the stop list has.
_INTERJECTIONS = word_set("ah eh er ha hi oh ok uh um yes yep yup")
_LONGEST_WORD = 40


def swaps(word: str) -> Iterator[str]:
    """A capital stays where it is: "hSe" is not a slip that people make."""
    for place in range(len(word) - 1):
        left, right = word[place], word[place + 1]
        if left != right and left.isupper() == right.isupper():
            yield word[:place] + right + left + word[place + 2 :]


def neighbour_keys(word: str) -> Iterator[str]:
    for place, letter in enumerate(word):
        for key in _NEIGHBOURS.get(letter, ""):
            yield word[:place] + key + word[place + 1 :]


def any_words(doc: Doc) -> list[Token]:
    """Whole words of letters. An acronym with a slip in it is just another acronym."""
    shouts = doc.text.isupper()
    return [
        token
        for token in doc
        if token.is_alpha
        and 1 < len(token) <= _LONGEST_WORD
        and len(word_around(token)) == 1
        and (shouts or not token.is_upper)
    ]


def content_words(doc: Doc) -> list[Token]:
    content = content_groups(doc, is_content)
    return [token for token in any_words(doc) if token.i in content]


def function_words(doc: Doc) -> list[Token]:
    return [token for token in any_words(doc) if token.pos_ in _FUNCTION_POS]


def misspell(words: Sequence[Token], slips: Sequence[Slip], rng: random.Random) -> str | Skip:
    """The words' sentence with one slip. A slip that makes another word could change the label."""
    for token in rng.sample(list(words), len(words)):
        for slip in rng.sample(list(slips), len(slips)):
            typos = [typo for typo in slip(token.text) if not _is_word(typo.lower())]
            if typos:
                text = token.doc.text
                return text[: token.idx] + rng.choice(typos) + text[token.idx + len(token) :]
    return Skip("no word to misspell")


def _is_word(spelling: str) -> bool:
    from spacy.lang.en.stop_words import STOP_WORDS

    return spelling in STOP_WORDS or spelling in _INTERJECTIONS or bool(lemmas(spelling))
