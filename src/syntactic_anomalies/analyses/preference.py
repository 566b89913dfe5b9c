"""Does the model itself prefer the normal half? Its language-model head, beside its probes."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.core.garbage import collection_paused
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.likelihood.scorer import Scorer
from syntactic_anomalies.models.likelihood.scores import TokenScores, by_word, totals
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.log import GROUPED_PAIRS, ResultLog
from syntactic_anomalies.results.manifest import Claim
from syntactic_anomalies.results.measurements import CHANCE, HEAD, Key
from syntactic_anomalies.results.samples import RATE, Null, Sample
from syntactic_anomalies.scoring.detection import pair_outcomes
from syntactic_anomalies.scoring.estimators import area_under_curve
from syntactic_anomalies.scoring.intervals import has_enough_groups

PREFERENCE_CLAIM = Claim(analysis="preference", metric="pair_accuracy", against="half")
NORMALIZATIONS: dict[str, Callable[[TokenScores], int] | None] = {
    "none": None,
    "token": lambda scores: max(len(scores.spans) - scores.skips_first, 1),
    "byte": lambda scores: len(scores.text.encode()),
}
"""What a sentence's log-probability is divided by. Its context does not count."""


def run(study: Study, specs: Sequence[ProbeSpec]) -> None:
    model, data = study.model.scorer, study.data
    tests = [*(task.test for task in data.tasks), *data.test_sets]
    by_head = record_preference(study.log, Key(analysis="preference"), model, tests)
    study.about["preference"] = model.details
    for fitted in study.detectors(specs):
        test = fitted.source.test
        head, groups = by_head[test.name], test.groups[test.halves[0]]
        probe = pair_outcomes(fitted.scores(test).logits, *test.halves)
        key = fitted.key("preference", test.name, versus=HEAD)
        study.log.add_change(replace(key, metric="pair_accuracy_change"), probe - head, groups)
        for metric, right, wrong in (("probe_only", probe, head), ("head_only", head, probe)):
            only = (right == 1) & (wrong < 1)
            study.log.add_mean(replace(key, metric=f"{metric}_rate"), only, groups)


def record_preference(
    log: ResultLog, key: Key, model: Scorer, tests: Sequence[Pairs], normalize: str = "none"
) -> dict[str, np.ndarray]:
    """Record each sentence's scores, and each test's metrics. Returns the outcome of each pair."""
    sentences = [sentence for test in tests for sentence in test.sentences]
    contexts = [context for test in tests for context in test.context_of_each]
    scores = iter(model.score(sentences, contexts))  # One call, so that the batches are full.
    outcomes = {}
    with collection_paused():
        for test in tests:
            place = replace(key, encoder=key.encoder or model.name, test=test.name)
            compared, columns = _columns(list(islice(scores, len(test))), normalize)
            log.add_predictions(place, ("analysis", "encoder", "test"), test.columns() | columns)
            outcomes[test.name] = _measure(log, place, -compared, test)
    return outcomes


def _columns(scores: Sequence[TokenScores], normalize: str) -> tuple[np.ndarray, dict[str, Any]]:
    """What the sentences are compared by, and their columns of predictions.parquet."""
    compared = totals(scores)
    columns: dict[str, Any] = {"log_prob": compared}
    if scores[0].spans:
        columns["words"], columns["word_log_probs"] = by_word(scores)
    if length := NORMALIZATIONS[normalize]:
        columns["score"] = compared = compared / np.array(list(map(length, scores)))
    return compared, columns


def _measure(log: ResultLog, key: Key, surprisals: np.ndarray, test: Pairs) -> np.ndarray:
    outcomes, groups = pair_outcomes(surprisals, *test.halves), test.groups[test.halves[0]]
    ranked, unpaired = replace(key, metric="pair_accuracy"), replace(key, metric="auc")
    area = area_under_curve(surprisals, test.labels, test.groups)
    log.add_figure(ranked, outcomes, groups, null=Null(CHANCE, 0.5), bounds=RATE)
    if has_enough_groups(groups):
        log.add(unpaired, Sample(area, len(test)))
    else:
        log.add_without_interval(unpaired, area.value, n=len(test), items=GROUPED_PAIRS)
    if ties := int((outcomes == 0.5).sum()):
        remark(
            f"{key.encoder} gives both halves the same score in {ties:,} of the "
            f"{len(outcomes):,} pairs of {test.name}. Each counts half."
        )
    return outcomes


ANALYSIS = Analysis(
    run, needs=Need.OWN_HEAD | Need.BOTH_HALVES, group="preference", claims=[PREFERENCE_CLAIM]
)
