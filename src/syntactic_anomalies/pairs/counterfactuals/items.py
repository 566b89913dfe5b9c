"""`Counterfactuals`: two texts that differ in a cue, each with the answer that it calls for."""

from dataclasses import dataclass
from typing import NamedTuple

from syntactic_anomalies.pairs.kept_columns import Cells


class Half(NamedTuple):
    """`text + answer + rest` is the whole of it, with nothing put between them."""

    text: str
    answer: str
    """It starts with a space, if one parts it from the text."""
    rest: str
    """What follows the answer. Only a masked model reads it, and it may be empty."""
    ends: tuple[int, ...]
    """For each position, the number of characters of `text` up to the end of that position."""


class Item(NamedTuple):
    """Each half is the base once, with the other as its source."""

    id: str
    group: str
    """It shares this with its near-duplicates. An interval counts them as one."""
    split: str
    halves: tuple[Half, Half]
    kept: tuple[Cells | None, Cells | None]
    """The source's other columns, for each half that it has as a base. They may describe that."""


@dataclass(frozen=True)
class Counterfactuals:
    """The items of one task. No two are equal, or each other's reversal."""

    name: str
    items: list[Item]
    """In a random order that does not depend on the order of the source's rows."""
    positions: list[str]
    """The places at which states are swapped, from the cue on. Every item has them all."""
    classes: tuple[str, str] | None
    """The class of every first half and that of every second, such as singular and plural.

    None if the data does not say which halves of different items are alike.
    """

    def split(self, name: str) -> list[Item]:
        return [item for item in self.items if item.split == name]
