"""How a corpus orders its words, which says whether a reordering is an anomaly there."""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.ud.trees import is_finite, relation, subject_of

if TYPE_CHECKING:
    from collections.abc import Iterator

    from spacy.tokens import Doc

ORDERS = ("adjective", "object", "main_object")


def orders(doc: Doc) -> Iterator[tuple[str, bool]]:
    """For each adjective and noun object: its kind, and whether it precedes its head."""
    for token in doc:
        head = token.head
        if token.pos_ == "ADJ" and relation(token) == "amod" and head.pos_ == "NOUN":
            yield "adjective", token.i < head.i
        elif token.pos_ == "NOUN" and relation(token) == "obj":
            yield "object", token.i < head.i
            subject = subject_of(head)
            if head.head.i == head.i and is_finite(head) and subject and subject.i < head.i:
                yield "main_object", token.i < head.i
