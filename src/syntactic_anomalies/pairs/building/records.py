"""The records of a corpus that count as normal text, read a batch at a time."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import compress

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.sources import TableStream, stream_tables
from syntactic_anomalies.corpus.table import MAX_RECORD_CHARACTERS
from syntactic_anomalies.pairs.importing.label_columns import NormalLabel, has_labels
from syntactic_anomalies.pairs.importing.normal_rows import LabelFilter
from syntactic_anomalies.pairs.importing.source_splits import split_named

CELL_BREAK, PARAGRAPH_BREAK, BEFORE_TREE = "\n", "\t", "\x1f"
"""A record is one string, whose parts are joined by these. Normalised text holds none of them."""


@dataclass
class CorpusCounts:
    """What one pass over a corpus found."""

    origins: dict[int, str] = field(default_factory=dict)
    """By each source's place among those given."""
    columns: dict[str, None] = field(default_factory=dict)
    records: int = 0
    trees: int = 0
    openings: dict[str, list[str]] = field(default_factory=dict)
    """The first sentences of each treebank, by its origin."""
    not_normal: int = 0
    rows_with_text: int = 0
    """Counted only under `max_records`."""
    stopped_early: bool = False
    notes: list[str] = field(default_factory=list)


@dataclass
class Corpus:
    sources: Sequence[PathLike]
    columns: Sequence[str]
    splits: Sequence[str]
    options: ReadOptions
    max_records: int | None = None
    refuse_raw_text: Callable[[str], str] | None = None
    """Words the error for a source without trees, if nothing can parse it."""
    normal: NormalLabel | None = None
    counts: CorpusCounts = field(default_factory=CorpusCounts)

    def read(self) -> Iterator[list[str]]:
        """Batches of records. Each call starts again from the top, with new `counts`."""
        self.counts = CorpusCounts()
        streams = stream_tables(self.sources, self.options, self.splits)
        labelled = unlabelled_test = ""
        with progress.step("Reading", self.max_records) as advance:
            # Whether a test split holds back its labels shows only beside the other splits.
            for place, stream in sorted(enumerate(streams), key=lambda each: _is_test(each[1])):
                labels, before = LabelFilter(self.normal), self.counts.records
                needs_labels = bool(labelled) and _is_test(stream)
                for records in self._records(place, stream, labels, needs_labels):
                    advance(len(records))
                    yield records
                if labels.found_labels:
                    labelled = self.counts.origins[place]
                elif _is_test(stream) and not needs_labels and self.counts.records > before:
                    unlabelled_test = self.counts.origins[place]
                if labelled and unlabelled_test:
                    raise InputError(
                        f"{labelled} marks broken sentences and {unlabelled_test} does not, so "
                        "that one may hold some unmarked. Name the files without it."
                    )
                if self.counts.stopped_early:
                    return

    def _records(
        self, place: int, stream: TableStream, labels: LabelFilter, needs_labels: bool
    ) -> Iterator[list[str]]:
        counts, too_long = self.counts, 0
        headers: list[str] = []
        notes: dict[str, None] = {}
        with closing(stream.batches):
            for table in stream.batches:
                if table.trees is None and self.refuse_raw_text:
                    raise InputError(self.refuse_raw_text(table.origin))
                if table.trees:
                    counts.trees += len(table.trees)
                    counts.openings.setdefault(table.origin, [t.text for t in table.trees[:200]])
                headers = headers or table.text_columns(self.columns)
                if stream.is_on_hub:  # The user cannot break up a record there.
                    table, emptied = _without_long_cells(table, headers)
                    too_long += emptied
                rows = zip(*(_cells(table, header) for header in headers), strict=True)
                records = self._within_limit(list(map(CELL_BREAK.join, rows)))
                if counts.stopped_early and table.damaged_trees:
                    taken = table.first_row - 1 + len(records)
                    table.damaged_trees.report(taken, stopped_early=True)
                if counts.stopped_early and not records:
                    break
                counts.origins[place] = table.origin
                counts.columns |= dict.fromkeys(headers)
                if needs_labels and not has_labels(table, self.normal):
                    lacking = "which lacks the labels that the other splits have"
                    notes[f"Left out {table.origin}, {lacking}."] = None
                    normal = [False] * len(records)
                else:
                    normal = labels.normal_rows(table.head(len(records)), headers)
                records = list(filter(str.strip, compress(records, normal)))
                counts.not_normal += normal.count(False)
                counts.records += len(records)
                yield records
                if counts.stopped_early:
                    break
        counts.notes += [*notes, *labels.notes()]
        if too_long and place in counts.origins:
            counts.notes.append(
                f"Left out {too_long:,} texts of {counts.origins[place]} that are longer than "
                f"{MAX_RECORD_CHARACTERS:,} characters."
            )

    def _within_limit(self, rows: list[str]) -> list[str]:
        """Every row with text counts towards `max_records`, whatever its label."""
        if self.max_records is None:
            return rows
        filled = [row for row, text in enumerate(rows) if text.strip()]
        room = self.max_records - self.counts.rows_with_text
        self.counts.rows_with_text += len(filled)
        self.counts.stopped_early = len(filled) > room
        return rows[: filled[room]] if self.counts.stopped_early else rows


def _is_test(stream: TableStream) -> bool:
    return split_named(stream.name) == "test"


def _cells(table: Table, header: str) -> list[str]:
    if table.trees is not None:
        return list(map(BEFORE_TREE.join, table.trees))
    return list(map(PARAGRAPH_BREAK.join, table.paragraphs(header)))


def _without_long_cells(table: Table, headers: Sequence[str]) -> tuple[Table, int]:
    columns, emptied = dict(table.columns), 0
    for header in set(headers) - table.class_names.keys():
        columns[header] = cells = table.values(header)
        for row, cell in enumerate(cells):
            if isinstance(cell, str) and len(cell) > MAX_RECORD_CHARACTERS:
                cells[row], emptied = "", emptied + 1
    return replace(table, columns=columns), emptied
