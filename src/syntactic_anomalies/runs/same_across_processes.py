"""Making sure that the processes of a run have the same data and models, as they share its work."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from syntactic_anomalies.core.errors import InputError, option_name
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.encoders.protocol import Encoder
from syntactic_anomalies.models.naming.reference import ModelRef

# Each machine may keep its files in another place. What they hold is compared instead.
_PATHS = ("encoder", "model", "data", "external", "clean", "surprisal", "test", "prompt", "out")
# Two devices of one kind differ by no more than rounding.
_TOLERANCE = 0.02


def check_same(processes: ProcessGroup, values: Mapping[str, Any]) -> None:
    """`values` are by what to call them. All processes must call it, and all or none refuse."""
    first, *others = processes.gather(dict(values))
    for rank, other in enumerate(others, start=1):
        for (name, ours), theirs in zip(first.items(), other.values(), strict=False):
            if not _same(ours, theirs):
                raise InputError(
                    f"Processes 0 and {rank} differ in {name}, so their results cannot be joined. "
                    "Give every machine the same command, the same copy of the data and of each "
                    "model, and the same kind of device and versions of the libraries."
                )


def check_same_names(
    processes: ProcessGroup, refs: Sequence[ModelRef], finished: Collection[str]
) -> None:
    """Earlier results are found by name, and all processes must pass over the same models."""
    found = [ref.name in finished for ref in refs]
    check_same(processes, {"the names of the models that are already finished": found})


def run_identity(settings: Mapping[str, Any], data: str, models: int) -> dict[str, Any]:
    """`data` is a hash of the rows that the run reads."""
    options = {
        option_name(name): bool(value) if name in _PATHS else value
        for name, value in settings.items()
        if name != "data"
    }
    return options | {"the number of models": models, "their data": data}


def model_identity(
    name: str, details: Mapping[str, Any], fingerprint: str | None
) -> dict[str, Any]:
    return {
        f"the dtype of {name}": details.get("dtype"),
        f"the weights of {name}": details.get("sha256"),
        f"the config, tokenizer or device of {name}": fingerprint,
    }


def check_same_encoder(processes: ProcessGroup, encoder: Encoder, sentences: list[str]) -> None:
    identity = model_identity(encoder.name, encoder.details, encoder.fingerprint)
    check_same(processes, identity)
    if processes.size > 1 and encoder.fingerprint is None:
        # Only its vectors tell one function from another.
        sample = sentences[:: max(1, len(sentences) // 8)]
        vectors = [encoder.extract([sentence])[-1].ravel() for sentence in sample]
        check_same(processes, {f"the vectors of {encoder.name}": np.concatenate(vectors)})


def _same(ours: Any, theirs: Any) -> bool:
    if not isinstance(ours, np.ndarray):
        return bool(ours == theirs)
    if ours.shape != theirs.shape:
        return False
    return not np.linalg.norm(ours - theirs) > _TOLERANCE * np.linalg.norm(ours)
