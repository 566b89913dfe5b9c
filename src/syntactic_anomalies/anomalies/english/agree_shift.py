"""a man rides -> a man ride"""

from __future__ import annotations

from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies.english.agreement import settled_number, verb_of
from syntactic_anomalies.anomalies.english.clauses import (
    children,
    group_start,
    is_finite,
    is_imperative,
    subject_of,
)
from syntactic_anomalies.anomalies.english.lexicon import base_of_third_person, lemmas, verb_forms
from syntactic_anomalies.anomalies.sites import Anomaly, Replace, Skip
from syntactic_anomalies.anomalies.words import (
    cased_like,
    is_clitic,
    is_joiner,
    plain,
    plain_at,
    roots,
    word_set,
)

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_IRREGULAR = {
    "is": "are",
    "are": "is",
    "am": "is",
    "has": "have",
    "have": "has",
    "does": "do",
    "do": "does",
}
# After these, a that-clause with a bare verb is a subjunctive.
_DEMANDS = word_set(
    """require requirement recommend recommendation demand request ask urge propose proposal
    mandate stipulate direct order essential imperative necessary vital crucial"""
)
# After these it may be either: "suggest that they go".
MAY_DEMAND = _DEMANDS | word_set(
    "suggest suggestion insist important critical prefer advise condition desirable"
)
_PERCEIVING = word_set("see hear watch")
# Verbs whose plain form is also a past form: "it costs" -> "it cost".
_READS_AS_PAST = word_set(
    """beat bet bid broadcast burst cast cost cut fit forecast hit hurt input knit let offset output
    put quit read reset rid set shed shut slit spit split spread sweat thrust undercut upset wed
    wet lay found"""
)


def _find_sites(doc: Doc) -> list[Replace] | Skip:
    sites = []
    for token in doc:
        form = plain(token)
        if form == "ai" and plain_at(doc, token.i + 1) in ("n't", "nt"):
            return Skip("contains ain't")
        if not token.tag_.startswith("VB"):
            continue
        if is_clitic(token):
            if form != "'d" and plain_at(doc, token.i - 1) != "let":
                return Skip("a present-tense verb is a clitic")
        elif is_present(token):
            if isinstance(site := site_at(token), Skip):
                return site
            sites.append(site)
    return sites or Skip("no present-tense verb")


def site_at(token: Token) -> Replace | Skip:
    """The flip of one present-tense verb."""
    if _may_be_noun(token):
        return Skip("a present-tense verb may be a noun")
    if _disagrees_already(token):
        return Skip("a verb seems not to agree with its subject")
    if _may_be_untensed(token):
        return Skip("a present-tense verb may be an infinitive or an imperative")
    flipped = _flip(plain(token))
    if flipped is None:
        return Skip("a present-tense verb is not in the dictionary")
    return Replace(token.i, cased_like(token, flipped), _is_certain(token, flipped))


def is_present(token: Token) -> bool:
    form, verb = plain(token), verb_of(token)
    # Only the last part of "re-enters" inflects.
    if token.tag_ not in ("VBZ", "VBP", "VB") or is_joiner(token.doc, token.i + 1):
        return False
    if token.tag_ == "VBZ" or form in ("am", "are"):
        return True
    # A past form, such as "got" in "we got", is sometimes tagged as present.
    if form == "be" or form not in lemmas(form).get("VERB", (form,)):
        return False
    if group_start(verb).i != token.i or _demander(verb) in _DEMANDS:
        return False
    if subject_of(verb) is not None:
        return is_finite(verb)
    # Without a subject it is an imperative or an infinitive, unless joined to a present verb.
    if verb.dep_ != "conj" or plain_at(token.doc, token.i - 1) in ("so", "please"):
        return False
    first = group_start(verb.head)
    if first.i != verb.head.i and (token.tag_ == "VB" or verb.head.tag_ == "VB"):
        return token.i != verb.i and token.tag_ == "VBP"
    return first.tag_ != "VBZ" and is_present(first)


def _may_be_noun(token: Token) -> bool:
    """Whether a supposed verb has neither subject nor object: "a portrait and works by Goya"."""
    if token.pos_ != "VERB" or token.dep_ == "ROOT" or "NOUN" not in lemmas(token.lower_):
        return False
    matches_head = (token.head.tag_ == "VBZ") == (token.tag_ == "VBZ")
    if token.dep_ == "conj" and token.head.pos_ == "VERB" and matches_head:
        return False
    verb = verb_of(token)
    return subject_of(verb) is None and not children(verb, "dobj", "ccomp", "xcomp", "acomp", "prt")


def _disagrees_already(token: Token) -> bool:
    """A flip would mend "anyone know why?", so its original is the anomalous half."""
    subject, is_singular = subject_of(verb_of(token)), token.tag_ == "VBZ"
    # Where a subject is further off or stands for another noun, the parser is the likelier to err.
    if subject is None or subject.tag_.startswith("W") or subject.conjuncts:
        return False
    if subject.i > token.i or any(t.pos_ != "ADV" for t in token.doc[subject.i + 1 : token.i]):
        return False
    return settled_number(token, is_singular) == ("plural" if is_singular else "singular")


def _may_be_untensed(token: Token) -> bool:
    """As in "they want to stay and help", "come if you can and bring tea" or "saw the dogs run"."""
    if token.tag_ == "VBZ" or plain(token) in ("am", "are"):
        return False
    verb = verb_of(token)
    if (subject := subject_of(verb)) is not None:
        is_bare = verb.dep_ == "ccomp" and verb.i == token.i and not children(verb, "mark")
        return is_bare and verb.head.lemma_ in _PERCEIVING and subject.pos_ != "PRON"
    doc = token.doc
    if any(is_imperative(root) and root.i < verb.head.i for root in roots(doc)):
        return True
    return verb.i == token.i and any(t.tag_ == "VB" for t in doc[verb.head.i + 1 : token.i])


def _demander(verb: Token) -> str | None:
    """The lemma that governs the verb's that-clause, if it heads one."""
    while verb.dep_ == "conj" and not children(verb, "mark"):
        verb = verb.head
    if any(plain(mark) == "lest" for mark in children(verb, "mark")):
        return "demand"
    if verb.dep_ not in ("ccomp", "acl") or verb.head.i > verb.i:
        return None
    if any(plain(mark) in ("if", "whether") for mark in children(verb, "mark")) or (
        verb.left_edge.tag_.startswith("W") and plain(verb.left_edge) != "that"
    ):
        return None
    return next(iter(children(verb.head, "acomp")), verb.head).lemma_


def _flip(form: str) -> str | None:
    if form in _IRREGULAR:
        return _IRREGULAR[form]
    return base_of_third_person(form) or next(iter(verb_forms(form, "VBZ")), None)


def _is_certain(token: Token, flipped: str) -> bool:
    was_singular = token.tag_ == "VBZ"
    if settled_number(token, was_singular) != ("singular" if was_singular else "plural"):
        return False
    return not fits_either_number(token, flipped)


def fits_either_number(token: Token, form: str) -> bool:
    """Whether this form, in the verb's place, could be a past tense, a modal or a subjunctive."""
    if form in _READS_AS_PAST:
        return True
    if form in ("need", "dare") and plain_at(token.doc, token.i + 1) in ("not", "only"):
        return True
    return form not in ("is", "are") and _demander(verb_of(token)) in MAY_DEMAND


ANOMALY = Anomaly(
    name="agree_shift",
    description="Every present-tense verb stops agreeing with its subject: a man ride.",
    known_cues=(
        "Word counts shift: in pairs made from MultiNLI's training premises, 'are' occurs in "
        "33% of the perturbed sentences and 17% of the originals."
    ),
    reorders=False,
    find_sites=_find_sites,
)
