"""`score english` against roberta-base's own preference, and its memory on a long corpus."""

import tempfile
from pathlib import Path

from measuring import CLI, arguments, describe_machine, timed, timed_process

import syntactic_anomalies as sa
from syntactic_anomalies.pairs.loading import load_folder

# A batch encodes each distinct line once, so the corpus can be long. All are read and written.
DISTINCT_LINES = 20


def main():
    options = arguments(__doc__, data=None, pairs=450, lines=400_000)
    describe_machine()
    tasks = load_folder(options.data).configs.values()
    size = 2 * options.pairs // len(tasks)
    sentences = [text for task in tasks for text in task.sample(size, "detector").sentences]
    model = sa.load_probe("english").model
    calls = {
        "score english": lambda texts: sa.score("english", texts),
        "pseudo-log-likelihood": lambda texts: sa.log_probs(texts, model, cache=False),
    }
    seconds = {}
    for name, call in calls.items():
        call(sentences[:2])  # For the imports. Each call loads its model anew.
        seconds[name], _ = timed(call, sentences)
        print(f"{name}: {seconds[name]:.1f} s for {len(sentences):,} sentences, with loading")
    print(f"Ratio: {seconds['pseudo-log-likelihood'] / seconds['score english']:.1f}")

    for count in (options.lines // 20, options.lines):
        with tempfile.TemporaryDirectory() as scratch:
            corpus, passing = Path(scratch) / "corpus.txt", Path(scratch) / "passing.txt"
            lines = (sentences[number % DISTINCT_LINES] + "\n" for number in range(count))
            corpus.write_text("".join(lines), encoding="utf-8")
            _, peak, _ = timed_process(*CLI, "score", "english", corpus, "--passing", passing)
        print(f"{count:,} lines: {peak:.2f} GB of memory")


if __name__ == "__main__":
    main()
