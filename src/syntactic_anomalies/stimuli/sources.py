"""Files, Hub datasets and tables in memory, each as a table or a suite."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.arguments import as_several, is_path
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.options import ReadOptions, StimulusReadOptions
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.core.safe_text import printable
from syntactic_anomalies.corpus.files import is_data_file
from syntactic_anomalies.corpus.memory_tables import is_dataset, table_in_memory
from syntactic_anomalies.corpus.sources import (
    SHARED_OPTIONS,
    distinct_labels,
    files_of,
    read_tables,
)
from syntactic_anomalies.corpus.table import Table
from syntactic_anomalies.stimuli.syntaxgym import Suite, is_suite, parse_suite, read_suite

_PASS_TEXTS = 'In Python, pass sentences as {"text": [...]}.'


def read_sources(sources: Any, options: ReadOptions) -> list[Table | Suite]:
    distinct: dict[Any, Any] = {}
    for given in as_several(sources):
        for source in (_files(given) or [os.fspath(given)]) if is_path(given) else [given]:
            key = source.resolve() if isinstance(source, Path) else source
            key = key if is_path(key) else id(key)
            if key in distinct:
                name = printable(Path(source).name) if is_path(source) else "A table"
                remark(f"{name} was given more than once, and counts once.")
            distinct.setdefault(key, source)
    if not distinct:
        raise InputError("There is nothing to read. Name a text file, a table or a suite.")
    paths = sum(isinstance(source, Path) for source in distinct.values())
    if not paths and replace(options, paragraphs=None) != ReadOptions():
        remark("The options that say how to read a file were not used, since none was given.")
    options = StimulusReadOptions(**asdict(options))
    found: list[Table | Suite] = []
    for number, source in enumerate(distinct.values(), 1):
        if not is_path(source):
            found += _in_memory(source, "table" if len(distinct) == 1 else f"table_{number}")
        elif isinstance(source, Path) and (suite := read_suite(source, options)):
            found.append(suite)
        else:
            found += read_tables(source, options, caveat=SHARED_OPTIONS if paths > 1 else "")
    return found


def _files(source: Any) -> list[Path]:
    # Unlike `Path.exists`, this does not fail on a sentence that is too long for a file name.
    is_missing = not os.path.exists(os.path.expanduser(source))  # noqa: PTH110, PTH111
    if is_missing and " " in str(source) and not is_data_file(Path(source)):
        raise InputError(f"There is no file or folder {str(source)!r:.80}. {_PASS_TEXTS}")
    return files_of(source)


def _in_memory(data: Any, name: str) -> list[Table | Suite]:
    if is_suite(data):
        return [parse_suite(data, name, name)]
    if isinstance(data, Mapping) and data and all(map(is_dataset, data.values())):
        return [table for split in data for table in _in_memory(data[split], str(split))]
    return [table_in_memory(data, name, _PASS_TEXTS)]


def distinct_names(tables: Sequence[Table]) -> list[str]:
    """Tables that share a name also get the part of their paths that tells them apart."""
    names = [table.name for table in tables]
    for name, count in Counter(names).items():
        if count > 1:
            places = [place for place, table in enumerate(tables) if table.name == name]
            labels = distinct_labels([tables[place].source or name for place in places])
            for place, label in zip(places, map(printable, labels), strict=True):
                names[place] = label if name in label else f"{label}_{name}"
    return numbered_apart(dict(enumerate(names, 1)))


def numbered_apart(names: Mapping[int, str]) -> list[str]:
    """The names, with their numbers added to those that repeat."""
    counts, distinct = Counter(names.values()), list[str]()
    for number, name in names.items():
        is_taken = counts[name] > 1
        while is_taken:
            name = f"{name}_{number}"
            is_taken = name in counts or name in distinct
        distinct.append(name)
    return distinct
