"""Moving the source's state, or one direction of it, into the base, at every layer and position."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple, TypeVar

import numpy as np
import torch

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import BrokenModel
from syntactic_anomalies.models.compute.batching import across_cores, halving, threads_per_batch
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.editing.answers import TokenizedItem
from syntactic_anomalies.models.editing.reruns import Rerunner, Row, Site

Result = TypeVar("Result")
Directions = torch.Tensor | None
"""[layers, positions, width] unit vectors. None moves the whole state."""


class Sources(NamedTuple):
    """Some items, and the rows that a model reads of them."""

    items: Sequence[TokenizedItem]
    rows: list[Row]
    """Each row of a first half is followed by its partner of the second half."""
    owners: np.ndarray
    """For each row, the number of its item."""
    states: torch.Tensor
    """[rows, layers, positions, width]."""

    @property
    def of_halves(self) -> torch.Tensor:
        """[items, 2, layers, positions, width], from each item's first rows."""
        firsts = np.unique(self.owners, return_index=True)[1]
        return self.states[torch.tensor(firsts[:, None] + np.arange(2))]

    def gaps(self, numbers: Sequence[int], layer: int) -> torch.Tensor:
        """[rows, positions, width]: the source's states less the base's. `layer` is an index."""
        own = torch.tensor(numbers)
        return self.states[own ^ 1, layer] - self.states[own, layer]


def along(gaps: torch.Tensor, directions: Directions) -> torch.Tensor:
    """The part of each gap that a swap moves."""
    return gaps if directions is None else (gaps * directions).sum(-1, keepdim=True) * directions


class Swapper:
    """All processes make the same calls on it, and each gets every result."""

    def __init__(self, reruns: Rerunner, layers: Sequence[int], processes: ProcessGroup) -> None:
        self.reruns, self.layers, self.processes = reruns, list(layers), processes

    def sources(self, items: Sequence[TokenizedItem]) -> Sources:
        pairs = [list(zip(item.rows(0), item.rows(1), strict=True)) for item in items]
        rows = [row for own in pairs for pair in own for row in pair]

        def at_sites(numbers: Sequence[int]) -> torch.Tensor:
            states = self.reruns.states([rows[n] for n in numbers], self.layers)
            places = [[n] for n in range(len(numbers))], [rows[n].sites for n in numbers]
            return torch.stack([states[n][places].float().cpu() for n in self.layers], dim=1)

        owners = np.repeat(np.arange(len(items)), [2 * len(own) for own in pairs])
        return Sources(items, rows, owners, self._of_rows("Reading states", at_sites, rows))

    def log_odds(
        self, sources: Sources, directions: Sequence[Directions]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Of the base's answer over the source's, with each half as the base.

        They are [items, 2] without a swap, and [items, 2, layers, positions, directions] with one.
        """
        reruns, shape = self.reruns, (len(self.layers), sources.states.shape[2], len(directions))

        def swapped(numbers: Sequence[int]) -> torch.Tensor:
            rows = [sources.rows[n] for n in numbers]
            recording = reruns.record(rows, self.layers)
            sites = [
                Site(n, c) for n, row in enumerate(rows) for c in row.sites for _ in directions
            ]
            found = [reruns.plain(recording)[:, None]]
            for index, layer in enumerate(self.layers):
                gaps = sources.gaps(numbers, index)
                moved = [along(gaps, None if each is None else each[index]) for each in directions]
                vectors = torch.stack(moved, dim=2).flatten(end_dim=2)
                found.append(
                    reruns.shifted(recording, layer, sites, vectors).view(len(rows), -1, 2)
                )
            return torch.cat(found, dim=1)

        by_row = self._of_rows("Swapping states", swapped, sources.rows).double().numpy()
        totals = np.zeros((len(sources.items), 2, *by_row.shape[1:]))
        np.add.at(totals, (sources.owners, np.arange(len(by_row)) % 2), by_row)
        odds = np.array(
            [item.log_odds(own) for item, own in zip(sources.items, totals, strict=True)]
        )
        odds[:, 1] *= -1
        return odds[..., 0], odds[..., 1:].reshape(len(odds), 2, *shape)

    def _of_rows(
        self, description: str, work: Callable[[Sequence[int]], torch.Tensor], rows: Sequence[Row]
    ) -> torch.Tensor:
        """`work` takes the numbers of a batch's rows, and gives a part for each of them."""

        def on_share(batches: Sequence[list[int]]) -> list[torch.Tensor]:
            return list(map(torch.cat, over_batches(self.reruns, description, work, batches)))

        batches = self.reruns.batches(rows)
        found = torch.cat(self.processes.map(on_share, batches))
        check_finite(self.reruns, found)
        return found[torch.tensor(np.concatenate(batches)).argsort()]


def over_batches(
    reruns: Rerunner,
    description: str,
    work: Callable[[Sequence[int]], Result],
    batches: Sequence[list[int]],
) -> Iterator[list[Result]]:
    """Each batch's result, in several parts if memory ran out. A CPU runs one on each core."""
    model = reruns.model

    def in_parts(batch: Sequence[int]) -> list[Result]:
        return list(halving(work, batch))

    running: AbstractContextManager[Iterator[list[Result]]] = nullcontext(map(in_parts, batches))
    if model.device.type == "cpu" and model.thread_safe:
        running = across_cores(in_parts, batches, threads=threads_per_batch())
    step = progress.step(f"{description} in {model.name}", sum(map(len, batches)))
    with step as advance, running as results:
        for batch, parts in zip(batches, results, strict=True):
            yield parts
            advance(len(batch))


def check_finite(reruns: Rerunner, numbers: torch.Tensor) -> None:
    if not numbers.isfinite().all():
        model = reruns.model
        remedy = "" if model.details["dtype"] == "float32" else " Try --dtype float32."
        raise BrokenModel(f"{model.name} gave NaN or infinity.{remedy}")
