"""A probe as the content of a safetensors file."""

from pathlib import Path
from typing import Any

import safetensors.numpy

from syntactic_anomalies.core.errors import InputError, first_line
from syntactic_anomalies.probes.probe import Probe


def probe_bytes(probe: Probe) -> bytes:
    return safetensors.numpy.save(probe.weights)


def load_probe(folder: Path, entry: dict[str, Any]) -> Probe:
    """`entry` is one of the `probes` in run.json."""
    path = folder / entry["path"]
    try:
        return Probe(safetensors.numpy.load(path.read_bytes()), entry["tuned"])
    except (OSError, safetensors.SafetensorError) as error:
        raise InputError(f"The probe {path} is missing or damaged: {first_line(error)}") from error
