"""A sentence with its dependency tree, as a treebank gives it."""

import json
from typing import NamedTuple

RELATIONS = frozenset(
    """acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse
    dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis
    punct reparandum root vocative xcomp""".split()  # noqa: SIM905
)
"""Those of Universal Dependencies, version 2. A treebank may add a subtype after a colon."""


class TreeToken(NamedTuple):
    form: str
    has_space: bool
    lemma: str
    tag: str
    features: dict[str, str]
    head: int
    """The place of another token, from 0. A root has its own."""
    relation: str


class Tree(NamedTuple):
    text: str
    stored: str
    """The tokens as one line of JSON, which a record on disk can hold."""

    def tokens(self) -> list[TreeToken]:
        return [TreeToken(*cells) for cells in json.loads(self.stored)]


Sentence = str | Tree
"""Raw text, or text that came with its tree."""


def text_of(sentence: Sentence) -> str:
    return sentence if isinstance(sentence, str) else sentence.text
