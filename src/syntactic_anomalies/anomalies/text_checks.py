"""The parts of the sentence filter that hold in any language.

The parser reads markup as words, so without these checks it would end up in rows labelled normal.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.sites import Skip
from syntactic_anomalies.anomalies.words import is_word, straighten

if TYPE_CHECKING:
    from spacy.tokens import Doc


_OPENER = r"(?:The|An?|And|But|In|I|He|She|It|We|You|They|This|That|There|These)\b(?![-.])"
_NAME = r"[^\W_][\w.'-]*"
# The first match gives the reason, so the general patterns come last.
_PATTERNS = {
    "contains a placeholder": [
        r"(?i:<unk>|\[(?:unk|mask)\]|\b(?:unk|xxx+|yyy+)\b)",
        r"\b(?:(?:HTTP)?URL|NUM|Person[XYZ])\b|___|(?<![\w%])%(?:\d\$|\(\w+\))?[sd]\b|\$[A-Za-z]{2}",
    ],
    "contains a web address or a handle": [
        r"(?i:://|\bwww\.|\w\.(?:com|org|net|edu|gov|io)/)|@\w|(?<![\w&#])#[^\W\d]",
    ],
    "contains an escaped character": [
        r"(?i:&\s?#?\w+;|&\s?(?:amp|quot|apos|nbsp|lt|gt)\b|#\d+;|\bquot;|- ?[lr][rsc]b ?-)|\\",
        r"%[2-5][\dA-F]\B",
    ],
    "contains wrongly decoded characters": [r"â€|[ÃÂ][^\x00-\x7f]"],
    "starts with a number, a speaker or a note": [
        r"^(?:\(?(?:\d+|[A-Za-z]|[ivx]+|[IVX]+)\)|\d+[,;|](?!\d| [a-z\d])|\d[\d.:]* [\"']?[A-Z])",
        rf"^(?:\d+(?:\.\d+)*\.|\d+(?::\d+)*:|\d+ [-–—]) ?[^\W\d]|^[A-Z]\. {_OPENER}",
        rf"^{_NAME}(?: (?=[A-Z\d]){_NAME}){{0,2}}(?: \([^()]*\))? ?: [\"']?[A-Z]",
        r"^(?:[a-z]+|speaker ?\w+): |^\([^()]*\) [-–—A-Z]|^[A-Z][A-Z .,]+ \(\w+\) ?[-–—]",
        r"(?i:\((?:applause|laughter|laughs|music|inaudible|crosstalk)\.?\))",
    ],
    "contains markup": [
        r"[<>\[\]{}*_|^=@•▁Ġ\u2190-\u21ff\u2500-\u27bf\U0001f000-\U0001faff]",
        r"~(?!\d)|(?<![A-G])#(?!\d)|`[^`']+`(?!\w)|(?<!\S)''+\w|\$[A-Za-z][^$]*\$|-NONE-",
        # What is left of footnotes, emoji codes and templates that were stripped.
        r"[^\W\d]{3}[¹²³]|(?<!\w):[a-z]+:|\(\s*[;)]",
    ],
}
_CHECKS = {reason: re.compile("|".join(patterns)) for reason, patterns in _PATTERNS.items()}


def check_markup(text: str) -> Skip | None:
    """None means that the text is free of markup."""
    text = straighten(text)
    return next((Skip(reason) for reason, check in _CHECKS.items() if check.search(text)), None)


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
