"""The baseline for word probes: flag every word of the kind that the edits touch."""

from collections import Counter

import numpy as np

from syntactic_anomalies.anomalies.identification import foreign_language
from syntactic_anomalies.anomalies.parser import load_parser
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.pairs.word_labels import Words

_COVERED = 0.9
_TAGGED_ROWS = 1000


def flag_edited_class(
    train: Pairs, test: Words, language: str | None
) -> tuple[np.ndarray, list[str] | None]:
    """Which test words are of the fewest classes that hold 90% of the edited training words.

    In English a class is a part of speech, and these are returned too. In another language, each
    word form is a class. `language` is None where the run's tasks differ in it.
    """
    sample = train.sample(_TAGGED_ROWS, "edited class")
    if (language or foreign_language(sample.sentences[:100]) or "en") != "en":
        words = Words.of(train)
        return np.isin(_forms(test), _commonest(_forms(words)[words.in_edit])), None
    words = Words.of(sample)
    classes, labels = _parts_of_speech(words), words.labels

    def f1(chosen: list[str]) -> float:
        flagged = np.isin(classes, chosen)
        return 2 * labels[flagged].sum() / (labels.sum() + flagged.sum())

    # A tagger misreads broken sentences, but an edit may also change a word's class. So the
    # classes come from the normal halves or the perturbed ones, whichever does better in training.
    halves = (edited for edited in (words.in_edit & ~labels, labels) if edited.any())
    best = max((_commonest(classes[edited]) for edited in halves), key=f1)
    return np.isin(_parts_of_speech(test), best), best


def _commonest(classes: np.ndarray) -> list[str]:
    names, counts = zip(*Counter(classes.tolist()).most_common(), strict=True)
    return list(names[: np.searchsorted(np.cumsum(counts), _COVERED * len(classes)) + 1])


def _forms(words: Words) -> np.ndarray:
    texts = words.pairs.sentences[words.rows]
    return np.array([t[a:b].casefold() for t, (a, b) in zip(texts, words.spans, strict=True)])


def _parts_of_speech(words: Words) -> np.ndarray:
    """That of each word's first token, so that "doesn't" is a verb. So is an auxiliary."""
    docs = load_parser().pipe(words.pairs.sentences, disable=["parser", "lemmatizer"])
    tags = []
    for doc, spans in zip(docs, words.by_sentence(words.spans), strict=True):
        tokens = np.searchsorted([token.idx for token in doc], spans[:, 0], side="right") - 1
        tags += [doc[int(index)].pos_.replace("AUX", "VERB") for index in tokens]
    return np.array(tags)
