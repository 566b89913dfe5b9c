"""A pair as it is read from a source, before it becomes two rows of a dataset."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from syntactic_anomalies.corpus import Table
from syntactic_anomalies.pairs.edges import Halves
from syntactic_anomalies.pairs.kept_columns import Cells, cell_text


class TablePair(NamedTuple):
    good: str
    bad: str
    task: str = ""
    """Empty if the table does not say."""
    contexts: Halves = ("", "")
    cells: tuple[Cells, Cells] = ({}, {})
    """For each half. They differ only if each half had a row of its own."""
    split: str | None = None
    """The source's own."""
    benchmark: str | None = None
    paradigm: str | None = None
    phenomenon: str | None = None

    @property
    def halves(self) -> Halves:
        return self.good, self.bad

    @property
    def texts(self) -> Halves:
        """Each half after its context."""
        first, second = self.contexts
        good = f"{first} {self.good}" if first else self.good
        return good, f"{second} {self.bad}" if second else self.bad

    @property
    def content(self) -> tuple[str, ...]:
        """What two pairs share if one repeats the other."""
        return (*self.halves, *self.contexts) if any(self.contexts) else self.halves


def other_cells(table: Table, used: Collection[str | None]) -> list[Cells]:
    """For each row. A column with neither a name nor a cell comes from a trailing delimiter."""
    columns = {h: list(map(cell_text, table.values(h))) for h in table.columns if h not in used}
    columns = {h: c for h, c in columns.items() if any(c) or not h.startswith("column ")}
    rows = zip(*columns.values(), strict=True) if columns else [()] * len(table)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def rows_by_task(pairs: Sequence[TablePair]) -> dict[str, Sequence[int]]:
    rows = defaultdict(list)
    for row, pair in enumerate(pairs):
        rows[pair.task].append(row)
    return dict(rows)
