"""Faults of a corpus as a whole, which skipping its sentences one by one would hide."""

from collections.abc import Sequence

from syntactic_anomalies.anomalies import Grammar
from syntactic_anomalies.anomalies.identification import foreign_language, language_name
from syntactic_anomalies.core.errors import InputError

SAMPLE_SIZE = 1000


def check_corpus_language(
    sample: Sequence[str], corpus: str, grammar: Grammar, *, can_choose: bool
) -> None:
    """A few foreign sentences pass any filter, and would be all that such a corpus gave."""
    # An undeclared language may be one that the identifier takes for its neighbour.
    if grammar.is_checked and (code := foreign_language(sample, grammar.code)):
        option = "Leave out --language" if code == "en" else f"Pass --language {code}"
        raise InputError(
            f"{corpus} is mostly in {language_name(code)}, and the rules are for {grammar.name}. "
            + f"{option}. " * can_choose
            + f"If part of it is {grammar.name}, give that part alone."
        )


def lower_case_advice(sample: Sequence[str], lower_case: bool, grammar: Grammar) -> str:
    """What to say if the lack of capitals costs a large part of the sentences, or nothing."""
    usable = [text for text in sample if grammar.check_text(text, True) is None]
    lost = sum(grammar.check_text(text, False) is not None for text in usable)
    if lower_case or 4 * lost <= len(usable):
        return ""
    return (
        f"About {lost / len(sample):.0%} of the text was skipped for want of a capital. If it is "
        "lower-cased, pass --lower-case."
    )
