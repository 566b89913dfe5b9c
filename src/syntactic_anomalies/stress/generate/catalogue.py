"""Every stress test. One that edits a corpus's rows is a function and a line in `TESTS`."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from syntactic_anomalies.anomalies import Skip
from syntactic_anomalies.stress.generate import typos
from syntactic_anomalies.stress.generate.distraction import append_tautology
from syntactic_anomalies.stress.layout import ANTONYM, NUMERICAL, ORIGINAL, NliRow

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token


@dataclass(frozen=True)
class Context:
    """What an edit may use besides its row."""

    rng: random.Random
    """Seeded by the test and the row's text."""
    tautology: str
    parse: Callable[[str], Doc]


Edit = Callable[[NliRow, Context], NliRow | Skip]


@dataclass(frozen=True)
class StressTest:
    description: str
    edit: Edit | None = None
    """Changes one row and keeps its label, so the test pairs with `original`."""


def _distract_in_hypothesis(row: NliRow, context: Context) -> NliRow:
    return row._replace(hypothesis=append_tautology(row.hypothesis, context.tautology))


def _lengthen_premise(row: NliRow, context: Context) -> NliRow:
    return row._replace(premise=append_tautology(row.premise, context.tautology, times=5))


def _misspelling(words: Callable[[Doc], Sequence[Token]], *slips: typos.Slip) -> Edit:
    def edit(row: NliRow, context: Context) -> NliRow | Skip:
        text = typos.misspell(words(context.parse(row.hypothesis)), slips, context.rng)
        return text if isinstance(text, Skip) else row._replace(hypothesis=text)

    return edit


TESTS: Mapping[str, StressTest] = {
    ORIGINAL: StressTest("The corpus's labelled rows, unchanged."),
    ANTONYM: StressTest(
        "A sentence, and the same with a noun or adjective replaced by its antonym. "
        "Always a contradiction."
    ),
    NUMERICAL: StressTest(
        "A sentence of a word problem, and the same with one quantity changed or bounded. "
        "The three labels are equally frequent."
    ),
    "word_overlap": StressTest("A tautology is joined to the hypothesis.", _distract_in_hypothesis),
    "negation": StressTest(
        "A negated tautology is joined to the hypothesis.", _distract_in_hypothesis
    ),
    "length_mismatch": StressTest(
        "A tautology is joined to the premise five times.", _lengthen_premise
    ),
    "spelling_swap": StressTest(
        "Two adjacent letters of one hypothesis word change places.",
        _misspelling(typos.any_words, typos.swaps),
    ),
    "spelling_keyboard": StressTest(
        "One letter of the hypothesis becomes its neighbour in a QWERTY row.",
        _misspelling(typos.any_words, typos.neighbour_keys),
    ),
    "spelling_content_word": StressTest(
        "Either slip, in a noun, name, main verb, adjective, adverb or numeral.",
        _misspelling(typos.content_words, typos.swaps, typos.neighbour_keys),
    ),
    "spelling_function_word": StressTest(
        "Either slip, in an article, pronoun, preposition, conjunction, auxiliary or particle.",
        _misspelling(typos.function_words, typos.swaps, typos.neighbour_keys),
    ),
}


def is_paired(test: str) -> bool:
    return test in TESTS and TESTS[test].edit is not None


def in_order(tests: Sequence[str]) -> list[str]:
    """Our tests as listed, then any others as they came."""
    return [*(test for test in TESTS if test in tests), *(t for t in tests if t not in TESTS)]
