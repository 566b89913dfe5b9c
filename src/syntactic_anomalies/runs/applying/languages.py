"""Naming text that is in another language than the probes' own."""

from collections import Counter
from collections.abc import Sequence

from syntactic_anomalies.anomalies.identification import (
    can_identify,
    count_languages,
    language_name,
)
from syntactic_anomalies.core.remarks import remark

# The identifier takes a few sentences that are full of names for foreign ones.
_MISTAKEN_SHARE, _MISTAKEN_COUNT = 0.005, 2


class LanguageCheck:
    """Counts the foreign sentences of one text, which messages call `text`."""

    def __init__(self, code: str | None, text: str) -> None:
        self._code, self._text = code if code and can_identify(code) else None, text
        self._foreign, self._read = Counter[str](), 0

    def add(self, sentences: Sequence[str]) -> None:
        """A text that is mostly foreign is named at once, since it may take hours to score."""
        if self._code:
            foreign, native = count_languages(sentences, self._code)
            self._foreign += foreign
            self._read += len(sentences)
            if foreign.total() > native:
                self.finish()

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
