"""The command that shows a few sentences word by word."""

import sys
from typing import Annotated

from rich.console import Console
from typer import Argument, Option

from syntactic_anomalies.cli.console import say, writing_output
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.runs.options import TRUST_REMOTE_CODE

_MODEL = (
    "A causal or masked language model's Hub id or folder, or python:MODULE:FUNCTION. Repeatable. "
    "Default: openai-community/gpt2."
)
_METHOD = "sum for a causal model. pll-word-l2r (the default) or pll for a masked one."
_START = "What a causal model reads first. With none, the first token scores 0."
_DTYPE = "auto (bfloat16 where the hardware has it), float32, bfloat16 or float16."


def compare(
    sentences: Annotated[list[str], Argument(help="Two or more, each in quotes.")],
    model: Annotated[list[str] | None, Option(help=_MODEL)] = None,
    context: Annotated[
        str | None, Option(help="Text that is read before each sentence, and not scored.")
    ] = None,
    method: Annotated[str | None, Option(help=_METHOD)] = None,
    start_token: Annotated[str, Option(help=_START, metavar="auto|none|TOKEN")] = "auto",
    dtype: Annotated[str, Option(help=_DTYPE)] = "float32",
    trust_remote_code: Annotated[
        bool, Option("--trust-remote-code", help=TRUST_REMOTE_CODE)
    ] = False,
) -> None:
    """Show sentences word by word with their surprisals, and which one a model prefers."""
    if context is None:
        _refuse_unquoted(sentences)
    from syntactic_anomalies.reporting.comparison import WIDTH, terminal_lines
    from syntactic_anomalies.runs.compare import comparisons

    console = Console(highlight=False, soft_wrap=True)
    found = comparisons(
        sentences, model or None, None, context, method, start_token, dtype, trust_remote_code
    )
    for number, each in enumerate(found):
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
