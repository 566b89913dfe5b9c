"""`Stimuli`: the texts of one file, with their design if they have one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple


class Piece(NamedTuple):
    """A stretch of a text that comes from one row of its file, and lies in one region."""

    start: int
    end: int
    row: int
    """Its place in each of the `Stimuli.columns`."""
    region: int | None = None
    is_word: bool = False
    """Whether the file gave it as one word, so that it is not split any further."""


@dataclass(frozen=True, slots=True)
class Stimulus:
    """One text that a model reads from its start."""

    text: str
    """Normalised and not empty, with single spaces."""
    pieces: Sequence[Piece]
    """In order. They cover all of the text but for the spaces between them. None is empty."""
    record: int
    """The line of a text file, or the row of a table. Texts of several rows count from 1."""
    place: str
    """Where an error says that it stands, as in "items.csv, row 3"."""
    context: str = ""
    item: str | None = None
    condition: str | None = None
    rating: float | None = None
    lacks: frozenset[int] = frozenset()
    """Regions that lie beyond its ends, such as a spillover word. They are not empty regions."""


@dataclass(frozen=True)
class Stimuli:
    """If it has `conditions`, it is a design, and each item has each condition exactly once."""

    name: str
    """The `test` of its figures. No two of a run share one."""
    texts: Sequence[Stimulus]
    columns: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    """The user's own, by header, as text. None is an empty cell."""
    conditions: Sequence[str] = ()
    regions: Mapping[int, str] = field(default_factory=dict)
    """Their distinct names by their numbers, in the order of a sentence."""
    margins: Sequence[int] = ()
    """The regions that only hold what is left over at either end. Plots leave them out."""
    predictions: Sequence[str] = ()
    """The formulas that came with the file."""

    @cached_property
    def items(self) -> list[str]:
        """Of several with the very same texts, as of several participants, only the first."""
        contents: dict[str, set[object]] = {}
        for text in (text for text in self.texts if text.item is not None):
            regions = tuple((piece.start, piece.region) for piece in text.pieces)
            content = text.condition, text.context, text.text, regions
            contents.setdefault(str(text.item), set()).add(content)
        firsts: dict[frozenset[object], str] = {}
        return [i for i, own in contents.items() if firsts.setdefault(frozenset(own), i) == i]
