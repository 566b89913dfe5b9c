"""Finding a run's figures in its CSV file, and showing them."""

from functools import cache
from pathlib import Path
from statistics import fmean

import pandas as pd

from syntactic_anomalies.anomalies import PAPER_ANOMALIES as TASKS
from syntactic_anomalies.reporting.elements import number
from syntactic_anomalies.results.measurements import distinct, pick, select

FIGURES = Path(__file__).parents[2] / "docs/results"

MAIN = "roberta-base"
ENCODER_RUNS = ("roberta-large", MAIN, "bert", "minilm")
SOURCES = ("cola", "bshift", "coord_inv")


@cache
def run(name):
    """A run's figures. One that has not been made has none."""
    path = FIGURES / f"{name}.csv"
    rows = pd.read_csv(path).convert_dtypes() if path.exists() else pd.DataFrame()
    return rows.astype(object).where(rows.notna(), None).to_dict("records")


def short_name(encoder):
    return encoder.rpartition("/")[2]


def last_layers(*runs, pooling=("mean", "model")):
    """The figures of each encoder at its last layer, with any of these poolings."""
    found = {}
    for figures in map(run, runs):
        for encoder in distinct(select(figures, analysis="detection"), "encoder"):
            own = select(figures, encoder=encoder)
            last = max(own, key=lambda figure: figure.get("layer") or 0).get("layer")
            own = select(own, layer=last)
            found[short_name(encoder)] = [f for f in own if f["pooling"] in pooling]
    return found


def neural_encoders():
    return {name: found for name, found in last_layers(*ENCODER_RUNS).items() if name != "bow"}


def encoders_with(analysis):
    found = neural_encoders().items()
    return {name: figures for name, figures in found if select(figures, analysis=analysis)}


def all_encoders():
    return neural_encoders() | last_layers("word-vectors")


def layer_curves(metric="accuracy"):
    own = select(run("layers"), analysis="detection", metric=metric)
    return {task: sorted(select(own, test=task), key=lambda f: f["layer"]) for task in TASKS}


def by_task(figures, analysis, **fields):
    fields = {"analysis": analysis, "metric": "accuracy", "subset": "all"} | fields
    return [pick(figures, test=task, **fields) for task in TASKS]


def as_published(name):
    return f"*Published: {name}*"


def short(figure, style="percent"):
    return number(figure, style).text if figure else "–"


def full(figure, style="percent"):
    return f"{short(figure, style)} {number(figure, style).interval}".strip() if figure else "–"


def mean(figures):
    return f"{100 * fmean(figure['value'] for figure in figures):.1f}" if figures else "–"
