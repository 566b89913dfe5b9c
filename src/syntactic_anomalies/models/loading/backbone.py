"""Finding the part of a transformers model that turns tokens into hidden states."""

from typing import Any

import transformers

from syntactic_anomalies.models.naming.reference import takes_token_ids

_NO_LIMIT = 1_000_000


def text_backbone(network: Any) -> Any | None:
    """Without its head, its decoder and its image or audio parts. None if it reads no text."""
    part = _without_heads(network)
    if network.config.is_encoder_decoder and hasattr(part, "get_encoder"):
        part = part.get_encoder()
    # A model of several parts keeps each part's depth in a config of its own.
    inner = [m for m in part.modules() if isinstance(m, transformers.PreTrainedModel)]
    text_config = getattr(network.config, "text_config", None)
    inner.sort(key=lambda module: type(module.config) is not type(text_config))
    for candidate in map(_without_heads, (part, *inner)):
        if takes_token_ids(candidate) and depth_of(candidate, network):
            return candidate
    return None


def depth_of(backbone: Any, network: Any) -> int:
    config = _config_of(backbone, network)
    # An encoder and its decoder share a config, whose `num_hidden_layers` stands for only one.
    if hasattr(config, "decoder_layers") and hasattr(backbone, "layers"):
        return len(backbone.layers)
    return getattr(config, "num_hidden_layers", None) or 0


def token_limit(network: Any, backbone: Any, tokenizer: Any) -> int:
    config = _config_of(backbone, network)
    positions = getattr(config, "max_position_embeddings", None) or _NO_LIMIT
    for name, module in backbone.named_modules():
        if name.endswith("position_embeddings") and getattr(module, "padding_idx", None):
            positions -= module.padding_idx + 1  # RoBERTa counts positions from there.
            break
    return min(tokenizer.model_max_length, positions if positions > 0 else _NO_LIMIT, _NO_LIMIT)


def _config_of(backbone: Any, network: Any) -> Any:
    return getattr(backbone, "config", network.config)


def _without_heads(module: Any) -> Any:
    while (base := getattr(module, "base_model", module)) is not module:
        module = base
    return module
