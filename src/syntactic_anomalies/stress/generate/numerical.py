"""The numerical test: three rows, one for each label, from a sentence of a word problem."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from syntactic_anomalies.anomalies import Skip, check_text
from syntactic_anomalies.anomalies.words import plain, straighten, word_set
from syntactic_anomalies.core import progress
from syntactic_anomalies.core.hashing import seeded_rng
from syntactic_anomalies.corpus import Table, identity, split_sentences
from syntactic_anomalies.stress.corpora import Columns, split_name
from syntactic_anomalies.stress.generate.assertion import check_statement, check_wording
from syntactic_anomalies.stress.generate.claims import draw_pairs, label_of
from syntactic_anomalies.stress.generate.quantities import find_quantities
from syntactic_anomalies.stress.layout import NliRow, group_of

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_NAMES = word_set("PERSON GPE LOC FAC ORG")
_NUMERIC_ANSWER = re.compile(r"(?:[$£€₹]|Rs?\.?)? ?-?\d[\d,]*(?:\.\d+)? ?[%A-Za-z/. ]{0,15}")
_LONGEST_RATIONALE = 3


def numerical_rows(
    tables: Sequence[Table], columns: Columns, parser: Language, seed: int, skipped: Counter[str]
) -> Iterator[list[NliRow]]:
    """The rows of each usable sentence. `parser` must find entities."""
    seen = set()
    with progress.step("Reading word problems", sum(map(len, tables))) as advance:
        for source_id, problem, is_complex in _problems(tables, columns):
            advance(1)
            if is_complex:
                skipped["problem with a long rationale, or an answer that is no number"] += 1
                continue
            for sentence in split_sentences(problem):
                if identity(sentence) in seen:
                    continue
                seen.add(identity(sentence))
                pairs = numerical_pairs(sentence, parser, seed)
                if isinstance(pairs, Skip):
                    skipped[pairs.reason] += 1
                else:
                    yield [NliRow(*pair, source_id, group_of(problem)) for pair in pairs]


def numerical_pairs(
    sentence: str, parser: Language, seed: int
) -> list[tuple[str, str, int]] | Skip:
    """A premise, hypothesis and label for each of the three labels, or why there are none."""
    if skip := check_wording(sentence) or check_text(sentence):
        return skip
    doc = parser(straighten(sentence))
    if skip := check_statement(doc):
        return skip
    if not _names_someone(doc):
        return Skip("names no person, place or organisation")
    rng = seeded_rng(seed, "numerical", sentence)
    quantities = find_quantities(doc, sentence)
    for quantity in rng.sample(quantities, len(quantities)):
        if pairs := draw_pairs(quantity.value, quantity.other_values(), quantity.ceiling, rng):
            return [
                (
                    quantity.stating(one),
                    quantity.stating(other),
                    label_of(one, other, quantity.ceiling),
                )
                for one, other in pairs
            ]
    return Skip("no quantity that can take a bound")


def _names_someone(doc: Doc) -> bool:
    # The recogniser takes the rupee sign for a name, and misses names that the tagger finds.
    return any(
        (token.ent_type_ in _NAMES or (token.pos_ == "PROPN" and token.dep_ in ("nsubj", "poss")))
        and token.text[0].isupper()
        and not plain(token).startswith("rs")
        for token in doc
    )


def _problems(tables: Sequence[Table], columns: Columns) -> Iterator[tuple[str, str, bool]]:
    for table in tables:
        if table.plain or len(table.columns) == 1:
            header = table.text_columns()[0]
        else:
            header = columns.require(table, "problem")
        flags = _complex_problems(table)
        for index, problem in enumerate(table.texts(header)):
            yield f"{split_name(table)}:{index + 1}", problem, flags[index]


def _complex_problems(table: Table) -> list[bool]:
    """The paper's filter, for tables with AQuA-RAT's columns."""
    flags = [False] * len(table)
    if rationale := table.find("rationale"):
        flags = [len(split_sentences(text)) > _LONGEST_RATIONALE for text in table.texts(rationale)]
    options, correct = table.find("options"), table.find("correct")
    if options and correct:
        cells = zip(flags, table.values(options), table.texts(correct), strict=True)
        flags = [flag or not _answer_is_number(choices, letter) for flag, choices, letter in cells]
    return flags


def _answer_is_number(options: Any, letter: str) -> bool:
    """`options` is a list like ["A)12", "B)15"], or such a list as a CSV file holds it."""
    listed = (
        options
        if isinstance(options, list)
        else re.split(r"""['"],? ['"]|\[['"]|['"]\]""", str(options))
    )
    answers = [str(o).partition(")")[2].strip() for o in listed if str(o).startswith(f"{letter})")]
    return bool(answers and _NUMERIC_ANSWER.fullmatch(answers[0]))
