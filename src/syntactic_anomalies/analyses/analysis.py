"""How an analysis declares itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Flag, auto
from typing import Any, Literal

from syntactic_anomalies.analyses.study import ProbeSpec, Study


class Need(Flag):
    """What a run must load, compute or check for an analysis. It prepares nothing else."""

    NOTHING = 0
    VECTORS = auto()
    """Each encoder's vectors, at the layers that are studied in depth."""
    EVERY_LAYER = auto()
    """Each encoder's vectors, at every layer that was asked for."""
    UNTRAINED_VECTORS = auto()
    """The vectors of each encoder's architecture with random weights."""
    PREDICTIONS = auto()
    """The detection predictions of all encoders, in `study.detections`."""
    LOG_PROBS = auto()
    """The language model of `--surprisal`, as `study.language_model`.

    Only `prepare` has it, so that it is freed before the encoders run.
    """
    OWN_HEAD = auto()
    """Each encoder with its language-model head, as `study.language_model`, and its vectors."""
    TOKEN_STATES = auto()
    """Each encoder's state at each token, as `study.token_states`, and the spans of the edits."""
    PARSER = auto()
    """The spaCy pipeline of the tasks' language, `study.data.pipeline`."""
    BOTH_HALVES = auto()
    """Every sentence of every task has its other half."""
    CONTENT_WORDS = auto()
    CLEAN = auto()
    EXTERNAL = auto()
    TEST_SETS = auto()
    LANGUAGES = auto()


PER_ENCODER = (
    Need.VECTORS | Need.EVERY_LAYER | Need.UNTRAINED_VECTORS | Need.OWN_HEAD | Need.TOKEN_STATES
)

Group = Literal["default", "controls", "surprisal", "preference", "test", "languages", "locate"]


@dataclass(frozen=True)
class Analysis:
    run: Callable[[Study, Sequence[ProbeSpec]], None]
    """Adds measurements to `study.log`.

    If it needs vectors, it is called for each encoder, with a spec for each view and seed.
    Otherwise it is called once, after the encoders, with no specs.
    """
    needs: Need
    """If the data cannot meet these, the analysis is left out with a note."""
    optional: Need = Need.NOTHING
    """What it also uses if the data has it."""
    group: Group | None = None
    """Whether it runs by default or with that option. With None, only `--analysis` runs it."""
    prepare: Callable[[Study], Any] | None = None
    """Called once, before the encoders. What it returns goes into `study.prepared`."""
