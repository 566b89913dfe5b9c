"""Finding the minimal pairs in a table: in a benchmark's columns, or in those that a user names."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.text import SURROGATE, is_statement
from syntactic_anomalies.pairs.importing.pair_checks import (
    check_columns,
    check_order,
    have_placeholders,
)


class PairColumns(NamedTuple):
    good: str | None = None
    bad: str | None = None
    task: str | None = None


class TablePair(NamedTuple):
    good: str
    bad: str
    task: str
    """Empty if the table does not say."""


_BLIMP = PairColumns("sentence_good", "sentence_bad", "UID")
_MULTIBLIMP = PairColumns("sen", "wrong_sen", "phenomenon")
_RUBLIMP = PairColumns("source_sentence", "target_sentence", "PID")
_KNOWN = (
    _BLIMP,
    _MULTIBLIMP,
    _RUBLIMP,
    PairColumns("good", "bad", "task"),
    PairColumns("good_sentence", "bad_sentence", "task"),
    PairColumns("grammatical", "ungrammatical", "task"),
)
_DITTO = re.compile(r"""[\s"'“”„″〃]*""")
_CLAMS_LINE = re.compile(r" *(true|false) *\t(.*)", re.I | re.S)


def read_pairs(
    table: Table, given: PairColumns, dropped: Counter[str], *, verbatim: bool
) -> tuple[list[TablePair], PairColumns]:
    """The pairs, and the headers that they came from. `dropped` counts the other rows by reason."""
    if not given.good and (marked := _clams_rows(table)):
        if given.task:
            raise InputError(f"{table.origin} is in CLAMS's format, which has no --task column.")
        check_order(marked, table.origin)
        pairs, columns = list(_clams_pairs(marked, dropped)), PairColumns()
    else:
        columns = _headers(table, given)
        pairs = list(map(TablePair, *(_cells(table, header) for header in columns)))
        _check_tasks(pairs, table, columns.task)
        if not given.task and columns.bad == _MULTIBLIMP.bad and (header := table.find("lang")):
            pairs = _by_language(pairs, table.texts(header))
    whole = [pair for pair in pairs if pair.good.strip() and pair.bad.strip()]
    dropped["a half is empty"] += len(pairs) - len(whole)
    halves = [pair[:2] for pair in whole]
    if not verbatim:
        check_columns(halves, table.origin, columns[:2])
    filled = [pair for pair, gap in zip(whole, have_placeholders(halves), strict=True) if not gap]
    dropped["a half is a placeholder, such as NA"] += len(whole) - len(filled)
    # JSON can spell half of a surrogate pair, which no file of ours can hold.
    storable = [pair for pair in filled if not SURROGATE.search("".join(pair))]
    dropped["the text is not valid Unicode"] += len(filled) - len(storable)
    return storable, columns


def _headers(table: Table, given: PairColumns) -> PairColumns:
    known = _known_columns(table)
    if given.good and given.bad:
        good, bad = table.require(given.good), table.require(given.bad)
        if good == bad:
            raise InputError(f"--good and --bad both name the column {good!r}.")
    elif known.good and known.bad:
        good, bad = known.good, known.bad
    else:
        raise InputError(f"{table.origin} has no pairs that can be recognised. {_advice(table)}")
    for header in (good, bad):
        if header in table.doubtful and is_statement(header):
            raise InputError(
                f"{table.origin} starts with a sentence, not with column names. Pass "
                "--header-rows 0 and the columns' numbers, or --header-rows 1 if those are names."
            )
    return PairColumns(
        good, bad, table.require(given.task) if given.task else _task_column(table, known)
    )


def _task_column(table: Table, known: PairColumns) -> str | None:
    """Outside its own benchmark, a name such as UID counts only if it parts the rows into tasks."""
    if header := known.task or table.find("task"):
        return header
    found = filter(None, (table.find(str(each.task)) for each in _KNOWN))
    return next((h for h in found if 1 < len(set(table.texts(h))) <= len(table) / 2), None)


def _check_tasks(pairs: list[TablePair], table: Table, header: str | None) -> None:
    blank = [n for n, pair in enumerate(pairs) if pair.good.strip() and _DITTO.fullmatch(pair.task)]
    if blank and any(pair.task.strip() for pair in pairs):
        row = table.records[blank[0]] if table.records else blank[0] + 1
        raise InputError(
            f"{table.origin}, row {row}: {header!r} names no task here and in "
            f"{len(blank) - 1:,} more rows, as below a spreadsheet's merged cells. Write each "
            "pair's task in its own row."
        )


def _known_columns(table: Table) -> PairColumns:
    for known in _KNOWN:
        found = PairColumns(*(table.find(str(name)) for name in known))
        # In a corpus of corrections the source is the bad half, so RuBLiMP is known by its PID.
        if found.good and found.bad and (found.task or known is not _RUBLIMP):
            return found
    return PairColumns()


def _advice(table: Table) -> str:
    if table.is_plain_text:
        return "It is plain text, and each half of a pair needs a column."
    if table.advice and len(table.columns) > 1:
        return table.advice
    if table.doubtful:
        return (
            "Its first row looks like data. Pass --header-rows 0, and the numbers of the two "
            "columns, as in --good 1 --bad 2."
        )
    return f"Name their columns with --good and --bad. Its columns: {table.listing()}."


def _cells(table: Table, header: str | None) -> list[str]:
    return table.exact_texts(header) if header else [""] * len(table)


def _by_language(pairs: list[TablePair], languages: list[str]) -> list[TablePair]:
    if len(set(languages)) < 2:
        return pairs
    return [p._replace(task=f"{code}_{p.task}") for p, code in zip(pairs, languages, strict=True)]


def _clams_rows(table: Table) -> list[tuple[bool, str]]:
    """Whether each sentence is grammatical, and the sentence. Empty for any other table."""
    # datasets gives each line of a text file as one cell.
    if list(table.columns)[:2] not in (["text"], ["acceptable", "sentence"]):
        return []
    cells = zip(*map(table.exact_texts, list(table.columns)[:2]), strict=True)
    lines = [line for line in map("\t".join, cells) if line.strip()]
    rows = [(m[1].lower() == "true", m[2]) for m in map(_CLAMS_LINE.fullmatch, lines) if m]
    if len(rows) < len(lines) and len(rows) > len(lines) / 2:
        odd = next(line for line in lines if not _CLAMS_LINE.fullmatch(line))
        raise InputError(f"{table.origin}: {odd!r:.60} does not start with True or False.")
    return rows if len(rows) == len(lines) else []


def _clams_pairs(rows: list[tuple[bool, str]], dropped: Counter[str]) -> Iterator[TablePair]:
    """Each ungrammatical sentence goes with the last grammatical one above it."""
    good = ""
    for (is_good, sentence), (next_is_good, _) in zip(rows, [*rows[1:], (True, "")], strict=True):
        if is_good:
            good = sentence
            dropped["a True sentence has no False one after it"] += next_is_good
        else:
            yield TablePair(good, sentence, "")
