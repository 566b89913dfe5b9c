"""Reading a corpus from the Hub."""

from collections.abc import Sequence

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hub_client import explaining_hub_failures
from syntactic_anomalies.corpus.files import from_arrow
from syntactic_anomalies.corpus.table import Table


def read_hub_dataset(repo_id: str, config: str | None, splits: Sequence[str]) -> list[Table]:
    import datasets

    with explaining_hub_failures("dataset", repo_id):
        loaded = datasets.load_dataset(repo_id, config)
    if unknown := [split for split in splits if split not in loaded]:
        raise InputError(f"{repo_id} has no split {unknown[0]!r}. It has: {', '.join(loaded)}.")
    label = f"{repo_id}:{config}" if config else repo_id
    return [
        from_arrow(loaded[split].with_format("arrow")[:], str(split), f"{label} ({split})")
        for split in splits or loaded
    ]


def hub_fingerprint(repo_id: str, config: str | None) -> str:
    import datasets

    with explaining_hub_failures("dataset", repo_id):
        return datasets.load_dataset_builder(repo_id, config).cache_dir  # It ends in the commit.
