"""Make the detector in detectors/english, from MultiNLI's training premises and nothing else.

    python studies/make_detector.py --corpus nyu-mll/multi_nli

It is an ordinary run of `build` and `probe`, of which only the two general probes are kept.
"""

import json
import shutil
from pathlib import Path

from inputs import arguments, corpus_sentences

import syntactic_anomalies as sa
from syntactic_anomalies.cli.console import explaining_failures
from syntactic_anomalies.hub.local_paths import LocalPaths
from syntactic_anomalies.pairs.loading import load_folder
from syntactic_anomalies.results.measurements import GENERAL, GENERAL_WORDS
from syntactic_anomalies.results.storage import read_results

ROOT = Path(__file__).parents[1]
ENCODER = "FacebookAI/roberta-base@e2da8e2f811d1448a5b465c236feacd80ffbac7b"
PAIRS = 1000
# In docs/results, no anomaly is best read from the lower half of the layers.
LAYERS = range(7, 13)
# About 4,000 pass the filter. Half of those set the threshold, and half test it.
CLEAN_CANDIDATES = 5500
TEXT = "MultiNLI's premises"
FILES = {GENERAL: "probes/sentences.safetensors", GENERAL_WORDS: "probes/words.safetensors"}


def train(corpus, work):
    split = {} if Path(corpus).is_file() else {"split": "train"}
    options = {"column": "premise", "max_pairs": PAIRS, "max_edits": 1, "num_proc": 2}
    data = sa.build(corpus, **split, **options, out=work / "pairs")
    configs = load_folder(data).configs.values()
    in_pairs = {text for pairs in configs for text in pairs.sentences}
    clean = [text for text in corpus_sentences(corpus, "train", "premise") if text not in in_pairs]
    (work / "clean.txt").write_text("\n".join(clean[:CLEAN_CANDIDATES]), encoding="utf-8")
    return sa.probe(
        {"roberta-base": ENCODER},
        data=data,
        clean=work / "clean.txt",
        paragraphs=False,
        analysis=GENERAL,
        locate=True,
        probe="logreg",
        layers=list(LAYERS),
        dtype="float32",
        out=work / "results",
    )


def keep_general_probes(results, out):
    """As in a published copy, nothing quotes the corpus or names a local path."""
    run = read_results(results, with_probes=True)
    shutil.rmtree(out / "probes", ignore_errors=True)
    (out / "probes").mkdir(parents=True)
    entries = []
    for about, content in run.probes:
        if path := FILES.get(about.get("analysis")):
            (out / path).write_bytes(content)
            entries.append({"path": path} | about)
    manifest = LocalPaths(run.manifest).removed_from(run.manifest)
    del manifest["checksum"]
    manifest |= {"probes": entries, "files": ["results.jsonl", *FILES.values()]}
    manifest["settings"]["clean"] = TEXT
    (out / "run.json").write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")
    rows = (json.dumps(row) + "\n" for row in run.measurements if row["analysis"] in FILES)
    (out / "results.jsonl").write_text("".join(rows), encoding="utf-8")


def main():
    options = arguments(
        __doc__, corpus=None, work=ROOT / "build/detector", out=ROOT / "detectors/english"
    )
    with explaining_failures():
        keep_general_probes(train(options.corpus, options.work), options.out)


if __name__ == "__main__":
    main()
