"""The one loader of transformers models. It never runs a model's own code."""

import copy
import hashlib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import torch
import transformers

from syntactic_anomalies.core.errors import InputError, InputWarning
from syntactic_anomalies.core.hub_client import explaining_hub_failures
from syntactic_anomalies.models.compute import kernels
from syntactic_anomalies.models.compute.precision import dtype_name, resolve_dtype
from syntactic_anomalies.models.model import Model
from syntactic_anomalies.models.reference import ModelRef

Head = Literal["none", "causal_lm", "classifier", "sentence_embedding"]

_AUTO_CLASSES = {
    "none": "AutoModel",
    "causal_lm": "AutoModelForCausalLM",
    "classifier": "AutoModelForSequenceClassification",
}
_NO_LIMIT = 1_000_000


def load_model(
    ref: ModelRef,
    head: Head,
    device: torch.device,
    dtype: str = "auto",
    *,
    random_seed: int | None = None,
) -> Model:
    """Load a frozen model, or wrap one that the caller has loaded.

    `random_seed` gives the same architecture with freshly initialised weights.
    """
    precision = resolve_dtype(dtype, device)
    caller_owned = ref.tokenizer is not None
    if caller_owned:
        network, tokenizer = ref.source, copy.deepcopy(ref.tokenizer)
        if dtype != "auto" and precision != network.dtype:
            message = (
                f"{ref.name} is a loaded model, so it ran in its own {dtype_name(network.dtype)}."
            )
            warnings.warn(message, InputWarning, stacklevel=2)
        device, precision = network.device, network.dtype
    elif head == "sentence_embedding":
        network, tokenizer = _read_sentence_transformer(ref.source, precision, random_seed)
    else:
        network, tokenizer = _read_pretrained(ref.source, head, precision)

    if head == "sentence_embedding":
        backbone, limit = network[0].auto_model, network.max_seq_length
        config = backbone.config
    else:
        if random_seed is not None:
            network, caller_owned = _with_random_weights(network, random_seed), False
        has_head = head != "none" or ref.tokenizer is not None
        backbone, limit = _backbone(network, has_head), _token_limit(network, tokenizer)
        config = network.config
    if not caller_owned:
        _drop_pooler(backbone, head)
    if head == "none":
        network = backbone
    details = {
        "revision": _revision(ref.source),
        "sha256": _weights_hash(network, head),
        "dtype": dtype_name(precision),
        "token_limit": limit,
    }
    return Model(
        name=ref.name,
        network=network,
        backbone=backbone,
        config=config,
        tokenizer=tokenizer,
        token_limit=limit,
        device=device,
        details=details,
        caller_owned=caller_owned,
        fast_kernels=kernels.are_wanted() and not caller_owned,
    )


def read_config(ref: ModelRef) -> Any:
    """The config alone, for checks that should come before any weights are read."""
    if ref.tokenizer is not None:
        return ref.source.config
    with _reading(ref.source):
        return transformers.AutoConfig.from_pretrained(ref.source, trust_remote_code=False)


def is_sentence_transformer(ref: ModelRef) -> bool:
    if ref.tokenizer is not None:
        return False
    if Path(ref.source).is_dir():
        return (Path(ref.source) / "modules.json").is_file()
    with _reading(ref.source):
        found = transformers.utils.cached_file(
            ref.source, "modules.json", _raise_exceptions_for_missing_entries=False
        )
    return found is not None


@contextmanager
def _reading(source: str) -> Iterator[None]:
    """Silence transformers' load reports, and explain its failures."""
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    # Keep the bars of downloads, which are long, and drop the one for reading weights.
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        with explaining_hub_failures("model", source):
            yield
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _read_pretrained(source: str, head: Head, dtype: torch.dtype) -> tuple[Any, Any]:
    with _reading(source):
        network, report = getattr(transformers, _AUTO_CLASSES[head]).from_pretrained(
            source, dtype=dtype, trust_remote_code=False, output_loading_info=True
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    used_part = _backbone(network, has_head=False) if head == "none" else network
    _drop_pooler(used_part, head)
    used = set(map(id, used_part.parameters()))
    missing = [
        key
        for key, weight in network.named_parameters()
        if key in report["missing_keys"] and id(weight) in used
    ]
    if missing:
        raise InputError(
            f"{source} lacks {len(missing)} of the weights that {type(network).__name__} needs, "
            f"such as {missing[0]}. They would be random. Is it the right kind of model?"
        )
    if len(tokenizer) <= len(set(tokenizer.all_special_tokens)) + 1:
        raise InputError(f"{source} has no tokenizer files. Save the tokenizer beside the model.")
    network.config.use_cache = False
    if head == "classifier" and network.config.pad_token_id is None:
        network.config.pad_token_id = -1  # Decoders refuse a batch without one, even unpadded.
    return network.eval().requires_grad_(False), tokenizer


def _read_sentence_transformer(
    source: str, dtype: torch.dtype, random_seed: int | None
) -> tuple[Any, Any]:
    from sentence_transformers import SentenceTransformer

    with _reading(source):
        network = SentenceTransformer(
            source, device="cpu", trust_remote_code=False, model_kwargs={"dtype": dtype}
        )
        backbone = network[0].auto_model
    if random_seed is not None:
        backbone.load_state_dict(_with_random_weights(backbone, random_seed).state_dict())
    network[0].register_forward_hook(_pool_in_float32)
    for module in list(network)[1:]:
        module.float()
    network.tokenizer.padding_side = "right"
    network.tokenizer.pad_token = network.tokenizer.pad_token or network.tokenizer.eos_token
    return network, network.tokenizer


def _pool_in_float32(module: Any, inputs: Any, features: dict[str, Any]) -> None:
    features["token_embeddings"] = features["token_embeddings"].float()


def _backbone(network: Any, has_head: bool) -> Any:
    base = network.base_model if has_head else network
    return base.get_encoder() if network.config.is_encoder_decoder else base


def _drop_pooler(backbone: Any, head: Head) -> None:
    """Only a classifier reads the pooler, which is random in checkpoints saved without it."""
    if head != "classifier" and getattr(backbone, "pooler", None) is not None:
        backbone.pooler = None


def _with_random_weights(network: Any, seed: int) -> Any:
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        fresh = type(network)._from_config(copy.deepcopy(network.config), dtype=network.dtype)
    return fresh.eval().requires_grad_(False)


def _token_limit(network: Any, tokenizer: Any) -> int:
    positions = getattr(network.config, "max_position_embeddings", None) or _NO_LIMIT
    for name, module in network.named_modules():
        if name.endswith("position_embeddings") and getattr(module, "padding_idx", None):
            positions -= module.padding_idx + 1  # RoBERTa counts positions from there.
            break
    return min(tokenizer.model_max_length, positions if positions > 0 else _NO_LIMIT, _NO_LIMIT)


def _revision(source: Any) -> str | None:
    """The commit that a Hub model was loaded from."""
    from huggingface_hub import try_to_load_from_cache

    if callable(source) or Path(source).exists():
        return None
    config = try_to_load_from_cache(source, "config.json")
    return Path(config).parent.name if isinstance(config, str) else None


def _weights_hash(network: torch.nn.Module, head: Head) -> str:
    """Hashes values and not names, since libraries rename tensors between versions."""
    hasher = hashlib.sha256()
    for name, tensor in network.state_dict().items():
        # Skip the pooler, so that a caller's model hashes the same as one read from disk.
        if tensor.is_floating_point() and not (head == "none" and name.startswith("pooler.")):
            hasher.update(tensor.cpu().contiguous().reshape(-1).view(torch.uint8).numpy().data)
    return hasher.hexdigest()
