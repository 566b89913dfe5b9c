"""Elision, contraction and euphony: "l'homme", "a-t-il", "el agua"."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.words import straighten

if TYPE_CHECKING:
    from syntactic_anomalies.anomalies.ud.declaration import LanguageSpec


def still_fits(language: LanguageSpec, word: str, old_next: str, new_next: str) -> bool:
    """Whether a word that stood before one word may stand before another, spelt as it is."""
    word, old_next, new_next = (straighten(text).lower() for text in (word, old_next, new_next))
    if old_next == new_next:
        return True
    rules = [rule for rule in language.euphony if re.fullmatch(rule.words, word)]
    if word.endswith("'") and not rules:
        return old_next[:1] == new_next[:1]
    return not any(
        re.match(rule.unsure, old_next)
        or re.match(rule.unsure, new_next)
        or any(
            bool(re.match(sound, old_next)) != bool(re.match(sound, new_next))
            for sound in rule.sounds
        )
        for rule in rules
    )
