"""Faster linear layers for a frozen model on an x86 CPU. They patch the model in place."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from transformers.pytorch_utils import Conv1D

from syntactic_anomalies.models.compute import memory
from syntactic_anomalies.models.compute.devices import product_dtype

# Modules known to feed one linear layer straight into an activation, and their names for the two.
_FEED_FORWARD = {
    "BertIntermediate": ("dense", "intermediate_act_fn"),
    "RobertaIntermediate": ("dense", "intermediate_act_fn"),
    "XLMRobertaIntermediate": ("dense", "intermediate_act_fn"),
    "BartEncoderLayer": ("fc1", "activation_fn"),
    "BartDecoderLayer": ("fc1", "activation_fn"),
    "GPT2MLP": ("c_fc", "act"),
}
_GELU_APPROXIMATIONS = {"GELUActivation": "none", "NewGELUActivation": "tanh"}


def are_available(device: torch.device) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return device.type == "cpu" and is_x86 and torch.backends.mkldnn.is_available()


def have_room(model: torch.nn.Module) -> bool:
    """The kernels keep a second copy of the linear weights, which a large model can do without."""
    linear: list[Any] = [m for m in model.modules() if type(m) in (torch.nn.Linear, Conv1D)]
    sizes = (
        m.weight.numel() * product_dtype(m.weight.dtype, m.weight.device).itemsize for m in linear
    )
    # Weights that are mapped from their files count as free memory, and are needed as well.
    needed = sum(sizes) + sum(weight.nbytes for weight in model.parameters())
    return needed < memory.share_of_main_memory()


def install(model: torch.nn.Module) -> Callable[[], None]:
    """Lay the linear weights out for oneDNN once. Returns a function that undoes it.

    PyTorch otherwise repeats that layout work in every matrix product.
    """
    undo = ExitStack()
    gelus = _take_out_gelus(model, undo)
    module: Any
    for module in model.modules():
        if type(module) is torch.nn.Linear:
            weight = module.weight
        elif type(module) is Conv1D:
            weight = module.weight.T
        else:
            continue
        wide = product_dtype(weight.dtype, weight.device)
        packed = torch.ops.mkldnn._reorder_linear_weight(
            weight.detach().to(wide).contiguous(), 2048
        )
        bias = None if module.bias is None else module.bias.detach().to(wide)
        after: Any = ("gelu", [], gelus[module]) if module in gelus else ("none", [], "")
        module.forward = partial(_packed_linear, weight.detach(), packed, bias, after)
        undo.callback(delattr, module, "forward")
    return undo.close


def _take_out_gelus(model: torch.nn.Module, undo: ExitStack) -> dict[Any, str]:
    """Remove the GELU modules, and return the linear layers that must now apply GELU."""
    gelus = {}
    for module in list(model.modules()):
        if names := _FEED_FORWARD.get(type(module).__name__):
            linear, activation = (getattr(module, name, None) for name in names)
            approximation = _GELU_APPROXIMATIONS.get(type(activation).__name__)
            if approximation and type(linear) in (torch.nn.Linear, Conv1D):
                gelus[linear] = approximation
                setattr(module, names[1], torch.nn.Identity())
                undo.callback(setattr, module, names[1], activation)
    return gelus


def _packed_linear(
    weight: torch.Tensor, packed: torch.Tensor, bias: Any, after: Any, inputs: torch.Tensor
) -> Any:
    wide = inputs.to(packed.dtype).contiguous()
    if not (wide.requires_grad and torch.is_grad_enabled()):
        return torch.ops.mkldnn._linear_pointwise(wide, packed, bias, *after).to(inputs.dtype)
    # That kernel has no gradient, which DAS needs.
    activation, _, approximation = after
    outputs = torch.nn.functional.linear(wide, weight.to(wide), bias)
    if activation == "gelu":
        outputs = torch.nn.functional.gelu(outputs, approximate=approximation)
    return outputs.to(inputs.dtype)
