"""What a model's weights will take, and whether they fit, before any of them is read."""

import copy
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import torch
import transformers
from transformers.modeling_utils import load_state_dict

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.compute import memory, placement
from syntactic_anomalies.models.compute.devices import dtype_name, free_memory
from syntactic_anomalies.models.loading.calling import output_projection
from syntactic_anomalies.models.loading.weight_files import weight_files
from syntactic_anomalies.models.naming.files import explaining_load_failures
from syntactic_anomalies.models.naming.reference import ModelRef


class TooLarge(InputError):
    """A model's weights do not fit in this machine's memory."""


class Weights(NamedTuple):
    floats: int
    dtype: torch.dtype
    head: int = 0
    """How many more are kept in float32 beside a narrow body."""
    are_mapped: bool = False
    """Whether they are used as they lie in their files, so that processes share one copy."""
    outline: Any = None
    """The network without its memory, if transformers has its class."""

    @property
    def size(self) -> int:
        return self._size_in(self.dtype)

    def check_room(self, name: str, device: torch.device, processes: int = 1) -> None:
        """Refuse only what cannot fit. `processes` on this machine each hold the model."""
        if self._fits(self.dtype, device, processes):
            return
        free_memory()  # An earlier model may live on in reference cycles.
        if self._fits(self.dtype, device, processes):
            return
        needs = f"{name} needs {_gigabytes(self.size)} for its weights in {dtype_name(self.dtype)}"
        if processes > 1:
            needs += f", in each of the {processes} processes on this machine"
        has = f"Main memory has {_gigabytes(memory.free_main_memory())} free"
        if device.type == "cuda":
            gpus = sum(map(memory.free_on_gpu, memory.own_gpus(device)))
            has += f", and this process's GPUs {_gigabytes(gpus)}"
        remedies = []
        if self.dtype == torch.float32 and self._fits(torch.bfloat16, device, processes):
            remedies.append(f"pass --dtype bfloat16 ({_gigabytes(self._size_in(torch.bfloat16))})")
        if processes > 1:
            remedies.append("start fewer processes")
        remedies.append("use a machine or a job with more memory")
        remedy = ", or ".join(remedies)
        raise TooLarge(f"{needs}. {has}. {remedy[0].upper()}{remedy[1:]}.")

    def device_map(self, name: str, device: torch.device) -> dict[str, Any] | None:
        """Where to read the weights to. With None, they pass through main memory."""
        free_memory()
        if device.type != "cuda" or self.size < memory.free_on_gpu(memory.gpu_index(device)):
            return {"": device}
        if self.outline is None:
            return None
        places = placement.plan_spread(name, self.outline, device)
        # What stays in main memory anyway is better checked against a pass on the CPU.
        room = memory.share_of_main_memory()
        return None if "cpu" in places.values() and self.size < room / 2 else places

    def _size_in(self, dtype: torch.dtype) -> int:
        return self.floats * dtype.itemsize + (0 if dtype == torch.float32 else 4 * self.head)

    def _fits(self, dtype: torch.dtype, device: torch.device, processes: int) -> bool:
        size = float(self._size_in(dtype))
        if device.type == "cuda":
            if size <= memory.free_on_gpu(memory.gpu_index(device)):
                return True
            size -= sum(placement.room_for_weights(device).values())
        copies = 1 if self.are_mapped and dtype == self.dtype else processes
        return size * copies <= memory.free_main_memory()


def weights_of_class(kind: Any, config: Any, dtype: torch.dtype, has_head: bool) -> Weights | None:
    """From the config alone, for a class of transformers. None if that does not show them."""
    if getattr(config, "quantization_config", None):
        return None
    build = getattr(kind, "from_config", None) or kind._from_config
    options = {"trust_remote_code": False} if hasattr(kind, "from_config") else {}
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()
    try:
        with torch.device("meta"), torch.random.fork_rng(devices=[]):
            outline = build(copy.deepcopy(config), dtype=dtype, **options)
    except Exception:  # Reading the model will say what is wrong with it.
        return None
    finally:
        transformers.logging.set_verbosity(verbosity)
    projection = output_projection(outline) if has_head else None
    head = sum(weight.numel() for weight in projection.parameters()) if projection else 0
    count = sum(weight.numel() for weight in outline.parameters())
    return Weights(count, dtype, head, (config.dtype or torch.float32) == dtype, outline)


def weights_in_files(ref: ModelRef, dtype: torch.dtype) -> Weights | None:
    """From the headers of its files. None for a Hub model whose headers cannot be had."""
    from huggingface_hub import get_safetensors_metadata

    with suppress(InputError), explaining_load_failures(ref):
        if Path(ref.source).is_dir():
            return Weights(sum(map(_floats_in, weight_files(ref))), dtype)
        found = get_safetensors_metadata(ref.source, revision=ref.hub_options["revision"])
        return Weights(sum(found.parameter_count.values()), dtype)
    return None


def _floats_in(file: Path) -> int:
    """A pickle is mapped into memory, and holds a tied weight once under several names."""
    is_pickle = file.suffix != ".safetensors"
    tensors = load_state_dict(file, map_location="cpu" if is_pickle else "meta").values()
    distinct = {each.data_ptr() if is_pickle else id(each): each for each in tensors}
    return sum(each.numel() for each in distinct.values() if each.is_floating_point())


def _gigabytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"
