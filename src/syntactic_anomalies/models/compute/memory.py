"""How much memory is free for weights, in main memory and on this process's GPUs."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil
import torch

_GROUPS, _OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# The folder, the limit, the use and the prefix of the statistics, in cgroups 2 and 1.
_LAYOUTS = {
    "": ("", "memory.max", "memory.current", ""),
    "memory": ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def free_main_memory() -> int:
    """In bytes, with free swap, and within the limit of a container or a cluster job."""
    free = psutil.virtual_memory().available + psutil.swap_memory().free
    return min([free, *(limit - used for limit, used in _limits_of_groups())])


def share_of_main_memory() -> float:
    """What one process can count on. Those of a machine get the same answer whenever they ask."""
    if (processes := processes_on_this_machine()) == 1:
        return free_main_memory()
    limits = (limit for limit, _ in _limits_of_groups())
    return min([psutil.virtual_memory().total, *limits]) / processes


def processes_on_this_machine() -> int:
    return int(os.environ.get("LOCAL_WORLD_SIZE", "1"))


def gpu_index(device: torch.device) -> int:
    return torch.cuda.current_device() if device.index is None else device.index


def own_gpus(device: torch.device) -> list[int]:
    if int(os.environ.get("WORLD_SIZE", "1")) > 1:  # The other GPUs belong to other processes.
        return [gpu_index(device)]
    return list(range(torch.cuda.device_count()))


def free_on_gpu(index: int) -> float:
    """With what PyTorch has reserved and does not use."""
    unused = torch.cuda.memory_reserved(index) - torch.cuda.memory_allocated(index)
    return torch.cuda.mem_get_info(index)[0] + unused


def _limits_of_groups() -> Iterator[tuple[int, int]]:
    """Of each control group above this process: its limit, and how much of that is in use."""
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.is_file() else []
    for _, controller, path in (line.split(":", 2) for line in lines):
        if controller not in _LAYOUTS:
            continue
        root, limit, use, prefix = _LAYOUTS[controller]
        own = Path(path.lstrip("/"))
        for group in (_GROUPS / root / each for each in (own, *own.parents)):
            with suppress(OSError, ValueError):  # Without a limit, the file says "max".
                most, used = (int((group / name).read_text()) for name in (limit, use))
                stats = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
                # Cached files count as used, and give way.
                cached = (int(stats.get(f"{prefix}{s}active_file", 0)) for s in ("", "in"))
                yield most, used - sum(cached)
