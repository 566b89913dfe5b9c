"""`build`: a corpus in, an anomaly dataset out."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from syntactic_anomalies.anomalies import PAPER_ANOMALIES
from syntactic_anomalies.anomalies.own_rules import AnomalySpec, OwnRule, resolve_anomalies
from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER, parser_release
from syntactic_anomalies.core import progress
from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.commands import as_argument, command_words
from syntactic_anomalies.core.errors import InputError, InputWarning, Note, check_positive
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.read_options import ReadOptions, takes_read_options
from syntactic_anomalies.corpus import Sources, Table, read_tables
from syntactic_anomalies.pairs.candidates import Candidate, collect_candidates
from syntactic_anomalies.pairs.collector import Collector
from syntactic_anomalies.pairs.corpus_checks import SAMPLE_SIZE, check_english, lower_case_advice
from syntactic_anomalies.pairs.labelled_tables import holds_back_labels, normal_rows
from syntactic_anomalies.pairs.layout import ANOMALY_DATASET, CLEAN, SAMPLE
from syntactic_anomalies.pairs.outcomes import Rules, stream_outcomes
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.pairs.split_sizes import DEFAULT_SIZES, read_split_sizes
from syntactic_anomalies.pairs.storage import Configs, write_dataset


@takes_read_options()
def build(
    corpus: Sources = None,
    *,
    column: str | Sequence[str] | None = None,
    split: str | Sequence[str] | None = None,
    anomaly: AnomalySpec | Sequence[AnomalySpec] | Mapping[str, AnomalySpec] | None = None,
    max_pairs: int | None = None,
    max_edits: int | None = None,
    split_sizes: str | Sequence[float] = DEFAULT_SIZES,
    parser: str = DEFAULT_PARSER,
    seed: int = 0,
    num_proc: int = 1,
    out: PathLike = "syntactic_anomalies",
    **reading: Any,
) -> Path:
    """Build a dataset folder from files, folders or Hub datasets, and return its path.

    With no corpus it uses the bundled, model-written demo sample. An anomaly of your own is a
    function from a spaCy Doc to `Swap` and `Replace` sites, or to a `Skip`.
    """
    out = Path(out).expanduser()
    check_positive(max_pairs=max_pairs, num_proc=num_proc)
    sizes = read_split_sizes(split_sizes)
    anomalies = resolve_anomalies(anomaly) or resolve_anomalies(PAPER_ANOMALIES)
    options = ReadOptions(**reading)
    rules = Rules(anomalies, parser, max_edits, seed, options.lower_case)
    names = rules.names
    ANOMALY_DATASET.check_writable(out)
    sources, columns = as_list(corpus), as_list(column)
    tables = read_tables(sources or SAMPLE, options, as_list(split))
    notes: list[str] = []
    normal, not_normal = _normal_text(tables, columns, notes.append)
    candidates = collect_candidates(normal, columns, seed, options.lower_case, sizes)
    sample = [candidate.text for candidate in candidates.ordered[:SAMPLE_SIZE]]
    check_english(sample, "The corpus")
    release = parser_release(parser)

    collector = Collector(names, max_pairs)
    _collect(collector, candidates.ordered, rules, num_proc)
    advice = lower_case_advice(sample, options.lower_case)
    if not any(collector.kept[name] for name in names):
        raise InputError(_why_nothing(collector, notes, advice))
    notes += [advice] if advice else []
    for note in notes:
        warnings.warn(note, InputWarning, stacklevel=3)

    configs = collector.tables()
    settings = {
        "column": columns,
        "split": as_list(split),
        "anomaly": as_list(anomaly),
        "max_pairs": max_pairs,
        "max_edits": max_edits,
        "split_sizes": ",".join(f"{size:.15g}" for size in sizes),
        "parser": None if parser == DEFAULT_PARSER else parser,
        "seed": seed or None,
        **options.settings(),
    }
    # A function, or a name given to one, has no form on the command line.
    is_typed = not isinstance(anomaly, Mapping) and not any(map(callable, as_list(anomaly)))
    command = command_words(["build", *map(as_argument, sources)], settings)
    details = {
        "command": command if is_typed else None,
        "demo_data": not sources,
        "sources": [table.origin for table in tables],
        "columns": list(dict.fromkeys(c for table in tables for c in table.text_columns(columns))),
        "parser": release,
        "seed": seed,
        "anomalies": list(names),
        "descriptions": {each.name: each.description for each in anomalies},
        "own_rules": {
            each.name: each.find_sites.source
            for each in anomalies
            if isinstance(each.find_sites, OwnRule)
        },
        "max_pairs": max_pairs,
        "max_edits": max_edits,
        "split_sizes": sizes,
        "lower_case": options.lower_case,
        "records": candidates.records,
        "not_labelled_normal": not_normal,
        "sentences": len(candidates.ordered),
        "duplicates": candidates.duplicates,
        "near_duplicates": candidates.near_duplicates,
        "examined": collector.examined,
        "filtered": _ranked(collector.filtered),
        "skipped": {config: _ranked(counts) for config, counts in collector.skipped.items()},
        "notes": notes,
    }
    card_values = {
        "declarations": dict(zip(names, anomalies, strict=True)),
        "examples": {name: _examples(configs, name) for name in names},
    }
    write_dataset(
        out,
        ANOMALY_DATASET,
        configs,
        details=details,
        card="syntactic_anomalies.md",
        card_values=card_values,
    )
    return out


def _normal_text(
    tables: Sequence[Table], columns: Sequence[str], note: Note
) -> tuple[list[Table], int]:
    """The text columns with the rows not labelled normal emptied, and the number of those."""
    normal, left_out = [], 0
    for table in tables:
        headers = table.text_columns(columns)
        if holds_back_labels(table, tables):
            note(f"Left out {table.origin}, which lacks the labels that the other splits have.")
            wanted = [False] * len(table)
        else:
            wanted = normal_rows(table, note)
        if not all(wanted):
            left_out += wanted.count(False)
            rows = {h: zip(table.texts(h), wanted, strict=True) for h in headers}
            table = replace(table, columns={h: [t if w else "" for t, w in rows[h]] for h in rows})
        normal.append(table)
    return normal, left_out


def _collect(collector: Collector, ordered: list[Candidate], rules: Rules, num_proc: int) -> None:
    """Parse until the anomalies have their pairs, then only what `clean` still lacks."""
    outcomes = stream_outcomes([candidate.text for candidate in ordered], rules, num_proc)
    with closing(outcomes), progress.step("Parsing", len(ordered)) as advance:
        for candidate, outcome in zip(ordered, outcomes, strict=True):
            collector.add(candidate, outcome)
            advance(1)
            if not collector.wanting_pairs():
                break
    rest = [candidate for candidate in ordered[collector.examined :] if candidate.split == "test"]
    outcomes = stream_outcomes([c.text for c in rest], replace(rules, anomalies=()), num_proc)
    with closing(outcomes), progress.step(f"Parsing for {CLEAN}", len(rest)) as advance:
        for candidate in rest:
            if not collector.clean_rows_wanted():
                break
            collector.add(candidate, next(outcomes))
            advance(1)


def _ranked(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _examples(configs: Configs, name: str) -> list[tuple[Any, Any]]:
    rows = next(filter(len, configs[name].values()), configs[name]["train"])
    pairs = Pairs.from_table(name, rows[:4])
    return list(zip(*(pairs.sentences[rows] for rows in pairs.halves), strict=True))


def _why_nothing(collector: Collector, notes: Sequence[str], advice: str) -> str:
    if not collector.examined:
        return (
            " ".join(["The corpus holds no text to use.", *notes])
            if notes
            else "The corpus holds no text. If it is a table, check --column."
        )
    reasons = collector.filtered.copy()
    for name in collector.anomalies:
        reasons.update({f"{name}: {why}": n for why, n in collector.skipped[name].items()})
    listing = "; ".join(f"{reason} ({count:,})" for reason, count in reasons.most_common(4))
    advice = advice or "The rules need plain English sentences with their final punctuation."
    return (
        f"None of the corpus's {collector.examined:,} sentences gave a pair. Main reasons: "
        f"{listing}. {advice}"
    )
