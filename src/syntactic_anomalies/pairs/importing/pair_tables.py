"""Finding the minimal pairs in a table: in a benchmark's columns, or in those that a user names."""

import re
from collections import Counter
from collections.abc import Sequence

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.text import SURROGATE, composed, is_statement
from syntactic_anomalies.pairs.importing.pair_checks import check_columns, have_placeholders
from syntactic_anomalies.pairs.importing.pair_contexts import context_columns, with_whole_contexts
from syntactic_anomalies.pairs.importing.pair_layouts import (
    TASK_COLUMNS,
    UNLIKE_HALVES,
    PairColumns,
    PairLayout,
    layout_of,
    zorro_phenomenon,
)
from syntactic_anomalies.pairs.importing.pair_rows import (
    as_climp,
    clams_pairs,
    clams_rows,
    paired_rows,
    sentence_header,
)
from syntactic_anomalies.pairs.importing.source_splits import split_cells
from syntactic_anomalies.pairs.importing.table_pair import TablePair, other_cells

_DITTO = re.compile(r"""[\s"'“”„″〃]*""")

Found = tuple[list[TablePair], PairColumns]
"""The pairs, and the headers that they came from."""


def read_pairs(
    table: Table,
    given: PairColumns,
    dropped: Counter[str],
    *,
    order: str | None = None,
    verbatim: bool = False,
) -> Found:
    """`dropped` counts the rows that give no pair, by reason."""
    layout = layout_of(table)
    if given.good or layout.columns.good:
        pairs, columns = _one_pair_a_row(table, given, layout)
    elif marked := clams_rows(table):
        if order == "bad-first":
            raise InputError(
                f"{table.origin} marks its sentences True and False, each False one below its True "
                "one. Leave --order out."
            )
        pairs, columns = _clams(table, marked, given, dropped), PairColumns()
    else:
        pairs, columns = _one_half_a_row(table, given, order, verbatim)
    whole = [pair for pair in pairs if pair.good.strip() and pair.bad.strip()]
    dropped["a half is empty"] += len(pairs) - len(whole)
    if columns.good_context:
        whole = with_whole_contexts(whole, dropped)
    if whole and not verbatim and whole[0].benchmark not in UNLIKE_HALVES:
        check_columns([pair.texts for pair in whole], table.origin, columns[:2])
    gaps = have_placeholders([pair.halves for pair in whole])
    filled = [pair for pair, gap in zip(whole, gaps, strict=True) if not gap]
    dropped["a half is a placeholder, such as NA"] += len(whole) - len(filled)
    # JSON can spell half of a surrogate pair, which no file of ours can hold.
    storable = [p for p in filled if not SURROGATE.search("".join((*p.content, p.task)))]
    dropped["the text is not valid Unicode"] += len(filled) - len(storable)
    return storable, columns


def _one_pair_a_row(table: Table, given: PairColumns, layout: PairLayout) -> Found:
    known = layout.columns
    good = table.require(given.good) if given.good else str(known.good)
    bad = table.require(given.bad) if given.bad else str(known.bad)
    for header in (good, bad):
        if header in table.doubtful and is_statement(header):
            raise InputError(
                f"{table.origin} starts with a sentence, not with column names. Pass "
                "--header-rows 0 and the columns' numbers, or --header-rows 1 if those are names."
            )
    # A benchmark's layout settles its contexts, whatever its other columns are called.
    is_settled = bool(layout.benchmark) and (good, bad) == known[:2]
    if is_settled and not given.good_context:
        contexts = known.good_context, known.bad_context
    else:
        contexts = context_columns(table, given, (good, bad))
    if good == bad and contexts[0] == contexts[1]:
        raise InputError(
            f"--good and --bad both name the column {good!r}. If the halves differ only in their "
            "contexts, name those with --good-context and --bad-context."
        )
    benchmark = layout.benchmark if is_settled and contexts == known[3:] else None
    columns = PairColumns(good, bad, _task_column(table, given, layout), *contexts)
    rows = [(row, row) for row in range(len(table))]
    pairs = _pairs_at(rows, table, columns, layout._replace(benchmark=benchmark))
    if not given.task and bad == "wrong_sen" and (language := table.find("lang")):
        pairs = _by_language(pairs, table.texts(language))
    if benchmark == "EWoK":
        _remark_on_mirrors(pairs)
    return pairs, columns


def _one_half_a_row(table: Table, given: PairColumns, order: str | None, verbatim: bool) -> Found:
    climp = as_climp(table)
    table = climp or table
    if not (header := sentence_header(table)):
        raise InputError(f"{table.origin} has no pairs that can be recognised. {_advice(table)}")
    context, other = context_columns(table, given, [header])
    if context != other:
        raise InputError(
            f"{table.origin} has one sentence in each row, so one column holds the contexts of "
            "both halves. Name it with --context."
        )
    sentences = zip(_cells(table, context), table.exact_texts(header), strict=True)
    texts = [" ".join(parts).strip() for parts in sentences]
    rows, labels = paired_rows(table, header, texts, order, verbatim=verbatim)
    is_climp = climp is not None or (table.name == "ba_construction_1000" and order == "good-first")
    layout = PairLayout(
        benchmark="CLiMP" if is_climp else None, phenomenon=table.find("phenomenon")
    )
    columns = PairColumns(header, header, _task_column(table, given, layout), context, context)
    pairs = _pairs_at(rows, table, columns, layout, labels)
    if is_climp:
        pairs = [pair._replace(paradigm=pair.cells[0].get("paradigm")) for pair in pairs]
    elif order == "bad-first" and not labels and (phenomenon := zorro_phenomenon(table)):
        pairs = [pair._replace(benchmark="Zorro", phenomenon=phenomenon) for pair in pairs]
    return pairs, columns._replace(good=None if table.is_plain_text else header, bad=None)


def _clams(
    table: Table, marked: list[tuple[bool, str]], given: PairColumns, dropped: Counter[str]
) -> list[TablePair]:
    rows = list(clams_pairs(marked, table.origin, dropped))
    if len(table.columns) > 2:
        contexts = context_columns(table, given, ["sentence"])
        task = _task_column(table, given, PairLayout())
        columns = PairColumns("sentence", "sentence", task, *contexts)
        return _pairs_at(rows, table, columns, layout_of(table), "acceptable")
    if given.task or any(context_columns(table, given, [])):
        raise InputError(f"{table.origin} is in CLAMS's format, which has no --task column.")
    return [TablePair(marked[good][1], marked[bad][1], benchmark="CLAMS") for good, bad in rows]


def _pairs_at(
    rows: Sequence[tuple[int, int]],
    table: Table,
    columns: PairColumns,
    layout: PairLayout,
    labels: str | None = None,
) -> list[TablePair]:
    """From the row of each pair's good half and that of its bad half."""
    goods, bads, tasks, firsts, seconds = (_cells(table, header) for header in columns)
    _check_tasks(goods, tasks, table, columns.task)
    tasks = [composed(task).strip() for task in tasks]
    cells = other_cells(table, {labels, *columns._replace(task=None)})
    splits = split_cells(table, goods)
    return [
        TablePair(
            goods[good],
            bads[bad],
            tasks[good],
            (firsts[good].strip(), seconds[bad].strip()),
            (cells[good], cells[bad]),
            splits[good],
            layout.benchmark,
            tasks[good] or None,
            cells[good].get(layout.phenomenon or ""),
        )
        for good, bad in rows
    ]


def _task_column(table: Table, given: PairColumns, layout: PairLayout) -> str | None:
    """Outside its own benchmark, a name such as UID counts only if it parts the rows into tasks."""
    if given.task:
        return table.require(given.task)
    if header := layout.columns.task or table.find("task"):
        return header
    names = ["paradigm"] if layout.benchmark == "CLiMP" else TASK_COLUMNS
    for header in filter(None, map(table.find, names)):
        sizes = Counter(table.texts(header))
        # A benchmark's file is one paradigm, though a few of its cells may be empty or mistyped.
        is_one = layout.benchmark and max(sizes.values(), default=0) > 0.9 * len(table)
        if 1 < len(sizes) <= len(table) / 2 and not is_one:
            return header
    return None


def _check_tasks(goods: list[str], tasks: list[str], table: Table, header: str | None) -> None:
    blank = [n for n, task in enumerate(tasks) if goods[n].strip() and _DITTO.fullmatch(task)]
    if blank and any(map(str.strip, tasks)):
        row = table.row_numbers[blank[0]]
        raise InputError(
            f"{table.origin}, row {row}: {header!r} names no task here and in "
            f"{len(blank) - 1:,} more rows, as below a spreadsheet's merged cells. Write each "
            "pair's task in its own row."
        )


def _advice(table: Table) -> str:
    if table.advice:
        return table.advice
    if table.doubtful:
        return (
            "Its first row looks like data. Pass --header-rows 0, and the numbers of the two "
            "columns, as in --good 1 --bad 2."
        )
    return (
        f"Name their columns with --good and --bad. Its columns: {table.listing()}. If each row "
        "has only one half, call its column sentence."
    )


def _cells(table: Table, header: str | None) -> list[str]:
    return table.exact_texts(header) if header else [""] * len(table)


def _by_language(pairs: list[TablePair], languages: list[str]) -> list[TablePair]:
    if len(set(languages)) < 2:
        return pairs
    return [p._replace(task=f"{code}_{p.task}") for p, code in zip(pairs, languages, strict=True)]


def _remark_on_mirrors(pairs: Sequence[TablePair]) -> None:
    """BabyLM writes each of EWoK's items twice. The file on the Hub has it once."""
    rows = {(*pair.halves, pair.contexts[0]) for pair in pairs}
    others = (
        (pair.bad, pair.good, next((c for h, c in pair.cells[0].items() if h == "Context2"), ""))
        for pair in pairs
    )
    if sum(other in rows for other in others) < len(pairs) / 2:
        remark(
            "Each item of EWoK is here once, and is scored after Context1 alone. BabyLM's files "
            "also have it with both the contexts and the targets swapped, so that a target's own "
            "probability cancels out. For BabyLM's figure, import those files."
        )
