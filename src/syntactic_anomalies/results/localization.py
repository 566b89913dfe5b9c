"""Finding one encoder's measurements of word probes."""

from dataclasses import dataclass
from typing import Any

from syntactic_anomalies.results.measurements import (
    CHANCE,
    EDITED_CLASS,
    FALSE_POSITIVE_RATE,
    LAYER_0,
    LOCALIZATION,
    Measurement,
    pick,
    select,
)
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.verdicts import is_above

_BASELINES = {
    EDITED_CLASS: "flagging every word of the edited class",
    LAYER_0: "the same probe on layer 0",
}


@dataclass(frozen=True)
class WordResults:
    layers: dict[str, int]
    """The layer that validation chose for each task. It is empty if there are no word probes."""
    measurements: list[Measurement]
    """Each as its mean over seeds, unless one seed was asked for."""
    baselines: list[Measurement]

    @classmethod
    def of(cls, run: Results, encoder: str, seed: int | None = None) -> "WordResults":
        rows = run.over_seeds if seed is None else select(run.measurements, seed=seed)
        found = select(rows, analysis=LOCALIZATION)
        layers = run.manifest["encoders"][encoder].get(LOCALIZATION, {}).get("layers", {})
        return cls(layers, select(found, encoder=encoder), select(found, encoder=None))

    def pick(self, task: str, metric: str, **fields: Any) -> Measurement | None:
        """By default, of the task's chosen layer on its own test pairs."""
        usual = {"layer": self.layers.get(task), "test": task, "subset": "all"}
        return pick(self.measurements, train=task, metric=metric, **usual | fields)

    def baseline(self, task: str, metric: str) -> Measurement | None:
        return pick(self.baselines, probe=EDITED_CLASS, test=task, metric=metric, subset="all")

    def chance(self, test: str) -> Measurement | None:
        """The hit rate of pointing at any word."""
        return pick(self.baselines, probe=CHANCE, test=test)

    def unbeaten(self, task: str) -> list[str]:
        """The baselines whose F1 it does not clearly beat, in words."""
        changes = select(self.measurements, train=task, metric="f1_change")
        failed = [_BASELINES[m["versus"]] for m in changes if not is_above(m)]
        return failed if changes else ["the baselines"]

    def locates(self, task: str) -> bool:
        """Whether its F1 is clearly above that of both layer 0 and the edited class."""
        return not self.unbeaten(task)

    @property
    def clean(self) -> str | None:
        """The name of the test set that has only unperturbed sentences, if there is one."""
        perturbed = {m["test"] for m in select(self.measurements, metric="recall")}
        tests = (m["test"] for m in select(self.measurements, metric=FALSE_POSITIVE_RATE))
        return next((test for test in tests if test not in perturbed), None)

    def false_alarms(self, task: str, **fields: Any) -> Measurement | None:
        """On the clean sentences, or without any, on the normal halves of the task's test."""
        return self.pick(task, FALSE_POSITIVE_RATE, test=self.clean or task, **fields)

    def false_alarms_together(self) -> Measurement | None:
        """Of all the tasks' probes at once. Several tasks have that only on clean sentences."""
        return self.false_alarms("+".join(self.layers))
