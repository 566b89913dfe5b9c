"""What a rule declares, proposes and yields."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from spacy.tokens import Doc

PAPER_ANOMALIES: tuple[str, ...] = ("mod_noun", "verb_ob", "subn_obn", "agree_shift")

Cells = tuple[tuple[str, ...], tuple[str, ...]]
"""The text in an anomaly's own columns, for the normal half and for the perturbed half."""


@dataclass(frozen=True)
class Skip:
    """A sentence yields no pair.

    Args:
        reason: Why. Reasons are counted, so they never quote the sentence.
    """

    reason: str


@dataclass(frozen=True)
class Pair:
    """A sentence and its perturbed version. Spans are the characters of the edited regions."""

    original: str
    perturbed: str
    n_edits: int
    original_spans: tuple[tuple[int, int], ...]
    perturbed_spans: tuple[tuple[int, int], ...]
    content_original: str
    content_perturbed: str
    cells: Cells = ((), ())


@dataclass(frozen=True)
class Swap:
    """Two runs of tokens change places.

    Args:
        left: The indices of the earlier run.
        right: Those of the later one.
        certain: Whether this edit alone makes the sentence anomalous.
    """

    left: range
    right: range
    certain: bool = True


@dataclass(frozen=True)
class Replace:
    """One token gets a new spelling.

    Args:
        index: The token's place in the Doc.
        text: The new spelling. With "", the token is deleted.
        certain: Whether this edit alone makes the sentence anomalous.
    """

    index: int
    text: str
    certain: bool = True


@dataclass(frozen=True)
class NewWord:
    """A word that the sentence lacks, so no tag says whether it is a content word."""

    text: str
    is_content: bool


@dataclass(frozen=True)
class Rewrite:
    """A run of words with only spaces between them is written anew. It must be the only site.

    Args:
        run: The indices of its tokens. All of it counts as edited.
        words: What takes its place: one or more of its own words, in any order, and new ones.
        certain: Whether this edit alone makes the sentence anomalous.
    """

    run: range
    words: tuple[range | NewWord, ...]
    certain: bool = True


Site = Swap | Replace | Rewrite
AnySite = TypeVar("AnySite", bound=Site)


def sites_or_first_skip(
    outcomes: Sequence[AnySite | Skip], otherwise: Skip
) -> list[AnySite] | Skip:
    """For a rule that passes over the places it cannot edit. `otherwise` is for no place at all."""
    sites = [each for each in outcomes if not isinstance(each, Skip)]
    return sites or next((each for each in outcomes if isinstance(each, Skip)), otherwise)


def in_random_order(sites: Sequence[Site], rng: Random) -> list[Site]:
    return rng.sample(sites, len(sites))


@dataclass(frozen=True)
class Anomaly:
    """One kind of perturbation, and what the dataset card says about it."""

    name: str
    description: str
    known_cues: str
    reorders: bool
    find_sites: Callable[[Doc], Sequence[Site] | Skip]
    draw: Callable[[Sequence[Any], Random], Iterable[Site]] | None = None
    """Turns the certain sites into seeded alternatives. Only the first that fits is edited."""
    columns: tuple[str, ...] = ()
    """The text columns that its full-sentence config has beside the usual ones."""
    describe: Callable[[Doc, Any], Cells] | None = None
    """Fills `columns` from the site that `draw` gave."""
