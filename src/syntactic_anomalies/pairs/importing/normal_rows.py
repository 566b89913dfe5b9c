"""Which rows of a corpus count as normal text, given that a column may mark broken sentences."""

import re
import shlex
from collections.abc import Collection

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.corpus.text import fold
from syntactic_anomalies.pairs.importing.label_columns import (
    GOOD_OR_BAD,
    LIKING,
    MOST_LABELS,
    YES_OR_NO,
    LabelColumn,
    NormalLabel,
    is_named_as_label,
    label_column,
    labels_among,
    one_means,
    say_which_are_normal,
    word_of,
)

# These match a word of a column's name. Whatever such a column holds, it judges the sentence.
_JUDGING = re.compile(
    r"(un|non)?(acceptab|gramm?ati)\w*|judge?(d|ments?)|natural(ness)?|fluen(t|cy)|(well|ill)?formed\w*"
)
_NOT_JUDGING = re.compile(r"date|time|year|id|url|gender|person|number|case")
# Such a column may judge it, if it has just two values.
_LABELLING = re.compile(
    r"labels?|class|target|gold|tag|(un)?gram|(is|in)?[ck]or+e[ck]t\w*|(has)?err(ors?)?|wrong|mistakes?"
    r"|good|bad|(in)?valid|anomal\w+|broken|violat\w+|verdict|cond(ition)?|status|mark|(is)?ok|y|\d+"
)
_CORRECTING = re.compile(r"edits|correct(ed|ions?)(text|sentence)?|errortypes?")
# Such a column is blank beside a normal sentence.
_MARKING = re.compile(r"(has)?(err(ors?)?|mistakes?)|wrong|incorrect")
_TWO_VALUES = "1 2,c i,i,g u,a u,b g,f t,+,ja nein,ja nee,non oui,no si,no sí,não sim,да нет"
# A value that says this of its row.
_VERDICT = re.compile(
    r"^[*✗✘]{1,2}[?#%]*$|(un|non|not|-)(gram|accept|normal(?!i))|illformed|perturbed|^violat"
    r"|^anomal(?!y.)|erroneous|corrupted"
)
_VERDICT_IF_LABEL = re.compile(r"abnormal|mismatch|[?#%]+|odd|noisy")


class LabelFilter:
    """Tells the normal rows of one source, batch by batch."""

    def __init__(self, normal: NormalLabel | None) -> None:
        self.found_labels = False
        """Whether some row so far was labelled normal or perturbed."""
        self._normal = normal
        self._column: LabelColumn | None = None
        self._origin, self._left_out, self._is_known_by_values = "", 0, False

    def normal_rows(self, table: Table, read: Collection[str]) -> list[bool]:
        """`read` are the headers of the text columns."""
        earlier = self._column
        column = label_column(table, self._normal) or earlier
        if column is None:
            self._check_has_no_labels(table, read)
            return [True] * len(table)
        if not (self._normal or is_named_as_label(table, column.header)):
            self._is_known_by_values = True
            self._check_has_no_labels(table, [*read, column.header])
        is_late = table.first_row > 1 and column.header != (earlier and earlier.header)
        # Until the first star, a column of marks is blank, and those rows are normal.
        if is_late and (earlier or column.meaning.get("") != 0):
            raise self._in_doubt(table, column.header)
        self._column, self._origin, labels = column, table.origin, column.labels(table)
        own = label_column(table, NormalLabel(None)) if self._normal else None
        if own and own.header != column.header:  # The option picks among the normal rows.
            labels = [
                also if label == 0 else label
                for label, also in zip(labels, own.labels(table), strict=True)
            ]
        self.found_labels = self.found_labels or labels.count(None) < len(labels)
        self._left_out += len(labels) - labels.count(0)
        return [label == 0 for label in labels]

    def notes(self) -> list[str]:
        if not (self._left_out and self._column):
            return []
        rows = f"{self._left_out:,} rows of {self._origin}"
        note = f"Left out {rows} that are not labelled normal in {self._column.header!r}."
        if self._is_known_by_values:
            note += " If that column is about something else, pass --normal all."
        return [note]

    def _check_has_no_labels(self, table: Table, read: Collection[str]) -> None:
        # No option makes such a column unrelated, though a stray value may hide its meaning.
        for header in (h for h in table.columns if one_means(table, h) is not None):
            if {"0", "1"} <= labels_among(table.values(header)):
                raise self._in_doubt(table, header)
        if self._normal and not (self._normal.column and self._normal.may_be_absent):
            if self._normal.column and not table.is_plain_text:
                table.require(self._normal.column)
            return
        others = [header for header in table.columns if header not in read]
        if header := next((each for each in others if _corrects(table, each)), ""):
            raise InputError(
                f"{table.origin} has a column {header!r}, so its text may hold errors. Name a "
                "column of corrected text with --column. If the text has none, pass --normal all."
            )
        prose = table.prose_columns()
        others = [header for header in others if header not in prose]
        for header in others:
            if key := _judging_key(table, header):
                raise InputError(
                    f"{table.origin} may mark broken sentences under {key!r} in {header!r}. Make "
                    "that a column of its own. If it is about something else, pass --normal all."
                )
            if _marks_errors(table, header):
                raise InputError(
                    f"{table.origin} may mark broken sentences in the column {header!r}. To keep "
                    f"the rows where it is blank, pass --normal {shlex.quote(f'{header}=')}. If it "
                    "is about something else, pass --normal all."
                )
            if _may_judge(table, header, is_alone=len(others) <= 2):
                advice = " If it is about something else, such as sentiment, pass --normal all."
                raise self._in_doubt(table, header, advice)

    def _in_doubt(self, table: Table, header: str, advice: str = "") -> InputError:
        values = sorted(labels_among(table.values(header)))
        later = f" from row {table.first_row:,} on" if table.first_row > 1 else ""
        return InputError(
            f"{table.origin} may mark broken sentences in the column {header!r}, which{later} "
            f"holds {', '.join(values[:6]):.100}. {say_which_are_normal(header, values)}{advice}"
        )


def normal_rows(table: Table, header: str, normal: NormalLabel | None) -> list[bool]:
    """For a table that is read whole, with its text under `header`."""
    labels = LabelFilter(normal)
    rows = labels.normal_rows(table, [header])
    for note in labels.notes():
        remark(note)
    return rows


def _may_judge(table: Table, header: str, *, is_alone: bool) -> bool:
    """Whether a column could mark broken sentences, by its name and its values.

    Beside nothing but an id, a column of two values `is_alone`, and so is the table's label.
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(table.names_of(header)))
    names = re.findall(r"[^\W_]+", spaced.lower())
    is_judging = any(map(_JUDGING.fullmatch, names)) and not any(map(_NOT_JUDGING.fullmatch, names))
    if not is_judging and len(labels_among(table.first_cells(header))) > MOST_LABELS:
        return False
    if not (words := labels_among(table.values(header))):
        return False
    is_binary = words <= YES_OR_NO.keys()
    if any(map(_LABELLING.fullmatch, names)) and (
        is_binary
        or " ".join(sorted(words)) in _TWO_VALUES.split(",")
        or any(map(_VERDICT_IF_LABEL.fullmatch, words))
        or ("o" in words and not words.isdisjoint("ic"))
    ):
        return True
    has_verdicts = any(GOOD_OR_BAD.get(word) == 0 or _VERDICT.search(word) for word in words)
    has_verdicts = has_verdicts and not LIKING.search(header)
    return is_judging or has_verdicts or (is_alone and is_binary and len(words) == 2)


def _marks_errors(table: Table, header: str) -> bool:
    if not _MARKING.fullmatch(fold(header)):
        return False
    words = set(map(word_of, table.values(header)))
    return "" in words and len(words) > 1 and not words & {"0", "false", "no"}


def _judging_key(table: Table, header: str) -> str | None:
    """In a column of JSON objects, a key such as `grammatical` that judges the sentence."""
    keys = {key: 1 for cell in table.first_cells(header) if isinstance(cell, dict) for key in cell}
    return next((key for key in keys if _JUDGING.fullmatch(fold(key).removeprefix("is"))), None)


def _corrects(table: Table, header: str) -> bool:
    """Whether a column holds corrections of the text, and not just a count."""
    if not _CORRECTING.fullmatch(fold(header)):
        return False
    return any(any(map(str.isalpha, word)) for word in labels_among(table.values(header)))
