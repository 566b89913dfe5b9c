"""What the results of `surprisal` and `intervene` share. Each such run has its own sections."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from syntactic_anomalies.reporting.elements import Plot, Summary
from syntactic_anomalies.reporting.series import SeriesResults, all_series
from syntactic_anomalies.reporting.terms import Terms
from syntactic_anomalies.results.manifest import final_models
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.storage import INTERVENTION_RESULTS, SURPRISAL_RESULTS

KEPT_APART = (SURPRISAL_RESULTS.name, INTERVENTION_RESULTS.name)
"""The formats of the runs whose figures never share a section with another run's."""
MOST_MODELS = 3
"""So many fit a sentence, or a plot at a glance."""


@dataclass(frozen=True, eq=False)
class RunResults:
    run: Results
    short: Callable[[str], str]
    is_alone: bool
    """Whether it is the only run of its report."""

    def tagged(self, title: str) -> str:
        return title if self.is_alone else f"{title} ({self.run.name})"

    def in_run(self, sentence: str) -> str:
        return sentence if self.is_alone else f"“{self.run.name}”: {sentence}"

    def summaries(
        self, parts: Iterable[tuple[list[str], Plot | None]], terms: Terms
    ) -> list[Summary]:
        """A summary for each part that has sentences."""
        return [
            Summary([self.in_run(own[0]), *own[1:]], plot, terms=terms, is_list=True)
            for own, plot in parts
            if own
        ]

    @cached_property
    def models(self) -> dict[str, str]:
        """Their names by their labels, in the order in which they were given."""
        return {self.short(name): name for name in final_models(self.run.manifest["encoders"])}

    @property
    def leading(self) -> list[str]:
        """The labels of the models that the sentences speak of."""
        return list(self.models)[:MOST_MODELS]

    @cached_property
    def series(self) -> list[SeriesResults]:
        return [each for each in all_series([self.run]) if len(each.steps) > 1]

    def on_steps(self, series: SeriesResults) -> str:
        return (
            f"The curves follow {len(series.steps)} checkpoints of {self.short(series.label)}, "
            f"from step {series.steps[0]:,} to step {series.steps[-1]:,}."
        )

    def on_models(self) -> Iterator[str]:
        """The caveats on which models the sentences speak of."""
        if self.series:
            yield "Of a series of checkpoints, only the curves by step show any but the last."
        if len(self.leading) < len(self.models):
            yield f"The summary is about the first {MOST_MODELS} of {len(self.models)} models."
        if len(self.models) > 1:
            yield "No difference between the models is tested."

    def on_intervals(self) -> Iterator[str]:
        """The caveat where an interval and a verdict seem to disagree."""
        tested = [m for m in self.run.measurements if "verdict" in m]
        unclear = (m for m in tested if not m["verdict"].sign)
        if any(not m["ci_low"] <= m["verdict"].null <= m["ci_high"] for m in unclear):
            yield (
                f"A verdict allows for all {len(tested):,} tests of this run and an interval does "
                "not, so some figures are unclear although their intervals leave out 50% or zero."
            )
