"""One model's swaps on one task, and the rule by which it is said to use a direction."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from syntactic_anomalies.reporting.phrases import layer_listing
from syntactic_anomalies.results.manifest import SwapItems
from syntactic_anomalies.results.measurements import (
    DAS_CONTROL,
    RANDOM,
    Index,
    Measurement,
    distinct,
    indexed,
)
from syntactic_anomalies.results.verdicts import is_above, is_below, is_tested

STATE, PROBE, DAS = "state", "probe", "das"
NAMES = {
    STATE: "the whole state",
    PROBE: "the probe's direction",
    "mean": "the mean direction",
    DAS: "the DAS direction",
    DAS_CONTROL: "the control of DAS",
    RANDOM: "a random direction",
}
"""What is swapped, in the order of the page."""
CONTROLS = (DAS_CONTROL, RANDOM)
_EFFECT, _CUE, _ANSWER, _LONGEST_WORD = "log_odds_ratio", "cue", "answer", 12


def controls_of(direction: str) -> Sequence[str]:
    return CONTROLS if direction == DAS else [RANDOM]


@dataclass(frozen=True, eq=False)
class Swaps:
    model: str
    """Its label."""
    task: str
    about: Mapping[str, Any]
    """The model's entry in run.json."""
    items: SwapItems
    measurements: Sequence[Measurement]

    @cached_property
    def _index(self) -> Index:
        return indexed(self.measurements, "metric", "probe", "layer", "subset", "versus")

    @property
    def accuracy(self) -> Measurement | None:
        return self._index.get(("accuracy", None, None, "all", None))

    @property
    def whole_text(self) -> Measurement | None:
        return self._index.get((_EFFECT, "text", None, "whole_text", None))

    def summary(self, direction: str) -> Measurement | None:
        return self._index.get((_EFFECT, direction, None, "all", None))

    def lead(self, direction: str, control: str) -> Measurement | None:
        return self._index.get((f"{_EFFECT}_change", direction, None, "all", control))

    def effect(self, direction: str, layer: int, position: str) -> Measurement | None:
        return self._index.get((_EFFECT, direction, layer, position, None))

    def reading(self, layer: int, position: str) -> Measurement | None:
        return self._index.get(("probe_accuracy", PROBE, layer, position, None))

    @cached_property
    def swapped(self) -> list[str]:
        """What was swapped, the controls included."""
        found = {m["probe"] for m in self.measurements if m["metric"] == _EFFECT}
        return [name for name in NAMES if name in found]

    @property
    def candidates(self) -> list[str]:
        """What was swapped, without the controls."""
        return [name for name in self.swapped if name not in CONTROLS]

    @property
    def directions(self) -> list[str]:
        """The whole state is no direction: its swap shows where the cue passes, and no more."""
        return [name for name in self.candidates if name != STATE]

    @cached_property
    def layers(self) -> list[int]:
        return sorted(filter(None, distinct(self.measurements, "layer")))

    @property
    def some_layers(self) -> str:
        """`only layer 1 of 6 was swapped`, or nothing if all were."""
        depth = self.about["depth"]
        if not 0 < len(self.layers) < depth:
            return ""
        verb = "were" if self.layers[1:] else "was"
        return f"only {layer_listing(self.layers)} of {depth} {verb} swapped"

    @property
    def layer_caveat(self) -> str:
        return self.some_layers and f" ({self.some_layers})"

    @cached_property
    def positions(self) -> list[str]:
        measured = distinct(self.measurements, "subset")
        every = dict.fromkeys([*self.items["positions"], _ANSWER])
        return [name for name in every if name in measured]

    def chosen(self, direction: str) -> dict[int, str]:
        """Each layer's best position on validation."""
        own = self.about.get("chosen_positions", {}).get(self.task, {}).get(direction, {})
        return {int(layer): position for layer, position in own.items()}

    def word(self, position: str) -> str:
        """The example's word at the end of a position, or the two if its halves differ there."""
        if position not in self.items["positions"]:
            return "[mask]"
        place, words = self.items["positions"].index(position), []
        for half in self.items["example"]:
            word = "".join(half["text"][: half["ends"][place]].split()[-1:])
            words.append(word if len(word) <= _LONGEST_WORD else f"…{word[1 - _LONGEST_WORD :]}")
        return "/".join(dict.fromkeys(words))

    def can_reach_answer(self, layer: int, position: str) -> bool:
        """After the last block, only the state from which the answer is read still matters.

        A task's only position may be its cue, which need not end the text. A swap there then
        changes nothing at all.
        """
        last = self.items["positions"][-1] if self.about["method"] == "sum" else _ANSWER
        if layer < self.about["depth"]:
            return True
        swapped = self.effect(RANDOM, layer, position)
        return position == last and (last != _CUE or bool(swapped and swapped["value"]))

    def against_controls(self, direction: str) -> list[Measurement | None]:
        """The figures that must all be clearly above zero for a swap to count."""
        controls = controls_of(direction)
        return [self.summary(direction), *(self.lead(direction, name) for name in controls)]

    def for_use(self, direction: str) -> list[Measurement | None]:
        """A swap can move the answers even of an untrained model, so it must also do the task."""
        return [self.accuracy, *self.against_controls(direction)]

    def moves(self, direction: str) -> bool:
        return all(map(is_above, self.against_controls(direction)))

    @property
    def used(self) -> list[str]:
        return [name for name in self.directions if all(map(is_above, self.for_use(name)))]

    @property
    def is_judged(self) -> bool:
        return any(is_tested(self.lead(name, RANDOM)) for name in self.candidates)

    def outcome(self, direction: str) -> str:
        if direction in CONTROLS:
            return "a control"
        if not self.is_judged:
            return "too few items to judge"
        if direction in self.used:
            return "used"
        if self.moves(direction):
            failed = "" if is_above(self.accuracy) else ", but the task is not clearly done"
            return f"moves the answer{failed}"
        hurdles = {
            "random": self.lead(direction, RANDOM),
            "zero": self.summary(direction),
            "its control": self.lead(direction, DAS_CONTROL),
        }
        name, failed_at = next(item for item in hurdles.items() if not is_above(item[1]))
        return f"{'clearly below' if is_below(failed_at) else 'not clearly above'} {name}"
