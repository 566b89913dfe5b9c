"""Swaps on CausalGym's tasks and on MultiNLI's sentences, and the erasure of each anomaly."""

from pathlib import Path

import datasets
from inputs import corpus_sentences

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import PAPER_ANOMALIES
from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.results.findings import judged
from syntactic_anomalies.results.storage import read_results
from syntactic_anomalies.results.verdicts import is_above, is_below

PYTHIA, GPT2 = "EleutherAI/pythia-70m", "openai-community/gpt2"
BERT, DISTILBERT = "google-bert/bert-base-uncased", "distilbert/distilbert-base-uncased"
GYM_TASKS = ("filler_gap_obj", "npi_any_subj-relc")
# A masked model reads the whole sentence again for each cell, and for each token that it scores.
SWAPPED_WORDS, ERASED_WORDS, MASKED_PAIRS = 20, 12, 100


def figures_of(folder):
    """With the sign of each verdict, and whether validation chose a cell."""
    run = judged([read_results(folder)]).runs[0]

    def is_chosen(figure):
        chosen = run.manifest["encoders"][figure["encoder"]].get("chosen_positions", {})
        by_layer = chosen.get(figure["test"], {}).get(figure["probe"], {})
        return by_layer.get(str(figure["layer"])) == figure["subset"]

    return [
        figure
        | {
            "verdict": None,
            "sign": is_above(figure) - is_below(figure),
            "chosen": is_chosen(figure),
        }
        for figure in run.measurements
        if not figure["metric"].endswith("p_value")
    ]


def causalgym(inputs, out):
    data = inputs.options.causalgym
    if Path(data).is_dir():
        data = [Path(data) / f"{task}.jsonl" for task in GYM_TASKS]
    directions = ["state", "mean", "probe", "das"]
    return figures_of(
        sa.intervene(PYTHIA, data=data, config=GYM_TASKS, direction=directions, out=out)
    )


def swaps(inputs, out):
    text = inputs.corpus("train", "validation_matched", "validation_mismatched")
    text |= {"column": ["premise", "hypothesis"], "anomaly": "agree_subject"}
    pairs = datasets.load_dataset(str(inputs.built("subject", sa.build, **text)), "agree_subject")
    short = pairs.filter(lambda row: len(row["sentence"].split()) <= SWAPPED_WORDS)
    data = {"agree_subject": short}
    return figures_of(sa.intervene([GPT2, BERT], data=data, max_pairs=MASKED_PAIRS, out=out))


def erasure(inputs, out):
    corpus, file = as_list(inputs.corpus("train")["corpus"])[0], out.with_name("data") / "short.txt"
    texts = (
        t for name in ("premise", "hypothesis") for t in corpus_sentences(corpus, "train", name)
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    short = [f"{text}\n" for text in texts if len(text.split()) <= ERASED_WORDS]
    file.write_text("".join(short), encoding="utf-8")
    settings = {"anomaly": PAPER_ANOMALIES, "max_pairs": 1600, "split_sizes": "76,10,14"}
    data = inputs.built("short", sa.build, corpus=file, **settings)
    causal = sa.intervene(GPT2, data=data, erase=True, out=out)
    out = out.with_name("erasure-masked")
    masked = sa.intervene(DISTILBERT, data=data, erase=True, max_pairs=MASKED_PAIRS, out=out)
    return figures_of(causal) + figures_of(masked)


RUNS = {"causalgym": causalgym, "swaps": swaps, "erasure": erasure}
