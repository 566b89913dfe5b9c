"""Texts, put together from the cells of a file."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import regex

from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.words import ends_unspaced
from syntactic_anomalies.stimuli.columns import NONE, Layout, is_off
from syntactic_anomalies.stimuli.contexts import read_contexts
from syntactic_anomalies.stimuli.designs import Design, check_design
from syntactic_anomalies.stimuli.ratings import read_ratings
from syntactic_anomalies.stimuli.rows import PLACEHOLDER, Rows
from syntactic_anomalies.stimuli.stimuli import Piece, Stimuli, Stimulus
from syntactic_anomalies.stimuli.text_columns import are_words

Value = TypeVar("Value")

_LATIN_WORDS = regex.compile(r"[\p{Latin}\d]{2}")
_CLINGS_TO_A_WORD = regex.compile(r"[,;:!?)\]”%]|\.(?![.\d])|['’]s\b|n['’]t\b")


class Part(NamedTuple):
    """What becomes a `Piece`, unless it is empty."""

    text: str
    row: int
    region: int | None = None
    is_word: bool = False


class Texts(NamedTuple):
    """What a layout finds in a table."""

    parts: Sequence[Sequence[Part]]
    """Those of each text, in order."""
    regions: Mapping[int, str] = {}
    margins: Sequence[int] = ()
    lacks: Mapping[int, frozenset[int]] = {}
    """By a text's row."""


def plain_texts(rows: Rows, layout: Layout, paragraphs: bool | None) -> Stimuli:
    if layout.context is not None and not is_off(layout.context):
        raise InputError(
            f"{rows.origin} is plain text, which has no column for --context to name. Save it as a "
            "table with a column of contexts."
        )
    cells = rows.texts(rows.table.text_columns(list(map(str, as_list(layout.column))))[0])
    if paragraphs is None and len(cells) > 1 and are_words(cells):
        raise InputError(
            f"{rows.origin} has one word on each line. Pass --paragraphs to join the words up to "
            "each blank line into a text, or --no-paragraphs to score each word alone."
        )
    texts = [
        Stimulus(cell, [Piece(0, len(cell), row)], rows.records[row], rows.place(row))
        for row, cell in enumerate(cells)
        if cell
    ]
    if not texts:
        raise InputError(f"{rows.origin} holds no text.")
    return Stimuli(rows.table.name, texts)


def text_rows(rows: Rows, design: Design, header: str) -> Texts:
    """A text in each row."""
    check_design(rows, design, range(len(rows)))
    roles, cells = design.roles, rows.texts(header)
    if roles.item and not roles.is_design and roles.layout.item and not roles.layout.condition:
        remark(
            f"Each row of {rows.origin} is read by itself. --item joins only rows of single words, "
            "and a design also needs --condition."
        )
    cleared = ["" if PLACEHOLDER.fullmatch(cell) else cell for cell in cells]
    if are_words(cleared):  # Among words, NA and None are words too.
        cleared = cells
        remark_on_placeholders(rows, cells)
    return Texts([[Part(cell, row)] for row, cell in enumerate(cleared)])


def stimuli_of(rows: Rows, found: Texts, design: Design, headers: Sequence[str]) -> Stimuli:
    """`headers` are the columns that the texts came from."""
    roles, items, conditions = design
    contexts = [context or None for context in read_contexts(rows, roles, headers)]
    ratings = read_ratings(rows, roles.rating) if roles.rating else [None] * len(rows)
    has_long_texts = len(found.parts) < len(rows)
    texts, empty = [], []
    for number, parts in enumerate(found.parts, 1):
        own = sorted({part.row for part in parts})
        row = own[0]
        text, pieces = _joined(parts, keeps_spaces=bool(roles.layout.position))
        if not text:
            empty.append(row)
            continue
        stimulus = Stimulus(
            text,
            pieces,
            number if has_long_texts else rows.records[row],
            rows.place(row),
            context=_shared(rows, own, contexts, "context") or "",
            item=(items[row] or None) if items else None,
            condition=conditions[row] if conditions else None,
            rating=_shared(rows, own, ratings, "rating"),
            lacks=found.lacks.get(row, frozenset()),
        )
        texts.append(stimulus)
    _report_gaps(rows, design, texts, empty)
    regions = headers if len(headers) > 1 else ()
    return Stimuli(
        rows.table.name,
        texts,
        {header: cells for header, cells in rows.columns.items() if header not in regions},
        list(dict.fromkeys(conditions)),
        found.regions,
        found.margins,
    )


def _joined(parts: Sequence[Part], *, keeps_spaces: bool) -> tuple[str, list[Piece]]:
    """`keeps_spaces` is for parts that were cut from one text at its spaces."""
    is_spaced = keeps_spaces or _is_spaced(parts)
    text, pieces = "", []
    for part in parts:
        if part.text:
            if text and (is_spaced or _LATIN_WORDS.fullmatch(text[-1] + part.text[0])):
                text += " "
            end = len(text) + len(part.text)
            pieces.append(Piece(len(text), end, part.row, part.region, part.is_word))
            text += part.text
    return text, pieces


def _is_spaced(parts: Iterable[Part]) -> bool:
    """It goes by the whole text, since English may quote a Chinese word, and Chinese a name."""
    words = [word for part in parts for word in part.text.split() if any(map(str.isalpha, word))]
    return 2 * sum(map(ends_unspaced, words)) < max(len(words), 1)


def _shared(rows: Rows, own: list[int], values: Sequence[Value | None], kind: str) -> Value | None:
    """The one value that the rows of a text give."""
    filled = [row for row in own if values[row] is not None]
    for row in filled:
        if values[row] != values[filled[0]]:
            raise InputError(
                f"{rows.place(row)} has another {kind} than row {rows.records[filled[0]]} of the "
                f"same text. A text has one {kind}: write it in each of its rows, or in just one."
            )
    return values[filled[0]] if filled else None


def _report_gaps(rows: Rows, design: Design, texts: Sequence[Stimulus], empty: list[int]) -> None:
    roles, items, conditions = design
    if not texts:
        raise InputError(f"{rows.origin} holds no text. If it is in another column, pass --column.")
    if empty and conditions:
        raise InputError(
            f"{rows.place(empty[0])}: item {items[empty[0]]!r} has no text in the condition "
            f"{conditions[empty[0]]!r}. Every item needs every condition. For the words alone, "
            f"pass --condition {NONE}."
        )
    if empty:
        remark(
            f"Left out {len(empty):,} of {len(empty) + len(texts):,} texts that are empty or a "
            f"placeholder such as NA. The first is at {rows.place(empty[0])}."
        )
    of_texts = f"of {len(texts):,} texts in {rows.origin}"
    if roles.rating and (unrated := sum(text.rating is None for text in texts)):
        remark(f"{unrated:,} {of_texts} have no rating, and are left out of the correlations.")
    bare = sum(not text.context for text in texts)
    if roles.context and bare and (bare < len(texts) or roles.layout.context):
        remark(
            f"{bare:,} {of_texts} have an empty context or a placeholder such as NA, and are "
            "scored without one. Below merged cells, write the context in every row."
        )


def remark_on_placeholders(rows: Rows, words: Sequence[str]) -> None:
    if found := [row for row, word in enumerate(words) if word in ("NA", "N/A", "#N/A", "NaN")]:
        remark(
            f"{rows.place(found[0])}: {words[found[0]]} is read as a word, and not as an empty "
            f"cell ({len(found):,} such cells in all)."
        )


def remark_on_loose_marks(rows: Rows, texts: Iterable[Sequence[Part]]) -> None:
    filled = ([part for part in parts if part.text] for parts in texts if _is_spaced(parts))
    loose = [
        (before, part)
        for parts in filled
        for before, part in pairwise(parts)
        if _CLINGS_TO_A_WORD.match(part.text)
    ]
    if loose:
        before, part = loose[0]
        remark(
            f"{rows.place(part.row)}: a model reads {f'{before.text[-30:]} {part.text[:30]}'!r}, "
            f"with a space before the punctuation ({len(loose):,} such cells in all). To have no "
            "space there, move the mark to the end of the cell before it."
        )
