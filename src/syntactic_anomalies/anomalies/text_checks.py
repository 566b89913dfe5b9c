"""The parts of the sentence filter that hold in any language."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.sites import Skip
from syntactic_anomalies.anomalies.words import is_word

if TYPE_CHECKING:
    from spacy.tokens import Doc

MAX_CHARACTERS = 1000
TOO_LONG = Skip(f"longer than {MAX_CHARACTERS:,} characters")
NO_CAPITAL = Skip("does not start with a capital or digit")
NO_STOP = Skip("does not end in . ! or ?")
CUT_OFF = Skip("cut off in mid-sentence")
STUTTER = Skip("contains a stuttered word")
SEVERAL_SENTENCES = Skip("more than one sentence")
NO_MAIN_VERB = Skip("no main verb")

_ODD_SPACING = re.compile(r"\s\s|[^\S ]|^ | $")


def check_characters(text: str) -> Skip | None:
    if _ODD_SPACING.search(text):
        return Skip("doubled or unusual spaces")
    if not text.isprintable() or "\ufffd" in text:
        return Skip("unprintable characters")
    return Skip("written in capitals") if text.isupper() else None


def has_inner_stop(doc: Doc, lower_case: bool) -> bool:
    """The parser misses some boundaries. An abbreviation's full stop is not a token of its own."""
    for token in doc[:-1]:
        if token.text in (".", "!", "?"):
            following = next(filter(is_word, doc[token.i + 1 :]), None)
            # '"Why?" Ann asked.' is one sentence.
            quoted = token.text != "." and token.nbor().is_quote and not token.whitespace_
            initial = following.text[0] if following is not None and not quoted else ""
            if initial.isupper() or (lower_case and initial.islower()):
                return True
    return False
