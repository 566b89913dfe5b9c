"""Files in, `Stimuli` out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.table import Table
from syntactic_anomalies.stimuli.columns import NONE, Layout, find_roles, is_off
from syntactic_anomalies.stimuli.designs import Design, find_design
from syntactic_anomalies.stimuli.markup import check_markup
from syntactic_anomalies.stimuli.positions import around_critical_words
from syntactic_anomalies.stimuli.regions import holds_regions, region_rows, sheet_rows
from syntactic_anomalies.stimuli.rows import Rows
from syntactic_anomalies.stimuli.sources import distinct_names, read_sources
from syntactic_anomalies.stimuli.stimuli import Stimuli
from syntactic_anomalies.stimuli.syntaxgym import Suite
from syntactic_anomalies.stimuli.text_columns import holds_words, text_columns
from syntactic_anomalies.stimuli.texts import Texts, plain_texts, stimuli_of, text_rows
from syntactic_anomalies.stimuli.word_rows import stand_alone, word_rows

__all__ = ["Layout", "read_stimuli"]


def read_stimuli(sources: Any, layout: Layout, options: ReadOptions) -> list[Stimuli]:
    """One for each file, Hub split or table in memory."""
    found = read_sources(sources, options)
    _check_options_apply(found, layout, options)
    tables = [each.table if isinstance(each, Suite) else each for each in found]
    read = [
        replace(_read(each, layout, options), name=name)
        for each, name in zip(found, distinct_names(tables), strict=True)
    ]
    seen: dict[tuple[Any, ...], str] = {}
    for stimuli in read:
        if not layout.verbatim:
            check_markup(stimuli)
        key = tuple((text.context, text.text, text.rating) for text in stimuli.texts)
        if (other := seen.setdefault(key, stimuli.name)) != stimuli.name:
            remark(f"{other} and {stimuli.name} hold the same texts, and both count.")
    return read


def _check_options_apply(
    found: Sequence[Table | Suite], layout: Layout, options: ReadOptions
) -> None:
    tables = [each for each in found if isinstance(each, Table)]
    if options.paragraphs is not None and not any(table.is_plain_text for table in tables):
        remark("--paragraphs and --no-paragraphs are for plain text, and none was read.")
    if options.header_rows is not None and not tables:
        remark("--header-rows is for tables, and only JSON suites were read.")
    if all(table.is_plain_text for table in tables):
        cause = "names a column of a table, and only plain text or JSON suites were given."
        for name in ("position", "rating"):
            if getattr(layout, name) is not None:
                raise InputError(f"--{name} {cause}")
        for name in ("column", "item", "condition"):
            if as_list(getattr(layout, name)) not in ([], [NONE]):
                remark(f"--{name} was not used: it {cause}")


def _read(source: Table | Suite, layout: Layout, options: ReadOptions) -> Stimuli:
    if isinstance(source, Suite):
        return _suite(source, layout)
    if source.is_plain_text:
        return plain_texts(Rows(source), layout, options.paragraphs)
    rows = Rows(source)
    roles = find_roles(rows, layout)
    design = find_design(rows, roles)
    headers = text_columns(rows, roles)
    return stimuli_of(rows, _texts(rows, design, headers), design, headers)


def _texts(rows: Rows, design: Design, headers: list[str]) -> Texts:
    """The texts of a table, by its layout."""
    header, position = headers[0], design.roles.layout.position
    if len(headers) > 1:
        kind, texts = "a column for each region", sheet_rows(rows, design, headers)
    elif holds_regions(rows, design.roles, header):
        kind, texts = "a region in each row", region_rows(rows, design, header)
    elif holds_words(rows, header) and not stand_alone(rows, design, header):
        kind, texts = "a word in each row", word_rows(rows, design, header)
    else:
        texts = text_rows(rows, design, header)
        return around_critical_words(rows, design, texts) if position else texts
    if position:
        raise InputError(
            f"--position is for a table with a whole sentence in each row, and {rows.origin} has "
            f"{kind}. Leave --position out, or name the column of sentences with --column."
        )
    return texts


def _suite(suite: Suite, layout: Layout) -> Stimuli:
    """A suite has its own names for things, so only `none` and --context reach it."""
    item, condition = (NONE if is_off(given) else None for given in (layout.item, layout.condition))
    rows = Rows(suite.table, suite.places)
    roles = find_roles(rows, Layout(item=item, condition=condition, context=layout.context))
    design = find_design(rows, roles)
    texts = region_rows(rows, design, "content", is_typed=False)
    stimuli = stimuli_of(rows, texts, design, ["content"])
    if suite.predictions and not stimuli.conditions:
        remark(f"The predictions of {rows.origin} are not tested without items and conditions.")
    own = ("item_number", "condition_name", "region_number")
    return replace(
        stimuli,
        columns={header: stimuli.columns[header] for header in own},
        predictions=suite.predictions if stimuli.conditions else (),
    )
