"""The sections of a report on probes."""

from collections.abc import Sequence

from syntactic_anomalies.reporting.elements import Section
from syntactic_anomalies.reporting.probes import (
    controls,
    detection,
    layers,
    localization,
    mistakes,
    other,
    own_head,
    published,
    surprisal,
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
        transfer.test_set_section(encoders),
        transfer.language_section(encoders),
        transfer.single_section(encoders),
        transfer.joint_section(encoders),
        controls.content_word_section(encoders),
        mistakes.false_positive_section(encoders),
        controls.control_section(encoders),
        surprisal.section(encoders),
        *other.sections(runs_of(encoders)),
        published.section(encoders),
        mistakes.sentence_section(encoders),
    ]
