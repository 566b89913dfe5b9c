"""The sections on a run of `surprisal`. Each run has its own, so that figures never mix."""

from dataclasses import replace

from syntactic_anomalies.reporting.elements import Section
from syntactic_anomalies.reporting.surprisal import (
    checkpoints,
    conventions,
    effects,
    predictions,
    ratings,
    regions,
    words,
)
from syntactic_anomalies.reporting.surprisal.results import SurprisalResults
from syntactic_anomalies.reporting.terms import SURPRISAL_TERMS

_SECTIONS = (
    predictions.section,
    effects.section,
    regions.section,
    words.failure_section,
    ratings.section,
    words.section,
    checkpoints.section,
)


def surprisal_sections(results: SurprisalResults) -> list[Section]:
    scoring = "\n".join([*conventions.of_models(results), *conventions.caveats(results)])
    return [
        replace(
            section,
            title=results.tagged(section.title),
            method=f"{section.method}\n{scoring}",
            terms=SURPRISAL_TERMS,
        )
        for section in (make(results) for make in _SECTIONS)
    ]
