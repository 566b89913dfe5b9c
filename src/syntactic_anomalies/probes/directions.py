"""The ways to find, at each layer and position, the direction that tells two classes apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from torch.nn.functional import normalize

from syntactic_anomalies.models.compute.batching import across_cores
from syntactic_anomalies.models.editing.swaps import Sources, Swapper
from syntactic_anomalies.probes.logreg import MAX_ITERATIONS, remarking_on_convergence

_INVERSE_PENALTIES = (1e-3, 1e-2, 1e-1, 1.0, 10.0)
"""The first is CausalGym's, and gives the direction. A weaker penalty may read the class better,
but from directions in which the states hardly vary, so that a swap along them moves little.
"""


class SiteProbes(NamedTuple):
    """Logistic regressions at each layer and position. They are positive for a second half."""

    directions: torch.Tensor
    weights: torch.Tensor
    """Those of the penalty that was best on validation."""
    biases: torch.Tensor

    def outcomes(self, sources: Sources) -> np.ndarray:
        """[items, layers, positions]: the share of an item's two halves that it gets right."""
        logits = (sources.of_halves.double() * self.weights).sum(-1) + self.biases
        return _outcomes(logits.numpy())


@dataclass
class Training:
    """What a direction may be learned from. Every first half is of one class."""

    swapper: Swapper
    train: Sources
    validation: Sources

    @cached_property
    def probes(self) -> SiteProbes:
        train, validation = (each.of_halves.numpy() for each in (self.train, self.validation))
        shape = train.shape[2:4]

        def fit(site: tuple[int, ...]) -> np.ndarray:
            layer, position = site
            return _fit_probes(train[:, :, layer, position], validation[:, :, layer, position])

        def fit_share(sites: Sequence[tuple[int, ...]]) -> list[np.ndarray]:
            with across_cores(fit, sites) as fits:
                return list(fits)

        with remarking_on_convergence():
            fits = self.swapper.processes.map(fit_share, list(product(*map(range, shape))))
        found = torch.tensor(np.array(fits)).view(*shape, 2, -1)
        return SiteProbes(found[..., 0, :-1], found[..., 1, :-1], found[..., 1, -1])


Finder = Callable[[Training], torch.Tensor]
"""Gives [layers, positions, width] unit vectors, or zeros where the classes do not differ."""


def mean_difference(training: Training) -> torch.Tensor:
    states = training.train.of_halves
    return normalize((states[:, 1] - states[:, 0]).mean(dim=0), dim=-1)


def probe_weights(training: Training) -> torch.Tensor:
    return normalize(training.probes.directions, dim=-1).float()


def random_directions(training: Training, seed: int = 0) -> torch.Tensor:
    """A layer's do not depend on which other layers are studied."""
    shape = training.train.states.shape[2:]
    drawn = [np.random.default_rng([seed, n]).normal(size=shape) for n in training.swapper.layers]
    return normalize(torch.tensor(np.array(drawn), dtype=torch.float32), dim=-1)


def _fit_probes(train: np.ndarray, validation: np.ndarray) -> np.ndarray:
    """From [items, 2, width] states: the first penalty's probe, and the best one on validation.

    Each is its weights and then its bias. The states are not scaled, since a swap moves them along
    the weights as they are.
    """
    centre = train.mean(axis=(0, 1), dtype=np.float64)
    vectors, labels = (train - centre).reshape(-1, len(centre)), np.tile([0, 1], len(train))
    model, fits, accuracies = LogisticRegression(max_iter=MAX_ITERATIONS, warm_start=True), [], []
    for inverse_penalty in _INVERSE_PENALTIES:
        model.set_params(C=inverse_penalty).fit(vectors, labels)
        weights, bias = model.coef_[0], model.intercept_[0] - model.coef_[0] @ centre
        fits.append(np.append(weights, bias))
        accuracies.append(_outcomes(validation @ weights + bias).mean())
        if accuracies[-1] == 1:
            break
    return np.array([fits[0], fits[np.argmax(accuracies)]])


def _outcomes(logits: np.ndarray) -> np.ndarray:
    """The second axis holds the two halves. A logit of zero counts half."""
    return (np.sign(logits[:, 1]) - np.sign(logits[:, 0]) + 2) / 4
