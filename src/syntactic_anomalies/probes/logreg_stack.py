"""Many logistic regressions fitted at once on a device, by L-BFGS.

The loss, the memory and the rule for stopping are scikit-learn's. With a weak penalty it stops well
short of the minimum, so a solver that went further would give other answers.
"""

import warnings
from collections import deque
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.linalg import vecdot
from torch.nn.functional import softplus

from syntactic_anomalies.probes.logreg import INVERSE_PENALTIES, MAX_ITERATIONS, linear_probe
from syntactic_anomalies.probes.probe import Candidate, Job, Probe, Validation, best_of
from syntactic_anomalies.probes.stack import StackData

_MEMORY = 10
_GRADIENT_TOLERANCE = 1e-4
# The Wolfe conditions on a step: how far the loss must fall, and how far its slope must flatten.
_DECREASE, _FLATTENING = 1e-3, 0.9
_MOST_TRIES = 20


def fit_logregs(jobs: Sequence[Job], device: torch.device) -> list[Probe]:
    """Fit jobs of one width. Their numbers of rows may differ."""
    data = StackData(jobs, device, torch.float32)
    problems = _Problems(data)
    # The last column is the bias. Each penalty starts from the weights of the one before.
    weights = torch.zeros(len(jobs), jobs[0].shape[2] + 1, dtype=torch.float64, device=device)
    fits: list[list[Candidate]] = [[] for _ in jobs]
    for inverse_penalty in INVERSE_PENALTIES:
        weights = problems.solve(weights, inverse_penalty)
        logits = _logits(data.validation_vectors, weights).cpu().numpy()
        for index, row in enumerate(weights.cpu().numpy()):
            labels = data.validation_labels[index]
            probe = linear_probe(row[:-1], row[-1:], data.scalings[index], inverse_penalty)
            fits[index].append(
                Candidate(probe, Validation.of(logits[index, : len(labels)], labels))
            )
    return [best_of(own, job.criterion) for own, job in zip(fits, jobs, strict=True)]


class _Problems:
    """The jobs lie along the first axis. Only the two large products are in float32."""

    def __init__(self, data: StackData) -> None:
        self._vectors, self._labels = data.vectors, data.labels.double()
        device, (_, rows, width) = data.vectors.device, data.vectors.shape
        self._sizes = torch.tensor([[job.shape[0]] for job in data.jobs], device=device).double()
        # Each row's share of its job's mean loss. Padding has none.
        self._shares = (torch.arange(rows, device=device) < self._sizes) / self._sizes
        self._is_penalised = torch.arange(width + 1, device=device) < width

    def solve(self, weights: Tensor, inverse_penalty: float) -> Tensor:
        """A job that has converged stays where it is, so none depends on the others."""
        penalty = self._is_penalised / (inverse_penalty * self._sizes)
        logits = _logits(self._vectors, weights)
        gradient = self._gradient(logits, penalty * weights)
        history: deque[tuple[Tensor, Tensor, Tensor]] = deque(maxlen=_MEMORY)
        for _ in range(MAX_ITERATIONS):
            is_open = gradient.abs().amax(dim=1, keepdim=True) > _GRADIENT_TOLERANCE
            if not is_open.any():
                return weights
            direction = _direction(gradient, history) * is_open
            change = _logits(self._vectors, direction)
            length = self._step_length(weights, logits, direction, change, penalty)
            weights, logits = weights + length * direction, logits + length * change
            before, gradient = gradient, self._gradient(logits, penalty * weights)
            step, turn = length * direction, gradient - before
            history.append((step, turn, _ratio(1.0, _dot(step, turn))))
        from sklearn.exceptions import ConvergenceWarning

        warnings.warn("L-BFGS reached its limit of iterations.", ConvergenceWarning, stacklevel=2)
        return weights

    def _gradient(self, logits: Tensor, of_penalty: Tensor) -> Tensor:
        errors = (logits.sigmoid() - self._labels) * self._shares
        of_weights = torch.bmm(errors.float()[:, None], self._vectors)[:, 0]
        return torch.cat([of_weights, errors.sum(dim=1, keepdim=True)], dim=1) + of_penalty

    def _step_length(
        self, weights: Tensor, logits: Tensor, direction: Tensor, change: Tensor, penalty: Tensor
    ) -> Tensor:
        """1 as a rule. Logits change linearly along a line, so a try needs no large product."""
        linear, square = (_dot(penalty * direction, other) for other in (weights, direction))

        def loss_and_slope(length: Tensor) -> tuple[Tensor, Tensor]:
            moved = logits + length * change
            loss = _dot(softplus(moved) - self._labels * moved, self._shares)
            slope = _dot((moved.sigmoid() - self._labels) * change, self._shares)
            return loss + length * (linear + length * square / 2), slope + linear + length * square

        start, first_slope = loss_and_slope(torch.zeros_like(linear))
        length = torch.ones_like(linear)
        for _ in range(_MOST_TRIES):
            loss, slope = loss_and_slope(length)
            is_good = (loss <= start + _DECREASE * length * first_slope) & (
                slope.abs() <= _FLATTENING * first_slope.abs()
            )
            if is_good.all():
                break
            # Where the slope would be zero, if it grew evenly from the start.
            factor = _ratio(-first_slope, slope - first_slope).clamp(0.1, 5)
            length = torch.where(is_good, length, length * factor)
        return length


def _direction(gradient: Tensor, history: Sequence[tuple[Tensor, Tensor, Tensor]]) -> Tensor:
    """The two-loop recursion over earlier steps and the turns of the gradient that they caused."""
    if not history:
        return -gradient * _ratio(1.0, gradient.norm(dim=1, keepdim=True))
    direction, factors = -gradient, []
    for step, turn, inverse in reversed(history):
        factors.append(inverse * _dot(step, direction))
        direction = direction.addcmul(factors[-1], turn, value=-1)
    _, turn, inverse = history[-1]
    direction = direction * _ratio(1.0, inverse * _dot(turn, turn))
    for (step, turn, inverse), factor in zip(history, reversed(factors), strict=True):
        direction = direction.addcmul(factor - inverse * _dot(turn, direction), step)
    return direction


def _logits(vectors: Tensor, weights: Tensor) -> Tensor:
    return torch.bmm(weights[:, None, :-1].float(), vectors.mT)[:, 0] + weights[:, -1:]


def _dot(left: Tensor, right: Tensor) -> Tensor:
    return vecdot(left, right)[:, None]


def _ratio(above: Tensor | float, below: Tensor) -> Tensor:
    """0 for a job that no longer moves."""
    return torch.where(below > 0, above / below, 0.0)
