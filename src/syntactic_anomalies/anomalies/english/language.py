"""Telling English from other languages, which the English parser would read without complaint."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

from syntactic_anomalies.anomalies.english.lexicon import lemmas
from syntactic_anomalies.anomalies.sites import Skip

# By how many nats another language must lead. Names alone give short English sentences up to this.
_SURE_LEAD = 10
_WORD = re.compile(r"[^\W\d_]{2,}")
_NO_LANGUAGE = "zxx"


def check_language(text: str) -> Skip | None:
    """None means that the text may be English."""
    return None if _language_of(text) in ("en", None) else Skip("not English")


def foreign_language(texts: Iterable[str]) -> str | None:
    """The name of the commonest other language, if more of the texts are foreign than English."""
    counts = Counter(_language_of(text[:1000]) for text in texts)
    foreign = Counter({code: n for code, n in counts.items() if code not in ("en", _NO_LANGUAGE)})
    del foreign[None]
    if foreign.total() <= counts["en"]:
        return None
    from spacy.util import get_lang_class

    code = str(foreign.most_common(1)[0][0])
    try:
        return get_lang_class(code).__name__
    except ImportError:
        return f"the language whose ISO 639 code is {code!r}"


def _language_of(text: str) -> str | None:
    """The ISO 639 code, or None if the text does not tell."""
    if not _WORD.search(text):
        return None
    ranking = _identifier().rank(text)
    (code, score), english = ranking[0], dict(ranking)["en"]
    is_sure = code == "en" or score - english > _SURE_LEAD or _has_foreign_words(text)
    return code if is_sure else None


def _has_foreign_words(text: str) -> bool:
    """Whether the English dictionary lacks most of the words that are not names."""
    from spacy.lang.en.stop_words import STOP_WORDS

    words = [word for word in _WORD.findall(text) if word.islower()]
    unknown = sum(word not in STOP_WORDS and not lemmas(word) for word in words)
    return unknown > max(1, len(words) / 2)


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE)
