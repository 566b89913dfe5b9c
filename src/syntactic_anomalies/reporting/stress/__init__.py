"""The sections of a report on stress tests."""

from syntactic_anomalies.reporting.elements import Section
from syntactic_anomalies.reporting.stress import accuracy, errors, examples
from syntactic_anomalies.reporting.stress.results import StressResults


def stress_sections(results: StressResults) -> list[Section]:
    if not results.runs:
        return []
    return [
        accuracy.section(results),
        accuracy.drop_section(results),
        errors.section(results),
        errors.slice_section(results),
        accuracy.published_section(results),
        examples.section(results),
    ]
