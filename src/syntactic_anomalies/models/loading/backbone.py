"""Finding the part of a transformers model that turns tokens into hidden states."""

import re
from contextlib import suppress
from typing import Any

import torch
import transformers

from syntactic_anomalies.models.loading.calling import config_of, has_own_forward
from syntactic_anomalies.models.loading.own_states import OwnStates, runs_alike_alone, states_of
from syntactic_anomalies.models.loading.transformer import NO_LIMIT
from syntactic_anomalies.models.naming.reference import takes_token_ids

# What configs that were written outside transformers call the number of positions.
_OWN_LIMITS = re.compile(
    r"(max_)?(seq|sequence|context|ctx)_(len|length|size)|block_size|n_(ctx|positions)|max_positions"
)


def text_backbone(network: Any) -> Any | None:
    """Without its head, its decoder and its image or audio parts. None if it reads no text."""
    part = _without_heads(network)
    if config_of(network).is_encoder_decoder and hasattr(part, "get_encoder"):
        part = part.get_encoder()
    # A model of several parts keeps each part's depth in a config of its own.
    inner = [m for m in part.modules() if isinstance(m, transformers.PreTrainedModel)]
    text_config = getattr(config_of(network), "text_config", None)
    inner.sort(key=lambda module: type(module.config) is not type(text_config))
    for candidate in map(_without_heads, (part, *inner)):
        if takes_token_ids(candidate) and depth_of(candidate, network):
            return candidate
    return None


def has_own_parts(network: Any) -> bool:
    """Whether code from outside transformers decides what its backbone reads or gives."""
    backbone = None if has_own_forward(network) else text_backbone(network)
    return has_own_forward(network if backbone is None else backbone)


def own_backbone(network: Any, ids: torch.Tensor, *, is_callers: bool) -> Any | None:
    """Of a network that `has_own_parts`. It runs on `ids`. None if it shows no hidden states.

    A part of transformers serves only if the network runs it on the tokens as they are.
    """
    part = text_backbone(network)
    whole = (
        network if has_own_forward(network) and not config_of(network).is_encoder_decoder else part
    )
    if whole is None:
        return None
    if part is not None and not has_own_forward(part):
        is_alike = is_callers  # A caller's model may need other inputs, which its body does not.
        with suppress(Exception):
            is_alike = whole is part or runs_alike_alone(part, whole, ids)
        if is_alike:
            return part
    states = states_of(whole, ids)
    return states if states.depth else None


def depth_of(backbone: Any, network: Any) -> int:
    if isinstance(backbone, OwnStates):
        return backbone.depth or 0
    config = _config_of(backbone, network)
    # An encoder and its decoder share a config, whose `num_hidden_layers` stands for only one.
    if hasattr(config, "decoder_layers") and hasattr(backbone, "layers"):
        return len(backbone.layers)
    return getattr(config, "num_hidden_layers", None) or 0


def token_limit(network: Any, backbone: Any, tokenizer: Any) -> int:
    config = _config_of(backbone, network)
    positions = getattr(config, "max_position_embeddings", None) or NO_LIMIT
    if has_own_forward(backbone) and positions == NO_LIMIT:
        named = (size for name, size in vars(config).items() if _OWN_LIMITS.fullmatch(name))
        positions = max((size for size in named if isinstance(size, int)), default=NO_LIMIT)
    for name, module in backbone.named_modules():
        if name.endswith("position_embeddings") and getattr(module, "padding_idx", None):
            positions -= module.padding_idx + 1  # RoBERTa counts positions from there.
            break
    return min(tokenizer.model_max_length, positions if positions > 0 else NO_LIMIT, NO_LIMIT)


def _config_of(backbone: Any, network: Any) -> Any:
    return config_of(backbone if hasattr(backbone, "config") else network)


def _without_heads(module: Any) -> Any:
    while (base := getattr(module, "base_model", module)) is not module:
        module = base
    return module
