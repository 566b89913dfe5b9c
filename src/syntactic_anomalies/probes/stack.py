"""Many one-hidden-layer MLPs trained as one model, with Adam.

A probe's result does not depend on the others in its stack, since its random numbers come from
its own seed.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.optim.adam import adam

from syntactic_anomalies.models.compute.devices import product_dtype
from syntactic_anomalies.probes.probe import Job, Validation, load_standardized

HIDDEN = 512
DROPOUT = 0.25
BATCH = 64

_NAMES = ("hidden_weight", "hidden_bias", "output_weight", "output_bias")
_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.0}
_ADAM |= {"fused": True, "amsgrad": False, "maximize": False}


class Member(NamedTuple):
    job: int
    learning_rate: float


class StackData:
    """The standardised examples of jobs of one width, on the device. Zeros pad the shorter jobs."""

    def __init__(self, jobs: Sequence[Job], device: torch.device, dtype: torch.dtype) -> None:
        self.jobs = jobs
        rows, validation_rows, width = np.max([job.shape for job in jobs], axis=0).tolist()
        like: dict[str, Any] = {"device": device, "dtype": dtype}
        self.vectors = torch.zeros(len(jobs), rows, width, **like)
        self.validation_vectors = torch.zeros(len(jobs), validation_rows, width, **like)
        self.labels = torch.zeros(len(jobs), rows, device=device)
        self.validation_labels, self.scalings = [], []
        for index, job in enumerate(jobs):
            train, validation, scaling = load_standardized(job)
            self.vectors[index, : job.shape[0]] = torch.from_numpy(train.vectors)
            self.labels[index, : job.shape[0]] = torch.from_numpy(train.labels)
            self.validation_vectors[index, : job.shape[1]] = torch.from_numpy(validation.vectors)
            self.validation_labels.append(validation.labels)
            self.scalings.append(scaling)


class Stack:
    """The members still training, along the first axis of every tensor, by learning rate."""

    def __init__(self, data: StackData, members: list[Member]) -> None:
        self.data, self.members = data, members
        jobs, device = data.jobs, data.vectors.device
        self._device, self._dtype = device, data.vectors.dtype
        self._wide = product_dtype(self._dtype, device)
        seeds = list(dict.fromkeys(job.seed for job in jobs))
        self._generators = [torch.Generator(device).manual_seed(seed) for seed in seeds]
        self._job = torch.tensor([member.job for member in members], device=device)
        self._seed = torch.tensor([seeds.index(jobs[m.job].seed) for m in members], device=device)
        width = jobs[0].shape[2]
        # PyTorch's own initialisation for a linear layer.
        shapes = [((width, HIDDEN), width), ((1, HIDDEN), width), ((1, HIDDEN), HIDDEN)]
        self.weights = [
            (2 * self._uniform(*shape)[self._seed] - 1) / fan_in**0.5
            for shape, fan_in in [*shapes, ((1, 1), HIDDEN)]
        ]
        self._moments = [[torch.zeros_like(weight) for weight in self.weights] for _ in range(2)]
        self._steps = {
            member.learning_rate: [torch.zeros((), device=device) for _ in _NAMES]
            for member in members
        }
        self._allocate()

    def train_epoch(self) -> None:
        orders = self._uniform(self.data.vectors.shape[1]).argsort(dim=1)[self._seed]
        orders += self._job[:, None] * orders.shape[1]
        vectors, labels = self.data.vectors.flatten(0, 1), self.data.labels.flatten()
        for rows in orders.split(BATCH, dim=1):
            batch = torch.nn.functional.embedding(rows, vectors)
            self.compute_gradients(batch, labels[rows], self._dropout_mask(rows.shape[1]))
            for rate, (weights, gradients, means, squares) in self._by_rate:
                steps = self._steps[rate]
                adam(weights, gradients, means, squares, [], steps, lr=rate, **_ADAM)

    def compute_gradients(
        self, vectors: torch.Tensor, labels: torch.Tensor, mask: torch.Tensor
    ) -> None:
        """Gradients of the mean cross-entropy, by hand, as autograd allocates at every step."""
        output_weight = self.weights[2]
        activations = self._activations(vectors)
        dropped = activations * mask
        errors = self._logits(dropped).sigmoid_().sub_(labels[:, None]).div_(labels.shape[1])
        torch.bmm(errors, dropped, out=self.gradients[2])
        torch.sum(errors, dim=2, keepdim=True, out=self.gradients[3])
        # Through dropout and tanh: mask × (1 − tanh²).
        back = (
            torch.addcmul(mask, dropped, activations, value=-1).mul_(output_weight).mul_(errors.mT)
        )
        torch.sum(back, dim=1, keepdim=True, out=self.gradients[1])
        if self._dtype == torch.float32:
            torch.bmm(vectors.mT, back, out=self.gradients[0])
        else:
            self.gradients[0].copy_(self._product(vectors.mT, back.to(self._dtype), self._narrow))

    def validate(self) -> list[Validation]:
        parts = self.data.validation_vectors.split(512, dim=1)
        logits = torch.cat([self._logits(self._activations(part[self._job])) for part in parts], 2)
        return [
            Validation.of(row, self.data.validation_labels[member.job])
            for member, row in zip(self.members, logits[:, 0].cpu().numpy(), strict=True)
        ]

    def weights_of(self, index: int) -> dict[str, np.ndarray]:
        hidden, *vectors = (weight[index].to("cpu", copy=True).numpy() for weight in self.weights)
        return dict(zip(_NAMES, [hidden, *(vector.ravel() for vector in vectors)], strict=True))

    def keep(self, still_training: list[bool]) -> None:
        if all(still_training):
            return
        mask = torch.tensor(still_training, device=self._device)
        self.members = [m for m, stays in zip(self.members, still_training, strict=True) if stays]
        self._job, self._seed = self._job[mask], self._seed[mask]
        self.weights = [weight[mask] for weight in self.weights]
        self._moments = [[moment[mask] for moment in moments] for moments in self._moments]
        self._allocate()

    def _activations(self, vectors: torch.Tensor) -> torch.Tensor:
        weight = self.weights[0]
        if self._dtype != torch.float32:
            weight = self._narrow.copy_(weight)
        inputs = self._product(vectors, weight).float().add_(self.weights[1])
        return inputs.mul_(2).sigmoid_().mul_(2).sub_(1)  # tanh, in a third of tanh_'s CPU time.

    def _product(self, left: torch.Tensor, right: torch.Tensor, out: Any = None) -> torch.Tensor:
        if self._wide == self._dtype:
            return torch.bmm(left, right, out=out)
        return torch.bmm(left.to(self._wide), right.to(self._wide)).to(self._dtype)

    def _logits(self, hidden: torch.Tensor) -> torch.Tensor:
        return torch.baddbmm(self.weights[3], self.weights[2], hidden.mT)

    def _dropout_mask(self, rows: int) -> torch.Tensor:
        """Uses one random byte per unit. Drawing a float for each takes a tenth of the step."""
        words = torch.empty(
            len(self._generators), rows, HIDDEN // 8, dtype=torch.int64, device=self._device
        )
        for row, generator in zip(words, self._generators, strict=True):
            row.random_(-(2**63), None, generator=generator)
        kept = words.view(torch.uint8).float().ge_(256 * DROPOUT).div_(1 - DROPOUT)
        return kept if len(kept) == 1 else kept[self._seed]

    def _uniform(self, *shape: int) -> torch.Tensor:
        """One draw per seed."""
        draws = [torch.rand(shape, generator=g, device=self._device) for g in self._generators]
        return torch.stack(draws)

    def _allocate(self) -> None:
        self.gradients = [torch.empty_like(weight) for weight in self.weights]
        self._narrow = torch.empty_like(self.weights[0], dtype=self._dtype)
        self._by_rate, start = [], 0
        for rate, group in groupby(self.members, key=lambda member: member.learning_rate):
            rows = slice(start, start := start + len(list(group)))
            kinds = (self.weights, self.gradients, *self._moments)
            self._by_rate.append((rate, [[tensor[rows] for tensor in kind] for kind in kinds]))
