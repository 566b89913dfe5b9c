"""Logistic regression, with its penalty chosen on validation."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from syntactic_anomalies.probes.calibration import calibrated
from syntactic_anomalies.probes.probe import Job, Probe, Validation, load_standardized

INVERSE_PENALTIES = (1e-4, 1e-3, 1e-2, 1e-1, 1.0, 10.0)


def fit_logreg(job: Job) -> Probe:
    train, validation, scaling = load_standardized(job)
    model = LogisticRegression(max_iter=2000, warm_start=True)
    best: Validation | None = None
    for inverse_penalty in INVERSE_PENALTIES:
        model.set_params(C=inverse_penalty).fit(*train)
        found = Validation.of(model.decision_function(validation.vectors), validation.labels)
        if found.beats(best, job.criterion):
            best = found
            output = {
                "output_weight": np.array(model.coef_[0], np.float32),
                "output_bias": np.array(model.intercept_, np.float32),
            }
            tuned = {"C": inverse_penalty, "validation_accuracy": found.accuracy}
    assert best is not None
    return calibrated(Probe(scaling | output, tuned), best, job.criterion)
