"""Where a direct object ends. The parser is at its weakest on what follows a noun."""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.english.clauses import (
    FINITE_TAGS,
    OBJECT_PRONOUNS,
    children,
    is_finite,
    subject_of,
)
from syntactic_anomalies.anomalies.words import (
    is_joiner,
    is_word,
    plain,
    plain_at,
    word_around,
    word_set,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_BREAKS = word_set("- -- --- – — : ; ... …")
_TRAILING = _BREAKS | word_set(", . !")
_ENABLING = word_set("help allow enable permit let")
# "made the town a resort": the parser may run the two phrases together.
_NAMING = word_set("make call name consider declare")
# "accused him of": with other verbs, an of-phrase belongs to the object.
_TAKES_OF = word_set("accuse remind inform notify strip deprive rob convince warn assure rid cure")
_PLACING = word_set("put place lay")
# Verbs that select a preposition, which is then theirs and not the object's.
_SELECTING_VERBS = {
    "as": word_set(
        """regard view see describe define recognize treat identify classify characterize use cite
        portray perceive interpret dismiss designate name list count categorize label depict"""
    ),
    "on": _PLACING | word_set("impose base blame spend focus"),
    "in": _PLACING,
    "at": _PLACING,
    "into": _PLACING | word_set("turn transform divide convert translate incorporate bring take"),
    "with": word_set("provide compare replace combine equip fill share associate confuse"),
    "to": word_set("attribute devote send submit add bring owe compare convert transfer apply"),
    "from": word_set("prevent protect remove separate distinguish exclude receive keep prohibit"),
}
# Nouns that select a preposition in the same way.
_SELECTING_NOUNS = {
    "on": word_set("information data datum guidance advice research report impact effect detail"),
    "about": word_set("information question concern detail story doubt"),
    "to": word_set("access answer approach reference exception solution alternative visit"),
    "in": word_set(
        """change increase decrease decline reduction interest difference participation improvement
        limitation weakness"""
    ),
    "for": word_set("responsibility need demand reason requirement basis plea request call"),
}
# Nouns that address the hearer.
_ADDRESS = word_set(
    "sir madam ma'am miss dear darling honey friend boy son kid man pal buddy fella mate folks guys"
)
_RELATIVES = word_set("which who whose whom")
_COMMENT_OPENERS = _RELATIVES | word_set("where including such especially particularly")


def direct_object(verb: Token) -> Token | None:
    """The head of the verb's first object, under any of the labels that the parser gives it."""
    for child in verb.rights:
        if child.dep_ == "dobj" or (child.dep_ == "dative" and child.pos_ != "ADP"):
            return child
        # In "helped him win" the parser makes the object the subject of the infinitive.
        if child.dep_ == "ccomp" and not is_finite(child) and not children(child, "mark"):
            subject = subject_of(child)
            if subject is not None and (
                plain(subject) in OBJECT_PRONOUNS or verb.lemma_ in _ENABLING
            ):
                return subject
    return None


def object_phrase(verb: Token, noun: Token) -> range:
    """The whole object, without the punctuation that the parser hangs at its end."""
    doc, last = noun.doc, noun.right_edge.i
    if (theirs := _verbs_complement(verb, noun)) is not None:
        last = theirs.left_edge.i - 1
    elif last == noun.i and (own := _own_preposition(verb, noun)) is not None:
        last = own.right_edge.i
    if last > noun.i + 1 and doc[last - 1].text == "," and _is_vocative(doc[last]):
        last -= 1
    while last > noun.i and doc[last].text in _TRAILING:
        last -= 1
    return range(noun.left_edge.i, word_around(doc[last]).stop)


def has_break(doc: Doc, phrase: range) -> bool:
    """Whether the phrase holds a dash, colon, semicolon or comma-separated afterthought."""
    tokens = doc[phrase.start : phrase.stop]
    if any(token.text in _BREAKS and not is_joiner(doc, token.i) for token in tokens):
        return True
    commas = [token for token in tokens if token.text == ","]
    return not (_form_list(commas) or all(map(_separates_items, commas)))


def may_run_on(verb: Token, noun: Token, phrase: range) -> bool:
    """Whether what comes next looks like more of the object, whatever the parser says."""
    doc = noun.doc
    if noun.tag_.startswith("VB") and noun.tag_ != "VBG":
        return True
    if phrase.stop + 1 >= len(doc) or noun.tag_ == "PRP":
        return False
    following = doc[phrase.stop]
    if following.text in (",", ";"):
        return _continues_list(verb, following)
    if plain(following) in _RELATIVES or (plain(following) == "that" and following.tag_ == "WDT"):
        return True
    if following.tag_ in ("IN", "TO") and _may_take(doc, noun, phrase, following):
        return True
    if _ends_in_a_clause(doc, phrase):
        return True
    if following.dep_ == "cc":
        return following.nbor().tag_ in ("NN", "NNS") and following.nbor().dep_ == "conj"
    if plain(following) == "of":
        return verb.lemma_ not in _TAKES_OF
    return following.tag_ in ("NN", "NNS") and following.dep_ not in ("npadvmod", "oprd", "nsubj")


def _continues_list(verb: Token, mark: Token) -> bool:
    """Whether a bare noun phrase follows: another item, or an afterthought."""
    head = mark.nbor()
    if head.dep_ == "cc" and head.i + 1 < len(head.doc):
        mark, head = head, head.nbor()
    while head.head.left_edge.i > mark.i and head.dep_ != "ROOT":
        head = head.head
    return (
        head.pos_ in ("NOUN", "PROPN")
        and head.dep_ in ("conj", "appos", "dobj", "npadvmod", "dep", "ROOT")
        and not (mark.nbor().is_title and head.head.i == verb.i and head.dep_ == "npadvmod")
        and not _is_vocative(head)
    )


def _may_take(doc: Doc, noun: Token, phrase: range, preposition: Token) -> bool:
    """Whether the object's last noun, rather than the verb, may own the preposition after it."""
    last, form = doc[phrase[-1]], plain(preposition)
    inside = {plain(token) for token in doc[noun.i + 1 : phrase.stop] if token.dep_ == "prep"}
    if form == "to" and "from" in inside:
        return True
    if not inside or preposition.dep_ != "prep" or last.pos_ not in ("NOUN", "PROPN"):
        return False
    if form in ("from", "to") and inside != {"of"}:
        return preposition.head.lemma_ not in _SELECTING_VERBS[form]
    gives_examples = any(plain(doc[index]) in ("such", "including") for index in phrase[1:])
    return gives_examples or last.lemma_ in _SELECTING_NOUNS.get(form, ())


def _ends_in_a_clause(doc: Doc, phrase: range) -> bool:
    """Whether the phrase wrongly includes the start of the next clause, or is cut short."""
    tokens, following = doc[phrase.start : phrase.stop], doc[phrase.stop]
    if following.tag_ in FINITE_TAGS and any(token.dep_ == "cc" for token in tokens):
        return following.dep_ == "conj" or following.head.dep_ in ("conj", "ccomp")
    opened = [token.i for token in tokens if plain(token) in ("whatever", "whichever")]
    return bool(opened) and not any(t.tag_ in FINITE_TAGS for t in doc[opened[0] : phrase.stop])


def _verbs_complement(verb: Token, noun: Token) -> Token | None:
    """A phrase that the parser gave to the object although it belongs to the verb."""
    for child in noun.rights:
        is_bare = child.dep_ == "appos" and noun.doc[child.left_edge.i - 1].text not in (",", "(")
        if is_bare and verb.lemma_ in _NAMING and children(child, "det"):
            return child
        if plain(child) in ("by", "without") and children(child, "pcomp"):
            return child
    has_own = any(child.dep_ in ("prep", "dative") for child in verb.rights)
    if has_own or (verb.lemma_ in _PLACING and children(verb, "prt", "advmod")):
        return None
    for child in noun.rights:
        form = plain(child)
        selected = child.dep_ == "prep" and verb.lemma_ in _SELECTING_VERBS.get(form, ())
        if selected and noun.lemma_ not in _SELECTING_NOUNS.get(form, ()):
            return child
    return None


def _own_preposition(verb: Token, noun: Token) -> Token | None:
    """A preposition that the parser gave to the verb although the object selects it."""
    form = plain_at(noun.doc, noun.i + 1)
    if form == "of":
        selected = verb.lemma_ not in _TAKES_OF and noun.pos_ == "NOUN"
    else:
        selected = noun.lemma_ in _SELECTING_NOUNS.get(form, ())
    if not selected or verb.lemma_ in _SELECTING_VERBS.get(form, ()):
        return None
    return noun.nbor() if noun.nbor().dep_ == "prep" else None


def _is_vocative(token: Token) -> bool:
    is_last = not any(map(is_word, token.doc[token.i + 1 :]))
    return is_last and token.dep_ != "conj" and plain(token) in _ADDRESS


def _form_list(commas: list[Token]) -> bool:
    """Whether the commas read "A, B, and C". The parser calls many list items appositions."""
    if len(commas) < 2 or plain(commas[-1].nbor()) not in ("and", "or"):
        return False
    return not any(
        plain(after) in _COMMENT_OPENERS or after.pos_ in ("ADP", "SCONJ", "ADV", "VERB", "AUX")
        for after in (comma.nbor() for comma in commas)
    )


def _separates_items(comma: Token) -> bool:
    """Whether a comma is part of a list, a run of adjectives or a date."""
    before, after = comma.nbor(-1), comma.nbor()
    if before.like_num and after.like_num:
        return True
    if before.dep_ == "amod" and before.head.i > comma.i:
        return True
    while after.head.left_edge.i > comma.i and after.dep_ != "ROOT":
        after = after.head
    if after.dep_ == "cc":
        return len(after.head.conjuncts) > 1
    return after.dep_ == "conj" and (len(after.conjuncts) > 1 or after.pos_ == "ADJ")
