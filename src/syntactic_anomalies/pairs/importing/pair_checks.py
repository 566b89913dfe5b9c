"""Refusing a table whose rows or columns do not make the pairs that they seem to."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.words import word_spans
from syntactic_anomalies.pairs.edges import Halves

_PLACEHOLDER = re.compile(
    r"[\W_]*(?:n/?a|n\.a\.|nan|null|none|nil|missing|todo|tbd|x+|\\N|#[a-z/0]+[!?]?|[\d.,]*)[-\s)>\]]*",
    re.I,
)
_LABEL = re.compile(r"\s*(?:[-+]?[\d.,]+|true|false|yes|no)\s*", re.I)
_ROWS_SAMPLED = 500


def is_placeholder(half: str, other: str) -> bool:
    """What a program or a person writes for a missing sentence. "none" may be half a word pair."""
    if len(half) > 20 or not _PLACEHOLDER.fullmatch(half):
        return False
    return len(word_spans(other)) > 1 or bool(_PLACEHOLDER.fullmatch(other)) or half.isupper()


def check_columns(pairs: Sequence[Halves], origin: str, headers: Sequence[str | None]) -> None:
    """Refuse a column of labels, and columns whose rows have slipped against each other."""
    sample = pairs[:_ROWS_SAMPLED]
    if not (sample and all(headers)):
        return
    own = [_similarity(*pair) for pair in sample]
    for header, cells in zip(headers, zip(*sample, strict=True), strict=True):
        are_names = len(set(cells)) <= len(cells) / 2 and median(own) < 0.1
        are_names = are_names and all(len(word_spans(cell)) == 1 for cell in cells)
        if are_names or 2 * sum(bool(_LABEL.fullmatch(cell)) for cell in cells) > len(cells):
            raise InputError(
                f"{origin}: the column {header!r} holds {cells[0]!r:.40} and the like, which are "
                "no sentences. --good and --bad name the two sentences of a pair, so if each row "
                "has one sentence and its label, put the halves side by side."
            )
    # Halves that start or end alike pass for a pair, which is quick to see.
    unlike = [n for n, (a, b) in enumerate(pairs) if a[:12] != b[:12] and a[-12:] != b[-12:]]
    for step, place in ((1, "below"), (-1, "above")):
        closer = [
            n
            for n in unlike
            if 0 <= n + step < len(pairs)
            and _similarity(pairs[n][0], pairs[n + step][1]) > _similarity(*pairs[n]) + 0.3
        ]
        if runs := [n for n, later in zip(closer, closer[2:], strict=False) if later == n + 2]:
            raise InputError(
                f"{origin}: from {pairs[runs[0]][0]!r:.60} on, a sentence in {headers[0]!r} is far "
                f"closer to that of {headers[1]!r} in the row {place}. One column seems to have "
                "slipped by a row. Put the halves of each pair side by side."
            )


def check_order(rows: Sequence[tuple[bool, str]], origin: str) -> None:
    """For sentences marked True or False, of which each False one must follow its True one."""
    marks = [is_good for is_good, _ in rows]
    lone = [n for n, pair in enumerate(pairwise([*marks, True])) if all(pair)]
    # A True sentence without a False one below it may have its own above it.
    is_misplaced = not marks[0] or any(n > 1 and not (marks[n - 1] or marks[n - 2]) for n in lone)
    if is_misplaced or len(lone) > 2 + len(rows) / 10:
        raise InputError(
            f"{origin} has True and False sentences that do not come in pairs with the True one "
            "first. Put each False one below its True one, or the two in columns for --good and "
            "--bad."
        )


def _similarity(one: str, other: str) -> float:
    """The Dice coefficient of their character trigrams, which needs no spaces between words."""
    padded = (f" {text[:200]} " for text in (one, other))
    first, second = ({text[n : n + 3] for n in range(len(text) - 2)} for text in padded)
    return 2 * len(first & second) / (len(first) + len(second))
