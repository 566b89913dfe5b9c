"""Which sentences are fit for any anomaly."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies import text_checks
from syntactic_anomalies.anomalies.english.clauses import (
    children,
    group_start,
    is_finite,
    is_imperative,
    subject_of,
)
from syntactic_anomalies.anomalies.english.lexicon import lemmas
from syntactic_anomalies.anomalies.sites import Skip
from syntactic_anomalies.anomalies.words import is_word, plain_at, roots, straighten

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_FILLER = re.compile(r"(?<![\w'-])(?:[Uu]h+|[Uu]m+|[Uu]hm|[Ee]rm?|[Hh]m+|[Mm]hm)(?![\w'])")
_DROPPED_LETTERS = re.compile(r"(?:[a-z]in|\b(?:an|th|t|o|jus))'(?!\w)")
_OPENING_QUOTE = re.compile(r"(?<![\w.,])'(?!em\b|bout\b|cause\b)\w")
_BROKEN_START = re.compile(r"\bI(?:, |-+)I\b(?!-)|(?<![\w'-])([a-z])-\1[a-z]", re.IGNORECASE)


def check_text(text: str, *, lower_case: bool = False) -> Skip | None:
    """The checks that need no parse. None means that the text passes."""
    if len(text) > text_checks.MAX_CHARACTERS:
        return text_checks.TOO_LONG
    text = straighten(text)
    first = text.lstrip("\"'`([{« ")[:1]
    if not (first.isupper() or first.isdigit() or (lower_case and first.islower())):
        return text_checks.NO_CAPITAL
    if not text.rstrip("\"')]}» ").endswith((".", "!", "?")):
        return text_checks.NO_STOP
    if text.count("(", 1) > text.count(")") or text.endswith((" e.g.", " i.e.")):
        return text_checks.CUT_OFF
    if skip := text_checks.check_characters(text):
        return skip
    if _FILLER.search(text):
        return Skip("contains a filler")
    if _DROPPED_LETTERS.search(text) and not _OPENING_QUOTE.search(text):
        return Skip("dialect spelling, which the parser misreads")
    if text.lstrip("\"'").startswith(("Lets ", "lets ")):
        return Skip("let's without its apostrophe, which the parser takes for a subject")
    if _stutters(text):
        return text_checks.STUTTER
    return None


def check_sentence(doc: Doc, *, lower_case: bool = False) -> Skip | None:
    """The whole filter, `check_text` included. None means that the sentence passes."""
    if skip := check_text(doc.text, lower_case=lower_case):
        return skip
    trees = roots(doc)
    if len(trees) > 1 or text_checks.has_inner_stop(doc, lower_case):
        return text_checks.SEVERAL_SENTENCES
    if not trees or not _heads_main_clause(trees[0]):
        return text_checks.NO_MAIN_VERB
    return None


def _stutters(text: str) -> bool:
    return bool(_BROKEN_START.search(text)) or any(
        word[-1].isalpha() and word.lstrip("\"'([") == following.rstrip("\"')].,;:!?")
        for word, following in pairwise(text.lower().split())
    )


def _opens_heading(root: Token) -> bool:
    """Whether a supposed imperative is a noun in telegraphic style: "Rise in unit costs"."""
    doc = root.doc
    return (
        root.i == 0
        and plain_at(doc, 1) in ("in", "of")
        and "NOUN" in lemmas(root.lower_)
        and not any(token.tag_ in ("DT", "PRP", "PRP$") for token in doc)
    )


def _heads_main_clause(root: Token) -> bool:
    if is_imperative(root):
        return not _opens_heading(root)
    if root.tag_ == "VBN" and group_start(root).i == root.i and (subject := subject_of(root)):
        # Often a mistagged past tense, unless it reads as a caption: "Bar located downtown."
        is_bare = subject.tag_ == "NN" and not children(subject, "det", "poss")
        return is_finite(root) or (root.text.endswith("ed") and not is_bare)
    # The subject of "said Ann" or "nearby stands a mill" is often parsed as something else.
    return is_finite(root) and (subject_of(root) is not None or _is_inverted(root))


def _is_inverted(root: Token) -> bool:
    opens_earlier = any(map(is_word, root.doc[: group_start(root).i]))
    return opens_earlier and bool(children(root, "attr", "ccomp", "dep", "dobj"))
