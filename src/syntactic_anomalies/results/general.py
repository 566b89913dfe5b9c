"""Finding one encoder's measurements of a probe that was trained on all tasks together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any

from syntactic_anomalies.results.layers import place_name
from syntactic_anomalies.results.measurements import (
    CALIBRATED,
    FALSE_POSITIVE_RATE,
    GENERAL,
    Measurement,
    distinct,
    grouped,
    pick,
    select,
)

_FIGURE = itemgetter("encoder", "layer", "pooling", "seed", "train", "test", "value")


def repeats(measurements: Sequence[Measurement]) -> list[tuple[Measurement, Measurement]]:
    """The general probe's accuracies that are another analysis's too, each with that original.

    With one task, the general probe is that task's own.
    """
    accuracies = select(measurements, metric="accuracy")
    own = {_FIGURE(m): m for m in accuracies if m["analysis"] in ("detection", "test_set")}
    return [(m, own[_FIGURE(m)]) for m in select(accuracies, analysis=GENERAL) if _FIGURE(m) in own]


def without_repeats(measurements: Sequence[Measurement]) -> list[Measurement]:
    repeated = {id(m) for m, _ in repeats(measurements)}
    return [m for m in measurements if id(m) not in repeated]


@dataclass(frozen=True)
class GeneralResults:
    """Of the sentence probe or the word probe."""

    analysis: str
    layer: int | None
    pooling: str | None
    """It is None unless validation had several to choose from."""
    own_tasks: Sequence[str]
    """Those that also have a probe of their own."""
    measurements: list[Measurement]

    @classmethod
    def of(
        cls, analysis: str, view: dict[str, Any], own_tasks: Sequence[str], rows: list[Measurement]
    ) -> "GeneralResults":
        """`view` is its entry in run.json, and `rows` has its means over seeds."""
        pooling = view.get("pooling") if len(distinct(rows, "pooling")) > 1 else None
        return cls(analysis, view["layer"], pooling, own_tasks, rows)

    @property
    def has_one_task(self) -> bool:
        return any(m["train"] in self.own_tasks for m in self.measurements)

    @property
    def metric(self) -> str:
        """That of its main figure."""
        return "accuracy" if self.analysis == GENERAL else "f1"

    @property
    def place(self) -> str | None:
        return place_name(self.layer, self.pooling)

    @property
    def validation(self) -> list[Measurement]:
        return select(self.measurements, metric=f"validation_{self.metric}")

    @cached_property
    def _by_test(self) -> dict[str, list[Measurement]]:
        tested = (m for m in self.measurements if not m["metric"].startswith("validation"))
        return grouped(tested, "test")

    @property
    def tasks(self) -> list[str]:
        return [task for task in self.own_tasks if task in self._by_test]

    @cached_property
    def other_tests(self) -> list[str]:
        """Imported test sets and external sources."""
        return [test for test in self._by_test if test not in (*self.own_tasks, self.clean)]

    @cached_property
    def clean(self) -> str | None:
        """The name of the held-out clean sentences.

        The sentence probe has an uncalibrated rate of false alarms only on them, and the word probe
        on every other test.
        """
        alarms = select(self.measurements, metric=FALSE_POSITIVE_RATE)
        uncalibrated = distinct(select(alarms, subset="all"), "test")
        if self.analysis == GENERAL:
            return next(iter(uncalibrated), None)
        return next((m["test"] for m in alarms if m["test"] not in uncalibrated), None)

    def pick(self, test: str | None, metric: str, subset: str = "all") -> Measurement | None:
        return pick(self._by_test.get(test or "", []), metric=metric, subset=subset)

    def on(self, tests: Sequence[str], metric: str, subset: str = "all") -> list[Measurement]:
        return [m for test in tests if (m := self.pick(test, metric, subset))]

    def at_threshold(self, test: str) -> list[Measurement | None]:
        """The shares of a test's perturbed and of its normal sentences that are flagged."""
        return [self.pick(test, m, CALIBRATED) for m in ("detection_rate", FALSE_POSITIVE_RATE)]

    @property
    def found(self) -> list[Measurement]:
        """The share of each task's perturbed sentences that is flagged at the threshold."""
        return self.on(self.tasks, "detection_rate", CALIBRATED)

    @property
    def false_alarms(self) -> Measurement | None:
        """On the held-out clean sentences, at the threshold."""
        return self.pick(self.clean, FALSE_POSITIVE_RATE, CALIBRATED)
