"""A float32 head on a narrow body. bfloat16 rounds a logit of 100 to half a nat."""

from typing import Any

import torch

from syntactic_anomalies.core.errors import BrokenModel
from syntactic_anomalies.models.loading.calling import output_projection
from syntactic_anomalies.models.loading.weight_files import stored_tensors
from syntactic_anomalies.models.naming.files import explaining_load_failures
from syntactic_anomalies.models.naming.reference import ModelRef


def widen_head(network: Any, ref: ModelRef) -> bool:
    """Give the final projection float32 weights of its own. False if the model has no such module.

    Embeddings that were tied to it stay narrow. `ref` holds the weights.
    """
    if (projection := output_projection(network)) is None:
        return False
    for module in projection.modules():
        for name, weight in list(module.named_parameters(recurse=False)):
            if weight.is_floating_point() and weight.element_size() > 1:
                wide = _as_stored(weight, ref).to(weight.device, torch.float32, copy=True)
                setattr(module, name, torch.nn.Parameter(wide, requires_grad=False))
    projection.register_forward_pre_hook(_widen_input)
    return True


def _as_stored(weight: torch.Tensor, ref: ModelRef) -> torch.Tensor:
    """The tensor that it was rounded from. Its values find it, since loading renames tensors."""
    try:
        with explaining_load_failures(ref):
            alike = (tensor for _, tensor in stored_tensors(ref) if tensor.shape == weight.shape)
            return next((each for each in alike if torch.equal(each.to(weight), weight)), weight)
    except BrokenModel:  # The weights are in a format that only transformers reads.
        return weight


def _widen_input(module: Any, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(each.float() if torch.is_floating_point(each) else each for each in inputs)
