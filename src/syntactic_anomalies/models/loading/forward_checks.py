"""Checking each shortcut against a model's plain forward pass, and dropping those that fail."""

from dataclasses import replace
from typing import Any

import torch

from syntactic_anomalies.core.errors import BrokenModel, InputError, first_line
from syntactic_anomalies.models.compute import kernels, placement
from syntactic_anomalies.models.compute.devices import USE_THE_CPU, is_out_of_memory
from syntactic_anomalies.models.compute.modes import held_tensors
from syntactic_anomalies.models.loading.transformer import Head, Transformer

TEST_SENTENCE = "A man is in the house."
# The most that rounding explains, as a share of an output's length.
_TOLERANCES = {"float32": 1e-3, "float16": 2e-2, "bfloat16": 1e-1}


class ForwardFailure(BrokenModel):
    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message)
        self.cause = cause


def check_and_prepare(model: Transformer, head: Head) -> None:
    """Move a model of ours to its device, and give it the shortcuts that leave its output alone."""
    with placement.explaining_lack_of_memory(model.name, model.network):
        if model.caller_owned:
            _forward(model, head)
        elif model.device.type == "cpu":
            _prepare_for_cpu(model, head)
        elif not placement.try_to_place(model.network, model.device, lambda: _forward(model, head)):
            _spread(model, head)


def _prepare_for_cpu(model: Transformer, head: Head) -> None:
    versions = _versions(model)
    expected = _forward(model, head)
    held = held_tensors(model.network)
    # RWKV rescales its weights as it runs, and Switch widens some. The kernels keep copies.
    suits_kernels = _versions(model) == versions
    if suits_kernels and model.fast_kernels and kernels.are_available(model.device):
        suits_kernels = _try_kernels(model, head, expected)
    else:
        _forward(model, head)
    if not suits_kernels:
        model.fast_kernels = model.details["fast_kernels"] = False
    # A model that stores tensors at each pass would mix up batches that run at the same time.
    model.thread_safe = list(map(id, held_tensors(model.network))) == list(map(id, held))


def _try_kernels(model: Transformer, head: Head, expected: torch.Tensor) -> bool:
    uninstall = kernels.install(model.network)
    if not (are_right := _gives(model, head, expected)):
        uninstall()
    return are_right


def _spread(model: Transformer, head: Head) -> None:
    if model.device.type != "cuda":
        raise placement.too_big(model.name, model.network)
    expected = _forward(replace(model, device=torch.device("cpu")), head)
    if head == "sentence_embedding":
        # sentence-transformers looks for hooks on its transformer, and moves the rest itself.
        placement.spread(model.name, model.network[0].auto_model, model.device)
        model.network.clear_placement_cache()
    else:
        placement.spread(model.name, model.network, model.device)
    # A block that reads another module's weights directly does not find them once they are moved.
    if not _gives(model, head, expected):
        raise InputError(
            f"{model.name} does not fit on one GPU, and does not give its own output when it is "
            f"spread out. Use a larger GPU, or {USE_THE_CPU}."
        )


def _gives(model: Transformer, head: Head, expected: torch.Tensor) -> bool:
    try:
        return is_within_rounding(model, _forward(model, head), expected)
    except ForwardFailure:
        return False


def is_within_rounding(model: Transformer, found: torch.Tensor, expected: torch.Tensor) -> bool:
    tolerance = _TOLERANCES.get(model.details["dtype"], _TOLERANCES["float32"])
    return bool((found - expected).norm() <= tolerance * expected.norm())


def _versions(model: Transformer) -> list[tuple[int, torch.dtype]]:
    """PyTorch counts the writes to each tensor, except under `inference_mode`."""
    return [(w._version, w.dtype) for w in model.network.parameters() if not w.is_inference()]


def _forward(model: Transformer, head: Head) -> torch.Tensor:
    try:
        with model.inference():
            output = _output(model, head).float().cpu()
    except InputError:
        raise
    except Exception as error:
        if is_out_of_memory(error):
            raise
        cause = f"{type(error).__name__}: {first_line(error)[:200]}"
        remedy = "If it needs more inputs than the tokens, wrap it in a Python function"
        if model.device.type != "cpu" and not model.caller_owned:
            remedy += f". If it lacks an operation on {model.device.type}, {USE_THE_CPU}"
        message = f"{model.name} fails on a test sentence ({cause}). {remedy}."
        raise ForwardFailure(message, cause) from error
    if not output.isfinite().all():
        message = f"{model.name} gives NaN or infinity in float32. Check its weights for NaN."
        raise ForwardFailure(message, "it gives NaN or infinity")
    return output


def _output(model: Transformer, head: Head) -> Any:
    if head == "sentence_embedding":
        encode = model.network.encode
        return encode([TEST_SENTENCE], convert_to_tensor=True, show_progress_bar=False)
    if head.endswith("_lm"):
        rows = model.tokenize([TEST_SENTENCE], add_special_tokens=head != "causal_lm")["input_ids"]
        ids = model.token_tensor(rows)
        decoded = {"decoder_input_ids": ids} if head == "seq2seq_lm" else {}
        logits = model.network(input_ids=ids, **decoded, return_dict=True).logits
        return logits.softmax(dim=-1, dtype=torch.float32)  # Some logits are minus infinity.
    if head == "classifier":
        inputs = model.inputs([(TEST_SENTENCE, TEST_SENTENCE)])
        return model.network(**inputs, return_dict=True).logits
    return model.network(**model.inputs([TEST_SENTENCE]), return_dict=True).last_hidden_state
