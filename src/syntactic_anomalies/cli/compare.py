"""The command that shows a few sentences word by word."""

import sys
from typing import Any

from rich.console import Console

from syntactic_anomalies.cli.console import say, writing_output
from syntactic_anomalies.cli.options import takes
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.runs.options import CompareOptions


@takes(CompareOptions)
def compare(**given: Any) -> None:
    """Show sentences word by word with their surprisals, and which one a model prefers."""
    options = CompareOptions(**given)
    if options.context is None:
        _refuse_unquoted(options.sentences)
    from syntactic_anomalies.reporting.comparison import WIDTH, terminal_lines
    from syntactic_anomalies.runs.compare import comparisons

    console = Console(highlight=False, soft_wrap=True)
    for number, each in enumerate(comparisons(options)):
        if number:
            say("")
        with writing_output():
            lines = terminal_lines(each, console.width if sys.stdout.isatty() else WIDTH)
            console.print(*lines, sep="\n")


def _refuse_unquoted(sentences: list[str]) -> None:
    from syntactic_anomalies.corpus.words import word_spans

    if len(sentences) > 2 and all(len(word_spans(text)) == 1 for text in sentences):
        raise InputError(
            f"These are {len(sentences)} single words, as a shell splits a sentence that has no "
            'quotes. Write: compare "The dogs bark." "The dogs barks." If you do mean to compare '
            'the words, give the text before them with --context, or --context "" for none.'
        )
