"""Applying an anomaly to a sentence."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.editor import edit
from syntactic_anomalies.anomalies.english.grammar import ANOMALIES, ENGLISH
from syntactic_anomalies.anomalies.grammar import Grammar
from syntactic_anomalies.anomalies.sites import Anomaly, Pair, Skip, in_random_order
from syntactic_anomalies.anomalies.words import straighten
from syntactic_anomalies.core.errors import check_choice, check_positive
from syntactic_anomalies.core.hashing import seeded_rng

if TYPE_CHECKING:
    from random import Random

    from spacy.tokens import Doc


def apply(
    anomaly: str | Anomaly,
    doc: Doc,
    *,
    max_edits: int | None = None,
    seed: int = 0,
    lower_case: bool = False,
    grammar: Grammar = ENGLISH,
) -> Pair | Skip:
    """Perturb a sentence that passed `check_sentence`, at every site or at `max_edits` of them."""
    if isinstance(anomaly, str):
        check_choice("anomaly", anomaly, ANOMALIES)
        anomaly = grammar.anomaly(anomaly)
    check_positive(max_edits=max_edits)
    sites = anomaly.find_sites(doc)
    if isinstance(sites, Skip):
        return sites
    if not any(site.certain for site in sites):
        return Skip("the result could still be grammatical")

    if anomaly.draw:
        certain = [site for site in sites if site.certain]
        for site in anomaly.draw(certain, _rng(anomaly, doc, seed)):
            if isinstance(outcome := edit(doc, [site], lower_case, grammar), Pair):
                break
        if anomaly.describe and isinstance(outcome, Pair):
            return replace(outcome, cells=anomaly.describe(doc, site))
        return outcome

    # Every site must be clean even under a limit, so a limit changes the edits, not the sentences.
    outcome = edit(doc, sites, lower_case, grammar)
    if isinstance(outcome, Skip) or max_edits is None or len(sites) <= max_edits:
        return outcome
    drawn = in_random_order(sites, _rng(anomaly, doc, seed))
    anchor = next(site for site in drawn if site.certain)
    drawn.remove(anchor)
    return edit(doc, [anchor, *drawn[: max_edits - 1]], lower_case, grammar)


def _rng(anomaly: Anomaly, doc: Doc, seed: int) -> Random:
    return seeded_rng(seed, anomaly.name, straighten(doc.text))
