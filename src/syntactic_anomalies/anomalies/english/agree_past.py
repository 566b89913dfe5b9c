"""a man was riding -> a man were riding"""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.english.agreement import settled_number
from syntactic_anomalies.anomalies.sites import Anomaly, Replace, Skip
from syntactic_anomalies.anomalies.words import cased_like, is_joiner, plain, plain_at, word_set

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

# After these, a singular subject may take "were": "if I were", "I wish it were".
_UNREAL = word_set(
    """if unless whether lest wish wishes wished wishing suppose supposing assuming imagine
    imagines imagined imagining pretend pretends pretended pretending prefer prefers
    preferred provided providing like"""
)
_UNREAL_PHRASES = {
    ("as", "though"),
    ("would", "that"),
    ("", "say"),
    ("'s", "say"),
    *((auxiliary, adverb) for auxiliary in ("would", "'d") for adverb in ("rather", "sooner")),
    *((before, "time") for before in ("high", "about", "is", "'s")),
}


def _find_sites(doc: Doc) -> list[Replace] | Skip:
    sites, stayed = [], False
    for token in doc:
        if plain(token) not in ("was", "were") or not token.tag_.startswith("VB"):
            continue
        if is_joiner(doc, token.i - 1) or is_joiner(doc, token.i + 1):
            return Skip("was or were is part of a hyphenated word")
        is_singular = plain(token) == "was"
        own = "singular" if is_singular else "plural"
        number = settled_number(token, is_singular)
        if is_singular and number == "plural":
            return Skip("a verb may already disagree")
        # "If they were" has no other form, so only that flips where a subjunctive could stand.
        if number != "plural" and (may_be_unreal(token) or number not in (own, None)):
            stayed = True
        else:
            flipped = cased_like(token, "were" if is_singular else "was")
            sites.append(Replace(token.i, flipped, certain=number == own))
    return sites or Skip("was or were may be a subjunctive" if stayed else "no was or were")


def may_be_unreal(verb: Token) -> bool:
    """Any such word earlier in the sentence counts, as the parser often misplaces a clause."""
    doc = verb.doc
    if (plain_at(doc, verb.i - 2), plain_at(doc, verb.i - 1)) == ("as", "it"):
        return True
    return any(
        plain(token) in _UNREAL or (plain_at(doc, token.i - 1), plain(token)) in _UNREAL_PHRASES
        for token in doc[: verb.i]
    )


ANOMALY = Anomaly(
    name="agree_past",
    description="Every was and were stops agreeing with its subject: a man were riding.",
    known_cues=(
        "Word counts shift: in pairs made from MultiNLI's training premises, 'were' occurs in "
        "77% of the perturbed sentences and 26% of the originals."
    ),
    reorders=False,
    find_sites=_find_sites,
)
