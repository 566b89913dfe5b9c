"""A trained probe as plain arrays: its training data, its calibration and its file."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import safetensors.numpy
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_expit

from syntactic_anomalies.core.errors import InputError, first_line

Criterion = Literal["accuracy", "loss"]

_PREDICTION_ROWS = 4096
_LOGIT_DECIMALS = 6
# A smaller fall in validation loss is no reason to go on training.
_LOSS_TOLERANCE = 1e-3


class Examples(NamedTuple):
    vectors: np.ndarray
    labels: np.ndarray


@dataclass(frozen=True)
class Job:
    """One probe to fit. It never sees test data, and loads its vectors only when its turn comes."""

    load: Callable[[], tuple[Examples, Examples]]
    """Returns new arrays of training and validation examples."""
    shape: tuple[int, int, int]
    """Training rows, validation rows and width."""
    seed: int = 0
    criterion: Criterion = "accuracy"


class Scores(NamedTuple):
    probabilities: np.ndarray
    """P(perturbed) for each row."""
    logits: np.ndarray
    """For ranking rows. Probabilities near 1 round to one value, and would tie."""


class Validation(NamedTuple):
    accuracy: float
    loss: float
    margins: np.ndarray
    """Each row's logit of its true label."""

    @classmethod
    def of(cls, logits: np.ndarray, labels: np.ndarray) -> "Validation":
        margins = np.where(labels == 1, logits, -logits)
        accuracy, loss = ((logits > 0) == labels).mean(), np.logaddexp(0, -margins).mean()
        return cls(float(accuracy), float(loss), margins)

    def beats(self, other: "Validation", criterion: Criterion) -> bool:
        if criterion == "accuracy" and self.accuracy != other.accuracy:
            return self.accuracy > other.accuracy
        return self.loss < other.loss - _LOSS_TOLERANCE


@dataclass(frozen=True)
class Probe:
    weights: dict[str, np.ndarray]
    """`mean`, `scale`, `output_weight`, `output_bias`, and in an MLP `hidden_weight`, `_bias`.

    A general probe also has `clean_logits`, if its run had clean sentences.
    """
    tuned: dict[str, float]
    """What validation chose, and the `validation_accuracy` that it gave."""

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        return self.scores(vectors).probabilities

    def logits(self, vectors: np.ndarray) -> np.ndarray:
        return self.scores(vectors).logits

    def with_threshold(self, logit: float) -> "Probe":
        """The same probe, shifted so that this logit gives a probability of 0.5."""
        bias = (self.weights["output_bias"] - logit).astype(np.float32)
        return Probe(self.weights | {"output_bias": bias}, self.tuned | {"threshold": logit})

    def with_clean_logits(self, logits: np.ndarray) -> "Probe":
        """The same probe, with its logit for each of the clean sentences that set thresholds."""
        return Probe(self.weights | {"clean_logits": logits.astype(np.float32)}, self.tuned)

    def scores(self, vectors: np.ndarray) -> Scores:
        """float64 makes equal rows round to equal answers."""
        logits, weights = np.empty(len(vectors)), self.weights
        for start in range(0, len(vectors), _PREDICTION_ROWS):
            rows = slice(start, start + _PREDICTION_ROWS)
            hidden = (vectors[rows].astype(np.float64) - weights["mean"]) / weights["scale"]
            if "hidden_weight" in weights:
                hidden = np.tanh(hidden @ weights["hidden_weight"] + weights["hidden_bias"])
            logits[rows] = hidden @ weights["output_weight"] + weights["output_bias"]
        return Scores(expit(logits).astype(np.float32), logits.round(_LOGIT_DECIMALS))


class Candidate(NamedTuple):
    """A probe from one learning rate or penalty, and how it does on validation."""

    probe: Probe
    validation: Validation


def best_of(candidates: Iterable[Candidate], criterion: Criterion) -> Probe:
    """The one that does best on validation, calibrated. Of those that tie, the first."""
    best, *rivals = candidates
    for rival in rivals:
        if rival.validation.beats(best.validation, criterion):
            best = rival
    tuned = best.probe.tuned | {"validation_accuracy": best.validation.accuracy}
    return _calibrated(Probe(best.probe.weights, tuned), best.validation, criterion)


def load_standardized(job: Job) -> tuple[Examples, Examples, dict[str, np.ndarray]]:
    """A job's examples scaled by the training rows, with the `mean` and `scale` used."""
    train, validation = job.load()
    mean = train.vectors.mean(axis=0, dtype=np.float64).astype(np.float32)
    for examples in (train, validation):
        np.subtract(examples.vectors, mean, out=examples.vectors)
    squares = np.einsum("ij,ij->j", train.vectors, train.vectors, dtype=np.float64)
    scale = np.sqrt(squares / len(train.vectors)).astype(np.float32)
    scale[scale <= 1e-6 * np.abs(mean)] = 1  # Constant but for rounding.
    for examples in (train, validation):
        np.divide(examples.vectors, scale, out=examples.vectors)
    return train, validation, {"mean": mean, "scale": scale}


# Limits on the root mean square of the logits. Smaller ones would round to a probability of 0.5.
_LEAST_SIZE, _MOST_SIZE = 0.05, 50.0
# Logits below this are rounding error, and scaling them up would turn it into answers.
_ROUNDING = 1e-5


def _calibrated(probe: Probe, validation: Validation, criterion: Criterion) -> Probe:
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


def probe_bytes(probe: Probe) -> bytes:
    return safetensors.numpy.save(probe.weights)


def load_probe(folder: Path, entry: dict[str, Any]) -> Probe:
    """`entry` is one of the `probes` in run.json."""
    path = folder / entry["path"]
    try:
        return Probe(safetensors.numpy.load(path.read_bytes()), entry["tuned"])
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"The probe {path} is missing or damaged: {first_line(error)}") from error
