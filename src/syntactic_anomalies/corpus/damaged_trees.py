"""Whether a file's damaged trees are a few to skip, or a sign that it is not in UD's format."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark

# A file may have this many damaged trees, and one more for every so many good ones.
_ALWAYS_ALLOWED, _GOOD_FOR_EACH = 2, 10
_ENOUGH_TO_JUDGE = 1000


class DamagedTree(NamedTuple):
    line: int
    fault: str
    """What follows "The sentence" in a message."""
    advice: str
    good_before: int
    """How many good trees stand before it in the file."""
    sentences: int
    """More than one where blank lines are missing."""


@dataclass
class DamagedTrees:
    """Those of one file, as far as it has been read."""

    origin: str
    found: list[DamagedTree] = field(default_factory=list)

    def is_hopeless(self, good: int) -> bool:
        """Whether to refuse a large file before its end. That is decided at one count alone."""
        return len(self.found) == _ENOUGH_TO_JUDGE and _are_many(self.found, good)

    def report(self, good: int, *, stopped_early: bool = False) -> None:
        """Refuse the file or remark on it, once `good` trees have been taken from it.

        If reading stopped early, what follows the last of them does not count.
        """
        damaged = [each for each in self.found if each.good_before < good or not stopped_early]
        if not damaged:
            return
        count = sum(each.sentences for each in damaged)
        share = f"{count:,} of {'the first ' if stopped_early else ''}{count + good:,} sentences"
        if not _are_many(damaged, good):
            remark(
                f"{self.origin}: skipped {share} for a damaged tree. The first, at line "
                f"{damaged[0].line}, {damaged[0].fault}."
            )
            return
        ((fault, _),) = Counter(each.fault for each in damaged).most_common(1)
        typical = next(each for each in damaged if each.fault == fault)
        raise InputError(
            f"{self.origin}: {share} cannot be used. The sentence at line {typical.line} {fault}. "
            f"{typical.advice}".strip()
        )


def _are_many(damaged: list[DamagedTree], good: int) -> bool:
    allowed = _ALWAYS_ALLOWED + good // _GOOD_FOR_EACH if good else 0
    return sum(each.sentences for each in damaged) > allowed
