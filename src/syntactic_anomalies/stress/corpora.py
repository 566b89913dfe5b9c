"""Reading labelled premise and hypothesis pairs from a table."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from syntactic_anomalies.core.errors import InputError, count_reasons
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.table import headers_by_role
from syntactic_anomalies.corpus.text import sentence_id
from syntactic_anomalies.stress.labels import Naming, read_gold
from syntactic_anomalies.stress.layout import NliRow

MAX_CHARACTERS = 20_000

_USUAL_HEADERS = {
    "premise": ("premise", "sentence1"),
    "hypothesis": ("hypothesis", "sentence2"),
    "label": ("gold_label", "gold", "true_label", "label"),
    "genre": ("genre",),
    "problem": ("question", "problem"),
    "prediction": ("prediction", "predicted_label", "predicted", "pred"),
    "test": ("test", "source", "config"),
    "model": ("encoder", "model"),
    # --column cannot name these, but it can give their columns another role.
    "other model": ("model_name", "model_id", "checkpoint"),
    "id": ("id", "idx", "uid", "example_id", "item_id"),
    "split": ("split",),
    "source_id": ("source_id",),
    "group": ("group",),
}


@dataclass(frozen=True)
class Columns:
    """Finds the column for each role: the one that --column names, or a usual one."""

    named: dict[str, str]

    @classmethod
    def parse(cls, entries: Sequence[str], roles: Sequence[str]) -> "Columns":
        return cls(headers_by_role(entries, roles))

    def find(self, table: Table, role: str) -> str | None:
        if role in self.named:
            header = table.require(self.named[role])
            if [table.find(name) for name in self.named.values()].count(header) > 1:
                raise InputError(f"--column gives {header!r} two roles. Give it one.")
            return header
        taken = [table.find(header) for header in self.named.values()]
        found = (table.find(header) for header in _USUAL_HEADERS[role])
        return next((header for header in found if header and header not in taken), None)

    def require(self, table: Table, role: str) -> str:
        if table.is_plain_text:
            raise InputError(
                f"{table.origin} is plain text, and has no {role} column. Expected CSV, TSV, JSON "
                "Lines or Parquet. If it is one of those, name it with --format."
            )
        if header := self.find(table, role):
            return header
        advice = f"Name the {role} with --column {role}=HEADER."
        taken = table.require(*_USUAL_HEADERS[role], otherwise=advice)
        raise InputError(f"{table.origin}: {taken!r} cannot also be the {role} column. {advice}")

    def texts(self, table: Table, role: str) -> list[str]:
        """Empty cells if the table has no such column."""
        header = self.find(table, role)
        return table.texts(header) if header else [""] * len(table)


def read_rows(
    table: Table, split: str, columns: Columns, naming: Naming, *, option: str
) -> tuple[dict[int, NliRow], Counter[str]]:
    """The usable rows by their index in the table, and why the others were dropped."""
    premises = table.texts(columns.require(table, "premise"))
    hypotheses = table.texts(columns.require(table, "hypothesis"))
    header = columns.require(table, "label")
    labels = read_gold(table, header, naming, option=option)
    rows, dropped = {}, Counter[str]()
    cells = zip(premises, hypotheses, labels, columns.texts(table, "genre"), strict=True)
    for index, (premise, hypothesis, label, genre) in enumerate(cells):
        if label is None:
            dropped["no label"] += 1
        elif not (premise and hypothesis):
            dropped["empty premise or hypothesis"] += 1
        elif max(len(premise), len(hypothesis)) > MAX_CHARACTERS:
            dropped[f"longer than {MAX_CHARACTERS:,} characters"] += 1
        else:
            source_id = f"{split}:{index + 1}"
            rows[index] = NliRow(
                premise, hypothesis, label, source_id, sentence_id(premise), genre or None
            )
    if dropped:
        remark(f"Dropped from {table.origin}: {count_reasons(dropped)}.")
    return rows, dropped


def split_name(table: Table) -> str:
    """The table's name in the form that `datasets` accepts for a split."""
    name = re.sub(r"\W+", "_", table.name.removesuffix("-00000-of-00001")).strip("_")
    return name if name.lower() not in ("", "all") else "data"
