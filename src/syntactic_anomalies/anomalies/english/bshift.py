"""a man rides a bike -> a man a rides bike (after Conneau et al. 2018)"""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.sites import Anomaly, Skip, Swap, in_random_order
from syntactic_anomalies.anomalies.words import written_words

if TYPE_CHECKING:
    from spacy.tokens import Doc, Span

_MODIFIERS = frozenset({"amod", "compound", "nmod", "nummod"})
# Adverbs, particles and floating quantifiers have more than one grammatical place.
_MOBILE = frozenset({"advmod", "npadvmod", "neg", "prt", "intj", "preconj"})
_FLOATING = frozenset({"all", "both", "each"})


def _find_sites(doc: Doc) -> list[Swap] | Skip:
    words = written_words(doc)
    sites = []
    for left, right in pairwise(words[1:]):
        one, other = doc[left.start : left.stop], doc[right.start : right.stop]
        if left.stop != right.start or one.text.lower() == other.text.lower():
            continue
        if not (_is_modifier(one) and _is_modifier(other)):
            sites.append(Swap(left, right, certain=not _may_pass(one, other)))
    return sites or Skip("no two adjacent words can change places")


def _is_modifier(word: Span) -> bool:
    root = word.root
    while root.dep_ == "conj":
        root = root.head
    return root.dep_ in _MODIFIERS


def _may_pass(one: Span, other: Span) -> bool:
    roots = (one.root, other.root)
    if any(root.dep_ in _MOBILE or root.lower_ in _FLOATING for root in roots):
        return True
    if one.root.dep_ in _MODIFIERS:
        # "music industry" and "proposed rule" are phrases either way round.
        return one.root.pos_ != "ADJ" and one.root.pos_ != "NUM"
    # "Ann said" and "said Ann".
    return any(a.dep_.startswith("nsubj") and b.lemma_ == "say" for a, b in (roots, roots[::-1]))


ANOMALY = Anomaly(
    name="bshift",
    description="Two adjacent words change places, at a seeded position: a man a rides bike.",
    known_cues=(
        "The first word never moves, nor do adverbs and particles. The last word moved in 10% of "
        "748 pairs made from MultiNLI's training premises."
    ),
    reorders=True,
    find_sites=_find_sites,
    draw=in_random_order,
)
