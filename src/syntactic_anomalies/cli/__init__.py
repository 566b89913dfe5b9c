"""Arguments in, messages out. Commands import what they need late, so that --help is quick."""

import atexit
import gc
import io
import sys
from collections.abc import Callable, Sequence

import typer

from syntactic_anomalies.cli import compare, data, runs, saved_probes
from syntactic_anomalies.cli.console import explaining_failures
from syntactic_anomalies.cli.options import Command

app = typer.Typer(
    help="Find out what a language model notices about broken sentences.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
_COMMANDS: list[Callable[..., None]] = [
    data.setup,
    data.perturb,
    data.build,
    data.import_pairs,
    compare.compare,
    runs.prefer,
    runs.surprisal,
    runs.probe,
    saved_probes.score,
    saved_probes.locate,
    runs.intervene,
    runs.report,
    data.publish,
    data.cache,
]
for command in _COMMANDS:
    app.command(cls=Command)(command)

stress = typer.Typer(help="Stress-test natural language inference models.", no_args_is_help=True)
stress.command("build", cls=Command)(data.stress_build)
stress.command("run", cls=Command)(runs.stress_run)
stress.command("score", cls=Command)(runs.stress_score)
app.add_typer(stress, name="stress")


def main(arguments: Sequence[str] | None = None) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # A locale's own may lack a user's letters.
    # At exit, Python would spend a second on freeing the objects of PyTorch and transformers.
    atexit.register(gc.freeze)
    with explaining_failures():
        app(arguments, prog_name="syntactic-anomalies")
