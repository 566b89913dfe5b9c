"""`stress build`: an NLI corpus in, a stress dataset out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from syntactic_anomalies.anomalies.identification import (
    check_language,
    foreign_language,
    language_name,
)
from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER, load_parser, parser_release
from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError, check_choice, check_positive, count_reasons
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.options import (
    ReadOptions,
    as_argument,
    command_words,
    takes_read_options,
)
from syntactic_anomalies.core.paths import PACKAGE
from syntactic_anomalies.core.remarks import Remarks, remark
from syntactic_anomalies.corpus import Sources, Table, read_tables
from syntactic_anomalies.pairs.storage import write_dataset
from syntactic_anomalies.scoring.nli import LABELS
from syntactic_anomalies.stress.corpora import Columns, read_rows, split_name
from syntactic_anomalies.stress.generate.catalogue import TESTS
from syntactic_anomalies.stress.generate.distraction import choose_tautologies
from syntactic_anomalies.stress.generate.generating import Generator
from syntactic_anomalies.stress.generate.numerical import numerical_rows
from syntactic_anomalies.stress.generate.wordnet import load_wordnet
from syntactic_anomalies.stress.labels import LabelNames, Naming, naming_text, parse_naming
from syntactic_anomalies.stress.layout import (
    ANTONYM,
    NUMERICAL,
    ORIGINAL,
    STRESS_DATASET,
    NliRow,
    to_table,
)

SAMPLE_PAIRS = PACKAGE / "samples" / "nli_sample.tsv"
SAMPLE_PROBLEMS = PACKAGE / "samples" / "word_problems.txt"

_ROLES = ("premise", "hypothesis", "label", "genre", "problem")
_MOST_FOREIGN = 0.02


@takes_read_options(without=["lower_case"])
def build(
    corpus: Sources = None,
    *,
    word_problems: Sources = None,
    config: str | Sequence[str] | None = None,
    column: str | Sequence[str] | None = None,
    labels: LabelNames = None,
    split: str | Sequence[str] | None = None,
    tautology: str | Sequence[str] | None = None,
    max_rows: int | None = None,
    parser: str = DEFAULT_PARSER,
    seed: int = 0,
    out: PathLike = "nli_stress_tests",
    **reading: Any,
) -> Path:
    """Build the stress tests, and return the folder's path.

    With neither a corpus nor word problems it uses the bundled, model-written demo sample.

    Args:
        corpus: An NLI corpus: files, folders or Hub datasets (OWNER/NAME[:CONFIG]).
        word_problems: AQuA-RAT or other word problems, for the numerical test.
        config: The tests to include beside original. Default: all.
        column: ROLE=HEADER, for the roles premise, hypothesis, label, genre and problem.
        labels: What the corpus's labels mean: names in the order of their ids, or a mapping.
        split: The splits to read of a Hub dataset. Default: all.
        tautology: Your own, as TEST=TEXT. With no TEST, a negated one goes to negation, and any
            other to word_overlap and length_mismatch.
        max_rows: Use the first this many labelled rows of each input.
        parser: A spaCy pipeline's name or folder.
        seed: Decides every random choice.
        out: The folder to write. An earlier dataset in it is kept aside.
    """
    out = Path(out).expanduser()
    check_positive(max_rows=max_rows)
    sources, problem_sources = as_list(corpus), as_list(word_problems)
    demo_data = not sources and not problem_sources
    with Remarks() as notes:
        tests = _choose_tests(
            as_list(config), demo_data or bool(sources), demo_data or bool(problem_sources)
        )
        columns = Columns.parse(as_list(column), _ROLES)
        naming = parse_naming(labels, "--labels")
        generator = Generator(tests, choose_tautologies(as_list(tautology)), parser, seed)
        STRESS_DATASET.check_writable(out)

        options, splits = ReadOptions(**reading), as_list(split)
        tables = read_tables(
            SAMPLE_PAIRS if demo_data else sources, options, splits if sources else ()
        )
        problems = _read_problems(
            SAMPLE_PROBLEMS if demo_data else problem_sources, options, splits, bool(sources)
        )
        originals = _read_splits(tables, columns, naming, generator.skipped[ORIGINAL])
        for table in problems:
            header = columns.find(table, "problem") or table.text_columns()[0]
            _check_english(_sample(table.texts(header)), table.origin)
        if ANTONYM in tests:
            load_wordnet()  # Its absence should show before the long work.

        made: dict[str, dict[str, list[NliRow]]] = {test: {} for test in tests}
        if NUMERICAL in tests:
            triples = numerical_rows(
                problems,
                columns,
                load_parser(parser, entities=True),
                seed,
                generator.skipped[NUMERICAL],
            )
            limit = max_rows and max(1, max_rows // len(LABELS))
            made[NUMERICAL]["test"] = list(chain.from_iterable(islice(triples, limit)))
        for name, rows in originals.items():
            for test, edited in generator.generate(name, rows[:max_rows]).items():
                made.setdefault(test, {})[name] = edited
        for test in tests:
            if not any(made[test].values()):
                reasons = count_reasons(generator.skipped[test]) or "the input holds no text"
                remark(f"There is no {test} config, as nothing was fit for it: {reasons}.")
    if not any(rows for splits in made.values() for rows in splits.values()):
        raise InputError(notes[-1])

    settings = {
        "word_problems": problem_sources,
        "config": as_list(config),
        "column": as_list(column),
        "labels": naming_text(naming),
        "split": splits,
        "tautology": as_list(tautology),
        "max_rows": max_rows,
        "parser": None if parser == DEFAULT_PARSER else parser,
        "seed": seed or None,
        **options.settings(),
    }
    details = {
        "command": command_words(["stress", "build", *map(as_argument, sources)], settings),
        "demo_data": demo_data,
        "sources": [table.origin for table in (*tables, *problems)],
        "parser": parser_release(parser),
        "seed": seed,
        "max_rows": max_rows,
        "labels": naming_text(naming),
        "tautologies": generator.tautologies,
        "skipped": {test: dict(generator.skipped[test].most_common()) for test in tests},
        "notes": notes,
    }
    examples = {test: next(chain(*splits.values()), None) for test, splits in made.items()}
    write_dataset(
        out,
        STRESS_DATASET,
        {test: {name: to_table(rows) for name, rows in made[test].items()} for test in tests},
        details=details,
        card="nli_stress_tests.md",
        card_values={"declarations": TESTS, "examples": examples, "label_names": LABELS},
    )
    return out


def _choose_tests(wanted: list[str], has_corpus: bool, has_problems: bool) -> list[str]:
    possible = [test for test in TESTS if (has_problems if test == NUMERICAL else has_corpus)]
    for test in wanted:
        check_choice("config", test, TESTS)
        if test not in possible:
            needs = "--word-problems" if test == NUMERICAL else "an NLI corpus"
            raise InputError(f"--config {test} needs {needs}.")
    if wanted:
        return [test for test in possible if test in (ORIGINAL, *wanted)]
    if not has_problems:
        remark("There is no numerical config, because no --word-problems were given.")
    if not has_corpus:
        remark("There is only the numerical config, because no NLI corpus was given.")
    return possible


def _read_problems(
    sources: Sources, options: ReadOptions, splits: Sequence[str], has_corpus: bool
) -> list[Table]:
    """--split and the options that describe a layout are the corpus's, unless there is none."""
    if not has_corpus:
        return read_tables(sources, options, splits)
    caveat = (
        "Beside a corpus, word problems share its --encoding and take no layout option. So "
        "edit this file instead, or build from it without the corpus."
    )
    own = replace(options, skip_lines=0, format=None, header_rows=None)
    return read_tables(sources, own, caveat=caveat)


def _read_splits(
    tables: Sequence[Table], columns: Columns, naming: Naming, dropped: Counter[str]
) -> dict[str, list[NliRow]]:
    splits: dict[str, list[NliRow]] = {}
    for table in tables:
        name = split_name(table)
        if name in splits:
            raise InputError(
                f"Two inputs would both become the split {name!r}, the second being "
                f"{table.origin}. Name each file once, or rename one."
            )
        rows, reasons = read_rows(table, name, columns, naming, option="--labels")
        splits[name] = _in_english(list(rows.values()), table.origin, reasons)
        dropped.update(reasons)
    if tables and not any(splits.values()):
        raise InputError(
            f"The corpus has no usable row: {count_reasons(dropped) or 'it is empty'}."
        )
    return splits


def _in_english(rows: list[NliRow], origin: str, dropped: Counter[str]) -> list[NliRow]:
    """The tests add English words. English corpora are kept whole, with their few quotations."""
    texts = [f"{row.premise} {row.hypothesis}" for row in rows]
    sample = _sample(texts)
    _check_english(sample, origin)
    if sum(map(bool, map(check_language, sample))) <= _MOST_FOREIGN * len(sample):
        return rows
    kept = [row for row, text in zip(rows, texts, strict=True) if not check_language(text)]
    dropped["not English"] += len(rows) - len(kept)
    remark(f"Dropped from {origin}: not English ({len(rows) - len(kept):,}).")
    return kept


def _sample(texts: list[str]) -> list[str]:
    """Evenly spaced, since a corpus in several languages is often sorted by them."""
    return texts[:: 1 + len(texts) // 500]


def _check_english(sample: Sequence[str], origin: str) -> None:
    if code := foreign_language(sample):
        raise InputError(
            f"{origin} is mostly in {language_name(code)}, and the stress tests add English words "
            "and use English word lists. Give an English corpus, or its English part alone."
        )
