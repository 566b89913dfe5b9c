"""Faster layers for a frozen model on an x86 CPU. They patch the model in place.

With AVX-512, oneDNN runs the linear layers and applies GELU inside them. With AVX2 alone, both are
slower than PyTorch's own, so oneDNN gets only the layers in a narrow format, which it widens.
"""

import math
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
_GELU_SLOPE = 2 * math.sqrt(2 / math.pi)


def are_available(device: torch.device) -> bool:
    is_x86 = torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return device.type == "cpu" and is_x86 and torch.backends.mkldnn.is_available()


def have_room(model: torch.nn.Module) -> bool:
    """oneDNN keeps a second copy of the linear weights, which a large model can do without."""
    weights = [module.weight for module in _for_onednn(model)]
    copies = sum(w.numel() * product_dtype(w.dtype, w.device).itemsize for w in weights)
    # Weights that are mapped from their files count as free memory, and are needed as well.
    needed = copies + sum(weight.nbytes for weight in model.parameters())
    return not weights or needed < memory.share_of_main_memory()


def install(model: torch.nn.Module) -> Callable[[], None]:
    """Returns a function that undoes it."""
    undo = ExitStack()
    # glibc gives large blocks back to the system, so each layer's outputs would land on fresh
    # pages. Once it has freed a block of up to 32 MB, it keeps smaller ones for reuse.
    torch.empty(31 * 2**20, dtype=torch.uint8)

    def patch(module: Any, forward: Callable[..., Any]) -> None:
        module.forward = forward
        undo.callback(delattr, module, "forward")

    gelus = _take_out_gelus(model, undo) if _has_avx512() else {}
    for module in model.modules():
        if _GELU_APPROXIMATIONS.get(type(module).__name__) == "tanh":
            patch(module, _tanh_gelu)
    for module in _for_onednn(model):
        weight = (module.weight.T if type(module) is Conv1D else module.weight).detach()
        wide = product_dtype(weight.dtype, weight.device)
        # oneDNN would otherwise lay the weights out anew for every product.
        packed = torch.ops.mkldnn._reorder_linear_weight(weight.to(wide).contiguous(), 2048)
        bias = None if module.bias is None else module.bias.detach().to(wide)
        after: Any = ("gelu", [], gelus[module]) if module in gelus else ("none", [], "")
        patch(module, partial(_packed_linear, weight, packed, bias, after))
    return undo.close


def _has_avx512() -> bool:
    """oneDNN goes by the hardware, even if ATEN_CPU_CAPABILITY holds PyTorch's own kernels back."""
    return torch.cpu._is_avx512_supported()


def _for_onednn(model: torch.nn.Module) -> list[Any]:
    linear: list[Any] = [m for m in model.modules() if type(m) in (torch.nn.Linear, Conv1D)]
    return linear if _has_avx512() else [m for m in linear if m.weight.dtype != torch.float32]


def _tanh_gelu(inputs: torch.Tensor) -> torch.Tensor:
    """GPT-2's GELU. As 1 + tanh(x) is 2 sigmoid(2x), it needs no tanh, which is slow."""
    wide = inputs.float()
    inner = torch.addcmul(wide.new_tensor(_GELU_SLOPE), wide, wide, value=0.044715 * _GELU_SLOPE)
    return (wide * inner.mul_(wide).sigmoid_()).to(inputs.dtype)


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
