"""`build`: a corpus in, an anomaly dataset out."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

from syntactic_anomalies.anomalies import ENGLISH, Grammar
from syntactic_anomalies.anomalies.own_rules import AnomalySpec, OwnRule
from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER, parser_release
from syntactic_anomalies.anomalies.ud.grammar import UDGrammar
from syntactic_anomalies.core import progress
from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError, check_positive, count_reasons
from syntactic_anomalies.core.folders import PathLike
from syntactic_anomalies.core.options import (
    ReadOptions,
    TreeReadOptions,
    as_argument,
    command_words,
    takes_read_options,
)
from syntactic_anomalies.core.remarks import Remarks, remark
from syntactic_anomalies.core.safe_text import printable
from syntactic_anomalies.corpus import Sources
from syntactic_anomalies.corpus.sources import can_be_read_again
from syntactic_anomalies.pairs.building.candidates import Candidate, Candidates
from syntactic_anomalies.pairs.building.collector import Collector
from syntactic_anomalies.pairs.building.corpus_checks import (
    SAMPLE_SIZE,
    check_agreement,
    check_corpus_language,
    check_treebank_languages,
    language_notes,
    lower_case_advice,
)
from syntactic_anomalies.pairs.building.language_options import (
    needs_parser,
    rules_for,
    unimorph_for,
)
from syntactic_anomalies.pairs.building.outcomes import (
    NO_EDIT,
    OTHER_EDIT,
    Rules,
    check_parser_release,
    stream_outcomes,
)
from syntactic_anomalies.pairs.building.records import Corpus, CorpusCounts
from syntactic_anomalies.pairs.building.shuffling import shuffled
from syntactic_anomalies.pairs.building.survey import survey
from syntactic_anomalies.pairs.building.work_folder import work_folder
from syntactic_anomalies.pairs.importing.label_columns import NormalLabel
from syntactic_anomalies.pairs.layout import ANOMALY_DATASET, CLEAN, SAMPLE, SHARD_ROWS, SPLITS
from syntactic_anomalies.pairs.near_duplicates import template_warning
from syntactic_anomalies.pairs.splitting import DEFAULT_SIZES, read_split_sizes
from syntactic_anomalies.pairs.storage import write_dataset


@takes_read_options()
def build(
    corpus: Sources = None,
    *,
    column: str | Sequence[str] | None = None,
    normal: str | None = None,
    split: str | Sequence[str] | None = None,
    anomaly: AnomalySpec | Sequence[AnomalySpec] | Mapping[str, AnomalySpec] | None = None,
    max_pairs: int | None = None,
    max_records: int | None = None,
    max_edits: int | None = None,
    split_sizes: str | Sequence[float] = DEFAULT_SIZES,
    parser: str = DEFAULT_PARSER,
    check_parser: str | None = None,
    language: str | None = None,
    unimorph: PathLike | Sequence[PathLike] | None = None,
    seed: int = 0,
    num_proc: int = 1,
    out: PathLike = "syntactic_anomalies",
    **reading: Any,
) -> Path:
    """Build a dataset folder from a corpus, and return its path.

    Args:
        corpus: Files, folders or Hub datasets (OWNER/NAME[:CONFIG]). Default: the bundled,
            model-written demo sample.
        column: A table's text column, or several. The first decides a record's split.
        normal: In a table with labels, that of a normal sentence, as in label=1 or rating=6,7.
            Pass just `all` if every sentence is normal, and the column is about something else.
        split: The splits to read of a Hub dataset. Default: all.
        anomaly: Names, such as mod_noun, or your own functions from a spaCy Doc to `Swap` and
            `Replace` sites or a `Skip`. A mapping names them. Default: the paper's four, or those
            that `language` offers.
        max_pairs: A seeded sample of this many pairs per anomaly, over all splits.
        max_records: Stop reading the corpus after this many records.
        split_sizes: The percentages of the records in train, validation and test.
        max_edits: Edit at most this many sites of a sentence. Default: all.
        parser: A spaCy pipeline's name or folder.
        check_parser: Keep an edit only if this parser gives it too, such as en_core_web_trf.
        language: Use the rules for Universal Dependencies, in the language of this code, such as
            de or hi. They read a CoNLL-U file's trees, and need a `parser` for raw text.
        unimorph: UniMorph tables, for the forms of verbs and nouns that the text lacks.
        seed: Decides every random choice.
        num_proc: How many processes parse. The rows are the same.
        out: The folder to write. An earlier dataset in it is kept aside.
    """
    out = Path(out).expanduser()
    check_positive(max_pairs=max_pairs, max_records=max_records, num_proc=num_proc)
    sizes = read_split_sizes(split_sizes)
    options = (ReadOptions if language is None else TreeReadOptions)(**reading)
    ANOMALY_DATASET.check_writable(out)
    rules = rules_for(anomaly, language, parser, max_edits, seed, options.lower_case, check_parser)
    anomalies, names, grammar = rules.anomalies, rules.names, rules.grammar
    tables = unimorph_for(rules, unimorph, options.encoding)
    sources, columns = as_list(corpus), as_list(column)
    if language is not None and not sources:
        raise InputError("--language needs a corpus, as the demo data has no trees. Name one.")
    refusal = None if rules.parser else lambda origin: needs_parser(f"{origin} is", grammar)
    label = NormalLabel.parse(normal)
    reader = Corpus(
        sources or [SAMPLE], columns, as_list(split), options, max_records, refusal, label
    )
    settings = {
        "column": columns,
        "normal": normal,
        "split": as_list(split),
        "anomaly": as_list(anomaly),
        "max_pairs": max_pairs,
        "max_records": max_records,
        "max_edits": max_edits,
        "split_sizes": ",".join(f"{size:.15g}" for size in sizes),
        "parser": None if parser == DEFAULT_PARSER else parser,
        "check_parser": check_parser,
        "language": language,
        "unimorph": list(map(as_argument, as_list(unimorph))),
        "seed": seed or None,
        **options.settings(),
    }
    # A function, or a name given to one, has no form on the command line.
    is_typed = not isinstance(anomaly, Mapping) and not any(map(callable, as_list(anomaly)))
    command = command_words(["build", *map(as_argument, sources)], settings)
    details: dict[str, Any] = {
        "command": command if is_typed else None,
        "demo_data": not sources,
        "parser": rules.parser and parser_release(rules.parser),
        "check_parser": check_parser and check_parser_release(check_parser, rules.parser, grammar),
        "seed": seed,
        "anomalies": list(names),
        "descriptions": {each.name: each.description for each in anomalies},
        "own_rules": {
            each.name: each.find_sites.source
            for each in anomalies
            if isinstance(each.find_sites, OwnRule)
        },
        "max_pairs": max_pairs,
        "max_records": max_records,
        "max_edits": max_edits,
        "split_sizes": sizes,
        "lower_case": options.lower_case,
    }
    with Remarks() as notes, work_folder(out) as (database, parses):
        candidates = Candidates(database, seed, options.lower_case, sizes, grammar)
        collector = Collector(database, names, max_pairs, has_test_split=sizes[-1] > 0)
        budget = storage_budget(max_pairs) if can_be_read_again(sources) else None
        records = shuffled(lambda: candidates.cut(reader.read()), database, seed, budget)
        pools = candidates.pools(records)
        rules, first = replace(rules, parses=parses), next(pools, [])
        sample = [candidate.text for candidate in first[:SAMPLE_SIZE]]
        check_corpus_language(sample, "The corpus", grammar, can_choose=True)
        remarks = []
        if isinstance(grammar, UDGrammar):
            check_treebank_languages(reader.counts.openings, grammar)
            details |= survey([each.sentence for each in first], rules, tables, num_proc) | {
                "trees": reader.counts.trees,
                "unimorph": ", ".join(printable(Path(t).name) for t in as_list(unimorph)) or None,
            }
            if first:
                check_agreement(rules, reader.counts)
            remarks += language_notes(rules, reader.counts, sample)
        advice = lower_case_advice(sample, rules.lower_case, grammar)
        _collect(collector, chain([first], pools), rules, num_proc)
        if any(collector.kept[name] for name in names):
            remarks += [template_warning(candidates.templated)] if candidates.templated else []
            for note in filter(None, [*reader.counts.notes, advice, *remarks]):
                remark(note)
            details |= _manifest_counts(reader.counts, candidates, collector) | {"notes": notes}
            _write(out, collector, rules, details)
            return out
    raise InputError(_why_nothing(collector, reader.counts.notes, advice, grammar))


def storage_budget(max_pairs: int | None) -> int | None:
    """The bytes of the corpus that one reading stores. A pair of `subn_obn` takes about 5,000."""
    return max_pairs and 20_000 * max(max_pairs, 2000)


def _collect(
    collector: Collector, pools: Iterable[list[Candidate]], rules: Rules, num_proc: int
) -> None:
    """Take pools until nothing more is wanted."""
    for number, pool in enumerate(pools):
        if number:
            counts = ", ".join(f"{name} {collector.kept[name]:,}" for name in rules.names)
            progress.tell(f"Pairs from {collector.examined:,} sentences so far: {counts}.")
        collector.start_pool()
        _collect_from(collector, pool, rules, num_proc)
        pool.clear()  # The caller still holds the first pool, which would stay in memory.
        if not (collector.wanting_pairs() or collector.clean_rows_wanted()):
            break


def _collect_from(collector: Collector, pool: list[Candidate], rules: Rules, num_proc: int) -> None:
    """Parse until the anomalies have their pairs, then only what `clean` still lacks."""
    waiting = iter(pool)
    if collector.wanting_pairs():
        sentences = [candidate.sentence for candidate in pool]
        outcomes = stream_outcomes(sentences, rules, num_proc, collector.wanting_pairs)
        with closing(outcomes), progress.step("Parsing", len(pool)) as advance:
            for candidate, outcome in zip(waiting, outcomes, strict=True):
                collector.add(candidate, outcome)
                advance(1)
                if not collector.wanting_pairs():
                    break
    rest = [candidate for candidate in waiting if candidate.split == "test"]
    filter_only = replace(rules, anomalies=(), check_parser=None)
    outcomes = stream_outcomes([c.sentence for c in rest], filter_only, num_proc)
    with closing(outcomes), progress.step(f"Parsing for {CLEAN}", len(rest)) as advance:
        for candidate in rest:
            if not collector.clean_rows_wanted():
                break
            collector.add(candidate, next(outcomes))
            advance(1)


def _manifest_counts(
    counts: CorpusCounts, candidates: Candidates, collector: Collector
) -> dict[str, Any]:
    return {
        "sources": [origin for _, origin in sorted(counts.origins.items())],
        "columns": list(counts.columns),
        "records": counts.records,
        "stopped_early": counts.stopped_early,
        "not_labelled_normal": counts.not_normal,
        "sampled_share": candidates.sampled_characters / candidates.characters,
        "sentences": candidates.sentences,
        "duplicates": candidates.duplicates,
        "near_duplicates": dict(candidates.near_duplicates),
        "examined": collector.examined,
        "filtered": _ranked(collector.filtered),
        "skipped": {config: _ranked(counts) for config, counts in collector.skipped.items()},
    }


def _write(out: Path, collector: Collector, rules: Rules, details: dict[str, Any]) -> None:
    configs = {
        config: {split: collector.shards(config, split, SHARD_ROWS) for split in SPLITS}
        for config in collector.configs
    }
    card_values = {
        "declarations": {each.name: each for each in rules.anomalies},
        "language_name": rules.grammar.name,
        "examples": {name: _examples(collector, name) for name in collector.anomalies},
        "edited": collector.edited,
        "disagreements": {
            name: sum(collector.skipped[name][skip.reason] for skip in (OTHER_EDIT, NO_EDIT))
            for name in collector.anomalies
        },
    }
    write_dataset(
        out,
        ANOMALY_DATASET,
        configs,
        details=details,
        card="syntactic_anomalies.md",
        card_values=card_values,
    )


def _ranked(counts: Counter[str]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def _examples(collector: Collector, name: str) -> list[tuple[str, str]]:
    first = next((rows for split in SPLITS for rows in collector.shards(name, split, 4)), None)
    sentences = [] if first is None else first["sentence"].to_pylist()
    return list(zip(sentences[::2], sentences[1::2], strict=True))


def _why_nothing(collector: Collector, notes: Sequence[str], advice: str, grammar: Grammar) -> str:
    if not collector.examined:
        return (
            " ".join(["The corpus holds no text to use.", *notes])
            if notes
            else "The corpus holds no text. If it is a table, check --column."
        )
    reasons = collector.filtered.copy()
    for name in collector.anomalies:
        reasons.update({f"{name}: {why}": n for why, n in collector.skipped[name].items()})
    needs = f"The rules need plain sentences in {grammar.name}, with their final punctuation."
    if grammar is not ENGLISH:
        needs += " Their trees need lemmas and features."
    return (
        f"None of the corpus's {collector.examined:,} sentences gave a pair. Main reasons: "
        f"{count_reasons(reasons, 4)}. {advice or needs}"
    )
