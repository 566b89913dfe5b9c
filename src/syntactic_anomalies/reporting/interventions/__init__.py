"""The sections on a run of `intervene`. Each run has its own, so that figures never mix."""

from dataclasses import replace

from syntactic_anomalies.reporting.elements import Section
from syntactic_anomalies.reporting.interventions import checkpoints, erasure, maps, spillover, use
from syntactic_anomalies.reporting.interventions.results import InterventionResults
from syntactic_anomalies.reporting.terms import INTERVENTION_TERMS

_SECTIONS = (
    use.section,
    maps.section,
    checkpoints.section,
    erasure.section,
    spillover.section,
    checkpoints.erasure_section,
)


def intervention_sections(results: InterventionResults) -> list[Section]:
    return [
        replace(section, title=results.tagged(section.title), terms=INTERVENTION_TERMS)
        for section in (make(results) for make in _SECTIONS)
    ]
