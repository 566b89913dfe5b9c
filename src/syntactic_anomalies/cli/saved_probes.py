"""The commands that apply saved probes to the user's own text."""

import sys
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Annotated, Any

from rich.console import Console
from rich.text import Text
from typer import Argument, Option

import syntactic_anomalies as sa
from syntactic_anomalies.cli import options
from syntactic_anomalies.cli.console import writing_output
from syntactic_anomalies.cli.options import with_reading
from syntactic_anomalies.core.safe_text import escape_formula, printable, write_csv
from syntactic_anomalies.runs.options import TRUST_REMOTE_CODE

Row = dict[str, Any]
Results = Annotated[str, Argument(help="A folder that `probe` wrote, or its Hub id.")]
File = Annotated[str, Argument(help="The sentences: any corpus that `build` reads.")]
Encoder = Annotated[
    str | None, Option(help="Whose probes to use. Default: the last checkpoint, or first encoder.")
]
Column = Annotated[str | None, Option(help="A table's text column.")]
Trust = Annotated[bool, Option("--trust-remote-code", help=TRUST_REMOTE_CODE)]


@options.reads_files()
def score(
    results: Results,
    file: File,
    encoder: Encoder = None,
    layer: Annotated[int | None, Option(help="Default: the deepest one probed.")] = None,
    column: Column = None,
    trust_remote_code: Trust = False,
    **reading: Any,
) -> None:
    """Print each sentence's anomaly probabilities under saved probes, as CSV."""
    _print_csv(sa.score(**with_reading(locals())))


@options.reads_files()
def locate(
    results: Results,
    file: File,
    encoder: Encoder = None,
    layer: Annotated[
        int | None, Option(help="Default: for each anomaly, the best on validation.")
    ] = None,
    column: Column = None,
    trust_remote_code: Trust = False,
    **reading: Any,
) -> None:
    """Highlight the words that the probes of `probe --locate` suspect. Piped, print CSV.

    It finds the kinds of anomaly that the probes were trained on. It is no grammar checker.
    """
    rows = sa.locate(**with_reading(locals()))
    if not sys.stdout.isatty():
        for row in rows:
            # A sentence that looks like a formula gains an apostrophe, which moves its words.
            shift = len(escape_formula(row["sentence"])) - len(row["sentence"])
            row["start"], row["end"] = row["start"] + shift, row["end"] + shift
        _print_csv(rows)
        return
    console, flagged, count = Console(highlight=False, soft_wrap=True), 0, 0
    with writing_output():
        for words in _by_sentence(rows):
            lines = _highlighted(words)
            console.print(*lines, sep="\n")
            flagged, count = flagged + (len(lines) > 1), count + 1
        console.print(f"\nSentences with a suspect word: {flagged:,} of {count:,}.")


def _print_csv(rows: Sequence[Row]) -> None:
    table = ([round(v, 4) if isinstance(v, float) else v for v in row.values()] for row in rows)
    with writing_output():
        write_csv(sys.stdout, chain([list(rows[0])], table))


def _by_sentence(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    """A record may hold one sentence twice, so a word that starts no later begins a new one."""
    first = 0
    for index, row in enumerate(rows[1:], start=1):
        before = rows[index - 1]
        if row["start"] <= before["start"] or row["sentence"] != before["sentence"]:
            yield rows[first:index]
            first = index
    yield rows[first:]


def _highlighted(words: Sequence[Row]) -> list[Text]:
    """The sentence, and under it a line for each anomaly that it may have."""
    from syntactic_anomalies.runs.applying.locate import WORD_FIELDS

    first = words[0]
    place = printable(":".join(str(first[name]) for name in ("file", "record") if name in first))
    sentence, lines = Text(printable(first["sentence"])), []
    for anomaly in (name for name in first if name not in WORD_FIELDS):
        suspects = [word for word in words if (word[anomaly] or 0) > 0.5]
        for word in suspects:
            sentence.stylize("bold underline red", word["start"], word["end"])
        if suspects:
            listed = ", ".join(f"{word['word']} ({word[anomaly]:.2f})" for word in suspects)
            lines.append(Text(printable(f"    {anomaly}: {listed}")))
    return [Text.assemble((f"{place}  ", "dim"), sentence), *lines]
