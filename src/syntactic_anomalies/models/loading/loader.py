"""The one loader of transformers models."""

import copy
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import torch

from syntactic_anomalies.core.errors import BrokenModel, InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.compute.devices import (
    dtype_name,
    fast_kernels_wanted,
    free_memory,
    ran_out_of_memory,
    resolve_dtype,
)
from syntactic_anomalies.models.compute.modes import restoring_state
from syntactic_anomalies.models.compute.placement import spread
from syntactic_anomalies.models.loading import pretrained
from syntactic_anomalies.models.loading.adapters import Adapter
from syntactic_anomalies.models.loading.backbone import (
    depth_of,
    has_own_parts,
    own_backbone,
    text_backbone,
    token_limit,
)
from syntactic_anomalies.models.loading.calling import (
    config_of,
    device_of,
    dtype_of,
    has_own_forward,
)
from syntactic_anomalies.models.loading.details import backbone_hash, details_of
from syntactic_anomalies.models.loading.forward_checks import (
    TEST_SENTENCE,
    ForwardFailure,
    check_and_prepare,
    explaining_forward_failure,
    logits_dtype,
)
from syntactic_anomalies.models.loading.networks import drop_pooler
from syntactic_anomalies.models.loading.own_classes import classes_in
from syntactic_anomalies.models.loading.own_states import OwnStates
from syntactic_anomalies.models.loading.random_weights import drawn, redrawn_like
from syntactic_anomalies.models.loading.tokenizer_checks import (
    file_beside,
    follow_own_file,
)
from syntactic_anomalies.models.loading.transformer import (
    Head,
    NoHead,
    Transformer,
)
from syntactic_anomalies.models.loading.wide_head import widen_head
from syntactic_anomalies.models.naming.reference import ModelRef


def load_transformer(
    ref: ModelRef,
    head: Head,
    device: torch.device,
    dtype: str = "auto",
    *,
    random_seed: int | None = None,
) -> Transformer:
    """Load a frozen model onto `device`, or wrap one that the caller has loaded, and check it.

    `random_seed` gives the same architecture with freshly initialised weights.
    """
    precision = resolve_dtype(dtype, device)
    if ref.tokenizer is not None:
        return _callers_model(ref, head, None if dtype == "auto" else precision, random_seed)
    try:
        return _read_model(ref, head, device, precision, random_seed)
    except ForwardFailure as failure:
        if precision == torch.float32:
            raise
        fault = f"{ref.name} does not run in {dtype_name(precision)} ({failure.cause})"
    # Read again, because widening the rounded weights would not give the stored ones back.
    model = _read_model(ref, head, device, torch.float32, random_seed)
    if dtype != "auto":
        raise BrokenModel(f"{fault}. Use --dtype float32, in which it does.")
    remark(f"{fault}, so it ran in float32.")
    model.details["fell_back_from"] = dtype_name(precision)
    return model


def without_head(model: Transformer) -> Transformer:
    """The same weights in memory, as if they had been loaded for their vectors alone.

    Raises NoHead if such a load would give other vectors.
    """
    if not model.holds_encoder:
        raise NoHead(f"The vectors of {model.name} need a load of their own.")
    details = {name: value for name, value in model.details.items() if name != "head_dtype"}
    if "sha256" in details:
        details["sha256"] = backbone_hash(model.backbone)
    return replace(model, network=model.backbone, details=details)


def _callers_model(
    ref: ModelRef, head: Head, wanted: torch.dtype | None, random_seed: int | None
) -> Transformer:
    network, dtype = ref.source, dtype_of(ref.source)
    own, device = dtype_name(dtype), device_of(network)
    if wanted not in (None, dtype):
        remark(f"{ref.name} is a loaded model, so it ran in its own {own}.")
    if random_seed is not None:
        network = redrawn_like(network, random_seed)
    try:
        tokenizer = copy.deepcopy(ref.tokenizer)
        follow_own_file(tokenizer, file_beside(tokenizer), ref.name, is_callers=True)
        is_own = random_seed is None
        return _checked(ref, head, network, tokenizer, device, dtype, caller_owned=is_own)
    except ForwardFailure as failure:
        if dtype == torch.float32:
            raise
        raise InputError(
            f"{ref.name} does not run in its own {own} ({failure.cause}). Some architectures "
            "run only in float32: load it with dtype=torch.float32."
        ) from failure


def _read_model(
    ref: ModelRef, head: Head, device: torch.device, dtype: torch.dtype, random_seed: int | None
) -> Transformer:
    """It takes the best way that works: straight to the device, and with a float32 head."""
    if head == "sentence_embedding":
        network = _sentence_transformer(ref, dtype, random_seed)
        return _checked(ref, head, network, network.tokenizer, device, dtype)
    is_narrow = head.endswith("_lm") and dtype != torch.float32
    straight, wide_head = device.type != "cpu" and random_seed is None, is_narrow
    while True:
        try:
            model = _read_once(ref, head, device, dtype, random_seed, straight, wide_head)
            break
        except (InputError, RuntimeError) as error:
            if straight and ran_out_of_memory(error):
                straight = False
            elif wide_head and isinstance(error, ForwardFailure):
                wide_head = False
            else:
                raise
        free_memory()
    if is_narrow and random_seed is None:
        model.details["head_dtype"] = found = dtype_name(logits_dtype(model, head))
        if found != "float32":
            remark(
                f"The head of {ref.name} could not be widened, so its logits are rounded to "
                f"{found}. Use --dtype float32 for figures to publish."
            )
    return model


def _read_once(
    ref: ModelRef,
    head: Head,
    device: torch.device,
    dtype: torch.dtype,
    random_seed: int | None,
    straight: bool,
    wide_head: bool,
) -> Transformer:
    read = partial(pretrained.read_pretrained, ref, head, dtype)
    network, tokenizer = read(device) if straight else read()
    config = config_of(network)
    adapter = Adapter.of(ref) if hasattr(network, "peft_config") else None
    read_as = type(network) if head == "none" else None

    def with_random_weights(seed: int) -> Transformer:
        kind = read_as or pretrained.headless_class(ref, config, adapter)
        return _checked(ref, "none", drawn(kind, config, dtype, seed), tokenizer, device, dtype)

    if random_seed is not None:
        del network
        return with_random_weights(random_seed)
    is_widened = wide_head and widen_head(network, adapter.base if adapter else ref)
    model = _checked(ref, head, network, tokenizer, device, dtype)
    model.with_random_weights = with_random_weights
    if head != "none" and classes_in(config):
        # Another of its classes may give the vectors, with other attention over the same weights.
        headless = None
        with suppress(InputError):  # Its config does not say which.
            headless = pretrained.headless_class(ref, config, adapter)
        model.holds_encoder &= type(network) is headless
    if is_widened and isinstance(model.backbone, OwnStates):
        model.holds_encoder = False  # Its weights include the head, and would hash otherwise.
    return model


def _backbone_of(name: str, whole: Any, tokenizer: Any, head: Head, caller_owned: bool) -> Any:
    """None if the network shows no hidden states, which a head can do without."""
    if not has_own_parts(whole):
        return text_backbone(whole)
    device = device_of(whole)
    ids = torch.tensor([tokenizer(TEST_SENTENCE)["input_ids"]], device=device)
    try:
        with explaining_forward_failure(name), restoring_state(whole, device), torch.no_grad():
            return own_backbone(whole.eval(), ids, is_callers=caller_owned)
    except ForwardFailure:
        if head == "none":
            raise
        return None


def _checked(
    ref: ModelRef,
    head: Head,
    network: Any,
    tokenizer: Any,
    device: torch.device,
    dtype: torch.dtype,
    caller_owned: bool = False,
) -> Transformer:
    whole = network[0].auto_model if head == "sentence_embedding" else network
    found = _backbone_of(ref.name, whole, tokenizer, head, caller_owned)
    if found is None and head == "none":
        fault = "is no text encoder"
        if has_own_forward(whole):
            fault = (
                "returns no hidden states, and has no single list of blocks to read them from. "
                "Have it return hidden_states"
            )
        raise InputError(f"{ref.name} is a {type(whole).__name__}, which {fault}.")
    backbone, config = whole if found is None else found, config_of(whole)
    reads_pooler = head == "sentence_embedding" and "pooler_output" in str(
        network[0].modality_config
    )
    if not (caller_owned or reads_pooler):
        drop_pooler(backbone, head)
    if head == "sentence_embedding":
        limit = network.max_seq_length
    else:
        limit = token_limit(whole, backbone, tokenizer)
    network = backbone if head == "none" else network
    details = details_of(ref, head, whole, network, backbone, tokenizer)
    model = Transformer(
        name=ref.name,
        network=network,
        backbone=backbone,
        config=config,
        depth=depth_of(backbone, whole),
        tokenizer=tokenizer,
        token_limit=limit,
        device=device,
        details=details | {"dtype": dtype_name(dtype), "token_limit": limit},
        caller_owned=caller_owned,
        fast_kernels=fast_kernels_wanted() and not caller_owned,
        holds_encoder=found is not None or not has_own_forward(whole),
    )
    places = {} if caller_owned else getattr(whole, "hf_device_map", {})
    if is_spread := len(set(places.values())) > 1:
        spread(ref.name, whole, places)
    check_and_prepare(model, head, is_spread=is_spread)
    return model


def _sentence_transformer(ref: ModelRef, dtype: torch.dtype, random_seed: int | None) -> Any:
    network = pretrained.read_sentence_transformer(ref, dtype)
    if random_seed is not None:
        network[0].model = redrawn_like(network[0].auto_model, random_seed)
    network[0].register_forward_hook(_pool_in_float32)
    for module in list(network)[1:]:
        module.float()
    file = ref.file("tokenizer.json") or file_beside(network.tokenizer)
    # With do_lower_case, sentence-transformers changes the rules on purpose.
    is_changed = bool(getattr(network[0], "do_lower_case", False))
    follow_own_file(network.tokenizer, file, ref.name, is_callers=is_changed)
    network.tokenizer.padding_side = "right"
    network.tokenizer.pad_token = network.tokenizer.pad_token or network.tokenizer.eos_token
    return network


def _pool_in_float32(module: Any, inputs: Any, features: dict[str, Any]) -> None:
    if "token_embeddings" in features:
        features["token_embeddings"] = features["token_embeddings"].float()
