"""The kinds of row on which the paper saw models fail, as far as a rule can find them."""

import re
from collections.abc import Callable
from typing import NamedTuple

from syntactic_anomalies.anomalies import check_text
from syntactic_anomalies.corpus import identity
from syntactic_anomalies.stress.generate.assertion import is_negated
from syntactic_anomalies.stress.generate.senses import direct_antonyms
from syntactic_anomalies.stress.layout import NliRow

# Not "one", which is more often a pronoun.
_NUMBER = re.compile(
    r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|four|fif|six|seven"
    r"|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand|[mb]illion)\b",
    re.I,
)


class Slice(NamedTuple):
    label: str
    """What a report calls it. Its key in `SLICES` is stored, and may also be a test's name."""
    description: str
    holds: Callable[[NliRow], bool]


def _words(text: str) -> list[str]:
    return identity(text).split()


def _overlaps(row: NliRow) -> bool:
    premise, hypothesis = set(_words(row.premise)), _words(row.hypothesis)
    return sum(word in premise for word in hypothesis) >= 0.8 * len(hypothesis) > 0


def _has_antonyms(row: NliRow) -> bool:
    premise, hypothesis = set(_words(row.premise)), set(_words(row.hypothesis))
    return any(direct_antonyms(word) & (premise - hypothesis) for word in hypothesis - premise)


def _is_ill_formed(text: str) -> bool:
    return check_text(" ".join(text.split()).rstrip(".") + ".") is not None


SLICES = {
    "word_overlap": Slice(
        "shared words", "at least 80% of the hypothesis's words are in the premise", _overlaps
    ),
    "negation": Slice(
        "a negating word",
        "either sentence has a negating word",
        lambda r: is_negated(f"{r.premise} {r.hypothesis}"),
    ),
    "antonymy": Slice(
        "opposite words", "the hypothesis has a WordNet antonym of a premise word", _has_antonyms
    ),
    "length_mismatch": Slice(
        "a long premise",
        "the premise has at least four times the words of the hypothesis",
        lambda r: len(_words(r.premise)) >= 4 * len(_words(r.hypothesis)),
    ),
    "numbers": Slice(
        "a number", "the hypothesis has a number", lambda r: bool(_NUMBER.search(r.hypothesis))
    ),
    "grammaticality": Slice(
        "broken writing",
        "either sentence has fillers, stutters, no opening capital or other broken writing",
        lambda r: _is_ill_formed(r.premise) or _is_ill_formed(r.hypothesis),
    ),
}
