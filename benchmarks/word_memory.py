"""The disk and memory of `probe --locate` with 4,000 pairs an anomaly, at every layer.

Each sentence stores the same number of words whatever its length, and batches are cut by token
count. So it takes short sentences, which need the same room and a third of the time.
"""

import tempfile
from pathlib import Path

import datasets
from measuring import CLI, arguments, corpus_column, describe_machine, empty_cache, timed_process

import syntactic_anomalies as sa

# Too few short sentences have a subn_obn pair, so bshift stands in for it.
ANOMALIES = ("mod_noun", "verb_ob", "bshift", "agree_shift")
MOST_WORDS = 8


def main():
    options = arguments(__doc__, corpus=None, encoder="FacebookAI/roberta-base", pairs=4000)
    describe_machine()
    with tempfile.TemporaryDirectory() as scratch:
        folder, cache = Path(scratch), empty_cache(scratch)
        texts = corpus_column(options.corpus, "train", "hypothesis")
        short = [text for text in texts if len(text.split()) <= MOST_WORDS]
        (folder / "short.txt").write_text("\n".join(short), encoding="utf-8")
        settings = {"anomaly": ANOMALIES, "max_pairs": options.pairs, "paragraphs": False}
        data = sa.build(folder / "short.txt", num_proc=2, out=folder / "data", **settings)
        for name in ANOMALIES:
            print(
                name, sum(map(len, datasets.load_dataset(str(data), name).values())) // 2, "pairs"
            )
        command = ["probe", "--encoder", options.encoder, "--data", data, "--out", folder / "out"]
        command += ["--layers", "all", "--probe", "logreg", "--locate"]
        seconds, peak, printed = timed_process(*CLI, *command, SYNTACTIC_ANOMALIES_CACHE=cache)
        print(*(line for line in printed.splitlines() if " GB " in line), sep="\n")
        files = [*(cache / "vectors").rglob("*"), *(folder / "out").rglob("*")]
        disk = sum(path.stat().st_size for path in files) / 1e9
        print(f"Measured: {disk:.2f} GB of disk, {peak:.2f} GB of memory, {seconds / 60:.0f} min.")


if __name__ == "__main__":
    main()
