"""Which English words are content words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.content import CONTENT_POS
from syntactic_anomalies.anomalies.words import is_clitic, is_word, plain

if TYPE_CHECKING:
    from spacy.tokens import Token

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
