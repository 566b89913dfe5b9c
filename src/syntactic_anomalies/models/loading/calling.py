"""Calling a network whose `forward` may take and return other things than transformers' do."""

import inspect
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import torch

# A `forward` that lacks one of these gives the same numbers without it.
_DISPENSABLE = ("return_dict", "output_hidden_states", "use_cache", "token_type_ids")
_NOT_OF_TOKENS = re.compile(r"pos|wpe|type|segment|rel", re.I)


def has_own_forward(network: Any) -> bool:
    """Whether its `forward` was written outside transformers."""
    return not type(network).forward.__module__.startswith("transformers.")


def call(network: Any, **inputs: Any) -> Any:
    """An input that it does not take is left out if that changes nothing, and else a TypeError."""
    if not has_own_forward(network):
        return network(**inputs, return_dict=True)
    names, takes_any = _parameters(type(network).forward)
    ids, mask = inputs.pop("input_ids"), inputs.get("attention_mask")
    if mask is None and "attention_mask" in names and inputs.get("past_key_values") is None:
        inputs["attention_mask"] = torch.ones_like(ids)
    inputs["return_dict"] = True
    if not takes_any:
        hides_nothing = mask is None or (mask.ndim == 2 and bool(mask.all()))
        spare = [*_DISPENSABLE, "attention_mask"] if hides_nothing else _DISPENSABLE
        inputs = {key: value for key, value in inputs.items() if key in names or key not in spare}
    if "input_ids" in names or not names:
        return network(input_ids=ids, **inputs)
    return network(ids, **inputs)


def named_part(output: Any, name: str) -> Any:
    return output.get(name) if isinstance(output, Mapping) else getattr(output, name, None)


def unnamed_parts(output: Any) -> list[Any]:
    """Those of a tuple, or a bare tensor. Only their shapes say what they are."""
    if isinstance(output, torch.Tensor):
        return [output]
    return list(output) if isinstance(output, list | tuple) else []


def is_per_token(value: Any) -> bool:
    return isinstance(value, torch.Tensor) and value.ndim == 3


def token_logits(network: Any, output: Any) -> torch.Tensor | None:
    """A language model's, which have a column for each token of its vocabulary."""
    if is_per_token(logits := named_part(output, "logits")):
        return logits
    sizes = vocabulary_sizes(network)
    return next((p for p in unnamed_parts(output) if is_per_token(p) and p.shape[2] in sizes), None)


def label_logits(output: Any) -> torch.Tensor | None:
    """A classifier's."""
    parts = [named_part(output, "logits"), *unnamed_parts(output)]
    return next((p for p in parts if isinstance(p, torch.Tensor) and p.ndim == 2), None)


def is_same(seen: Any, expected: Any, tolerance: float = 1e-5) -> bool:
    """Two passes can differ by rounding on a GPU, and a spread model's states lie on several."""
    if not all(isinstance(tensor, torch.Tensor) for tensor in (seen, expected)):
        return False
    seen, expected = seen.cpu().float(), expected.cpu().float()
    return seen.shape == expected.shape and bool(
        (seen - expected).norm() <= tolerance * seen.norm()
    )


def config_of(network: Any) -> Any:
    """A plain PyTorch module gets one with the numbers of its own settings, if it has any."""
    from transformers import PreTrainedConfig

    config = getattr(network, "config", None)
    if isinstance(config, PreTrainedConfig):
        return config
    settings = config if isinstance(config, Mapping) else getattr(config, "__dict__", {})
    return PreTrainedConfig(**{name: n for name, n in settings.items() if type(n) is int})


def dtype_of(network: Any) -> torch.dtype:
    floats = (weight.dtype for weight in network.parameters() if weight.is_floating_point())
    return next(floats, torch.float32)


def device_of(network: Any) -> torch.device:
    """Weights that `device_map` has offloaded are on no device. Its hooks move the inputs."""
    devices = (weight.device for weight in network.parameters() if not weight.is_meta)
    return next(devices, torch.device("cpu"))


def input_embeddings(network: Any) -> Any | None:
    """The table of the tokens, which a model's own class need not point to."""
    with suppress(AttributeError, NotImplementedError):
        if (table := network.get_input_embeddings()) is not None:
            return table
    if not has_own_forward(network):
        return None
    tables = [(n, m) for n, m in network.named_modules() if isinstance(m, torch.nn.Embedding)]
    size = getattr(config_of(network), "vocab_size", None)
    likely = [table for _, table in tables if table.num_embeddings == size]
    likely += [table for name, table in tables if not _NOT_OF_TOKENS.search(name)]
    return next(iter(likely), None)


def vocabulary_sizes(network: Any) -> set[int]:
    embedded = getattr(input_embeddings(network), "num_embeddings", None)
    return set(filter(None, (embedded, getattr(config_of(network), "vocab_size", None))))


def output_projection(network: Any) -> Any | None:
    """The module that gives a language model's logits. None if a bare product gives them."""
    with suppress(AttributeError, NotImplementedError):
        if isinstance(found := network.get_output_embeddings(), torch.nn.Module):
            return found
    if not has_own_forward(network):
        return None
    sizes = vocabulary_sizes(network)
    linear = (module for module in network.modules() if isinstance(module, torch.nn.Linear))
    return next(reversed([module for module in linear if module.out_features in sizes]), None)


@lru_cache(maxsize=64)
def _parameters(forward: Any) -> tuple[list[str], bool]:
    """The names that it takes, and whether it takes any other."""
    _, *taken = inspect.signature(forward).parameters.values()
    names = [
        each.name for each in taken if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
    ]
    return names, any(each.kind == each.VAR_KEYWORD for each in taken)
