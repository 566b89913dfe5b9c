"""Finding the column that marks sentences as normal or perturbed, and what its values mean.

A meaning comes from the column's name, from its words or from the user. It is never assumed.
"""

import re
import shlex
import unicodedata
from collections.abc import Collection, Sequence
from typing import NamedTuple

from syntactic_anomalies.anomalies.words import word_set
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.text import fold, is_missing

Meaning = dict[str, int | None]
"""For each value of a column: 0 for normal, 1 for perturbed, or None for no label."""

YES_OR_NO = {"1": 1, "true": 1, "yes": 1, "y": 1, "0": 0, "false": 0, "no": 0, "n": 0}
GOOD_OR_BAD = dict.fromkeys(["good", "correct", "right", "ok", "fine"], 1)
GOOD_OR_BAD |= dict.fromkeys(["bad", "incorrect", "wrong", "error", "broken"], 0)
LABEL_NAMES = ("label", "labels", "class")
_OF_LABELS = (*LABEL_NAMES, "verdict", "judgment", "judgement", "condition")

_NORMAL = word_set("normal original acceptable grammatical gram wellformed")
_PERTURBED = word_set("perturbed anomalous inverted unacceptable ungrammatical ungram illformed")
_WORDS: Meaning = {word: int(word in _PERTURBED) for word in _NORMAL | _PERTURBED}
_SENTEVAL: Meaning = {"o": 0, "i": 1, "c": 1}
_ONE_IS_NORMAL = ("acceptable", "acceptability", "grammatical", "grammaticality", "normal")
_ONE_IS_PERTURBED = ("perturbed", "anomalous", "unacceptable", "ungrammatical")
# A linguist's marks. A sentence that is only doubtful is neither normal nor perturbed.
_STARRED, _DOUBTFUL = re.compile(r"[?#%(]*[*✗✘]{1,2}[?#%)]*"), re.compile(r"[?#%]+")
LIKING = re.compile(r"stars?\b|rating|fav|review", re.I)
"""The name of a column in which a star is praise."""
_UNMARKED = ("", "ok", "✓", "✔")
_UNLABELLED = ("", "-", "-1", "na", "n/a", "nan")
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d*)?(?:e[-+]?\d+)?")
MOST_LABELS = 12


class NormalLabel(NamedTuple):
    """What `--normal` says: the column, and its values that mean normal."""

    column: str | None
    """None for `all`, which says that an unclear column is about something else."""
    values: frozenset[str] = frozenset()
    may_be_absent: bool = False
    """Whether the option may be meant for another source."""

    @classmethod
    def parse(cls, text: str | None) -> "NormalLabel | None":
        if text is None:
            return None
        if text == "all":
            return cls(None)
        column, _, values = str(text).rpartition("=")
        if not column:
            raise InputError(f"--normal takes COLUMN=VALUE, as in label=1, or all, not {text!r}.")
        return cls(column, frozenset(map(word_of, values.split(","))))


class LabelColumn(NamedTuple):
    header: str
    meaning: Meaning

    def labels(self, table: Table) -> list[int | None]:
        cells = table.values(self.header) if self.header in table.columns else [None] * len(table)
        words = list(map(word_of, cells))
        for row, word in enumerate(words, table.first_row):
            if word not in self.meaning:
                raise InputError(
                    f"{table.origin}, row {row}: unknown label {word[:40]!r} in {self.header!r}. "
                    f"{say_which_are_normal(self.header)}"
                )
        return [self.meaning[word] for word in words]


def word_of(cell: object) -> str:
    """One spelling for 1, 1.0 and "1", and for a name in any case."""
    text = "" if is_missing(cell) else str(cell).strip().lower()
    text = unicodedata.normalize("NFKC", text)
    return f"{float(text):.15g}" if _NUMBER.fullmatch(text) else text[:1] + fold(text[1:])


def labels_among(cells: Sequence[object]) -> set[str]:
    """The distinct values that stand for a label."""
    spellings = {str(cell) for cell in cells if cell is not None}
    return set(map(word_of, spellings)) - set(_UNLABELLED)


def say_which_are_normal(header: str, values: Collection[str] = ()) -> str:
    """Each of two values is offered, so that the advice is no guess either."""
    ordered = sorted(
        values, key=lambda w: (not (YES_OR_NO | GOOD_OR_BAD).get(w), w not in _NORMAL, w)
    )
    if len(ordered) != 2 or max(map(len, ordered)) > 20:
        option = shlex.quote(f"{header}=VALUE")
        return f"Name the values that mark a normal sentence: pass --normal {option}."
    first, second = (shlex.quote(f"{header}={word}") for word in ordered)
    return (
        f"If {ordered[0]} marks the normal sentences, pass --normal {first}, and if {ordered[1]} "
        f"does, --normal {second}."
    )


def label_column(table: Table, normal: NormalLabel | None = None) -> LabelColumn | None:
    """The column whose meaning is certain, if there is one."""
    prose = table.prose_columns()
    headers = [header for header in table.columns if header not in prose]
    if normal and not normal.column:  # Then only a name can show a column to be a label.
        headers = [header for header in headers if is_named_as_label(table, header)]
    found = (_self_evident(table, header) for header in headers)
    # CoLA has both a column of acceptability and the author's marks, which can differ from it.
    own = min(
        filter(None, found),
        key=lambda each: (each.meaning.get("") == 0, 1 not in each.labels(table)),
        default=None,
    )
    header = table.find(normal.column) if normal and normal.column else None
    if normal and normal.column and not (header or own) and table.may_gain_columns:
        return LabelColumn(normal.column, {"": None})  # Later records may have that key.
    if not (normal and header):
        return own
    if own and own.header == header and not normal.values <= own.meaning.keys():
        return own  # The option is for another source, whose labels are bare numbers.
    words = set(map(word_of, table.values(header)))
    missing = _missing_among(words)
    meaning: Meaning = {word: None if word in missing else 1 for word in words}
    answers = {YES_OR_NO[value] for value in normal.values & YES_OR_NO.keys()}
    meaning |= {word: 0 for word, answer in YES_OR_NO.items() if answer in answers}
    return LabelColumn(header, meaning | dict.fromkeys(normal.values, 0))


def _self_evident(table: Table, header: str) -> LabelColumn | None:
    if len(labels_among(table.first_cells(header))) > MOST_LABELS:
        return None
    cells = table.values(header)
    words = labels_among([*cells, *table.class_names.get(header, ())])
    meaning: Meaning = dict.fromkeys(_UNLABELLED) | _WORDS
    if (one := one_means(table, header)) is not None:
        answers = YES_OR_NO | (GOOD_OR_BAD if one == 0 else {})
        meaning |= {word: one if is_yes else 1 - one for word, is_yes in answers.items()}
    elif any(fold(name) in LABEL_NAMES for name in table.names_of(header)):
        if words <= _SENTEVAL.keys() and ("o" in words or table.find("partition")):
            meaning |= _SENTEVAL
    elif words <= {"normal", "original"}:
        return None  # Other columns have these words too.
    if words and words <= meaning.keys():
        return LabelColumn(header, meaning)
    marks: Meaning = {word: 1 for word in words if _STARRED.fullmatch(word)}
    if marks and not LIKING.search(header):
        marks |= {word: None for word in words if _DOUBTFUL.fullmatch(word)}
        marks = dict.fromkeys(_UNLABELLED) | marks | dict.fromkeys(_UNMARKED, 0)
        return LabelColumn(header, marks) if words <= marks.keys() else None
    return None


def is_named_as_label(table: Table, header: str) -> bool:
    return one_means(table, header) is not None or fold(header) in _OF_LABELS


def _missing_among(words: set[str]) -> set[str]:
    """The values that stand for no label, in a column whose normal values the user has named."""
    labels = words - set(_UNLABELLED)
    if len(answers := labels & YES_OR_NO.keys()) > 1:  # Beside 0 and 1, "unsure" is neither.
        return {word for word in words - answers if word in _UNLABELLED or not word.isdigit()}
    # Beside only 1 or +, these are the other label.
    return set(_UNLABELLED) - ({"-1", "-"} if labels in ({"1"}, {"+"}) else set())


def one_means(table: Table, header: str) -> int | None:
    """The label that a 1 or a yes stands for in this column, if one of its names says so."""
    meaning = dict.fromkeys(_ONE_IS_NORMAL, 0) | dict.fromkeys(_ONE_IS_PERTURBED, 1)
    names = (re.sub(r"^is|label$", "", fold(name)) for name in table.names_of(header))
    return next((meaning[name] for name in names if name in meaning), None)


def has_labels(table: Table, normal: NormalLabel | None) -> bool:
    """Whether some row has a label, whatever it means."""
    column = label_column(table, normal)
    header = column.header if column else table.find(*LABEL_NAMES)
    return bool(header and labels_among(table.values(header)))


def is_senteval(table: Table) -> bool:
    column = label_column(table)
    return column is not None and "o" in column.meaning


def read_labels(
    table: Table, name: str, normal: NormalLabel | None = None, *, remedy: str = ""
) -> list[int | None]:
    """0 for normal, 1 for perturbed, and None for a row without a label.

    `remedy` replaces the advice to pass --normal, for data that no option reaches.
    """
    column = label_column(table, normal)
    # A column that only its values show to be a label does not stand in for the one called so.
    if column and (
        normal or is_named_as_label(table, column.header) or not table.find(*LABEL_NAMES)
    ):
        return column.labels(table)
    if normal and normal.column:
        table.require(normal.column)
    named = next((h for h in table.columns if one_means(table, h) is not None), None)
    header = named or table.require(*LABEL_NAMES, otherwise=say_which_are_normal("COLUMN"))
    words = labels_among(table.values(header))
    if not words or (name.lower() == "cola" and words <= {"0", "1"}):
        return LabelColumn(header, dict.fromkeys(_UNLABELLED) | {"1": 0, "0": 1}).labels(table)
    raise InputError(
        f"{table.origin} has the labels {', '.join(sorted(words)[:6])[:200]} in {header!r}, and "
        "corpora differ in which of them marks the broken sentences. "
        + (remedy or say_which_are_normal(header, words))
    )
