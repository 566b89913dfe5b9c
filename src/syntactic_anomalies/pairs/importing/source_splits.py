"""A source's own splits: those of a Hub dataset, of its files' names, or of a column."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.files import is_data_file
from syntactic_anomalies.corpus.text import fold
from syntactic_anomalies.pairs.importing.table_pair import TablePair

SPLIT_WORDS = {"tr": "train", "train": "train", "training": "train", "te": "test", "test": "test"}
SPLIT_WORDS |= dict.fromkeys(["va", "val", "valid", "validation", "dev"], "validation")
_SPLIT = "train|training|dev|val|valid|validation|test"
_LAST_WORD = re.compile(rf"(?:^|[_. -])({_SPLIT})(?:-\d+-of-\d+.*)?$", re.I)
_FIRST_WORD = re.compile(rf"^({_SPLIT})[_. -]", re.I)


class Place(NamedTuple):
    """Where a table's pairs belong."""

    source: str
    """The file without its endings, or the Hub dataset. The splits of one source share it."""
    split: str | None = None


def split_named(name: str) -> str | None:
    words = [word for word in re.split(r"[\W_]+", name.lower()) if len(word) > 2]
    return next((SPLIT_WORDS[word] for word in words if word in SPLIT_WORDS), None)


def split_cells(table: Table, sentences: Sequence[str] = ()) -> list[str | None]:
    """Each row's split, if a column holds them. A row whose sentence is empty needs none."""
    header = table.find("split", "partition")
    cells = [fold(text).rstrip(".") for text in table.texts(header)] if header else []
    if SPLIT_WORDS.keys().isdisjoint(cells):
        return [None] * len(table)
    needed = compress(cells, map(str.strip, sentences)) if sentences else cells
    if unknown := sorted(set(needed) - SPLIT_WORDS.keys()):
        raise InputError(
            f"{table.origin}: {header!r} holds {unknown[0][:40]!r} beside the names of splits. "
            "Write train, validation or test in every row, or rename the column."
        )
    return list(map(SPLIT_WORDS.get, cells))


def places_of(tables: Sequence[Table]) -> list[Place]:
    """Files are the splits of one source if their paths differ only in the name of a split."""
    places = [_place(table) for table in tables]
    splits = defaultdict(set)
    for source, split in places:
        splits[source].add(split)
    stems = Counter(map(_without_endings, filter(_is_file, tables)))
    settled = []
    for table, place in zip(tables, places, strict=True):
        found = splits[place.source]
        if None not in found and len(found) > 1:
            settled.append(place)
        elif _is_file(table):
            last = _LAST_WORD.search(table.name)
            is_test = last and last[1].lower() == "test"
            source = _without_endings(table)
            source = table.source if stems[source] > 1 else source
            settled.append(Place(source, "test" if is_test else None))
        else:
            settled.append(Place(place.source, "test" if found == {"test"} else None))
            if None in found and sum(other.source == place.source for other in places) > 1:
                remark(
                    "The source has splits other than train, validation and test, so they were "
                    "joined, and the pairs were split anew. The column source_split has its own."
                )
    return settled


def by_source(
    tables: Sequence[Table], found: Sequence[Sequence[TablePair]]
) -> dict[str, list[TablePair]]:
    """The pairs of each source, with their splits if it has its own. `found` has each table's."""
    # A column of splits comes first, but one that is all train or all validation says nothing.
    in_columns = {pair.split for pairs in found for pair in pairs if pair.split}
    columns_count = len(in_columns) > 1 or "test" in in_columns
    sources: dict[str, list[TablePair]] = defaultdict(list)
    for table, place, pairs in zip(tables, places_of(tables), found, strict=True):
        has_own = columns_count and any(pair.split for pair in pairs)
        sources[place.source] += pairs if has_own else _placed(pairs, table, place)
    return sources


def _placed(pairs: Sequence[TablePair], table: Table, place: Place) -> list[TablePair]:
    placed = [pair._replace(split=place.split) for pair in pairs]
    if _is_file(table) or table.name in SPLIT_WORDS or table.find("split"):
        return placed
    named = {"split": table.name}
    return [p._replace(cells=({**p.cells[0], **named}, {**p.cells[1], **named})) for p in placed]


def _is_file(table: Table) -> bool:
    return Path(table.source).exists() or is_data_file(Path(table.source))


def _without_endings(table: Table) -> str:
    return str(Path(table.source).with_name(table.name))


def _place(table: Table) -> Place:
    if not _is_file(table):
        return Place(table.source, split_named(table.name))
    folder = Path(table.source).absolute().parent
    if word := _LAST_WORD.search(table.name) or _FIRST_WORD.search(table.name):
        rest = table.name[: word.start()] + table.name[word.end() :]
        return Place(str(folder.resolve() / rest), SPLIT_WORDS[word[1].lower()])
    if re.fullmatch(_SPLIT, folder.name, re.I):
        return Place(str(folder.parent.resolve() / table.name), SPLIT_WORDS[folder.name.lower()])
    return Place(_without_endings(table))
