"""The number that a subject demands of its verb, where the grammar leaves no choice."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

from syntactic_anomalies.anomalies.english.clauses import children, subject_of
from syntactic_anomalies.anomalies.words import plain, plain_at, word_set

if TYPE_CHECKING:
    from spacy.tokens import Token


# "plural" is shorthand for "takes the verb without -s", so it covers I and you.
Number = Literal["singular", "plural"]

QUANTITY_NOUNS = word_set(
    """lot lots number kind kinds sort sorts type types couple variety majority minority percent %
    percentage proportion half third quarter rest remainder plenty series bunch handful amount bit
    deal dozen dozens hundreds thousands millions billions total range host spate
    myriad multitude plethora"""
)
_COLLECTIVES = word_set(
    """family committee team staff government group public crew board council jury audience class
    crowd management company firm army navy police faculty community population congress senate
    parliament commission administration party panel band club union generation press military
    cast gang clergy leadership personnel youth enemy opposition pair cabinet orchestra choir
    squad tribe electorate elite workforce household mob troupe herd flock"""
)
EITHER_NUMBER = word_set(
    """data media criteria phenomena bacteria species means headquarters politics economics
    statistics ethics physics mathematics athletics logistics barracks crossroads whereabouts
    sheep fish deer aircraft offspring salmon trout"""
)
_SINGULAR_WORDS = word_set(
    """he she it this that one each another much everyone everybody everything someone somebody
    something anyone anybody anything nobody nothing"""
)
_PLURAL_WORDS = word_set(
    "i you we they these those both many few several dozens hundreds thousands millions billions"
)
# "The number of cars" takes only a singular verb, but "a number of cars" may take either.
_MEASURES = word_set("number amount range kind sort type series deal host total")
_TAG_NUMBERS: dict[str, Number] = {
    "NN": "singular",
    "NNP": "singular",
    "VBG": "singular",
    "NNS": "plural",
    "NNPS": "plural",
}
RELATIVES = frozenset({"who", "which", "that"})
_POINTING = word_set("here there where")
_PARTITIVES = frozenset({"most", "some", "all"})


def required_number(subject: Token) -> Number | None:
    """None if either form of the verb would pass."""
    form, verb = plain(subject), subject.head
    if subject.dep_ == "expl":
        # "There is" goes with plurals in speech, so only a singular settles it.
        nouns = children(verb, "attr", "nsubj")
        return "singular" if nouns and _number_of(nouns[0]) == "singular" else None
    if subject.dep_ in ("csubj", "csubjpass"):
        return "singular" if subject.tag_ == "VBG" and not subject.conjuncts else None
    if form in RELATIVES and verb.dep_ == "relcl":
        return _number_of_antecedent(verb.head)
    return _number_of(subject)


def _number_of_antecedent(noun: Token) -> Number | None:
    # In "a list of rules that apply" the clause could belong to either noun.
    rivals = [t for t in noun.subtree if t.dep_ == "pobj" and t.head.head.i == noun.i]
    if noun.dep_ == "pobj" and noun.head.head.pos_ not in ("VERB", "AUX"):
        rivals.append(noun.head.head)
    number = _number_of(noun)
    return number if all(_number_of(rival) == number for rival in rivals) else None


def _number_of(noun: Token) -> Number | None:
    form = plain(noun)
    if children(noun, "conj"):
        links = [plain(c) for part in (noun, *noun.conjuncts) for c in children(part, "cc")]
        # After its verb, a list may agree by its first item: "here is a pen and a book".
        return "plural" if "and" in links and noun.i < noun.head.i else None
    if form in _SINGULAR_WORDS:
        return "singular"
    if form in _PLURAL_WORDS:
        return "plural"
    if form in _PARTITIVES:
        wholes = [whole for of in children(noun, "prep") for whole in children(of, "pobj")]
        return _number_of(wholes[0]) if wholes else None
    if form in _COLLECTIVES or form in EITHER_NUMBER or form == "none":
        return None
    is_measure = form in _MEASURES and plain(noun.left_edge) in ("the", "this", "that", "each")
    if form in QUANTITY_NOUNS and not is_measure:
        return None
    return _TAG_NUMBERS.get(noun.tag_)


def may_take_either_verb(noun: str) -> bool:
    """Whether a noun is a collective, a quantity, or the same in both numbers."""
    return noun in _COLLECTIVES or noun in EITHER_NUMBER or noun in QUANTITY_NOUNS


def tagged_number(noun: Token) -> Number | None:
    """The number of a noun's or a name's own form, whatever verb it takes."""
    return _TAG_NUMBERS.get(noun.tag_) if noun.pos_ in ("NOUN", "PROPN") else None


def verb_of(token: Token) -> Token:
    return token.head if token.dep_ in ("aux", "auxpass") else token


def settled_number(token: Token, is_singular: bool) -> Number | None:
    """The number that this verb or auxiliary must have. `is_singular` is the one that it has."""
    verb = verb_of(token)
    subject = subject_of(verb)
    if subject is None and is_singular and verb.dep_ == "ROOT":
        # In "nearby is a park" the parser takes the subject for a complement.
        subject = next(iter(children(verb, "attr")), None)
    # A verb with no subject of its own, such as a conjoined one, is never certain.
    if subject is None:
        return None
    # "Here's your keys" is as common in speech as "there's".
    if not is_singular and subject.i > token.i and plain_at(token.doc, token.i - 1) in _POINTING:
        return None
    if plain(token) in ("was", "were") and plain(subject) == "i" and not subject.conjuncts:
        return "singular"
    return required_number(subject)
