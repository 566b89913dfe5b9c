"""Leaving a caller's module in the training mode that it came in."""

from collections.abc import Iterator
from contextlib import contextmanager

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
