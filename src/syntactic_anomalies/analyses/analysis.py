"""How an analysis declares itself."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, Flag, auto
from typing import Any, Literal

from syntactic_anomalies.analyses.study import ProbeSpec, Study
from syntactic_anomalies.results.manifest import Claim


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
    """The detection predictions of all encoders, in `study.detections`, and `study.results`."""
    LOG_PROBS = auto()
    """The language model of `--surprisal`. It is `study.model` in `prepare`, and only there."""
    OWN_HEAD = auto()
    """Each encoder's own language-model head, as `study.model.scorer`, and its vectors."""
    TOKEN_STATES = auto()
    """Each encoder's state at each token, as `study.model.token_states`, and the edits' spans."""
    PARSER = auto()
    """The spaCy pipeline of the tasks' language, `study.data.pipeline`."""
    BOTH_HALVES = auto()
    """Every sentence of every task has its other half."""
    CONTENT_WORDS = auto()
    CLEAN = auto()
    EXTERNAL = auto()
    TEST_SETS = auto()
    LANGUAGES = auto()


class Stage(Enum):
    """When an analysis runs. Each encoder passes through all but the last, in this order."""

    TOKEN_STATES = auto()
    """It comes before the encoding, as its passes give most of the sentence vectors too."""
    EVERY_LAYER = auto()
    VECTORS = auto()
    OWN_HEAD = auto()
    UNTRAINED = auto()
    AFTER_ALL = auto()


# An analysis runs at the first of these that it needs. All else that it needs is there by then.
_STAGES = {
    Need.UNTRAINED_VECTORS: Stage.UNTRAINED,
    Need.OWN_HEAD: Stage.OWN_HEAD,
    Need.EVERY_LAYER: Stage.EVERY_LAYER,
    Need.VECTORS: Stage.VECTORS,
    Need.TOKEN_STATES: Stage.TOKEN_STATES,
}
_TRAINED = Need.VECTORS | Need.EVERY_LAYER | Need.TOKEN_STATES | Need.OWN_HEAD

Group = Literal["default", "controls", "surprisal", "preference", "test", "languages", "locate"]


@dataclass(frozen=True)
class Analysis:
    run: Callable[[Study, Sequence[ProbeSpec]], None]
    """Adds measurements to `study.log`.

    If it needs an encoder, it is called once for each, with a spec for each view and seed.
    Otherwise it is called once, after the encoders, with no specs.
    """
    needs: Need
    """If the data cannot meet these, the analysis is left out with a remark."""
    optional: Need = Need.NOTHING
    """What it also uses if the data has it."""
    group: Group | None = None
    """Whether it runs by default or with that option. With None, only `--analysis` runs it."""
    prepare: Callable[[Study], Any] | None = None
    """Called once, before the encoders. What it returns goes into `study.prepared`."""
    claims: Sequence[Claim] = ()
    """What its figures are tested against. Without a claim, a figure gets no verdict."""

    def __post_init__(self) -> None:
        held = (_TRAINED, Need.UNTRAINED_VECTORS, Need.PREDICTIONS)
        if sum(bool(self.needs & need) for need in held) > 1:
            raise ValueError(
                "A trained encoder, its untrained twin and all encoders' predictions are never "
                "there at once. Declare an analysis for each."
            )

    @property
    def stage(self) -> Stage:
        return next((_STAGES[need] for need in _STAGES if need in self.needs), Stage.AFTER_ALL)
