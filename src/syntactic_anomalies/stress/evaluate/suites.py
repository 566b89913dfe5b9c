"""The rows to run on: a folder that we built, or test files as they were released."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.corpus import read_tables
from syntactic_anomalies.corpus.files import is_data_file
from syntactic_anomalies.pairs.storage import open_dataset
from syntactic_anomalies.stress.corpora import Columns, read_rows
from syntactic_anomalies.stress.evaluate.released import (
    link_to_originals,
    name_test,
    pair_ids_of,
    regrouped,
)
from syntactic_anomalies.stress.generate.catalogue import in_order, is_paired
from syntactic_anomalies.stress.labels import Naming
from syntactic_anomalies.stress.layout import NUMERICAL, ORIGINAL, STRESS_DATASET, NliRow, Suite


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
    about = {name: dataset.manifest[name] for name in kept} | {"notes": dataset.notes}
    return suite, about | dataset.origin


def open_files(
    sources: Sequence[PathLike], options: ReadOptions, columns: Columns, naming: Naming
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
        rows, _ = read_rows(table, key[1], columns, naming, option="--gold-labels")
        if rows:
            suite[key] = [regrouped(key[0], row) for row in rows.values()]
            ids = pair_ids_of(table)
            pair_ids[key] = [ids[index] for index in rows]
    if not suite:
        raise InputError(f"No row of {', '.join(origins.values())} has text and a label.")
    link_to_originals(suite, pair_ids)
    about = {"fingerprint": digest(suite), "sources": list(origins.values()), "demo_data": False}
    return suite, about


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
