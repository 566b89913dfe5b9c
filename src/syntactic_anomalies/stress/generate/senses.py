"""The WordNet antonym of a word as it is used in one sentence."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from syntactic_anomalies.anomalies.english.lexicon import lemmas
from syntactic_anomalies.anomalies.words import word_set
from syntactic_anomalies.corpus import identity
from syntactic_anomalies.stress.generate.wordnet import load_wordnet

if TYPE_CHECKING:
    from spacy.tokens import Token

# A satellite adjective ("huge") has no antonym but its head's ("large", so "small"). That only
# contradicts where the head names a scale.
_SCALES = word_set(
    """large small difficult easy beautiful ugly impressive bad good complex simple interesting
    uninteresting rich fast expensive cheap smart stupid wide short happy unhappy clean dirty hot
    cold strong weak pleasant unpleasant superior extraordinary known dangerous many necessary
    important quiet noisy pleasing"""
)
# Most antonyms of nouns are not ruled out by the noun (question, answer) or are not in use
# (worker, nonworker).
_NOUNS = word_set(
    """man woman boy girl mother father son daughter brother sister husband wife uncle aunt nephew
    niece king queen success failure victory defeat increase decrease advantage disadvantage winner
    loser majority minority presence absence ability inability strength weakness wealth poverty
    beauty approval disapproval satisfaction happiness importance popularity employer employee birth
    death love hate joy sorrow safety danger acceptance rejection agreement disagreement optimism
    pessimism honesty dishonesty sunrise sunset comedy tragedy friend enemy"""
)
# Adjectives whose antonym is compatible with them, or needs another construction.
_NO_CONTRAST = word_set(
    """other same different more less most least much little well ill whole own such great due
    individual common former latter first last top bottom front back future past present current
    potential actual general annual multiple single basic like anti pro subsequent net gross
    separate joint square round hungry thirsty live odd relative absolute critical local national
    international real main key chief central principal primary secondary poor right left fine
    certain physical mental personal native standard outside inside sound subject solid grand extra
    excess pretty noble close near far serious modest sacred holy christian classical historical
    official professional proper usual considerable wild rugged kind worthy emotional gentle patient
    sweet nuclear affirmative regular prime lazy sharp fundamental plain loose fancy steep light
    direct concerned dear strange just very notable fair soft fresh busy ready proud eager lively
    mild intense bright credible limited advanced sure following incredible breathless skinned acid
    pointed biennial perennial liquid compact hefty singular exact heated typical instant simplified
    south north east west cool dark broken continued laced nascent progressive temperate"""
)
# Antonyms that WordNet lists and people seldom write.
_STILTED = word_set(
    """unfree unquiet unready unangry uneager unobvious unpeaceful unsurprised undramatic evitable
    impermanent unvaried uncolored diffident prolix cerebral unchristian ahistorical unwary
    immoderate unalarming uncreative unaggressive unspecialized invariable incomparable rested
    passionless inglorious bloodless middle neutral androgynous side glad depressing displeasing
    usual"""
)
# The sense that these words nearly always have today is not the one that WordNet's counts single
# out, or its antonym there is stilted. They get the everyday opposite.
_SETTLED = {
    "big": "small",
    "popular": "unpopular",
    "terrible": "good",
    "horrible": "good",
    "essential": "unnecessary",
    "vital": "unimportant",
    "crucial": "unimportant",
    "correct": "incorrect",
    "lucky": "unlucky",
    "quiet": "noisy",
    "sad": "happy",
    "accessible": "inaccessible",
    "rare": "common",
    "broad": "narrow",
    "extensive": "small",
    "substantial": "insignificant",
    "costly": "cheap",
    "unlikely": "likely",
    "thankful": "ungrateful",
    "negligible": "significant",
    "tough": "easy",
    "complex": "simple",
    "ugly": "beautiful",
    "clever": "stupid",
    "generous": "stingy",
    "optimistic": "pessimistic",
    "indoor": "outdoor",
}
_AS_PREDICATES = {
    "great": "bad",
    "hard": "easy",
    "different": "similar",
    "sure": "unsure",
    "full": "empty",
    "open": "closed",
    "common": "uncommon",
    "critical": "unimportant",
    "key": "unimportant",
    "fundamental": "unimportant",
    "right": "wrong",
    "fair": "unfair",
    "busy": "idle",
}
_ALSO_BEFORE_NOUNS = word_set("great hard right critical key fundamental")
# Before other nouns, "great" may as well mean large, "hard" solid and "right" not left.
_JUDGED_NOUNS = word_set(
    """job place way idea book story movie show example experience choice year day view food teacher
    school program spot game friend thing resource opportunity time decision task question answer
    person factor part role component element issue step point problem tool work life direction
    service addition feature reason source aspect city town restaurant team"""
)
_FOR_PEOPLE_AND_THINGS = {"old": ("young", "new"), "short": ("tall", "long")}
_PERSONAL_PRONOUNS = word_set("i you he she we who")
# These deny a word in any of its senses.
_NEGATING_PREFIXES = word_set("un in im il ir dis non a ab")
_ENOUGH_USES = 5


class _Sense(NamedTuple):
    antonym: str | None
    uses: int
    """In the corpus whose words WordNet's makers tagged."""
    frequency: float
    gloss: frozenset[str]


def antonym_of(token: Token, described: Token | None) -> str | None:
    """The antonym's dictionary form. `described` is the noun that an adjective is about.

    This is Lesk's method with each sense's frequency as its prior. Senses with one antonym pool
    their weight, and a word whose senses are too divided is left alone.
    """
    lemma, is_noun = dictionary_form(token), token.pos_ == "NOUN"
    if token.lower_ in ("greater", "greatest"):
        return "small" if token.lower_ == "greater" else None
    if not is_noun and lemma in _AS_PREDICATES:
        is_judged = described is not None and described.lemma_ in _JUDGED_NOUNS
        if token.dep_ == "acomp" or (is_judged and lemma in _ALSO_BEFORE_NOUNS):
            return _AS_PREDICATES[lemma]
    if lemma == "poor" and described is not None and described.pos_ == "NOUN":
        # "The poor man" may only be pitied.
        return ("rich" if token.dep_ == "acomp" else None) if _is_alive(described) else "good"
    if (lemma not in _NOUNS) if is_noun else (lemma in _NO_CONTRAST):
        return None
    if lemma in _SETTLED:
        return _SETTLED[lemma]
    if lemma in _FOR_PEOPLE_AND_THINGS:
        if described is None or described.lower_ in ("they", "one", "ones"):
            return None
        return _FOR_PEOPLE_AND_THINGS[lemma][0 if _is_alive(described) else 1]
    context = {
        t.lemma_.lower() for t in token.doc if t.is_alpha and not t.is_stop and t.i != token.i
    }
    weights: dict[str | None, float] = defaultdict(float)
    for sense in _senses(lemma, "n" if is_noun else "a"):
        weights[sense.antonym] += sense.frequency * (1 + len(sense.gloss & context))
    best = max(weights, key=weights.__getitem__, default=None)
    if best is None or weights[best] < 0.5 * sum(weights.values()):
        return None
    return best if is_noun or not _may_hold_in_a_rare_sense(lemma, best) else None


def _may_hold_in_a_rare_sense(adjective: str, antonym: str) -> bool:
    """A few uses cannot rank a word's senses, so its antonym must then hold in all of them.

    WordNet's two uses of "instrumental" are about music, which would make it deny "vocal".
    """
    senses = _senses(adjective, "a")
    if sum(sense.uses for sense in senses) >= _ENOUGH_USES:
        return False
    shorter, longer = sorted((adjective, antonym), key=len)
    is_negation = longer.removesuffix(shorter) in _NEGATING_PREFIXES
    return not (is_negation or all(sense.antonym == antonym for sense in senses))


def dictionary_form(token: Token) -> str:
    return "good" if token.lower_ in ("better", "best") else token.lemma_.lower()


@lru_cache(100_000)
def direct_antonyms(word: str) -> frozenset[str]:
    """The antonyms of the commonest sense of a lower-case word, in any part of speech."""
    wordnet = load_wordnet()
    entries = [
        entry
        for pos in "navr"
        for entry in wordnet.lemmas(wordnet.morphy(word, pos) or word, pos)[:1]
    ]
    return frozenset(antonym.name() for entry in entries for antonym in entry.antonyms())


def is_collocation(*words: str) -> bool:
    return bool(load_wordnet().lemmas("_".join(words)))


@lru_cache(100_000)
def _senses(lemma: str, pos: str) -> tuple[_Sense, ...]:
    senses = []
    for rank, entry in enumerate(load_wordnet().lemmas(lemma, pos), start=1):
        synset = entry.synset()
        gloss = frozenset(identity(" ".join([synset.definition(), *synset.examples()])).split())
        uses = entry.count()
        senses.append(_Sense(_usable_antonym(entry), uses, uses + 1 / rank, gloss))
    return tuple(senses)


def _usable_antonym(entry: Any) -> str | None:
    antonyms = entry.antonyms()
    if not antonyms and entry.synset().pos() in "as":
        synset = entry.synset()
        head = (synset.similar_tos()[0] if synset.pos() == "s" else synset).lemmas()[0]
        antonyms = head.antonyms() if head.name() in _SCALES else []
    names = (antonym.name() for antonym in antonyms)
    return next((n for n in names if lemmas(n) and n not in _STILTED and n[:3] != "non"), None)


def _is_alive(noun: Token) -> bool:
    if noun.pos_ == "PRON":
        return noun.lower_ in _PERSONAL_PRONOUNS
    synsets = load_wordnet().synsets(noun.lemma_, "n")
    if noun.lower_ == "people" or not synsets:
        return noun.pos_ == "PROPN" or noun.lower_ == "people"
    return synsets[0].lexname() in ("noun.person", "noun.animal")
