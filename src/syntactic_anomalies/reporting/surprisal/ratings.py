"""How people's ratings correlate with a model's scores of the same sentences."""

from collections.abc import Iterator

from syntactic_anomalies.reporting import plots
from syntactic_anomalies.reporting.elements import Cell, Plot, ResultTable, Section, number
from syntactic_anomalies.reporting.phrases import counted, listing, with_interval
from syntactic_anomalies.reporting.surprisal.effects import against_zero
from syntactic_anomalies.reporting.surprisal.results import SurprisalResults
from syntactic_anomalies.results.measurements import CORRELATIONS, RATINGS, Measurement

SCORES = {"sum": "the sum", "mean": "the mean", "slor": "SLOR"}
_AXES = {
    "sum": "sum: log-probability (bits)",
    "mean": "mean: log-probability (bits a token)",
    "slor": "SLOR (bits a token)",
}
_METHOD = (
    "The sum is a sentence's log-probability, which is its surprisal with the sign turned. The "
    "mean divides that by its number of tokens. SLOR first takes away the log-probability that "
    "the tokens have by their frequencies in --unigrams, and is left out without that option. A "
    "positive correlation means that sentences with higher scores have higher ratings.\n"
    "Pearson's r is of the values, and Spearman's rho of their ranks. A sentence with several "
    "ratings counts once, with their mean. The intervals are over items, or else over sentences. "
    "No difference between the scores is tested. ratings.csv has each sentence's scores."
)
_MOST_SPELLED_OUT = 3


def section(results: SurprisalResults) -> Section:
    question = "Do the scores follow people's ratings?"
    section = Section("Ratings", question, _METHOD, [*sentences(results)], shows_plot=False)
    section.elements += [table(results), *scatter_plots(results)]
    return section


def _by_score(
    results: SurprisalResults, metric: str, test: str, label: str
) -> dict[str, Measurement]:
    return {s: m for s in SCORES if (m := results.of(RATINGS, metric, test, s).get(label))}


def sentences(results: SurprisalResults) -> Iterator[str]:
    for test in results.rated[:_MOST_SPELLED_OUT]:
        for label in results.leading:
            if scores := _by_score(results, "pearson", test, label):
                rated = counted(next(iter(scores.values()))["n"], "sentence")
                clauses = (
                    f"{with_interval(m, 'correlation').removesuffix(' [too few]')} with "
                    f"{SCORES[score]} ({against_zero(m)})"
                    for score, m in scores.items()
                )
                yield (
                    f"For {label}, the ratings of {rated} in {test} have a Pearson correlation of "
                    f"{listing(clauses)}."
                )
    if rest := results.rated[_MOST_SPELLED_OUT:]:
        yield f"The report's table has the correlations of {counted(len(rest), 'more file')}."


def table(results: SurprisalResults) -> ResultTable:
    rows: list[list[Cell]] = []
    for test in results.rated:
        for label in results.models:
            linear, ranked = (_by_score(results, metric, test, label) for metric in CORRELATIONS)
            for score, m in linear.items():
                both = (number(each, "correlation") for each in (m, ranked.get(score)))
                rows.append([test, label, SCORES[score].removeprefix("the "), m["n"], *both])
    header = ["file", "model", "score", "sentences", "Pearson", "Spearman"]
    title = results.tagged("Correlations with the ratings")
    return ResultTable(title, header, rows, filters=header[:3], leads=True)


def scatter_plots(results: SurprisalResults) -> Iterator[Plot]:
    for test in results.rated:
        for label in results.models:
            if scores := _by_score(results, "pearson", test, label):
                rows = results.rows(RATINGS, label, test, ["rating", *scores])
                panels = {_AXES[score]: rows[score].to_numpy() for score in scores}
                title = results.tagged(f"Ratings against scores: {test}, {label}")
                yield plots.scatter(title, panels, rows["rating"].to_numpy(), axis="rating")
