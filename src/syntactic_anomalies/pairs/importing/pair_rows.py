"""Finding the pairs where each half has a line or a row of its own."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, product

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.text import fold
from syntactic_anomalies.pairs.importing.label_columns import (
    GOOD_OR_BAD,
    LABEL_NAMES,
    YES_OR_NO,
    label_column,
    labels_among,
    word_of,
)
from syntactic_anomalies.pairs.importing.pair_checks import (
    are_unrelated,
    check_order,
    first_shifted,
)
from syntactic_anomalies.pairs.importing.pair_layouts import is_in_language_of, zorro_phenomenon

ORDERS = ("good-first", "bad-first")

RowPairs = list[tuple[int, int]]
"""The row of the good half and the row of the bad half of each pair."""

_CLAMS_LINE = re.compile(r" *(true|false) *\t(.*)", re.I | re.S)
_CLIMP_COLUMNS = {"0": "phenomenon", "1": "paradigm", "2": "sentence", "3": "acceptable"}
_NAME_THE_ORDER = (
    "pass --order good-first if the first is the grammatical one, or --order bad-first if the "
    "second is."
)


def clams_rows(table: Table) -> list[tuple[bool, str]]:
    """Whether each sentence is grammatical, and the sentence. Empty for any other table."""
    # datasets gives each line of a text file as one cell.
    if list(table.columns)[:2] not in (["text"], ["acceptable", "sentence"]):
        return []
    cells = zip(*map(table.exact_texts, list(table.columns)[:2]), strict=True)
    matches = [(line, _CLAMS_LINE.fullmatch(line)) for line in map("\t".join, cells)]
    matches = [(line, match) for line, match in matches if line.strip() or len(table.columns) > 2]
    rows = [(m[1].lower() == "true", m[2]) for _, m in matches if m]
    if len(rows) < len(matches) and len(rows) > len(matches) / 2:
        odd = next(line for line, match in matches if not match)
        raise InputError(f"{table.origin}: {odd!r:.60} does not start with True or False.")
    return rows if len(rows) == len(matches) else []


def clams_pairs(
    rows: list[tuple[bool, str]], origin: str, dropped: Counter[str]
) -> Iterator[tuple[int, int]]:
    """Each ungrammatical sentence goes with the last grammatical one above it."""
    check_order(rows, origin)
    good = 0
    for row, (is_good, next_is_good) in enumerate(pairwise([*(mark for mark, _ in rows), True])):
        if is_good:
            good = row
            dropped["a True sentence has no False one after it"] += next_is_good
        else:
            yield good, row


def as_climp(table: Table) -> Table | None:
    """CLiMP numbers its columns. Only in that layout is 1 known to mark the good sentence."""
    headers = {word_of(h): h for h in table.columns if not h.startswith(("column ", "Unnamed: "))}
    if list(headers) != list(_CLIMP_COLUMNS) or not is_in_language_of("CLiMP", table, headers["2"]):
        return None
    odd = [
        n for n, cell in enumerate(table.values(headers["3"])) if word_of(cell) not in ("0", "1")
    ]
    if len(odd) > len(table) / 2:
        return None
    if odd:
        raise InputError(f"{_place(table, odd[0])}: the label, in the last column, is not 0 or 1.")
    columns = {name: table.columns[headers[number]] for number, name in _CLIMP_COLUMNS.items()}
    return replace(table, columns=columns, other_names=dict(_CLIMP_COLUMNS), doubtful=set())


def sentence_header(table: Table) -> str | None:
    """The column of a table that has one sentence in each row."""
    if len(table.columns) == 1:
        return next(iter(table.columns))
    named = table.find("sentence", "text")
    prose = [] if named or table.doubtful or table.advice else table.prose_columns()
    return named or (prose[0] if len(prose) == 1 else None)


def paired_rows(
    table: Table, header: str, texts: Sequence[str], order: str | None, *, verbatim: bool
) -> tuple[RowPairs, str | None]:
    """The pairs, and the header of the labels if those said which half is which.

    `texts` are the sentences of the column `header`, each after its context.
    """
    column = label_column(table)
    labels = column.labels(table) if column else []
    if column and (ids := table.find("pair_id")):
        return _by_id(table, table.texts(ids), labels), column.header
    _check_first_line(table, header)
    if not (column or order):
        raise InputError(_without_order(table, texts))
    _check_blank_lines(table)
    if column:
        _check_alternation(table, labels, column.header)
        own = ORDERS[labels[0] or 0]
        if order not in (None, own):
            raise InputError(
                f"{table.origin}: its column {column.header!r} says {own}, and --order says "
                f"{order}. Leave that option out."
            )
        order = own
    elif bare := _bare_labels(table):
        _check_alternation(table, table.texts(bare), bare)
    _check_none_is_lost(table, texts, verbatim)
    if not (column or verbatim or zorro_phenomenon(table)) and are_unrelated(texts):
        raise InputError(
            f"{table.origin}: the lines that would be pairs are no more alike than any two, as "
            f"{texts[0]!r:.60} and {texts[1]!r:.60} are. If the other halves are in a second file, "
            "pass --parallel. If these are the pairs that you mean, pass --verbatim."
        )
    if order == "good-first" and zorro_phenomenon(table):
        remark(
            f"{table.origin} is named as a file of Zorro, which has the ungrammatical sentence "
            "first. It was read the other way round, as --order good-first says."
        )
    rows = [(row, row + 1) for row in range(0, len(texts), 2)]
    return rows if order == "good-first" else [(b, a) for a, b in rows], column and column.header


def _place(table: Table, row: int) -> str:
    return f"{table.origin}, {'line' if table.is_plain_text else 'row'} {table.row_numbers[row]}"


def _bare_labels(table: Table) -> str | None:
    """A column that seems to tell the halves apart, and does not say which is which."""
    answers = (YES_OR_NO | GOOD_OR_BAD).keys()
    for header in table.columns:
        cells = table.first_cells(header)
        differ = sum(one != other for one, other in zip(cells[::2], cells[1::2], strict=False))
        if labels_among(cells) <= answers and differ > len(cells) / 4:
            return header
    return table.find(*LABEL_NAMES)


def _without_order(table: Table, texts: Sequence[str]) -> str:
    if bare := _bare_labels(table):
        return (
            f"{table.origin} has one sentence in each row, and corpora differ in what the values "
            f"of {bare!r} mean. If 1 marks the grammatical sentences, rename that column to "
            "acceptable, and if it marks the others, to unacceptable. Or, if the halves of each "
            f"pair are in turn, {_NAME_THE_ORDER}"
        )
    first = " and ".join(f"{text!r:.80}" for text in texts[:2])
    other_layout = (
        "If the other halves are in a second file, pass --parallel."
        if len(table.columns) == 1
        else f"If each row is a pair, name two of {table.listing()} with --good and --bad."
    )
    return (
        f"{table.origin} does not say which of its sentences are grammatical. It starts with "
        f"{first}. If those are a pair, {_NAME_THE_ORDER} {other_layout}"
    )


def _check_first_line(table: Table, header: str) -> None:
    if header in table.doubtful and fold(header) not in ("sentence", "text"):
        raise InputError(
            f"{table.origin} starts with a sentence, not with column names. Pass --header-rows 0, "
            "or --header-rows 1 if that line does name the columns."
        )


def _check_blank_lines(table: Table) -> None:
    """Blank lines may part the pairs, or follow every line. One inside a pair is a lost half."""
    steps = [after - before for before, after in pairwise(table.records or ())]
    inside = [2 * n for n, step in enumerate(steps[::2]) if step > 1]
    if inside and min(steps) == 1:
        raise InputError(
            f"{_place(table, inside[0])}: a blank line follows this sentence, where the other half "
            "of its pair should be, so every later pair may be shifted. Put back the sentence that "
            "is missing here or above, or remove the blank line."
        )


def _check_alternation(table: Table, labels: Sequence[object], header: str) -> None:
    for row, label in enumerate(labels):
        if label in (None, "") or label != labels[row % 2] or (row == 1 and label == labels[0]):
            raise InputError(
                f"{_place(table, row)}: the labels in {header!r} stop alternating here, so a half "
                "is missing or out of place. Put the halves of each pair in turn, always in the "
                "same order, or give them one id in a column pair_id."
            )


def _check_none_is_lost(table: Table, texts: Sequence[str], verbatim: bool) -> None:
    is_odd = len(texts) % 2 == 1
    row = first_shifted(texts) if is_odd or not verbatim else None
    remedy = "Put back the missing half, or remove the line that has none."
    if row == 0:
        remedy += " If the first line is a title, pass --skip-lines 1."
    if row is not None:
        if_meant = "" if is_odd else " If these are the pairs that you mean, pass --verbatim."
        raise InputError(
            f"{_place(table, row)}: from about {texts[row]!r:.60} on, the pairs are shifted by one "
            f"line, as when a line is lost or added. {remedy}{if_meant}"
        )
    if is_odd:
        raise InputError(
            f"{table.origin} has an odd number of sentences, {len(texts):,}, so one has no other "
            f"half. The last is {texts[-1]!r:.60}. {remedy}"
        )


def _by_id(table: Table, ids: Sequence[str], labels: Sequence[int | None]) -> RowPairs:
    """A sentence with several other halves makes a pair with each."""
    members: dict[tuple[str, ...], tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    # Each task and each split may number its pairs from the start.
    scopes = [table.texts(h) for h in map(table.find, ("task", "split", "partition")) if h]
    for row, (label, *key) in enumerate(zip(labels, ids, *scopes, strict=True)):
        if label is None or not key[0]:
            raise InputError(f"{_place(table, row)} has no label or no pair_id. Give it both.")
        members[tuple(key)][label].append(row)
    for (own, *_), (good, bad) in members.items():
        if min(len(good), len(bad)) != 1:
            raise InputError(
                f"{table.origin}: the pair_id {own!r:.40} has {len(good)} grammatical and "
                f"{len(bad)} ungrammatical sentences. Give each pair one of each, and its own id."
            )
    return [pair for sides in members.values() for pair in product(*sides)]
