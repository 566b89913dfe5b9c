"""Naming text that is in another language than the probes' own."""

import re
from collections import Counter
from collections.abc import Sequence

from syntactic_anomalies.anomalies.identification import (
    can_identify,
    count_languages,
    language_name,
)
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.words import bare_word_spans

# The identifier takes a few sentences that are full of names for foreign ones.
_MISTAKEN_SHARE, _MISTAKEN_COUNT = 0.005, 2
# Among sentences of the right language, it is mostly wrong about shorter ones and addresses.
_FEWEST_WORDS = 5
_ADDRESS = re.compile(r"(?<!\S)\S*(?:@|://|www\.)\S*")


class LanguageCheck:
    """Counts the foreign sentences of one text, which messages call `text`."""

    def __init__(self, code: str | None, text: str) -> None:
        self._code, self._text = code if code and can_identify(code) else None, text
        self._foreign, self._read = Counter[str](), 0

    def add(self, sentences: Sequence[str]) -> None:
        """A text that is mostly foreign is named at once, since it may take hours to score."""
        if self._code:
            self._read += len(sentences)
            texts = [_ADDRESS.sub("", text[:1000]) for text in sentences]
            foreign, native = count_languages(texts, self._code)
            if foreign.total() > native:
                self._foreign += foreign
                self.finish()
            elif foreign:
                long = [text for text in texts if len(bare_word_spans(text)) >= _FEWEST_WORDS]
                self._foreign += count_languages(long, self._code)[0]

    def finish(self) -> None:
        mistaken = max(_MISTAKEN_SHARE * self._read, min(_MISTAKEN_COUNT, self._read // 10))
        if self._code and self._foreign.total() > mistaken:
            (commonest, _), *others = self._foreign.most_common()
            remark(
                f"The probes are for {language_name(self._code)}, and {self._foreign.total():,} "
                f"of {self._read:,} sentences read from {self._text} seem to be in "
                f"{language_name(commonest)}{' or another language' if others else ''}. Their "
                "probabilities, and the rate of false alarms, do not hold for those."
            )
            self._code = None
