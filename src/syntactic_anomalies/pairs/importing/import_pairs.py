"""`import-pairs`: tables of minimal pairs in, an anomaly dataset out."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from syntactic_anomalies.anomalies.ud.languages import language_spec
from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.options import (
    PairReadOptions,
    as_argument,
    command_words,
    takes_read_options,
)
from syntactic_anomalies.core.remarks import Remarks, remark
from syntactic_anomalies.corpus import Sources, read_tables
from syntactic_anomalies.corpus.memory_tables import is_dataset
from syntactic_anomalies.corpus.sources import with_every_config
from syntactic_anomalies.pairs.grouping import compared_texts
from syntactic_anomalies.pairs.importing.pair_configs import checked, config_tables
from syntactic_anomalies.pairs.importing.pair_layouts import PairColumns
from syntactic_anomalies.pairs.importing.pair_rows import ORDERS
from syntactic_anomalies.pairs.importing.pair_tables import read_pairs
from syntactic_anomalies.pairs.importing.pair_tasks import about_tasks, with_task_names
from syntactic_anomalies.pairs.importing.parallel_files import side_by_side
from syntactic_anomalies.pairs.importing.source_splits import by_source
from syntactic_anomalies.pairs.importing.table_pair import TablePair
from syntactic_anomalies.pairs.layout import ANOMALY_DATASET
from syntactic_anomalies.pairs.near_duplicates import groups_and_templated
from syntactic_anomalies.pairs.splitting import (
    DEFAULT_SIZES,
    joined_by_texts,
    read_split_sizes,
    splits_in_shares,
)
from syntactic_anomalies.pairs.storage import write_dataset


@takes_read_options(without=["paragraphs", "lower_case"])
def import_pairs(
    file: Sources,
    *,
    good: str | None = None,
    bad: str | None = None,
    task: str | None = None,
    order: str | None = None,
    parallel: bool = False,
    context: str | None = None,
    good_context: str | None = None,
    bad_context: str | None = None,
    language: str | None = None,
    strip_marks: bool = False,
    verbatim: bool = False,
    out: PathLike = "imported_pairs",
    **reading: Any,
) -> Path:
    """Make a dataset folder from tables of minimal pairs, and return its path.

    BLiMP, MultiBLiMP, RuBLiMP, TurBLiMP, ZhoBLiMP, JBLiMP, CLiMP, CLAMS, COMPS and EWoK need no
    options, and Zorro needs order="bad-first". The source's other columns and splits are kept.

    Args:
        file: Files, folders or Hub datasets (OWNER/NAME[:CONFIG]).
        good: The column of the normal sentences.
        bad: The column of the perturbed sentences.
        task: The column that names each pair's task, which becomes a config. Default: each file
            is a task.
        order: "good-first" or "bad-first", for a file in which the halves of each pair follow
            each other without labels. It is never guessed.
        parallel: `file` is two files with a half of each pair on each line: first that of the
            grammatical sentences, and then that of the ungrammatical ones.
        context: The column of the text that a model reads before both halves, and does not score.
            "none" says that no column is a context.
        good_context: The column of the normal half's context, if each half has its own.
        bad_context: The column of the perturbed half's context.
        language: The text's language code, for the card.
        strip_marks: Remove a start or an ending that only one half has, such as a star.
        verbatim: Keep the text exactly as it is in the file: such marks, spaces at its ends,
            no-break spaces and decomposed accents. The halves are taken as they are paired.
        out: The folder to write. An earlier dataset in it is kept aside.
    """
    if hasattr(file, "columns") or is_dataset(file):
        raise InputError("import_pairs reads files. Save the table first, as with to_parquet.")
    out, sources = Path(out).expanduser(), [os.fspath(source) for source in as_list(file)]
    if not sources:
        raise InputError("Name at least one file, folder or Hub dataset of pairs.")
    named = {"good": good, "bad": bad, "task": task, "context": context}
    named |= {"good_context": good_context, "bad_context": bad_context}
    given = _given_columns(**{key: str(name) for key, name in named.items() if name is not None})
    if order is not None:
        check_choice("order", order, ORDERS)
    if good is not None and (order or parallel):
        raise InputError(
            f"--good and --bad name the halves in one row, and --{'order' if order else 'parallel'}"
            " is for halves on lines of their own. Pass one or the other."
        )
    if strip_marks and verbatim:
        raise InputError("--strip-marks changes the text, and --verbatim keeps it. Pass only one.")
    if language is not None:
        language_spec(language)  # Refuses what is no code.
    ANOMALY_DATASET.check_writable(out)
    options = PairReadOptions(**reading, verbatim=verbatim)
    dropped: Counter[str] = Counter()
    with Remarks() as notes:
        tables = read_tables(with_every_config(sources), options)
        origins = [table.origin for table in tables]
        if parallel:
            tables = [side_by_side(tables, order, verbatim=verbatim)]
        read = [read_pairs(t, given, dropped, order=order, verbatim=verbatim) for t in tables]
        if order and not parallel and all(columns.bad for _, columns in read):
            raise InputError(
                f"{origins[0]} has both halves in each row, under names that say which is which. "
                "Leave --order out, or name the columns with --good and --bad."
            )
        found = by_source(tables, [own for own, _ in read])
        pairs = with_task_names(found, shared_tasks=task is not None)
        pairs, counts = checked(pairs, dropped, strip_marks=strip_marks, verbatim=verbatim)
        own_splits = list(dict.fromkeys(pair.task for pair in pairs if pair.split))
        configs = config_tables(_with_a_split_each(pairs))

    settings: dict[str, Any] = named | {"order": order, "parallel": parallel, "language": language}
    settings |= {"strip_marks": strip_marks, "verbatim": verbatim, **options.settings()}
    headers = (header for _, used in read for header in used if header and not parallel)
    details: dict[str, Any] = {
        "command": command_words(["import-pairs", *map(as_argument, sources)], settings),
        "demo_data": False,
        "sources": origins,
        "columns": list(dict.fromkeys(headers)),
        **dict.fromkeys(("parser", "seed", "max_pairs", "max_edits")),
        "language": language,
        "imported": counts,
        "verbatim": verbatim,
        "tasks": about_tasks(pairs),
        "own_splits": own_splits,
        "with_contexts": list(dict.fromkeys(pair.task for pair in pairs if any(pair.contexts))),
        "filtered": dict(+dropped),
        "skipped": {config: {} for config in configs},
        "notes": notes,
    }
    examples = {pair.task: pair.texts for pair in reversed(pairs)}
    write_dataset(
        out,
        ANOMALY_DATASET,
        configs,
        details=details,
        card="imported_pairs.md",
        card_values={"examples": examples},
    )
    return out


def _given_columns(context: str | None = None, **names: str) -> PairColumns:
    given = PairColumns(**names)
    if (given.good is None) != (given.bad is None):
        raise InputError("Name both columns, with --good and --bad.")
    own = given.good_context, given.bad_context
    if any(own) and (context or not all(own)):
        raise InputError(
            "Name one context for both halves with --context, or one for each with both "
            "--good-context and --bad-context."
        )
    return given._replace(good_context=context, bad_context=context) if context else given


def _with_a_split_each(pairs: Sequence[TablePair]) -> list[TablePair]:
    unsplit = [pair for pair in pairs if not pair.split]
    if mixed := {pair.task for pair in unsplit} & {pair.task for pair in pairs if pair.split}:
        remark(
            f"Only some pairs of {', '.join(sorted(mixed))} came with a split. The others were "
            "split 80/10/10."
        )
    splits = iter(_proportional_splits(unsplit) if unsplit else ())
    return [pair if pair.split else pair._replace(split=next(splits)) for pair in pairs]


def _proportional_splits(pairs: Sequence[TablePair]) -> list[str]:
    """A split for each pair, near 80/10/10 in each task.

    Pairs that share a sentence in one context or are near-duplicates stay together, whatever
    their task.
    """
    near, _ = groups_and_templated(compared_texts([(*p.halves, *p.contexts) for p in pairs]))
    groups = joined_by_texts(near, [text for pair in pairs for text in pair.texts])
    keys = [digest(*p.halves, p.task, *(p.contexts if any(p.contexts) else ())) for p in pairs]
    shares = np.array(read_split_sizes(DEFAULT_SIZES)) / 100
    return splits_in_shares(groups.tolist(), keys, [pair.task for pair in pairs], shares)
