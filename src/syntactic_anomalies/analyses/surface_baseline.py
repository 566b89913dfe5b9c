"""What length, punctuation and the position of word classes give away with no encoder."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.anomalies.parser import load_pipeline
from syntactic_anomalies.corpus.text import WORD
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.manifest import Claim

_OPEN_CLASSES = ("ADJ", "ADV", "NOUN", "NUM", "PROPN", "VERB", "X")
_CLASSES = (*_OPEN_CLASSES, "ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ")
_MARKS = ',.;:!?"(-'
_LEXICON_SENTENCES = 5000


def run(study: Study, _: Sequence[ProbeSpec]) -> None:
    training = [task.train for task in study.data.tasks]
    normal = {text for pairs in training for text in pairs.sentences[pairs.labels == 0]}
    sample = sorted(normal)[:: 1 + len(normal) // _LEXICON_SENTENCES]
    lexicon = _commonest_classes(sample, study.data.pipeline)
    describe = cache(lambda sentence: surface_features(sentence, lexicon))

    def features(pairs: Pairs) -> np.ndarray:
        return np.stack([describe(sentence) for sentence in pairs.sentences])

    specs = [ProbeSpec(None, None, None, study.probe, seed, features) for seed in study.seeds]
    study.test_own_tasks("surface_baseline", study.detectors(specs, "the surface baseline"))


def _commonest_classes(sentences: Sequence[str], pipeline: str) -> dict[str, str]:
    """One class a word. A tagger run on the perturbed text would add its own sense of syntax."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for doc in load_pipeline(pipeline).pipe(sentences, disable=["parser", "lemmatizer"]):
        for token in doc:
            if token.pos_ in _CLASSES:
                counts[token.lower_][token.pos_] += 1
    return {word: classes.most_common(1)[0][0] for word, classes in counts.items()}


def surface_features(sentence: str, lexicon: Mapping[str, str]) -> np.ndarray:
    classes = [lexicon.get(word, "X") for word in WORD.findall(sentence.lower())] or ["X"]
    features: list[float] = [len(sentence), len(classes), *map(sentence.count, _MARKS)]
    for name in _CLASSES:
        places = [(i + 0.5) / len(classes) for i, found in enumerate(classes) if found == name]
        spread = [places[0], sum(places) / len(places), places[-1]] if places else [0.5] * 3
        features += [len(places), *spread, classes[0] == name, classes[-1] == name]
    return np.array(features, np.float32)


ANALYSIS = Analysis(
    run,
    needs=Need.PARSER,
    group="controls",
    claims=[Claim(analysis="surface_baseline", metric="accuracy", against="majority")],
)
