"""Reading a corpus from the Hub."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.hub_client import explaining_hub_failures
from syntactic_anomalies.corpus.arrow_tables import ARROW_ROWS, from_arrow, gathered, parquet_parts
from syntactic_anomalies.corpus.table import Table


def read_hub_dataset(repo_id: str, config: str | None, splits: Sequence[str]) -> list[Table]:
    """The config and the splits are checked first, and only those splits are downloaded."""
    with explaining_hub_failures("dataset", repo_id):
        builder = _builder(repo_id, config, splits)
        builder.download_and_prepare()
        loaded = builder.as_dataset()
    return [
        _table(loaded[split].with_format("arrow")[:], repo_id, config, str(split))
        for split in splits or loaded
    ]


def stream_hub_dataset(
    repo_id: str, config: str | None, splits: Sequence[str]
) -> dict[str, Iterator[Table]]:
    """The batches of each split. Only what is read of them is downloaded, and none is stored."""
    with explaining_hub_failures("dataset", repo_id):
        builder = _builder(repo_id, config, splits)

    def batches(split: str) -> Iterator[Table]:
        with explaining_hub_failures("dataset", repo_id):
            for table in gathered(_parts(builder, split)):
                yield _table(table, repo_id, config, split)

    return {split: batches(split) for split in splits or _splits_of(builder)}


def _parts(builder: Any, split: str) -> Iterator[Any]:
    """Small Arrow tables, with the types and class names that the dataset's card declares."""
    from datasets.table import table_cast

    urls = (builder.config.data_files or {}).get(split, ())
    if urls and builder.info.builder_name == "parquet" and urls[0].startswith("hf://"):
        parts = _parquet_parts(urls)
    else:
        rows = builder.as_streaming_dataset(split).with_format("arrow")
        if urls and builder.info.builder_name == "csv":
            # Types are guessed afresh for each part of a CSV file, and `iter` fails if they differ.
            parts = (part for _, part in rows._ex_iterable.iter_arrow())
        else:
            parts = rows.iter(ARROW_ROWS)
    for part in parts:
        features = builder.info.features
        yield table_cast(part, features.arrow_schema) if features else part


def _parquet_parts(urls: Sequence[str]) -> Iterator[Any]:
    """datasets reads Parquet ahead in threads, which take memory and can hang Python's exit."""
    import datasets
    from huggingface_hub import HfFileSystem

    hub = HfFileSystem(endpoint=datasets.config.HF_ENDPOINT)
    for url in urls:
        with hub.open(url, "rb") as file:
            yield from parquet_parts(cast(BinaryIO, file))


def _table(rows: Any, repo_id: str, config: str | None, split: str) -> Table:
    label = f"{repo_id}:{config}" if config else repo_id
    return from_arrow(rows, split, f"{label} ({split})")


def hub_parts(repo_id: str) -> list[str]:
    """A source for each config. Text files come as a folder, since datasets would join them."""
    import datasets
    from huggingface_hub import snapshot_download

    with explaining_hub_failures("dataset", repo_id):
        configs = datasets.get_dataset_config_names(repo_id)
        if len(configs) > 1:
            return [f"{repo_id}:{name}" for name in configs]
        if _builder(repo_id, None, ()).info.builder_name == "text":
            return [snapshot_download(repo_id, repo_type="dataset", allow_patterns="*.txt")]
    return [repo_id]


def hub_fingerprint(repo_id: str, config: str | None) -> str:
    with explaining_hub_failures("dataset", repo_id):
        return _builder(repo_id, config, ()).cache_dir  # It ends in the commit.


def _builder(repo_id: str, config: str | None, splits: Sequence[str]) -> Any:
    import datasets

    if splits:
        # A cache of their own, or `load_dataset` would later take these splits for the whole.
        own = Path(datasets.config.HF_DATASETS_CACHE, f"splits-{digest(*sorted(set(splits)))}")
        with suppress(ConnectionError):  # Offline, the usual cache may still hold the whole.
            builder = datasets.load_dataset_builder(repo_id, config, cache_dir=str(own))
            _check_splits(repo_id, builder, splits)
            for by_split in (builder.config.data_files or {}, builder.info.splits or {}):
                for unwanted in set(by_split) - set(splits):
                    del by_split[unwanted]
            return builder
    builder = datasets.load_dataset_builder(repo_id, config)
    _check_splits(repo_id, builder, splits)
    return builder


def _splits_of(builder: Any) -> list[str]:
    # A builder that reads from the cache lists no files.
    return list(map(str, builder.config.data_files or builder.info.splits or ()))


def _check_splits(repo_id: str, builder: Any, splits: Sequence[str]) -> None:
    known = _splits_of(builder)
    if unknown := [split for split in splits if split not in known]:
        raise InputError(f"{repo_id} has no split {unknown[0]!r}. It has: {', '.join(known)}.")
