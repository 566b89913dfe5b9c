"""Word surprisal on published experiments: garden paths, ratings, SyntaxGym and Provo.

`--experiments` is a folder with `sap/`, `ratings/`, `syntaxgym/` and `provo/`.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from benchmark_table import MODELS

import syntactic_anomalies as sa
from syntactic_anomalies.results.findings import judged
from syntactic_anomalies.results.storage import read_results
from syntactic_anomalies.results.verdicts import is_above

GPT2 = {"gpt2": MODELS["gpt2"]}
CONSTRUCTIONS, REGIONS = ("NPS", "NPZ", "MVRR"), ("critical", "spillover1", "spillover2")
# Hu et al.'s mean leaves these out.
UNPUBLISHED = ("fgd-embed3", "fgd-embed4", "nn-nv-rpl")
CONVENTIONS = {"published": {"start_token": "none", "space_correction": False}, "default": {}}


def figures(out, *metrics, **more):
    rows = judged([read_results(out)]).runs[0].measurements
    kept = (row for row in rows if row["metric"] in metrics)
    return [row | {"verdict": None, "is_clear": is_above(row)} | more for row in kept]


def garden_paths(folder, inputs, out):
    def cost(name, region="critical"):
        return f"{region}[{name}_AMB] - {region}[{name}_UAMB]"

    contrasts = {f"{name} {each}": cost(name, each) for name in CONSTRUCTIONS for each in REGIONS}
    contrasts["NPZ less NPS"] = f"({cost('NPZ')}) - ({cost('NPS')})"
    items = folder / "sap/items_ClassicGP.pivot.csv"
    sa.surprisal(items, MODELS, position="disambPosition_0idx", contrast=contrasts, out=out)
    return figures(out, "effect")


def ratings(folder, inputs, out):
    """The rated sentences are in lower case, so the corpus of the unigrams is too."""
    corpus = out.with_suffix(".txt")
    corpus.parent.mkdir(parents=True, exist_ok=True)
    corpus.write_text("\n".join(inputs.premises("train")).lower(), encoding="utf-8")
    files = [folder / f"ratings/context-{name}-ratings.csv" for name in ("none", "real")]
    sa.surprisal(files, MODELS, column="sentence", rating="mean-ratings", unigrams=corpus, out=out)
    return figures(out, "pearson", "spearman")


def syntaxgym(folder, inputs, out):
    suites = sorted((folder / "syntaxgym/suites").iterdir())
    suites = [path for path in suites if path.name.partition(".")[0] not in UNPUBLISHED]
    theirs = pd.read_csv(folder / "syntaxgym/gpt2_verdicts.csv").set_index(["suite", "item"])
    found = []
    for name, options in CONVENTIONS.items():
        own = sa.surprisal(suites, GPT2, out=out.with_name(f"{out.name}-{name}"), **options)
        found += figures(own, "accuracy", "mean_accuracy", convention=name)
        # An item's first verdict is on its suite's first prediction.
        items = (
            pd.read_csv(own / "items.csv").dropna(subset="met").drop_duplicates(["file", "item"])
        )
        places = zip(items["file"], items.groupby("file").cumcount(), strict=True)
        same = items["met"].to_numpy() == theirs["correct"][list(places)].to_numpy()
        found += [{"metric": "agreement", "value": same.mean(), "n": len(same), "convention": name}]
    return found


def provo(folder, inputs, out):
    for column in ("corrected", "uncorrected"):
        options = {"column": "word", "item": "text_id", "space_correction": column == "corrected"}
        own = out.with_name(f"{out.name}-{column}")
        sa.surprisal(folder / "provo/gpt2_surprisal.csv", GPT2, out=own, **options)
        words = pd.read_csv(own / "words.csv")
        error = (words["surprisal"] * np.log(2) - words[column]).abs().max()
        yield {"metric": "largest_difference", "subset": column, "value": error, "n": len(words)}


def _run(study):
    def run(inputs, out):
        folder = inputs.options.experiments
        return list(study(Path(folder), inputs, out)) if folder else []

    return run


RUNS = {
    each.__name__.replace("_", "-"): _run(each)
    for each in (garden_paths, ratings, syntaxgym, provo)
}
