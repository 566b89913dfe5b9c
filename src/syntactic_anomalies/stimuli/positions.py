"""Regions around a critical word, whose position a column gives."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.text import identity
from syntactic_anomalies.stimuli.designs import Design
from syntactic_anomalies.stimuli.rows import PLACEHOLDER, Rows, grouped, whole_number
from syntactic_anomalies.stimuli.texts import Part, Texts

_SPILLOVER = 2
# "word1_index" is the index of word 1, and does not say how to count.
_SAYS_FIRST = {
    0: re.compile(r"(?:(?<!\d)0|zero)[ _-]?(?:idx|index|based)", re.I),
    1: re.compile(r"(?<![a-z\d])(?:1(?:idx|index)|(?:1|one)[ _-]?(?:indexed|based))", re.I),
}


def around_critical_words(rows: Rows, design: Design, sentences: Texts) -> Texts:
    layout = design.roles.layout
    header = rows.table.require(layout.position or "")
    words = [part.text.split() for (part,) in sentences.parts]
    given = _positions(rows, design, header, words)
    first = _first_position(rows, header, given, layout.count_from)
    for row, position in given.items():
        if not 0 <= position - first < len(words[row]):
            raise InputError(
                f"{rows.place(row)}: {header!r} is {position}, and the words between the spaces "
                f"of its sentence run from {first} to {len(words[row]) - 1 + first}. Correct it, "
                "or check --count-from."
            )
    critical = {row: position - first for row, position in given.items()}
    if design.conditions:
        _remark_on_misalignment(rows, design, header, words, critical)
    spillover = _SPILLOVER if layout.spillover is None else layout.spillover
    names = ["start", "precritical", "critical"]
    names += [*(f"spillover{n}" for n in range(1, spillover + 1)), "rest"]
    texts, lacks = list(sentences.parts), {}
    for row, place in critical.items():
        bounds = [0, *(max(0, place + n) for n in range(-1, spillover + 2)), len(words[row])]
        texts[row] = [
            Part(" ".join(words[row][bounds[n] : bounds[n + 1]]), row, n + 1)
            for n in range(len(names))
        ]
        lacks[row] = frozenset(part.region or 0 for part in texts[row][1:-1] if not part.text)
    return Texts(texts, dict(enumerate(names, 1)), (1, len(names)), lacks)


def _positions(
    rows: Rows, design: Design, header: str, words: Sequence[list[str]]
) -> dict[int, int]:
    """By row. Outside a design a sentence, such as a filler, may have none."""
    given, unmarked = {}, 0
    for row, cell in enumerate(rows.texts(header)):
        if not words[row]:
            continue
        if (position := whole_number(cell)) is not None:
            given[row] = position
        elif not design.conditions and (not cell or PLACEHOLDER.fullmatch(cell)):
            unmarked += 1
        else:
            raise InputError(
                f"{rows.place(row)}: {header!r} holds {cell!r:.40}. --position takes a column "
                "with one whole number, that of the critical word."
            )
    if unmarked:
        remark(f"{unmarked:,} sentences of {rows.origin} have no {header!r}, and so no regions.")
    return given


def _first_position(rows: Rows, header: str, given: dict[int, int], stated: int | None) -> int:
    signs = {first: f"the name {header!r}" for first, s in _SAYS_FIRST.items() if s.search(header)}
    if zeros := [row for row, position in given.items() if position == 0]:
        signs[0] = f"the 0 in row {rows.records[zeros[0]]}"
    if stated is not None:
        signs[stated] = f"--count-from {stated}"
    if not signs:
        raise InputError(
            f"{rows.origin} does not show how {header!r} counts. Pass --count-from 1 if a "
            "sentence's first word is 1, or --count-from 0 if it is 0."
        )
    if len(signs) > 1:
        raise InputError(
            f"In {rows.origin}, {signs[0]} says that words count from 0, and {signs[1]} that they "
            "count from 1. Correct the one that is wrong."
        )
    return next(iter(signs))


def _remark_on_misalignment(
    rows: Rows, design: Design, header: str, words: Sequence[list[str]], critical: dict[int, int]
) -> None:
    """Two conditions are misaligned if each has the other's critical word, but somewhere else."""
    items, found = grouped(design.items), []
    for own in items.values():
        marked = [row for row in own if row in critical]
        pairs = ((one, other) for n, one in enumerate(marked) for other in marked[n + 1 :])
        for one, other in pairs:
            first, second = (list(map(identity, words[row])) for row in (one, other))
            if first[critical[one]] == second[critical[other]]:
                continue
            blocks = SequenceMatcher(None, first, second).get_matching_blocks()
            shared = {a + n: b + n for a, b, size in blocks for n in range(size)}
            if critical[one] in shared and critical[other] in shared.values():
                found.append((one, other))
                break
    if found:
        shown = " and ".join(
            f"{words[row][critical[row]]!r} in {design.conditions[row]}" for row in found[0]
        )
        remark(
            f"In {len(found):,} of {len(items):,} items of {rows.origin}, {header!r} marks "
            f"different words of what the conditions share: item {design.items[found[0][0]]} has "
            f"{shown}. Check that --position names a column that holds for every condition."
        )
