"""ein gelber Schal -> ein Schal gelber"""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.sites import Skip, Swap
from syntactic_anomalies.anomalies.ud.trees import NOUNS, dependents, lemma, phrase
from syntactic_anomalies.anomalies.words import ends_in, first_word, plain, plain_at, word_around

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

    from syntactic_anomalies.anomalies.ud.grammar import UDGrammar

DESCRIPTION = "The adjectives before a common noun move behind it."
KNOWN_CUES = "An adjective comes to stand before a verb or a full stop, where it seldom does."


def find_sites(grammar: UDGrammar, doc: Doc) -> list[Swap] | Skip:
    sites: list[Swap] = []
    # From the right, so that nouns inside a block are passed over.
    for noun in reversed(doc):
        if noun.pos_ != "NOUN" or (sites and noun.i >= sites[-1].left.start):
            continue
        word = word_around(noun)
        if noun.head.i in word and noun.head.i != noun.i:
            continue
        modifiers = _modifiers(grammar, noun, word)
        if not modifiers or _is_name(grammar, noun, modifiers):
            continue
        phrases = [found for found in map(phrase, modifiers) if found]
        block = range(min((found.start for found in phrases), default=0), word.start)
        inside = {index for found in phrases for index in found}
        strays = [t for t in doc[block.start : block.stop] if t.i not in inside and t.text != ","]
        if len(phrases) < len(modifiers) or strays or word.start - 1 not in inside:
            return Skip("other words stand between an adjective and its noun")
        # "Kraft- und Cardiogeräte", which some treebanks write with a space before the hyphen.
        edges = doc[block.stop - 1].text[-1], doc[word.start].text[0], doc[word[-1]].text[-1]
        if "-" in edges or plain_at(doc, word.stop) == "-":
            return Skip("a move would split a word")
        sites.append(Swap(block, word, _is_certain(grammar, modifiers, word)))
    return sites[::-1] or Skip("no common noun with an adjective before it")


def _modifiers(grammar: UDGrammar, noun: Token, word: range) -> list[Token]:
    """Those after the last determiner, numeral or quantity word, which stay."""
    parts = noun.doc[word.start : word.stop]
    before = sorted((c for part in parts for c in part.lefts if c.i < word.start), reverse=True)
    relations = ["amod", "compound"] if grammar.language.stacks_nouns else ["amod"]
    found = []
    for child in (child for child in before if child.pos_ != "PUNCT"):
        is_quantity = {plain(child), lemma(child)} & grammar.language.quantifiers
        if child.dep_ not in relations or child.pos_ in ("NUM", "DET") or is_quantity:
            break
        found.append(child)
    return found


def _is_name(grammar: UDGrammar, noun: Token, modifiers: list[Token]) -> bool:
    """As in "die Vereinten Nationen" or "de Tweede Wereldoorlog"."""
    if dependents(noun, "fixed") or noun.dep_.startswith(("flat", "fixed", "compound")):
        return True
    if not grammar.language.capitalises_nouns:
        return noun.text[0].isupper()
    nearest = modifiers[0]
    is_capital = nearest.text[0].isupper() and nearest.i != first_word(noun.doc)
    return is_capital and not grammar.keeps_capital(nearest)


def _is_certain(grammar: UDGrammar, modifiers: list[Token], word: range) -> bool:
    doc, language = modifiers[0].doc, grammar.language
    following = doc[min(word.stop, len(doc) - 1)]
    # The moved adjective would seem to belong to the next noun.
    if following.pos_ in (*NOUNS, "ADJ", "NUM"):
        return False
    return any(
        modifier.pos_ == "ADJ" and ends_in(modifier, language.attributive) for modifier in modifiers
    )
