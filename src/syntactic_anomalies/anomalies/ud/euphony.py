"""Elision, contraction and euphony: "l'homme", "a-t-il", "el agua"."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.words import straighten

if TYPE_CHECKING:
    from syntactic_anomalies.anomalies.ud.declaration import LanguageSpec


def still_fits(language: LanguageSpec, word: str, before: str, after: str) -> bool:
    """Whether a word that stood before one word may stand before another, spelt as it is."""
    word, before, after = (straighten(text).lower() for text in (word, before, after))
    if before == after:
        return True
    rules = [rule for rule in language.euphony if re.fullmatch(rule.words, word)]
    if word.endswith("'") and not rules:
        return before[:1] == after[:1]
    return not any(
        re.match(rule.unsure, before)
        or re.match(rule.unsure, after)
        or any(
            bool(re.match(sound, before)) != bool(re.match(sound, after)) for sound in rule.sounds
        )
        for rule in rules
    )
