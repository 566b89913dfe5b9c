"""Which columns of a table hold its items, conditions, contexts and ratings."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.text import fold, is_prose
from syntactic_anomalies.stimuli.rows import Rows, grouped, spelt_out, whole_number

NONE = "none"
"""What --item, --condition and --context take to say that there is no such column."""

_ENDINGS = ("", "number", "id", "name", "num", "no", "nr", "label")
_ITEM_NAMES = [f"item{ending}" for ending in (*_ENDINGS, "s")]
_CONDITION_NAMES = [f"{stem}{end}" for stem in ("condition", "cond") for end in (*_ENDINGS, "s")]
_NUMBER_NAMES = [
    *(
        f"{unit}_{ending}"
        for unit in ("word", "token")
        for ending in ("number", "num", "no", "nr", "index", "idx", "position", "pos", "id")
    ),
    *("wnum", "zone", "ia_id", "position"),
]
_VAGUE_NUMBER_NAMES = ("pos", "order", "index", "idx")


@dataclass(frozen=True, kw_only=True)
class Layout:
    """The options that say which column holds what. `SurprisalOptions` has their help."""

    column: Any = None
    item: Any = None
    condition: Any = None
    context: str | None = None
    position: str | None = None
    count_from: int | None = None
    spillover: int | None = None
    rating: str | None = None
    verbatim: bool = False

    def __post_init__(self) -> None:
        if self.count_from not in (None, 0, 1):
            raise InputError(f"--count-from takes 0 or 1, not {self.count_from!r}.")
        if self.spillover is not None and self.spillover < 0:
            raise InputError(f"--spillover cannot be negative, as {self.spillover} is.")
        for option, value in (("--count-from", self.count_from), ("--spillover", self.spillover)):
            if value is not None and not self.position:
                raise InputError(f"{option} needs --position, the critical word's column.")


class Roles(NamedTuple):
    """Headers, by what their columns hold."""

    text: list[str]
    """Only those that --column names."""
    item: list[str]
    condition: list[str]
    keys: list[str]
    """Those that tell texts apart: items and conditions, even if `none` has turned them off."""
    context: str | None
    rating: str | None
    layout: Layout

    @property
    def is_design(self) -> bool:
        return bool(self.item and self.condition)


def find_roles(rows: Rows, layout: Layout) -> Roles:
    if not len(rows):
        raise InputError(f"{rows.origin} has no rows.")
    text = _named(rows, "--column", layout.column)
    item, condition = (
        [] if is_off(given) else _named(rows, option, given)
        for option, given in (("--item", layout.item), ("--condition", layout.condition))
    )
    taken = [*text, *item, *condition]
    context = None
    if layout.context is None:
        found = rows.table.find("context")
        if found and found not in taken and any(rows.columns[found]):
            context = found
    elif not is_off(layout.context):
        context = rows.table.require(layout.context)
        if context in text:
            raise InputError(f"--column and --context both name {context!r}. Leave one out.")
    if both := [header for header in item if header in condition]:
        raise InputError(f"--item and --condition both name {both[0]!r}. Leave one out.")
    item_keys = item or _usual(rows, "--item", _ITEM_NAMES, taken, layout.item)
    condition_keys = condition or _usual(
        rows, "--condition", _CONDITION_NAMES, taken, layout.condition
    )
    return Roles(
        text,
        [] if is_off(layout.item) else item_keys,
        [] if is_off(layout.condition) else condition_keys,
        [*item_keys, *condition_keys],
        context,
        None if layout.rating is None else rows.table.require(layout.rating),
        layout,
    )


def is_off(given: Any) -> bool:
    return as_list(given) == [NONE]


def number_column(rows: Rows) -> str | None:
    """The column that counts the words of each text."""
    for name in (*_NUMBER_NAMES, *_VAGUE_NUMBER_NAMES):
        if header := rows.table.find(name):
            numbers = [whole_number(cell or "") for cell in rows.columns[header]]
            if name in _VAGUE_NUMBER_NAMES:  # The order of trials stays the same through a text.
                numbers = [number for number, _ in groupby(numbers)]
            if 2 * sum(number is not None for number in numbers) > len(rows):
                return header
    return None


def _named(rows: Rows, option: str, given: Any) -> list[str]:
    headers = [rows.table.require(str(name)) for name in as_list(given)]
    if repeated := [header for header in headers if headers.count(header) > 1]:
        raise InputError(f"{option} names {repeated[0]!r} twice.")
    return headers


def _usual(rows: Rows, option: str, names: list[str], taken: list[str], given: Any) -> list[str]:
    """The column with one of the usual names, if there is one."""
    found = [
        header
        for name in names
        for header in rows.columns
        if name in map(fold, rows.table.names_of(header))
        and not (header in taken or rows.is_nested(header))
        and not (option == "--item" and is_prose(rows.table.first_cells(header)))
    ]
    groupings = {tuple(map(tuple, grouped(rows.texts(header)).values())) for header in found}
    if len(groupings) > 1 and given is None:
        choices = " or ".join(spelt_out(option, [header]) for header in found)
        raise InputError(
            f"{rows.origin} has {rows.table.listing(found)}, which group its rows in different "
            f"ways. Pass {choices}, or several of them to join them."
        )
    return found[:1]
