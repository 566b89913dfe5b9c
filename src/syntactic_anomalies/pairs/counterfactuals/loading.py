"""From --data to the items and the pairs that `intervene` works on."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from syntactic_anomalies.core.arguments import as_list, is_path
from syntactic_anomalies.core.errors import InputError, check_choice, check_positive
from syntactic_anomalies.core.folders import is_output_folder
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.hub_client import HUB_ID, local_folder
from syntactic_anomalies.core.options import ReadOptions, as_argument
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.files import is_data_file
from syntactic_anomalies.corpus.table import headers_by_role
from syntactic_anomalies.pairs.counterfactuals.columns import ROLES
from syntactic_anomalies.pairs.counterfactuals.from_datasets import (
    dataset_drafts,
    has_answers,
    split_tasks,
)
from syntactic_anomalies.pairs.counterfactuals.from_tables import TableTask, read_table_tasks
from syntactic_anomalies.pairs.counterfactuals.in_memory import is_dataset_of_pairs
from syntactic_anomalies.pairs.counterfactuals.items import Counterfactuals
from syntactic_anomalies.pairs.counterfactuals.tasks import counterfactuals_of
from syntactic_anomalies.pairs.layout import SPLITS
from syntactic_anomalies.pairs.loading import LoadedDataset, as_sources, check_sources, load_pairs
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.pairs.storage import remark_on_dataset

_NEEDS_ANSWERS = (
    "A swap needs two texts and the answer that each calls for. Build a dataset with the optional "
    "anomaly `agree_subject`, or give a table of two texts and two answers. To erase an anomaly "
    "from pairs instead, pass --erase."
)


class InterventionData(NamedTuple):
    counterfactuals: list[Counterfactuals]
    """Every task that has items with two answers."""
    pairs: list[Pairs]
    """The complete pairs of the datasets' tasks, if they were asked for. Each has three splits."""
    abouts: list[dict[str, Any]]
    """What run.json records of each source."""
    names: list[str] | None
    """What to type after --data to get the same. None if a source is an object in memory."""


def load_intervention_data(
    data: Any,
    *,
    configs: Sequence[str],
    columns: Sequence[str],
    min_distance: int | None,
    reading: ReadOptions,
    with_pairs: bool,
) -> InterventionData:
    """`data` is one source or several: datasets of pairs, and tables of items."""
    check_positive(min_distance=min_distance)
    sources, named, configs = as_sources(data), headers_by_role(columns, ROLES), as_list(configs)
    check_sources(sources)
    # Of several sources, each need have only some of the configs.
    wanted = configs if len(sources) == 1 else []
    datasets = {
        number: load_pairs(source, wanted, None)
        for number, source in enumerate(sources)
        if _is_dataset(source, named)
    }
    others = {number: source for number, source in enumerate(sources) if number not in datasets}
    if not others and (named or reading != ReadOptions()):
        remark("The options that say how to read a table were not used, since none was given.")
    tables, abouts = read_table_tasks(others, named, reading)
    tables, chosen = _choose(sources, tables, datasets, configs)
    found = [counterfactuals_of(task.name, task.drafts(), min_distance) for task in tables]
    pairs: list[Pairs] = []
    for number, dataset in datasets.items():
        remark_on_dataset(dataset.about)
        found += _with_answers(dataset, chosen[number], min_distance, may_lack=with_pairs)
        abouts[number] = _about(dataset, chosen[number])
        if with_pairs:
            pairs += _with_every_split(split_tasks(dataset, chosen[number]))
    if with_pairs and not pairs:
        raise InputError(
            "--erase needs a dataset of pairs, with some in each of train, validation and test. "
            "`build` makes one from text, and `import-pairs` from a table of pairs."
        )
    if not with_pairs:
        _check_used([name for names in chosen.values() for name in names], found, configs)
    if min_distance is not None and not found:
        remark("--min-distance was not used, since no task has items with two answers.")
    names = list(map(as_argument, sources)) if all(map(is_path, sources)) else None
    return InterventionData(found, pairs, [abouts[n] for n in range(len(sources))], names)


def _is_dataset(source: Any, named: Mapping[str, str]) -> bool:
    """Whether it is a dataset of pairs, and not a table of items."""
    if not is_path(source):
        return is_dataset_of_pairs(source) and "sentence" not in named.values()
    path = Path(source).expanduser()
    if path.exists() or is_data_file(path) or not re.fullmatch(HUB_ID, str(source)):
        return path.is_dir() and is_output_folder(path)
    try:
        return local_folder(source, "dataset", whole=False).is_dir()
    except InputError:
        # It has no manifest of ours, or the Hub is out of reach, which reading it then reports.
        return False


def _choose(
    sources: Sequence[Any],
    tables: Sequence[TableTask],
    datasets: Mapping[int, LoadedDataset],
    configs: Sequence[str],
) -> tuple[list[TableTask], dict[int, list[str]]]:
    """The tables' tasks that --config picks, and the names of each dataset's."""
    known = [*(task.name for task in tables), *(n for d in datasets.values() for n in d.configs)]
    for config in configs:
        check_choice("config", config, dict.fromkeys(known))
    tables = [task for task in tables if not configs or task.name in configs]
    chosen = {
        number: [name for name in dict.fromkeys(configs) if name in dataset.configs]
        if configs
        else dataset.task_names(())
        for number, dataset in datasets.items()
    }
    labels = [str(s) if is_path(s) else f"source {n}" for n, s in enumerate(sources, 1)]
    used = {p.source for task in tables for p in task.parts} | {n for n in chosen if chosen[n]}
    if configs and (unused := [label for n, label in enumerate(labels) if n not in used]):
        raise InputError(f"{unused[0]} has no task that --config names. Name one, or leave it out.")
    origins: dict[str, str] = {}
    every = [(task.name, task.origin) for task in tables]
    for name, origin in every + [(name, labels[n]) for n in chosen for name in chosen[n]]:
        if name in origins:
            raise InputError(
                f"{origins[name]} and {origin} both have a task named {name!r}. Give each a run "
                "of its own, or rename one: a table's task is its `task` column, or else the name "
                "of its file. Files that are splits of one task are named as NAME_train.csv is."
            )
        origins[name] = origin
    return list(tables), chosen


def _with_answers(
    dataset: LoadedDataset, names: Sequence[str], min_distance: int | None, *, may_lack: bool
) -> list[Counterfactuals]:
    """If the run `may_lack` them, a task whose items cannot be swapped does not stop it."""
    found = []
    for name in names:
        if has_answers(dataset.configs[name]):
            # Each is grouped by itself, so that its items do not depend on the other tasks.
            (task,) = split_tasks(dataset, [name])
            try:
                found.append(counterfactuals_of(name, dataset_drafts(task), min_distance))
            except InputError as error:
                if not may_lack:
                    raise
                remark(f"No states are swapped for {name}. {error}")
    return found


def _about(dataset: LoadedDataset, names: Sequence[str]) -> dict[str, Any]:
    """The fingerprint of a caller's own rows covers their sentences, and not yet their answers."""
    tasks = [dataset.configs[name] for name in names if has_answers(dataset.configs[name])]
    if dataset.folder or not tasks:
        return dataset.about
    cells = ((name, column.tolist()) for task in tasks for name, column in task.kept.items())
    return dataset.about | {"fingerprint": digest(dataset.about["fingerprint"], *cells)}


def _with_every_split(tasks: Sequence[Pairs]) -> list[Pairs]:
    lacking = {t.name: [split for split in SPLITS if not len(t.split(split))] for t in tasks}
    for name, splits in lacking.items():
        if splits:
            remark(f"Nothing is erased for {name}, which has no {' or '.join(splits)} pairs.")
    return [task for task in tasks if not lacking[task.name]]


def _check_used(
    names: Sequence[str], found: Sequence[Counterfactuals], configs: Sequence[str]
) -> None:
    """Without --erase, a dataset's task is of use only if it has answers."""
    unused = ", ".join(name for name in names if name not in {task.name for task in found})
    if not found or (unused and configs):
        raise InputError(
            f"There are no items with answers in {unused or 'the data'}. {_NEEDS_ANSWERS}"
        )
    if unused:
        remark(f"Left out for having no answers to swap between: {unused}. --erase uses them.")
