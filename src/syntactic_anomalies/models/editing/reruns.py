"""Running a model again from one token's state at one layer, after a vector is added to it.

One plain pass is recorded. A rerun takes the layer's states from it, so the blocks up to there do
not run. In a causal model the tokens before the site do not run either, as their keys and values
are recorded too. Each shortcut is first checked against whole passes, and dropped if it fails.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import torch

from syntactic_anomalies.models.compute.batching import plan_batches, token_budget
from syntactic_anomalies.models.editing.blocks import Blocks
from syntactic_anomalies.models.likelihood.head import LanguageModelHead, Query
from syntactic_anomalies.models.loading.forward_checks import arbitrary_tokens, is_within_rounding

_TOLERANCE_NATS, _NARROW_TOLERANCE_NATS = 1e-2, 0.25
_TEST_LENGTH, _LONGEST_PADDED = 12, 64
# A recording holds three vectors for each token and layer.
_MOST_RECORDED_TOKENS = 4096
# Any pass reads all the weights, which takes as long as this share of a full pass.
_FIXED_SHARE = 1 / 12


class Asked(NamedTuple):
    """The log-probability of `token` at `column` counts towards one of two answers."""

    column: int
    token: int
    answer: int


class Row(NamedTuple):
    ids: tuple[int, ...]
    asked: tuple[Asked, ...] = ()
    sites: tuple[int, ...] = ()
    """The column of each position."""


class Site(NamedTuple):
    row: int
    column: int


class Shortcuts(IntEnum):
    NONE = 0
    LOWER_BLOCKS = 1
    EARLIER_TOKENS = 2
    """And the lower blocks."""


@dataclass
class Recording:
    rows: Sequence[Row]
    ids: torch.Tensor
    states: dict[int, torch.Tensor]
    cache: Any
    """The keys and values of every block, if the model can go on from them."""
    plain: torch.Tensor | None = None


class Rerunner:
    def __init__(self, blocks: Blocks, is_causal: bool) -> None:
        self.blocks, self.model, self.is_causal = blocks, blocks.model, is_causal
        self._head = LanguageModelHead(self.model)
        self._last_head = LanguageModelHead(self.model, after_blocks=True)
        for head in (self._head, self._last_head):
            head.prepare()
        self._budget = token_budget(self.model.device)
        self._longest_padded = self._safe_padding() if is_causal else 0
        self.shortcuts = Shortcuts.NONE
        self._choose_shortcuts()

    def batches(self, rows: Sequence[Row]) -> list[list[int]]:
        """The numbers of the rows that are recorded together."""
        lengths = [len(row.ids) for row in rows]
        are_few = len(rows) * max(lengths) <= 2 * _FIXED_SHARE * self._budget
        if are_few and max(lengths) <= self._longest_padded:
            return [list(range(len(rows)))]
        return plan_batches(lengths, self.model.device, most_tokens=_MOST_RECORDED_TOKENS)

    def states(self, rows: Sequence[Row], layers: Sequence[int]) -> dict[int, torch.Tensor]:
        """Of one of the `batches`. They may be padded on the right."""
        return self.blocks.read(self._inputs(self._padded(rows)), layers)

    def record(self, rows: Sequence[Row], layers: Sequence[int]) -> Recording:
        """Of one of the `batches`, for reruns from these layers."""
        # Imported here because transformers takes seconds to load.
        from transformers import DynamicCache

        ids = self._padded(rows)
        cache = DynamicCache() if self.shortcuts == Shortcuts.EARLIER_TOKENS else None
        states = self.blocks.read(self._inputs(ids, cache), [*layers, self.blocks.depth])
        return Recording(rows, ids, states, cache)

    def plain(self, recording: Recording) -> torch.Tensor:
        """[rows, 2]: what each row adds to the log-probability of each answer."""
        if recording.plain is None:
            sites = [Site(n, row.asked[0].column) for n, row in enumerate(recording.rows)]
            last = recording.states[self.blocks.depth]
            nothing = torch.zeros(len(sites), last.shape[2])
            recording.plain = self.shifted(recording, self.blocks.depth, sites, nothing)
        return recording.plain

    def can_matter(self, row: Row, column: int, layer: int) -> bool:
        """After the last block, a token's state reaches only its own prediction."""
        return layer < self.blocks.depth or any(column == each.column for each in row.asked)

    def shifted(
        self, recording: Recording, layer: int, sites: Sequence[Site], vectors: torch.Tensor
    ) -> torch.Tensor:
        """[sites, 2]: as `plain`, each time with one vector added at one site.

        The result has gradients if `vectors` has.
        """
        rows, found = recording.rows, torch.zeros(len(sites), 2)
        matters = [self.can_matter(rows[row], column, layer) for row, column in sites]
        if idle := [n for n, does in enumerate(matters) if not does]:
            found[idle] = self.plain(recording)[[sites[n].row for n in idle]]
        for part in self._passes(rows, {n: site for n, site in enumerate(sites) if matters[n]}):
            found[part] = self._rerun(recording, layer, [sites[n] for n in part], vectors[part])
        return found

    def _passes(self, rows: Sequence[Row], sites: dict[int, Site]) -> Iterator[list[int]]:
        """A pass starts at its earliest site, so sites share one only if few tokens are wasted."""
        extents = {n: (self._start(site), len(rows[site.row].ids)) for n, site in sites.items()}
        part: list[int] = []
        needed = end = asked = 0
        for n in sorted(extents, key=extents.__getitem__):
            (start, stop), own = extents[n], len(rows[sites[n].row].asked)
            if part:
                size = (len(part) + 1) * (max(end, stop) - extents[part[0]][0])
                is_wasteful = size - needed - (stop - start) > _FIXED_SHARE * self._budget
                if is_wasteful or size > self._budget or asked + own > self._head.most_positions:
                    yield part
                    part, needed, end, asked = [], 0, 0, 0
            part.append(n)
            needed, end, asked = needed + stop - start, max(end, stop), asked + own
        if part:
            yield part

    def _start(self, site: Site) -> int:
        return site.column if self.shortcuts == Shortcuts.EARLIER_TOKENS else 0

    def _rerun(
        self, recording: Recording, layer: int, sites: Sequence[Site], vectors: torch.Tensor
    ) -> torch.Tensor:
        numbers, columns = (list(each) for each in zip(*sites, strict=True))
        rows, start = [recording.rows[n] for n in numbers], min(map(self._start, sites))
        stop = max(len(row.ids) for row in rows) if self.is_causal else None
        states = recording.states[layer][numbers, start:stop]
        places = list(range(len(sites))), [column - start for column in columns]
        states[places] += vectors.to(states)
        cache = _first_tokens(recording.cache, numbers, start, layer) if start else None
        queries = [
            Query(n, each.column - start, each.token)
            for n, row in enumerate(rows)
            for each in row.asked
        ]
        # The usual head keeps only the wanted positions from inside the last block on.
        head = self._last_head if layer == self.blocks.depth else self._head
        inputs = self._inputs(recording.ids[numbers, start:stop], cache, start)
        with self.blocks.editing(
            lambda at, own: states if at == layer else own, layer if self.shortcuts else 0
        ):
            found = head.of_tokens(inputs, queries, gradients=vectors.requires_grad)
        # In a narrow format, rounding could hide that the model ignores the earlier tokens.
        if cache is not None and layer < self.blocks.depth:
            assert cache.get_seq_length(layer) == stop
        totals = [2 * n + each.answer for n, row in enumerate(rows) for each in row.asked]
        return torch.zeros(2 * len(rows)).index_add(0, torch.tensor(totals), found).view(-1, 2)

    def _inputs(self, ids: torch.Tensor, cache: Any = None, cached: int = 0) -> dict[str, Any]:
        mask = ids.new_ones(len(ids), cached + ids.shape[1])
        inputs: dict[str, Any] = {"input_ids": ids, "attention_mask": mask}
        if cache is not None:
            return inputs | {self.model.cache_name: cache, "use_cache": True}
        return inputs | {"use_cache": False} if self.is_causal else inputs

    def _padded(self, rows: Sequence[Row]) -> torch.Tensor:
        """On the right, where no token of a causal model can see it."""
        width = max(len(row.ids) for row in rows)
        assert self.is_causal or all(len(row.ids) == width for row in rows)
        return self.model.token_tensor([(r.ids + r.ids[-1:] * width)[:width] for r in rows])

    def _safe_padding(self) -> int:
        """The length up to which rows may be padded. Under LongRoPE, padding changes the states."""
        length, depth = min(_LONGEST_PADDED, self.model.token_limit), self.blocks.depth
        tokens = tuple(arbitrary_tokens(self.model, length))
        alone, padded = (
            self.states([Row(ids)], [depth])[depth][:, :3].float() for ids in (tokens[:3], tokens)
        )
        return length if is_within_rounding(self.model, padded, alone) else 0

    def _choose_shortcuts(self) -> None:
        """The most that give the numbers of whole passes, from three of the layers."""
        length, depth = min(_TEST_LENGTH, self.model.token_limit), self.blocks.depth
        tokens, last = arbitrary_tokens(self.model, 2 * length), length - 1
        asked = Asked(last, tokens[0], 0), Asked(last, tokens[1], 1)
        rows = [Row(tuple(tokens[:length]), asked), Row(tuple(tokens[length:]), asked)]
        layers = sorted({1, (depth + 1) // 2, depth})
        sites = [Site(1, length // 2), Site(0, last)]

        def rerun() -> torch.Tensor:
            recording = self.record(rows, layers)
            return torch.cat(
                [
                    self.shifted(recording, layer, sites, recording.states[layer][[0, 1], 1].cpu())
                    for layer in layers
                ]
            )

        expected, is_wide = rerun(), self.model.details["dtype"] == "float32"
        tolerance = _TOLERANCE_NATS if is_wide else _NARROW_TOLERANCE_NATS
        most = [Shortcuts.EARLIER_TOKENS] if self.is_causal else []
        for shortcuts in (*most, Shortcuts.LOWER_BLOCKS):
            self.shortcuts = shortcuts
            with suppress(Exception):  # A model may refuse a shortcut with any kind of error.
                if torch.allclose(rerun(), expected, rtol=0, atol=tolerance):
                    return
        self.shortcuts = Shortcuts.NONE


def _first_tokens(cache: Any, rows: list[int], count: int, skipped: int) -> Any:
    """A cache of these rows' first tokens. That of a skipped block only shows their number."""
    own = type(cache)()
    for block, held in enumerate(cache.layers):
        kept = rows if block >= skipped else rows[:1]
        own.update(held.keys[kept, :, :count], held.values[kept, :, :count], block)
    return own
