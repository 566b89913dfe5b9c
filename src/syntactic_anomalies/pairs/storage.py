"""The dataset folder: Parquet files, a card that lists them, and a manifest."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from syntactic_anomalies.core.cards import render_card
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import FolderFormat, PathLike
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.hub_client import local_file, local_folder
from syntactic_anomalies.core.paths import is_reserved_name
from syntactic_anomalies.core.remarks import remark

_UNSAFE_IN_A_PATH = re.compile(r"[^\w-]", re.ASCII)

Configs = Mapping[str, Mapping[str, pa.Table | Iterable[pa.Table]]]
"""Rows by config, then by split. A split may come as shards, of which each becomes a file."""


def labelled_schema(fields: Mapping[str, pa.DataType], labels: Sequence[str]) -> pa.Schema:
    """A schema whose `label` loads as a ClassLabel.

    Only that feature is declared, because datasets 3 cannot read how later versions name lists.
    """
    features = {"label": {"names": list(labels), "_type": "ClassLabel"}}
    return pa.schema(fields, metadata={"huggingface": json.dumps({"info": {"features": features}})})


@dataclass(frozen=True)
class StoredDataset:
    folder: Path
    manifest: dict[str, Any]
    source: PathLike
    """The folder, or the Hub id from which each file is fetched when it is first read."""

    @property
    def configs(self) -> dict[str, dict[str, dict[str, Any]]]:
        """By config and split: its number of `rows`, and what `files_of` reads."""
        return self.manifest["configs"]

    @property
    def fingerprint(self) -> str:
        return self.manifest["fingerprint"]

    @property
    def notes(self) -> list[str]:
        """The remarks of the command that wrote it."""
        return self.manifest.get("notes", [])

    @property
    def origin(self) -> dict[str, Any]:
        """The `command` that builds it again under the same name, if it records one."""
        command = self.manifest.get("command")
        return {"command": [*command, "--out", os.fspath(self.source)]} if command else {}

    def table(self, config: str, split: str) -> pa.Table:
        return pa.concat_tables(self.shards(config, split))

    def shards(self, config: str, split: str) -> Iterable[pa.Table]:
        return map(self._read, files_of(self.configs[config][split]))

    def _read(self, entry: Mapping[str, Any]) -> pa.Table:
        path = local_file(self.source, "dataset", self.folder, entry["path"])
        content = path.read_bytes() if path.is_file() else b""
        if hashlib.sha256(content).hexdigest() != entry["sha256"]:
            raise InputError(f"{path} is missing or has changed since it was built. Build again.")
        return pq.ParquetFile(pa.BufferReader(content)).read(use_threads=False)


def files_of(split: dict[str, Any]) -> list[dict[str, Any]]:
    """The `path`, `sha256` and `rows` of each file, from a split's entry in the manifest."""
    return split.get("shards", [split])


def write_dataset(
    out: Path,
    folder_format: FolderFormat,
    configs: Configs,
    *,
    details: dict[str, Any],
    card: str,
    card_values: Mapping[str, Any],
) -> None:
    """Write the splits that have rows: datasets cannot load a config with an empty one.

    `details` goes into the manifest. The template `card` sees it, `configs` and `card_values`.
    """
    manifest = dict(details)
    with folder_format.writing(out, manifest) as folder:
        entries = {
            config: {
                split: entry
                for split, rows in splits.items()
                if (entry := _write_split(folder, config, split, rows))["rows"]
            }
            for config, splits in configs.items()
        }
        manifest["configs"] = {config: splits for config, splits in entries.items() if splits}
        # Only shards need version 2, and contexts 3, so earlier releases can still open the rest.
        is_sharded = any("shards" in entry for each in entries.values() for entry in each.values())
        manifest["format_version"] = 3 if details.get("with_contexts") else 2 if is_sharded else 1
        manifest["fingerprint"] = digest(json.dumps(manifest["configs"], sort_keys=True))
        listing = [
            {
                "config_name": config,
                "data_files": [{"split": name, "path": _listed(e)} for name, e in splits.items()],
            }
            for config, splits in manifest["configs"].items()
        ]
        text = render_card(card, listing=listing, **manifest, **card_values)
        (folder / "README.md").write_text(text, encoding="utf-8")


def _listed(split: dict[str, Any]) -> str | list[str]:
    return split.get("path") or [shard["path"] for shard in split["shards"]]


def _write_split(
    folder: Path, config: str, split: str, rows: pa.Table | Iterable[pa.Table]
) -> dict[str, Any]:
    tables = filter(len, [rows] if isinstance(rows, pa.Table) else rows)
    first = list(islice(tables, 2))
    # datasets reads a path as a pattern or an address, where a sign such as # or [ has a meaning.
    name = _UNSAFE_IN_A_PATH.sub("_", config)
    stem = f"{name}_/{split}" if is_reserved_name(name) else f"{name}/{split}"
    if len(first) == 1:
        return _write_file(folder, stem, first[0])
    numbered = enumerate(chain(first, tables))
    shards = [_write_file(folder, f"{stem}-{number:05}", table) for number, table in numbered]
    return {"rows": sum(shard["rows"] for shard in shards), "shards": shards}


def _write_file(folder: Path, stem: str, table: pa.Table) -> dict[str, Any]:
    buffer = pa.BufferOutputStream()
    pq.write_table(table, buffer)
    content = buffer.getvalue().to_pybytes()
    sha256 = hashlib.sha256(content).hexdigest()
    # datasets caches by file name, not content: the hash keeps a rebuilt folder from going stale.
    path = f"{stem}-{sha256[:12]}.parquet"
    (folder / path).parent.mkdir(exist_ok=True)
    (folder / path).write_bytes(content)
    return {"path": path, "sha256": sha256, "rows": table.num_rows}


def open_dataset(source: PathLike, folder_format: FolderFormat) -> StoredDataset:
    """Open a dataset folder, or a published one by its Hub id."""
    folder = local_folder(source, "dataset", whole=False)
    return StoredDataset(folder, folder_format.read_manifest(folder), source)


def remark_on_dataset(about: Mapping[str, Any]) -> None:
    """Repeat what was said when the data was made, for whoever reads only a run's report."""
    first, *others = about["sources"] or ["the corpus"]
    name = f"{first} and {len(others):,} more" if others else first
    for note in about.get("notes", ()):
        remark(f"Of the data from {name}: {note}")
