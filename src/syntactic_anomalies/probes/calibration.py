"""Temperature scaling. Tuning for accuracy can leave every probability near 0.5, or near 0 or 1."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_expit

from syntactic_anomalies.probes.probe import Criterion, Probe, Validation

# Limits on the root mean square of the logits. Smaller ones would round to a probability of 0.5.
_LEAST_SIZE, _MOST_SIZE = 0.05, 50.0
# Logits below this are rounding error, and scaling them up would turn it into answers.
_ROUNDING = 1e-5


def calibrated(probe: Probe, validation: Validation, criterion: Criterion) -> Probe:
    """The probe with its logits divided by a temperature, which changes none of its answers."""
    if criterion == "loss":  # It was tuned for its probabilities already.
        return probe
    temperature = _temperature(validation.margins.astype(np.float64))
    output = {name: probe.weights[name] / temperature for name in ("output_weight", "output_bias")}
    return Probe(probe.weights | output, probe.tuned | {"temperature": temperature})


def _temperature(margins: np.ndarray) -> float:
    size = float(np.sqrt(np.mean(margins**2)))
    if size < _ROUNDING:
        return 1.0
    # Platt's target keeps a probe that makes no mistake on validation from becoming certain.
    target = (len(margins) / 2 + 1) / (len(margins) / 2 + 2)

    def loss(new_size: float) -> float:
        scaled = margins * (new_size / size)
        return -float(np.mean(target * log_expit(scaled) + (1 - target) * log_expit(-scaled)))

    return size / float(minimize_scalar(loss, bounds=(_LEAST_SIZE, _MOST_SIZE)).x)
