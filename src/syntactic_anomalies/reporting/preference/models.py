"""The language models of a report. Of a series of checkpoints, that is only the last."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.reporting.phrases import MEAN, listing
from syntactic_anomalies.reporting.preference.failures import Failure, failures
from syntactic_anomalies.reporting.ranking import best_first
from syntactic_anomalies.results.manifest import final_models
from syntactic_anomalies.results.measurements import (
    Measurement,
    by_test,
    grouped,
    matching,
    pick,
    select,
)
from syntactic_anomalies.results.results import Results

POOLED = "all pairs, pooled"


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
        return pick(self.measurements, metric="mean_pair_accuracy", subset="all")

    @property
    def overall(self) -> dict[str, Measurement]:
        """Its two means by their labels. Of one task, they would only repeat that task's figure."""
        pooled = pick(self.measurements, metric="pooled_pair_accuracy", subset="all")
        return {MEAN: self.mean} | ({POOLED: pooled} if pooled else {}) if self.mean else {}

    @cached_property
    def by_subset(self) -> dict[str, dict[str, Measurement]]:
        """For each COLUMN=VALUE of `--by`, its two means by their metric."""
        subsets = grouped((m for m in self.measurements if m["subset"] != "all"), "subset")
        return {name: {m["metric"]: m for m in own} for name, own in subsets.items()}

    @property
    def unit(self) -> str | None:
        """What each log-probability was divided by, if anything."""
        unit = self.run.manifest["settings"].get("normalize")
        return None if unit == "none" else unit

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

    def failures_on(self, task: str) -> list[Failure]:
        """The worst comes first."""
        return failures(task, self._predictions[task])

    @cached_property
    def failures(self) -> dict[str, list[Failure]]:
        return {task: self.failures_on(task) for task in self._predictions}


def scoring_caveats(models: Sequence[LanguageModelResults]) -> Iterator[str]:
    """What sets their figures apart, other than the models themselves."""
    if len(units := dict.fromkeys(model.unit or "none" for model in models)) > 1:
        yield f"The runs differ in --normalize ({listing(units)}), which moves a figure by itself."
    if len(methods := dict.fromkeys(model.about["method"] for model in models)) > 1:
        yield (
            f"The models are scored by different methods ({listing(methods)}), which can move "
            "a figure by itself."
        )
    transformers = [model for model in models if "dtype" in model.about]
    starts = (m.run.manifest["settings"].get("start_token", "auto") for m in transformers)
    for option, values in (
        ("--start-token", dict.fromkeys(starts)),
        ("--dtype", dict.fromkeys(model.about["dtype"] for model in transformers)),
    ):
        if len(values) > 1:
            yield f"The models differ in {option} ({listing(values)}), which moves figures."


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
