"""The config class of the loading scripts, which builds a dataset folder once in the cache."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar

import datasets

from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.code import code_digest
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.folders import FolderFormat
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.core.paths import cache_folder
from syntactic_anomalies.corpus.sources import source_fingerprint
from syntactic_anomalies.pairs.storage import StoredDataset, open_dataset


@dataclass
class BuildConfig(datasets.BuilderConfig, ReadOptions):
    """The fields that a subclass adds are the keyword arguments of its build function."""

    SOURCE_FIELDS: ClassVar[tuple[str, ...]] = ("corpus",)

    corpus: str | list[str] | None = None
    corpus_split: str | list[str] | None = None
    """The build's `split`. That name is taken by `load_dataset`."""

    def options(self) -> dict[str, Any]:
        if self.data_files or self.data_dir:
            raise InputError("Pass the text as corpus=..., not as data_files or data_dir.")
        inherited = {field.name for field in fields(datasets.BuilderConfig)}
        options = {f.name: getattr(self, f.name) for f in fields(self) if f.name not in inherited}
        options["split"] = options.pop("corpus_split")
        return options

    def build_id(self) -> str:
        """Covers the inputs' content and our code, which the cache of datasets would ignore."""
        options = self.options()
        sources = [source for name in self.SOURCE_FIELDS for source in as_list(options[name])]
        return digest(options, *map(source_fingerprint, sources), code_digest())

    def create_config_id(self, config_kwargs: Any, custom_features: Any = None) -> str:
        return super().create_config_id({"build": self.build_id()}, custom_features)

    def built(self, build: Callable[..., Path], folder_format: FolderFormat) -> StoredDataset:
        """The dataset folder for these options, which is built in the cache the first time."""
        folder = cache_folder("builds") / self.build_id()
        if not folder_format.holds(folder):
            build(**self.options(), out=folder)
        dataset = open_dataset(folder, folder_format)
        if self.name not in dataset.configs:
            raise InputError(
                f"This corpus gave no rows for {self.name}. {folder / 'README.md'} says why."
            )
        return dataset
