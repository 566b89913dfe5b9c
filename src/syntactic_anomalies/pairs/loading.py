"""From a dataset folder, or from what `load_dataset` returns, to `Pairs`."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from syntactic_anomalies.core.arguments import as_several, is_path
from syntactic_anomalies.core.errors import ForeignFolder, InputError, check_choice
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.sources import distinct_labels
from syntactic_anomalies.pairs.grouping import grouped_test_sets
from syntactic_anomalies.pairs.in_memory import arrow_tables, by_task, note_on_edges, users_pairs
from syntactic_anomalies.pairs.kept_columns import stored_columns
from syntactic_anomalies.pairs.layout import ANOMALY_DATASET, CLEAN, CONTENT_ONLY, SAMPLE, SPLITS
from syntactic_anomalies.pairs.matching import with_own_ids
from syntactic_anomalies.pairs.pair_lists import holds_pairs, is_pair, listed_pairs
from syntactic_anomalies.pairs.pairs import CleanSet, Pairs
from syntactic_anomalies.pairs.storage import StoredDataset, open_dataset, remark_on_dataset

_BUILD_FIELDS = ("fingerprint", "sources", "demo_data", "parser", "seed", "max_pairs", "max_edits")
_OPTIONAL_FIELDS = ("imported", "language", "trees", "descriptions", "check_parser", "max_records")
_IMPORT_FIELDS = ("tasks", "own_splits")

Tables = dict[str, dict[str, pa.Table]]
"""Rows by config, then by split."""


@dataclass
class LoadedDataset:
    configs: dict[str, Pairs]
    clean: CleanSet | None
    about: dict[str, Any]
    """What run.json records of the data."""
    is_as_built: bool
    """Whether the rows are as we wrote and split them, with no sentence in two splits."""
    folder: str | None = None
    """The dataset folder, if `--data FOLDER` would give the same run."""

    def task_names(self, wanted: Sequence[str]) -> list[str]:
        """By default every config is a task, but for the content-word forms of other configs."""
        for name in wanted:
            check_choice("config", name, self.configs)
        forms = {name + CONTENT_ONLY for name in self.configs}
        return list(dict.fromkeys(wanted)) or [name for name in self.configs if name not in forms]


def as_sources(data: Any) -> list[Any]:
    """Several datasets or folders, or one. A list of pairs is one, and two names are two."""
    data = list(data) if isinstance(data, Iterator) else data
    return (
        [data] if isinstance(data, list | tuple) and any(map(is_pair, data)) else as_several(data)
    )


def check_sources(sources: Sequence[Any]) -> None:
    if not sources:
        raise InputError("Name at least one --data.")
    places = [Path(source).expanduser().resolve() for source in sources if is_path(source)]
    if len(set(places)) < len(places):
        raise InputError("A source is named twice, so its rows would count twice. Name it once.")


def load_pairs(
    data: Any,
    wanted: Sequence[str],
    source: PathLike | None,
    *,
    test_split: str | None = None,
) -> LoadedDataset:
    """From a folder, or from datasets in memory. Data that is only tested on may be a list."""
    if is_path(data):
        return load_folder(data, wanted)
    if test_split and holds_pairs(data):
        tables, about = listed_pairs(data, test_split)
        configs = {name: _stored_pairs(name, splits) for name, splits in tables.items()}
        return LoadedDataset(configs, None, _about(configs, None) | about, is_as_built=False)
    return load_datasets(data, source, test_split=test_split)


def load_folder(source: PathLike, wanted: Sequence[str] = ()) -> LoadedDataset:
    """With `wanted`, only those configs are read, with their content-word forms and `clean`."""
    try:
        stored = open_dataset(source, ANOMALY_DATASET)
    except ForeignFolder as error:
        raise InputError(f"{error} `import-pairs` makes one from a table of pairs.") from error
    # A config with no rows has no files, and the run must still say that it has too few.
    names = list(dict.fromkeys([*stored.manifest["skipped"], *stored.configs]))
    for config in wanted:
        check_choice("config", config, [name for name in names if name != CLEAN])
    if wanted:
        used = {CLEAN, *wanted, *(config + CONTENT_ONLY for config in wanted)}
        names = [name for name in names if name in used]
    return _as_built({name: _stored_tables(stored, name) for name in names}, stored, source)


def load_datasets(
    data: Any, source: PathLike | None, *, test_split: str | None = None
) -> LoadedDataset:
    """`data` is a Dataset, a DatasetDict, or a mapping from task names to either.

    `source` is the dataset folder that they were loaded from, if the caller knows it.
    For training, each task gets all three splits. Data that is only tested on has a `test_split`,
    which a Dataset counts as if it was never split.
    """
    tables = {n: arrow_tables(n, each, test_split) for n, each in by_task(data).items()}
    stored = None if source is None else open_dataset(source, ANOMALY_DATASET)
    if stored and all(_same_rows(found, _stored_tables(stored, n)) for n, found in tables.items()):
        return _as_built(tables, stored, source if tables.keys() == stored.configs.keys() else None)
    if stored:
        remark(f"The datasets differ from what `build` wrote in {source}.")
    clean = tables.pop(CLEAN, None)
    configs = {n: users_pairs(n, splits, test_split is None) for n, splits in tables.items()}
    return LoadedDataset(configs, _clean_set(clean), _about(configs, stored), is_as_built=False)


def _about(configs: Mapping[str, Pairs], stored: StoredDataset | None) -> dict[str, Any]:
    return dict.fromkeys(_BUILD_FIELDS) | {
        "fingerprint": digest(*((name, p.fingerprint) for name, p in configs.items())),
        "sources": stored.manifest["sources"] if stored else list(configs),
        "notes": stored.notes if stored else [],
        "demo_data": any(map(_is_from_sample, configs.values())),
    }


def _stored_tables(stored: StoredDataset, config: str) -> dict[str, pa.Table]:
    return {split: stored.table(config, split) for split in stored.configs.get(config, {})}


def _same_rows(ours: Mapping[str, pa.Table], theirs: Mapping[str, pa.Table]) -> bool:
    return ours.keys() == theirs.keys() and all(ours[s].equals(theirs[s]) for s in ours)


def _as_built(tables: Tables, stored: StoredDataset, folder: PathLike | None) -> LoadedDataset:
    configs = {name: _stored_pairs(name, own) for name, own in tables.items() if name != CLEAN}
    about = {field: stored.manifest[field] for field in _BUILD_FIELDS}
    optional = (*_OPTIONAL_FIELDS, *_IMPORT_FIELDS)
    about |= {name: stored.manifest[name] for name in optional if name in stored.manifest}
    about |= {"notes": stored.notes} | stored.origin
    if "imported" in about and "verbatim" not in stored.manifest:
        about["notes"] = [*filter(None, map(note_on_edges, configs.values())), *stored.notes]
    clean = _clean_set(tables.get(CLEAN))
    # A source's own splits may share sentences, so they are searched for leaks as a caller's are.
    is_as_built = not about.get("own_splits")
    return LoadedDataset(configs, clean, about, is_as_built, os.fspath(folder) if folder else None)


def _stored_pairs(name: str, splits: Mapping[str, pa.Table]) -> Pairs:
    tables = {split: splits[split] for split in SPLITS if split in splits}
    if not tables:
        return replace(Pairs.of(name, [], [], [], []), splits=np.array([], str))
    whole = pa.concat_tables(tables.values())
    names = np.repeat(list(tables), [len(table) for table in tables.values()])
    return replace(Pairs.from_table(name, whole), splits=names, kept=stored_columns(whole))


def _clean_set(splits: Mapping[str, pa.Table] | None) -> CleanSet | None:
    if not splits:
        return None
    table = pa.concat_tables(splits.values())
    columns = ("sentence", "content_words", "tense", "pair_id")
    if missing := [column for column in columns if column not in table.column_names]:
        raise InputError(
            f"The name {CLEAN!r} is kept for that config of a built dataset, and this one has no "
            f"column {missing[0]!r}. Give a task another name, or pass a corpus file as clean=."
        )
    return CleanSet.of(CLEAN, *(table[column].to_pylist() for column in columns))


def _is_from_sample(pairs: Pairs) -> bool:
    sample = set(SAMPLE.read_text(encoding="utf-8").splitlines())
    return sum(text in sample for text in pairs.sentences) > len(pairs) / 4


def load_test_sets(
    sources: Sequence[Any], configs: Sequence[str], splits: Sequence[str], taken: Iterable[str] = ()
) -> list[tuple[LoadedDataset, list[Pairs]]]:
    """Each dataset with the complete pairs of its configs, from `splits` or else from all.

    If a config's name is `taken` or in two datasets, its dataset's are called DATASET/CONFIG. The
    `about` of each dataset lists its `tests` by those names, and has its `tasks` under them.
    """
    check_sources(sources)
    # Of several datasets, each need have only some of the configs.
    wanted = configs if len(sources) == 1 else []
    split = splits[0] if splits else "test"
    datasets = [load_pairs(source, wanted, None, test_split=split) for source in sources]
    for config in configs:
        check_choice("config", config, dict.fromkeys(n for each in datasets for n in each.configs))
    labels = distinct_labels([str(source) if is_path(source) else "test" for source in sources])
    loaded = []
    for label, dataset in zip(labels, datasets, strict=True):
        remark_on_dataset(dataset.about)
        own = [config for config in configs if config in dataset.configs]
        if configs and not own:
            raise InputError(f"{label} has no task that --config names. Name one, or leave it out.")
        loaded.append(_complete_pairs(dataset, own, splits))
    names = Counter([*taken, *(test.name for tests in loaded for test in tests)])
    for label, dataset, tests in zip(labels, datasets, loaded, strict=True):
        known = dataset.about.get("tasks", {})
        described = [known.get(test.name) for test in tests]
        if any(names[test.name] > 1 for test in tests):
            tests[:] = [replace(test, name=f"{label}/{test.name}") for test in tests]
        dataset.about["tests"] = [test.name for test in tests]
        if known:
            named = zip(dataset.about["tests"], described, strict=True)
            dataset.about["tasks"] = {name: about for name, about in named if about}
    return list(zip(datasets, loaded, strict=True))


def _complete_pairs(
    dataset: LoadedDataset, configs: Sequence[str], splits: Sequence[str]
) -> list[Pairs]:
    tests: list[Pairs] = []
    empty: list[Pairs] = []
    for name in dataset.task_names(configs):
        config = dataset.configs[name]
        # Every row of a test set is tested, so its split is only a column of the predictions.
        own_splits = {"split": np.asarray(config.splits).astype(object)}
        rows = replace(with_own_ids(config), kept=own_splits | dict(config.kept))
        rows = rows[np.isin(np.asarray(config.splits), splits)] if splits else rows
        whole = rows.without_rows(rows.lone_rows) if len(rows.lone_rows) else rows
        if len(whole) < len(rows):
            remark(
                f"{name}: left out {len(rows) - len(whole):,} of {len(rows):,} sentences, whose "
                "pair_id is not that of one normal and one perturbed sentence."
            )
        (tests if len(whole) else empty).append(whole)
    place = f" in the split {' or '.join(splits)}" if splits else ""
    if not tests:
        raise InputError(
            f"The data has no pairs{place}. A pair is a normal and a perturbed sentence with one "
            "pair_id."
        )
    if empty:
        remark(f"Left out for having no pairs{place}: {', '.join(pairs.name for pairs in empty)}.")
    return grouped_test_sets(tests)
