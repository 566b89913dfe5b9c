"""Distributed alignment search (Geiger et al. 2024) for one direction, as CausalGym runs it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import normalize

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.models.editing.reruns import Site
from syntactic_anomalies.models.editing.swaps import along
from syntactic_anomalies.probes.directions import Training, random_directions

_STEPS, _WARM_UP_STEPS, _LEARNING_RATE = 100, 10, 0.005
_ITEMS_PER_STEP = 2
"""With their reversals, they are a batch of four."""


def das(training: Training) -> torch.Tensor:
    """Each site's direction is trained by itself, to make the model give the source's answer."""
    swapper, start = training.swapper, random_directions(training, seed=1)

    def train_share(indices: Sequence[int]) -> list[torch.Tensor]:
        return _trained(training, {n: start[n].clone().requires_grad_() for n in indices})

    with torch.inference_mode(False), torch.enable_grad():
        trained = swapper.processes.map(train_share, range(len(swapper.layers)))
    return normalize(torch.stack(trained), dim=-1)


def _trained(training: Training, weights: dict[int, torch.Tensor]) -> list[torch.Tensor]:
    """`weights` has a [positions, width] tensor for the index of each layer."""
    if not weights:
        return []
    sources, reruns = training.train, training.swapper.reruns
    optimizer = torch.optim.Adam(weights.values(), _LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer,
        lambda step: min(step / _WARM_UP_STEPS, (_STEPS - step) / (_STEPS - _WARM_UP_STEPS)),
    )
    batches = np.arange(_STEPS * _ITEMS_PER_STEP).reshape(_STEPS, -1) % len(sources.items)
    with progress.step(f"Training DAS in {reruns.model.name}", _STEPS) as advance:
        for items in batches:
            numbers = np.flatnonzero(np.isin(sources.owners, items))
            for weight in weights.values():
                weight.grad = torch.zeros_like(weight)
            for part in reruns.batches([sources.rows[n] for n in numbers]):
                _add_gradients(training, weights, numbers[part].tolist())
            optimizer.step()
            schedule.step()
            advance(1)
    return [weight.detach() for weight in weights.values()]


def _add_gradients(
    training: Training, weights: dict[int, torch.Tensor], numbers: list[int]
) -> None:
    """Of the cross-entropy of the source's answer. The model's own weights get none."""
    sources, reruns, layers = training.train, training.swapper.reruns, training.swapper.layers
    rows = [sources.rows[n] for n in numbers]
    recording = reruns.record(rows, [layers[index] for index in weights])
    for index, weight in weights.items():
        places = [
            (n, position)
            for n, row in enumerate(rows)
            for position, column in enumerate(row.sites)
            if reruns.can_matter(row, column, layers[index])
        ]
        if not places:
            continue
        moved = along(sources.gaps(numbers, index), normalize(weight, dim=-1))
        sites = [Site(n, rows[n].sites[position]) for n, position in places]
        vectors = moved[tuple(torch.tensor(places).T)]
        answers = [1 - numbers[site.row] % 2 for site in sites]
        try:
            found = reruns.shifted(recording, layers[index], sites, vectors)
            loss = -found[range(len(sites)), answers].sum() / (2 * _ITEMS_PER_STEP)
            loss.backward(inputs=[weight])
        except RuntimeError as error:
            raise InputError(
                f"DAS needs gradients, which {reruns.model.name} did not give "
                f"({first_line(error)[:200]}). The other directions need none."
            ) from error
