"""False positives: what the probes flag among sentences that nobody perturbed."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from syntactic_anomalies.anomalies import ANOMALIES, PAPER_ANOMALIES
from syntactic_anomalies.dataset.layout import CONTENT_ONLY
from syntactic_anomalies.probing.rows import CleanSet
from syntactic_anomalies.probing.study import Fitted, Lens, Study

REORDERINGS = tuple(name for name in PAPER_ANOMALIES if ANOMALIES[name].reorders)


def run(study: Study, lenses: Sequence[Lens]) -> None:
    data = study.data
    if data.clean is None:
        study.ledger.note("The dataset has no clean sentences to count false positives on.")
        return
    tasks = {task.name: task for task in [*data.tasks, *data.content_only.values()]}
    probes = study.fit("false positives", [(lens, t) for lens in lenses for t in tasks.values()])
    for lens in lenses:
        own = {fitted.source.name: fitted for fitted in probes if fitted.lens == lens}
        flagged = {name: _rates(study, fitted, data.clean) for name, fitted in own.items()}
        if own.keys() >= set(REORDERINGS):
            votes = np.sum([flagged[name] for name in REORDERINGS], axis=0)
            _overlap(study, own[REORDERINGS[0]], votes, data.clean)


def _rates(study: Study, fitted: Fitted, clean: CleanSet) -> np.ndarray:
    reads_content_words = fitted.source.name.endswith(CONTENT_ONLY)
    rows = clean.content_words if reads_content_words else clean.rows
    has_words = rows.sentences != ""
    rows, tenses = rows[has_words], clean.tenses[has_words]
    key = fitted.key("false_positives", clean.name, metric="false_positive_rate")
    flagged = study.predict(key, fitted, rows, tense=tenses.tolist())
    study.ledger.add_mean(key, flagged, rows.groups)
    for tense in sorted(set(tenses)):
        part = tenses == tense
        study.ledger.add_mean(
            replace(key, subset=f"tense={tense}"), flagged[part], rows.groups[part]
        )
    if reads_content_words:
        # The paper does not say which form these probes were given, and the two rates differ.
        whole = fitted.probabilities(clean.rows) > 0.5
        study.ledger.add_mean(replace(key, subset="whole_sentences"), whole, clean.rows.groups)
    return flagged


def _overlap(study: Study, fitted: Fitted, votes: np.ndarray, clean: CleanSet) -> None:
    """Of the sentences that any reordering probe flags, the share that several do."""
    key = fitted.key(
        "false_positives",
        clean.name,
        train="+".join(REORDERINGS),
        train_size=None,
        subset="flagged",
    )
    groups, votes = clean.rows.groups[votes > 0], votes[votes > 0]
    study.ledger.add_mean(replace(key, metric="flagged_by_two_or_more"), votes >= 2, groups)
    study.ledger.add_mean(replace(key, metric="flagged_by_all"), votes == len(REORDERINGS), groups)
