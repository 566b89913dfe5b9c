"""Recording what word probes flag."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from syntactic_anomalies.analyses.study import PREDICTION_FIELDS
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.pairs.word_labels import Words
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import (
    FALSE_POSITIVE_RATE,
    Key,
)
from syntactic_anomalies.results.samples import CHANGE, RATE, Sample
from syntactic_anomalies.results.shortage import too_little_data
from syntactic_anomalies.scoring.estimators import difference
from syntactic_anomalies.scoring.intervals import has_enough_groups
from syntactic_anomalies.scoring.localization import Ratio, top_word_hit, word_metrics


def flagging_metrics(logits: np.ndarray, words: Words) -> dict[str, Ratio]:
    flagged, labels = logits > 0, words.labels
    return word_metrics(*map(words.counts, (flagged & labels, flagged, labels)))


def measure_words(log: ResultLog, key: Key, logits: np.ndarray, words: Words) -> Ratio:
    """Record all that these words allow. Returns the F1."""
    pairs, metrics = words.pairs, flagging_metrics(logits, words)
    normal, perturbed = pairs.labels == 0, pairs.labels == 1
    if perturbed.any():
        for name, ratio in metrics.items():
            add_ratio(log, replace(key, metric=name), ratio, words)
        labels = words.labels
        follows = np.append(False, labels[:-1] & (np.diff(words.rows) == 0))
        for subset, wanted in (("all", labels), ("or_next_word", labels | follows)):
            sentences = zip(*map(words.by_sentence, (logits, wanted)), strict=True)
            hits = np.array([top_word_hit(*sentence) for sentence in sentences])
            hit_key = replace(key, metric="hit_rate", subset=subset)
            log.add_mean(hit_key, hits[perturbed], pairs.groups[perturbed], bounds=RATE)
    if normal.any():
        _add_false_alarms(log, key, logits > 0, words)
    return metrics["f1"]


def _add_false_alarms(log: ResultLog, key: Key, flagged: np.ndarray, words: Words) -> None:
    key, normal = replace(key, metric=FALSE_POSITIVE_RATE), words.pairs.labels == 0
    groups, in_normal = words.pairs.groups, normal[words.rows]
    if log.add_mean(key, words.counts(flagged)[normal] > 0, groups[normal]):
        by_word = Ratio(words.counts(flagged & in_normal), words.counts(in_normal))
        add_ratio(log, replace(key, subset="words"), by_word, words)


def measure_together(log: ResultLog, logits: dict[Key, np.ndarray], clean: Words) -> None:
    """The false alarms of all tasks' probes at once, each at its own best F1."""
    for seed in dict.fromkeys(key.seed for key in logits):
        keys = [key for key in logits if key.seed == seed]
        if len(keys) > 1:
            joint = "+".join(str(key.train) for key in keys)
            key = replace(keys[0], layer=None, train=joint, train_size=None, test=clean.pairs.name)
            _add_false_alarms(log, key, np.any([logits[each] > 0 for each in keys], axis=0), clean)


def add_ratio(log: ResultLog, key: Key, ratio: Ratio, words: Words) -> None:
    if ratio.value is None:
        log.add_undefined(key)
    elif not has_enough_groups(words.pairs.groups):
        log.add_undefined(key)
        remark(too_little_data(key, len(set(words.pairs.groups))))
    else:
        log.add(key, Sample(ratio.statistic(words.pairs.groups), len(words.pairs)))


def add_f1_change(log: ResultLog, key: Key, f1: Ratio, rival: Ratio, words: Words) -> None:
    key, groups = replace(key, metric="f1_change"), words.pairs.groups
    if f1.value is None or rival.value is None or not has_enough_groups(groups):
        log.add_undefined(key)
    else:
        change = difference(f1.statistic(groups), rival.statistic(groups))
        log.add(key, Sample(change, len(words.pairs), CHANGE))


def add_word_predictions(log: ResultLog, key: Key, logits: np.ndarray, words: Words) -> None:
    by_word = {
        "word_starts": words.spans[:, 0],
        "word_ends": words.spans[:, 1],
        "word_labels": words.labels.astype(np.int8),
        "word_probabilities": expit(logits).astype(np.float32),
    }
    columns = {name: words.by_sentence(values) for name, values in by_word.items()}
    log.add_predictions(key, PREDICTION_FIELDS, words.pairs.columns() | columns)
