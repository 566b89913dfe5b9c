"""Finding a table's contexts, which must never be left out of a score in silence."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.text import fold, identity
from syntactic_anomalies.corpus.words import word_spans
from syntactic_anomalies.pairs.importing.pair_layouts import PairColumns
from syntactic_anomalies.pairs.importing.table_pair import TablePair

NO_CONTEXT = "none"
"""What --context takes to say that no column is a context."""

_SIDE = "good|bad|(?:un)?acceptable|(?:un)?grammatical|(?:in)?correct"
_CONTEXT = re.compile(
    f"(?:{_SIDE}|left|preceding|previous|prior|shared|discourse|sentence)?"
    rf"(?:context|prefix|preamble|prompt)(?:{_SIDE}|s|sentences?|text|\d|[ab])?"
)
_MISSING = re.compile(r"NA|N/A|n/a|#N/A|nan|NaN|None|null|NULL|\\N|-+")

Headers = tuple[str | None, str | None]


def context_columns(table: Table, given: PairColumns, halves: Sequence[str]) -> Headers:
    """The headers of the contexts of the two halves, whose own headers are `halves`."""
    if given.good_context and given.bad_context:
        if given.good_context == NO_CONTEXT and not table.find(NO_CONTEXT):
            return None, None
        return table.require(given.good_context), table.require(given.bad_context)
    found = likely_contexts(table, halves)
    if not found:
        return None, None
    names = {fold(header): header for header in found}
    good, bad = (names.get("context") or names.get(f"{side}context") for side in ("good", "bad"))
    if good and bad and {good, bad} == set(found) and not _holds_labels(table, good):
        if table.source:
            shown = " and ".join(map(repr, dict.fromkeys((good, bad))))
            remark(
                f"A model reads {shown} before each sentence, and does not score it. If that is no "
                f"context, pass --context {NO_CONTEXT}."
            )
        return good, bad
    options = "--context" if len(found) == 1 else "--context, or --good-context and --bad-context"
    remedy = f"name it with {options}. If not, pass --context {NO_CONTEXT}."
    if not table.source:
        remedy = "call it context, or good_context and bad_context. If not, give it another name."
        if "context" in names and len(found) == 1:
            return good, bad  # In memory, that name is the only way to say so.
    raise InputError(
        f"{table.origin} has {table.listing(found)}, which may hold what comes before the "
        f"sentences. If a model is to read it first, {remedy}"
    )


def likely_contexts(table: Table, halves: Collection[str]) -> list[str]:
    """The columns that are named as contexts, and whose text is not already in the sentences."""
    found = []
    for header in table.columns:
        if header not in halves and _CONTEXT.fullmatch(fold(header)):
            rows = zip(*map(table.first_cells, [header, *halves]), strict=True)
            is_inside = [
                any(_starts_with(str(half), cell) for half in sentences)
                for cell, *sentences in rows
                if isinstance(cell, str) and cell.strip()
            ]
            has_text = any(isinstance(cell, str) and cell.strip() for cell in table.values(header))
            if has_text and sum(is_inside) <= 0.9 * len(is_inside):
                found.append(header)
    return found


def _starts_with(sentence: str, start: str) -> bool:
    return identity(sentence).startswith(identity(start))


def _holds_labels(table: Table, header: str) -> bool:
    """Whether a column repeats single words, such as formal and informal, that name conditions."""
    cells = [cell for cell in table.texts(header) if cell]
    return all(len(word_spans(cell)) == 1 for cell in cells) and len(set(cells)) <= len(cells) / 2


def with_whole_contexts(pairs: Sequence[TablePair], dropped: Counter[str]) -> list[TablePair]:
    """A placeholder is no context. A context on one side alone is a gap, unless that is usual."""
    kept = []
    for pair in pairs:
        good, bad = ("" if _MISSING.fullmatch(text) else text for text in pair.contexts)
        kept.append(pair._replace(contexts=(good, bad)))
    if gaps := sum(not any(pair.contexts) for pair in kept):
        remark(
            f"{gaps:,} of {len(kept):,} pairs have an empty context or a placeholder such as NA, "
            "and are scored without one. Below merged cells, write the context in every row."
        )
    lopsided = sum(pair.contexts.count("") == 1 for pair in kept)
    if lopsided >= sum(all(pair.contexts) for pair in kept):
        return kept
    dropped["only one half has its context"] += lopsided
    return [pair for pair in kept if pair.contexts.count("") != 1]
