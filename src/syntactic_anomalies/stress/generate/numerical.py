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
from syntactic_anomalies.corpus.text import sentence_id
from syntactic_anomalies.stress.corpora import Columns, split_name
from syntactic_anomalies.stress.generate.assertion import check_statement, check_wording
from syntactic_anomalies.stress.generate.quantities import draw_pairs, find_quantities, label_of
from syntactic_anomalies.stress.layout import NliRow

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
        for source_id, problem, fault in _problems(tables, columns):
            advance(1)
            if fault:
                skipped[fault] += 1
                continue
            for sentence in split_sentences(problem):
                if identity(sentence) in seen:
                    continue
                seen.add(identity(sentence))
                pairs = numerical_pairs(sentence, parser, seed)
                if isinstance(pairs, Skip):
                    skipped[pairs.reason] += 1
                else:
                    yield [NliRow(*pair, source_id, sentence_id(problem)) for pair in pairs]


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


def _problems(tables: Sequence[Table], columns: Columns) -> Iterator[tuple[str, str, str | None]]:
    for table in tables:
        if table.is_plain_text or len(table.columns) == 1:
            header = table.text_columns()[0]
        else:
            header = columns.require(table, "problem")
        faults = _faults(table)
        for index, problem in enumerate(table.texts(header)):
            yield f"{split_name(table)}:{index + 1}", problem, faults[index]


def _faults(table: Table) -> list[str | None]:
    """The paper's filter, for tables with AQuA-RAT's columns: why each problem is left out."""
    faults: list[str | None] = [None] * len(table)
    options, correct = table.find("options"), table.find("correct")
    if options and correct:
        faults = list(map(_answer_fault, table.values(options), table.texts(correct)))
    if rationale := table.find("rationale"):
        for row, text in enumerate(table.texts(rationale)):
            if len(split_sentences(text)) > _LONGEST_RATIONALE:
                faults[row] = "problem with a long rationale"
    return faults


def _answer_fault(options: Any, letter: str) -> str | None:
    """`options` is a list like ["A)12", "B ) 15"], or such a list as a CSV file holds it."""
    listed = (
        options
        if isinstance(options, list)
        else re.split(r"""['"],?\s*['"]|\[['"]|['"]\]""", str(options))
    )
    lettered = re.compile(rf"\W*{re.escape(letter)}\s*[).:]\s*(.*)", re.I | re.S)
    answers = [found[1] for option in listed if (found := lettered.match(str(option)))]
    if not answers:
        return "problem whose correct letter is not among its options"
    # Tokenising puts spaces around the point and the comma of a number.
    answer = re.sub(r"(?<=[\ds]) ([.,]) ?|(?<=^-) ", r"\1", answers[0].strip())
    return None if _NUMERIC_ANSWER.fullmatch(answer) else "problem whose answer is no number"
