"""Texts that come in regions: a column for each, or a row for each."""

from collections.abc import Iterable, Sequence

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.text import fold
from syntactic_anomalies.stimuli.columns import NONE, Roles, is_off, number_column
from syntactic_anomalies.stimuli.designs import Design, check_design, check_filled, rows_of_texts
from syntactic_anomalies.stimuli.rows import PLACEHOLDER, Rows, grouped, whole_number
from syntactic_anomalies.stimuli.sources import numbered_apart
from syntactic_anomalies.stimuli.text_columns import are_sentences, check_are_regions, is_word_name
from syntactic_anomalies.stimuli.texts import Part, Texts, remark_on_loose_marks


def sheet_rows(rows: Rows, design: Design, headers: Sequence[str]) -> Texts:
    """A text in each row, and a column for each region."""
    check_are_regions(rows, design.roles, headers)
    check_design(rows, design, range(len(rows)))
    texts = [
        [Part(cell, row, region) for region, cell in enumerate(cells, 1)]
        for row, cells in enumerate(rows.keys(headers))
    ]
    regions = dict(enumerate(headers, 1))
    _refuse_placeholders(rows, texts, regions)
    remark_on_loose_marks(rows, texts)
    return Texts(texts, regions)


def region_column(rows: Rows) -> str | None:
    return rows.table.find("region_number", "region", "region_name")


def holds_regions(rows: Rows, roles: Roles, header: str) -> bool:
    """Whether a text's rows are its regions. A column `region` may also be a speaker's home."""
    column = region_column(rows)
    if column is None or column in (header, *roles.keys):
        return False
    if is_off(roles.layout.item) and not roles.keys:
        return False
    if is_word_name(header) and (
        number_column(rows) or len(set(rows.keys([*roles.keys, column]))) < len(rows)
    ):
        return False  # The rows are words, and the column says in which region each lies.
    is_repeated = len(set(rows.keys(roles.keys))) < len(rows)
    is_numbered = fold(column) == "regionnumber"
    return is_repeated and (is_numbered or not are_sentences(rows.texts(header)))


def region_rows(rows: Rows, design: Design, header: str, *, is_typed: bool = True) -> Texts:
    """A region in each row. In a suite that was not typed into cells, `-` is just a dash."""
    column, keys = region_column(rows), design.roles.keys
    assert column is not None
    if not keys or (design.roles.layout.item is None and not design.roles.item):
        raise InputError(
            f"{rows.origin} has a region in each row. Name the column that says which text it "
            f"belongs to with --item. If each row is a whole text, pass --item {NONE}."
        )
    groups = rows_of_texts(rows, design)
    check_filled(rows, [column])
    numbers, regions = region_numbers(rows, column, groups)
    cells, texts = rows.texts(header), []
    for group in groups:
        seen: dict[int | None, int] = {}
        for row in group:
            if seen.setdefault(numbers[row], row) != row:
                raise InputError(
                    f"{rows.place(row)}: region {rows.texts(column)[row]} comes a second time for "
                    f"{' '.join(rows.texts(key)[row] for key in keys)!r}. If that is another item "
                    "or condition, give it a number or name of its own. If not, keep just one."
                )
        if _are_numbers(rows.texts(column)):
            group.sort(key=lambda row: numbers[row] or 0)
        texts.append([Part(cells[row], row, numbers[row]) for row in group])
    check_design(rows, design, list(map(min, groups)))
    if is_typed:
        _refuse_placeholders(rows, texts, regions)
    if fold(header) != "content":  # SyntaxGym's suites are published with those spaces.
        remark_on_loose_marks(rows, texts)
    return Texts(texts, regions)


def _are_numbers(cells: Iterable[str]) -> bool:
    return all(whole_number(cell) is not None for cell in set(cells) if cell)


def region_numbers(
    rows: Rows, column: str, groups: Iterable[Sequence[int]]
) -> tuple[list[int | None], dict[int, str]]:
    """Each row's region, and the regions' names. Those that have only names count from 1."""
    cells = rows.texts(column)
    if not _are_numbers(cells):
        if fold(column) == "regionnumber":
            row = next(row for row, cell in enumerate(cells) if not _are_numbers([cell]))
            raise InputError(f"{rows.place(row)}: {cells[row]!r:.40} is not a region's number.")
        order: list[str] = []
        for group in groups:
            place = 0
            for name in filter(None, (cells[row] for row in group)):
                if name not in order:
                    order.insert(place, name)
                place = order.index(name) + 1
        return [order.index(c) + 1 if c else None for c in cells], dict(enumerate(order, 1))
    numbers = list(map(whole_number, cells))
    named = rows.table.find("region_name", "region")
    labels = rows.columns[named] if named and named != column else [None] * len(rows)
    names = {
        number: next(filter(None, (labels[row] for row in own)), f"region{number}")
        for number, own in grouped(numbers).items()
        if number is not None
    }
    names = dict(sorted(names.items()))
    return numbers, dict(zip(names, numbered_apart(names), strict=True))


def _refuse_placeholders(
    rows: Rows, texts: Iterable[Sequence[Part]], regions: dict[int, str]
) -> None:
    for parts in texts:
        for place, part in enumerate(part for part in parts if part.text):
            if PLACEHOLDER.fullmatch(part.text) and (place or part.text != "None"):
                raise InputError(
                    f"{rows.place(part.row)}: the region {regions[part.region or 0]!r} holds "
                    f"{part.text!r}, which a model would read as a word. If the region is empty, "
                    "leave its cell empty. If that is text, move it into the cell of a neighbour."
                )
