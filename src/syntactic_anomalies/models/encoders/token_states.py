"""A model's hidden state at each token."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property, partial
from typing import Any, NamedTuple

import torch

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.compute.batching import plan_batches, plan_neighbours, token_budget
from syntactic_anomalies.models.compute.placement import explaining_lack_of_memory
from syntactic_anomalies.models.loading.calling import is_same
from syntactic_anomalies.models.loading.forward_checks import TEST_SENTENCE
from syntactic_anomalies.models.loading.transformer import Transformer
from syntactic_anomalies.models.prefix_trees import checked_tree_size, plan_passes, tree_inputs

# Threads share the model and its hooks, so each keeps its own block inputs here.
_CAPTURE: ContextVar[tuple[list[Any], int | None] | None] = ContextVar("capture", default=None)
_OfLength = tuple[list[int], dict[int, torch.Tensor]]
"""The numbers of some sentences of one length, and their states at each layer."""
_is_same_token = partial(is_same, tolerance=1e-4)


class Numbering(NamedTuple):
    """Where a model's layers before the last are found."""

    blocks: Sequence[torch.nn.Module] = ()
    """Layer n is the input of block n. Without blocks, it is `hidden_states[n]`."""
    is_renumbered: bool = False
    """The model's own `hidden_states` begin after the first block."""


class TokenStateReader:
    """Layer 0 is the embeddings, and layer n the output of the nth block.

    The last layer includes the final norm, if there is one. A model must have only one reader,
    since each puts its own hooks on the blocks.
    """

    def __init__(self, model: Transformer) -> None:
        self.model, self.depth = model, model.depth

    def read(self, batch: Sequence[str], layers: Sequence[int]) -> dict[int, torch.Tensor]:
        """A [sentences, tokens, width] tensor for each layer, from sentences of one length.

        Blocks past the deepest layer do not run.
        """
        return self._states(self.model.inputs(batch), layers)

    def read_by_length(self, batch: Sequence[str], layers: Sequence[int]) -> Iterator[_OfLength]:
        """As `read`, for each length in a batch that `plan` made.

        If `shares_prefixes`, the start that sentences have in common is read once.
        """
        if not self.shares_prefixes:
            yield list(range(len(batch))), self.read(batch, layers)
            return
        model = self.model
        rows = model.tokenize(batch, truncation=True, max_length=model.token_limit)["input_ids"]
        short = [n for n, ids in enumerate(rows) if len(ids) <= self._tree_size]
        for numbers, states in self._read_trees([rows[n] for n in short], layers, self._tree_size):
            yield [short[n] for n in numbers], states
        long = {n: len(ids) for n, ids in enumerate(rows) if len(ids) > self._tree_size}
        for numbers in _by_length(long):
            yield numbers, self.read([batch[n] for n in numbers], layers)

    def plan(self, lengths: Sequence[int], device: torch.device) -> list[list[int]]:
        """The numbers of sorted sentences, by batch."""
        is_shared = lengths and self.shares_prefixes
        return (plan_neighbours if is_shared else plan_batches)(lengths, device)

    @property
    def shares_prefixes(self) -> bool:
        return self._tree_size > 0

    def _read_trees(
        self, sequences: Sequence[Sequence[int]], layers: Sequence[int], tree_size: int
    ) -> Iterator[_OfLength]:
        budget = token_budget(self.model.device)
        for trees in plan_passes(sequences, tree_size, budget) if sequences else ():
            states = self._states(tree_inputs(self.model, trees), layers)
            row_of = {n: row for row, tree in enumerate(trees) for n in tree.paths}
            for numbers in _by_length({n: len(sequences[n]) for n in row_of}):
                rows = torch.tensor([[row_of[n]] for n in numbers])
                columns = torch.tensor([trees[row_of[n]].paths[n] for n in numbers])
                yield numbers, {layer: each[rows, columns] for layer, each in states.items()}

    @cached_property
    def _tree_size(self) -> int:
        model, layers = self.model, [self.depth]

        def is_right(sequences: list[list[int]], size: int) -> bool:
            # A tree has no place for token types, and a caller's hooks may count on plain rows.
            has_types = model.inputs([TEST_SENTENCE]).keys() - {"input_ids", "attention_mask"}
            if has_types or model.caller_owned or not self.is_causal():
                return False
            for (number,), found in self._read_trees(sequences, layers, size):
                ids = model.token_tensor([sequences[number]])
                plain = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
                expected = self._states(plain, layers)[self.depth]
                if not all(map(_is_same_token, found[self.depth][0], expected[0])):
                    return False
            return True

        return checked_tree_size(model, is_right)

    def _states(self, inputs: dict[str, Any], layers: Sequence[int]) -> dict[int, torch.Tensor]:
        model = self.model
        blocks = self.numbering.blocks if min(layers) < self.depth else ()
        # Hooks on a model of ours stay, since other threads may be running it.
        with model.inference(), _hooked(blocks if model.caller_owned else ()):
            if blocks:
                states = self._block_inputs(inputs, max(layers) + 1)
            else:
                output = self._forward(inputs, output_hidden_states=min(layers) < self.depth)
                states = dict(enumerate(output.hidden_states or ()))
                states[self.depth] = output.last_hidden_state
        if blocks and len(states) != max(layers) + 1:
            raise self._refusal("runs another number of blocks for some sentences")
        for layer in layers:
            self._check_shape(layer, states[layer], inputs)
        return {layer: states[layer] for layer in layers}

    def is_causal(self) -> bool:
        """Whether a token's state is blind to the tokens after it."""
        inputs = self.model.inputs([TEST_SENTENCE])
        middle = inputs["input_ids"].shape[1] // 2
        with self.model.inference():
            states = [
                self._forward(each).last_hidden_state[:, :middle]
                for each in (inputs, _with_other_token(inputs, middle))
            ]
        return is_same(*states)

    @cached_property
    def numbering(self) -> Numbering:
        """Found by comparing the model's `hidden_states` with what its blocks receive."""
        model = self.model
        inputs = model.inputs([TEST_SENTENCE])
        with explaining_lack_of_memory(model.name, model.network), model.inference():
            hidden = self._hidden_states(inputs)
            numbering = self._by_blocks(inputs, hidden)
            if numbering is None and len(hidden) != self.depth + 1:
                raise self._refusal(f"returns {len(hidden)} hidden states for {self.depth} layers")
            if numbering is None and not self._starts_with_embeddings(inputs, hidden[0]):
                raise self._refusal("does not begin its hidden states with the embeddings")
        for layer, state in enumerate(hidden[: self.depth]):
            self._check_shape(layer, state, inputs)
        numbering = numbering or Numbering()
        if not model.caller_owned:
            _hook(numbering.blocks)
        return numbering

    def _by_blocks(self, inputs: dict[str, Any], hidden: Sequence[Any]) -> Numbering | None:
        for blocks in self.model.backbone.modules():
            if not isinstance(blocks, torch.nn.ModuleList) or len(blocks) != self.depth:
                continue
            with _hooked(blocks):
                seen = list(self._block_inputs(inputs, self.depth).values())
                with _capturing() as calls:
                    self._forward(inputs)
            # A model that loops over its blocks has more layers than its config says.
            if len(calls) != self.depth or len(hidden) < self.depth:
                continue
            if all(map(is_same, seen, hidden)):
                return Numbering(list(blocks))
            is_shifted = all(map(is_same, seen[1:], hidden))
            if is_shifted and (
                self.depth > 1 or not self._starts_with_embeddings(inputs, hidden[0])
            ):
                return Numbering(list(blocks), is_renumbered=True)
        return None

    def _starts_with_embeddings(self, inputs: dict[str, Any], first: torch.Tensor) -> bool:
        """Unlike a block's output, a token's embedding does not depend on the tokens before it."""
        changed = self._hidden_states(_with_other_token(inputs, 1))[0]
        return is_same(changed[:, 2:], first[:, 2:])

    def _hidden_states(self, inputs: dict[str, Any]) -> Sequence[Any]:
        return self._forward(inputs, output_hidden_states=True).hidden_states or ()

    def _forward(self, inputs: dict[str, Any], **options: Any) -> Any:
        return self.model.backbone(**inputs, **options, return_dict=True)

    def _block_inputs(self, inputs: dict[str, Any], count: int) -> dict[int, Any]:
        """The first `count` layers. The model runs only as far as the last of them."""
        with _capturing(count if count <= self.depth else None) as seen:
            last = self._forward(inputs).last_hidden_state
            seen.append(last)
        return dict(enumerate(seen))

    def _check_shape(self, layer: int, state: torch.Tensor, inputs: dict[str, Any]) -> None:
        """Some models pad their states, or keep several vectors for each token."""
        if state.shape[:-1] != (tokens := inputs["input_ids"].shape):
            raise self._refusal(
                f"gives layer {layer} the shape {tuple(state.shape[1:])} for {tokens[1]} tokens",
                has_last=layer < self.depth,
            )

    def _refusal(self, fault: str, has_last: bool = True) -> InputError:
        remedy = "Use only its last layer, or wrap" if has_last else "Wrap"
        return InputError(
            f"{self.model.name} {fault}, so its layers cannot be read by number. {remedy} it in "
            "a Python function."
        )


def _by_length(lengths: dict[int, int]) -> list[list[int]]:
    numbers = defaultdict(list)
    for number, length in lengths.items():
        numbers[length].append(number)
    return list(numbers.values())


class _StopForward(Exception):
    pass


def _hook(blocks: Sequence[torch.nn.Module] | torch.nn.ModuleList) -> list[Any]:
    distinct = dict.fromkeys(blocks)  # A model may use one block several times.
    return [block.register_forward_pre_hook(_capture, with_kwargs=True) for block in distinct]


@contextmanager
def _hooked(blocks: Sequence[torch.nn.Module] | torch.nn.ModuleList) -> Iterator[None]:
    hooks = _hook(blocks)
    try:
        yield
    finally:
        for hook in hooks:
            hook.remove()


@contextmanager
def _capturing(stop_at: int | None = None) -> Iterator[list[Any]]:
    """Collect the inputs of hooked blocks, and leave the `with` block once there are `stop_at`."""
    seen: list[Any] = []
    token = _CAPTURE.set((seen, stop_at))
    try:
        with suppress(_StopForward):
            yield seen
    finally:
        _CAPTURE.reset(token)


def _capture(block: torch.nn.Module, args: Any, kwargs: Any) -> None:
    if capturing := _CAPTURE.get():
        seen, count = capturing
        seen.append(args[0] if args else kwargs.get("hidden_states"))
        if len(seen) == count:
            raise _StopForward


def _with_other_token(inputs: dict[str, Any], position: int) -> dict[str, Any]:
    ids = inputs["input_ids"].clone()
    ids[:, position] = 5 + (ids[:, position] == 5)
    return inputs | {"input_ids": ids}
