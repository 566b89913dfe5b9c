"""The hidden states of a network with a `forward` of its own, however it returns or hides them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import torch
from transformers.modeling_outputs import BaseModelOutput

from syntactic_anomalies.models.loading.calling import (
    call,
    config_of,
    input_embeddings,
    is_per_token,
    is_same,
    named_part,
    token_logits,
    unnamed_parts,
)
from syntactic_anomalies.models.naming.reference import takes_token_ids


class _Call(NamedTuple):
    """The first tensor that a module took, and the first that it gave."""

    module: Any
    given: Any
    result: Any


class _Site(NamedTuple):
    """Where a layer's states can be read during a pass."""

    module: Any
    is_input: bool


class OwnStates(torch.nn.Module):
    """Stands for such a network's backbone, and answers as one of transformers' does.

    The states are those that the network returns. If it returns none, or only the last, hooks
    read them from its blocks. `depth` is None if it shows no state at all.
    """

    def __init__(self, network: Any, ids: torch.Tensor) -> None:
        """`ids` are one sentence's. The network runs on them, to show where its states are."""
        super().__init__()
        self.network, self.config = network, config_of(network)
        self.depth: int | None = None
        self.adds_up = False
        """Whether it returns what each block adds, as LTG-BERT does, and not the block's output."""
        self._sites: list[_Site] = []
        self._tokens_first = False
        with _recording(list(network.modules())) as calls:
            last, hidden = self._returned(input_ids=ids, output_hidden_states=True)
        self.returns_states = last is not None or bool(hidden)
        if len(hidden) > 1:
            self.adds_up = _is_made_of_changes(hidden, [last, *(each.given for each in calls)])
            self.depth = len(hidden) - int(self._starts_with_embeddings(ids, hidden[0]))
        elif blocks := _blocks(network, calls, ids):
            self._tokens_first = blocks[0].given.shape[:2] != ids.shape
            self._sites = [_Site(block.module, is_input=True) for block in blocks]
            if last is None:
                self._sites.append(_last_site(calls, blocks[-1]))
            self.depth = len(blocks)
        elif last is not None:
            self.depth = 1

    def get_input_embeddings(self) -> Any:
        return input_embeddings(self.network)

    def forward(
        self, output_hidden_states: bool = False, return_dict: bool = True, **inputs: Any
    ) -> BaseModelOutput:
        with _recording([site.module for site in self._sites]) as calls:
            last, hidden = self._returned(**inputs, output_hidden_states=True)
        if self.adds_up:
            hidden = list(accumulate(hidden))
        if self._sites:
            of = {each.module: each for each in calls}
            read = [of[m].given if is_input else of[m].result for m, is_input in self._sites]
            hidden = [state.transpose(0, 1) if self._tokens_first else state for state in read]
            hidden += [] if last is None else [last]
        states: Any = tuple(hidden) if output_hidden_states else None
        last = hidden[-1] if last is None else last
        return BaseModelOutput(last_hidden_state=last, hidden_states=states)

    def _returned(self, **inputs: Any) -> tuple[Any, list[Any]]:
        """The last state and the list of all, as far as the network gives them."""
        output = call(self.network, **inputs)
        logits = token_logits(self.network, output)
        parts = [named_part(output, name) for name in ("last_hidden_state", "hidden_states")]
        parts += unnamed_parts(output)
        shape = inputs["input_ids"].shape

        def is_state(part: Any) -> bool:
            return is_per_token(part) and part is not logits and part.shape[:2] == shape

        lists = (p for p in parts if isinstance(p, list | tuple) and p and all(map(is_state, p)))
        hidden = list(next(lists, ()))
        return next(filter(is_state, parts), hidden[0] if len(hidden) == 1 else None), hidden

    def _starts_with_embeddings(self, ids: torch.Tensor, first: torch.Tensor) -> bool:
        other = ids.clone()
        other[:, 0] = 5 + (ids[:, 0] == 5)
        changed = self._returned(input_ids=other, output_hidden_states=True)[1][0]
        return is_same(changed[:, 1:], first[:, 1:])


def states_of(network: Any, ids: torch.Tensor) -> OwnStates:
    """Those that it returns, or else those that its body returns, or else those of its blocks."""
    states = OwnStates(network, ids)
    if states.returns_states:
        return states
    with _recording(list(network.modules())) as calls:
        call(network, input_ids=ids)
    for part in filter(takes_token_ids, list(network.modules())[1:]):
        with suppress(Exception):  # It may need more than the tokens.
            body = OwnStates(part, ids)
            # The head may run the body otherwise than the body runs by itself.
            last = body(input_ids=ids).last_hidden_state
            if body.returns_states and any(is_same(last, each.given) for each in calls):
                body.config = states.config
                return body
    return states


def runs_alike_alone(part: Any, whole: Any, ids: torch.Tensor) -> bool:
    """Whether a part gives by itself the last state that the whole network works with."""
    with _recording([part]) as calls:
        output = call(whole, input_ids=ids, output_hidden_states=True)
    alone = _first_tensor(call(part, input_ids=ids))
    shown = named_part(output, "last_hidden_state")
    if shown is None and isinstance(hidden := named_part(output, "hidden_states"), list | tuple):
        shown = hidden[-1]
    states = [each.result for each in calls] + ([] if shown is None else [shown])
    return len(calls) == 1 and all(is_same(state, alone) for state in states)


def _is_made_of_changes(hidden: Sequence[torch.Tensor], seen: Sequence[Any]) -> bool:
    """Then the network works with their sum, and with the last of them nowhere."""
    if len({state.shape for state in hidden}) > 1:
        return False
    tolerance = 1e-4 if hidden[0].dtype == torch.float32 else 3e-2
    states = [
        each for state in filter(is_per_token, seen) for each in (state, state.transpose(0, 1))
    ]
    total = torch.stack(list(hidden)).float().sum(dim=0)
    return any(is_same(state, total, tolerance) for state in states) and not any(
        is_same(state, hidden[-1]) for state in states
    )


def _blocks(network: Any, calls: Sequence[_Call], ids: torch.Tensor) -> list[_Call]:
    """The calls of the one stack of modules that carries the states from first to last.

    None are given if other code changes the states between them, or another stack does.
    """
    stacks: list[list[_Call]] = []
    inside: set[Any] = set()
    for stack in network.modules():
        if stack in inside or not isinstance(stack, torch.nn.ModuleList | torch.nn.Sequential):
            continue
        own = [each for each in calls if any(each.module is block for block in stack)]
        are_alike = len(set(map(type, stack))) == 1 and [c.module for c in own] == list(stack)
        if are_alike and all(_keeps_shape(each, ids) for each in own):
            stacks.append(own)
            inside.update(stack.modules())
    if len(stacks) != 1:
        return []
    (blocks,) = stacks
    later = [c.given for c in _after(calls, blocks[-1]) if not list(c.module.children())]
    is_chain = all(_feeds(block, following.given) for block, following in pairwise(blocks))
    reaches_head = not later or any(_feeds(blocks[-1], state) for state in later)
    return blocks if is_chain and reaches_head else []


def _keeps_shape(block: _Call, ids: torch.Tensor) -> bool:
    is_state = is_per_token(block.given) and sorted(block.given.shape[:2]) == sorted(ids.shape)
    return is_state and getattr(block.result, "shape", None) == block.given.shape


def _feeds(block: _Call, state: Any) -> bool:
    """Whether `state` is the block's output, with or without its input added."""
    forms = (state, state.transpose(0, 1)) if is_per_token(state) else ()
    outputs = block.result, block.given + block.result
    return any(is_same(form, output) for form in forms for output in outputs)


def _after(calls: Sequence[_Call], block: _Call) -> Sequence[_Call]:
    return calls[[each.module for each in calls].index(block.module) + 1 :]


def _last_site(calls: Sequence[_Call], block: _Call) -> _Site:
    """What the head's first linear layer reads, which includes the final norm if there is one."""
    site, shape = _Site(block.module, is_input=False), block.result.shape
    for each in _after(calls, block):
        if isinstance(each.module, torch.nn.Linear):
            return _Site(each.module, is_input=True) if each.given.shape == shape else site
        if "norm" in type(each.module).__name__.lower() and each.result.shape == shape:
            site = _Site(each.module, is_input=False)
    return site


@contextmanager
def _recording(modules: Sequence[Any]) -> Iterator[list[_Call]]:
    """The calls of these modules, in the order in which they end."""
    calls: list[_Call] = []
    given: dict[Any, Any] = {}

    def before(module: Any, args: Any, kwargs: Any) -> None:
        given[module] = _first_tensor([*args, *kwargs.values()])

    def after(module: Any, args: Any, output: Any) -> None:
        calls.append(_Call(module, given.get(module), _first_tensor(output)))

    with ExitStack() as hooks:
        for module in dict.fromkeys(modules):
            hooks.enter_context(module.register_forward_pre_hook(before, with_kwargs=True))
            hooks.enter_context(module.register_forward_hook(after))
        yield calls


def _first_tensor(value: Any) -> torch.Tensor | None:
    """A copy, since a block may add to its input in place."""
    parts = value.values() if isinstance(value, dict) else unnamed_parts(value)
    return next((part.clone() for part in parts if isinstance(part, torch.Tensor)), None)
