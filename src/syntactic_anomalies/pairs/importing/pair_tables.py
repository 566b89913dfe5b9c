"""Finding the minimal pairs in a table: in a benchmark's columns, or in those that a user names."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.text import SURROGATE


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
_CLAMS_LINE = re.compile(r" *(true|false) *\t(.*)", re.I | re.S)


def read_pairs(
    table: Table, given: PairColumns, dropped: Counter[str]
) -> tuple[list[TablePair], PairColumns]:
    """The pairs, and the headers that they came from. `dropped` counts the other rows by reason."""
    if not given.good and (marked := _clams_rows(table)):
        if given.task:
            raise InputError(f"{table.origin} is in CLAMS's format, which has no --task column.")
        if sum(one and other for (one, _), (other, _) in pairwise(marked)) > 1 + len(marked) / 10:
            raise InputError(
                f"{table.origin} has True and False sentences that do not come in pairs. Put each "
                "False one below its True one, or the two in columns for --good and --bad."
            )
        pairs, columns = list(_clams_pairs(marked, dropped)), PairColumns()
    else:
        columns = _headers(table, given)
        pairs = list(map(TablePair, *(_cells(table, header) for header in columns)))
        if not given.task and columns.bad == _MULTIBLIMP.bad and (header := table.find("lang")):
            pairs = _by_language(pairs, table.texts(header))
    whole = [pair for pair in pairs if pair.good.strip() and pair.bad.strip()]
    dropped["a half is empty"] += len(pairs) - len(whole)
    # JSON can spell half of a surrogate pair, which no file of ours can hold.
    storable = [pair for pair in whole if not SURROGATE.search("".join(pair))]
    dropped["the text is not valid Unicode"] += len(whole) - len(storable)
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
        if header in table.doubtful:
            raise InputError(
                f"{table.origin} starts with a sentence, not with column names. Pass "
                "--header-rows 0 and the columns' numbers, or --header-rows 1 if those are names."
            )
    return PairColumns(good, bad, table.require(given.task) if given.task else known.task)


def _known_columns(table: Table) -> PairColumns:
    for known in _KNOWN:
        found = PairColumns(*(table.find(str(name)) for name in known))
        # In a corpus of corrections the source is the bad half, so RuBLiMP is known by its PID.
        if found.good and found.bad and (found.task or known is not _RUBLIMP):
            return found
    return PairColumns()


def _advice(table: Table) -> str:
    if remedy := table.remedy(lambda other: bool(_known_columns(other).good or _clams_rows(other))):
        return remedy
    if table.is_plain_text:
        remedy = table.remedy(lambda other: len(other.columns) > 1)
        return f"It is plain text, and each half of a pair needs a column. {remedy}".strip()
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
    good = None
    for (is_good, sentence), (next_is_good, _) in zip(rows, [*rows[1:], (True, "")], strict=True):
        if is_good:
            good = sentence
            dropped["a True sentence has no False one after it"] += next_is_good
        elif good is None:
            dropped["a False sentence has no True one before it"] += 1
        else:
            yield TablePair(good, sentence, "")
