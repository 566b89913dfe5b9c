"""Arguments in, messages out. Commands import what they need late, so that --help is quick."""

import io
import sys
from collections.abc import Callable, Sequence

import typer

from syntactic_anomalies.cli import data, probes, saved_probes, stress
from syntactic_anomalies.cli.console import explaining_failures

app = typer.Typer(
    help="Find out what a language model notices about broken sentences.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_COMMANDS: list[Callable[..., None]] = [data.setup, data.perturb, data.build, data.import_pairs]
_COMMANDS += [probes.prefer, probes.probe, saved_probes.score, saved_probes.locate, probes.report]
_COMMANDS += [data.publish, data.cache]
for command in _COMMANDS:
    app.command()(command)
app.add_typer(stress.app, name="stress")


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # A locale's own may lack a user's letters.
    with explaining_failures():
        app(arguments, prog_name="syntactic-anomalies")
