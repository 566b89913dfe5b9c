"""One run of `surprisal`, by its figures. Of a series of checkpoints, those are the last one's."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

from syntactic_anomalies.reporting.run_results import RunResults
from syntactic_anomalies.results.manifest import Design
from syntactic_anomalies.results.measurements import (
    RATINGS,
    SUITE,
    WORDS,
    Index,
    Measurement,
    distinct,
    indexed,
    matching,
    select,
)
from syntactic_anomalies.stimuli.contrasts import ALL

ByModel = dict[str, Measurement]


class Figure(NamedTuple):
    """A prediction's share of items, or an effect, for each model by its label."""

    test: str
    subset: str
    name: str
    formula: str
    models: ByModel
    expected: str | None = None
    """What a prediction asks of an effect. A contrast that is only a size has none."""


class SurprisalResults(RunResults):
    @property
    def designs(self) -> dict[str, Design]:
        return self.run.manifest["designs"]

    @cached_property
    def rated(self) -> list[str]:
        return distinct(select(self.run.measurements, analysis=RATINGS), "test")

    @cached_property
    def files(self) -> list[str]:
        return distinct(select(self.run.measurements, analysis=WORDS), "test")

    @cached_property
    def _index(self) -> Index:
        return indexed(self.run.measurements, "encoder", "analysis", "metric", "test", "subset")

    def of(self, analysis: str, metric: str, test: str | None, subset: str = ALL) -> ByModel:
        return {
            label: m
            for label, name in self.models.items()
            if (m := self._index.get((name, analysis, metric, test, subset)))
        }

    def rows(self, analysis: str, label: str, test: str, columns: Iterable[str]) -> pa.Table:
        """One model's predictions on one file, with those of these columns that the run has."""
        fields = {"analysis": analysis, "encoder": self.models[label], "test": test}
        kept = [name for name in columns if name in self.run.predictions.column_names]
        return matching(self.run.predictions.select([*fields, *kept]), **fields).select(kept)

    @cached_property
    def predictions(self) -> list[Figure]:
        """Each by itself, and then all of a suite's together if it has several."""
        found = []
        for test, design in self.designs.items():
            named = [(p["subset"], p["name"], p["formula"]) for p in design["predictions"]]
            if len(design["together"]) > 1:
                named.append((ALL, "all together", " & ".join(design["together"])))
            found += [Figure(test, *n, self.of(SUITE, "accuracy", test, n[0])) for n in named]
        return [each for each in found if each.models]

    @cached_property
    def suites(self) -> dict[str, ByModel]:
        """The share of each one's items that meet all of its predictions."""
        return {test: own for test in self.designs if (own := self.of(SUITE, "accuracy", test))}

    @cached_property
    def effects(self) -> list[Figure]:
        return [
            Figure(test, e["subset"], e["subset"], e["formula"], models, e["expected"])
            for test, design in self.designs.items()
            for e in design["effects"]
            if (models := self.of(SUITE, "effect", test, e["subset"]))
        ]

    def main_effects(self, most: int) -> list[Figure]:
        """All of them, or else the first of the contrasts that were asked for as sizes."""
        if len(self.effects) <= most:
            return self.effects
        return [each for each in self.effects if each.expected is None][:most]
