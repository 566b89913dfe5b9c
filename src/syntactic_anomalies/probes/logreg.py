"""Logistic regression, with its penalty chosen on validation.

scikit-learn takes a second to load, so it is imported only where it is used.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.probes.probe import Candidate, Job, Probe, Validation, load_standardized

INVERSE_PENALTIES = (1e-4, 1e-3, 1e-2, 1e-1, 1.0, 10.0)
MAX_ITERATIONS = 2000


def train_logreg(job: Job) -> list[Candidate]:
    """One for each penalty."""
    from sklearn.linear_model import LogisticRegression

    train, validation, scaling = load_standardized(job)
    model, candidates = LogisticRegression(max_iter=MAX_ITERATIONS, warm_start=True), []
    for inverse_penalty in INVERSE_PENALTIES:
        model.set_params(C=inverse_penalty).fit(*train)
        probe = linear_probe(model.coef_[0], model.intercept_, scaling, inverse_penalty)
        found = Validation.of(model.decision_function(validation.vectors), validation.labels)
        candidates.append(Candidate(probe, found))
    return candidates


@contextmanager
def remarking_on_convergence() -> Iterator[None]:
    """scikit-learn warns for each fit, from the thread that ran it."""
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ConvergenceWarning)
        yield
    for warning in caught:
        if warning.category is ConvergenceWarning:
            remark("Some logistic regressions stopped before they had converged.")
        else:
            warnings.showwarning(
                warning.message, warning.category, warning.filename, warning.lineno
            )


def linear_probe(
    weights: np.ndarray, bias: np.ndarray, scaling: dict[str, np.ndarray], inverse_penalty: float
) -> Probe:
    output = {"output_weight": weights.astype(np.float32), "output_bias": bias.astype(np.float32)}
    return Probe(scaling | output, {"C": inverse_penalty})
