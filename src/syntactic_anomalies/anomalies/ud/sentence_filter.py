"""Which sentences are fit for any anomaly."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

import regex

from syntactic_anomalies.anomalies import text_checks
from syntactic_anomalies.anomalies.sites import Skip
from syntactic_anomalies.anomalies.ud.trees import (
    feature,
    finite_verbs,
    relation,
    subject_of,
)
from syntactic_anomalies.anomalies.words import roots

if TYPE_CHECKING:
    from spacy.tokens import Doc

    from syntactic_anomalies.anomalies.ud.declaration import LanguageSpec

# A dash opens a line of dialogue in many languages.
_FIRST = regex.compile(r"""^[\p{Quotation_Mark}(\[¿¡\p{Dash} ]*(.?)""")
_FINAL_STOP = regex.compile(r"\p{Sentence_Terminal}[\p{Quotation_Mark})\] ]*$")
_DOUBLED_MARK = regex.compile("``|''|,,")


def check_text(text: str, lower_case: bool) -> Skip | None:
    if len(text) > text_checks.MAX_CHARACTERS:
        return text_checks.TOO_LONG
    first = _FIRST.findall(text)[0]
    # Many scripts have no capitals.
    if not first.isalnum() or (first.islower() and not lower_case):
        return text_checks.NO_CAPITAL
    if not _FINAL_STOP.search(text):
        return text_checks.NO_STOP
    if text.count("(") > text.count(")"):
        return text_checks.CUT_OFF
    if _DOUBLED_MARK.search(text):
        return Skip("quotes typed as doubled marks")
    return text_checks.check_characters(text)


def check_sentence(language: LanguageSpec, doc: Doc, lower_case: bool) -> Skip | None:
    if skip := check_text(doc.text, lower_case):
        return skip
    if any(feature(t, "Typo") or relation(t) in ("goeswith", "reparandum") for t in doc):
        return Skip("the tree marks a typo or a false start")
    if any(feature(t, "Foreign") or t.dep_ == "flat:foreign" for t in doc):
        return Skip("the tree marks a foreign word")
    # "nous nous" and "die die" are two different words.
    if any(a.is_alpha and a.lower_ == b.lower_ and a.dep_ == b.dep_ for a, b in pairwise(doc)):
        return text_checks.STUTTER
    trees = roots(doc)
    if len(trees) > 1 or text_checks.has_inner_stop(doc, lower_case):
        return text_checks.SEVERAL_SENTENCES
    is_clause = trees and (
        finite_verbs(trees[0]) or (language.drops_copula and subject_of(trees[0]))
    )
    return None if is_clause else text_checks.NO_MAIN_VERB
