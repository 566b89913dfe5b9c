"""Which device to run on, and what it does when its memory runs out."""

import os

import torch

# A launch of one process overwrites the variable with the value of its own flag.
USE_THE_CPU = (
    "run on the CPU with ACCELERATE_USE_CPU=true (one process under `accelerate launch` needs "
    "`accelerate launch --cpu` instead)"
)
# MPS, cuBLAS and the CUDA driver raise a plain RuntimeError.
_OUT_OF_MEMORY = ("out of memory", "Invalid buffer size", "_ALLOC_FAILED")


def cpu_requested() -> bool:
    return os.environ.get("ACCELERATE_USE_CPU", "").lower() in ("1", "true", "yes")


def default_device() -> torch.device:
    """The device that accelerate gives a single process."""
    if not cpu_requested():
        if torch.cuda.is_available():
            return torch.device("cuda")
        if torch.backends.mps.is_available():
            return torch.device("mps")
    return torch.device("cpu")


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or (
        isinstance(error, RuntimeError) and any(sign in str(error) for sign in _OUT_OF_MEMORY)
    )


def free_memory() -> None:
    """Call it outside an exception handler, whose traceback keeps tensors alive."""
    from accelerate.utils.memory import clear_device_cache

    clear_device_cache(garbage_collection=True)
