"""The language models of a report. Of a series of checkpoints, that is only the last."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.reporting.preference.failures import Failure, failures
from syntactic_anomalies.reporting.ranking import best_first
from syntactic_anomalies.results.manifest import final_models
from syntactic_anomalies.results.measurements import Measurement, by_test, matching, pick, select
from syntactic_anomalies.results.results import Results


@dataclass(frozen=True, eq=False)
class LanguageModelResults:
    label: str
    short: str
    run: Results
    name: str
    about: dict[str, Any]
    measurements: list[Measurement]

    @cached_property
    def by_task(self) -> dict[str, Measurement]:
        """Its pair accuracy on each."""
        return {m["test"]: m for m in select(self.measurements, metric="pair_accuracy")}

    @property
    def mean(self) -> Measurement | None:
        return pick(self.measurements, metric="mean_pair_accuracy")

    @property
    def own_rows(self) -> list[Measurement]:
        """Its measurements in every analysis."""
        return select(self.run.measurements, encoder=self.name)

    @cached_property
    def _predictions(self) -> dict[str, pa.Table]:
        return by_test(matching(self.run.predictions, analysis="preference", encoder=self.name))

    def pairs(self, task: str) -> Pairs:
        table = self._predictions[task]
        groups = np.array(table["group"].to_pylist(), str)
        return replace(Pairs.from_table(task, table), group_ids=groups)

    @cached_property
    def failures(self) -> dict[str, list[Failure]]:
        """By task, with the worst first."""
        return {task: failures(task, table) for task, table in self._predictions.items()}


def language_models_of(
    runs: Sequence[Results], shorten: Callable[[str], str]
) -> list[LanguageModelResults]:
    """The most accurate comes first."""
    found = [
        (run, name, own)
        for run in runs
        for name in final_models(run.manifest["encoders"])
        if (own := select(run.measurements, analysis="preference", encoder=name, probe=None))
    ]
    names, models = [name for _, name, _ in found], []
    for run, name, own in found:
        label = f"{name} ({run.name})" if names.count(name) > 1 else name
        about = run.manifest["encoders"][name]
        about = about.get("preference", about)
        models.append(LanguageModelResults(label, shorten(label), run, name, about, own))
    return best_first(models, lambda model: model.by_task)
