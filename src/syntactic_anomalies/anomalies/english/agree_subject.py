"""the keys to the cabinet are here -> the key to the cabinet are here"""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.english import agree_past, agree_shift
from syntactic_anomalies.anomalies.english.agreement import (
    Number,
    settled_number,
    tagged_number,
    verb_of,
)
from syntactic_anomalies.anomalies.english.clauses import (
    FINITE_TAGS,
    SUBJECTS,
    children,
    group_start,
    subject_of,
)
from syntactic_anomalies.anomalies.english.noun_forms import clear_number, in_other_number
from syntactic_anomalies.anomalies.english.number_signs import other_sign_of_number, verb_number
from syntactic_anomalies.anomalies.sites import Skip, sites_or_first_skip
from syntactic_anomalies.anomalies.subject_edits import (
    NO_NOUN,
    SubjectEdit,
    agree_subject,
    distance,
    with_rest_of_word,
)
from syntactic_anomalies.anomalies.words import cased_like, is_joiner, plain, plain_at

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_OTHER: dict[Number, Number] = {"singular": "plural", "plural": "singular"}
_CLAUSE_BREAKS = frozenset({",", ";", ":"})


def _find_sites(doc: Doc) -> list[SubjectEdit] | Skip:
    found = [
        _site(subject, token, number)
        for token in doc
        if (number := verb_number(token)) and (subject := _noun_before(token)) is not None
    ]
    return sites_or_first_skip(found, NO_NOUN)


def _noun_before(token: Token) -> Token | None:
    """The subject that this verb or auxiliary agrees with, if it is an earlier common noun."""
    verb = verb_of(token)
    subject = subject_of(verb)
    if subject is None or subject.i > token.i or group_start(verb).i != token.i:
        return None
    is_common = subject.pos_ == "NOUN" and subject.tag_ in ("NN", "NNS")
    return subject if is_common and subject.dep_ in ("nsubj", "nsubjpass") else None


def _site(subject: Token, token: Token, number: Number) -> SubjectEdit | Skip:
    if subject.conjuncts or _may_be_coordinated(subject, token):
        return Skip("the subject may be coordinated")
    noun = in_other_number(subject)
    if isinstance(noun, Skip):
        return noun
    if not number == tagged_number(subject) == settled_number(token, number == "singular"):
        return Skip("a verb seems not to agree with its subject")
    if _is_doubtful(subject, token):
        return Skip("the parse of the subject is doubtful")
    other_verb = _other_verb(token)
    if isinstance(other_verb, Skip):
        return other_verb
    if skip := other_sign_of_number(subject, token, number):
        return skip
    # The modifiers in "kitchen cabinet" and "New York" have no number of their own.
    attractors = sum(
        clear_number(t) == _OTHER[number]
        and t.dep_ not in ("compound", "nmod", "amod")
        and not is_joiner(t.doc, t.i + 1)
        for t in token.doc[subject.i + 1 : token.i]
    )
    return SubjectEdit(
        subject.i,
        noun,
        was_plural=number == "plural",
        verb=token.i,
        other_verb=other_verb,
        distance=distance(subject, token),
        attractors=attractors,
    )


def _other_verb(token: Token) -> str | Skip:
    """The verb's form for the other number, if each of the two forms fits only its own."""
    form = plain(token)
    rest = with_rest_of_word(token)[len(form) :].lower()
    if rest not in ("", "n't", "n’t") or is_joiner(token.doc, token.i - 1):
        return Skip("the verb is part of a longer word")
    if form in ("was", "were"):
        if agree_past.may_be_unreal(token):
            return Skip("was or were may be a subjunctive")
        return cased_like(token, "were" if form == "was" else "was")
    site = agree_shift.site_at(token)
    if isinstance(site, Skip):
        return site
    if not site.certain or agree_shift.fits_either_number(token, form):
        return Skip("the verb could be read as past or subjunctive")
    return site.text


def _may_be_coordinated(subject: Token, token: Token) -> bool:
    """As "the key to the door and the lamp are" is, whatever the parser made of the original."""
    if subject.tag_ != "NNS":
        return False
    doc, start = subject.doc, subject.left_edge.i
    if start > 1 and plain_at(doc, start - 1) in ("and", "or", "nor"):
        follows_clause = any(verb_of(t).dep_ == "ROOT" for t in doc[:start])
        if not follows_clause or doc[start - 2].pos_ in ("NOUN", "PROPN"):
            return True
    return any(
        link.tag_ == "CC"
        and link.head.pos_ not in ("ADJ", "VERB", "ADV")
        and plain(link.head.head) != "between"
        for link in doc[subject.i : token.i]
    )


def _is_doubtful(subject: Token, token: Token) -> bool:
    """Whether the verb may have another subject, as in "Feeding the dog is easy"."""
    doc, start = subject.doc, subject.left_edge.i
    if len(children(subject.head, *SUBJECTS)) > 1:
        return True
    if start and doc[start - 1].dep_ == "prep":
        return True
    # Only adverbs, asides and the subject's own phrase stand between it and its verb.
    if any(t.pos_ not in ("ADV", "PUNCT") for t in doc[subject.right_edge.i + 1 : token.i]):
        return doc[token.i - 1].text != ","
    breaks = [t.i for t in doc[:start] if t.text in _CLAUSE_BREAKS]
    lead = doc[max(breaks, default=-1) + 1 : start]
    is_tensed = any(t.tag_ in FINITE_TAGS for t in lead)
    return not is_tensed and any(t.tag_ in ("VBG", "VB") for t in lead)


ANOMALY = agree_subject(
    _find_sites,
    known_cues=(
        "In pairs made from MultiNLI, about two thirds of the subjects were singular, so the "
        "perturbed sentences have more plurals. The new number may also be odd in its context, as "
        "in 'the mayors of Paris'."
    ),
)
