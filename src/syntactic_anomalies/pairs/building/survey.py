"""A first look at a corpus's trees, for its word forms, its agreement and its word order."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from syntactic_anomalies.anomalies import Skip
from syntactic_anomalies.anomalies.ud.agreement import Agreement
from syntactic_anomalies.anomalies.ud.grammar import UDGrammar, as_doc
from syntactic_anomalies.anomalies.ud.trees import ORDERS, orders
from syntactic_anomalies.anomalies.ud.unimorph import Paradigms, UniMorphFiles
from syntactic_anomalies.core import progress
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.core.workers import in_workers
from syntactic_anomalies.corpus.trees import Sentence, Tree
from syntactic_anomalies.pairs.building.language_options import flips_number
from syntactic_anomalies.pairs.building.outcomes import CHUNK, Rules

SURVEYED = 80 * CHUNK
"""Whole chunks, so that editing finds their parses in the cache. The rows depend on it."""


def survey(
    sentences: Sequence[Sentence], rules: Rules, unimorph: UniMorphFiles | None, num_proc: int = 1
) -> dict[str, Any]:
    """Teach the grammar what the first sentences show, and return entries for the manifest."""
    grammar, sample = rules.grammar, sentences[:SURVEYED]
    assert isinstance(grammar, UDGrammar)
    grammar.follow_conventions_of(sample)
    chunks = [sample[start : start + CHUNK] for start in range(0, len(sample), CHUNK)]
    in_parallel = num_proc > 1 and rules.parser is not None
    # A thread pickles what the workers get, so it must not hold the forms that are growing here.
    parser_only = replace(rules, anomalies=(), grammar=UDGrammar(grammar.language))
    fill_cache = partial(_cache_parses, parser_only)
    ready = in_workers(fill_cache, chunks, num_proc) if in_parallel else chunks
    counts: Counter[tuple[str, bool]] = Counter()
    flips = flips_number(rules)
    with progress.step("Collecting word forms", len(sample)) as advance:
        for chunk in ready:
            # A tree that fails the filter still shows forms, and costs no parse.
            docs = [as_doc(tree) for tree in chunk if isinstance(tree, Tree)]
            texts = [text for text in chunk if isinstance(text, str)]
            for doc in [*docs, *(doc for doc in rules.parsed(texts) if not isinstance(doc, Skip))]:
                if flips:
                    grammar.agreement.add(doc)
                if "agree_subject" in rules.names:
                    grammar.noun_phrases.add(doc)
                counts.update(orders(doc))
            advance(len(chunk))
    table = Paradigms() if unimorph is None else _rows_for_corpus(unimorph, grammar.agreement)
    grammar.agreement.conclude(table)
    grammar.noun_phrases.conclude(table)
    return {
        "language": grammar.code,
        "language_is_checked": grammar.is_declared,
        **(grammar.agreement.counts() if flips else {}),
        "not_offered": grammar.refused,
        "surveyed": len(sample),
        "word_order": {k: {"before": counts[k, True], "after": counts[k, False]} for k in ORDERS},
    }


def _rows_for_corpus(unimorph: UniMorphFiles, agreement: Agreement) -> Paradigms:
    words = defaultdict(set)
    for lemma, form in chain(agreement.verbs.spellings(), agreement.nouns.spellings()):
        words[lemma].add(form)
    if not (table := unimorph.read(words)):
        remark(
            "--unimorph has no form of the corpus's finite verbs and subjects, so it added nothing."
        )
    return table


def _cache_parses(rules: Rules, chunk: Sequence[Sentence]) -> Sequence[Sentence]:
    rules.parsed([text for text in chunk if isinstance(text, str)])
    return chunk
