"""The words, other than its verb, that show a subject's number and would not fit the other."""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.english.agree_shift import is_present
from syntactic_anomalies.anomalies.english.agreement import (
    RELATIVES,
    Number,
    tagged_number,
    verb_of,
)
from syntactic_anomalies.anomalies.english.clauses import children, group_start, subject_of
from syntactic_anomalies.anomalies.english.lexicon import (
    base_of_third_person,
    is_plain_verb,
    lemmas,
)
from syntactic_anomalies.anomalies.sites import Skip
from syntactic_anomalies.anomalies.words import is_clitic, is_question, plain, plain_at, word_set

if TYPE_CHECKING:
    from collections.abc import Iterator

    from spacy.tokens import Token

_NEUTRAL_DETERMINERS = word_set("the no")
_COUNTING = word_set(
    """a an another this that these those each every either neither all both half such some many
    much few fewer several various numerous multiple countless myriad assorted sundry respective
    successive consecutive combined single sole lone entire whole"""
)
_DEGREES = word_set("more most less least fewest")
_FLOATING = word_set("all both each either neither none one many most some several few")
_PRONOUNS = {
    "singular": word_set("he him his she her it its"),
    "plural": word_set("they them their"),
}
_REFLEXIVES = {"singular": word_set("himself herself itself"), "plural": word_set("themselves")}
_NEED_A_PLURAL = word_set(
    """together alike apart numerous many few several countless plentiful abound outnumber
    respectively"""
)


def verb_number(token: Token) -> Number | None:
    """The number that a verb's form shows. Clitics, modals and most past forms show none."""
    form = plain(token)
    if not token.tag_.startswith("VB") or is_clitic(token) or form in ("ai", "am"):
        return None
    if form in ("was", "were"):
        return "singular" if form == "was" else "plural"
    if not is_present(token):
        return None
    return "singular" if token.tag_ == "VBZ" else "plural"


def other_sign_of_number(subject: Token, token: Token, number: Number) -> Skip | None:
    """Why the subject cannot change its number along with `token`, its verb, and nothing else."""
    if not _has_neutral_determiner(subject):
        return Skip("the subject's determiner, or the lack of one, shows its number")
    if _has_apposition(subject, token) or _has_floating_quantifier(subject, token):
        return Skip("an apposition or a quantifier shows the subject's number")
    is_shared = any(_also_agrees(other, subject, token, number) for other in token.doc)
    if is_shared or any(_may_be_verb(word, token, number) for word in _conjoined_after(token)):
        return Skip("another verb agrees with the subject")
    if any(_refers_back(other, subject, token, number) for other in token.doc):
        return Skip("a pronoun may show the subject's number")
    if _predicate_shows_number(subject, number):
        return Skip("the predicate shows the subject's number")
    return None


def _has_neutral_determiner(noun: Token) -> bool:
    determiners = children(noun, "det", "poss")
    if len(determiners) != 1 or children(noun, "nummod", "predet", "quantmod"):
        return False
    (determiner,) = determiners
    if determiner.dep_ == "det" and plain(determiner) not in _NEUTRAL_DETERMINERS:
        return False
    # In "a children's book" the article is the head's, though the parser gives it to the owner.
    if determiner.tag_ == "NNS" and plain(determiner.left_edge) in ("a", "an", "this", "that"):
        return False
    if plain_at(noun.doc, determiner.left_edge.i - 1) in ("all", "both", "half"):
        return False
    # "The first and second rooms" are two.
    modifiers = noun.doc[determiner.i + 1 : noun.i]
    return not any(
        plain(t) in _COUNTING or t.tag_ in ("CD", "CC") or _compares_amounts(t, noun)
        for t in modifiers
    )


def _compares_amounts(word: Token, noun: Token) -> bool:
    """As "more" does in "the more pictures", but not in "the more recent pictures"."""
    if plain(word) not in _DEGREES:
        return False
    following = word.nbor()
    if following.i == noun.i or following.pos_ in ("NOUN", "PROPN"):
        return True
    # "The more old pictures appear, the worse it gets."
    return plain(word) in ("more", "less") and any(
        t.i != word.i and t.tag_ in ("JJR", "RBR") and plain_at(t.doc, t.i - 1) == "the"
        for t in word.doc
    )


def _has_apposition(subject: Token, token: Token) -> bool:
    """Any noun phrase that is set off counts, as the parser often hangs it from a nearer noun."""
    between = subject.doc[subject.i + 1 : token.i]
    return bool(children(subject, "appos")) or any(
        t.dep_ == "appos"
        or (t.text in (",", "(", ":", "--", "—") and t.nbor().pos_ in ("DET", "NUM", "PROPN"))
        for t in between
    )


def _has_floating_quantifier(subject: Token, token: Token) -> bool:
    """As in "the dogs all bark", "the dogs, both of them," and "the dogs are each fed"."""
    end = max(token.i + 2, verb_of(token).i)
    return any(
        plain(t) in _FLOATING
        and not (t.i < t.head.i and t.head.pos_ == "NOUN")
        and ((t.dep_ != "pobj" and plain(t) != "most") or plain_at(t.doc, t.i - 1) == ",")
        for t in subject.doc[subject.i + 1 : end + 1]
    )


def _also_agrees(other: Token, subject: Token, token: Token, number: Number) -> bool:
    """Whether a second verb may have the same subject, wherever the parser attached it."""
    if other.i <= subject.i or other.i == token.i:
        return False
    verb = verb_of(other)
    shown = verb_number(other)
    if is_clitic(other) and other.tag_ in ("VBZ", "VBP"):
        shown = "singular" if other.tag_ == "VBZ" else "plural"
    # The tagger takes the second verb of "the dogs are old and sleep" for an infinitive.
    elif other.tag_ == "VB" and other.dep_ == "conj" and other.head.i == verb_of(token).i:
        shown = shown or ("plural" if group_start(other).i == other.i else None)
        shown = None if _governs_infinitive(token) else shown
    if shown != number:
        return False
    own = subject_of(verb)
    if own is None:
        return True
    if plain(own) in RELATIVES:
        return other.i < token.i or verb.head.i == subject.i
    # A tag question.
    return is_question(other.doc) and own.i > other.i and plain(own) in _PRONOUNS[number]


def _governs_infinitive(token: Token) -> bool:
    """In "the costs do not rise and fall", only "do" agrees."""
    verb = verb_of(token)
    return verb.i != token.i and verb.tag_ == "VB"


def _conjoined_after(token: Token) -> Iterator[Token]:
    """The words that follow "and" or a comma after a verb, until a noun could be their partner."""
    is_linked = False
    for word in token.doc[verb_of(token).i + 1 :]:
        if word.tag_ == "CC" or word.text == ",":
            is_linked = True
        elif is_linked and word.pos_ != "ADV":
            if word.pos_ in ("DET", "PRON", "ADP", "SCONJ") or _is_in_later_subject(word, token):
                return
            yield word
            is_linked = False
        elif word.pos_ not in ("ADV", "ADJ") and word.dep_ not in ("prt", "neg"):
            return


def _is_in_later_subject(word: Token, token: Token) -> bool:
    return any(
        each.dep_ in ("nsubj", "nsubjpass") and each.left_edge.i > token.i
        for each in (word, *word.ancestors)
    )


def _may_be_verb(word: Token, token: Token, number: Number) -> bool:
    """By the dictionary, as the tagger often takes the second verb of a list for a noun."""
    form = plain(word)
    if number == "singular":
        return base_of_third_person(form) is not None
    # "The leaves are red and brown."
    follows_adjective = any(t.pos_ == "ADJ" for t in word.doc[token.i : word.i])
    if follows_adjective and word.pos_ == "ADJ" and "ADJ" in lemmas(form):
        return False
    return is_plain_verb(form) and not _governs_infinitive(token)


def _refers_back(other: Token, subject: Token, token: Token, number: Number) -> bool:
    """Whether a pronoun in the verb's clause may stand for the subject."""
    form, following = plain(other), plain_at(other.doc, other.i + 1)
    if form in _REFLEXIVES[number]:
        return True
    if (form, following) in (("each", "other"), ("one", "another")):
        return number == "plural"
    if form not in _PRONOUNS[number] or not verb_of(token).is_ancestor(other):
        return False
    if other.dep_ == "poss":
        # The subject's own possessive means somebody else.
        return other.head.i != subject.i
    # A later "it" or "they" is grammatical with any subject, as it may mean something else.
    return other.i < token.i and other.dep_ in ("pobj", "dobj")


def _predicate_shows_number(subject: Token, number: Number) -> bool:
    """As in "the men are doctors", "the man serves as a judge" and "the men work together"."""
    for verb in _predicates(subject):
        words = [verb, *children(verb, "acomp", "advmod", "attr", "prt")]
        if number == "plural" and any(plain(word) in _NEED_A_PLURAL for word in words):
            return True
        roles = [n for p in verb.children if plain(p) == "as" for n in children(p, "pobj")]
        fronted = [n for n in children(verb, "npadvmod", "dep", "appos") if n.i < subject.i]
        for noun in (*children(verb, "attr", "oprd"), *roles, *fronted):
            is_one = plain(noun) == "one" or noun.pos_ == "PRON"
            own = "plural" if noun.conjuncts else "singular" if is_one else tagged_number(noun)
            if number in (own, tagged_number(noun)) and (noun.pos_ != "ADJ"):
                return True
    return False


def _predicates(subject: Token) -> Iterator[Token]:
    """The verbs that are said of the subject, those with no number of their own included."""
    waiting = [subject.head, *children(subject, "relcl", "acl")]
    while waiting:
        verb = waiting.pop()
        yield verb
        below = children(verb, "xcomp", "conj", "advcl", "acomp", "oprd")
        waiting += [each for each in below if subject_of(each) is None]
