"""The figures of a `surprisal` run over the steps of training."""

from collections.abc import Iterator, Sequence

from syntactic_anomalies.reporting.elements import Plot, ResultTable, Section
from syntactic_anomalies.reporting.series import SeriesResults
from syntactic_anomalies.reporting.surprisal.effects import MOST_PLOTTED
from syntactic_anomalies.reporting.surprisal.predictions import AXIS
from syntactic_anomalies.reporting.surprisal.ratings import SCORES
from syntactic_anomalies.reporting.surprisal.results import Figure, SurprisalResults
from syntactic_anomalies.reporting.training import by_step, gap_findings
from syntactic_anomalies.results.measurements import RATINGS, SUITE, WORDS, Measurement, indexed

_METHOD = (
    "A checkpoint is a model as it was at one step of its training. Each read the same texts. A "
    "band is a 95% interval. Only the last checkpoint's figures are tested, and no change between "
    "steps is. results.jsonl has every figure of every step."
)


def section(results: SurprisalResults) -> Section:
    question = "How do the figures change over the steps of training?"
    section = Section("Surprisal during training", question, _METHOD)
    for series in results.series:
        section.findings += [results.on_steps(series), *gap_findings(series)]
        section.part(series.label).elements += _curves(results, series)
    return section


def _curves(results: SurprisalResults, series: SeriesResults) -> Iterator[Plot | ResultTable]:
    steps = [indexed(own, "analysis", "metric", "test", "subset") for own in series.measurements]

    def curve(
        analysis: str, metric: str, test: str | None, subset: str = "all"
    ) -> list[Measurement | None]:
        return [own.get((analysis, metric, test, subset)) for own in steps]

    def of(metric: str, figures: Sequence[Figure]) -> dict[str, list[Measurement | None]]:
        return {f"{f.test}: {f.name}": curve(SUITE, metric, f.test, f.subset) for f in figures}

    mean = {"mean of the suites": curve(SUITE, "mean_accuracy", None)}
    correlations = {
        f"{test}: {name}": curve(RATINGS, "pearson", test, score)
        for test in results.rated
        for score, name in SCORES.items()
    }
    plain = [test for test in results.files if test not in results.designs][:MOST_PLOTTED]
    effects = of("effect", results.main_effects(MOST_PLOTTED))
    bits = {test: curve(WORDS, "surprisal", test) for test in plain}
    for title, curves, axis, null, style in (
        ("Mean over the suites", mean, "items (%)", 0.5, "percent"),
        ("Predictions", of("accuracy", results.predictions), AXIS, 0.5, "percent"),
        ("Effects in bits", effects, "effect (bits)", 0, "effect"),
        ("Correlations with the ratings", correlations, "Pearson's r", 0, "correlation"),
        ("Bits a word", bits, "mean surprisal (bits)", None, "plain"),
    ):
        found = {name: own for name, own in curves.items() if any(own)}
        yield from by_step(results.tagged(title), series, found, axis, null, style)
