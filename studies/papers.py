"""Repeat the two published studies. Figures and plots go to docs/results, and no corpus text.

The cache carries encoding over an interruption. Any run can be named alone, but `comparisons`
reads the predictions that the encoders' runs left in build/papers.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import agreement_errors
import benchmark_table
import datasets
import experiments
import general_probe
import interventions
import pandas as pd
import results_page
import training_sizes
from inputs import corpus_sentences
from results_page import provenance
from results_page.figures import ENCODER_RUNS, short_name
from results_page.language_tables import CODES, ONLY_TESTED

import syntactic_anomalies as sa
from syntactic_anomalies.analyses.false_positives import REORDERINGS
from syntactic_anomalies.anomalies import PAPER_ANOMALIES
from syntactic_anomalies.cli.console import explaining_failures
from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.code import code_digest
from syntactic_anomalies.pairs.layout import ANOMALY_DATASET, CLEAN
from syntactic_anomalies.reporting.probes.encoders import encoders_of
from syntactic_anomalies.results.comparisons import compare_encoders
from syntactic_anomalies.results.findings import judged
from syntactic_anomalies.results.localization import WordResults
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import Key, select
from syntactic_anomalies.results.storage import read_results
from syntactic_anomalies.results.verdicts import is_above, is_below
from syntactic_anomalies.stress.layout import STRESS_DATASET

ROOT = Path(__file__).parents[1]
WORK = ROOT / "build/papers"

ROBERTA, LARGE = "FacebookAI/roberta-base", "FacebookAI/roberta-large"
BERT, GPT2 = "google-bert/bert-base-cased", "openai-community/gpt2"
NLI_MINILM, NLI_BART = "cross-encoder/nli-MiniLM2-L6-H768", "facebook/bart-large-mnli"
# Our part of MultiNLI has no more pairs of subn_obn, and the four anomalies should be of one size.
PAIRS = 2000
# A little more, so that the outside sources do not lower the training size in transfer.
SOURCE_PAIRS = 2100
STRESS_ROWS = {NLI_MINILM: 1000, NLI_BART: 250}
SHORT_PAIRS, LOCATED_PAIRS = 75, 1500
XLM, XLM_LAYER = "FacebookAI/xlm-roberta-base", 8
# A masked model takes a second or so over one treebank sentence.
PREFERRED_PAIRS = 100


class Inputs:
    """The datasets, each built when a run first needs it."""

    def __init__(self, options):
        self.options = options
        self.code = provenance.running_code()

    def corpus(self, *splits):
        folder = Path(self.options.corpus)
        if folder.is_dir():
            return {"corpus": [folder / f"{split}.jsonl" for split in splits]}
        return {"corpus": self.options.corpus, "split": splits}

    def premises(self, split):
        return corpus_sentences(as_list(self.corpus(split)["corpus"])[0], split, "premise")

    def built(self, name, build, **settings):
        folder = WORK / "data" / name
        stamp = folder.with_suffix(".json")
        # A run names its commit, so it must not read pairs that other code built.
        recipe = json.dumps([settings, code_digest()], default=str)
        if not (folder.exists() and stamp.exists() and stamp.read_text() == recipe):
            build(out=folder, **settings)
            stamp.write_text(recipe)
        return folder

    def anomalies(self, name="anomalies", max_pairs=PAIRS, **settings):
        settings |= self.corpus("train") | {"column": "premise", "max_pairs": max_pairs}
        return self.built(name, sa.build, num_proc=2, split_sizes="70,10,20", **settings)

    def tasks(self, *names):
        return {name: datasets.load_dataset(str(self.anomalies()), name) for name in names}

    def sources(self):
        """CoLA, and our two Conneau anomalies as SentEval's files, which also train jointly."""
        names, found = ("bshift", "coord_inv"), {"cola": self.options.cola}
        folder = self.anomalies("conneau", SOURCE_PAIRS, anomaly=names)
        for name in names:
            lines = [
                f"{split[:2]}\t{'OI'[row['label']]}\t{row['sentence']}\n"
                for split, rows in datasets.load_dataset(str(folder), name).items()
                for row in rows
            ]
            found[name] = folder.with_name(f"{name}.txt")
            found[name].write_text("".join(lines), encoding="utf-8")
        return found

    def stress_tests(self):
        corpus = self.corpus("validation_matched", "validation_mismatched")
        problems = self.options.word_problems
        return self.built("stress", sa.stress.build, **corpus, word_problems=problems)


def figures_of(results):
    """The mean stands for several seeds, but permuted labels vary too much to leave it at that."""
    run = read_results(results)
    if run.manifest["settings"].get("seeds", 1) == 1:
        return run.measurements
    permuted = select(run.measurements, analysis="permuted_labels")
    return run.over_seeds + [figure for figure in permuted if figure["seed"] is not None]


def study(encoder, **settings):
    return lambda inputs, out: figures_of(
        sa.probe(encoder, data=inputs.anomalies(), external=inputs.sources(), out=out, **settings)
    )


def short_study(encoder, **settings):
    """Without content words and outside sources, which would double the encoding."""

    def run(inputs, out):
        data, folder = inputs.tasks(*PAPER_ANOMALIES, CLEAN), str(inputs.anomalies())
        trainer = sa.ProbeTrainer(encoder, data, data_source=folder, out=out, **settings)
        trainer.train()
        return figures_of(trainer.save())

    return run


def word_vectors(inputs, out):
    glove = {"glove": f"glove:{inputs.options.glove}"} if inputs.options.glove else {}
    return study({"bow": "bow"} | glove)(inputs, out)


def single_edit(inputs, out):
    """subn_obn is left out, as nearly all of its pairs have one edit already."""
    names = ("mod_noun", "verb_ob", "agree_shift")
    data = inputs.anomalies("single-edit", anomaly=names, max_edits=1)
    return figures_of(sa.probe(ROBERTA, data=data, analysis="detection", out=out))


def preference(inputs, out):
    """On the shortest test pairs, as a masked model's time grows with the square of the length."""
    data = inputs.tasks(*PAPER_ANOMALIES)
    for splits in data.values():
        rows = splits["test"].to_pandas()
        lengths = rows["sentence"].str.len().groupby(rows["pair_id"]).sum()
        is_short = rows["pair_id"].isin(lengths.nsmallest(SHORT_PAIRS).index)
        splits["test"] = splits["test"].select(rows.index[is_short])
    masked = sa.probe([LARGE, ROBERTA, BERT], data=data, analysis="preference", out=out)
    tests = {name: splits["test"] for name, splits in data.items()}
    causal = sa.prefer(GPT2, data=tests, out=out.with_name("preference-gpt2"))
    return figures_of(masked) + figures_of(causal)


def comparisons(inputs, out):
    encoders = encoders_of([read_results(WORK / name) for name in ENCODER_RUNS], shorten=str)
    main = {short_name(s.name): s.predictions("detection") for s in encoders if s.is_main}
    log = ResultLog()
    compare_encoders(main, log)
    return log.measurements()


def training(inputs, out):
    """The model trains on MultiNLI's training text, so the pairs come from its validation text."""
    text = inputs.corpus("validation_matched", "validation_mismatched")
    text |= {"column": ["premise", "hypothesis"], "max_pairs": 1500, "split_sizes": "50,10,40"}
    data, model = inputs.built("training", sa.build, num_proc=2, **text), WORK / "data/small_lm"
    # The Trainer writes its state last, and the script ends with this checkpoint.
    if not (model / "checkpoint-3000/trainer_state.json").exists():
        corpus = as_list(inputs.corpus("train")["corpus"])[0]
        options = ["--corpus", corpus, "--data", data, "--out", model]
        subprocess.run([sys.executable, ROOT / "trainer/train_small_lm.py", *options], check=True)
    settings = {"probe": "logreg", "layers": "all", "preference": True}
    folder = sa.probe(checkpoints={"small_lm": model}, data=data, out=out, **settings)
    return [
        figure | {"verdict": None, "sign": is_above(figure) - is_below(figure)}
        for figure in judged([read_results(folder)]).runs[0].measurements
        if figure["metric"] in ("accuracy", "pair_accuracy")
    ]


def training_size(inputs, out):
    text = inputs.corpus("train") | {"column": ["premise", "hypothesis"]}
    data = inputs.built("every-pair", sa.build, anomaly=REORDERINGS, num_proc=2, **text)
    return training_sizes.measure(ROBERTA, data, set(inputs.premises("train")))


def unfiltered_false_alarms(inputs, results, anomalies):
    """On premises as they come, with the fragments and speech that `clean` leaves out."""
    texts = inputs.premises("validation_matched")[:1000]
    rows, log = sa.locate(results, texts), ResultLog()
    for names in (*([name] for name in anomalies), anomalies):
        flagged = {row["record"] for row in rows if any((row[n] or 0) > 0.5 for n in names)}
        fields = {"train": "+".join(names), "test": "unfiltered", "metric": "false_positive_rate"}
        records = range(1, len(texts) + 1)
        log.add_mean(Key(analysis="localization", **fields), [n in flagged for n in records], texts)
    return log.measurements()


def localization(anomalies, **settings):
    def run(inputs, out):
        data = inputs.anomalies(out.name, LOCATED_PAIRS, anomaly=anomalies, **settings)
        options = {"probe": "logreg", "layers": "all", "dtype": "float32"}
        results = read_results(
            sa.probe(BERT, data=data, analysis="localization", out=out, **options)
        )
        if errors := inputs.options.agreement_errors:
            figures = agreement_errors.measure(out, errors)
            provenance.keep(f"{out.name}-errors", figures, inputs.code)
        chosen = WordResults.of(results, BERT).layers
        return unfiltered_false_alarms(inputs, out, anomalies) + [
            figure | {"chosen": figure["layer"] == chosen.get(figure["train"])}
            for figure in select(results.measurements, analysis="localization")
        ]

    return run


def languages(inputs, out):
    """Each language's treebanks are known by how UD names their files, as in de_gsd-ud-dev."""
    folders, data = map(Path, inputs.options.treebanks), {}
    files = sorted(path for folder in folders for path in folder.rglob("*.conllu*"))
    for code in CODES:
        if own := [path for path in files if path.name.startswith(f"{code}_")]:
            sizes = "0,0,100" if code in ONLY_TESTED else "60,10,30"
            settings = {"corpus": own, "language": code, "split_sizes": sizes}
            data[code] = inputs.built(code, sa.build, **settings)
    if not data:
        return []
    first, *others = data.values()
    options = {"probe": "logreg", "layers": [0, XLM_LAYER], "analysis": "language_transfer"}
    probed = read_results(sa.probe(XLM, data=first, test=others, out=out, **options))
    tests = {
        f"{code}/{name}": datasets.load_dataset(
            str(folder), name, split=f"test[:{2 * PREFERRED_PAIRS}]"
        )
        for code, folder in data.items()
        for name in ANOMALY_DATASET.read_manifest(folder)["anomalies"]
    }
    preferred = sa.prefer(XLM, data=tests, dtype="auto", out=out.with_name("languages-preference"))
    figures = select(probed.measurements, analysis="language_transfer") + figures_of(preferred)
    return [figure for figure in figures if figure["metric"] in ("accuracy", "pair_accuracy")]


def stress_figures(model, data, out, **settings):
    options = {"max_rows": STRESS_ROWS[model], "dtype": "auto", "out": out}
    return figures_of(sa.stress.run(model, data=data, **options, **settings)) if data else []


def stress(model):
    split = "validation_matched"
    return lambda inputs, out: stress_figures(model, inputs.stress_tests(), out, split=split)


def released(model):
    return lambda inputs, out: stress_figures(model, inputs.options.released_numerical, out)


def breaking_nli(inputs, out):
    """Antonym rows are nearly all contradictions, so synonyms show if a model always says that."""
    if not inputs.options.breaking_nli:
        return []
    rows, files = pd.read_json(inputs.options.breaking_nli, lines=True), []
    for category, most in {"antonyms": None, "antonyms_wordnet": None, "synonyms": 300}.items():
        own = rows[rows["category"] == category].sample(frac=1, random_state=0)[:most]
        files.append(WORK / f"data/{category}.jsonl")
        files[-1].parent.mkdir(parents=True, exist_ok=True)
        own.to_json(files[-1], orient="records", lines=True)
    return figures_of(sa.stress.run([NLI_MINILM, NLI_BART], data=files, dtype="auto", out=out))


LINEAR = {"probe": "logreg", "analysis": "detection"}
ANOMALY_RUNS = {
    # This comes first because it caches every layer, which the next runs read.
    "layers": short_study(ROBERTA, layers="all", analysis="detection"),
    "roberta-base-logreg": short_study(ROBERTA, layers="all", **LINEAR),
    "roberta-base": study(ROBERTA, controls=True, surprisal=GPT2, seeds=3),
    "roberta-large": short_study(LARGE),
    "bert": short_study(BERT, pooling=("mean", "first")),
    "logreg": short_study([LARGE, BERT], **LINEAR),
    "word-vectors": word_vectors,
    "minilm": short_study("sentence-transformers/all-MiniLM-L6-v2"),
    "single-edit": single_edit,
    "preference": preference,
    "comparisons": comparisons,
}
STRESS_RUNS = {
    "stress-minilm": stress(NLI_MINILM),
    "stress-bart": stress(NLI_BART),
}
RELEASED_RUNS = {
    "released-minilm": released(NLI_MINILM),
    "released-bart": released(NLI_BART),
    "breaking-nli": breaking_nli,
}
WORD_RUNS = {
    "words": localization((*PAPER_ANOMALIES, "agree_past"), max_edits=1),
    "words-all-edits": localization(("agree_shift", "agree_past")),
}
RUNS = (
    ANOMALY_RUNS
    | WORD_RUNS
    | {"training-size": training_size, "training": training, "languages": languages}
    | {"benchmarks": benchmark_table.measure}
    | general_probe.RUNS
    | experiments.RUNS
    | interventions.RUNS
    | STRESS_RUNS
    | RELEASED_RUNS
)


def shared_dataset(name, inputs):
    """The dataset that this run must have in common with the others in its tables, if any."""
    if name in ANOMALY_RUNS:
        return provenance.dataset_of(inputs.anomalies(), ANOMALY_DATASET)
    if name in STRESS_RUNS:
        return provenance.dataset_of(inputs.stress_tests(), STRESS_DATASET)
    return {}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", help=f"Default: all of {', '.join(RUNS)}.")
    parser.add_argument("--corpus", required=True, help="A Hub id, or a folder of SPLIT.jsonl.")
    parser.add_argument("--cola", required=True)
    parser.add_argument("--word-problems", required=True)
    parser.add_argument("--glove", help="A GloVe text file. Without one, GloVe is left out.")
    parser.add_argument("--released-numerical", help="Naik et al.'s file. Optional, likewise.")
    parser.add_argument("--breaking-nli", help="Glockner et al.'s file. Optional, likewise.")
    parser.add_argument("--agreement-errors", help="Davis et al.'s test files. Optional, likewise.")
    parser.add_argument("--web-text", help="UD English EWT's dev file. Optional, likewise.")
    parser.add_argument("--treebanks", nargs="*", default=[], help="Folders of UD treebanks.")
    parser.add_argument("--blimp", default="nyu-mll/blimp", help="BLiMP's files or Hub id.")
    parser.add_argument("--zorro", help="Zorro's files. Without them, `benchmarks` is skipped.")
    parser.add_argument("--turblimp", help="TurBLiMP's files. Likewise.")
    parser.add_argument("--experiments", help="See experiments.py. Without it, they are skipped.")
    parser.add_argument(
        "--causalgym", default="aryaman/causalgym", help="Or a folder of TASK.jsonl."
    )
    options = parser.parse_args()
    if unknown := set(options.runs) - RUNS.keys():
        parser.error(f"unknown runs {sorted(unknown)}")
    with explaining_failures():
        inputs = Inputs(options)
        for name in options.runs or RUNS:
            if figures := RUNS[name](inputs, WORK / name):
                provenance.keep(name, figures, inputs.code | shared_dataset(name, inputs))
        results_page.rewrite()


if __name__ == "__main__":
    main()
