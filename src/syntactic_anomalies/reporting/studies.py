"""The runs of a report, sorted by what each of their models was asked."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from syntactic_anomalies.reporting.phrases import MOST_NAMED, shortener
from syntactic_anomalies.reporting.preference import LanguageModelResults, language_models_of
from syntactic_anomalies.reporting.probes.encoders import (
    EncoderResults,
    by_model,
    encoders_of,
    tasks_of,
)
from syntactic_anomalies.reporting.stress.results import StressResults
from syntactic_anomalies.reporting.training import SeriesResults, all_series
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.storage import PROBE_RESULTS, STRESS_RESULTS


@dataclass(frozen=True)
class Studies:
    runs: Sequence[Results]
    encoders: list[EncoderResults]
    language_models: list[LanguageModelResults]
    series: list[SeriesResults]
    stress: StressResults

    @classmethod
    def of(cls, runs: Sequence[Results]) -> "Studies":
        probed, stressed = (
            [run for run in runs if run.manifest["format"] == kind.name]
            for kind in (PROBE_RESULTS, STRESS_RESULTS)
        )
        models = encoders_of(probed), language_models_of(runs), list(all_series(runs))
        return cls(runs, *models, StressResults.of(stressed))

    @cached_property
    def short(self) -> Callable[[str], str]:
        """A model's label for a verdict, where its full name would be in the way."""
        return shortener(name for run in self.runs for name in run.manifest["encoders"])

    def probed_on(self, task: str) -> dict[str, EncoderResults]:
        """Those that the task's verdict names, by their short labels.

        Among many, each is named at one layer: the first at which it detects the task, if any.
        """
        probed = [encoder for encoder in self.encoders if task in encoder.tasks]
        if len(probed) > MOST_NAMED:
            probed = [max(own, key=lambda e: task in e.detected) for own in by_model(probed)]
        return {self.short(encoder.label): encoder for encoder in probed}

    @property
    def main_encoders(self) -> list[EncoderResults]:
        return [encoder for encoder in self.encoders if encoder.is_main]

    @cached_property
    def tasks(self) -> list[str]:
        """Those that probes were trained on, and then the other sets of pairs."""
        tested = [m for encoder in self.encoders for m in encoder.select("test_set")]
        tested += [m for model in self.language_models for m in model.by_task.values()]
        return list(dict.fromkeys([*tasks_of(self.encoders), *(m["test"] for m in tested)]))
