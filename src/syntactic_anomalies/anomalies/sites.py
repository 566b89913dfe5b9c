"""What a rule declares, proposes and yields."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokens import Doc

PAPER_ANOMALIES: tuple[str, ...] = ("mod_noun", "verb_ob", "subn_obn", "agree_shift")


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


Site = Swap | Replace


@dataclass(frozen=True)
class Anomaly:
    """One kind of perturbation, and what the dataset card says about it."""

    name: str
    description: str
    known_cues: str
    reorders: bool
    find_sites: Callable[[Doc], Sequence[Site] | Skip]
    # The sites are alternatives, of which a seeded one is edited.
    picks_one: bool = False
