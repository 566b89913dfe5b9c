"""The sections of a report on probes."""

from collections.abc import Sequence

from syntactic_anomalies.reporting.elements import Section
from syntactic_anomalies.reporting.probes import (
    content_words,
    controls,
    detection,
    localization,
    mistakes,
    other,
    own_head,
    published,
    surprisal,
    test_sets,
    transfer,
)
from syntactic_anomalies.reporting.probes.encoders import encoders_of
from syntactic_anomalies.results.results import Results


def probe_sections(runs: Sequence[Results], across_runs: Results) -> list[Section]:
    encoders = encoders_of(runs)
    return [
        detection.accuracy_section(encoders),
        detection.comparison_section(encoders, across_runs),
        detection.layer_section(encoders),
        localization.section(encoders),
        own_head.section(encoders),
        test_sets.section(encoders),
        transfer.single_section(encoders),
        transfer.joint_section(encoders),
        content_words.section(encoders),
        mistakes.false_positive_section(encoders),
        controls.section(encoders),
        surprisal.section(encoders),
        *other.sections(runs),
        mistakes.sentence_section(encoders),
        published.section(encoders),
    ]
