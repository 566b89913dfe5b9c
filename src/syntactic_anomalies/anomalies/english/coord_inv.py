"""it rained and we left -> we left and it rained (after Conneau et al. 2018)"""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.english.clauses import children, is_finite, subject_of
from syntactic_anomalies.anomalies.sites import Anomaly, Skip, Swap
from syntactic_anomalies.anomalies.words import first_word, is_question, roots

if TYPE_CHECKING:
    from spacy.tokens import Doc

_NOT_TWO_CLAUSES = Skip("not two coordinated clauses, each with its own subject")


def _find_sites(doc: Doc) -> list[Swap] | Skip:
    root = roots(doc)[0]
    verbs, conjunctions = [root, *root.conjuncts], children(root, "cc")
    if len(verbs) != 2 or len(conjunctions) != 1 or children(root, "preconj"):
        return _NOT_TWO_CLAUSES
    pivot = conjunctions[0].i
    subjects = [subject_of(verb) for verb in verbs if is_finite(verb)]
    if len(subjects) != 2 or subjects[0] is None or subjects[1] is None:
        return _NOT_TWO_CLAUSES
    if not max(root.i, subjects[0].i) < pivot < min(verbs[1].i, subjects[1].i):
        return _NOT_TWO_CLAUSES
    if any(token.text in (";", ":") for token in doc):
        return _NOT_TWO_CLAUSES
    if is_question(doc):
        return Skip("a question")
    return [Swap(_trimmed(doc, first_word(doc), pivot), _trimmed(doc, pivot + 1, len(doc)))]


def _trimmed(doc: Doc, start: int, stop: int) -> range:
    """The clause without the punctuation around it, which stays put."""
    while start < stop - 1 and doc[start].text == ",":
        start += 1
    while stop > start + 1 and doc[stop - 1].is_punct and doc[stop - 1].text not in (")", "]", "%"):
        stop -= 1
    return range(start, stop)


ANOMALY = Anomaly(
    name="coord_inv",
    description="Two coordinated clauses change places around their conjunction.",
    known_cues="The result is odd more often than it is ungrammatical.",
    reorders=True,
    find_sites=_find_sites,
)
