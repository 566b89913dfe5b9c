"""The rules for Universal Dependencies, joined to one language and one corpus."""

from __future__ import annotations

import re
from functools import cache, partial
from itertools import pairwise
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies import subject_edits
from syntactic_anomalies.anomalies.content import CONTENT_POS
from syntactic_anomalies.anomalies.grammar import Grammar
from syntactic_anomalies.anomalies.parser import load_ud_parser, restyled
from syntactic_anomalies.anomalies.sites import PAPER_ANOMALIES, Anomaly, Skip
from syntactic_anomalies.anomalies.ud import (
    agree_shift,
    agree_subject,
    mod_noun,
    sentence_filter,
    verb_ob,
)
from syntactic_anomalies.anomalies.ud.agreement import Agreement
from syntactic_anomalies.anomalies.ud.clauses import agreeing_verb
from syntactic_anomalies.anomalies.ud.declaration import still_fits
from syntactic_anomalies.anomalies.ud.languages import ONLY_ENGLISH
from syntactic_anomalies.anomalies.ud.noun_phrases import NounPhrases
from syntactic_anomalies.anomalies.ud.trees import feature, finite_verbs, relation
from syntactic_anomalies.anomalies.words import (
    BRACKETS,
    initial_length,
    is_word,
    plain,
    roots,
    straighten,
)
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.sentences import split_foreign_sentences

if TYPE_CHECKING:
    from collections.abc import Sequence

    from spacy.language import Language
    from spacy.tokens import Doc, Token
    from spacy.vocab import Vocab

    from syntactic_anomalies.anomalies.ud.declaration import LanguageSpec
    from syntactic_anomalies.corpus.trees import Sentence, Tree

_RULES = {"mod_noun": mod_noun, "verb_ob": verb_ob, "agree_shift": agree_shift}
_UNDECLARED = "nobody has declared whether it fixes that order"
_TENSES = {"Pres": "present", "Past": "past", "Imp": "past", "Pqp": "past"}


class UDGrammar(Grammar):
    MISFIT = Skip("an edit would break an elision, a contraction or euphony")

    def __init__(self, language: LanguageSpec) -> None:
        self.language, self.code = language, language.code
        self.name, self.is_declared = language.name, language.is_declared
        self.brackets, self.digraph = {**BRACKETS, **language.quotes}, language.digraph
        self.conventions = sentence_filter.Conventions()
        self.agreement, self.noun_phrases = Agreement(language), NounPhrases(language)
        """Both are empty until the corpus is surveyed for a rule that flips number."""
        reorderings = (name for name in PAPER_ANOMALIES if name != "agree_shift")
        reasons = {name: language.reorderings.get(name, _UNDECLARED) for name in reorderings}
        self.refused = {name: reason for name, reason in reasons.items() if reason}
        self.default_anomalies = [name for name in PAPER_ANOMALIES if name not in self.refused]

    def anomaly(self, name: str) -> Anomaly:
        if name == "agree_subject":
            find_subjects = partial(agree_subject.find_sites, self)
            return subject_edits.agree_subject(find_subjects, agree_subject.KNOWN_CUES)
        if name not in self.default_anomalies:
            reason = self.refused.get(name, ONLY_ENGLISH)
            raise InputError(
                f"{name} is not offered for {self.name}: {reason}. Choose from "
                f"{', '.join(self.default_anomalies)}, agree_subject."
            )
        rule = _RULES[name]
        find_sites = partial(rule.find_sites, self)
        return Anomaly(name, rule.DESCRIPTION, rule.KNOWN_CUES, name != "agree_shift", find_sites)

    def follow_conventions_of(self, sentences: Sequence[Sentence]) -> None:
        """Ask for capitals and final stops only if the treebank has them."""
        texts = [each.text for each in sentences if not isinstance(each, str)]
        self.conventions = sentence_filter.conventions_of(self.language, texts)

    def load_parser(self, name: str) -> Language:
        return load_ud_parser(name, self.code)

    def parse(self, parser: Language, texts: Sequence[str], batch_size: int = 128) -> list[Doc]:
        # Parsers saw few curly apostrophes in training.
        docs = parser.pipe(map(straighten, texts), batch_size=batch_size)
        return [restyled(doc, text) for doc, text in zip(docs, texts, strict=True)]

    def split_sentences(self, cell: str, lower_case: bool) -> list[str]:
        return split_foreign_sentences(cell, re.compile(self.language.abbreviations), lower_case)

    def check_text(self, text: str, lower_case: bool) -> Skip | None:
        return sentence_filter.check_text(text, lower_case, self.conventions)

    def check_sentence(self, doc: Doc, lower_case: bool) -> Skip | None:
        return sentence_filter.check_sentence(self.language, doc, lower_case, self.conventions)

    def tense(self, doc: Doc) -> str:
        """That of the finite verb, so "a mangé" is present, as "has eaten" is."""
        root = roots(doc)[0]
        verb = agreeing_verb(self.language, root) or next(iter(finite_verbs(root)), None)
        if verb is None or feature(verb, "Mood") in ("Imp", "Cnd"):
            return "other"
        return _TENSES.get(feature(verb, "Tense"), "other")

    def is_content(self, token: Token) -> bool:
        if token.pos_ not in CONTENT_POS or not is_word(token) or relation(token) in ("aux", "cop"):
            return False
        is_negation = plain(token) in self.language.negations or feature(token, "Polarity") == "Neg"
        return token.pos_ != "ADV" or not is_negation

    def keeps_capital(self, token: Token) -> bool:
        if token.pos_ == "PROPN" or (token.pos_ == "NOUN" and self.language.capitalises_nouns):
            return True
        rest = token.text[initial_length(token.text, self.digraph) :]
        return rest != rest.lower() or token.lemma_[:1].isupper()

    def check_neighbours(self, doc: Doc, words: Sequence[tuple[int, str]]) -> Skip | None:
        old_next = {a.i: b.text for a, b in pairwise(filter(is_word, doc))}
        fits = (
            still_fits(self.language, text, old_next.get(index, ""), following)
            for (index, text), (_, following) in pairwise(words)
        )
        return None if all(fits) else self.MISFIT


def as_doc(tree: Tree) -> Doc:
    from spacy.tokens import Doc

    tokens = tree.tokens()
    return Doc(
        _vocab(),
        words=[token.form for token in tokens],
        spaces=[token.has_space for token in tokens],
        lemmas=[token.lemma for token in tokens],
        pos=[token.tag for token in tokens],
        morphs=["|".join(map("=".join, token.features.items())) for token in tokens],
        heads=[token.head for token in tokens],
        deps=["ROOT" if t.head == i else t.relation.lower() for i, t in enumerate(tokens)],
    )


@cache
def _vocab() -> Vocab:
    import spacy

    return spacy.blank("xx").vocab
