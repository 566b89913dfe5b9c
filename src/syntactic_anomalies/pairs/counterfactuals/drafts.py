"""`Draft`: an item as its source has it, before its task's positions and classes are known."""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.corpus import identity
from syntactic_anomalies.pairs.counterfactuals.items import Half
from syntactic_anomalies.pairs.kept_columns import Cells, kept_names

_PREDICTION_COLUMNS = frozenset(
    """item base source base_answer source_answer base_type as_given position half log_odds
    log_odds_ratio""".split()  # noqa: SIM905
)


class Draft(NamedTuple):
    id: str
    place: str
    """What messages call its row."""
    halves: tuple[Half, Half]
    """As read, `ends` has the end of each of the user's spans, and is empty for plain text."""
    types: tuple[str, str]
    """The class of each half. It is empty where the source names none."""
    split: str
    """Empty if the source has no splits."""
    kept: tuple[Cells | None, Cells | None]
    group: str = ""

    @property
    def key(self) -> str:
        """A hash that it shares with its copies and its reversal."""
        return digest(*sorted(half[:3] for half in self.halves))

    @property
    def reversed(self) -> "Draft":
        return self._replace(halves=self.halves[::-1], types=self.types[::-1], kept=self.kept[::-1])

    @property
    def texts(self) -> tuple[str, ...]:
        """Its two texts, whatever their order, case and punctuation."""
        return tuple(sorted(identity(half.text) or half.text for half in self.halves))


def plain_name(name: str) -> str:
    """What the spellings of a type or task share. Signs stay, since -wh is not wh."""
    return unicodedata.normalize("NFKC", name).casefold().removesuffix(".")


def item_column_names(headers: Iterable[str]) -> dict[str, str]:
    """Like `kept_names`, and also clear of the columns that only `intervene` writes."""
    return kept_names(headers, _PREDICTION_COLUMNS)
