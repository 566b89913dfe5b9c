"""Refusing a table whose rows or columns do not make the pairs that they seem to."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise, product
from statistics import fmean, median

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.words import bare_word_spans, word_spans
from syntactic_anomalies.pairs.edges import Halves

_PLACEHOLDER = re.compile(
    r"[\W_]*(?:n/?a|n\.a\.|nan|null|none|nil|missing|todo|tbd|x+|\\N|#[a-z/0]+[!?]?|[\d.,]*)[-\s)>\]]*",
    re.I,
)
_LABEL = re.compile(r"\s*(?:[-+]?[\d.,]+|true|false|yes|no)\s*", re.I)
_ROWS_SAMPLED, _ROWS_LOOKED_UP = 500, 40
# By how much the similarity of another row's half must exceed that of a row's own.
_FAR_CLOSER = 0.3
_LONG_FILE = 500
_IF_MEANT = "If these are the pairs that you mean, use `import-pairs --verbatim`."


def _is_placeholder(half: str, other: str) -> bool:
    """What a program or a person writes for a missing sentence. "none" may be half a word pair."""
    if len(half) > 20 or not _PLACEHOLDER.fullmatch(half):
        return False
    is_no_word = half.isupper() or half.strip().isdigit()
    return is_no_word or len(word_spans(other)) > 1 or bool(_PLACEHOLDER.fullmatch(other))


def have_placeholders(pairs: Sequence[Halves]) -> list[bool]:
    """Halves such as 5,000 and 50,00 are a pair among their like, and else a row of totals."""
    lack_letters = [good != bad and not any(map(str.isalpha, good + bad)) for good, bad in pairs]
    are_meant = sum(lack_letters) > max(2, len(pairs) / 10)
    return [
        not (are_meant and lacks) and (_is_placeholder(*pair) or _is_placeholder(*pair[::-1]))
        for pair, lacks in zip(pairs, lack_letters, strict=True)
    ]


def check_columns(pairs: Sequence[Halves], origin: str, headers: Sequence[str | None]) -> None:
    """Refuse a column of labels, and columns whose rows have slipped against each other."""
    sample = pairs[:_ROWS_SAMPLED]
    if not (sample and all(headers)):
        return
    likeness = median(_similarity(*pair) for pair in sample)
    has_sentences = any(len(word_spans(half)) > 1 for pair in sample for half in pair)
    for header, cells in zip(headers, zip(*sample, strict=True), strict=True):
        # In pairs of words or numbers, one good half may have several bad ones.
        repeats = len(set(cells)) <= min(len(cells) / 2, len(cells) if has_sentences else 2)
        are_names = repeats and likeness < 0.1 and all(len(word_spans(c)) == 1 for c in cells)
        are_values = 2 * sum(bool(_LABEL.fullmatch(cell)) for cell in cells) > len(cells)
        if are_names or (are_values and (has_sentences or repeats or likeness < 0.1)):
            raise InputError(
                f"{origin}: the column {header!r} holds {cells[0]!r:.40} and the like, which are "
                "no sentences. --good and --bad name the two sentences of a pair, so if each row "
                f"has one sentence and its label, put the halves side by side. {_IF_MEANT}"
            )
    if slip := first_slip(pairs):
        row, step = slip
        raise InputError(
            f"{origin}: from {pairs[row][0]!r:.60} on, a sentence in {headers[0]!r} is closer to "
            f"that of {headers[1]!r} {'below' if step > 0 else 'above'} it. One column seems to "
            f"have slipped by a row or two. Put the halves of each pair side by side. {_IF_MEANT}"
        )


def first_slip(pairs: Sequence[Halves]) -> tuple[int, int] | None:
    """A row from which on the true other halves are some rows away, and by how many."""

    def is_closer(row: int, step: int, margin: float) -> bool:
        if min(row, row + step) < 0 or max(row, row + step) >= len(pairs):
            return False
        # Among unrelated sentences, a neighbour is a little closer half of the time.
        needed = max(_similarity(*pairs[row]) + margin, 0 if margin else 0.5)
        return _similarity(pairs[row][0], pairs[row + step][1]) > needed

    # Halves that start or end alike pass for a pair, which is quick to see.
    unlike = [n for n, (a, b) in enumerate(pairs) if a[:12] != b[:12] and a[-12:] != b[-12:]]
    # The rows of a template are all alike, so there it takes a long run to show a slip.
    for starts, length, margin in ((unlike, 3, _FAR_CLOSER), (range(0, len(pairs), 20), 12, 0)):
        for start, step in product(starts, (1, -1, 2, -2)):
            if all(is_closer(row, step, margin) for row in range(start, start + length)):
                return start, step
    return None


def first_shifted(lines: Sequence[str]) -> int | None:
    """Among halves that stand in turn, a line from which on each pair starts one line late."""
    trigrams = list(map(_trigrams, lines))
    links = [_dice(*neighbours) for neighbours in pairwise(trigrams)]
    # By how much the second line of each pair is closer to the next line than both to their own.
    leads = [links[n] - max(links[n - 1 : n + 2 : 2]) for n in range(1, len(links), 2)]
    # The lines of a template are all alike, so there it takes a long run to show a shift.
    runs = [(12, 11, 0.0), (40, 30, 0.0)]
    # In a long file, short runs come about by chance.
    if len(lines) % 2 or len(lines) < _LONG_FILE:
        runs += [(2, 2, _FAR_CLOSER), (5, 5, 0.1)]
    # One is enough if a line is known to be lost, or if the other pairs have no such design.
    if len(lines) % 2:
        runs.append((1, 1, _FAR_CLOSER))
    elif 4 < len(lines) < _LONG_FILE and sum(lead > 0 for lead in leads) <= len(leads) / 4:
        runs.append((1, 1, 2 * _FAR_CLOSER))
    starts: list[int] = []
    for length, needed, margin in runs:
        ahead = [lead > margin for lead in leads]
        found = (n for n, is_ahead in enumerate(ahead) if is_ahead)
        starts += islice((n for n in found if sum(ahead[n : n + length]) >= needed), 1)
    return 2 * min(starts) if starts else None


def are_unrelated(lines: Sequence[str]) -> bool:
    """Whether lines that should be halves in turn are as unlike as those of different pairs."""
    links = [_similarity(*neighbours) for neighbours in pairwise(lines[: 2 * _ROWS_SAMPLED])]
    if len(links) < 3:
        return False
    own, between = fmean(links[::2]), fmean(links[1::2])
    return own < min(between + 0.1, 0.4)


def check_halves_belong_together(pairs: Sequence[Halves], name: str) -> None:
    """Refuse pairs whose true halves are in other rows, as after sorting one column alone."""
    sample = range(0, len(pairs), 1 + len(pairs) // (_ROWS_LOOKED_UP + 1))
    own = {n: s for n in sample if (s := _similarity(*pairs[n])) < 1 - _FAR_CLOSER}
    most = max(3, len(sample) / 4)
    if len(own) <= most:
        return
    goods = {n: _trigrams(pairs[n][0]) for n in own}
    closer: dict[int, str] = {}
    for good, bad in pairs:
        trigrams = _trigrams(bad)
        # A half that fits its own row as well is one of several, and a design may reuse a sentence.
        fit = max(_dice(_trigrams(good), trigrams), _FAR_CLOSER)
        for n in goods.keys() - closer.keys():
            is_closer = _dice(goods[n], trigrams) > max(own[n], fit) + _FAR_CLOSER
            if is_closer and bad != pairs[n][0] and not _are_crossed(pairs[n], (good, bad)):
                closer[n] = bad
        if len(closer) > most:
            good, bad = pairs[first := min(closer)]
            raise InputError(
                f"{name}: many halves seem to be in the wrong row, as when one column is sorted or "
                f"shifted alone. {good!r:.80} is paired with {bad!r:.80}, and not with "
                f"{closer[first]!r:.80}. Put the halves of each pair together. {_IF_MEANT}"
            )


def _are_crossed(one: Halves, other: Halves) -> bool:
    """Whether two pairs are an item of a 2x2 design, whose good and bad halves share all words."""
    good, bad, other_good, other_bad = (
        Counter(half[a:b] for a, b in bare_word_spans(half)) for half in (*one, *other)
    )
    return good + other_good == bad + other_bad and good != other_bad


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
    return _dice(_trigrams(one), _trigrams(other))


def _trigrams(text: str) -> set[str]:
    padded = f" {text[:200]} "
    return {padded[n : n + 3] for n in range(len(padded) - 2)}


def _dice(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / (len(first) + len(second) or 1)
