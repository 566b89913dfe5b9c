"""Parsing sentences, with repairs for curly quotes and for verbs and nouns taken for each other."""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.english.clauses import (
    FINITE_TAGS,
    children,
    group_start,
    subject_of,
)
from syntactic_anomalies.anomalies.english.lexicon import (
    base_of_third_person,
    is_plain_verb,
    lemmas,
)
from syntactic_anomalies.anomalies.parser import respelt, restyled
from syntactic_anomalies.anomalies.words import straighten

if TYPE_CHECKING:
    from collections.abc import Iterable

    from spacy.language import Language
    from spacy.tokens import Doc, Token

# A transitive verb that cannot be read as a noun, by the tag of the noun it stands in for.
_STAND_INS = {"NNS": "receives", "NN": "receive"}


def parse(parser: Language, texts: Iterable[str], *, batch_size: int = 128) -> list[Doc]:
    """One Doc per sentence, whose text is the sentence as given."""
    texts = list(texts)
    # The parser saw few curly quotes in training and reads "it’s" worse than "it's".
    docs = parser.pipe(map(straighten, texts), batch_size=batch_size)
    return [
        restyled(_reconcile(_recover_main_verb(parser, doc)), text)
        for doc, text in zip(docs, texts, strict=True)
    ]


def _recover_main_verb(parser: Language, doc: Doc) -> Doc:
    """Mend "a scarf rides a bike" read as a string of nouns.

    The sentence is parsed again with an unmistakable verb in the doubtful word's place.
    """
    suspects = _hidden_verbs(doc)
    if len(suspects) != 1:
        return doc
    suspect = suspects[0]
    words = [token.text for token in doc]
    trial = [_STAND_INS[suspect.tag_] if t.i == suspect.i else t.text for t in doc]
    second = parser(type(doc)(doc.vocab, words=trial, spaces=[bool(t.whitespace_) for t in doc]))
    if second[suspect.i].dep_ != "ROOT" or subject_of(second[suspect.i]) is None:
        return doc
    mended = respelt(second, words)
    _retag_as_verb(mended[suspect.i])
    return mended


def _hidden_verbs(doc: Doc) -> list[Token]:
    """Nouns that would agree, as verbs, with the noun before them, if the main verb is missing."""
    root = next((token for token in doc if token.dep_ == "ROOT"), None)
    if root is None or group_start(root).tag_ in FINITE_TAGS:
        return []
    if root.tag_ == "VB" and (subject := subject_of(root)) is not None:
        # A subject with no tensed verb: the first of a list of verbs was taken for part of it.
        return [
            token
            for token in doc[subject.left_edge.i + 1 : subject.i]
            if (token.nbor(-1).tag_, token.tag_) == ("NNS", "NN") and is_plain_verb(token.text)
        ]
    # A plural noun seldom stands between a singular noun and a determiner.
    return [
        token
        for token in doc[1:-1]
        if token.tag_ == "NNS"
        and token.nbor(-1).tag_ in ("NN", "NNP")
        and token.nbor().tag_ in ("DT", "PRP$")
        and base_of_third_person(token.text)
    ]


def _reconcile(doc: Doc) -> Doc:
    """Where the tagger and the parser disagree on noun or verb, go by the dependency label."""
    for token in doc:
        if token.tag_ in ("NN", "NNS") and token.n_lefts and _acts_as_verb(token):
            _retag_as_verb(token)
        elif token.tag_ in ("VBZ", "VBP") and token.n_lefts and subject_of(token) is None:
            _mend_subjectless_verb(token)
    return doc


def _acts_as_verb(noun: Token) -> bool:
    subject = subject_of(noun)
    if (
        subject is None
        or subject.i > noun.i
        or children(noun, "det", "poss", "amod", "compound", "aux")
    ):
        return False
    # "call it progress" is a small clause, not a tensed one.
    if noun.dep_ in ("ccomp", "oprd", "xcomp") and not children(noun, "mark"):
        return False
    if noun.tag_ == "NNS":
        return subject.tag_ not in ("NNS", "NNPS") and bool(base_of_third_person(noun.text))
    return subject.tag_ in ("NNS", "NNPS", "WDT", "WP") and is_plain_verb(noun.text)


def _retag_as_verb(token: Token) -> None:
    base = base_of_third_person(token.text)
    token.tag_, token.pos_, token.lemma_ = "VBZ" if base else "VBP", "VERB", base or token.text


def _mend_subjectless_verb(token: Token) -> None:
    modifiers = children(token, "amod", "compound", "det", "poss")
    if not modifiers or token.pos_ != "VERB":
        return
    last = modifiers[-1]
    if token.dep_ in ("dobj", "pobj") or (token.dep_ == "conj" and token.head.pos_ == "NOUN"):
        if nouns := lemmas(token.text).get("NOUN"):
            token.tag_ = "NNS" if token.tag_ == "VBZ" else "NN"
            token.pos_, token.lemma_ = "NOUN", nouns[0]
    elif last.dep_ == "compound" and last.pos_ == "NOUN" and children(token, "mark"):
        # "as the table shows": what looks like a modifier is the subject.
        last.dep_ = "nsubj"
