"""The summaries of an `intervene` run: of its swaps, and of its erasures."""

from syntactic_anomalies.reporting.elements import Plot, Summary
from syntactic_anomalies.reporting.interventions import checkpoints, erasure, maps, spillover, use
from syntactic_anomalies.reporting.interventions.results import InterventionResults
from syntactic_anomalies.reporting.terms import INTERVENTION_TERMS


def summaries(results: InterventionResults) -> list[Summary]:
    parts: list[tuple[list[str], Plot | None]] = []
    if results.swaps:
        own = [*use.sentences(results), *maps.sentences(results), *checkpoints.sentences(results)]
        parts.append((own, _swap_plot(results)))
    if results.erasures:
        own = [*erasure.sentences(results), *spillover.sentences(results)]
        parts.append((own, erasure.at_a_glance(results)))
    found = results.summaries(parts, INTERVENTION_TERMS)
    if found and (caveats := " ".join([*results.on_intervals(), *results.on_models()])):
        found[-1].sentences.append(caveats)
    return found


def _swap_plot(results: InterventionResults) -> Plot:
    if plot := checkpoints.at_a_glance(results):
        return plot
    is_by_task = use.are_many(results) and results.swapped_tasks[1:]
    return use.at_a_glance(results) if is_by_task else maps.at_a_glance(results)
