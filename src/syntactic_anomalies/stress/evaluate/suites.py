"""The rows to run on: a folder that we built, or test files as they were released."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.errors import InputError, Note, check_choice
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.read_options import ReadOptions
from syntactic_anomalies.corpus import Table, identity, read_tables
from syntactic_anomalies.corpus.files import is_data_file
from syntactic_anomalies.corpus.text import sentence_id
from syntactic_anomalies.pairs.storage import open_dataset
from syntactic_anomalies.stress.corpora import Columns, read_rows
from syntactic_anomalies.stress.generate.catalogue import TESTS, in_order, is_paired
from syntactic_anomalies.stress.labels import Naming
from syntactic_anomalies.stress.layout import (
    NUMERICAL,
    ORIGINAL,
    STRESS_DATASET,
    NliRow,
    Suite,
)

_RELEASED_NAMES = {
    "taut2": "word_overlap",
    "dev_gram_swap": "spelling_swap",
    "dev_gram_keyboard": "spelling_keyboard",
    "dev_gram_contentword_swap_perturbed": "spelling_content_word",
    "dev_gram_functionword_swap_perturbed": "spelling_function_word",
    "quant_hard": NUMERICAL,
    "numerical_reasoning": NUMERICAL,
    "dev": ORIGINAL,
    "validation": ORIGINAL,
}
_FILE_NAME = re.compile(r"(?:multinli_\d\.\d_)?(.+?)(?:\.jsonl|\.txt)?", re.S | re.I)
_OWN_TEST = re.compile(r"(.+?)(?:[\s_-]+((?:mis)?matched))?", re.S | re.I)
_SPLITS = ("matched", "mismatched")
_AMOUNT = re.compile(r"(?:(?:more|less) than )?\S*\d\S*", re.I)


@lru_cache(maxsize=1024)
def name_test(name: str) -> tuple[str, str]:
    """The test and split that a file's name stands for. An unknown name is a test of its own."""
    whole = _FILE_NAME.fullmatch(name)
    assert whole is not None
    for spelling, test in ({test: test for test in TESTS} | _RELEASED_NAMES).items():
        for split in ("", *_SPLITS):
            if _letters(whole[1]) in (_letters(spelling + split), _letters(split + spelling)):
                return test, split or "test"
    parts = _OWN_TEST.fullmatch(whole[1])
    assert parts is not None
    return parts[1], (parts[2] or "test").lower()


@lru_cache(maxsize=1024)
def split_spelling(name: str) -> str:
    """MultiNLI's splits in one spelling, so that a test finds its original rows."""
    return _letters(name) if _letters(name) in _SPLITS else name


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def is_built(sources: Sequence[PathLike]) -> bool:
    """A name that is neither a file nor a folder of files is taken for a built dataset."""
    path = Path(sources[0]).expanduser()
    return len(sources) == 1 and (
        STRESS_DATASET.holds(path) or not (path.exists() or is_data_file(path))
    )


def open_built(source: PathLike) -> tuple[Suite, dict[str, Any]]:
    dataset = open_dataset(source, STRESS_DATASET)
    suite = {
        (test, split): [NliRow(**row) for row in dataset.table(test, split).to_pylist()]
        for test, splits in dataset.configs.items()
        for split in splits
    }
    kept = ("fingerprint", "sources", "demo_data", "seed", "tautologies")
    return suite, {name: dataset.manifest[name] for name in kept} | dataset.origin


def open_files(
    sources: Sequence[PathLike],
    options: ReadOptions,
    columns: Columns,
    naming: Naming,
    note: Note,
) -> tuple[Suite, dict[str, Any]]:
    suite: Suite = {}
    pair_ids: dict[tuple[str, str], list[str]] = {}
    origins: dict[tuple[str, str], str] = {}
    for table in read_tables(sources, options):
        key = name_test(table.name)
        if key in origins:
            raise InputError(
                f"{origins[key]} and {table.origin} both hold the test {key[0]} ({key[1]}). "
                "Name the files one by one, each with its own --data."
            )
        origins[key] = table.origin
        rows, _ = read_rows(table, key[1], columns, naming, option="--gold-labels", note=note)
        if rows:
            suite[key] = [regrouped(key[0], row) for row in rows.values()]
            ids = pair_ids_of(table)
            pair_ids[key] = [ids[index] for index in rows]
    if not suite:
        raise InputError(f"No row of {', '.join(origins.values())} has text and a label.")
    link_to_originals(suite, pair_ids)
    about = {"fingerprint": digest(suite), "sources": list(origins.values()), "demo_data": False}
    return suite, about


def pair_ids_of(table: Table) -> list[str]:
    header = table.find("pairID")
    return table.texts(header) if header else [""] * len(table)


def regrouped(test: str, row: NliRow) -> NliRow:
    """The rows of one numerical sentence differ in their premises, but only in a number."""
    if test != NUMERICAL or not row.premise:
        return row
    return row._replace(group=sentence_id(_AMOUNT.sub("", row.premise)))


def link_to_originals(suite: Suite, pair_ids: dict[tuple[str, str], list[str]]) -> None:
    """Give each edited row the `source_id` of its original, where exactly one fits.

    Position is no guide, since released files leave rows out, and MultiNLI's ids repeat.
    """
    for (test, split), rows in suite.items():
        if test == ORIGINAL:
            continue
        originals = suite.get((ORIGINAL, split), []) if is_paired(test) else []
        own_ids, original_ids = pair_ids[test, split], pair_ids.get((ORIGINAL, split), [])
        use_ids = any(own_ids) and any(original_ids)
        keys = _link_keys(test, rows, own_ids if use_ids else [""] * len(rows))
        original_keys = _link_keys(
            test, originals, original_ids if use_ids else [""] * len(originals)
        )
        counts = Counter(keys), Counter(original_keys)
        by_key = dict(zip(original_keys, originals, strict=False))
        for index, (row, key) in enumerate(zip(rows, keys, strict=True)):
            if any(key[:2]) and counts[0][key] == counts[1][key] == 1:
                rows[index] = row._replace(source_id=by_key[key].source_id)
            else:
                rows[index] = row._replace(source_id=f"{test}/{row.source_id}")


def _link_keys(test: str, rows: Sequence[NliRow], ids: Sequence[str]) -> list[tuple[str, str, int]]:
    """What an edit leaves alone: the id, the other sentence and the label."""
    return [
        (pair_id, identity(row.hypothesis if test == "length_mismatch" else row.premise), row.label)
        for row, pair_id in zip(rows, ids, strict=False)
    ]


def narrow(
    suite: Suite, tests: Sequence[str] = (), splits: Sequence[str] = (), max_rows: int | None = None
) -> Suite:
    """The wanted tests with `original`, in order. Paired tests keep the same source rows."""
    present = in_order(list(dict.fromkeys(test for test, _ in suite)))
    for test in tests:
        check_choice("config", test, present)
    for split in splits:
        check_choice("split", split, dict.fromkeys(name for _, name in suite))
    narrowed = {}
    for (test, split), rows in sorted(suite.items(), key=lambda item: present.index(item[0][0])):
        if tests and test not in (ORIGINAL, *tests):
            continue
        if splits and split not in splits and test != NUMERICAL:  # It belongs to no corpus split.
            continue
        originals = suite.get((ORIGINAL, split), [])
        if max_rows and is_paired(test):
            later = {row.source_id for row in originals[max_rows:]}
            rows = [row for row in rows if row.source_id not in later]
        if rows:
            narrowed[test, split] = rows[:max_rows]
    if not narrowed:
        raise InputError("No test is left by --config and --split together.")
    return narrowed
