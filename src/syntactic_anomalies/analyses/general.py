"""Is there one signal that a sentence is broken? One probe on all the tasks together."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

import numpy as np

from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.calibration import CleanHalves
from syntactic_anomalies.analyses.mixing import pooled
from syntactic_anomalies.analyses.study import FittedProbe, ProbeSpec, Study
from syntactic_anomalies.models.encoders.protocol import View
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.probes.probe import Criterion
from syntactic_anomalies.results.manifest import Claim
from syntactic_anomalies.results.measurements import FALSE_POSITIVE_RATE, GENERAL

# About the size of one of the paper's tasks. More rows would take gigabytes for each fit.
_MOST_ROWS = 80_000


def run(study: Study, specs: Sequence[ProbeSpec]) -> None:
    data, clean = study.data, CleanHalves.of(study)
    source = pooled(data.tasks, _MOST_ROWS)
    # Accuracy barely tells penalties apart, and under a weak one the probe learns each anomaly's
    # own cues. The loss asks for a stronger one. With one task, it is that task's own probe.
    criterion: Criterion = "loss" if len(data.tasks) > 1 else "accuracy"
    probes = study.fit("all anomalies", [(spec, source) for spec in specs], criterion)
    chosen = _at_best_view(study, probes)
    study.about[GENERAL] = View(chosen[0].spec.layer, chosen[0].spec.pooling)._asdict()
    tests = [*(task.test for task in data.tasks), *data.test_sets, *data.external_tests]
    for fitted in chosen:
        key, probe = fitted.key(GENERAL, source.name), fitted.probe
        for pairs in tests:
            # It learned from balanced rows, so its accuracy on others would reflect their labels.
            study.test(replace(key, test=pairs.name), fitted, pairs.without_surplus())
        if clean:
            logits = fitted.scores(clean.sentences).logits
            probe = probe.with_clean_logits(logits[clean.sets_threshold])
            clean.measure(study.log, key, logits, [_judged(study, fitted, t) for t in tests])
            _test_on_clean(study, fitted, clean)
        study.save(key, probe)


def _at_best_view(study: Study, probes: Sequence[FittedProbe]) -> list[FittedProbe]:
    """Each seed's probe, at the view with the best mean accuracy on validation."""
    by_view: dict[View, list[FittedProbe]] = {}
    for fitted in probes:
        by_view.setdefault(View(fitted.spec.layer, fitted.spec.pooling), []).append(fitted)
    for fitted in probes if len(by_view) > 1 else ():
        study.validate(fitted.key(GENERAL, fitted.source.name), fitted)
    return max(
        by_view.values(), key=lambda own: fmean(f.probe.tuned["validation_accuracy"] for f in own)
    )


def _judged(study: Study, fitted: FittedProbe, pairs: Pairs) -> tuple[Pairs, np.ndarray]:
    """With the logit of each sentence that `score` would judge, as the model reads all of it."""
    cut = study.model.encoder.cut_inputs(pairs.sentences.tolist())
    is_cut = [text in cut for text in pairs.sentences]
    return pairs, np.where(is_cut, np.nan, fitted.scores(pairs).logits)


def _test_on_clean(study: Study, fitted: FittedProbe, clean: CleanHalves) -> None:
    if rows := clean.sentences[clean.held_out]:
        key = fitted.key(GENERAL, rows.name, metric=FALSE_POSITIVE_RATE)
        study.log.add_mean(key, study.predict(key, fitted, rows).probabilities > 0.5, rows.groups)


ANALYSIS = Analysis(
    run,
    needs=Need.EVERY_LAYER,
    optional=Need.CLEAN | Need.EXTERNAL | Need.TEST_SETS,
    group="default",
    claims=[Claim(analysis=GENERAL, metric="accuracy", against="half")],
)
