"""Reading a corpus from the Hub."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.hub_client import explaining_hub_failures
from syntactic_anomalies.corpus.arrow_tables import ARROW_ROWS, from_arrow, gathered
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
    from pyarrow.dataset import ParquetFragmentScanOptions

    with explaining_hub_failures("dataset", repo_id):
        builder = _builder(repo_id, config, splits)
    if hasattr(builder.config, "fragment_scan_options"):
        # Otherwise pyarrow reads far ahead, and its memory grows with the size of a file.
        builder.config.fragment_scan_options = ParquetFragmentScanOptions(pre_buffer=False)

    def batches(split: str) -> Iterator[Table]:
        with explaining_hub_failures("dataset", repo_id):
            rows = builder.as_streaming_dataset(split).with_format("arrow")
            # The batches of some formats lack the metadata that names a label's classes.
            metadata = rows.features and rows.features.arrow_schema.metadata
            is_csv = builder.info.builder_name == "csv" and builder.config.data_files
            for table in gathered(_csv_parts(rows) if is_csv else rows.iter(ARROW_ROWS)):
                yield _table(table.replace_schema_metadata(metadata), repo_id, config, split)

    return {split: batches(split) for split in splits or _splits_of(builder)}


def _csv_parts(rows: Any) -> Iterator[Any]:
    """Types are guessed afresh for each part of a CSV file, and `iter` fails if they differ."""
    from datasets.table import table_cast

    for _, part in rows._ex_iterable.iter_arrow():
        yield table_cast(part, rows.features.arrow_schema) if rows.features else part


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
