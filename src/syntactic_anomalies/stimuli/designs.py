"""Each row's item and condition, and the check that every item has every condition once."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.text import fold
from syntactic_anomalies.stimuli.columns import NONE, Roles
from syntactic_anomalies.stimuli.rows import Rows, grouped, spelt_out


class Design(NamedTuple):
    """The labels of a table's rows. They are empty if it has no such columns."""

    roles: Roles
    items: list[str]
    conditions: list[str]


def find_design(rows: Rows, roles: Roles) -> Design:
    if roles.condition and not roles.item:
        fault = (
            f"{rows.origin} has conditions in {rows.table.listing(roles.condition)} and no items"
        )
        remedy = "To compare them, name the column of items with --item."
        if as_list(roles.layout.condition):
            raise InputError(f"{fault}. {remedy} For the words alone, leave --condition out.")
        if roles.layout.item is None:
            remark(f"{fault}, so only its words are scored. {remedy}")
    conditions = _labels(rows, roles.condition) if roles.is_design else []
    return Design(roles, _labels(rows, roles.item), conditions)


def _labels(rows: Rows, headers: Sequence[str]) -> list[str]:
    keys = rows.keys(headers) if headers else []
    seen: dict[str, tuple[str, ...]] = {}
    for row, key in enumerate(keys):
        if (other := seen.setdefault("_".join(key), key)) != key:
            raise InputError(
                f"{rows.place(row)}: {key} and {other} would both be called {'_'.join(key)!r}. "
                "Rename one."
            )
    return ["_".join(key) if all(key) else "" for key in keys]


def check_filled(
    rows: Rows, headers: Sequence[str], remedy: str = "", among: Iterable[int] | None = None
) -> None:
    keys = rows.keys(headers)
    for row in range(len(rows)) if among is None else among:
        if not all(cells := keys[row]):
            raise InputError(
                f"{rows.place(row)}: {headers[cells.index('')]!r} is empty. If cells were merged, "
                f"write the value in every row. {remedy}".strip()
            )


def rows_of_texts(rows: Rows, design: Design) -> list[list[int]]:
    """For layouts in which a text has several rows. A filler may have no condition at all."""
    item, *others = design.roles.keys
    items = rows.texts(item)
    check_filled(rows, [item])
    for header in others:
        filled = {own for own, cell in zip(items, rows.texts(header), strict=True) if cell}
        check_filled(rows, [header], among=(n for n, own in enumerate(items) if own in filled))
    return list(grouped(rows.keys(design.roles.keys)).values())


def check_design(rows: Rows, design: Design, firsts: Sequence[int]) -> None:
    """`firsts` has the first row of each text."""
    roles, items, conditions = design
    if not roles.is_design:
        return
    # Where texts have several rows, their conditions are still needed to tell them apart.
    is_needed = len(firsts) < len(rows) and roles.layout.condition is not None
    options = f"{spelt_out('--item', roles.keys)} " if is_needed else ""
    remedy = f"For the words alone, as with fillers, pass {options}--condition {NONE}."
    check_filled(rows, roles.keys, remedy)
    seen: dict[tuple[str, str], int] = {}
    for row in firsts:
        if (first := seen.setdefault((items[row], conditions[row]), row)) != row:
            raise InputError(
                f"{rows.place(row)}: item {items[row]!r} has the condition {conditions[row]!r} "
                f"again, after row {rows.records[first]}. Keep one of them, or repeat --item or "
                f"--condition with the column that tells them apart. {remedy}"
            )
    counts = Counter(condition for _, condition in seen)
    by_item = {item: [firsts[n] for n in ns] for item, ns in grouped(i for i, _ in seen).items()}
    if len(seen) == len(counts) * len(by_item):
        return
    check_spellings(rows, "condition", conditions)
    check_spellings(rows, "item", items)
    # The items that differ from most are the ones at fault.
    has = {item: frozenset(conditions[row] for row in own) for item, own in by_item.items()}
    usual = max(Counter(has.values()).items(), key=lambda each: (each[1], len(each[0])))[0]
    item, model = (next(i for i in has if (has[i] == usual) is wanted) for wanted in (False, True))
    if odd := [row for row in by_item[item] if conditions[row] not in usual]:
        row, fault = odd[0], f"has the condition {conditions[odd[0]]!r}, which item {model!r} lacks"
    else:
        missing = next(condition for condition in counts if condition in usual - has[item])
        row, fault = by_item[item][0], f"lacks the condition {missing!r}"
    raise InputError(
        f"{rows.place(row)}: item {item!r} {fault}. Every item needs every condition, so put "
        f"all the lists of a Latin square in one file. {remedy}"
    )


def check_spellings(rows: Rows, kind: str, labels: Sequence[str]) -> None:
    spellings: dict[str, str] = {}
    for label, _ in Counter(filter(None, labels)).most_common():
        if (usual := spellings.setdefault(fold(label), label)) != label:
            raise InputError(
                f"{rows.place(labels.index(label))}: the {kind} {label!r} differs from {usual!r} "
                "only in case, spacing or width. Spell them alike."
            )
