"""The answer that opens a report: for each kind of run, a few sentences and one plot."""

from syntactic_anomalies.reporting.elements import Summary
from syntactic_anomalies.reporting.opening import (
    interventions,
    preference,
    probes,
    stress,
    surprisal,
)
from syntactic_anomalies.reporting.plain_tables import plain_sections
from syntactic_anomalies.reporting.studies import Studies

# Each gives None for a report without its kind of run.
_SUMMARIES = (probes.summary, preference.summary, stress.summary)


def summaries_of(studies: Studies) -> list[Summary]:
    """A kind of run without a summary of its own opens with the answers of its plain tables."""
    found = [own for summary in _SUMMARIES if (own := summary(studies))]
    found += [own for run in studies.surprisal for own in surprisal.summaries(run)]
    found += [own for run in studies.interventions for own in interventions.summaries(run)]
    return found or [Summary(section.findings) for section in plain_sections(studies.runs)]
