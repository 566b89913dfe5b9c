"""What the kinds of run share whose sections are their own, and never mix with another run's."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from syntactic_anomalies.reporting.training import SeriesResults, all_series
from syntactic_anomalies.results.manifest import final_models
from syntactic_anomalies.results.results import Results
from syntactic_anomalies.results.storage import INTERVENTION_RESULTS, SURPRISAL_RESULTS

KEPT_APART = (SURPRISAL_RESULTS.name, INTERVENTION_RESULTS.name)
"""The formats of these kinds of run."""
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
