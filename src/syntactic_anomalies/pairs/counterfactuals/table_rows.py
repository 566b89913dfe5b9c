"""The rows of one table as drafts, each checked by itself."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.words import differing_spans
from syntactic_anomalies.pairs.counterfactuals.cells import is_empty, read_half
from syntactic_anomalies.pairs.counterfactuals.columns import NEEDED, find_columns
from syntactic_anomalies.pairs.counterfactuals.drafts import Draft, item_column_names, plain_name
from syntactic_anomalies.pairs.counterfactuals.items import Half
from syntactic_anomalies.pairs.counterfactuals.whole_sentences import check_are_beginnings
from syntactic_anomalies.pairs.importing.source_splits import split_cells
from syntactic_anomalies.pairs.kept_columns import cell_text

_ID_HEADERS = ("id", "item_id", "item", "pair_id", "uid", "idx")


class TableRows:
    def __init__(self, table: Table, named: Mapping[str, str], split: str | None) -> None:
        """`split` is the one that the table's name gives."""
        self._table, self._headers = table, find_columns(table, named)
        if not len(table):
            raise InputError(f"{table.origin} has no rows.")
        self._cells = {role: table.values(self._headers[role]) for role in NEEDED}
        self._types = list(zip(self._texts("base_type"), self._texts("source_type"), strict=True))
        self._splits = self._read_splits(split, is_named="split" in named)
        own_id = next(filter(self._tells_rows_apart, map(table.find, _ID_HEADERS)), None)
        self._ids = table.texts(own_id) if own_id else list(map(str, table.row_numbers))
        others = [h for h in table.columns if h != own_id and h not in self._headers.values()]
        self._kept = {name: table.values(h) for h, name in item_column_names(others).items()}

    def by_task(self, default: str) -> dict[str, list[int]]:
        tasks = self._texts("task")
        if any(tasks) and not all(tasks):
            raise InputError(
                f"{self._place(tasks.index(''))}: {self._headers['task']!r} is empty. Name the "
                "task in every row."
            )
        rows: dict[str, list[int]] = {}
        for row, task in enumerate(tasks):
            rows.setdefault(task or default, []).append(row)
        spellings: dict[str, str] = {}
        for task, own in rows.items():
            if (other := spellings.setdefault(plain_name(task), task)) != task:
                raise InputError(
                    f"{self._place(own[0])}: the task {task!r} is spelt {other!r} in earlier rows. "
                    "Spell it one way, or if they are two tasks, rename one."
                )
        return rows

    def drafts(self, rows: Sequence[int], id_prefix: str) -> list[Draft]:
        drafts, without_blank = [], []
        for row in rows:
            try:
                halves, has_blank = self._halves(row)
            except InputError as error:
                raise InputError(f"{self._place(row)}: {error}") from None
            kept = {name: cell_text(cells[row]) for name, cells in self._kept.items()}
            own_id, place = id_prefix + self._ids[row], self._place(row)
            drafts.append(
                Draft(own_id, place, halves, self._types[row], self._splits[row], (kept, None))
            )
            if not has_blank:
                without_blank.append(drafts[-1])
        check_are_beginnings(without_blank)
        for role, half in (("base", 0), ("source", 1)):
            if len(drafts) > 3 and len({draft.halves[half].text for draft in drafts}) == 1:
                raise InputError(
                    f"{self._table.origin}: {self._headers[role]!r} is "
                    f"{drafts[0].halves[half].text!r:.60} in every row, so it is no {role} text. "
                    f"Name that column with --column {role}=HEADER."
                )
        return drafts

    def _halves(self, row: int) -> tuple[tuple[Half, Half], bool]:
        cells = {role: column[row] for role, column in self._cells.items()}
        for role, cell in cells.items():
            if is_empty(cell):
                advice = "Fill it in, or remove the row."
                if cell is None and not self._table.source:
                    advice += " pandas reads NA and None as empty, unless keep_default_na=False."
                raise InputError(f"{self._headers[role]!r} is empty. {advice}")
        base, has_blank = read_half(cells["base"], cells["base_answer"])
        source, other_has_blank = read_half(cells["source"], cells["source_answer"])
        if has_blank != other_has_blank:
            raise InputError("only one of the texts has a blank. Write one in both, or in neither.")
        if not differing_spans(base.text, source.text)[0]:
            raise InputError(
                f"both texts are {base.text!r:.80}{' up to the blank' if has_blank else ''}. They "
                "must differ in a cue before the answer. Correct the row, or remove it."
            )
        if base.answer.strip() == source.answer.strip():
            raise InputError(
                f"both answers are {base.answer.strip()!r:.40}. Each text must call for its own. "
                "Correct the row, or remove it."
            )
        return (base, source), has_blank

    def _place(self, row: int) -> str:
        return f"{self._table.origin}, row {self._table.row_numbers[row]}"

    def _texts(self, role: str) -> list[str]:
        header = self._headers.get(role)
        return self._table.texts(header) if header else [""] * len(self._table)

    def _tells_rows_apart(self, header: str | None) -> bool:
        if header is None or header in self._headers.values():
            return False
        cells = self._table.values(header)
        if not all(isinstance(cell, str | int) for cell in cells):
            return False
        return len(set(self._table.texts(header)) - {""}) == len(cells)

    def _read_splits(self, of_table: str | None, *, is_named: bool) -> list[str]:
        cells: set[str | None] = set()
        if header := self._headers.get("split"):
            column = {header: self._table.values(header)}
            splits = split_cells(
                replace(self._table, columns=column, other_names={"split": header})
            )
            cells = set(splits) - {None}
            if is_named and not cells:
                raise InputError(
                    f"{self._table.origin}: {header!r} holds no names of splits. Write train, "
                    "validation or test in every row, or drop --column split."
                )
            if not cells:
                del self._headers["split"]  # It is some other column, and is kept as one.
            elif len(cells) > 1 or not of_table:
                return list(map(str, splits))
        return [of_table or ""] * len(self._table)
