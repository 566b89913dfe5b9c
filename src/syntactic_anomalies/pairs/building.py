"""`build`: a corpus in, an anomaly dataset out."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from syntactic_anomalies.anomalies import ANOMALIES, PAPER_ANOMALIES
from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER, parser_release
from syntactic_anomalies.core import progress
from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError, check_positive
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.read_options import ReadOptions, takes_read_options
from syntactic_anomalies.corpus import Sources, read_tables
from syntactic_anomalies.pairs.candidates import Candidate, collect_candidates
from syntactic_anomalies.pairs.collector import Collector
from syntactic_anomalies.pairs.layout import ANOMALY_DATASET, CLEAN, SAMPLE
from syntactic_anomalies.pairs.loading import table_pairs
from syntactic_anomalies.pairs.outcomes import Rules, stream_outcomes
from syntactic_anomalies.pairs.storage import Configs, write_dataset


@takes_read_options()
def build(
    corpus: Sources = None,
    *,
    column: str | Sequence[str] | None = None,
    split: str | Sequence[str] | None = None,
    anomaly: str | Sequence[str] | None = None,
    max_pairs: int | None = None,
    max_edits: int | None = None,
    parser: str = DEFAULT_PARSER,
    seed: int = 0,
    num_proc: int = 1,
    out: PathLike = "syntactic_anomalies",
    **reading: Any,
) -> Path:
    """Build a dataset folder from files, folders or Hub datasets, and return its path.

    With no corpus it uses the bundled, model-written demo sample.
    """
    out = Path(out).expanduser()
    check_positive(max_pairs=max_pairs, num_proc=num_proc)
    names = tuple(dict.fromkeys(as_list(anomaly))) or PAPER_ANOMALIES
    rules = Rules(names, parser, max_edits, seed)
    ANOMALY_DATASET.check_writable(out)
    sources, columns = as_list(corpus), as_list(column)
    tables = read_tables(sources or SAMPLE, ReadOptions(**reading), as_list(split))
    candidates = collect_candidates(tables, columns, seed)
    release = parser_release(parser)

    collector = Collector(names, max_pairs)
    _collect(collector, candidates.ordered, rules, num_proc)
    if not any(collector.kept[name] for name in names):
        raise InputError(_why_nothing(collector))

    configs = collector.tables()
    details = {
        "demo_data": not sources,
        "sources": [table.origin for table in tables],
        "columns": list(dict.fromkeys(c for table in tables for c in table.text_columns(columns))),
        "parser": release,
        "seed": seed,
        "anomalies": list(names),
        "max_pairs": max_pairs,
        "max_edits": max_edits,
        "records": candidates.records,
        "sentences": len(candidates.ordered),
        "duplicates": candidates.duplicates,
        "near_duplicates": candidates.near_duplicates,
        "examined": collector.examined,
        "filtered": _ranked(collector.filtered),
        "skipped": {config: _ranked(counts) for config, counts in collector.skipped.items()},
    }
    card_values = {
        "declarations": ANOMALIES,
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
    pairs = table_pairs(name, configs[name]["train"][:4])
    return list(zip(*(pairs.sentences[rows] for rows in pairs.halves), strict=True))


def _why_nothing(collector: Collector) -> str:
    if not collector.examined:
        return "The corpus holds no text. If it is a table, check --column."
    reasons = collector.filtered.copy()
    for name in collector.anomalies:
        reasons.update({f"{name}: {why}": n for why, n in collector.skipped[name].items()})
    listing = "; ".join(f"{reason} ({count:,})" for reason, count in reasons.most_common(4))
    return (
        f"None of the corpus's {collector.examined:,} sentences gave a pair. Main reasons: "
        f"{listing}. The rules need whole English sentences, with capitals and final punctuation."
    )
