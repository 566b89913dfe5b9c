"""The commands that apply saved probes to the user's own text."""

import sys
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.text import Text

from syntactic_anomalies.cli.console import writing_output
from syntactic_anomalies.cli.options import gathered, takes_options
from syntactic_anomalies.core.safe_text import escape_formula, printable, write_csv
from syntactic_anomalies.runs.applying.options import ApplyOptions, ScoreOptions

Row = dict[str, Any]


@takes_options(ScoreOptions)
def score(**given: Any) -> None:
    """Print as CSV how likely each sentence is to be broken, and whether it is flagged.

    It finds what is like the anomalies that the probes were trained on. It is no grammar checker.
    """
    from syntactic_anomalies.runs.applying.score import scored

    _print_csv(scored(gathered(ScoreOptions, given)))


@takes_options(ApplyOptions)
def locate(**given: Any) -> None:
    """Highlight the words that word probes flag. Piped, print CSV.

    It finds what is like the anomalies that the probes were trained on. It is no grammar checker.
    """
    from syntactic_anomalies.runs.applying.locate import located

    batches = located(gathered(ApplyOptions, given))
    if not sys.stdout.isatty():
        _print_csv([_shifted(row) for words in batch for row in words] for batch in batches)
        return
    console = Console(highlight=False, soft_wrap=True)
    for batch in batches:
        with writing_output():
            for words in batch:
                console.print(*_highlighted(words), sep="\n")


def _print_csv(batches: Iterable[Sequence[Row]]) -> None:
    for number, rows in enumerate(batches):
        with writing_output():
            if not number:
                write_csv(sys.stdout, [list(rows[0])])
            write_csv(sys.stdout, (list(map(_cell, row.values())) for row in rows))


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return int(value)
    return round(value, 4) if isinstance(value, float) else value


def _shifted(row: Row) -> Row:
    """A sentence that looks like a formula gains an apostrophe, which moves its words."""
    shift = len(escape_formula(row["sentence"])) - len(row["sentence"])
    return row | {"start": row["start"] + shift, "end": row["end"] + shift}


def _highlighted(words: Sequence[Row]) -> list[Text]:
    """The sentence, and under it its flagged words. Without a threshold, its top word instead."""
    first = words[0]
    place = printable(":".join(str(first[name]) for name in ("file", "record") if name in first))
    sentence, read = Text(printable(first["sentence"])), [w for w in words if w["any"] is not None]
    shown, label = [word for word in read if word["flagged"]], "flagged"
    for word in shown:
        sentence.stylize("bold underline red", word["start"], word["end"])
    if read and read[0]["flagged"] is None:
        shown, label = [max(read, key=lambda word: word["any"])], "highest"
    lines = [Text.assemble((f"{place}  ", "dim"), sentence)]
    if shown:
        lines.append(Text(printable(f"    {label}: {', '.join(map(_described, shown))}")))
    return lines


def _described(word: Row) -> str:
    """With the anomaly whose own probe finds the word likeliest, if one is above a half."""
    from syntactic_anomalies.runs.applying.locate import WORD_FIELDS

    kinds = [name for name in word if name not in (*WORD_FIELDS, "any") and word[name] > 0.5]
    kind = f", like {max(kinds, key=word.__getitem__)}" if kinds else ""
    return f"{word['word']} ({word['any']:.2f}{kind})"
