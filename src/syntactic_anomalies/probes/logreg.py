"""Logistic regression, with its penalty chosen on validation."""

from collections.abc import Iterable, Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression

from syntactic_anomalies.probes.probe import (
    Criterion,
    Job,
    Probe,
    Validation,
    calibrated,
    load_standardized,
)

INVERSE_PENALTIES = (1e-4, 1e-3, 1e-2, 1e-1, 1.0, 10.0)
MAX_ITERATIONS = 2000

Fit = tuple[np.ndarray, np.ndarray, Validation]
"""The weights and the bias at one penalty, and how they do on validation."""


def fit_logreg(job: Job) -> Probe:
    train, validation, scaling = load_standardized(job)
    model = LogisticRegression(max_iter=MAX_ITERATIONS, warm_start=True)

    def fits() -> Iterator[Fit]:
        for inverse_penalty in INVERSE_PENALTIES:
            model.set_params(C=inverse_penalty).fit(*train)
            found = Validation.of(model.decision_function(validation.vectors), validation.labels)
            yield model.coef_[0], model.intercept_, found

    return best_probe(fits(), scaling, job.criterion)


def best_probe(fits: Iterable[Fit], scaling: dict[str, np.ndarray], criterion: Criterion) -> Probe:
    """`fits` has one for each of the penalties."""
    best: Validation | None = None
    for inverse_penalty, (weights, bias, found) in zip(INVERSE_PENALTIES, fits, strict=True):
        if found.beats(best, criterion):
            best = found
            output = {
                "output_weight": np.array(weights, np.float32),
                "output_bias": np.array(bias, np.float32),
            }
            tuned = {"C": inverse_penalty, "validation_accuracy": found.accuracy}
    assert best is not None
    return calibrated(Probe(scaling | output, tuned), best, criterion)
