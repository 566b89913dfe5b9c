"""A model's hidden state at each token, with the characters that the token covers."""

from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from functools import cached_property
from typing import Any, NamedTuple

import torch

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.model import Model

# Threads share the model and its hooks, so each keeps its own block inputs here.
_CAPTURE: ContextVar[tuple[list[Any], int] | None] = ContextVar("capture", default=None)


class TokenStates(NamedTuple):
    layers: dict[int, torch.Tensor]
    """A [sentences, tokens, width] tensor for each layer that was asked for."""
    offsets: torch.Tensor | None
    """[sentences, tokens, 2]: the start and end of each token in its sentence.

    A special token's range is empty. None if the tokenizer cannot give offsets.
    """


class TokenStateReader:
    """Layer 0 is the embeddings, and layer n the output of the nth block.

    The last layer includes the final norm, if there is one.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self.depth: int = getattr(model.config, "num_hidden_layers", 0)
        if not self.depth or getattr(model.backbone, "main_input_name", "input_ids") != "input_ids":
            kind = type(model.backbone).__name__
            raise InputError(f"{model.name} is a {kind}, which is no text encoder.")

    def read(self, batch: Sequence[str], layers: Sequence[int]) -> TokenStates:
        """For sentences with one number of tokens. Blocks past the deepest layer do not run."""
        has_offsets = getattr(self._model.tokenizer, "is_fast", False)
        inputs = self._model.inputs(batch, return_offsets_mapping=has_offsets)
        offsets = inputs.pop("offset_mapping", None)
        with self._model.inference():
            if self._can_stop_early and max(layers) < self.depth:
                states = self._block_inputs(inputs, max(layers) + 1)
            else:
                states = self._all_states(inputs)
        return TokenStates({layer: states[layer] for layer in layers}, offsets)

    @cached_property
    def _can_stop_early(self) -> bool:
        """Hook the blocks, if their inputs prove to be the hidden states."""
        inputs = self._model.inputs(["This is a test."])
        expected = self._all_states(inputs)
        if len(expected) != self.depth + 1:
            raise InputError(
                f"{self._model.name} returns {len(expected)} hidden states for {self.depth} "
                "layers, so its layers cannot be numbered. Wrap it in a Python callable instead."
            )
        if self._model.caller_owned:
            return False
        for blocks in self._model.backbone.modules():
            if isinstance(blocks, torch.nn.ModuleList) and len(blocks) == self.depth:
                hooks = [b.register_forward_pre_hook(_capture, with_kwargs=True) for b in blocks]
                seen = self._block_inputs(inputs, self.depth)
                if len(seen) == self.depth and all(map(_same_tensor, seen, expected)):
                    return True
                for hook in hooks:
                    hook.remove()
        return False

    def _all_states(self, inputs: dict[str, torch.Tensor]) -> list[torch.Tensor]:
        output = self._model.backbone(**inputs, output_hidden_states=True, return_dict=True)
        return [*output.hidden_states[:-1], output.last_hidden_state]

    def _block_inputs(self, inputs: dict[str, Any], count: int) -> list[Any]:
        """Run the model only until `count` of its hooked blocks have been reached."""
        seen: list[Any] = []
        token = _CAPTURE.set((seen, count))
        try:
            with suppress(_StopForward):
                self._model.backbone(**inputs)
        finally:
            _CAPTURE.reset(token)
        return seen


class _StopForward(Exception):
    pass


def _capture(block: torch.nn.Module, args: Any, kwargs: Any) -> None:
    if capturing := _CAPTURE.get():
        seen, count = capturing
        seen.append(args[0] if args else kwargs.get("hidden_states"))
        if len(seen) == count:
            raise _StopForward


def _same_tensor(seen: Any, expected: torch.Tensor) -> bool:
    return isinstance(seen, torch.Tensor) and torch.equal(seen, expected)
