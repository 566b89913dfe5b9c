"""Reading sentences marked normal or perturbed: SentEval's files, CoLA, or any such table."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from syntactic_anomalies.anomalies import ENGLISH, Grammar
from syntactic_anomalies.core.errors import BatchError, InputError, Note
from syntactic_anomalies.core.read_options import ReadOptions
from syntactic_anomalies.corpus import Table, read_tables
from syntactic_anomalies.corpus.text import detokenize, fold, looks_tokenized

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
_SPLIT_WORDS = {"tr": "train", "train": "train", "training": "train", "te": "test", "test": "test"}
_SPLIT_WORDS |= dict.fromkeys(["va", "val", "valid", "validation", "dev"], "validation")


class LabelledSentence(NamedTuple):
    sentence: str
    label: int
    split: str | None


def read_labelled_tables(source: str, options: ReadOptions) -> list[Table]:
    folder = Path(source).expanduser()
    # CoLA comes with the same files under raw/ and tokenized/.
    raw = sorted(folder.glob("**/raw/in_domain_train.tsv")) if folder.is_dir() else []
    tables = read_tables(raw[0].parent if raw else source, options)
    # GLUE keeps its test labels back.
    labelled = any(map(has_labels, tables))
    return [t for t in tables if not labelled or has_labels(t) or split_named(t.name) != "test"]


def sentence_column(table: Table, column: str | None, note: Note) -> str:
    header = table.find(column) if column else table.find("sentence")
    if header is None and column and table.find("sentence"):
        # --column serves every source of a run, so it is wrong only where there is a choice.
        header = table.require("sentence" if len(table.prose_columns()) <= 1 else column)
        note(f"{table.origin} has no column {column!r}, so {header!r} was read.")
    return header or table.text_columns([column] if column else [])[0]


def detokenized(texts: list[str], grammar: Grammar) -> list[str]:
    """All of them or none, so that spacing cannot reveal a label.

    Other languages keep their spacing, as they do in `build`. French writes "Quoi ?".
    """
    if grammar is ENGLISH and sum(map(looks_tokenized, texts)) > 0.2 * len(texts):
        return list(map(detokenize, texts))
    return texts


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
        labels = read_labels(table, table.origin, self._notes.setdefault, header)
        # Names in one batch and numbers in another are refused too.
        read_labels(self._summary, table.origin, self._notes.setdefault, header)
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

    A column has its first cells, then one of each further label, of which only one is unknown.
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


def normal_rows(table: Table, note: Note) -> list[bool]:
    """For a table that is read whole."""
    labels = LabelFilter()
    normal = labels.normal_rows(table)
    for remark in labels.notes():
        note(remark)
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


def examples_of(
    table: Table, name: str, column: str | None, grammar: Grammar, note: Note
) -> Iterator[LabelledSentence]:
    if table.plain:
        raise InputError(f"{table.origin} is plain text, and --external needs labelled sentences.")
    labels = read_labels(table, name, note)
    splits = [split_named(table.name)] * len(table)
    if header := table.find("partition", "split"):
        cells = [text.lower() for text in table.texts(header)]
        if unknown := sorted(set(cells) - {"", *_SPLIT_WORDS}):
            raise InputError(
                f"{table.origin}: unknown {header} {unknown[0][:40]!r}. Use train, validation and "
                "test, or rename the column."
            )
        splits = list(map(_SPLIT_WORDS.get, cells))
    sentences = detokenized(table.texts(sentence_column(table, column, note)), grammar)
    unusable = 0
    for sentence, label, split in zip(sentences, labels, splits, strict=True):
        if sentence and label is not None:
            yield LabelledSentence(sentence, label, split)
        else:
            unusable += split != "test" and (bool(sentence) or label is not None)
    if unusable:
        note(f"{name}: left out {unusable:,} rows of {table.origin} with no label or text.")


def read_labels(table: Table, name: str, note: Note, header: str | None = None) -> list[int | None]:
    """0 for normal, 1 for perturbed, and None for a row without a label."""
    header = header or _label_column(table) or table.require("label")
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
            note(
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


def split_named(name: str) -> str | None:
    words = [word for word in re.split(r"[\W_]+", name.lower()) if len(word) > 2]
    return next((_SPLIT_WORDS[word] for word in words if word in _SPLIT_WORDS), None)
