"""The sections of a report on probes."""

from collections.abc import Callable, Sequence

from syntactic_anomalies.reporting.elements import Section
from syntactic_anomalies.reporting.probes import (
    content_words,
    false_positives,
    general,
    localization,
    own_head,
    surprisal,
    transfer,
)
from syntactic_anomalies.reporting.probes.encoders import EncoderResults

# By the name of the analysis, in the order of the page. The encoders come with the best first.
SECTIONS: dict[str, Callable[[Sequence[EncoderResults]], Section]] = {
    "general": general.section,
    "localization": localization.section,
    "general_localization": general.word_section,
    "transfer": transfer.single_section,
    "joint_transfer": transfer.joint_section,
    "language_transfer": transfer.language_section,
    "content_only": content_words.section,
    "false_positives": false_positives.section,
    "surprisal": surprisal.section,
    "test_set": transfer.test_set_section,
    "preference": own_head.section,
}
