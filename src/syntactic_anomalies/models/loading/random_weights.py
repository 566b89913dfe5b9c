"""Building a network with weights that are drawn at random."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from syntactic_anomalies.models.compute.modes import seeded


def redrawn_like(network: Any, seed: int) -> Any:
    """A new network of the same architecture."""
    if not hasattr(network, "_from_config"):
        with seeded(seed):
            return _reset(network)
    return drawn(type(network), network.config, network.dtype, seed)


def drawn(kind: Any, config: Any, dtype: torch.dtype, seed: int) -> Any:
    """`kind` is a model's class, or an Auto class."""
    with seeded(seed):
        if not kind.__module__.startswith("transformers."):
            return built(kind, config, dtype)
        build = getattr(kind, "from_config", None) or kind._from_config
        fresh = build(copy.deepcopy(config), dtype=dtype)
    return fresh.eval().requires_grad_(False)


def built(kind: Any, config: Any, dtype: torch.dtype) -> Any:
    """As its constructor makes it. Weights that this leaves empty are drawn at random."""
    if isinstance(getattr(kind, "_tied_weights_keys", None), list):
        kind._tied_weights_keys = None  # transformers 5 fails on the form that version 4 had.
    config = copy.deepcopy(config)
    with _empty_as_nan():
        is_pretrained = hasattr(kind, "_from_config")
        network = (
            kind._from_config(config, dtype=dtype) if is_pretrained else kind(config).to(dtype)
        )
    return _drawn_where_nan(network)


def _reset(network: Any) -> Any:
    """A copy of a plain module with fresh weights, as nothing says how to build another."""
    fresh = copy.deepcopy(network).cpu().requires_grad_(False)
    for weight in fresh.parameters():
        weight.fill_(torch.nan)
    for module in fresh.modules():
        if hasattr(module, "reset_parameters"):
            module.reset_parameters()
    return _drawn_where_nan(fresh)


@contextmanager
def _empty_as_nan() -> Iterator[None]:
    """In PyTorch's deterministic mode, `torch.empty` gives NaN and not what lay in memory."""
    was_on = torch.are_deterministic_algorithms_enabled()
    warns_only = torch.is_deterministic_algorithms_warn_only_enabled()
    torch._C._set_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch._C._set_deterministic_algorithms(was_on, warn_only=warns_only)


def _drawn_where_nan(network: Any) -> Any:
    for weight in network.eval().requires_grad_(False).parameters():
        if weight.isnan().any():
            weight.normal_(std=0.02)
    return network
