"""The summaries of a `surprisal` run: of its designs, of its ratings, and of its plain texts."""

from collections.abc import Iterator

from syntactic_anomalies.reporting.elements import Plot, Summary
from syntactic_anomalies.reporting.phrases import counted, some
from syntactic_anomalies.reporting.surprisal import (
    conventions,
    effects,
    predictions,
    ratings,
    regions,
    words,
)
from syntactic_anomalies.reporting.surprisal.results import SurprisalResults
from syntactic_anomalies.reporting.terms import SURPRISAL_TERMS


def summaries(results: SurprisalResults) -> list[Summary]:
    parts = [
        ([*_designs(results)], _design_plot(results)),
        ([*ratings.sentences(results)], next(ratings.scatter_plots(results), None)),
        ([*words.sentences(results)], None),
    ]
    found = results.summaries(parts, SURPRISAL_TERMS)
    if found and (caveats := " ".join([*results.on_intervals(), *conventions.caveats(results)])):
        found[0].sentences.append(caveats)
    return found


def _designs(results: SurprisalResults) -> Iterator[str]:
    yield from predictions.sentences(results)
    yield from effects.sentences(results)
    untested = {
        test: design
        for test, design in results.designs.items()
        if not (design["predictions"] or design["effects"])
    }
    if untested:
        designs = (
            f"{test} ({counted(design['items'], 'item')})" for test, design in untested.items()
        )
        yield f"Nothing was tested in {some(designs, 3)}. To test a formula, use --contrast."
    if results.designs and not (results.predictions or results.effects or untested):
        yield "No item has all the regions that the formulas name, so nothing was tested."


def _design_plot(results: SurprisalResults) -> Plot | None:
    if predictions.are_many(results):
        return predictions.by_suite(results, results.leading)[0]
    tested = [each.test for each in (*results.predictions, *results.effects)]
    first = next(iter([*tested, *results.designs]), None)
    return None if first is None else regions.by_region(results, first, results.leading)[0]
