"""`probe`: a dataset and encoders in, a results folder out."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.options import takes_read_options, with_reading
from syntactic_anomalies.models.encoders.protocol import Layers
from syntactic_anomalies.models.naming.checkpoints import Checkpoints
from syntactic_anomalies.runs.trainer import Encoders, ProbeTrainer


@takes_read_options()
def probe(
    encoder: Encoders | None = None,
    *,
    tokenizer: Any = None,
    checkpoints: Checkpoints | None = None,
    data: Any = "syntactic_anomalies",
    config: str | Sequence[str] | None = None,
    probe: str = "mlp",
    layers: Layers = "last",
    pooling: str | Sequence[str] | None = None,
    dtype: str = "auto",
    analysis: str | Sequence[str] | None = None,
    external: Mapping[str, PathLike] | Sequence[str] | None = None,
    clean: PathLike | None = None,
    column: str | None = None,
    controls: bool = False,
    surprisal: PathLike | None = None,
    preference: bool = False,
    locate: bool = False,
    test: Any = None,
    seeds: int = 1,
    out: PathLike = "results",
    append: bool = False,
    **reading: Any,
) -> Path:
    """Run the study on frozen encoders, and return the path of the results folder.

    An encoder is a Hub id, a folder, `bow`, `FAMILY:PATH`, a loaded model with its `tokenizer`,
    or a function from a list of sentences to their vectors. A mapping gives them names of your own.
    `checkpoints` is a Trainer's output folder, or NAME@PATTERN over a Hub model's revisions.
    """
    trainer = ProbeTrainer(**with_reading(locals()))
    trainer.train()
    return trainer.save()
