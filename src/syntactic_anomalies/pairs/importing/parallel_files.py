"""Two files with a half of each pair on each line, as corpora of corrections have them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from syntactic_anomalies.anomalies.words import word_set
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.pairs.importing.pair_checks import first_slip

_GOOD = word_set(
    "good grammatical gram acceptable correct corrected cor ref reference tgt trg target"
)
_BAD = word_set("bad ungrammatical ungram unacceptable incorrect wrong err error errors src source")


def side_by_side(tables: Sequence[Table], order: str | None, *, verbatim: bool) -> Table:
    """One table with the columns good and bad. The good file is first, unless `order` says not."""
    if len(tables) != 2:
        raise InputError(
            "--parallel takes two files: first that of the grammatical sentences, and then that "
            f"of the ungrammatical ones. It was given {len(tables)}."
        )
    good, bad = reversed(tables) if order == "bad-first" else tables
    if good.origin == bad.origin:
        good, bad = (
            replace(table, origin="/".join(Path(table.source).parts[-2:])) for table in (good, bad)
        )
    if order is None:
        _check_names(good, bad)
    goods, bads = _lines(good), _lines(bad)
    slip = first_slip(list(zip(goods, bads, strict=False)))
    if len(goods) != len(bads):
        blank = (n for n, pair in enumerate(zip(goods, bads, strict=False)) if pair.count("") == 1)
        row = next(blank, slip[0] if slip else None)
        place = "" if row is None else f" They seem to part near line {row + 1}."
        raise InputError(
            f"{good.origin} has {len(goods):,} lines and {bad.origin} has {len(bads):,}, so a line "
            f"is lost or added.{place} Each pair needs the same line in both files."
        )
    if slip and not verbatim:
        raise InputError(
            f"From about line {slip[0] + 1} on, {good.origin} and {bad.origin} have slipped "
            f"against each other: {goods[slip[0]]!r:.60} stands beside {bads[slip[0]]!r:.60}. Each "
            "pair needs the same line in both files. If these are the pairs that you mean, pass "
            "--verbatim."
        )
    remark(
        f"The sentences of {good.origin} were taken as the grammatical ones, and those of "
        f"{bad.origin} as the ungrammatical ones."
    )
    pairs = [pair for pair in zip(goods, bads, strict=True) if any(pair)]
    columns = {"good": [pair[0] for pair in pairs], "bad": [pair[1] for pair in pairs]}
    first, second = (re.split("[_. -]", table.name) for table in (good, bad))
    shared = "_".join(word for word in first if word in second)
    name = good.name if first == second else shared or "pairs"
    source = str(Path(good.source).with_name(f"{name}.txt"))
    return Table(name, f"{good.origin} and {bad.origin}", columns, source=source)


def _check_names(good: Table, bad: Table) -> None:
    """Refuse files whose names suggest the other order, as when a glob puts bad.txt first."""
    first, second = (set(re.findall("[a-z]+", table.origin.lower())) for table in (good, bad))
    if (first - second) & _BAD or (second - first) & _GOOD:
        raise InputError(
            f"--parallel takes the file of the grammatical sentences first, and by their names "
            f"that is {bad.origin}, not {good.origin}. If so, swap the two. If {good.origin} does "
            "hold the grammatical ones, add --order good-first."
        )


def _lines(table: Table) -> list[str]:
    """The file's lines, with the blank ones, which keep the others in their places."""
    header, *others = table.columns
    if others or table.doubtful:
        raise InputError(
            f"{table.origin} was read as a table, and --parallel takes files with one sentence on "
            "each line. If it is such a file, pass --format text."
        )
    numbered = dict(zip(table.row_numbers, table.exact_texts(header), strict=True))
    return [numbered.get(line, "") for line in range(1, max(numbered, default=0) + 1)]
