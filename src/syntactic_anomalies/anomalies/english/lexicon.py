"""Dictionary look-ups, a second opinion on the tagger. Words are given in lower case."""

from functools import lru_cache

_CACHE_SIZE = 100_000


@lru_cache(_CACHE_SIZE)
def lemmas(word: str) -> dict[str, tuple[str, ...]]:
    """The word's lemmas by part of speech; empty if the dictionary lacks it."""
    # Imported late because lemminflect imports spaCy, which imports torch.
    import lemminflect

    return lemminflect.getAllLemmas(word)


@lru_cache(_CACHE_SIZE)
def verb_forms(lemma: str, tag: str) -> tuple[str, ...]:
    """A verb's spellings for a Penn tag, commonest first; empty if it is not a known verb."""
    import lemminflect

    return lemminflect.getAllInflections(lemma, upos="VERB").get(tag, ())


def is_plain_verb(word: str) -> bool:
    return word in lemmas(word).get("VERB", ())


def base_of_third_person(word: str) -> str | None:
    """The plain form of a word like "rides"; None unless it is that form of a known verb."""
    verbs = lemmas(word).get("VERB", ())
    return next((verb for verb in verbs if word in verb_forms(verb, "VBZ")), None)
