"""The antonym test: a sentence, and the same with one noun or adjective turned around."""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies import Skip
from syntactic_anomalies.anomalies.english.clauses import children, subject_of, tense
from syntactic_anomalies.anomalies.english.spelling import fitting_article
from syntactic_anomalies.anomalies.words import first_word, plain, plain_at, word_around, word_set
from syntactic_anomalies.stress.generate.assertion import check_statement, is_asserted
from syntactic_anomalies.stress.generate.senses import (
    antonym_of,
    dictionary_form,
    direct_antonyms,
    is_collocation,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

# Before a noun these name a kind ("legal aid"); after "is" they make a claim.
_PREDICATE_ONLY = word_set(
    """legal illegal free possible impossible specific open natural hot cold public commercial moral
    able true false responsible dead alive relevant appropriate available eligible likely
    qualitative quantitative democratic complete independent active social visible defensive
    interested necessary known equal"""
)
_RELATIVES = word_set("mother father son daughter brother sister uncle aunt nephew niece")
_DEFINITE = word_set("the this that these those")
_QUANTIFIERS = word_set("some many all every each any most other several few both such more")
_DEGREE_WORDS = word_set("too enough how as more most less least however that well crystal")
# These take the same complements as their antonyms: "good at", "easy to read".
_SAME_COMPLEMENTS = word_set(
    """good bad easy difficult hard happy sad slow fast safe dangerous great terrible horrible nice
    tough nasty expensive cheap useful useless essential vital crucial critical unimportant
    unnecessary"""
)
_FREE_PREPOSITIONS = word_set("than in for during at because")
_DEGREES = {"more": "less", "less": "more", "fewer": "more", "most": "least", "least": "most"}
_FIXED_PHRASES = word_set(
    """good_deal good_many good_morning good_night good_part good_bit good_thing good_friend
    long_ago long_run long_way short_run large_part high_time best_interest best_friend old_friend
    big_deal young_man old_man late_night early_morning wide_open hard_work small_talk good_laugh
    clear_of fast_and right_time famous_for renowned_for sure_to dark_skinned light_skinned
    went_dead big_picture long_term short_term best_known"""
)


def contradictions(doc: Doc) -> list[str] | Skip:
    """The sentence once for each word that its antonym can replace, or why there is none."""
    if skip := check_statement(doc):
        return skip
    # Signs of a question or a fragment that has no final punctuation.
    if doc[0].pos_ == "AUX" or (doc[0].tag_ in ("WP", "WRB") and doc[1].pos_ == "AUX"):
        return Skip("a question")
    if doc[-2].pos_ == "CCONJ" or plain(doc[-2]) in ("into", "the", "a", "an"):
        return Skip("cut short")
    edits = [edit for token in doc if (edit := _edit(token))]
    return edits or Skip("no word whose antonym would contradict")


def _edit(token: Token) -> str | None:
    if plain(token) in _DEGREES:
        opposite = _opposite_degree(token)
        return _replaced(token, opposite) if opposite and is_asserted(_compared(token)) else None
    if token.pos_ not in ("ADJ", "NOUN") or not _stands_free(token) or not is_asserted(token):
        return None
    antonym = antonym_of(token, _described(token))
    if antonym is None or _contrasts_already(token, antonym) or _is_fixed(token):
        return None
    fits = _noun_fits(token) if token.pos_ == "NOUN" else _adjective_fits(token, antonym)
    form = _inflected(antonym, token.tag_) if fits else None
    return _replaced(token, form) if form else None


def _compared(degree: Token) -> Token:
    """The adjective or noun that "more" or "most" is about."""
    word = degree.head if degree.dep_ in ("advmod", "amod") else degree
    return word.head if word.dep_ == "nummod" else word


def _opposite_degree(token: Token) -> str | None:
    """For "more useful", "the most useful", "more money than" and "more than 50"."""
    doc, word, head = token.doc, plain(token), token.head
    before, after = plain_at(doc, token.i - 1), plain_at(doc, token.i + 1)
    if not _stands_free(token) or sum(plain(t) in _DEGREES for t in doc) > 1:
        return None
    if head.pos_ == "ADJ" and head.i == token.i + 1 and token.pos_ == "ADV":
        if word in ("most", "least"):
            fits = before == "the" or token.nbor(-1).tag_ in ("PRP$", "POS") if before else False
        else:
            fits = before not in ("the", "all", "even") and (
                head.dep_ == "acomp" or (head.dep_ == "amod" and _is_particular(head.head))
            )
        return _DEGREES[word] if fits else None
    if word in ("most", "least") or before in ("a", "the", "any", "some", "many", "little"):
        return None
    if after == "than":
        amount = doc[token.i + 2 : token.i + 3]
        is_amount = any((t.like_num or t.is_currency) and plain(t) != "one" for t in amount)
        return _DEGREES[word] if is_amount else None
    if token.dep_ != "amod" or head.pos_ != "NOUN" or children(head, "nummod", "det"):
        return None
    if head.dep_ == "dobj" or any(plain(t) == "than" for t in doc[head.i :]):
        return "fewer" if word == "more" and head.tag_ == "NNS" else _DEGREES[word]
    return None


def _stands_free(token: Token) -> bool:
    """Not part of a name, a title or a hyphenated word."""
    opens = token.i == first_word(token.doc)
    if len(word_around(token)) > 1 and plain_at(token.doc, token.i + 1) != "'s":
        return False
    if not (token.is_lower or (opens and token.is_title)):
        return False
    following = token.doc[token.i + 1 : token.i + 2]
    return not any(t.is_title and t.text != "I" and (opens or t.pos_ == "PROPN") for t in following)


def _described(adjective: Token) -> Token | None:
    return adjective.head if adjective.dep_ == "amod" else subject_of(adjective.head)


def _contrasts_already(token: Token, antonym: str) -> bool:
    """As in "men and women", or where the word comes twice and only one would change."""
    lemma = dictionary_form(token)
    others = {form for t in token.doc if t.i != token.i for form in (t.lemma_.lower(), t.lower_)}
    return bool(others & {antonym, lemma, *direct_antonyms(lemma)})


def _is_fixed(token: Token) -> bool:
    word = plain(token)
    before, after = plain_at(token.doc, token.i - 1), plain_at(token.doc, token.i + 1)
    if {f"{word}_{after}", f"{before}_{word}"} & _FIXED_PHRASES:
        return True
    if word == "sure" and token.head.lemma_ != "be":  # "Make sure".
        return True
    if token.pos_ == "NOUN":
        return bool(before) and is_collocation(before, token.lemma_)
    if token.dep_ == "amod":
        return is_collocation(word, token.head.lemma_) or is_collocation(word, after)
    return token.head.lemma_ != "be" and is_collocation(token.head.lemma_, word)


def _noun_fits(noun: Token) -> bool:
    if noun.lemma_ in _RELATIVES and noun.dep_ != "attr":
        return False  # What my mother did, my father may have done too.
    if noun.tag_ == "NNS" and noun.lemma_.endswith(("ity", "ness", "ce")):
        return False  # "Abilities" has a plural, and "inabilities" hardly does.
    if children(noun, "compound", "conj", "appos") or noun.dep_ in ("conj", "appos"):
        return False
    # "The man lost his hat" would keep its "his".
    if any(
        plain(t) in ("he", "him", "his", "himself", "she", "her", "herself")
        for t in noun.doc[noun.i :]
    ):
        return False
    if noun.dep_ == "attr" and any(plain(t) in ("he", "she") for t in noun.doc):
        return False
    return _is_particular(noun)


def _adjective_fits(adjective: Token, antonym: str) -> bool:
    word, doc = dictionary_form(adjective), adjective.doc
    before = plain_at(doc, adjective.i - 1)
    if before in _DEGREE_WORDS or plain_at(doc, adjective.i + 1) in ("enough", "as"):
        return False
    if children(adjective, "npadvmod", "nummod"):  # "Six feet tall" has no opposite.
        return False
    if antonym in ("many", "few"):
        return _quantifier_fits(adjective)
    if adjective.dep_ == "amod":
        if word in _PREDICATE_ONLY or antonym in _PREDICATE_ONLY or adjective.i > adjective.head.i:
            return False
        return adjective.head.pos_ == "NOUN" and _is_particular(adjective.head)
    predicate = adjective.head if adjective.dep_ == "conj" else adjective
    if predicate.dep_ not in ("acomp", "oprd", "attr", "ccomp"):
        return False
    subject = subject_of(predicate.head)
    scope = [
        *(subject.subtree if subject is not None else ()),
        *doc[adjective.i + 1 : adjective.i + 3],
    ]
    if any(plain(t) in ("some", "many", "several") for t in scope):
        return False  # Some are cheap, and some are expensive.
    return _keeps_complements(adjective, antonym)


def _quantifier_fits(token: Token) -> bool:
    """Bare "many" and "few", as subject or object. "A few" and "so many" have no opposite."""
    phrase = token.head if token.dep_ == "amod" else token
    is_object = phrase.dep_ == "pobj" and plain(phrase.head) in ("by", "with", "to", "from", "in")
    return (
        token.tag_ == "JJ"
        and phrase.left_edge.i == token.i
        and (is_object or phrase.dep_ in ("nsubj", "nsubjpass", "attr", "dobj"))
        and plain_at(token.doc, token.i + 1) not in ("a", "an", "more", "other")
        and not any(plain(t).startswith(("any", "ever")) for t in token.doc)
    )


def _keeps_complements(adjective: Token, antonym: str) -> bool:
    word = dictionary_form(adjective)
    if antonym.endswith(word) or word.endswith(antonym):
        return word not in ("dependent", "independent", "responsible", "similar")
    after = adjective.doc[adjective.i + 1 : adjective.i + 2]
    return {word, antonym} <= _SAME_COMPLEMENTS or not any(
        t.pos_ in ("ADP", "PART", "SCONJ") and plain(t) not in _FREE_PREPOSITIONS for t in after
    )


def _is_particular(noun: Token) -> bool:
    """Whether both sentences speak of one thing. "Small dogs bark" and "large dogs bark" agree."""
    markers = {plain(child) for child in noun.lefts}
    if markers & _QUANTIFIERS:
        return False
    if markers & _DEFINITE or children(noun, "poss", "nummod"):
        return True
    if noun.dep_ == "attr" and not children(noun.head, "expl"):
        return True
    if markers & {"a", "an"}:
        return noun.dep_ not in ("nsubj", "nsubjpass") or tense(noun.doc) == "past"
    if noun.dep_ == "dobj":
        return noun.head.lemma_ == "have" or noun.tag_ == "NN" or tense(noun.doc) == "past"
    return noun.dep_ == "pobj" and noun.tag_ == "NN" and plain(noun.head) in ("of", "with")


def _inflected(lemma: str, tag: str) -> str | None:
    if tag in ("JJ", "NN"):
        return lemma
    import lemminflect

    forms = lemminflect.getAllInflections(lemma, upos="NOUN" if tag == "NNS" else "ADJ")
    return next((form for form in forms.get(tag, ()) if form != lemma), None)


def _replaced(token: Token, word: str) -> str:
    doc = token.doc
    pieces = [t.text for t in doc]
    pieces[token.i] = word.capitalize() if token.is_title else word
    before = token.i - 1
    while before > 0 and doc[before].is_punct:
        before -= 1
    if plain_at(doc, before) in ("a", "an") and doc[before].tag_ == "DT":
        article = fitting_article(word) or "a"
        pieces[before] = article.capitalize() if doc[before].is_title else article
    return "".join(piece + t.whitespace_ for piece, t in zip(pieces, doc, strict=True))
