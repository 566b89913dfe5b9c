"""What one eraser does to one model on one task, and the rule by which that is an effect."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from syntactic_anomalies.results.measurements import (
    LATER_WORDS,
    LEACE,
    SHUFFLED,
    UNEDITED,
    Index,
    Measurement,
    indexed,
)
from syntactic_anomalies.results.verdicts import clear_sign, is_above, is_below, is_tested


class Measure(NamedTuple):
    name: str
    metric: str
    subset: str
    style: str
    """The style in which its changes are shown."""


MARGIN = Measure("the margin", "margin", "all", "nats")
LATER_MARGIN = Measure("the margin on later words", "margin", LATER_WORDS, "nats")
PAIR_ACCURACY = Measure("pair accuracy", "pair_accuracy", "all", "points")
DAMAGE = Measure("a normal sentence's log-probability", "log_prob", "all", "nats")
PREFERENCES = (MARGIN, LATER_MARGIN, PAIR_ACCURACY)
INCOMPLETE, UNREAD, UNCHECKED = "incomplete", "nothing clearly read before", "not checked"
DOUBTS = {INCOMPLETE: "the erasure was incomplete", UNREAD: "there may have been nothing to erase"}
AGAINST_UNEDITED, AGAINST_SHUFFLED = "against the unedited model", "against shuffled erasers"
"""The two comparisons. No change is shown without one of these."""


@dataclass(frozen=True, eq=False)
class Erased:
    model: str
    """Its label."""
    layer: int
    erased: str
    task: str
    """The one that is scored."""
    figures: Index
    """The `index` of the model's figures on that task."""

    @staticmethod
    def index(measurements: Iterable[Measurement]) -> Index:
        return indexed(measurements, "metric", "subset", "probe", "layer", "train", "versus")

    def unedited(self, measure: Measure) -> Measurement | None:
        return self.figures.get((measure.metric, measure.subset, None, None, None, None))

    def _change(self, measure: Measure, probe: str, train: str, versus: str) -> Measurement | None:
        metric = f"{measure.metric}_change"
        return self.figures.get((metric, measure.subset, probe, self.layer, train, versus))

    def change(self, measure: Measure) -> Measurement | None:
        return self._change(measure, LEACE, self.erased, UNEDITED)

    def control(self, measure: Measure) -> Measurement | None:
        return self._change(measure, SHUFFLED, self.task, UNEDITED)

    def beyond_control(self, measure: Measure) -> Measurement | None:
        return self._change(measure, LEACE, self.erased, SHUFFLED)

    def comparisons(self, measure: Measure) -> tuple[Measurement | None, Measurement | None]:
        """The change against the unedited model, and that against the shuffled erasers."""
        return self.change(measure), self.beyond_control(measure)

    def reading(self, when: str) -> Measurement | None:
        """A fresh probe's accuracy, `before` or `after`. Only an eraser's own task has one."""
        return self.figures.get(("probe_accuracy", when, "logreg", self.layer, self.erased, None))

    def sign(self, measure: Measure) -> int:
        """An effect is clear in the same way against the shuffled erasers and against no edit."""
        both = self.comparisons(measure)
        return all(map(is_above, both)) - all(map(is_below, both))

    def is_judged(self, measure: Measure = MARGIN) -> bool:
        return all(map(is_tested, self.comparisons(measure)))

    @property
    def has_effect(self) -> bool:
        return any(map(self.sign, PREFERENCES))

    @property
    def is_null(self) -> bool:
        """Whether it was judged, and shows no effect."""
        return self.is_judged() and not self.has_effect

    @property
    def unconfirmed(self) -> list[Measure]:
        """The measures that change clearly in one of the two comparisons, yet show no effect."""
        return [
            measure
            for measure in PREFERENCES
            if not self.sign(measure) and any(map(clear_sign, self.comparisons(measure)))
        ]

    def shortfall(self, measure: Measure) -> str:
        """Why the change in one of the `unconfirmed` measures is no effect."""
        names = AGAINST_UNEDITED, AGAINST_SHUFFLED
        both = dict(zip(names, self.comparisons(measure), strict=True))
        clear = [name for name, m in both.items() if clear_sign(m)]
        if clear[1:]:
            return "clear in both comparisons, but with opposite signs"
        (other,) = (m for name, m in both.items() if name not in clear)
        seems_clear = other and "verdict" in other and not other["ci_low"] <= 0 <= other["ci_high"]
        return f"clear only {clear[0]}{', after correcting for many tests' if seems_clear else ''}"

    def outcome(self, measure: Measure) -> str:
        if not self.is_judged(measure):
            return "too few pairs to judge"
        if measure in self.unconfirmed:
            return self.shortfall(measure)
        return {1: "raised", 0: "no clear effect", -1: "lowered"}[self.sign(measure)]

    @property
    def check(self) -> str:
        """What the fresh probe says of the erasure itself."""
        before, after = self.reading("before"), self.reading("after")
        if not (is_tested(before) and is_tested(after)):
            return UNCHECKED
        if clear_sign(after):
            return INCOMPLETE
        return "nothing clearly left" if is_above(before) else UNREAD
