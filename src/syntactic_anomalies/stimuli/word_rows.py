"""A word in each row, as corpora of reading times are kept."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.text import fold
from syntactic_anomalies.stimuli.columns import NONE, is_off, number_column
from syntactic_anomalies.stimuli.designs import Design, check_design, rows_of_texts
from syntactic_anomalies.stimuli.regions import region_column, region_numbers
from syntactic_anomalies.stimuli.rows import Rows, spelt_out, whole_number
from syntactic_anomalies.stimuli.text_columns import ENDS_SENTENCE
from syntactic_anomalies.stimuli.texts import (
    Part,
    Texts,
    remark_on_loose_marks,
    remark_on_placeholders,
)

_READER = re.compile(r"(?:participant|subject|subj|worker|reader|pp)(?:id|number|nr|no|name)?")
_PART_OF_A_TEXT = re.compile("sent|line|page|para|screen")


def stand_alone(rows: Rows, design: Design, header: str) -> bool:
    """Whether each word is a whole text, such as a target after its context."""
    roles = design.roles
    if is_off(roles.layout.item) or len(rows) == 1:
        return True
    keys = rows.keys(roles.keys)
    if roles.context:
        are_targets = len(set(rows.keys([*roles.keys, roles.context]))) == len(rows)
        is_numbered = number_column(rows) is not None
        if are_targets or not (roles.item or is_numbered):
            return True
        if not is_numbered:
            raise InputError(
                f"{rows.origin} has several words for one item and context. If each follows the "
                f"context alone, pass --item {NONE}. If they form a text, number them in a column "
                "called word_number."
            )
    are_single = len(set(keys)) == len(rows)
    if not roles.item or (are_single and roles.layout.item is None and not roles.is_design):
        raise InputError(
            f"{rows.origin} has a word in each row, and each would be scored alone. Pass --item "
            f"COLUMN with the column that says which text a word belongs to, or --item {NONE} for "
            f"words that stand alone. Its columns: {rows.table.listing()}."
        )
    if are_single and not roles.text:
        raise InputError(
            f"{rows.origin} has just one word in {header!r} for each item. To score those words "
            f"alone, pass {spelt_out('--column', [header])}. Otherwise name the text with "
            "--column, or what comes before the word with --context."
        )
    return are_single


def word_rows(rows: Rows, design: Design, header: str) -> Texts:
    keys, words = design.roles.keys, rows.texts(header)
    groups = rows_of_texts(rows, design)
    if "" in words:
        raise InputError(
            f"{rows.place(words.index(''))}: the word is empty, so the rest of its text would be "
            "read without it. Write the word, or delete the row. pandas takes the words NA, null "
            "and None for empty cells unless it reads with keep_default_na=False."
        )
    remark_on_placeholders(rows, words)
    _refuse_several_readers(rows, keys, groups)
    if numbered := number_column(rows):
        _sort_by_number(rows, keys, groups, numbered)
    else:
        _check_order(rows, groups, words)
        _refuse_several_texts(rows, keys, groups, header)
    check_design(rows, design, list(map(min, groups)))
    column = region_column(rows)
    numbers, regions = region_numbers(rows, column, groups) if column else ([None] * len(rows), {})
    texts = [[Part(words[row], row, numbers[row], True) for row in group] for group in groups]
    remark_on_loose_marks(rows, texts)
    return Texts(texts, regions)


def _refuse_several_readers(rows: Rows, keys: list[str], groups: Sequence[list[int]]) -> None:
    for header, cells in rows.columns.items():
        if _READER.fullmatch(fold(header)):
            for row in (row for group in groups for row in group if cells[row] != cells[group[0]]):
                raise InputError(
                    f"{rows.place(row)}: its text has rows for more than one {header!r}, which "
                    "would be joined into one long text. Keep one row for each word, or pass "
                    f"{spelt_out('--item', [*keys, header])} to score each one's copy."
                )


def _sort_by_number(rows: Rows, keys: list[str], groups: Sequence[list[int]], header: str) -> None:
    otherwise = f"If {header!r} does not count the words of a text, give it another name."
    numbers = []
    for row, cell in enumerate(rows.texts(header)):
        if (number := whole_number(cell)) is None:
            raise InputError(
                f"{rows.place(row)}: {header!r} holds {cell!r:.40}, and not the word's number. "
                f"{otherwise}"
            )
        numbers.append(number)
    # Some corpora count on from one text to the next.
    counts_on = len(groups) > 1 and len(set(numbers)) == len(numbers)
    lowest = min(1, *numbers)
    for group in groups:
        group.sort(key=numbers.__getitem__)
        for before, row in pairwise(group):
            if numbers[row] == numbers[before]:
                raise InputError(
                    f"{rows.place(row)} has the {header!r} {numbers[row]}, as row "
                    f"{rows.records[before]} of the same text does. Keep one row for each word, "
                    "or add the column that tells them apart, such as the participant or the "
                    f"sentence: {spelt_out('--item', keys)} --item COLUMN. {otherwise}"
                )
        first = numbers[group[0]] if counts_on else lowest
        for expected, row in enumerate(group, first):
            if numbers[row] != expected:
                raise InputError(
                    f"{rows.place(row)} has the {header!r} {numbers[row]}, and its text has no "
                    f"word {expected}. A model needs every word, so add the missing rows. "
                    f"{otherwise}"
                )


def _check_order(rows: Rows, groups: Sequence[list[int]], words: list[str]) -> None:
    """Without numbers, only the order of the rows says how a text runs."""
    remedy = (
        "If each participant or sentence has its own rows, repeat --item with that column. If it "
        "is one text, number its words in a column called word_number."
    )
    for group in groups:
        for before, row in pairwise(group):
            if row != before + 1:
                raise InputError(
                    f"{rows.place(row)} has the item of row {rows.records[before]}, and other "
                    f"items stand between them. {remedy}"
                )
        own = [words[row] for row in group]
        text = "".join(f"{word}\n" for word in own)
        is_repeated = (text + text).find(text, 1) < len(text)
        if is_repeated or all(len(list(run)) > 1 for _, run in groupby(own)):
            raise InputError(
                f"{rows.place(group[0])}: the text that starts here has all its words more than "
                f"once. {remedy}"
            )


def _refuse_several_texts(
    rows: Rows, keys: list[str], groups: Sequence[list[int]], header: str
) -> None:
    """A column that changes only where a sentence starts may be a factor that was not named."""
    words, others = rows.texts(header), set(rows.columns) - {header, region_column(rows)}
    for other, cells in rows.columns.items():
        if other not in others or _PART_OF_A_TEXT.match(fold(other)):
            continue
        changes = [
            (row, ENDS_SENTENCE.search(words[before]) or words[row] == words[group[0]])
            for group in groups
            for before, row in pairwise(group)
            if cells[row] != cells[before]
        ]
        if changes and all(starts for _, starts in changes):
            raise InputError(
                f"{rows.place(changes[0][0])}: {other!r} changes where a new sentence starts, and "
                f"the two would be read as one text. If they are not, name {other!r} with a "
                f"further --condition or --item, beside {rows.table.listing(keys)}. If they are, "
                "number the text's words in a column called word_number."
            )
