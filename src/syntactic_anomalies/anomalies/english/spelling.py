"""Spelling that depends on a word's place: the opening capital, and a or an."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.english.lexicon import lemmas
from syntactic_anomalies.anomalies.words import is_joiner, is_word, joined

if TYPE_CHECKING:
    from collections.abc import Sequence

    from spacy.tokens import Doc, Token

# A word that the dictionary lacks is most often a name, unless it is built like these.
_COMMON_ENDING = re.compile(r"(al|ive|ous|ed|ing|nth|eth|wide|ary|ble|tion|ment|ity|ism|ness)$")
# Proper adjectives that the dictionary lists in lower case.
_PROPER_HOMONYMS = frozenset({"polish", "catholic", "republican", "confederate", "oriental"})

_CONSONANT_SOUND = re.compile(
    r"eu|ewe|once|one(?!r)|uni(?![mn]|den)|unanim|u[bkrstv][aeiou]|ukr|ugan|u-"
)
_VOWEL_SOUND = re.compile(r"[aeiouàáâäéèêíîóôö]|hour|honest|honou?r|heir|8|1[18](\d\d)?(?!\d)")
_VOWEL_LETTER_NAMES = "AEFHILMNORSX"


def keeps_capital(token: Token) -> bool:
    """Whether a word is capitalised anywhere: a name, proper adjective, acronym or "I"."""
    text, word = token.text, token.lower_
    if token.pos_ == "PROPN" or text[1:] != word[1:] or word in _PROPER_HOMONYMS:
        return True
    if len(text) == 1:
        return token.tag_ != "DT"
    if token.tag_ not in ("JJ", "NN") or token.pos_ == "PRON" or is_joiner(token.doc, token.i + 1):
        return token.tag_ == "JJ" and word.endswith(("an", "ese", "ish")) and not lemmas(word)
    return not (lemmas(word) or _COMMON_ENDING.search(word))


def fitting_article(word: str) -> str | None:
    """The article for the word's first sound, or None if the spelling does not tell."""
    letters = re.match(r"[A-Z]+(?![a-z])", word)
    by_sound = (
        "an"
        if _VOWEL_SOUND.match(word.lower()) and not _CONSONANT_SOUND.match(word.lower())
        else "a"
    )
    if letters is None:
        return by_sound
    by_name = "an" if word[0] in _VOWEL_LETTER_NAMES else "a"
    # A long acronym may be spelt out or said as a word: an NAACP report, a NATO report.
    return by_name if letters.end() <= 3 or by_name == by_sound else None


def articles_fit(doc: Doc, words: Sequence[tuple[int, str]]) -> bool:
    """`words` are those of the edited sentence, each as its index in `doc` and its text."""
    for (index, text), (next_index, next_text) in pairwise(words):
        article = text.lower()
        if article in ("a", "an") and doc[index].tag_ == "DT" and not joined(doc, index):
            old_next = next(filter(is_word, doc[index + 1 :]), None)
            is_new = old_next is None or old_next.i != next_index
            fitting = fitting_article(next_text)
            if fitting != article and (is_new or fitting != fitting_article(doc[next_index].text)):
                return False
    return True
