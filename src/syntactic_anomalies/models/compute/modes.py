"""Leaving a caller's module as it came, and seeing whether running a module changes it."""

import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch


@contextmanager
def restoring_modes(owner: object) -> Iterator[None]:
    """Each submodule gets its own mode back, since a model can be partly frozen."""
    modules = owner.modules() if isinstance(owner, torch.nn.Module) else ()
    modes = [(module, module.training) for module in modules]
    try:
        yield
    finally:
        for module, training in modes:
            module.training = training


@contextmanager
def restoring_random_state(device: torch.device) -> Iterator[None]:
    """Of Python, NumPy and PyTorch. Other GPUs are left alone, as asking would start them."""
    python, numpy = random.getstate(), np.random.get_state()
    gpus = [device] if device.type == "cuda" and torch.cuda.is_initialized() else []
    try:
        with torch.random.fork_rng(devices=gpus, device_type="cuda"):
            yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)


@contextmanager
def seeded(seed: int, gpus: Sequence[int] = ()) -> Iterator[None]:
    """What the block draws on the CPU or on `gpus` comes from `seed`. The generators are kept."""
    gpus = gpus if torch.cuda.is_initialized() else ()
    with torch.random.fork_rng(devices=gpus, device_type="cuda"):
        for generator in (
            torch.default_generator,
            *(torch.cuda.default_generators[n] for n in gpus),
        ):
            generator.manual_seed(seed)
        yield


@contextmanager
def restoring_state(network: torch.nn.Module, device: torch.device) -> Iterator[None]:
    """Undo what a forward pass does to a transformers model.

    transformers adds hooks to record hidden states, BigBird swaps its attention modules and seeds
    NumPy, and RWKV divides some of its weights in place.
    """
    saved = [(table, dict(table)) for table in _tables(network)]
    weights = [(weight, weight.data) for weight in _about_to_be_rescaled(network)]
    try:
        for weight, values in weights:
            weight.data = values.clone()
        with restoring_random_state(device):
            yield
    finally:
        for weight, values in weights:
            weight.data = values
        for table, entries in saved:
            table.clear()
            table.update(entries)


def held_tensors(network: torch.nn.Module) -> list[torch.Tensor]:
    """The weights, the buffers, and the tensors that modules keep as plain attributes."""
    values = (value for table in _tables(network) for value in table.values())
    return [value for value in values if isinstance(value, torch.Tensor)]


def _tables(network: torch.nn.Module) -> Iterator[dict[Any, Any]]:
    for module in network.modules():
        attributes = vars(module)
        yield attributes
        for name in ("_modules", "_parameters", "_buffers", "_forward_hooks", "_forward_pre_hooks"):
            if isinstance(attributes.get(name), dict):
                yield attributes[name]


def _about_to_be_rescaled(network: Any) -> Iterator[torch.Tensor]:
    for module in network.modules():
        if vars(module).get("layers_are_rescaled") is False:
            for block in module.blocks:
                yield from (block.attention.output.weight, block.feed_forward.value.weight)
