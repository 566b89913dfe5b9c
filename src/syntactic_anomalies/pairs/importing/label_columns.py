"""Finding the column that marks sentences as normal or perturbed, and what its values mean."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace

from syntactic_anomalies.core.errors import BatchError, InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.text import fold

_NORMAL = ("normal", "original", "acceptable", "grammatical", "o")
_PERTURBED = ("perturbed", "anomalous", "inverted", "unacceptable", "ungrammatical", "i", "c")
_YES_OR_NO = {"1": 1, "1.0": 1, "true": 1, "yes": 1, "0": 0, "0.0": 0, "false": 0, "no": 0}
_UNLABELLED = ("", "-", "-1", "-1.0")
_ONE_IS_NORMAL = ("acceptable", "acceptability", "grammatical", "grammaticality", "normal")
_ONE_IS_PERTURBED = ("perturbed", "anomalous", "unacceptable", "ungrammatical")
_GOOD_OR_BAD = {"good": 1, "correct": 1, "bad": 0, "incorrect": 0, "wrong": 0}
_KNOWN = {"", *_NORMAL, *_PERTURBED, *_YES_OR_NO, *_GOOD_OR_BAD}
_LABEL_NAMES = ("label", "labels", "class")
_LABEL_ADVICE = (
    "Use normal and perturbed, acceptable and unacceptable, SentEval's O, I and C, or 0 and 1. "
    "If the column is about something else, rename or remove it."
)


class LabelFilter:
    """Tells the normal rows of one source, batch by batch.

    A label column may be about something else, such as sentiment. Then every row is normal.
    """

    def __init__(self) -> None:
        self.found_labels = False
        """Whether some row so far was labelled normal or perturbed."""
        self._header: str | None = None
        self._left_out = 0
        self._notes: dict[str, None] = {}
        self._summary: Table | None = None

    def normal_rows(self, table: Table) -> list[bool]:
        earlier = self._summary
        self._summary = _summary(earlier, table)
        header = _marking_column(self._summary)
        if earlier is not None and header != self._header:
            self._check_earlier_rows(earlier, table, header)
        self._header = header
        if header is None:
            return [True] * len(table)
        labels = _read_labels(table, table.origin, self._notes.setdefault, header)
        # Names in one batch and numbers in another are refused too.
        _read_labels(self._summary, table.origin, self._notes.setdefault, header)
        self.found_labels = self.found_labels or labels.count(None) < len(labels)
        self._left_out += len(labels) - labels.count(0)
        return [label == 0 for label in labels]

    def notes(self) -> list[str]:
        if (summary := self._summary) is None:
            return []
        if self._left_out:
            rows = f"{self._left_out:,} rows of {summary.origin}"
            return [*self._notes, f"Left out {rows} that are not labelled normal."]
        if self._header:
            return list(self._notes)
        return [
            f"Every row of {summary.origin} was taken as normal, whatever its {header!r}. If "
            "that column marks broken sentences, name it `acceptable` or `perturbed`."
            for header in filter(_may_be_label, summary.columns)
            if set() < _words(summary.values(header)) <= {*_YES_OR_NO, *_GOOD_OR_BAD}
        ]

    def _check_earlier_rows(self, earlier: Table, table: Table, header: str | None) -> None:
        """A table that is sorted by label may show late that it has any."""
        is_first_found = self._header is None and header in earlier.columns
        if header and is_first_found and set(map(_word, earlier.values(header))) <= set(_NORMAL):
            return

        def shows_it(count: int) -> bool:
            return _marking_column(_summary(earlier, table.head(count + 1))) == header

        row = table.first_row + bisect_left(range(len(table)), True, key=shows_it)
        raise BatchError(
            f"{table.origin}: only row {row:,} shows that {header or self._header!r} marks "
            f"{'' if header else 'no '}broken sentences, and earlier rows were read without "
            "knowing it. Move that row up to be the first."
        )


def _summary(earlier: Table | None, table: Table) -> Table:
    """A small table with the same label column as all the rows so far.

    Each column keeps its first cells, one example of each known label seen since, and at most one
    unknown value.
    """
    stored = replace(table, class_names={})
    if earlier is None:
        earlier = replace(table, columns={h: stored.first_cells(h) for h in table.columns})
    columns = dict(earlier.columns)
    for header in table.columns:
        words = set(map(_word, earlier.values(header))) if header in columns else {""}
        if words <= _KNOWN or any(fold(name) in _LABEL_NAMES for name in table.names_of(header)):
            found = dict(zip(map(_word, table.values(header)), stored.values(header), strict=True))
            unknown = sorted(found.keys() - _KNOWN)[:1] if words <= _KNOWN else []
            if new := [*sorted((found.keys() & _KNOWN) - words), *unknown]:
                columns[header] = [*columns.get(header, [None]), *map(found.get, new)]
    return replace(earlier, columns=columns)


def normal_rows(table: Table) -> list[bool]:
    """For a table that is read whole."""
    labels = LabelFilter()
    normal = labels.normal_rows(table)
    for note in labels.notes():
        remark(note)
    return normal


def has_labels(table: Table) -> bool:
    return bool(_label_values(table))


def _may_be_label(header: str) -> bool:
    """A table without a header has only numbers for names."""
    return fold(header) in _LABEL_NAMES or bool(re.fullmatch(r"column \d+", header))


def _marking_column(table: Table) -> str | None:
    """The label column, if it marks anomalies."""
    header = _label_column(table)
    if header is None:
        return None
    names = _words([*table.values(header), *table.class_names.get(header, ())])
    marks = _names_perturbed(names) or is_senteval(table) or _one_means(table, header) is not None
    return header if marks else None


def _label_column(table: Table) -> str | None:
    """One whose name or values speak of acceptability, or else one with a label's usual name."""
    prose = table.prose_columns()
    headers = [header for header in table.columns if header not in prose]
    if named := [header for header in headers if _one_means(table, header) is not None]:
        return min(named, key=lambda header: _one_means(table, header) or 0)
    known = {*_NORMAL, *_PERTURBED}
    for header in (header for header in headers if _words(table.first_cells(header)) <= known):
        words = _words(table.values(header))
        if words <= known and _names_perturbed(words):
            return header
    return table.find(*_LABEL_NAMES)


def _one_means(table: Table, header: str) -> int | None:
    """The label that a 1 or a yes stands for in this column, if one of its names says so."""
    meaning = dict.fromkeys(_ONE_IS_NORMAL, 0) | dict.fromkeys(_ONE_IS_PERTURBED, 1)
    names = (re.sub(r"^is|label$", "", fold(name)) for name in table.names_of(header))
    return next((meaning[name] for name in names if name in meaning), None)


def _names_perturbed(words: set[str]) -> bool:
    # Single letters count as SentEval's labels only if the column holds nothing else.
    return any(len(word) > 1 for word in words.intersection(_PERTURBED))


def _words(cells: Sequence[object]) -> set[str]:
    """The distinct labels in lower case."""
    return set(map(_word, cells)) - {""}


def _word(cell: object) -> str:
    """A label in lower case, or "" for none. NaN differs from itself."""
    word = "" if cell is None or cell != cell else str(cell).strip().lower()
    return "" if word in _UNLABELLED else word


def _label_values(table: Table) -> set[str]:
    header = _label_column(table)
    return set() if header is None else _words(table.values(header))


def is_senteval(table: Table) -> bool:
    return set() < _label_values(table) <= {"o", "i", "c"}


def read_labels(table: Table, name: str) -> list[int | None]:
    """0 for normal, 1 for perturbed, and None for a row without a label."""
    return _read_labels(table, name, remark, _label_column(table) or table.require("label"))


def _read_labels(
    table: Table, name: str, assume: Callable[[str], None], header: str
) -> list[int | None]:
    """`assume` is told what was guessed. A corpus is read in batches, and says so at its end."""
    cells = [text.lower() for text in table.texts(header)]
    meaning: dict[str, int | None] = dict.fromkeys(_UNLABELLED)
    meaning |= dict.fromkeys(_NORMAL, 0) | dict.fromkeys(_PERTURBED, 1)
    if _one_means(table, header) == 0:
        meaning |= {word: 1 - value for word, value in _GOOD_OR_BAD.items()}
    if set(cells) & _YES_OR_NO.keys() and set(cells) <= {*_YES_OR_NO, *_UNLABELLED}:
        one_is_normal = _one_means(table, header) == 0
        if _one_means(table, header) is None:
            one_is_normal = name.lower() == "cola"
            reading = "normal, as in CoLA" if one_is_normal else "perturbed"
            assume(
                f"{name}: label 1 was read as {reading}. If that is wrong, name the label column "
                "`acceptable` or `perturbed`."
            )
        meaning |= {word: value ^ one_is_normal for word, value in _YES_OR_NO.items()}
    for row, cell in enumerate(cells, table.first_row):
        if cell not in meaning and cell not in _YES_OR_NO:
            advice = table.second_header_advice(cells) if row == 1 else ""
            raise InputError(
                f"{table.origin}, row {row}: unknown label {cell[:40]!r} in {header!r}. "
                f"{advice or _LABEL_ADVICE}"
            )
    if set(cells) - meaning.keys():
        raise InputError(f"{table.origin} mixes names and numbers in {header!r}. Use one kind.")
    return [meaning[cell] for cell in cells]
