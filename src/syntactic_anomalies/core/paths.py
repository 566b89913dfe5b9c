"""Where the cache and the files that ship with the package are."""

import os
import re
from pathlib import Path

import platformdirs

from syntactic_anomalies.core.errors import check_choice

PACKAGE = Path(__file__).parents[1]


def cache_folder(purpose: str) -> Path:
    root = os.environ.get("SYNTACTIC_ANOMALIES_CACHE")
    return Path(root or platformdirs.user_cache_dir("syntactic-anomalies")).expanduser() / purpose


def shipped_folder(name: str) -> Path:
    """Such as `metrics`: inside the package in a wheel, and at the root in a checkout."""
    packaged = PACKAGE / "_shipped" / name
    return packaged if packaged.is_dir() else PACKAGE.parents[1] / name


def metric_path(name: str) -> str:
    """The path to give `evaluate.load` for one of this package's metrics.

    Args:
        name: anomaly_detection or nli_stress.
    """
    metrics = shipped_folder("metrics")
    check_choice("metric", name, sorted(card.parent.name for card in metrics.glob("*/README.md")))
    return str(metrics / name)


def is_reserved_name(name: str) -> bool:
    """Whether Windows keeps this name for a device, so that no file or folder can have it."""
    return bool(re.fullmatch(r"(?:con|prn|aux|nul|(?:com|lpt)[\d¹²³]) *(?:\..*)?", name, re.I))
