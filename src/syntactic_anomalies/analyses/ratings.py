"""How well a model's probabilities follow people's ratings of the same sentences."""

from collections import defaultdict
from dataclasses import replace
from statistics import fmean

import numpy as np

from syntactic_anomalies.analyses.word_surprisal import Words
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.manifest import Claim
from syntactic_anomalies.results.measurements import RATINGS, Key

_METRICS = ("pearson", "spearman")
RATING_CLAIMS = [Claim(analysis=RATINGS, metric=metric, against="zero") for metric in _METRICS]
# Beyond this share of a file's tokens, a corpus is too small or of another kind.
_MOST_UNSEEN = 0.05


def record_ratings(log: ResultLog, key: Key, words: Words, counts: np.ndarray | None) -> None:
    """`counts` says how often a corpus has each token. The scores are log-probabilities in bits."""
    stimuli, key = words.stimuli, replace(key, analysis=RATINGS)
    same = defaultdict(list)
    for place, text in enumerate(stimuli.texts):
        if text.rating is not None:
            same[text.context, text.text].append((place, text.rating))
    if not same:
        return
    if (rated := sum(map(len, same.values()))) > len(same):
        remark(
            f"The {rated:,} ratings of {stimuli.name} are of {len(same):,} distinct sentences. "
            "Each sentence counts once, with the mean of its ratings."
        )
    places = [own[0][0] for own in same.values()]
    ratings = np.array([fmean(rating for _, rating in own) for own in same.values()])
    texts = [stimuli.texts[place] for place in places]
    # An item's conditions depend on each other, and so does a sentence after several contexts.
    groups = np.unique(np.array([t.item or t.text for t in texts], object), return_inverse=True)[1]
    scores = {name: values[places] for name, values in _scores(key, words, counts).items()}
    for name, values in scores.items():
        for metric in _METRICS:
            own = replace(key, subset=name, metric=metric)
            if log.add_correlation(own, values, ratings, groups) is None:
                remark(
                    f"{stimuli.name} gives no correlation, which needs three sentences or more, "
                    "and ratings and scores that vary."
                )
    about = {"record": [t.record for t in texts], "sentence": [t.text for t in texts]}
    log.add_predictions(key, ["analysis", "encoder", "test"], about | {"rating": ratings} | scores)


def _scores(key: Key, words: Words, counts: np.ndarray | None) -> dict[str, np.ndarray]:
    """A first token that nothing predicts has no part in any of them."""
    tokens, total = words.tokens, -words.by_text()
    lengths = np.bincount(tokens.passages, tokens.is_predicted).clip(min=1)
    scores = {"sum": total, "mean": total / lengths}
    if counts is None:
        return scores
    unigrams = np.log2((counts + 1) / (counts.sum() + len(counts)))
    by_text = np.bincount(tokens.passages, unigrams[tokens.ids] * tokens.is_predicted)
    if (unseen := (counts[tokens.ids] == 0).mean()) > _MOST_UNSEEN:
        remark(
            f"As {key.encoder} reads them, {unseen:.0%} of the tokens of {key.test} never occur in "
            "--unigrams, and SLOR counts them as equally rare. A larger corpus of the same "
            "language and case would tell them apart."
        )
    return scores | {"slor": (total - by_text) / lengths}
