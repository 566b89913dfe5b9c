"""Faults of a corpus as a whole, which skipping its sentences one by one would hide."""

from collections.abc import Sequence

from syntactic_anomalies.anomalies import check_text
from syntactic_anomalies.anomalies.english.language import foreign_language
from syntactic_anomalies.core.errors import InputError

SAMPLE_SIZE = 1000


def check_english(sample: Sequence[str], corpus: str) -> None:
    """A few foreign sentences pass for English, and would be all that such a corpus gave."""
    if language := foreign_language(sample):
        raise InputError(
            f"{corpus} is mostly in {language}, and the rules are for English. If part of it is "
            "English, give that part alone."
        )


def lower_case_advice(sample: Sequence[str], lower_case: bool) -> str:
    """What to say if the lack of capitals costs a large part of the sentences, or nothing."""
    usable = [text for text in sample if check_text(text, lower_case=True) is None]
    lost = sum(check_text(text) is not None for text in usable)
    if lower_case or 4 * lost <= len(usable):
        return ""
    return (
        f"About {lost / len(sample):.0%} of the text was skipped for want of a capital. If it is "
        "lower-cased, pass --lower-case."
    )
