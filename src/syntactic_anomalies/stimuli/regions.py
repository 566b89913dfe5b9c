"""Texts that come in regions: a column for each, or a row for each."""

from collections.abc import Iterable, Sequence

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.text import fold
from syntactic_anomalies.stimuli.columns import NONE, Roles, is_off, number_column
from syntactic_anomalies.stimuli.designs import (
    Design,
    check_design,
    check_filled,
    check_spellings,
    rows_of_texts,
)
from syntactic_anomalies.stimuli.rows import PLACEHOLDER, Rows, grouped, whole_number
from syntactic_anomalies.stimuli.sources import numbered_apart
from syntactic_anomalies.stimuli.text_columns import (
    NUMBERED_REGION,
    are_sentences,
    check_are_regions,
    is_word_name,
)
from syntactic_anomalies.stimuli.texts import Part, Texts, remark_on_loose_marks


def sheet_rows(rows: Rows, design: Design, headers: Sequence[str]) -> Texts:
    """A text in each row, and a column for each region."""
    check_are_regions(rows, design.roles, headers)
    check_design(rows, design, range(len(rows)))
    regions = dict(zip(_sheet_numbers(headers), headers, strict=True))
    texts = [
        [Part(cell, row, region) for region, cell in zip(regions, cells, strict=True)]
        for row, cells in enumerate(rows.keys(headers))
    ]
    if not design.roles.layout.verbatim:
        _refuse_placeholders(rows, texts, regions)
        _refuse_dittos(rows, design, texts)
    remark_on_loose_marks(rows, texts)
    return Texts(texts, regions)


def _sheet_numbers(headers: Sequence[str]) -> Sequence[int]:
    """Those in the headers, as in region0 or just 0, or else from 1."""
    names = (f"region{header}" if header.isdigit() else fold(header) for header in headers)
    found = [int(match[1]) for name in names if (match := NUMBERED_REGION.fullmatch(name))]
    return found if len(set(found)) == len(headers) else range(1, len(headers) + 1)


def _refuse_dittos(rows: Rows, design: Design, texts: Sequence[Sequence[Part]]) -> None:
    """People type what an item's conditions share only in its first row."""
    for first, *others in grouped(design.items).values():
        for row in others if texts[first][0].text and texts[first][-1].text else ():
            if not (texts[row][0].text or texts[row][-1].text):
                text = " ".join(part.text for part in texts[row] if part.text)
                raise InputError(
                    f"{rows.place(row)} lacks the first and the last region of row "
                    f"{rows.records[first]}, so a model would read only {text!r:.60}. Write the "
                    "shared regions in every row. If they are meant to be empty, pass --verbatim."
                )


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
    is_numbered = column == rows.table.find("region_number")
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
    if is_typed and not design.roles.layout.verbatim:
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
        if column == rows.table.find("region_number"):
            row = next(row for row, cell in enumerate(cells) if not _are_numbers([cell]))
            raise InputError(f"{rows.place(row)}: {cells[row]!r:.40} is not a region's number.")
        check_spellings(rows, "region", cells)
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
    names = {}
    for number, own in sorted((n, own) for n, own in grouped(numbers).items() if n is not None):
        labelled = [row for row in own if labels[row]]
        for row in (row for row in labelled if labels[row] != labels[labelled[0]]):
            raise InputError(
                f"{rows.place(row)}: region {number} is {labels[row]!r}, and in row "
                f"{rows.records[labelled[0]]} it is {labels[labelled[0]]!r}. Give a number one "
                f"name. If conditions order their regions differently, delete {column!r}: "
                "regions then go by their names, in the order of their rows."
            )
        names[number] = str(labels[labelled[0]]) if labelled else f"region{number}"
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
                    "leave its cell empty. If that is text, pass --verbatim."
                )
