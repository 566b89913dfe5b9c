"""`build --max-pairs` on a large corpus and on a tenth of it: time, memory and reading speed.

The large corpus is made from a real one. Each record joins the start of one sentence to the end of
another, so nearly all are distinct.
"""

import json
import random
import tempfile
from pathlib import Path

from measuring import CLI, arguments, timed, timed_process

from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.corpus import read_tables
from syntactic_anomalies.pairs.building.build import storage_budget
from syntactic_anomalies.pairs.building.candidates import Candidates
from syntactic_anomalies.pairs.building.records import Corpus
from syntactic_anomalies.pairs.building.shuffling import shuffled
from syntactic_anomalies.pairs.building.work_folder import work_folder


def write_corpus(path, texts, megabytes):
    cuts = [(text, text.rfind(" the ")) for text in texts if " the " in text]
    starts, ends = [text[:cut] for text, cut in cuts], [text[cut:] for text, cut in cuts]
    rng = random.Random(0)
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            halves = zip(rng.choices(starts, k=1000), rng.choices(ends, k=1000), strict=True)
            file.write("".join(f"{start}{end}\n" for start, end in halves).encode())


def reading_speed(path, pairs):
    """In MB/s, up to the first record of the seeded order."""
    corpus = Corpus([path], [], [], ReadOptions())
    with work_folder(path.with_name("read")) as work:
        cut = Candidates(work.database, 0, False, (80, 10, 10)).cut
        records = shuffled(lambda: cut(corpus.read()), work.database, 0, storage_budget(pairs))
        seconds, _ = timed(next, records)
    return path.stat().st_size / 1e6 / seconds


def main():
    options = arguments(__doc__, corpus=None, column="premise", megabytes=1000, pairs=200)
    tables = read_tables(options.corpus)
    texts = sorted({text for t in tables for text in t.texts(t.require(options.column))})
    times = []
    for megabytes in (options.megabytes / 10, options.megabytes):
        with tempfile.TemporaryDirectory() as scratch:
            corpus, out = Path(scratch, "corpus.txt"), Path(scratch, "out")
            write_corpus(corpus, texts, megabytes)
            command = ["build", corpus, "--max-pairs", options.pairs, "--out", out]
            seconds, memory, _ = timed_process(*CLI, *command)
            examined = json.loads((out / "build.json").read_text())["examined"]
            print(
                f"{megabytes:,g} MB: {seconds:.0f} s, {memory:.2f} GB, {examined:,} sentences "
                f"examined, read at {reading_speed(corpus, options.pairs):.1f} MB/s",
                flush=True,
            )
            times.append(seconds)
    print(f"ten times the text: {times[1] / times[0]:.1f}x the time")


if __name__ == "__main__":
    main()
