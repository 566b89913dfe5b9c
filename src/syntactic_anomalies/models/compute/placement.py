"""Putting a network on its device, or spreading it over several if it does not fit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.compute import memory
from syntactic_anomalies.models.compute.devices import USE_THE_CPU, free_memory, is_out_of_memory

# The rest of a GPU's free memory is for batches and probes.
_SHARE_FOR_WEIGHTS = 0.75


def place(name: str, network: torch.nn.Module, device: torch.device) -> None:
    with explaining_lack_of_memory(name, network):
        network.to(device)


def try_to_place(network: torch.nn.Module, device: torch.device, run: Callable[[], Any]) -> bool:
    """Whether `device` has room for the network and for `run`. If not, it stays on the CPU."""
    free_memory()  # An earlier model may live on in reference cycles.
    try:
        network.to(device)
        run()
        return True
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
    network.to("cpu")
    free_memory()
    return False


def room_for_weights(device: torch.device) -> dict[Any, int]:
    """On each of this process's GPUs, for a model that is spread."""
    gpus = memory.own_gpus(device)
    return {gpu: int(_SHARE_FOR_WEIGHTS * memory.free_on_gpu(gpu)) for gpu in gpus}


def plan_spread(name: str, network: torch.nn.Module, device: torch.device) -> dict[str, Any]:
    """What the GPUs cannot hold stays in main memory, and is copied over for each batch."""
    from accelerate import infer_auto_device_map

    room = room_for_weights(device)
    # Blocks must stay on one device, since they add their input to their output.
    blocks = {n for m in network.modules() for n in getattr(m, "_no_split_modules", None) or ()}
    blocks = blocks or {
        type(block).__name__
        for stack in network.modules()
        if isinstance(stack, torch.nn.ModuleList)
        for block in stack
    }
    device_map = infer_auto_device_map(
        network, room | {"cpu": 3 * _size(network)}, no_split_module_classes=sorted(blocks)
    )
    if not room.keys() & device_map.values():
        raise too_big(name, network)
    return dict(device_map)


def spread(name: str, network: torch.nn.Module, device_map: dict[str, Any]) -> None:
    from accelerate import dispatch_model

    used = sorted({place for place in device_map.values() if place != "cpu"})
    places = [f"GPU {gpu}" for gpu in used]
    if "cpu" in device_map.values():
        places.append("main memory")
    progress.tell(f"{name} does not fit on one GPU, so it is spread over {', '.join(places)}.")
    dispatch_model(network, device_map, main_device=used[0])


class RefusingAbsentWeights(TorchFunctionMode):
    """A weight that waits in main memory has no values outside its own module's `forward`.

    PyTorch lets some operations mix it with real tensors, and they then give any numbers.
    """

    def __torch_function__(
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        if len({tensor.is_meta for tensor in tensors if tensor.ndim}) > 1:
            raise RuntimeError("A module reads another's weights, which are not on the GPU.")
        return function(*args, **kwargs or {})


@contextmanager
def explaining_lack_of_memory(name: str, network: torch.nn.Module) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise too_big(name, network) from error
        raise


def too_big(name: str, network: torch.nn.Module) -> InputError:
    return InputError(
        f"The GPU ran out of memory for {name}, whose weights take {_size(network) / 1e9:.2g} GB. "
        f"Stop other programs that use the GPU, or {USE_THE_CPU}."
    )


def _size(network: torch.nn.Module) -> int:
    return sum(tensor.nbytes for tensor in (*network.parameters(), *network.buffers()))
