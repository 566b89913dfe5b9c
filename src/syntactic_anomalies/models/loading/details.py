"""What run.json records of a loaded model: hashes of its weights, config, tokenizer and code."""

import hashlib
import re
from typing import Any

import torch

from syntactic_anomalies.core.hashing import digest, json_digest
from syntactic_anomalies.models.loading.adapters import Adapter, adapter_details
from syntactic_anomalies.models.loading.calling import config_of
from syntactic_anomalies.models.loading.tokenizer_checks import follows_own_file
from syntactic_anomalies.models.loading.transformer import Head, tokenizer_rules
from syntactic_anomalies.models.naming.files import code_of, revision_of
from syntactic_anomalies.models.naming.reference import ModelRef

# These entries of a config say how a model was saved, loaded or trained, and change no vector.
_NO_EFFECT = re.compile(
    "name_or_path|version|architectures|dtype|use_cache|^output_|return_dict|label|drop"
    "|(bos|eos)_token_id"
)


def details_of(
    ref: ModelRef, head: Head, whole: Any, network: Any, backbone: Any, tokenizer: Any
) -> dict[str, Any]:
    """`whole` is the transformers model as it was read, and `network` is what will run."""
    details: dict[str, Any] = {"revision": revision_of(ref)} | adapter_details(whole)
    details |= code_details(ref, whole)
    if getattr(backbone, "adds_up", False):
        details["summed_layers"] = True
    if not any(weight.is_meta for weight in network.parameters()):
        details["sha256"] = backbone_hash(network) if head == "none" else weights_hash(network)
    details["config"] = json_digest(_effective_settings(config_of(whole).to_dict()))
    details["tokenizer"] = json_digest(tokenizer_rules(tokenizer))
    details["vocabulary"] = json_digest(getattr(tokenizer, "get_vocab", dict)())
    if follows_own_file(tokenizer):
        details["tokenizer_from_file"] = True
    return details


def weights_hash(
    network: torch.nn.Module, without: tuple[str, ...] = (), *, floats_only: bool = False
) -> str:
    """Hashes values and not names, since libraries rename tensors between versions."""
    hasher = hashlib.sha256()
    for name, tensor in network.state_dict().items():
        if name.startswith(without) or not isinstance(tensor, torch.Tensor):
            continue
        if tensor.is_floating_point() or not floats_only:
            hasher.update(tensor.cpu().contiguous().reshape(-1).view(torch.uint8).numpy().data)
    return hasher.hexdigest()


def backbone_hash(backbone: torch.nn.Module, *, floats_only: bool = False) -> str:
    """Without the pooler, so that a caller's model hashes the same as one read from disk."""
    return weights_hash(backbone, ("pooler.",), floats_only=floats_only)


def code_details(ref: ModelRef, network: Any) -> dict[str, str]:
    """What run.json records of the code that came with a stored model, or with its base."""
    if not ref.trusted or callable(ref.source):
        return {}
    adapter = Adapter.of(ref)
    if not any(hashes := [code_of(ref), adapter and code_of(adapter.base)]):
        return {}
    return {"own_code": digest(*hashes), "own_class": type(network).__name__}


def _effective_settings(config: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _effective_settings(value) if isinstance(value, dict) else value
        for name, value in config.items()
        if not _NO_EFFECT.search(str(name))
    }
