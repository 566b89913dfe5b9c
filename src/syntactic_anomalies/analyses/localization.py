"""At which word is the anomaly? A probe on word vectors, for each task and layer."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np
from scipy.special import expit

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.edited_class import flag_edited_class
from syntactic_anomalies.analyses.study import PREDICTION_FIELDS, ProbeSpec, Study
from syntactic_anomalies.analyses.word_probes import (
    WordProbe,
    fit_word_probes,
    with_thresholds,
    word_layers,
    word_logits,
)
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.pairs.word_labels import Words
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import (
    CHANCE,
    EDITED_CLASS,
    FALSE_POSITIVE_RATE,
    LAYER_0,
    LOCALIZATION,
    Key,
)
from syntactic_anomalies.results.samples import CHANGE, RATE, Sample
from syntactic_anomalies.results.shortage import too_little_data
from syntactic_anomalies.scoring.estimators import difference
from syntactic_anomalies.scoring.intervals import has_enough_groups
from syntactic_anomalies.scoring.localization import Ratio, top_word_hit, word_metrics


def prepare(study: Study) -> dict[str, tuple[Pairs, Ratio]]:
    """Measure the baselines. Returns each task's test rows, and the edited class's F1 on them."""
    found, study.details["edited_classes"] = {}, {}
    for task in study.data.located_tasks:
        words = Words.of(task.test)
        flagged, classes = flag_edited_class(task.train, words, study.data.language)
        study.details["edited_classes"][task.name] = classes
        key = Key(analysis=LOCALIZATION, probe=EDITED_CLASS, train=task.name, test=task.name)
        found[task.name] = task.test, _measure(study.log, key, flagged - 0.5, words)
    for pairs in study.data.located:
        words = Words.of(pairs.test[pairs.test.labels == 1])
        shares = [labels.mean() for labels in words.by_sentence(words.labels)]
        key = Key(analysis=LOCALIZATION, probe=CHANCE, test=pairs.name, metric="hit_rate")
        study.log.add_mean(key, shares, words.pairs.groups, bounds=RATE)
    return found


def run(study: Study, specs: Sequence[ProbeSpec]) -> None:
    states, data, name = study.model.token_states, study.data, specs[0].encoder
    assert states is not None
    wanted = {spec.layer for spec in specs}
    layers = word_layers(states, list(wanted))
    probes: list[WordProbe] = []
    chosen: dict[str | None, int | None] = {}
    for task in data.located_tasks:
        validation = Words.of(task.validation)
        own, logits = with_thresholds(
            study, fit_word_probes(study, task, specs, layers), validation
        )
        scores: dict[int | None, list[float]] = {}
        for each, row in zip(own, logits, strict=True):
            f1 = _metrics(row, validation)["f1"]
            key = replace(each.key, test=task.name, metric="validation_f1")
            _add_ratio(study.log, key, f1, validation)
            scores.setdefault(key.layer, []).append(f1.value or 0)
        # Of layers that tie, the deepest is taken.
        chosen[task.name] = max(wanted, key=lambda layer: (fmean(scores[layer]), layer))
        probes += own
    is_causal = states.is_causal()
    study.about[LOCALIZATION] = {"layers": chosen, "causal": is_causal}
    for each in probes:
        study.save(each.key, each.probe)

    best = {each.key for each in probes if each.key.layer == chosen[each.key.train]}
    tests: list[tuple[Pairs, str | None]] = [(task.test, task.name) for task in data.located_tasks]
    tests += [(pairs, None) for pairs in data.located_test_sets]
    if data.clean:
        clean = data.clean.sentences  # It is named after its file, as a task may be.
        is_taken = any(pairs.name == clean.name for pairs in data.located)
        tests.append((replace(clean, name=f"clean/{clean.name}") if is_taken else clean, None))
    for pairs, own_task in tests:
        # Every layer is tested on its own task. Elsewhere, only the chosen one and layer 0 are.
        tested = [
            each
            for each in probes
            if each.key.train == own_task or each.key.layer in (0, chosen[each.key.train])
        ]
        _test(study, tested, best, Words.of(pairs), own_task)
    if is_causal:
        remark(
            f"{name} is causal, so a word's vector cannot show what follows it. Its word probes "
            "are scored on the same words as any other's, which lowers their recall on moved "
            "words. The hit rate with the next word also counts the word after an edit."
        )


def _test(
    study: Study, probes: Sequence[WordProbe], best: set[Key], words: Words, own_task: str | None
) -> None:
    log, test = study.log, words.pairs.name
    logits = dict(
        zip((each.key for each in probes), word_logits(study, probes, words), strict=True)
    )
    if unread := np.isinf(logits[probes[0].key]).sum():
        remark(
            f"{probes[0].key.encoder} does not read {unread:,} of the {len(words.rows):,} words "
            f"of {test}, which have no token, or lie past its token limit. None of them is flagged."
        )
    f1 = {key: _measure(log, replace(key, test=test), row, words) for key, row in logits.items()}
    for key in filter(best.__contains__, logits):
        _add_predictions(log, replace(key, test=test), logits[key], words)
        if key.train == own_task:
            every_row, baseline = study.prepared[LOCALIZATION][own_task]
            rows = every_row.rows_with_texts_of(words.pairs)  # Less any that are too long.
            rivals = {EDITED_CLASS: Ratio(baseline.numerator[rows], baseline.denominator[rows])}
            if key.layer and (embeddings := replace(key, layer=0)) in f1:
                rivals[LAYER_0] = f1[embeddings]
            for versus, rival in rivals.items():
                _add_change(log, replace(key, test=test, versus=versus), f1[key], rival, words)
    if not words.labels.any():
        _measure_together(log, {key: row for key, row in logits.items() if key in best}, words)


def _metrics(logits: np.ndarray, words: Words) -> dict[str, Ratio]:
    flagged, labels = logits > 0, words.labels
    return word_metrics(*map(words.counts, (flagged & labels, flagged, labels)))


def _measure(log: ResultLog, key: Key, logits: np.ndarray, words: Words) -> Ratio:
    """Record all that these words allow. Returns the F1."""
    pairs, metrics = words.pairs, _metrics(logits, words)
    normal, perturbed = pairs.labels == 0, pairs.labels == 1
    if perturbed.any():
        for name, ratio in metrics.items():
            _add_ratio(log, replace(key, metric=name), ratio, words)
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
        _add_ratio(log, replace(key, subset="words"), by_word, words)


def _measure_together(log: ResultLog, logits: dict[Key, np.ndarray], clean: Words) -> None:
    """The false alarms of `locate`, which applies the probes of all tasks."""
    for seed in dict.fromkeys(key.seed for key in logits):
        keys = [key for key in logits if key.seed == seed]
        if len(keys) > 1:
            joint = "+".join(str(key.train) for key in keys)
            key = replace(keys[0], layer=None, train=joint, train_size=None, test=clean.pairs.name)
            _add_false_alarms(log, key, np.any([logits[each] > 0 for each in keys], axis=0), clean)


def _add_ratio(log: ResultLog, key: Key, ratio: Ratio, words: Words) -> None:
    if ratio.value is None:
        log.add_undefined(key)
    elif not has_enough_groups(words.pairs.groups):
        log.add_undefined(key)
        remark(too_little_data(key, len(set(words.pairs.groups))))
    else:
        log.add(key, Sample(ratio.statistic(words.pairs.groups), len(words.pairs)))


def _add_change(log: ResultLog, key: Key, f1: Ratio, rival: Ratio, words: Words) -> None:
    key, groups = replace(key, metric="f1_change"), words.pairs.groups
    if f1.value is None or rival.value is None or not has_enough_groups(groups):
        log.add_undefined(key)
    else:
        change = difference(f1.statistic(groups), rival.statistic(groups))
        log.add(key, Sample(change, len(words.pairs), CHANGE))


def _add_predictions(log: ResultLog, key: Key, logits: np.ndarray, words: Words) -> None:
    by_word = {
        "word_starts": words.spans[:, 0],
        "word_ends": words.spans[:, 1],
        "word_labels": words.labels.astype(np.int8),
        "word_probabilities": expit(logits).astype(np.float32),
    }
    columns = {name: words.by_sentence(values) for name, values in by_word.items()}
    log.add_predictions(key, PREDICTION_FIELDS, words.pairs.columns() | columns)


ANALYSIS = Analysis(
    run,
    needs=Need.TOKEN_STATES,
    optional=Need.CLEAN | Need.TEST_SETS,
    group="locate",
    prepare=prepare,
)
