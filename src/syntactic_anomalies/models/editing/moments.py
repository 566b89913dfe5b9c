"""What an eraser is fitted on: each sentence's mean state, and how all tokens' states spread."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.editing.reruns import Rerunner, Row
from syntactic_anomalies.models.editing.swaps import check_finite, over_batches
from syntactic_anomalies.models.likelihood.scorer import Scorer, TransformerScorer


class Moments(NamedTuple):
    sentences: np.ndarray
    """The mean over each sentence's own tokens, without its context and the special ones."""
    centre: np.ndarray
    covariance: np.ndarray
    """Over every token that the model reads, since an eraser changes them all."""


def moments_of(
    reruns: Rerunner,
    scorer: Scorer,
    texts: Sequence[tuple[str, str]],
    layers: Sequence[int],
    processes: ProcessGroup,
) -> dict[int, Moments]:
    """By layer. Each text is a context and its sentence, and is read as the scorer reads it."""
    assert isinstance(scorer, TransformerScorer)
    tokens = list(scorer.tokenizer(texts))
    rows = [Row(each.ids) for each in tokens]

    def read(numbers: Sequence[int]) -> tuple[dict[int, torch.Tensor], torch.Tensor]:
        found = reruns.states([rows[n] for n in numbers], layers)
        states = torch.stack([found[layer].float().cpu() for layer in layers], dim=1)
        means, every = {}, []
        for number, own in zip(numbers, states, strict=True):
            ids, first, spans, *_ = tokens[number]
            means[number] = own[:, first : first + len(spans)].mean(dim=1)
            every.append(own[:, : len(ids)])
        return means, torch.cat(every, dim=1)

    means: dict[int, torch.Tensor] = {}
    sums: Any = 0
    products: Any = 0
    for parts in over_batches(
        reruns, "Reading states", read, processes.share(reruns.batches(rows))
    ):
        for own, states in parts:
            means, wide = means | own, states.double()
            sums, products = sums + wide.sum(dim=1), products + wide.mT @ wide
    of_all, sums, products = zip(*processes.gather((means, sums, products)), strict=True)
    by_row, count = (
        {n: mean for own in of_all for n, mean in own.items()},
        sum(len(r.ids) for r in rows),
    )
    sentences = torch.stack([by_row[n] for n in range(len(rows))], dim=1).numpy()
    centres, squares = (torch.as_tensor(sum(each)) / count for each in (sums, products))
    check_finite(reruns, squares)
    covariances = squares - centres[:, :, None] * centres[:, None]
    return {
        layer: Moments(sentences[n], centres[n].numpy(), covariances[n].numpy())
        for n, layer in enumerate(layers)
    }
