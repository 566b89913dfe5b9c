"""The English rules, which read the labels of spaCy's English pipelines."""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.english import (
    agree_past,
    agree_shift,
    agree_subject,
    bshift,
    clauses,
    coord_inv,
    lexicon,
    mod_noun,
    parsing,
    random_edit,
    sentence_filter,
    spelling,
    subn_obn,
    verb_ob,
)
from syntactic_anomalies.anomalies.grammar import Grammar
from syntactic_anomalies.anomalies.parser import load_parser
from syntactic_anomalies.anomalies.sites import PAPER_ANOMALIES, Anomaly, Skip
from syntactic_anomalies.anomalies.words import BRACKETS
from syntactic_anomalies.corpus import split_sentences

if TYPE_CHECKING:
    from collections.abc import Sequence

    from spacy.language import Language
    from spacy.tokens import Doc, Token

_RULES = (
    mod_noun,
    verb_ob,
    subn_obn,
    agree_shift,
    agree_past,
    agree_subject,
    bshift,
    coord_inv,
    random_edit,
)
ANOMALIES: dict[str, Anomaly] = {rule.ANOMALY.name: rule.ANOMALY for rule in _RULES}


class EnglishGrammar(Grammar):
    code, name = "en", "English"
    brackets = BRACKETS
    default_anomalies = PAPER_ANOMALIES

    def anomaly(self, name: str) -> Anomaly:
        return ANOMALIES[name]

    def load_parser(self, name: str) -> Language:
        return load_parser(name)

    def parse(self, parser: Language, texts: Sequence[str], batch_size: int = 128) -> list[Doc]:
        return parsing.parse(parser, texts, batch_size=batch_size)

    def split_sentences(self, cell: str, lower_case: bool) -> list[str]:
        return split_sentences(cell, lower_case=lower_case)

    def check_text(self, text: str, lower_case: bool) -> Skip | None:
        return sentence_filter.check_text(text, lower_case=lower_case)

    def check_sentence(self, doc: Doc, lower_case: bool) -> Skip | None:
        return sentence_filter.check_sentence(doc, lower_case=lower_case)

    def tense(self, doc: Doc) -> str:
        return clauses.tense(doc)

    def is_content(self, token: Token) -> bool:
        return lexicon.is_content(token)

    def keeps_capital(self, token: Token) -> bool:
        return spelling.keeps_capital(token)

    def check_neighbours(self, doc: Doc, words: Sequence[tuple[int, str]]) -> Skip | None:
        return None if spelling.articles_fit(doc, words) else Skip("a or an would no longer fit")


ENGLISH = EnglishGrammar()
