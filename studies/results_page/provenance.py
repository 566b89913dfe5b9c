"""Keeping a run's figures as CSV, with a record of the code and the data that gave them.

An entry of the record has `commit`, and `dirty`, which says whether the code differed from that
commit. `dirty` is null where nobody knows. `dataset` keeps figures from two corpora out of one
table. `note` is written by hand, and goes when the run is repeated.
"""

import json
import subprocess
from collections import defaultdict
from pathlib import Path

import pandas as pd

import syntactic_anomalies
from results_page.figures import FIGURES
from syntactic_anomalies.core.errors import InputError

RECORD = FIGURES / "runs.json"


def read():
    return json.loads(RECORD.read_text(encoding="utf-8"))


def code_state(root):
    """The commit of the checkout at `root`, and whether its code differs from that commit."""

    def git(*arguments):
        command = ["git", "-C", root, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    if not (root / ".git").exists():
        raise InputError(f"A run records its commit, but {root} is no git checkout. Use a clone.")
    # Runs rewrite the docs and the READMEs, on which no figure depends.
    changes = git("status", "--porcelain", "--", ".", ":!docs", ":!*.md")
    return {"commit": git("rev-parse", "--short", "HEAD"), "dirty": bool(changes)}


def running_code():
    """The state of this checkout, which must be the one whose package Python has imported."""
    root = FIGURES.parents[1].resolve()
    package = Path(syntactic_anomalies.__file__).resolve().parent
    if package.parent != root / "src":
        raise InputError(
            f"A run records the commit of {root}, but the package comes from {package}. "
            f"Set PYTHONPATH={root / 'src'}."
        )
    return code_state(root)


def dataset_of(folder, folder_format):
    fingerprint = folder_format.read_manifest(folder)["fingerprint"]
    return {"dataset": {"format": folder_format.name, "fingerprint": fingerprint}}


def keep(name, figures, origin):
    rows = pd.DataFrame(figures).convert_dtypes()
    rows.dropna(axis=1, how="all").round(6).to_csv(RECORD.with_name(f"{name}.csv"), index=False)
    record = json.dumps(read() | {name: origin}, indent=2, sort_keys=True)
    RECORD.write_text(f"{record}\n", encoding="utf-8")


def check():
    formats = defaultdict(lambda: defaultdict(list))
    for run, origin in read().items():
        if dataset := origin.get("dataset"):
            formats[dataset["format"]][dataset["fingerprint"]].append(run)
    for groups in formats.values():
        if len(groups) > 1:
            listed = "; ".join(" ".join(names) for names in groups.values())
            raise InputError(
                f"The figures are saved, but the page was left as it is. These groups of runs used "
                f"different data: {listed}. Repeat the older ones on the same corpus."
            )


def commits():
    groups = defaultdict(list)
    for run, origin in read().items():
        changed = " with uncommitted changes" if origin["dirty"] else ""
        groups[f"`{origin['commit']}`{changed}", origin.get("note", "")].append(f"`{run}`")
    return [["Runs", "Commit", "Note"], *([", ".join(runs), *key] for key, runs in groups.items())]


TABLES = (commits,)
