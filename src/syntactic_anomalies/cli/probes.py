"""The commands that run models on pairs, and report on them."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import syntactic_anomalies as sa
from syntactic_anomalies.cli import options
from syntactic_anomalies.cli.console import say
from syntactic_anomalies.cli.summary import show_results
from syntactic_anomalies.core.options import with_reading


@options.reads_files()
def probe(
    encoder: Annotated[
        list[str] | None,
        Option(
            help="A Hub id, a model's or an adapter's folder, bow, glove:FILE, "
            "infersent:CHECKPOINT,VECTORS, skipthoughts:FOLDER, gensen:PREFIX or "
            f"python:MODULE:FUNCTION. {options.MODEL_NAME_HELP} Repeatable."
        ),
    ] = None,
    checkpoints: options.Checkpoints = None,
    data: options.Data = "syntactic_anomalies",
    config: Annotated[
        list[str] | None, Option(help="A task to probe. Repeatable. Default: every anomaly.")
    ] = None,
    probe: Annotated[str, Option(help="mlp (the paper's) or logreg.")] = "mlp",
    layers: Annotated[str, Option(help="last, all, or a list like 3,6. 0: embeddings.")] = "last",
    pooling: Annotated[
        list[str] | None,
        Option(help="mean, first or last. Repeatable. Default: the model's own, or else mean."),
    ] = None,
    dtype: options.Dtype = "auto",
    analysis: Annotated[
        list[str] | None,
        Option(
            help="Run this analysis beside detection, and not the default ones. Repeatable. "
            "An unknown name lists them all."
        ),
    ] = None,
    external: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=SOURCE",
            help="Also train on SentEval, CoLA or any labelled table. Repeatable.",
        ),
    ] = None,
    clean: Annotated[
        str | None, Option(help="A corpus to count false positives on. Default: the clean config.")
    ] = None,
    column: Annotated[
        str | None, Option(help="The text column of --external and --clean tables with several.")
    ] = None,
    controls: Annotated[
        bool,
        Option(
            "--controls",
            help="Add random weights, permuted labels, description length and a surface baseline.",
        ),
    ] = False,
    surprisal: Annotated[
        str | None, Option(metavar="MODEL", help="A causal language model to control for.")
    ] = None,
    preference: Annotated[
        bool,
        Option("--preference", help="Set each encoder's language-model head beside its probes."),
    ] = False,
    locate: Annotated[
        bool, Option("--locate", help="Also train probes that say which word is anomalous.")
    ] = False,
    test: Annotated[
        list[str] | None,
        Option(metavar="DATASET", help="Also test on all pairs of this dataset. Repeatable."),
    ] = None,
    seeds: Annotated[int, Option(help="Train every probe this many times.")] = 1,
    out: options.Out = Path("results"),
    append: Annotated[
        bool, Option("--append", help="Add these encoders to the run in --out, and keep its own.")
    ] = False,
    **reading: Any,
) -> None:
    """Probe frozen encoders for each anomaly, and write results and a report."""
    show_results(sa.probe(**with_reading(locals())))


def prefer(
    model: Annotated[
        list[str] | None,
        Option(
            help=f"A causal or masked language model's Hub id or folder. {options.MODEL_NAME_HELP} "
            "Repeatable."
        ),
    ] = None,
    checkpoints: options.Checkpoints = None,
    data: options.Data = "syntactic_anomalies",
    config: Annotated[
        list[str] | None, Option(help="A task to score. Repeatable. Default: every one.")
    ] = None,
    split: Annotated[
        list[str] | None, Option(help="train, validation or test. Repeatable. Default: all.")
    ] = None,
    method: Annotated[
        str | None,
        Option(help="sum for a causal model. pll-word-l2r (the default) or pll for a masked one."),
    ] = None,
    dtype: options.Dtype = "float32",
    out: options.Out = Path("preference_results"),
) -> None:
    """Ask language models which half of each pair is likelier, and write results and a report."""
    show_results(sa.prefer(**locals()))


def report(
    results: Annotated[
        list[Path], Argument(help="Folders that `probe`, `prefer` or `stress` wrote.")
    ],
    out: Annotated[Path, Option(help="The page, or a folder to put it in.")] = Path("report.html"),
    format: Annotated[
        list[str] | None,
        Option(help="pdf adds each plot at column width, and tex each table. Repeatable."),
    ] = None,
) -> None:
    """Write one offline HTML report on one or more runs, with its plots and tables beside it."""
    page = sa.report(results, out=out, format=format)
    from syntactic_anomalies.reporting.writing import files_folder

    say(f"Wrote {page}. Its plots and tables are in {files_folder(page)}.")
