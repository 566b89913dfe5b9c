"""False positives: what the probes flag among sentences that nobody perturbed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.study import FittedProbe, ProbeSpec, Study
from syntactic_anomalies.anomalies import ANOMALIES, PAPER_ANOMALIES
from syntactic_anomalies.pairs.layout import CONTENT_ONLY
from syntactic_anomalies.pairs.pairs import CleanSet
from syntactic_anomalies.results.measurements import FALSE_POSITIVE_RATE

REORDERINGS = tuple(name for name in PAPER_ANOMALIES if ANOMALIES[name].reorders)


def run(study: Study, specs: Sequence[ProbeSpec]) -> None:
    data = study.data
    assert data.clean is not None
    tasks = {task.name: task for task in data.tasks_and_content_only}
    probes = study.fit("false positives", [(spec, t) for spec in specs for t in tasks.values()])
    for spec in specs:
        own = {fitted.source.name: fitted for fitted in probes if fitted.spec == spec}
        flagged = {name: _rates(study, fitted, data.clean) for name, fitted in own.items()}
        if own.keys() >= set(REORDERINGS):
            votes = np.sum([flagged[name] for name in REORDERINGS], axis=0)
            _overlap(study, own[REORDERINGS[0]], votes, data.clean)


def _rates(study: Study, fitted: FittedProbe, clean: CleanSet) -> np.ndarray:
    reads_content_words = fitted.source.name.endswith(CONTENT_ONLY)
    rows = clean.content_words if reads_content_words else clean.sentences
    has_words = rows.sentences != ""
    rows, tenses = rows[has_words], clean.tenses[has_words]
    key = fitted.key("false_positives", clean.sentences.name, metric=FALSE_POSITIVE_RATE)
    flagged = study.predict(key, fitted, rows, tense=tenses.tolist()).probabilities > 0.5
    study.log.add_mean(key, flagged, rows.groups)
    for tense in sorted(set(tenses)):
        part = tenses == tense
        study.log.add_mean(replace(key, subset=f"tense={tense}"), flagged[part], rows.groups[part])
    if reads_content_words:
        # The paper does not say which form these probes were given, and the two rates differ.
        whole = fitted.probabilities(clean.sentences) > 0.5
        study.log.add_mean(replace(key, subset="whole_sentences"), whole, clean.sentences.groups)
    return flagged


def _overlap(study: Study, fitted: FittedProbe, votes: np.ndarray, clean: CleanSet) -> None:
    """Of the sentences that any reordering probe flags, the share that several do."""
    key = fitted.key(
        "false_positives",
        clean.sentences.name,
        train="+".join(REORDERINGS),
        train_size=None,
        subset="flagged",
    )
    groups, votes = clean.sentences.groups[votes > 0], votes[votes > 0]
    study.log.add_mean(replace(key, metric="flagged_by_two_or_more"), votes >= 2, groups)
    study.log.add_mean(replace(key, metric="flagged_by_all"), votes == len(REORDERINGS), groups)


ANALYSIS = Analysis(
    run, needs=Need.VECTORS | Need.CLEAN, optional=Need.CONTENT_WORDS, group="default"
)
