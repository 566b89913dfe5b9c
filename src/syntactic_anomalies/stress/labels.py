"""Turning the labels of a file or a model into ours, by name and never by guessing."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus import Table
from syntactic_anomalies.scoring.nli import (
    ALL_LABELS,
    CONTRADICTION,
    ENTAILMENT,
    LABELS,
    NEUTRAL,
    NOT_ENTAILMENT,
    label_id,
    possible_answers,
)

LabelNames = str | Sequence[str] | Mapping[Any, str] | None
"""Names in the order of their ids, or a mapping. As text: `a,b,c` or `1=a,2=b,3=c`."""
Naming = dict[str, int]

INVALID = len(ALL_LABELS)
"""Stands for an answer that names no label. It is always wrong."""
ANSWER_NAMES = (*ALL_LABELS, "invalid")

_DECORATION = " \t\r\n.,;:!*_`'\"‘’“”()[]"
_NO_LABEL = ("", "-", "-1", "nan")
_NUMBERED = re.compile(r"(?:label[ _-]?)?(-?\d{1,9})(?:[.,]0+)?")


def spelling(cell: Any) -> str:
    """One spelling for 1, 1.0, "1" and LABEL_1, and for a name in any case."""
    text = "" if cell is None else str(cell).strip().casefold()
    number = _NUMBERED.fullmatch(text)
    return str(int(number[1])) if number else text


def answer_label(answer: Any, naming: Naming) -> int:
    """A generated answer may come with a full stop, quotes or Markdown's emphasis."""
    for text in (spelling(answer), spelling(spelling(answer).strip(_DECORATION))):
        if (label := naming.get(text, label_id(text))) is not None:
            return label
    return INVALID


def parse_naming(names: LabelNames, option: str) -> Naming:
    if names is None:
        return {}
    if isinstance(names, Mapping):
        entries = list(names.items())
    else:
        parts = names.split(",") if isinstance(names, str) else list(names)
        keyed = all("=" in part for part in parts)
        entries = [(p.partition("=")[::2] if keyed else (n, p)) for n, p in enumerate(parts)]
    naming = {}
    for key, name in entries:
        label = label_id(name)
        if label is None or spelling(key) in naming:
            raise InputError(
                f"{option} cannot use {f'{key}={name}'!r}. List the labels in the order of their "
                "ids (contradiction,entailment,neutral), or give every value its label once "
                f"(1=entailment,2=neutral,3=contradiction). The labels: {', '.join(ALL_LABELS)}."
            )
        naming[spelling(key)] = label
    return naming


def naming_text(naming: Naming) -> str | None:
    """The naming in the form that the option takes."""
    return ",".join(f"{key}={ALL_LABELS[label]}" for key, label in naming.items()) or None


def read_labels(
    table: Table, header: str, naming: Naming, *, option: str, are_answers: bool = False
) -> list[int | None]:
    """Ids for one column of a file, with None where a cell has no label."""
    place = f"{table.origin}, column {header!r}"
    spellings = [spelling(cell) for cell in table.values(header)]
    known: dict[str, int | None] = {
        text: naming.get(text, label_id(text))
        for text in dict.fromkeys(spellings)
        if text in naming or text not in _NO_LABEL
    }
    for text in known if are_answers else ():
        if (label := answer_label(text, naming)) != INVALID or text == ANSWER_NAMES[INVALID]:
            known[text] = label
    if not (naming or are_answers) and _is_numbered_as_multinli(table, spellings):
        known |= {str(label): label for label in range(len(LABELS))}
    if unknown := [text for text, label in known.items() if label is None]:
        is_alone = unknown == spellings[:1] and spellings.count(unknown[0]) == 1 < len(spellings)
        advice = "If that row names the columns too, pass --header-rows 2. " if is_alone else ""
        first = 0 if "0" in known else 1
        example = ",".join(f"{number}={name}" for number, name in enumerate(LABELS, first))
        raise InputError(
            f"{place}, row {spellings.index(unknown[0]) + 1}: cannot tell which label "
            f"{unknown[0][:40]!r} is. The column holds {', '.join(sorted(known)[:8])[:200]}. "
            f"{advice}Say what each value means, as in {option} {example}."
        )
    return [known.get(text) for text in spellings]


def _is_numbered_as_multinli(table: Table, spellings: Sequence[str]) -> bool:
    """Its copy on the Hub numbers the labels in our order, and is known by its `pairID`.

    That ends in the initial of the label that the writer was asked for, which is the gold one in
    nine rows of ten. So the ids also show if a copy was numbered anew.
    """
    header = table.find("pairID")
    if header is None:
        return False
    numbers = {name[0]: str(number) for number, name in enumerate(LABELS)}
    rows = zip((numbers.get(text[-1:]) for text in table.texts(header)), spellings, strict=True)
    agree = [asked == gold for asked, gold in rows if asked and gold.isdigit()]
    return sum(agree) > 0.7 * len(agree) if agree else table.find("promptID") is not None


def read_gold(table: Table, header: str, naming: Naming, *, option: str) -> list[int | None]:
    labels = read_labels(table, header, naming, option=option)
    if NOT_ENTAILMENT in labels:
        raise InputError(
            f"{table.origin}, column {header!r}, row {labels.index(NOT_ENTAILMENT) + 1}: "
            "not_entailment could be neutral or contradiction. Gold labels must be "
            f"{', '.join(LABELS)}; only a model may be two-way."
        )
    return labels


def output_labels(naming: Naming, width: int, model: str) -> list[int]:
    """The label of each of a model's scores, in order."""
    naming = with_two_way_rest(naming)
    labels = [naming.get(str(index), -1) for index in range(width)]
    if len(naming) == width and tuple(sorted(labels)) == possible_answers(width == 2):
        return labels
    raise InputError(
        f"{model} gives {width} scores a pair, and --labels must name each once, in order, as in "
        "--labels contradiction,entailment,neutral or --labels entailment,not_entailment."
    )


def with_two_way_rest(naming: Naming) -> Naming:
    """If a model has two labels, the one that is not entailment means not_entailment."""
    if naming.keys() == {"0", "1"} and list(naming.values()).count(ENTAILMENT) == 1:
        return {
            key: ENTAILMENT if label == ENTAILMENT else NOT_ENTAILMENT
            for key, label in naming.items()
        }
    return naming


def is_two_way(answers: Iterable[int], model: str) -> bool:
    found = set(answers)
    if NOT_ENTAILMENT in found and found & {NEUTRAL, CONTRADICTION}:
        raise InputError(
            f"{model} mixes not_entailment with neutral or contradiction. A model is either "
            "two-way or three-way."
        )
    return NOT_ENTAILMENT in found
