"""Clean sentences set aside for a general probe's threshold, and the rates at that threshold."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from syntactic_anomalies.analyses.study import Study
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import identity
from syntactic_anomalies.pairs.grouping import normal_halves
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import CALIBRATED, FALSE_POSITIVE_RATE, Key
from syntactic_anomalies.scoring.thresholds import DEFAULT_RATE, threshold_for


@dataclass(frozen=True)
class CleanHalves:
    """One half of the clean sentences sets thresholds, and they are tested on the other.

    The halves are drawn at random. To keep only the sentences that are in no test pair would leave
    those that no rule applies to, and their rate of false alarms is not that of the corpus.
    """

    sentences: Pairs
    sets_threshold: np.ndarray
    """Rows of `sentences`. Near-duplicates are not independent, so only one of them is here."""
    held_out: np.ndarray

    @classmethod
    def of(cls, study: Study) -> "CleanHalves | None":
        data = study.data
        if data.clean is None:
            return None
        clean = data.clean.sentences  # It is named after its file, as a task may be.
        if clean.name in {
            each.name for each in (*data.tasks, *data.test_sets, *data.external_tests)
        }:
            clean = replace(clean, name=f"clean/{clean.name}")
        cut = study.model.encoder.cut_inputs(clean.sentences.tolist())
        groups = sorted(set(clean.groups.tolist()), key=lambda group: digest("threshold", group))
        is_aside = np.isin(clean.groups, groups[: (len(groups) + 1) // 2])
        if not data.clean.is_fair_sample:
            is_aside[:] = False
            remark(
                "The general probes have no threshold, as the clean text lost over a tenth of its "
                "sentences to training, and the rest is no fair sample of it. Give other text as "
                "--clean, to `probe` or later to `score` and `locate`."
            )
        is_whole = np.array([text not in cut for text in clean.sentences], bool)
        aside = np.flatnonzero(is_aside & is_whole)
        firsts = np.unique(clean.groups[aside], return_index=True)[1]
        return cls(clean, aside[np.sort(firsts)], np.flatnonzero(~is_aside & is_whole))

    def measure(
        self,
        log: ResultLog,
        key: Key,
        clean_scores: np.ndarray,
        tests: Iterable[tuple[Pairs, np.ndarray]],
    ) -> None:
        """Record what is flagged at the default rate of false alarms.

        `clean_scores` are those of all `sentences`, and each test comes with its sentences' scores.
        A sentence that would get no probability has NaN.
        """
        if not (threshold := threshold_for(DEFAULT_RATE, clean_scores[self.sets_threshold])):
            return
        aside = set(map(identity, self.sentences.sentences[self.sets_threshold]))
        held_out = self.sentences[self.held_out], clean_scores[self.held_out]
        for pairs, scores in (*tests, held_out):
            is_new = np.array([identity(text) not in aside for text in normal_halves(pairs)], bool)
            for label, metric in enumerate((FALSE_POSITIVE_RATE, "detection_rate")):
                if (rows := is_new & ~np.isnan(scores) & (pairs.labels == label)).any():
                    own = replace(key, test=pairs.name, subset=CALIBRATED, metric=metric)
                    log.add_mean(own, scores[rows] > threshold.value, pairs.groups[rows])
