"""What one eraser does to one model on one task, and the rule by which that is an effect."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from syntactic_anomalies.results.measurements import (
    LATER_WORDS,
    LEACE,
    SHUFFLED,
    UNEDITED,
    Measurement,
)
from syntactic_anomalies.results.verdicts import is_above, is_below


class Measure(NamedTuple):
    name: str
    metric: str
    subset: str
    style: str
    """That of its changes."""


MARGIN = Measure("the margin", "margin", "all", "nats")
LATER_MARGIN = Measure("the margin on later words", "margin", LATER_WORDS, "nats")
PAIR_ACCURACY = Measure("pair accuracy", "pair_accuracy", "all", "points")
DAMAGE = Measure("a normal sentence's log-probability", "log_prob", "all", "nats")
PREFERENCES = (MARGIN, LATER_MARGIN, PAIR_ACCURACY)
INCOMPLETE, UNREAD, UNCHECKED = "incomplete", "nothing clearly read before", "not checked"
AGAINST_UNEDITED, AGAINST_SHUFFLED = "against the unedited model", "against shuffled erasers"
"""The two comparisons. No change is shown without one of these."""
_Figures = Mapping[tuple[Any, ...], Measurement]


@dataclass(frozen=True, eq=False)
class Erased:
    model: str
    """Its label."""
    layer: int
    erased: str
    task: str
    """The one that is scored."""
    figures: _Figures
    """The `index` of the model's figures on that task."""

    @staticmethod
    def index(measurements: Iterable[Measurement]) -> _Figures:
        fields = ("metric", "subset", "probe", "layer", "train", "versus")
        return {tuple(m[name] for name in fields): m for m in measurements}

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

    def reading(self, when: str) -> Measurement | None:
        """A fresh probe's accuracy, `before` or `after`. Only an eraser's own task has one."""
        return self.figures.get(("probe_accuracy", when, "logreg", self.layer, self.erased, None))

    def sign(self, measure: Measure) -> int:
        """An effect is clear in the same way against the shuffled erasers and against no edit."""
        both = self.change(measure), self.beyond_control(measure)
        return all(map(is_above, both)) - all(map(is_below, both))

    def is_judged(self, measure: Measure = MARGIN) -> bool:
        return all(
            "verdict" in (m or {}) for m in (self.change(measure), self.beyond_control(measure))
        )

    @property
    def has_effect(self) -> bool:
        return any(map(self.sign, PREFERENCES))

    @property
    def unconfirmed(self) -> list[Measure]:
        """The measures that change clearly in one of the two comparisons, yet show no effect."""
        return [
            measure
            for measure in PREFERENCES
            for both in [(self.change(measure), self.beyond_control(measure))]
            if not self.sign(measure) and any(is_above(m) or is_below(m) for m in both)
        ]

    def shortfall(self, measure: Measure) -> str:
        """Why the change in one of the `unconfirmed` measures is no effect."""
        both = {
            AGAINST_UNEDITED: self.change(measure),
            AGAINST_SHUFFLED: self.beyond_control(measure),
        }
        clear = [name for name, m in both.items() if is_above(m) or is_below(m)]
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
        if not all("verdict" in (m or {}) for m in (before, after)):
            return UNCHECKED
        if is_above(after) or is_below(after):
            return INCOMPLETE
        return "nothing clearly left" if is_above(before) else UNREAD
