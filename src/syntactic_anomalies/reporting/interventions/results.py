"""One run of `intervene`, by its figures. Of a series of checkpoints, those are the last one's."""

from functools import cached_property

from syntactic_anomalies.reporting.interventions.erased import Erased
from syntactic_anomalies.reporting.interventions.swaps import Swaps
from syntactic_anomalies.reporting.run_results import RunResults
from syntactic_anomalies.results.measurements import (
    ERASURE,
    INTERVENTION,
    LEACE,
    Measurement,
    distinct,
    grouped,
    select,
)


class InterventionResults(RunResults):
    @cached_property
    def _by_model(self) -> dict[str, list[Measurement]]:
        return grouped(self.run.measurements, "encoder")

    def _by_task(self, name: str, analysis: str) -> dict[str, list[Measurement]]:
        return grouped(select(self._by_model.get(name, []), analysis=analysis), "test")

    def layers(self, label: str) -> list[int]:
        """Those at which anything was swapped or erased."""
        own = self._by_model.get(self.models[label], [])
        return [layer for layer in distinct(own, "layer") if layer is not None]

    def swaps_of(self, name: str) -> dict[str, Swaps]:
        """By task. `name` may be that of an earlier checkpoint."""
        about, items = self.run.manifest["encoders"][name], self.run.manifest.get("swaps", {})
        return {
            task: Swaps(self.short(name), task, about, items[task], own)
            for task, own in self._by_task(name, INTERVENTION).items()
        }

    def erasures_of(self, name: str) -> list[Erased]:
        """Each eraser on each task. `name` may be that of an earlier checkpoint."""
        by_task, found = self._by_task(name, ERASURE), []
        for task, own in by_task.items():
            figures = Erased.index(own)
            places = dict.fromkeys((m["layer"], m["train"]) for m in select(own, probe=LEACE))
            found += [Erased(self.short(name), *place, task, figures) for place in places]
        return found

    @cached_property
    def swaps(self) -> list[Swaps]:
        """By model, and then by task."""
        return [each for name in self.models.values() for each in self.swaps_of(name).values()]

    @cached_property
    def _erasures(self) -> list[Erased]:
        return [each for name in self.models.values() for each in self.erasures_of(name)]

    @cached_property
    def erasures(self) -> list[Erased]:
        """Each eraser on its own task."""
        return [each for each in self._erasures if each.erased == each.task]

    @cached_property
    def spillovers(self) -> list[Erased]:
        """Each eraser on each other task."""
        return [each for each in self._erasures if each.erased != each.task]

    def swaps_in(self, label: str) -> list[Swaps]:
        return [each for each in self.swaps if each.model == label]

    def erasures_in(self, label: str) -> list[Erased]:
        return [each for each in self.erasures if each.model == label]

    @property
    def swapped_tasks(self) -> list[str]:
        return list(dict.fromkeys(each.task for each in self.swaps))

    @property
    def erased_tasks(self) -> list[str]:
        return list(dict.fromkeys(each.task for each in self.erasures))
