"""Checking each shortcut against a model's plain forward pass, and dropping those that fail."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.models.compute import kernels
from syntactic_anomalies.models.compute.devices import USE_THE_CPU, is_out_of_memory
from syntactic_anomalies.models.compute.modes import held_tensors
from syntactic_anomalies.models.compute.placement import place
from syntactic_anomalies.models.model import Head, Model

TEST_SENTENCE = "A man is in the house."
# The most that rounding explains, as a share of an output's length.
_TOLERANCES = {"float32": 1e-3, "float16": 2e-2, "bfloat16": 1e-1}


class ForwardFailure(InputError):
    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause


def check_and_prepare(model: Model, head: Head) -> None:
    """Move a model of ours to its device, and give it the shortcuts that leave its output alone."""
    forward = partial(_forward, model, head)
    if model.caller_owned:
        forward()
        return
    versions = _versions(model)
    expected = place(model.name, model.network, model.device, forward)
    if model.device.type != "cpu":
        return
    # RWKV rescales its weights as it runs, and the kernels would go on using their own copies.
    changes_its_weights = _versions(model) != versions
    held = held_tensors(model.network)
    if model.fast_kernels and kernels.are_available(model.device):
        if changes_its_weights or not _try_kernels(model, forward, expected):
            model.fast_kernels = model.details["fast_kernels"] = False
            forward()
    else:
        forward()
    # A model that stores tensors as it runs would mix up batches that run at the same time.
    model.thread_safe = list(map(id, held_tensors(model.network))) == list(map(id, held))


def _try_kernels(model: Model, forward: Callable[[], torch.Tensor], expected: torch.Tensor) -> bool:
    uninstall = kernels.install(model.network, model.device)
    try:
        error = (forward() - expected).norm()
        if error <= _TOLERANCES[model.details["dtype"]] * expected.norm():
            return True
    except ForwardFailure:
        pass
    uninstall()
    return False


def _versions(model: Model) -> list[int]:
    """PyTorch counts the writes to each tensor, except under `inference_mode`."""
    return [w._version for w in model.network.parameters() if not w.is_inference()]


def _forward(model: Model, head: Head) -> torch.Tensor:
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


def _output(model: Model, head: Head) -> Any:
    if head == "sentence_embedding":
        encode = model.network.encode
        return encode([TEST_SENTENCE], convert_to_tensor=True, show_progress_bar=False)
    if head == "causal_lm":
        ids = model.tokenize([TEST_SENTENCE], add_special_tokens=False)["input_ids"]
        logits = model.network(input_ids=model.token_tensor(ids), return_dict=True).logits
        return logits.softmax(dim=-1, dtype=torch.float32)  # Some logits are minus infinity.
    if head == "classifier":
        inputs = model.inputs([(TEST_SENTENCE, TEST_SENTENCE)])
        return model.network(**inputs, return_dict=True).logits
    return model.network(**model.inputs([TEST_SENTENCE]), return_dict=True).last_hidden_state
