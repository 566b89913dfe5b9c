"""a yellow scarf -> a scarf yellow"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.english.clauses import children
from syntactic_anomalies.anomalies.english.lexicon import lemmas
from syntactic_anomalies.anomalies.sites import Anomaly, Skip, Swap
from syntactic_anomalies.anomalies.words import (
    ends_in,
    first_word,
    is_word,
    plain,
    plain_at,
    word_around,
    word_set,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_MODIFIERS = ("amod", "compound", "nmod")
_QUANTITIES = word_set(
    "many few fewer fewest several most more much less least such enough all both half"
)
# Adjectives that may follow a noun, or can be read as adverbs there.
_MAY_FOLLOW = word_set(
    """available possible impossible imaginable conceivable present absent responsible necessary
    applicable payable due proper eligible accessible visible alive aplenty galore extant
    outstanding elect incarnate immemorial concerned existing interested affected related missing
    only alone earlier later daily weekly monthly quarterly yearly nightly hourly overseas overall
    overnight online offshore nearby downtown upstairs downstairs inland underground overhead
    firsthand full-time part-time"""
)
# These pass for adverbs after an object: "took a train early".
_MAY_FOLLOW_OBJECT = word_set("early late fast direct free")
# "a similar plan to ours" -> "a plan similar to ours"
_TAKES_COMPLEMENT = {
    "to": """similar equal equivalent identical comparable close adjacent relevant essential vital
        crucial critical central important useful helpful superior inferior unique common specific
        familiar open sufficient adequate ready able likely easy hard difficult parallel""",
    "for": """suitable appropriate ideal perfect essential vital crucial critical important useful
        sufficient adequate ready famous convenient good""",
    "from": "different distinct separate free",
    "with": "consistent compatible popular",
    "of": "full typical worthy characteristic representative",
}
# "found the empty house" -> "found the house empty"
_TAKES_PREDICATE = word_set("keep find leave consider deem render")
_CAUSES_PREDICATE = word_set("make get")
# "attorney general"
_TITLE_ENDINGS = word_set("general elect designate laureate emeritus")
# "1,833 m/6,014 ft"
_UNIT_AND_NUMBER = re.compile(r"[a-z]/\d")
_DEFINITE = word_set("the this that these those my your his her its our their")


def _find_sites(doc: Doc) -> list[Swap] | Skip:
    sites: list[Swap] = []
    # From the right, so that nouns inside a block are passed over.
    for noun in reversed(doc):
        if noun.tag_ not in ("NN", "NNS") or (sites and noun.i >= sites[-1].left.start):
            continue
        head = word_around(noun)
        if not _is_common_head(noun, head) or not (block := _block_before(doc, head)):
            continue
        if skip := _check_site(doc, block, head):
            return skip
        if sites and _may_share_head(noun, sites[-1]):
            return Skip("a noun may be one of several modifiers")
        sites.append(Swap(block, head, certain=_is_certain(noun, block, head)))
    if sites and _misses_a_site(doc, sites):
        return Skip("a modified word may or may not be a common noun")
    return sites[::-1] or Skip("no common noun with a modifier before it")


def _may_share_head(noun: Token, following: Swap) -> bool:
    """As in "separate [design and test] phases"."""
    doc, block = noun.doc, following.left
    return (
        noun.tag_ == "NN"
        and plain_at(doc, noun.i + 1) in ("and", "or")
        and block.start == noun.i + 2
        and doc[block.start].tag_ == "NN"
        and doc[following.right[-1]].tag_ == "NNS"
    )


def _misses_a_site(doc: Doc, sites: list[Swap]) -> bool:
    """The tagger takes rare nouns for names, even in lower case: "cerebral palsy"."""
    moved = {index for site in sites for index in (*site.left, *site.right)}
    return any(
        token.pos_ == "PROPN"
        and token.is_lower
        and token.is_alpha
        and token.i not in moved
        and token.dep_ not in _MODIFIERS
        and any(child.pos_ == "ADJ" and child.i == token.i - 1 for child in token.lefts)
        and len(word_around(token)) == 1
        for token in doc
    )


def _is_common_head(noun: Token, word: range) -> bool:
    if noun.pos_ != "NOUN" or (noun.head.i in word and noun.dep_ != "ROOT"):
        return False
    if noun.dep_ in _MODIFIERS and noun.head.i > noun.i and not _ends_own_phrase(noun):
        return False
    # The tagger takes many capitalised titles for common nouns.
    return not noun.is_title or len(word) > 1


def _ends_own_phrase(noun: Token) -> bool:
    """Whether a supposed modifier is a conjunct of the head: "low pay and long hours"."""
    doc = noun.doc
    return (
        noun.pos_ == "NOUN"
        and plain_at(doc, noun.i + 1) in ("and", "or")
        and noun.head.i == noun.i + 3
        and doc[noun.i + 2].pos_ == "ADJ"
        and any(child.pos_ == "ADJ" for child in noun.lefts)
    )


def _block_before(doc: Doc, head: range) -> range:
    start = head.start
    dependents = [c for index in head for c in doc[index].lefts if c.i < head.start]
    for child in sorted(dependents, key=lambda token: -token.i):
        if child.dep_ in ("punct", "cc") or child.i >= start:
            continue
        word = word_around(child)
        if len(word) == 1 and _stays(child):
            break
        if child.dep_ not in _MODIFIERS and (len(word) == 1 or child.dep_ != "nummod"):
            break
        if all(doc[index].like_num or doc[index].tag_ in ("HYPH", "$") for index in word) and (
            child.tag_ != "JJ"
        ):
            break
        start = word_around(child.left_edge).start
    # The parse may attach a word that must not move to a modifier instead of the head.
    for token in doc[start : head.start]:
        if token.tag_ == "POS" or (len(word_around(token)) == 1 and _precedes_modifiers(token)):
            start = token.i + 1
        elif _ends_own_phrase(token):
            start = token.i + 2
    return range(start, head.start)


def _precedes_modifiers(token: Token) -> bool:
    """Whether the word is a determiner, or does the work of one: "we humans", "most toy shops"."""
    form, doc = plain(token), token.doc
    if token.dep_ in ("det", "predet", "case") or token.tag_ == "PRP$":
        return True
    if token.is_title and token.i != first_word(doc):
        return False  # Part of a name: "Type I error".
    if token.tag_ in ("PRP", "WDT") or form in ("we", "us", "you", "a", "an"):
        return not token.is_upper or len(token) == 1
    if form in ("couple", "dozen"):
        return plain_at(doc, token.i - 1) == "a"
    if form not in _QUANTITIES or form in ("both", "half"):
        return False
    if form == "most" and not _follows_determiner(token):
        return True  # A superlative needs one: "the most famous hotels".
    following = word_around(token.nbor())
    return doc[following[-1]].pos_ in ("NOUN", "PROPN") and len(following) == 1


def _follows_determiner(token: Token) -> bool:
    for earlier in reversed(token.doc[: token.i]):
        if earlier.tag_ in ("DT", "PRP$", "POS", "WP$") or plain(earlier) == "her":
            return True
        if earlier.pos_ in ("VERB", "AUX", "ADP") and earlier.dep_ != "amod":
            return False
    return False


def _stays(modifier: Token) -> bool:
    form, noun = plain(modifier), modifier.head
    if form == "little":
        return noun.tag_ == "NN" and not children(noun, "det", "poss", "nummod")
    return form in _QUANTITIES or modifier.tag_ in ("CD", "DT", "PRP$", "$")


def _check_site(doc: Doc, block: range, head: range) -> Skip | None:
    if doc[head[-1]].tag_ == "POS":
        return Skip("a modified noun has a possessive ending")
    if plain(doc[block[-1]]) in (",", "and", "or", "and/or") or not (
        is_word(doc[block[-1]]) or doc[block[-1]].is_quote or doc[block[-1]].is_bracket
    ):
        return Skip("the modifiers are cut off from their noun")
    if (
        _leaves_adjective_behind(doc, block.start)
        or _starts_in_mid_list(doc, block)
        or any(_ends_a_run(doc[index]) for index in block)
    ):
        return Skip("the start of the modifiers is unclear")
    if plain(doc[head.start]) in _TITLE_ENDINGS and doc[block[-1]].pos_ in ("NOUN", "PROPN"):
        return Skip("a supposed noun is an adjective after its noun")
    if _continues_name(doc, block.start) or _ends_species_name(doc[head.start]):
        return Skip("a move would take a name apart")
    return None


def _ends_a_run(token: Token) -> bool:
    """A word that no run of modifiers holds, outside names and hyphenated words."""
    if _UNIT_AND_NUMBER.search(token.text):
        return True
    if len(word_around(token)) > 1 or token.head.pos_ == "PROPN":
        return False
    return token.tag_ in ("IN", "TO", "WRB") or plain(token) in ("here", "there")


def _leaves_adjective_behind(doc: Doc, start: int) -> bool:
    """Whether the parser missed the start of the run: "their damp, [cool] summers"."""
    before = start - 2 if plain_at(doc, start - 1) in (",", "and", "or") else start - 1
    return (
        before > 0
        and doc[before].pos_ == "ADJ"
        and plain(doc[before]) not in _QUANTITIES | {"little", "other", "same"}
        and doc[before - 1].tag_ in ("DT", "PRP$", "POS")
    )


def _starts_in_mid_list(doc: Doc, block: range) -> bool:
    """As in "the business, [legal, and social] costs"."""
    forms = [plain(doc[index]) for index in block]
    return plain_at(doc, block.start - 1) == "," and forms[1:3] in ([",", "and"], [",", "or"])


def _continues_name(doc: Doc, start: int) -> bool:
    """Whether the block opens in mid-name: "the Bank of [England] rate"."""
    if start <= first_word(doc) or doc[start].pos_ != "PROPN":
        return False
    before = start - 2 if plain(doc[start - 1]) in ("of", "&") else start - 1
    return before >= 0 and doc[before].pos_ == "PROPN"


def _ends_species_name(noun: Token) -> bool:
    """As in "Bacillus subtilis"."""
    is_latin = ends_in(noun, "us|is|i|ae?|um|[ae]ns") and not lemmas(noun.lower_)
    return is_latin and noun.is_lower and noun.nbor(-1).is_title and noun.nbor(-1).pos_ == "PROPN"


def _is_certain(noun: Token, block: range, head: range) -> bool:
    doc = noun.doc
    last = plain(doc[block[-1]])
    # "all things modern", "matters financial"
    if plain(noun) in ("things", "matters") and len(block) == 1:
        return False
    if plain(doc[block.start]) in ("both", "either", "neither"):  # "forces both old and new"
        return False
    if last in _TAKES_COMPLEMENT.get(plain_at(doc, head.stop), "").split():
        return False
    if noun.dep_ == "dobj" and doc[block[-1]].pos_ == "ADJ":
        determiner = plain_at(doc, block.start - 1)
        if noun.head.lemma_ in _TAKES_PREDICATE and determiner not in ("a", "an"):
            return False
        if noun.head.lemma_ in _CAUSES_PREDICATE and determiner in _DEFINITE:
            return False
        if len(block) == 1 and last in _MAY_FOLLOW_OBJECT:
            return False
    return any(_is_fixed_adjective(doc[index]) for index in block)


def _is_fixed_adjective(token: Token) -> bool:
    """A true adjective, which cannot normally follow its noun."""
    known = lemmas(token.lower_)
    if token.pos_ != "ADJ" and not (token.is_lower and known.keys() == {"ADJ"}):
        return False
    word = word_around(token)
    form = token.doc[word.start : word.stop].text.lower()
    if token.head.i in word or form in _MAY_FOLLOW or form in _QUANTITIES or form.endswith("wide"):
        return False
    # The tagger calls many participles adjectives.
    return not form.endswith(("ed", "ing")) or "ADJ" in known or "VERB" not in known


ANOMALY = Anomaly(
    name="mod_noun",
    description="The modifiers before each common noun move behind it: a scarf yellow.",
    known_cues=(
        "Position can give the label away: in pairs made from MultiNLI's training premises, 41% of "
        "the perturbed sentences end in a moved modifier."
    ),
    reorders=True,
    find_sites=_find_sites,
)
