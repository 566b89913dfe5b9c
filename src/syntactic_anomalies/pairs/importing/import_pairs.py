"""`import-pairs`: tables of minimal pairs in, an anomaly dataset out."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from syntactic_anomalies.anomalies.ud.languages import language_spec
from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError, count_reasons
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.options import (
    PairReadOptions,
    as_argument,
    command_words,
    takes_read_options,
)
from syntactic_anomalies.core.paths import is_reserved_name
from syntactic_anomalies.core.remarks import Remarks, remark
from syntactic_anomalies.corpus import Sources, Table, read_tables
from syntactic_anomalies.corpus.sources import distinct_labels, with_every_config
from syntactic_anomalies.corpus.words import differing_spans
from syntactic_anomalies.pairs.edges import uneven_edges
from syntactic_anomalies.pairs.importing.pair_checks import check_halves_belong_together
from syntactic_anomalies.pairs.importing.pair_tables import PairColumns, TablePair, read_pairs
from syntactic_anomalies.pairs.importing.pair_text import normalized, rows_by_task, without_marks
from syntactic_anomalies.pairs.layout import ANOMALY_DATASET, CLEAN, CONTENT_ONLY, SPLITS, schema
from syntactic_anomalies.pairs.splitting import proportional_splits
from syntactic_anomalies.pairs.storage import Configs, write_dataset

_NOT_IN_A_CONFIG = re.compile(r'[<>:/\\|?*"\x00-\x1f]')
# `score` writes a column for each task beside its own.
_RESERVED = (CLEAN, "sentence")
_LONGEST_NAME = 60
_MOST_TASKS = 1000
# The time that a diff takes grows with the square of the length.
_LONGEST_HALF = 20_000


@takes_read_options(without=["paragraphs", "lower_case"])
def import_pairs(
    file: Sources,
    *,
    good: str | None = None,
    bad: str | None = None,
    task: str | None = None,
    language: str | None = None,
    strip_marks: bool = False,
    verbatim: bool = False,
    out: PathLike = "imported_pairs",
    **reading: Any,
) -> Path:
    """Make a dataset folder from tables of minimal pairs, and return its path.

    BLiMP, MultiBLiMP, RuBLiMP and CLAMS are recognised without naming their columns.

    Args:
        file: Files, folders or Hub datasets (OWNER/NAME[:CONFIG]).
        good: The column of the normal sentences.
        bad: The column of the perturbed sentences.
        task: The column that names each pair's task, which becomes a config. Default: each file
            is a task.
        language: The text's language code, for the card.
        strip_marks: Remove a start or an ending that only one half has, such as a star.
        verbatim: Keep the text exactly as it is in the file: such marks, spaces at its ends,
            no-break spaces and decomposed accents. The halves are taken as they are paired.
        out: The folder to write. An earlier dataset in it is kept aside.
    """
    out, sources = Path(out).expanduser(), [os.fspath(source) for source in as_list(file)]
    if not sources:
        raise InputError("Name at least one file, folder or Hub dataset of pairs.")
    if (good is None) != (bad is None):
        raise InputError("Name both columns, with --good and --bad.")
    if strip_marks and verbatim:
        raise InputError("--strip-marks changes the text, and --verbatim keeps it. Pass only one.")
    if language is not None:
        language_spec(language)  # Refuses what is no code.
    given = PairColumns(*(name if name is None else str(name) for name in (good, bad, task)))
    ANOMALY_DATASET.check_writable(out)
    options = PairReadOptions(**reading, verbatim=verbatim)
    dropped: Counter[str] = Counter()
    with Remarks() as notes:
        tables = read_tables(with_every_config(sources), options)
        read = [read_pairs(table, given, dropped, verbatim=verbatim) for table in tables]
        pairs = _named(tables, [own for own, _ in read], shared_tasks=task is not None)
        if not verbatim:
            for name, rows in rows_by_task(pairs).items():
                check_halves_belong_together([pairs[row][:2] for row in rows], name)
            pairs = without_marks(normalized(pairs), strip_marks)
        kept = [pair for pair in pairs if max(len(pair.good), len(pair.bad)) <= _LONGEST_HALF]
        dropped[f"a half has over {_LONGEST_HALF:,} characters"] += len(pairs) - len(kept)
        reasons = count_reasons(+dropped)
        if not kept:
            raise InputError(f"There is no pair to import. Rows left out: {reasons or 'none'}.")
        if reasons:
            remark(f"Left out {dropped.total():,} rows: {reasons}.")
        counts = {
            "pairs": len(kept),
            "identical_halves": sum(pair.good == pair.bad for pair in kept),
            "repeated": len(kept) - len(set(kept)),
        }
        _remark_on(kept, counts, tables)

    configs = _configs(kept)
    settings: dict[str, Any] = {"good": good, "bad": bad, "task": task, "language": language}
    settings |= {"strip_marks": strip_marks, "verbatim": verbatim, **options.settings()}
    details: dict[str, Any] = {
        "command": command_words(["import-pairs", *map(as_argument, sources)], settings),
        "demo_data": False,
        "sources": [table.origin for table in tables],
        "columns": list(dict.fromkeys(filter(None, (h for _, used in read for h in used)))),
        **dict.fromkeys(("parser", "seed", "max_pairs", "max_edits")),
        "language": language,
        "imported": counts,
        "verbatim": verbatim,
        "filtered": dict(+dropped),
        "skipped": {config: {} for config in configs},
        "notes": notes,
    }
    examples = {pair.task: pair for pair in reversed(kept)}
    write_dataset(
        out,
        ANOMALY_DATASET,
        configs,
        details=details,
        card="imported_pairs.md",
        card_values={"examples": examples},
    )
    return out


def _named(
    tables: Sequence[Table], found: Sequence[list[TablePair]], *, shared_tasks: bool
) -> list[TablePair]:
    """The pairs, each with the name of its config as its task.

    Two files may hold the same task in two languages, so they share one only under --task.
    """
    sources = list(dict.fromkeys(table.source for table in tables))
    labels = dict(zip(sources, distinct_labels(list(map(_without_endings, sources))), strict=True))
    own = [
        (table.source, pair._replace(task=pair.task.strip()))
        for table, pairs in zip(tables, found, strict=True)
        for pair in pairs
    ]
    stems = {source: re.split(r"[/\\:]", _without_endings(source))[-1] for source in sources}
    tasks = {(source, p.task): p.task or stems[source] for source, p in own}
    clash = len(set(tasks.values())) < len(tasks)
    for (source, cell), name in tasks.items():
        if clash and not (shared_tasks and cell):
            is_named = not cell and labels[source].endswith(name)
            tasks[source, cell] = labels[source] if is_named else f"{labels[source]}_{name}"
    names = _config_names(list(dict.fromkeys(tasks.values())))
    return [pair._replace(task=names[tasks[source, pair.task]]) for source, pair in own]


def _without_endings(source: str) -> str:
    path = Path(source)
    return (
        str(path.with_name(Path(path.name.removesuffix(".gz")).stem)) if path.exists() else source
    )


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


def _remark_on(pairs: Sequence[TablePair], counts: dict[str, int], tables: Sequence[Table]) -> None:
    if counts["identical_halves"]:
        remark(
            f"{counts['identical_halves']:,} pairs have the same text in both halves. They are "
            "kept, and count as ties."
        )
    if counts["repeated"]:
        remark(f"{counts['repeated']:,} pairs repeat an earlier one. They are kept.")
    for task, rows in rows_by_task(pairs).items():
        if uneven := uneven_edges([pairs[row][:2] for row in rows]):
            remark(f"{task}: {uneven}")
    if len({table.source for table in tables}) < len(tables):
        remark("The splits of the source were joined, and the pairs were split anew.")


def _configs(pairs: Sequence[TablePair]) -> Configs:
    rows: dict[str, dict[str, list[dict[str, Any]]]] = defaultdict(lambda: {s: [] for s in SPLITS})
    seen: Counter[TablePair] = Counter()
    for pair, split in zip(pairs, proportional_splits(pairs), strict=True):
        seen[pair] += 1
        pair_id = digest(pair.good, pair.bad, seen[pair])[:16]
        for label, spans in enumerate(differing_spans(pair.good, pair.bad)):
            row = {"sentence": pair[label], "label": label, "pair_id": pair_id}
            ends = {"span_starts": [s for s, _ in spans], "span_ends": [e for _, e in spans]}
            rows[pair.task][split].append(row | {"n_edits": len(spans)} | ends)
    return {
        config: {name: pa.Table.from_pylist(own, schema(config)) for name, own in splits.items()}
        for config, splits in rows.items()
    }
