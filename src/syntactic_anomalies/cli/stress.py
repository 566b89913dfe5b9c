"""The commands under `stress`: build, run and score."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from syntactic_anomalies import stress
from syntactic_anomalies.anomalies.parser import DEFAULT_PARSER
from syntactic_anomalies.cli import options
from syntactic_anomalies.cli.console import say, show_table
from syntactic_anomalies.cli.summary import show_results
from syntactic_anomalies.core.errors import DEMO_NOTICE
from syntactic_anomalies.core.options import with_reading

app = Typer(help="Stress-test natural language inference models.", no_args_is_help=True)

_ORDER = "in the order of their ids (contradiction,entailment,neutral) or as 1=entailment,..."
Config = Annotated[
    list[str] | None, Option(help="A test to include beside original. Repeatable. Default: all.")
]
GoldLabels = Annotated[str | None, Option(help=f"What the files' gold labels mean, {_ORDER}")]


def _column(roles: str) -> object:
    return Option(metavar="ROLE=HEADER", help=f"The column for {roles}. Repeatable.")


@app.command()
@options.reads_files(without=["lower_case"])
def build(
    corpus: Annotated[
        list[str] | None,
        Argument(
            metavar="NLI_CORPUS",
            help="Files, folders or Hub datasets (OWNER/NAME[:CONFIG]). Default: demo data.",
        ),
    ] = None,
    word_problems: Annotated[
        list[str] | None,
        Option(help="AQuA-RAT or other word problems, for the numerical test. Repeatable."),
    ] = None,
    config: Config = None,
    column: Annotated[
        list[str] | None, _column("premise, hypothesis, label, genre or problem")
    ] = None,
    labels: Annotated[str | None, Option(help=f"What the corpus's labels mean, {_ORDER}")] = None,
    split: options.Split = None,
    tautology: Annotated[
        list[str] | None,
        Option(
            metavar="[TEST=]TEXT",
            help="Your own tautology. With no TEST, a negated one goes to negation, and any other "
            "to word_overlap and length_mismatch. Repeatable.",
        ),
    ] = None,
    max_rows: Annotated[
        int | None, Option(help="Use the first this many labelled rows of each input.")
    ] = None,
    parser: options.Parser = DEFAULT_PARSER,
    seed: options.Seed = 0,
    out: options.Out = Path("nli_stress_tests"),
    **reading: Any,
) -> None:
    """Turn an NLI corpus and word problems into the stress tests."""
    folder = stress.build(**with_reading(locals()))
    from syntactic_anomalies.stress.layout import STRESS_DATASET

    manifest = STRESS_DATASET.read_manifest(folder)
    configs = manifest["configs"]
    splits = list(dict.fromkeys(name for entries in configs.values() for name in entries))
    rows = [
        [test, *(f"{entries[name]['rows']:,}" if name in entries else "–" for name in splits)]
        for test, entries in configs.items()
    ]
    show_table("Rows", ["config", *splits], rows)
    say("")
    for test, text in manifest["tautologies"].items():
        if tautology and test in configs:
            say(f"{test} adds “and {text}”.")
    for note in manifest["notes"]:
        say(f"Note: {note}")
    say(f"Wrote {folder}. Its README.md says why rows and sentences were skipped.")
    if manifest["demo_data"]:
        say(DEMO_NOTICE)


@app.command()
@options.reads_files(without=["paragraphs", "lower_case"])
def run(
    model: Annotated[
        list[str],
        Option(
            help="The Hub id or folder of a classifier or a generative model, or "
            f"python:MODULE:FUNCTION. {options.MODEL_NAME_HELP} Repeatable."
        ),
    ],
    data: Annotated[
        list[str] | None,
        Option(
            help="A built dataset's folder or Hub id, or test files as released (repeatable). "
            "Default: nli_stress_tests."
        ),
    ] = None,
    config: Config = None,
    split: Annotated[
        list[str] | None,
        Option(help="A split to run on, beside numerical. Repeatable. Default: all."),
    ] = None,
    labels: Annotated[
        str | None,
        Option(
            help=f"The labels of a model that does not name them, {_ORDER} For a generative "
            "model, its answers, as yes=entailment,..."
        ),
    ] = None,
    prompt: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="A generative model's prompt, with {premise} and {hypothesis}."
        ),
    ] = None,
    max_rows: Annotated[
        int | None,
        Option(help="The first this many source rows of each split, so that drops stay paired."),
    ] = None,
    dtype: options.Dtype = "float32",
    column: Annotated[
        list[str] | None, _column("a test file's premise, hypothesis or label")
    ] = None,
    gold_labels: GoldLabels = None,
    out: options.Out = Path("stress_results"),
    **reading: Any,
) -> None:
    """Run models on the stress tests, and write results and a report."""
    show_results(stress.run(**with_reading(locals())))


@app.command()
@options.reads_files(without=["paragraphs", "lower_case"])
def score(
    predictions: Annotated[
        list[str], Argument(help="Tables with source, gold_label and prediction columns.")
    ],
    name: Annotated[str, Option(help="What to call the model, if no column does.")] = "model",
    labels: Annotated[str | None, Option(help=f"What the predictions mean, {_ORDER}")] = None,
    gold_labels: GoldLabels = None,
    column: Annotated[
        list[str] | None, _column("prediction, label, test, model, premise or hypothesis")
    ] = None,
    out: options.Out = Path("stress_results"),
    **reading: Any,
) -> None:
    """Score predictions made elsewhere, and write results and a report."""
    show_results(stress.score(**with_reading(locals())))
