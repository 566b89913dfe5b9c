"""The sections of a report on probes."""

from collections.abc import Callable, Sequence

from syntactic_anomalies.reporting.elements import Section
from syntactic_anomalies.reporting.probes import (
    controls,
    detection,
    layers,
    localization,
    mistakes,
    own_head,
    published,
    surprisal,
    transfer,
)
from syntactic_anomalies.reporting.probes.encoders import EncoderResults
from syntactic_anomalies.results.results import Results

# By the name of the analysis, in the order of the page. Several may share a section.
SECTIONS: dict[str, Callable[[Sequence[EncoderResults]], Section]] = {
    "localization": localization.section,
    "preference": own_head.section,
    "test_set": transfer.test_set_section,
    "language_transfer": transfer.language_section,
    "transfer": transfer.single_section,
    "joint_transfer": transfer.joint_section,
    "content_only": controls.content_word_section,
    "false_positives": mistakes.false_positive_section,
    "random_weights": controls.control_section,
    "permuted_labels": controls.control_section,
    "description_length": controls.control_section,
    "surface_baseline": controls.control_section,
    "surprisal": surprisal.section,
}


def probe_sections(encoders: Sequence[EncoderResults], across_runs: Results) -> list[Section]:
    if not encoders:
        return []
    return [
        detection.accuracy_section(encoders),
        detection.comparison_section(encoders, across_runs),
        layers.section(encoders),
        *(section(encoders) for section in dict.fromkeys(SECTIONS.values())),
        published.section(encoders),
        mistakes.sentence_section(encoders),
    ]
