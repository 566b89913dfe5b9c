"""Which sentences are fit for any anomaly."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import regex

from syntactic_anomalies.anomalies import text_checks
from syntactic_anomalies.anomalies.sites import Skip
from syntactic_anomalies.anomalies.ud.clauses import is_clause
from syntactic_anomalies.anomalies.ud.trees import feature, relation
from syntactic_anomalies.anomalies.words import roots
from syntactic_anomalies.corpus.scripts import (
    DIRECTION_MARKS,
    has_final_stop,
    has_no_stops,
    is_caseless,
)

if TYPE_CHECKING:
    from collections.abc import Sequence

    from spacy.tokens import Doc

    from syntactic_anomalies.anomalies.ud.declaration import LanguageSpec

# A dash opens a line of dialogue in many languages.
_FIRST = regex.compile(
    rf"""^[\p{{Quotation_Mark}}(\[（［【〔〈《¿¡\p{{Dash}} {DIRECTION_MARKS}]*(.?)"""
)
_DOUBLED_MARK = regex.compile("``|''|,,")
# The share of sentences with a capital or a stop from which the others count as fragments.
_USUAL_IF_DECLARED, _USUAL = 0.1, 0.5


class Conventions(NamedTuple):
    """Treebanks of speech and of ancient texts often have no capitals or no punctuation."""

    has_capitals: bool = True
    has_stops: bool = True


def conventions_of(language: LanguageSpec, texts: Sequence[str]) -> Conventions:
    """`texts` are those of trees. In raw text, nothing else shows that a sentence is whole."""
    least = len(texts) * (_USUAL_IF_DECLARED if language.is_declared else _USUAL)
    return Conventions(
        has_capitals=sum(not _FIRST.findall(text)[0].islower() for text in texts) >= least,
        has_stops=sum(map(has_final_stop, texts)) >= least,
    )


def check_text(text: str, lower_case: bool, conventions: Conventions) -> Skip | None:
    if len(text) > text_checks.MAX_CHARACTERS:
        return text_checks.TOO_LONG
    first, has_case = _FIRST.findall(text)[0], not is_caseless(text)
    needs_capital = has_case and conventions.has_capitals and not lower_case
    if not first.isalnum() or (first.islower() and needs_capital):
        return text_checks.NO_CAPITAL if has_case else Skip("does not start with a word")
    if conventions.has_stops and not (has_final_stop(text) or has_no_stops(text)):
        return text_checks.NO_STOP if has_case else Skip("has no final stop")
    if text.count("(") + text.count("（") > text.count(")") + text.count("）"):
        return text_checks.CUT_OFF
    if _DOUBLED_MARK.search(text):
        return Skip("quotes typed as doubled marks")
    return text_checks.check_characters(text)


def check_sentence(
    language: LanguageSpec, doc: Doc, lower_case: bool, conventions: Conventions
) -> Skip | None:
    if skip := check_text(doc.text, lower_case, conventions):
        return skip
    if any(feature(t, "Typo") or relation(t) in ("goeswith", "reparandum") for t in doc):
        return Skip("the tree marks a typo or a false start")
    if any(feature(t, "Foreign") or t.dep_ == "flat:foreign" for t in doc):
        return Skip("the tree marks a foreign word")
    # "nous nous" and "die die" are two different words. Other languages may reduplicate.
    if language.is_declared and any(
        a.is_alpha and a.lower_ == b.lower_ and a.dep_ == b.dep_ for a, b in pairwise(doc)
    ):
        return text_checks.STUTTER
    trees = roots(doc)
    if len(trees) > 1 or text_checks.has_inner_stop(doc, lower_case):
        return text_checks.SEVERAL_SENTENCES
    return None if trees and is_clause(language, trees[0]) else text_checks.NO_MAIN_VERB
