"""Deciding whether a source is a file, a folder or a Hub dataset, and reading it."""

import os
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import PathLike, is_output_folder
from syntactic_anomalies.core.hashing import digest, file_digest
from syntactic_anomalies.core.hub_client import HUB_ID
from syntactic_anomalies.core.options import ReadOptions, TreeReadOptions
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.core.safe_text import printable
from syntactic_anomalies.corpus import files
from syntactic_anomalies.corpus.hub_datasets import (
    hub_fingerprint,
    hub_parts,
    read_hub_dataset,
    stream_hub_dataset,
)
from syntactic_anomalies.corpus.table import Table

Sources = PathLike | Iterable[PathLike] | None

SHARED_OPTIONS = "An option holds for every file, so if the others differ, edit this one instead."

_HUB_DATASET = re.compile(rf"({HUB_ID})(?::([^:/]+))?")
_NOT_DATA = re.compile(r"readme\b|(licen[cs]e|copying|notice)\b(?! )", re.I)


def read_tables(
    sources: Sources,
    options: ReadOptions | None = None,
    splits: Sequence[str] = (),
    *,
    caveat: str = "",
) -> list[Table]:
    """One table per file or Hub split. A Hub id may end in `:CONFIG`.

    `caveat` follows any advice to pass an option, if the option would not reach this file alone.
    """
    options = options or ReadOptions()
    located, caveat = _locate_all(sources, options, splits, caveat)
    tables: list[Table] = []
    for name, found in located:
        if isinstance(found, Path):
            try:
                (table,) = files.read_file(found, options, caveat, in_batches=False)
            except MemoryError:
                raise InputError(
                    f"{printable(found.name)} does not fit in memory, and only `build` can read a "
                    "file in parts. Give a smaller part of it."
                ) from None
            tables.append(replace(table, source=str(found)))
        else:
            tables += [replace(t, source=name) for t in read_hub_dataset(*found, splits)]
    return tables


class TableStream(NamedTuple):
    """A file or Hub split that is read only as its batches are taken."""

    name: str
    batches: Generator[Table, None, None]
    is_on_hub: bool


def stream_tables(
    sources: Sources,
    options: ReadOptions,
    splits: Sequence[str] = (),
    *,
    with_originals: bool = False,
) -> list[TableStream]:
    """Like `read_tables`, in bounded memory."""
    located, caveat = _locate_all(sources, options, splits, "")
    streams = []
    for name, found in located:
        if isinstance(found, Path):
            # The user must be able to find each record again, and subfolders may repeat a name.
            is_nested = with_originals and found != (source := Path(name).expanduser())
            origin = found.relative_to(source).as_posix() if is_nested else ""
            batches = files.read_file(
                found,
                options,
                caveat,
                in_batches=True,
                with_originals=with_originals,
                origin=origin,
            )
            named = {files.table_name(found): batches}
        else:
            named = stream_hub_dataset(*found, splits)
        is_on_hub = not isinstance(found, Path)
        streams += [TableStream(name, _numbered(each), is_on_hub) for name, each in named.items()]
    return streams


def files_of(source: PathLike) -> list[Path]:
    """The file itself, or the data files of a folder. A Hub dataset has none."""
    found = _locate(os.fspath(source))
    return found if isinstance(found, list) else []


def can_be_read_again(sources: Sources) -> bool:
    """False if one of them is a pipe."""
    paths = (Path(source).expanduser() for source in as_list(sources))
    return all(path.is_file() or path.is_dir() or not path.exists() for path in paths)


def _numbered(batches: Iterator[Table]) -> Generator[Table, None, None]:
    row = 1
    for batch in batches:
        yield replace(batch, first_row=row)
        row += len(batch)


def _locate_all(
    sources: Sources, options: ReadOptions, splits: Sequence[str], caveat: str
) -> tuple[list[tuple[str, Path | tuple[str, str | None]]], str]:
    """Each file or Hub dataset with the source that names it, and the caveat for the files."""
    names = [os.fspath(source) for source in as_list(sources)]
    if splits and all(Path(name).expanduser().exists() for name in names):
        raise InputError("--split picks among a Hub dataset's splits. For files, name the file.")
    located: list[tuple[str, Path | tuple[str, str | None]]] = []
    for name in names:
        found = _locate(name, wants_trees=isinstance(options, TreeReadOptions))
        located += [(name, path) for path in found] if isinstance(found, list) else [(name, found)]
    has_several = sum(isinstance(found, Path) for _, found in located) > 1
    return located, caveat or (SHARED_OPTIONS if has_several else "")


def with_every_config(sources: Sequence[str]) -> list[str]:
    """The sources, with a Hub dataset of several configs spelt out as each of them."""
    spelt = []
    for source in dict.fromkeys(sources):
        names_none = not Path(source).expanduser().exists() and _locate(source) == (source, None)
        spelt += hub_parts(source) if names_none else [source]
    return spelt


def source_fingerprint(source: PathLike) -> str:
    """Changes whenever the source's content does."""
    found = _locate(os.fspath(source))
    if isinstance(found, list):
        return digest(*((path.name, file_digest(path)) for path in found))
    return hub_fingerprint(*found)


def distinct_labels(sources: Sequence[str]) -> list[str]:
    """Short names for paths or Hub ids, from the last parts in which they differ.

    They may be published, so they hold no more of a path than tells them apart.
    """
    parts = [re.split(r"[/\\:]", source.rstrip("/")) for source in sources]
    shared = {"", ".", "..", *set(parts[0]).intersection(*parts[1:])}
    differing = [[part for part in own if part not in shared] or own[-1:] for own in parts]
    for count in range(1, max(map(len, differing)) + 1):
        labels = ["_".join(own[-count:]) for own in differing]
        if len(set(labels)) == len(labels):
            return labels
    return [f"{own[-1]}_{number}" for number, own in enumerate(differing, 1)]


def _locate(source: str, *, wants_trees: bool = False) -> list[Path] | tuple[str, str | None]:
    """A source's files, or its Hub id and config."""
    path = Path(source).expanduser()
    if source and path.exists():
        return _data_files(path, wants_trees) if path.is_dir() else [path]
    hub_dataset = _HUB_DATASET.fullmatch(source)
    if hub_dataset is None or files.is_data_file(path):
        raise InputError(f"There is no file or folder {source!r}. A Hub dataset is OWNER/NAME.")
    return hub_dataset[1], hub_dataset[2]


def _data_files(folder: Path, wants_trees: bool) -> list[Path]:
    """The files with a known ending, or, if there is none, every file."""
    if is_output_folder(folder):
        raise InputError(
            f"{folder} is a folder that syntactic-anomalies wrote, not a corpus. Name the text "
            "that it came from, or one of its files."
        )
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
    ]
    outputs = {path for path in paths if path.is_dir() and is_output_folder(path)}
    found = [
        path
        for path in paths
        if path.is_file() and not _NOT_DATA.match(path.name) and outputs.isdisjoint(path.parents)
    ]
    if not found:
        raise InputError(f"{folder} holds no file to read.")
    # A treebank's folder also has the same sentences as text, and its statistics.
    only_trees = wants_trees and any(map(files.is_treebank, found))
    is_read = files.is_treebank if only_trees else files.is_data_file
    known = list(filter(is_read, found))
    if known and (others := [path.name for path in found if not is_read(path)]):
        name = printable(folder.resolve().name)
        left_out = (
            f"Only the CoNLL-U files in {name} were read, and not {len(others):,} others"
            if only_trees
            else f"{len(others):,} of the files in {name} have no known ending and were not read"
        )
        remark(f"{left_out}, such as {printable(others[0])}. To read one, name it.")
    return known or found
