"""Reading and changing what a language model's blocks give."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import torch

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.compute.devices import is_out_of_memory
from syntactic_anomalies.models.loading.forward_checks import arbitrary_tokens
from syntactic_anomalies.models.loading.transformer import Transformer

Change = Callable[[int, torch.Tensor], torch.Tensor]
"""From a layer and its [rows, tokens, width] states to those that the model goes on with."""

_TEST_LENGTH = 12


@dataclass
class _Pass:
    change: Change
    skipped: int
    layer: int = 0


# Threads share the model and its hooks, so each keeps its own change here.
_PASS: ContextVar[_Pass | None] = ContextVar("edited pass", default=None)


class _StopForward(Exception):
    pass


class Blocks:
    """Layer n is the output of the nth block, before any final norm. `hooked_blocks` gives one."""

    def __init__(self, model: Transformer, tokens_first: bool) -> None:
        """With `tokens_first` the blocks work on [tokens, rows, width], as LTG-BERT's do."""
        self.model, self.depth, self._tokens_first = model, model.depth, tokens_first
        self._further_outputs: int | None = None
        """How many values follow the states in a block's output. None if it gives them bare."""

    @contextmanager
    def editing(self, change: Change, skipped: int = 0) -> Iterator[None]:
        """For this thread's passes. The first `skipped` blocks give their input, and do not run."""
        token = _PASS.set(_Pass(change, skipped))
        try:
            yield
        finally:
            _PASS.reset(token)

    def read(self, inputs: dict[str, Any], layers: Sequence[int]) -> dict[int, torch.Tensor]:
        """The states at these layers. Nothing runs past the deepest."""
        found = {}

        def keep(layer: int, states: torch.Tensor) -> torch.Tensor:
            if layer in layers:
                found[layer] = states.clone()  # The next block may add to them in place.
            if layer == max(layers):
                raise _StopForward
            return states

        with self.model.inference(), self.editing(keep), suppress(_StopForward):
            self.model.logits(**inputs)
        return found

    def _hook(self, parent: torch.nn.Module, blocks: Any) -> ExitStack:
        undo, distinct = ExitStack(), dict.fromkeys(blocks)
        # ALBERT runs one block again and again, so its layers are counted from the loop's start.
        is_shared = len(distinct) < self.depth
        if is_shared:
            undo.callback(parent.register_forward_pre_hook(_count_anew).remove)
        for number, block in enumerate(distinct, start=1):
            if "forward" in vars(block):
                undo.callback(setattr, block, "forward", block.forward)
            else:
                undo.callback(delattr, block, "forward")
            block.forward = partial(self._run, None if is_shared else number, block.forward)
        return undo

    def _run(self, number: int | None, forward: Any, /, *args: Any, **kwargs: Any) -> Any:
        if (now := _PASS.get()) is None:
            return forward(*args, **kwargs)
        now.layer = number or now.layer + 1
        if now.layer <= now.skipped:
            states = self._changed(now, args[0] if args else kwargs["hidden_states"])
            further = self._further_outputs
            return states if further is None else (states, *[None] * further)
        output = forward(*args, **kwargs)
        if isinstance(output, torch.Tensor):
            return self._changed(now, output)
        self._further_outputs = len(output) - 1
        return (self._changed(now, output[0]), *output[1:])

    def _changed(self, now: _Pass, states: torch.Tensor) -> torch.Tensor:
        if self._tokens_first:
            return now.change(now.layer, states.transpose(0, 1)).transpose(0, 1).contiguous()
        return now.change(now.layer, states)

    def _carry_everything(self) -> bool:
        """Whether two texts that exchange any layer's states exchange their logits too.

        Otherwise something bypasses the blocks' outputs, and an edit there would miss it.
        """
        model, length = self.model, min(_TEST_LENGTH, self.model.token_limit)
        tokens = arbitrary_tokens(model, 2 * length)
        ids, seen = model.token_tensor([tokens[:length], tokens[length:]]), []

        def logits(exchanged: int) -> torch.Tensor:
            def exchange(layer: int, states: torch.Tensor) -> torch.Tensor:
                # Longformer pads its states on the right.
                fits = states.ndim == 3 and len(states) == 2 and states.shape[1] >= length
                seen.append(layer if fits else None)
                return states.flip(0) if layer == exchanged else states

            with model.inference(), self.editing(exchange):
                return model.logits(input_ids=ids).float().nan_to_num(neginf=0)

        plain, layers = logits(0), list(range(1, self.depth + 1))
        if seen != layers:
            return False
        share = 1e-3 if model.details["dtype"] == "float32" else 5e-2
        tolerance = share * (plain - plain.flip(0)).norm()
        return all((logits(layer) - plain.flip(0)).norm() <= tolerance for layer in layers)


@contextmanager
def hooked_blocks(model: Transformer) -> Iterator[Blocks]:
    """The hooks do nothing outside `editing`, and are gone afterwards."""
    for (parent, modules), tokens_first in product(_lists_of_blocks(model), (False, True)):
        blocks = Blocks(model, tokens_first)
        with blocks._hook(parent, modules):
            try:
                can_edit = blocks._carry_everything()
            except Exception as error:  # A list of other modules may fail in any way.
                if isinstance(error, RuntimeError) and is_out_of_memory(error):
                    raise
                can_edit = False
            if can_edit:
                yield blocks
                return
    raise InputError(
        f"The blocks of {model.name} cannot be edited. That needs a list of {model.depth} blocks, "
        "each of which passes on one vector for each token and nothing beside it. `prefer` and "
        "`probe` do not need that."
    )


def _lists_of_blocks(model: Transformer) -> list[tuple[torch.nn.Module, Any]]:
    """Each with the module that holds it, and the one whose first module ends last comes first.

    XLM has a list for each part of its blocks, and only the last of them gives a block's output.
    """
    lists = {
        child[0]: (parent, child)
        for parent in model.network.modules()
        for child in parent.children()
        if isinstance(child, torch.nn.ModuleList | torch.nn.Sequential)
        and len(child) in (model.depth, 1)
    }
    ended: list[torch.nn.Module] = []
    with ExitStack() as hooks:
        for first in lists:
            hooks.enter_context(first.register_forward_hook(lambda own, *_: ended.append(own)))
        with model.inference():
            model.logits(
                input_ids=model.token_tensor(
                    [arbitrary_tokens(model, _TEST_LENGTH)[: model.token_limit]]
                )
            )
    return [lists[first] for first in reversed(dict.fromkeys(ended))]


def _count_anew(module: Any, inputs: Any) -> None:
    if now := _PASS.get():
        now.layer = 0
