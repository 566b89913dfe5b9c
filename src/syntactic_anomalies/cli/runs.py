"""The commands that write a results folder, and what the terminal shows of it."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import syntactic_anomalies as sa
from syntactic_anomalies.cli.console import say, show_table
from syntactic_anomalies.cli.options import gathered, takes, takes_options
from syntactic_anomalies.core.errors import DEMO_NOTICE
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.runs.options import (
    InterveneOptions,
    PreferOptions,
    ProbeOptions,
    RunOptions,
    StressOptions,
    StressScoreOptions,
    SurprisalOptions,
)

if TYPE_CHECKING:
    from syntactic_anomalies.results.results import Results


def run_command(options: type[RunOptions], task: str, help: str) -> Callable[..., None]:
    """The command of a kind of run. `task` is MODULE:CLASS below `runs`, and is imported late."""

    @takes_options(options)
    def command(**given: Any) -> None:
        from syntactic_anomalies.runs.loop import Run

        module, _, name = task.partition(":")
        kind = getattr(import_module(f"syntactic_anomalies.runs.{module}"), name)
        run = Run(kind, gathered(options, given))
        folder = run.complete()
        if run.stored:
            show_results(run.stored, folder)

    command.__name__, command.__doc__ = options.command.split()[-1], help
    return command


probe = run_command(
    ProbeOptions,
    "probing.task:ProbeTask",
    "Probe frozen encoders for each anomaly, and write results and a report.",
)
prefer = run_command(
    PreferOptions,
    "prefer:PreferenceTask",
    "Ask language models which half of each pair is likelier, and write results and a report.",
)
surprisal = run_command(
    SurprisalOptions,
    "surprisal:SurprisalTask",
    "Give each word's surprisal in words.csv, and test a design's predictions or ratings.",
)
intervene = run_command(
    InterveneOptions,
    "intervene:InterventionTask",
    "Swap or erase what a language model's states show, to see whether the model uses it.",
)
stress_run = run_command(
    StressOptions,
    "stress:StressTask",
    "Run models on the stress tests, and write results and a report.",
)


@takes_options(StressScoreOptions)
def stress_score(
    predictions: Annotated[
        list[str], Argument(help="Tables with source, gold_label and prediction columns.")
    ],
    **given: Any,
) -> None:
    """Score predictions made elsewhere, and write results and a report."""
    from syntactic_anomalies.runs.stress import score_predictions

    options = gathered(StressScoreOptions, given)
    show_results(score_predictions(predictions, options), options.out.expanduser())


@takes(ReadOptions, without=["paragraphs", "lower_case", "format"])
def report(
    results: Annotated[
        list[Path],
        Argument(
            help="Folders that `probe`, `prefer`, `surprisal`, `intervene` or `stress` wrote."
        ),
    ],
    out: Annotated[Path, Option(help="The page, or a folder to put it in.")] = Path("report.html"),
    format: Annotated[
        list[str] | None,
        Option(help="pdf adds each plot at column width, and tex each table. Repeatable."),
    ] = None,
    published: Annotated[
        list[str] | None,
        Option(
            metavar="FILE",
            help="A table of published accuracies, to stand beside those of `prefer`. Repeatable.",
        ),
    ] = None,
    **reading: Any,
) -> None:
    """Write one offline HTML report on one or more runs, with its plots and tables beside it."""
    page = sa.report(results, out=out, format=format, published=published, **reading)
    from syntactic_anomalies.reporting.writing import files_folder

    say(f"Wrote {page}. Its plots and tables are in {files_folder(page)}.")


def show_results(run: "Results", folder: Path) -> None:
    """A table, the summary and warnings. `folder` is not read, as another run may hold it now."""
    from syntactic_anomalies.reporting.elements import Cell, Number, cell_text
    from syntactic_anomalies.reporting.opening import summaries_of
    from syntactic_anomalies.reporting.studies import Studies
    from syntactic_anomalies.reporting.terminal import terminal_tables, terminal_warnings
    from syntactic_anomalies.results.findings import compared_and_judged
    from syntactic_anomalies.results.measurements import WORDS
    from syntactic_anomalies.results.tidy_tables import TIDY_TABLES

    def text(cell: Cell) -> str:
        return f"{cell.text} {cell.interval}" if isinstance(cell, Number) else cell_text(cell)

    studies = Studies.of(compared_and_judged([run]))
    for table in terminal_tables(studies):
        show_table(table.title, table.header, [list(map(text, row)) for row in table.rows])
        if table.key:
            say(table.key)
    for summary in summaries_of(studies):
        say("\n" + "\n".join(summary.sentences))
    is_plain_text = all(m["analysis"] == WORDS for m in run.measurements)
    brackets = "" if is_plain_text else "Brackets are 95% intervals. "
    say(f"\n{brackets}The report explains each figure, and has the rest.")
    for warning in terminal_warnings(studies):
        say(f"Warning on {warning}")
    for note in run.manifest["notes"]:
        say(f"Note: {note}")
    if run.manifest["dataset"]["demo_data"]:
        say(DEMO_NOTICE)
    tables = [name for name in TIDY_TABLES if name in run.manifest["files"]]
    written = ", ".join(str(folder / name) for name in (*tables, "results.jsonl"))
    say(f"Wrote {written} and {folder / 'report.html'}.")
