"""Naming the tasks of imported pairs, and saying what each is in its source."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.paths import is_reserved_name
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.sources import distinct_labels
from syntactic_anomalies.corpus.text import fold
from syntactic_anomalies.pairs.importing.table_pair import TablePair, rows_by_task
from syntactic_anomalies.pairs.layout import CLEAN, CONTENT_ONLY

_NOT_IN_A_CONFIG = re.compile(r'[<>:/\\|?*"\x00-\x1f]')
# `score` writes a column for each task beside its own.
_RESERVED = (CLEAN, "sentence")
_LONGEST_NAME = 60
_MOST_TASKS = 1000


def with_task_names(
    by_source: Mapping[str, Sequence[TablePair]], *, shared_tasks: bool
) -> list[TablePair]:
    """The pairs, each with the name of its config as its task.

    Two files may hold the same task in two languages, so they share one only under --task.
    """
    labels = dict(zip(by_source, distinct_labels(list(by_source)), strict=True))
    own = [(source, pair) for source, pairs in by_source.items() for pair in pairs]
    stems = {source: re.split(r"[/\\:]", source)[-1] for source in by_source}
    tasks = {(source, p.task): p.task or stems[source] for source, p in own}
    clash = len(set(tasks.values())) < len(tasks)
    for (source, cell), name in tasks.items():
        if clash and not (shared_tasks and cell):
            is_named = not cell and labels[source].endswith(name)
            tasks[source, cell] = labels[source] if is_named else f"{labels[source]}_{name}"
    names = _config_names(list(dict.fromkeys(tasks.values())))
    return [
        pair._replace(task=names[tasks[source, pair.task]], paradigm=pair.paradigm or stems[source])
        for source, pair in own
    ]


def about_tasks(pairs: Sequence[TablePair]) -> dict[str, dict[str, str | None]]:
    """For each task, its benchmark, paradigm and phenomenon, where its pairs agree on them."""
    about = {}
    for task, rows in rows_by_task(pairs).items():
        own = [pairs[row] for row in rows]
        about[task] = {
            "benchmark": _only(pair.benchmark for pair in own),
            "paradigm": _only(pair.paradigm for pair in own) or task,
            "phenomenon": _phenomenon(own),
        }
    return about


def _phenomenon(pairs: Sequence[TablePair]) -> str | None:
    """In its commonest spelling. An empty cell says nothing against it."""
    spellings = Counter(pair.phenomenon for pair in pairs if pair.phenomenon)
    is_one = len({fold(name).rstrip(".") for name in spellings}) == 1
    return spellings.most_common(1)[0][0] if is_one else None


def _only(values: Iterable[str | None]) -> str | None:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _config_names(tasks: Sequence[str]) -> dict[str, str]:
    if len(tasks) > _MOST_TASKS:
        raise InputError(
            f"The pairs have {len(tasks):,} different tasks, and each becomes a config. Check that "
            f"--task names the right column, or import at most {_MOST_TASKS:,} tasks at a time."
        )
    names: dict[str, str] = {}
    for task in tasks:
        name = _NOT_IN_A_CONFIG.sub("_", task)[:_LONGEST_NAME].strip(". ") or "pairs"
        name = re.sub(r"^[^.]*", r"\g<0>_", name) if is_reserved_name(name) else name
        # Some file systems ignore case, and datasets keeps a folder for each config.
        taken = {*_RESERVED, *map(str.casefold, names.values())}
        while name.casefold() in taken or name.endswith(CONTENT_ONLY):
            name += "_"
        names[task] = name
        if name != task:
            remark(f"The task {task!r:.80} cannot be a config's name, so it is called {name!r}.")
    return names
