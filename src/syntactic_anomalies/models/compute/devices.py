"""Which device and number format to run in, and what a device does when its memory runs out."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from syntactic_anomalies.core.errors import check_choice

# A launch of one process overwrites the variable with the value of its own flag.
USE_THE_CPU = (
    "run on the CPU with ACCELERATE_USE_CPU=true (one process under `accelerate launch` needs "
    "`accelerate launch --cpu` instead)"
)
# MPS, cuBLAS and the CUDA driver raise a plain RuntimeError.
_OUT_OF_MEMORY = ("out of memory", "Invalid buffer size", "_ALLOC_FAILED")


def cpu_requested() -> bool:
    return os.environ.get("ACCELERATE_USE_CPU", "").lower() in ("1", "true", "yes")


def fast_kernels_wanted() -> bool:
    return os.environ.get("SYNTACTIC_ANOMALIES_FAST_KERNELS") != "0"


def default_device() -> torch.device:
    """The device that accelerate gives a single process."""
    if not cpu_requested():
        if torch.cuda.is_available():
            return torch.device("cuda")
        if torch.backends.mps.is_available():
            return torch.device("mps")
    return torch.device("cpu")


def ran_out_of_memory(error: BaseException | None) -> bool:
    """Also for an error of ours that explains such a one."""
    return error is not None and (is_out_of_memory(error) or ran_out_of_memory(error.__cause__))


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, torch.OutOfMemoryError) or (
        isinstance(error, RuntimeError) and any(sign in str(error) for sign in _OUT_OF_MEMORY)
    )


def free_memory() -> None:
    """Call it outside an exception handler, whose traceback keeps tensors alive."""
    from accelerate.utils.memory import clear_device_cache

    clear_device_cache(garbage_collection=True)


DTYPES = ("auto", "float32", "bfloat16", "float16")


def resolve_dtype(name: str, device: torch.device) -> torch.dtype:
    """`auto` is bfloat16 where the hardware computes in it, and float32 elsewhere."""
    check_choice("dtype", name, DTYPES)
    if name != "auto":
        return getattr(torch, name)
    return torch.bfloat16 if has_bfloat16(device) else torch.float32


def has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def product_dtype(dtype: torch.dtype, device: torch.device) -> torch.dtype:
    """What to multiply `dtype` matrices in.

    Narrow products are summed in float32 anyway, so widening them and rounding the result gives
    the same numbers. A CPU without narrow instructions does that many times faster.
    """
    is_native = device.type != "cpu" or (dtype == torch.bfloat16 and has_bfloat16(device))
    return dtype if is_native else torch.float32


@contextmanager
def without_tf32(device: torch.device) -> Iterator[None]:
    """By default, cuDNN rounds float32 to TF32's 10 bits in recurrent layers and convolutions."""
    try:
        was_on = device.type == "cuda" and torch.backends.cudnn.allow_tf32
    except RuntimeError:  # The caller has chosen a precision, with PyTorch's newer settings.
        was_on = False
    if was_on:
        torch.backends.cudnn.allow_tf32 = False
    try:
        yield
    finally:
        if was_on:
            torch.backends.cudnn.allow_tf32 = True


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")
