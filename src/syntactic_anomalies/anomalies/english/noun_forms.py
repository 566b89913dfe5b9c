"""A common noun in its other number, where both forms are ordinary and each has one number."""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.english.agreement import (
    EITHER_NUMBER,
    Number,
    may_take_either_verb,
    tagged_number,
)
from syntactic_anomalies.anomalies.english.lexicon import lemmas, plurals
from syntactic_anomalies.anomalies.sites import Skip
from syntactic_anomalies.anomalies.words import first_word, plain, word_around, word_set

if TYPE_CHECKING:
    from spacy.tokens import Token

# Bodies of people, which take a plural verb in British English.
_INSTITUTIONS = word_set(
    """agency organization organisation corporation department ministry court office bank industry
    association society institute foundation authority bureau church school university college
    opposition delegation regiment battalion fleet force unit league coalition trio duo
    throng legislature"""
)
_MEASURES = word_set(
    """part portion share fraction bulk piece set collection pack pile row score ton tonne mile
    kilometer kilometre meter metre inch yard acre pound dollar cent euro gallon second minute
    hour day week month year decade century"""
)
# Plurals that lack a singular, or whose singular means something else.
_ONLY_PLURAL = word_set(
    """goods clothes arms savings earnings proceeds remains surroundings belongings premises
    outskirts odds thanks congratulations troops customs manners glasses spectacles pants trousers
    jeans shorts scissors stairs grounds quarters funds wages valuables riches contents works
    woods sands waters spirits looks times ruins finances proceedings regards folks ones others
    guts brains nerves heavens dynamics mechanics graphics electronics acoustics optics tactics
    basics specifics particulars classics demographics aesthetics lyrics rapids tropics suburbs
    environs amenities authorities sales terms bases axes peoples dice refreshments
    telecommunications communications relations affairs circumstances humanities arts
    archives ages morals holdings underpinnings sports foothills barracks ramparts commons
    antics wares masses reaches"""
)
# Where a plural has several singulars, as "leaves" has, the one that is nearly always meant.
_USUAL_SINGULARS = word_set(
    """leaf tax dose lens annex curry orgy nanny granny cookie hippie junkie yuppie memento
    housewife midwife cameraman schoolchild"""
)
_IRREGULAR_PLURALS = word_set("police people cattle personnel vermin criteria phenomena bacteria")
_PLURAL_NAMES_OF_ONE = word_set("states nations netherlands philippines times")
# Nouns that the dictionary gives a plural, which is rare or means something else.
_SELDOM_PLURAL = word_set(
    """one other world sun moon universe internet web past middle whole following last maximum
    minimum consensus papacy planning oil dioxide mail seaside nobody nothing fifth atmosphere pace
    backlash outlook future public person crux"""
)
# The dictionary lets these be mass nouns too, but their plurals are everyday words.
_MOSTLY_COUNTED = word_set(
    """account accusation achievement action activity address advantage agreement aim ambition
    amendment analysis answer appeal application appointment approach area argument arrangement
    assertion assessment assumption attack attraction auction battle bed belief benefit body box
    bull calculation camp campaign career carpet carriage carving cause ceremony challenge chance
    change chapel character charge choice cinema coach code color combination comment commitment
    comparison condition conference conflict connection conversation cost country cover crack crime
    culture dance danger death debt decision deduction definition demand description design diamond
    difference discussion dog donation drive duty economy effect effort egg election elephant entity
    entrance entry error evening example excavation exception exercise expense experience experiment
    explanation expression face facility fact failure fear feeling festival fight film fire flight
    forest form fortification function guard harbor hearing home hope horse impact implication
    increase initiative installation interior interpretation intervention investigation investment
    issue judgment kid lake landscape language law leaf leg level life light limitation line
    location loss market marriage meal measure mechanism meeting memory merger message method
    modification mouth movement muscle myth need newspaper night noise observation opera opinion
    opportunity option order ornament painting paper partnership path performance perspective
    plant play point policy poll port position possibility post pot preference prescription
    presentation price priority prison procedure process professor promise proposal protocol
    provision publication purchase purpose question race rating reason receipt recommendation record
    reduction reference reform regulation relationship religion report request residence resort
    response responsibility restriction result review reward rivalry road rock room rule scandal
    sculpture secret section selection sequence service session settlement shadow shape shell shop
    shot sight similarity simulation situation slope smell solution song sound speech spot statement
    station stone structure study style submission survey system tape taxi temperature territory
    test text theater theory thing threat ticket tiger title tour tradition transaction transfer
    treatment treaty trial value variation vehicle version victory view voice volume wagon war way
    weakness wind wish word"""
)


def in_other_number(noun: Token) -> str | Skip:
    """The plural of a singular noun, or the singular of a plural one."""
    form = plain(noun)
    is_name = not noun.is_lower and noun.i != first_word(noun.doc)
    if is_name or not noun.is_alpha or len(word_around(noun)) > 1:
        return Skip("the subject is a name or part of a longer word")
    singular = form if noun.tag_ == "NN" else next(iter(_singulars(form)), form)
    plural = next(iter(plurals(singular)), singular)
    is_listed = singular in _INSTITUTIONS or singular in _MEASURES
    if is_listed or may_take_either_verb(singular) or may_take_either_verb(plural):
        return Skip("the subject is a collective or a quantity")
    is_round_trip = form in (singular, plural) and singular in _singulars(plural)
    if not is_round_trip or plural in _ONLY_PLURAL or (noun.tag_ == "NNS") != (form == plural):
        return Skip("the subject has no clear form in the other number")
    may_be_mass = singular in plurals(singular) and singular not in _MOSTLY_COUNTED
    if form == singular and (may_be_mass or singular in _SELDOM_PLURAL):
        return Skip("the subject may be a mass noun, or is seldom plural")
    return plural if form == singular else singular


def _singulars(plural: str) -> list[str]:
    """At most one: none for "ellipses", which may be of "ellipse" or of "ellipsis"."""
    found = _other_lemmas(plural)
    return [lemma for lemma in found if len(found) == 1 or lemma in _USUAL_SINGULARS]


def _other_lemmas(form: str) -> list[str]:
    return [lemma for lemma in lemmas(form).get("NOUN", ()) if lemma != form]


def clear_number(noun: Token) -> Number | None:
    """A noun's or a name's number. None if its form and the verb that it takes may differ."""
    form, tagged = plain(noun), tagged_number(noun)
    if tagged is None:
        return None
    if form in _IRREGULAR_PLURALS:
        return "plural"
    if form in EITHER_NUMBER or form == "series":
        return None
    # "Semantics" and "dynamics", but not "critics".
    if form.endswith("ics") and (form in _ONLY_PLURAL or not _other_lemmas(form)):
        return None
    if noun.pos_ == "PROPN":
        looks_plural = form.endswith("s") and bool(_other_lemmas(form))
        if form in _PLURAL_NAMES_OF_ONE or (looks_plural and tagged == "singular"):
            return None
    return tagged
