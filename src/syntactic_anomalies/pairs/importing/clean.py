"""`--clean`: the user's own unperturbed sentences, for counting false positives."""

from collections.abc import Callable
from dataclasses import asdict
from itertools import compress
from pathlib import Path

import numpy as np

from syntactic_anomalies.anomalies import ENGLISH, Grammar
from syntactic_anomalies.anomalies.ud.grammar import UDGrammar
from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.options import ReadOptions, TreeReadOptions
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.core.safe_text import printable
from syntactic_anomalies.corpus import Table, identity
from syntactic_anomalies.corpus.text import sentence_id
from syntactic_anomalies.corpus.trees import Sentence, text_of
from syntactic_anomalies.pairs.building.candidates import better_spelling
from syntactic_anomalies.pairs.building.collector import MAX_CLEAN_ROWS
from syntactic_anomalies.pairs.building.corpus_checks import (
    SAMPLE_SIZE,
    check_corpus_language,
    lower_case_advice,
)
from syntactic_anomalies.pairs.building.outcomes import Rules, Usable, stream_outcomes
from syntactic_anomalies.pairs.importing.label_columns import NormalLabel
from syntactic_anomalies.pairs.importing.labelled_tables import (
    detokenized,
    read_labelled_tables,
    sentence_column,
)
from syntactic_anomalies.pairs.importing.normal_rows import normal_rows
from syntactic_anomalies.pairs.near_duplicates import has_near_duplicate
from syntactic_anomalies.pairs.pairs import CleanSet


def read_clean(
    source: str,
    column: str | None,
    options: ReadOptions,
    *,
    normal: NormalLabel | None,
    grammar: Grammar,
    find_parser: Callable[[], str],
    trained_on: set[str],
) -> CleanSet:
    """Sentences that pass the filter for all tasks, and have no near-duplicate in `trained_on`.

    `find_parser` is called only if some of them have no tree.
    """
    options = options if grammar is ENGLISH else TreeReadOptions(**asdict(options))
    tables = read_labelled_tables(source, options, normal)
    tables = [table for table in tables if table.name == "test"] or tables
    lower_case = options.lower_case
    raw = [table for table in tables if table.trees is None]
    texts = [text for table in raw for text in _normal_paragraphs(table, column, grammar, normal)]
    sentences: list[Sentence] = [
        *(sentence for text in texts for sentence in grammar.split_sentences(text, lower_case)),
        *(tree for table in tables for tree in table.trees or ()),
    ]
    distinct: dict[str, Sentence] = {}
    for sentence in sentences:
        key = identity(text_of(sentence))
        distinct[key] = better_spelling(sentence, distinct.get(key, sentence), grammar)
    keys = sorted(distinct, key=digest)
    fresh = [distinct[key] for key in compress(keys, ~has_near_duplicate(keys, trained_on))]
    sample = list(map(text_of, fresh[:SAMPLE_SIZE]))
    check_corpus_language(sample, "--clean", grammar, can_choose=False)
    if isinstance(grammar, UDGrammar):
        grammar.follow_conventions_of(fresh)
    rules = Rules((), find_parser() if raw else None, lower_case=lower_case, grammar=grammar)
    outcomes = stream_outcomes(fresh, rules)
    kept: dict[str, Usable] = {}
    filtered = 0
    with progress.step("Parsing the clean corpus", len(fresh)) as advance:
        for text, outcome in zip(map(text_of, fresh), outcomes, strict=True):
            advance(1)
            if not isinstance(outcome, Usable):
                filtered += 1
            elif identity(outcome.content_words) not in trained_on:
                kept[text] = outcome
            if len(kept) == MAX_CLEAN_ROWS:
                break
    summary = (
        f"--clean has {len(distinct):,} distinct sentences. {len(distinct) - len(fresh):,} are in "
        f"the probes' training data or nearly so, {filtered:,} failed the sentence filter, and "
        f"{len(kept):,} were used."
    )
    advice = lower_case_advice(sample, lower_case, grammar)
    if not kept:
        advice = advice or f"It needs whole {grammar.name} sentences that the dataset lacks."
        raise InputError(f"{summary} {advice}")
    remark(f"{summary} {advice}".strip())
    seen, usable = len(distinct) - len(fresh), len(fresh) * len(kept) / (len(kept) + filtered)
    return CleanSet.of(
        printable(Path(source).name).split(".")[0] or "corpus",
        list(kept),
        [outcome.content_words for outcome in kept.values()],
        [outcome.tense for outcome in kept.values()],
        list(map(sentence_id, kept)),
    ).after_leaving_out(seen / (seen + usable))


def _normal_paragraphs(
    table: Table, column: str | None, grammar: Grammar, normal: NormalLabel | None
) -> list[str]:
    """Of a SentEval file, only the test part, as in the paper."""
    text = sentence_column(table, column)
    wanted = np.array(normal_rows(table, text, normal), bool)
    if (header := table.find("partition")) and "te" in (parts := table.texts(header)):
        wanted &= np.array(parts) == "te"
    cells = compress(table.paragraphs(text), wanted)
    return detokenized([paragraph for cell in cells for paragraph in cell], grammar)
