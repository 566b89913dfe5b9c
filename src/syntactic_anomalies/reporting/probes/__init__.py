"""The sections of a report on probes."""

from collections.abc import Sequence

from syntactic_anomalies.reporting.elements import Section
from syntactic_anomalies.reporting.probes import (
    content_words,
    controls,
    detection,
    languages,
    layers,
    localization,
    mistakes,
    other,
    own_head,
    published,
    surprisal,
    test_sets,
    transfer,
)
from syntactic_anomalies.reporting.probes.encoders import EncoderResults, runs_of
from syntactic_anomalies.results.results import Results


def probe_sections(encoders: Sequence[EncoderResults], across_runs: Results) -> list[Section]:
    if not encoders:
        return []
    return [
        detection.accuracy_section(encoders),
        detection.comparison_section(encoders, across_runs),
        layers.section(encoders),
        localization.section(encoders),
        own_head.section(encoders),
        test_sets.section(encoders),
        languages.section(encoders),
        transfer.single_section(encoders),
        transfer.joint_section(encoders),
        content_words.section(encoders),
        mistakes.false_positive_section(encoders),
        controls.section(encoders),
        surprisal.section(encoders),
        *other.sections(runs_of(encoders)),
        published.section(encoders),
        mistakes.sentence_section(encoders),
    ]
