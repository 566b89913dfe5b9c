"""Putting a network on its device, or spreading it over several if it does not fit."""

import os
from collections.abc import Callable
from typing import Any

import torch

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.compute.devices import USE_THE_CPU, free_memory, is_out_of_memory

# The rest of a GPU's free memory is for batches and probes.
_SHARE_FOR_WEIGHTS = 0.75


def place(
    name: str,
    network: torch.nn.Module,
    device: torch.device,
    run: Callable[[], Any] = lambda: None,
    *,
    may_spread: bool = True,
) -> Any:
    """Move `network` from the CPU, and return what `run` gives, which shows that it has room."""
    attempts = [lambda: network.to(device)]
    if device.type == "cuda" and may_spread:
        free_memory()  # A model that was spread before this one lives on in reference cycles.
        attempts.append(lambda: _spread(name, network, device))
    for move in attempts:
        try:
            move()
            return run()
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
    raise _too_big(name, network)


def _spread(name: str, network: torch.nn.Module, device: torch.device) -> Any:
    """What the GPUs cannot hold stays in main memory, and is copied over for each batch."""
    from accelerate import dispatch_model, infer_auto_device_map

    network.to("cpu")
    free_memory()
    gpus = list(range(torch.cuda.device_count()))
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:  # The other GPUs belong to other processes.
        gpus = [gpu for gpu in gpus if gpu == _index(device)]
    room: dict[Any, Any] = {
        gpu: int(_SHARE_FOR_WEIGHTS * torch.cuda.mem_get_info(gpu)[0]) for gpu in gpus
    }
    # Names of blocks that must stay on one device, since they add their input to their output.
    blocks = {n for m in network.modules() for n in getattr(m, "_no_split_modules", None) or ()}
    blocks = blocks or {
        type(block).__name__
        for stack in network.modules()
        if isinstance(stack, torch.nn.ModuleList)
        for block in stack
    }
    device_map = infer_auto_device_map(
        network, room | {"cpu": 2 * _size(network)}, no_split_module_classes=sorted(blocks)
    )
    used = [gpu for gpu in gpus if gpu in device_map.values()]
    if not used:
        raise _too_big(name, network)
    places = [f"GPU {gpu}" for gpu in used] + ["main memory"] * ("cpu" in device_map.values())
    progress.tell(f"{name} does not fit on one GPU, so it is spread over {', '.join(places)}.")
    return dispatch_model(network, device_map, main_device=used[0])


def _index(device: torch.device) -> int:
    return torch.cuda.current_device() if device.index is None else device.index


def _size(network: torch.nn.Module) -> int:
    return sum(tensor.nbytes for tensor in (*network.parameters(), *network.buffers()))


def _too_big(name: str, network: torch.nn.Module) -> InputError:
    return InputError(
        f"The GPU ran out of memory for {name}, whose weights take {_size(network) / 1e9:.2g} GB. "
        f"Stop other programs that use the GPU, or {USE_THE_CPU}."
    )
