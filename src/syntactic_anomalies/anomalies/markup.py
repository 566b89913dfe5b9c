"""Markup and other marks that show a text is not a plain sentence.

The parser reads them as words, so they would end up in rows labelled normal.
"""

import re

from syntactic_anomalies.anomalies.sites import Skip
from syntactic_anomalies.anomalies.words import straighten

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
