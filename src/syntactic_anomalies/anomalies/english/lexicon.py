"""What English words can be: dictionary look-ups, and which are content words."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.content import CONTENT_POS
from syntactic_anomalies.anomalies.words import is_clitic, is_word, plain

if TYPE_CHECKING:
    from spacy.tokens import Token


_CACHE_SIZE = 100_000


@lru_cache(_CACHE_SIZE)
def lemmas(word: str) -> dict[str, tuple[str, ...]]:
    """The word's lemmas by part of speech; empty if the dictionary lacks it."""
    # Imported late because lemminflect imports spaCy, which imports torch.
    import lemminflect

    return lemminflect.getAllLemmas(word)


@lru_cache(_CACHE_SIZE)
def verb_forms(lemma: str, tag: str) -> tuple[str, ...]:
    """A verb's spellings for a Penn tag, commonest first; empty if it is not a known verb."""
    import lemminflect

    return lemminflect.getAllInflections(lemma, upos="VERB").get(tag, ())


@lru_cache(_CACHE_SIZE)
def plurals(lemma: str) -> tuple[str, ...]:
    """A noun's plurals, commonest first. One that can be a mass noun is among its own plurals."""
    import lemminflect

    return lemminflect.getAllInflections(lemma, upos="NOUN").get("NNS", ())


def is_plain_verb(word: str) -> bool:
    return word in lemmas(word).get("VERB", ())


def base_of_third_person(word: str) -> str | None:
    """The plain form of a word like "rides"; None unless it is that form of a known verb."""
    verbs = lemmas(word).get("VERB", ())
    return next((verb for verb in verbs if word in verb_forms(verb, "VBZ")), None)


_NEVER_CONTENT = frozenset(
    {"be", "am", "is", "are", "was", "were", "been", "not", "n't"},
)


def is_content(token: Token) -> bool:
    if token.pos_ not in CONTENT_POS or not is_word(token):
        return False
    if token.pos_ == "VERB" and (
        token.dep_ in ("aux", "auxpass") or token.lemma_ == "be" or is_clitic(token)
    ):
        return False
    return plain(token) not in _NEVER_CONTENT or token.pos_ in ("NOUN", "PROPN")
