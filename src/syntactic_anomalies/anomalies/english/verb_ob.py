"""a man rides a bike -> a man a bike rides"""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.english.agreement import required_number
from syntactic_anomalies.anomalies.english.clauses import (
    OBJECT_PRONOUNS,
    children,
    group_start,
    is_finite,
    subject_of,
)
from syntactic_anomalies.anomalies.english.lexicon import lemmas
from syntactic_anomalies.anomalies.english.objects import (
    direct_object,
    has_break,
    may_run_on,
    object_phrase,
)
from syntactic_anomalies.anomalies.sites import Anomaly, Skip, Swap
from syntactic_anomalies.anomalies.words import (
    is_clitic,
    is_joiner,
    is_question,
    is_word,
    plain,
    plain_at,
    word_around,
    word_set,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

# Particles that the parser tends to call adverbs.
_PARTICLES = word_set("away back aside together apart forth forward up down out off")
_GIVING = word_set("give offer tell show send teach grant owe hand lend cost bring save spare wish")


def _find_sites(doc: Doc) -> list[Swap] | Skip:
    if is_question(doc):
        return Skip("a question")
    sites = []
    for token in doc:
        if token.pos_ in ("VERB", "AUX") and (noun := direct_object(token)) is not None:
            site = _site(token, noun)
            if isinstance(site, Skip):
                return site
            if site is not None:
                sites.append(site)
    return sites or Skip("no clause with a subject and an object right after its verb")


def _site(verb: Token, noun: Token) -> Swap | Skip | None:
    doc, subject = verb.doc, subject_of(verb)
    if subject is None or subject.dep_ == "expl" or verb.lemma_ == "be" or not is_finite(verb):
        return None
    # What follows a passive is no direct object, and in "Oh! cried Ann" it is the subject.
    if children(verb, "auxpass") or subject.pos_ == "INTJ" or plain_at(doc, verb.i - 1) == "!":
        return None
    # Neither "go dancing" nor "named herein" has an object.
    is_adverb = lemmas(noun.lower_).keys() == {"ADV"} and len(word_around(noun)) == 1
    if verb.lemma_ in ("go", "come") or is_adverb:
        return None
    first = group_start(verb)
    stop = word_around(verb).stop
    phrase = object_phrase(verb, noun)
    if stop < phrase.start and (doc[stop].dep_ == "prt" or plain(doc[stop]) in _PARTICLES):
        stop += 1
    if phrase.start != stop or _has_two_objects(verb, phrase):
        return None

    if subject.i > first.i:
        return Skip("a clause is inverted")
    if first.tag_ == "VBP" and required_number(subject) == "singular" and verb.i == first.i:
        return Skip("a verb does not agree with its subject")
    if verb.is_title:
        return Skip("a verb may be part of a name")
    if (subject.i in word_around(first) and not is_clitic(first)) or (
        first.i < verb.i and is_joiner(doc, first.i - 1)
    ):
        return Skip("a dash joins a verb group to the word before")
    if is_clitic(first):
        return Skip("a verb group starts with a clitic")
    group = range(word_around(first).start, stop)
    if not all(_belongs_in_group(doc[index]) for index in range(first.i, word_around(verb).start)):
        return Skip("a verb group is interrupted")
    if has_break(doc, phrase):
        return Skip("an object contains a dash, colon, semicolon or afterthought")
    if may_run_on(verb, noun, phrase):
        return Skip("the end of an object is unclear")
    return Swap(group, phrase, certain=not _reads_as_object_relative(subject, first, noun))


def _has_two_objects(verb: Token, phrase: range) -> bool:
    objects = [
        t for t in verb.rights if t.dep_ in ("dobj", "dative") and t.tag_ not in ("IN", "TO")
    ]
    following = verb.doc[phrase.stop : phrase.stop + 1]
    if verb.lemma_ in _GIVING and (
        any(token.dep_ in ("det", "poss") for token in following)
        or any(map(_is_bare_apposition, verb.doc[phrase.start : phrase.stop]))
    ):
        return True
    # A second object after a comma is a misread afterthought.
    return len(objects) > 1 and not any(token.is_punct for token in following)


def _is_bare_apposition(token: Token) -> bool:
    """The parser reads "saves someone the trouble" as one object."""
    before = token.doc[token.left_edge.i - 1]
    return token.dep_ == "appos" and before.i == token.head.i and bool(children(token, "det"))


def _belongs_in_group(token: Token) -> bool:
    return is_word(token) or is_joiner(token.doc, token.i)


def _reads_as_object_relative(subject: Token, first: Token, noun: Token) -> bool:
    """Whether only the meaning changes: "the dog that saw a cat", "the dog that a cat saw"."""
    if plain(subject) not in ("who", "which", "that", "what") or subject.tag_ == "DT":
        return False
    if plain(noun) in OBJECT_PRONOUNS or plain(noun).endswith(("self", "selves")):
        return False
    plural = noun.tag_ in ("NNS", "NNPS") or plain(noun) == "you" or bool(children(noun, "conj"))
    return first.tag_ != ("VBZ" if plural else "VBP")


ANOMALY = Anomaly(
    name="verb_ob",
    description="Each verb group changes places with its direct object: a man a bike rides.",
    known_cues=(
        "Position can give the label away: in pairs made from MultiNLI's training premises, 43% of "
        "the perturbed sentences end in a moved verb group."
    ),
    reorders=True,
    find_sites=_find_sites,
)
