"""The cache as a whole: what it holds, whether it has room, and clearing it."""

import json
import shutil
from pathlib import Path
from typing import Any

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.paths import cache_folder

SCRATCH = "syntactic-anomalies-scratch-"
"""The prefix of temporary folders. One remains only if a run was killed."""


def cache(*, clear: bool = False) -> list[dict[str, Any]]:
    """List each cached model's `encoder`, `dtype` and `bytes`.

    Args:
        clear: Also delete them.
    """
    # Only folders named as we name them, in case the cache was pointed at a shared place.
    patterns = ("v[0-9]*-" + "[0-9a-f]" * 32, f"{SCRATCH}*")
    folders = sorted(path for ours in patterns for path in cache_folder("vectors").glob(ours))
    entries = [_describe(folder) for folder in folders]
    if clear:
        for folder in folders:
            shutil.rmtree(folder)
    return entries


def check_disk(needed: int, *, quietly: bool = False) -> None:
    """Say how much disk the new vectors will take, and refuse if it is not there."""
    if not needed:
        return
    root = cache_folder("vectors").absolute()
    free = shutil.disk_usage(next(p for p in (root, *root.parents) if p.exists())).free
    message = f"Encoding needs {needed / 1e9:.2f} GB in {root} ({free / 1e9:.0f} GB free)."
    if needed > free:
        raise InputError(
            f"{message} Free some (`syntactic-anomalies cache --clear`), ask for fewer layers, "
            "or point SYNTACTIC_ANOMALIES_CACHE at a larger disk."
        )
    if not quietly:
        progress.tell(message)


def _describe(folder: Path) -> dict[str, Any]:
    try:
        about = json.loads((folder / "encoder.json").read_bytes())
    except (OSError, ValueError):
        about = {}  # The run was killed before it wrote the label.
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    return {
        "encoder": about.get("encoder", folder.name),
        "dtype": about.get("dtype"),
        "bytes": size,
    }
