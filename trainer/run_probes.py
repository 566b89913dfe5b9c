"""Probe frozen encoders for syntactic anomalies: load, train, evaluate and save.

Copy this script and change it. It uses only the public interface, and takes the options of
`syntactic-anomalies probe`.

    accelerate launch trainer/run_probes.py --encoder FacebookAI/roberta-base
    accelerate launch --config_file trainer/multi_gpu.yaml trainer/run_probes.py --encoder ...
"""

import json
import sys
from collections import Counter
from datetime import timedelta
from pathlib import Path
from typing import Annotated, get_type_hints

import datasets
import pandas as pd
import typer
from accelerate import Accelerator, InitProcessGroupKwargs
from typer import Option

import syntactic_anomalies as sa
from syntactic_anomalies import ProbeTrainer

Repeated = list[str] | None


def load_tasks(data: str) -> dict[str, datasets.DatasetDict] | str:
    folder = str(Path(data).expanduser()) if data.startswith("~") else data
    try:
        names = datasets.get_dataset_config_names(folder)
        return {name: datasets.load_dataset(folder, name) for name in names}
    except (OSError, ValueError, datasets.exceptions.DatasetsError) as error:
        # load_dataset needs the folder's card, and a path without brackets. Given the path, the
        # trainer reads the folder itself, or says what is wrong with it.
        print(f"Reading {data} without load_dataset, which said: {error}", file=sys.stderr)
        return data


def main(
    encoder: Annotated[Repeated, Option(help="A Hub id, a folder or bow. Repeatable.")] = None,
    checkpoints: Annotated[Repeated, Option(help="A Trainer's folder or NAME@PATTERN.")] = None,
    data: Annotated[str, Option(help="A dataset folder or its Hub id.")] = "syntactic_anomalies",
    config: Annotated[Repeated, Option(help="A task. Default: every anomaly.")] = None,
    probe: Annotated[str, Option(help="mlp or logreg.")] = "mlp",
    layers: Annotated[str, Option(help="last, all, or a list like 3,6.")] = "last",
    pooling: Annotated[Repeated, Option(help="mean, first or last.")] = None,
    dtype: Annotated[str, Option(help="auto, float32, bfloat16 or float16.")] = "auto",
    analysis: Annotated[Repeated, Option(help="An analysis to run beside detection.")] = None,
    external: Annotated[Repeated, Option(help="NAME=SOURCE: a table to train on too.")] = None,
    clean: Annotated[str | None, Option(help="A corpus to count false positives on.")] = None,
    column: Annotated[str | None, Option(help="The text column of those two.")] = None,
    normal: Annotated[str | None, Option(help="COLUMN=VALUE of their normal rows.")] = None,
    paragraphs: Annotated[bool | None, Option(help="Join their lines into paragraphs.")] = None,
    encoding: Annotated[str, Option(help="Their text encoding.")] = "utf-8",
    skip_lines: Annotated[int, Option(help="Lines to pass over at their top.")] = 0,
    format: Annotated[str | None, Option(help="Their format, if no ending says it.")] = None,
    header_rows: Annotated[int | None, Option(help="Rows that name their columns.")] = None,
    lower_case: Annotated[bool, Option(help="Whether --clean is lower-cased.")] = False,
    controls: Annotated[bool, Option("--controls", help="Add the four controls.")] = False,
    surprisal: Annotated[str | None, Option(help="A causal model to control for.")] = None,
    preference: Annotated[bool, Option("--preference", help="Ask each one's own head.")] = False,
    start_token: Annotated[str, Option(help="auto, none or a token, for scoring.")] = "auto",
    locate: Annotated[bool, Option("--locate", help="Also train probes on words.")] = False,
    test: Annotated[Repeated, Option(help="Another dataset to test the probes on.")] = None,
    seeds: Annotated[int, Option(help="Train every probe this many times.")] = 1,
    out: Annotated[str, Option(help="The results folder.")] = "results",
    append: Annotated[bool, Option("--append", help="Add to the run in --out.")] = False,
    trust_remote_code: Annotated[
        bool, Option("--trust-remote-code", help="Run a model's own code.")
    ] = False,
) -> None:
    # A process that has finished its share may wait hours for the slowest.
    accelerator = Accelerator(kwargs_handlers=[InitProcessGroupKwargs(timeout=timedelta(days=1))])

    # 1. Load. Any datasets with the columns `sentence` and `label` will do, so filter them here,
    # or put your own in their place and drop `data_source` below.
    with accelerator.main_process_first():
        tasks = load_tasks(data)

    # 2. Train. Each encoder is saved as it finishes, so the same command resumes a failed run.
    trainer = ProbeTrainer(
        encoder,
        tasks,
        checkpoints=checkpoints,
        data_source=data,
        config=config,
        probe=probe,
        layers=layers,
        pooling=pooling,
        dtype=dtype,
        analysis=analysis,
        external=external,
        clean=clean,
        column=column,
        normal=normal,
        paragraphs=paragraphs,
        encoding=encoding,
        skip_lines=skip_lines,
        format=format,
        header_rows=header_rows,
        lower_case=lower_case,
        controls=controls,
        surprisal=surprisal,
        preference=preference,
        start_token=start_token,
        locate=locate,
        test=test,
        seeds=seeds,
        out=out,
        append=append,
        trust_remote_code=trust_remote_code,
        accelerator=accelerator,
    )
    trainer.train()

    # 3. Evaluate. result[source][target] holds the metrics of a probe trained on one task and
    # tested on another.
    for name in encoder or [None]:
        result = trainer.evaluate(name)
        grid = {
            s: {t: metrics["accuracy"] for t, metrics in row.items()} for s, row in result.items()
        }
        name = name or "the last checkpoint"
        accelerator.print(f"\nAccuracy of {name}, trained on the row and tested on the column")
        accelerator.print(pd.DataFrame(grid).T.round(3).to_string())

    # 4. Save the results, the probes and the report.
    folder = trainer.save()
    if accelerator.is_main_process:
        rows = sa.load_results(folder).query("analysis in ('detection', 'test_set', 'preference')")
        rows = rows.query("metric in ('accuracy', 'pair_accuracy')")
        columns = ["analysis", "encoder", "layer", "pooling", "seed", "train", "test", "metric"]
        print("\nDetection accuracy and pair accuracy, with 95% intervals")
        print(rows[[*columns, "value", "ci_low", "ci_high"]].round(3).to_string(index=False))
        run = json.loads((folder / "run.json").read_text(encoding="utf-8"))
        for note in run["notes"]:
            print(f"Note: {note}")
        if run["dataset"]["demo_data"]:
            print("This is demo data: a small model-written sample. Do not publish its figures.")
        print(f"Wrote {folder / 'results.jsonl'} and {folder / 'report.html'}.")
    accelerator.end_training()


def refuse_dropped_options(words: list[str]) -> None:
    """Of an option that takes one value and is given twice, Typer would keep only the last."""
    given = Counter(word.partition("=")[0] for word in words)
    for name, kind in get_type_hints(main).items():
        flag = "--" + name.replace("_", "-")
        if given[flag] > 1 and kind not in (Repeated, bool):
            raise sa.InputError(f"{flag} is given {given[flag]} times, and takes one value.")


if __name__ == "__main__":
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command(help=__doc__.splitlines()[0])(main)
    try:
        refuse_dropped_options(sys.argv[1:])
        app()
    except sa.InputError as error:
        sys.exit(f"Error: {error}")
