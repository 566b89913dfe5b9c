"""Scoring against minicons at its best batch size, both in float32, and a long sentence's memory.

`--data` is a folder of pairs. minicons is no dependency of the package: `make bench` installs it.
"""

import sys
from functools import partial

import numpy as np
from measuring import arguments, describe_machine, timed, timed_process

from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.pairs.layout import SAMPLE
from syntactic_anomalies.pairs.loading import load_test_sets

MEMORY = """
import sys
import syntactic_anomalies as sa
words = open(sys.argv[2], encoding="utf-8").read().split()[: int(sys.argv[3])]
sa.log_probs([" ".join(words)], sys.argv[1], cache=False)
"""


def sample(folder, pairs):
    """Whole pairs, as many from each task."""
    ((_, tests),) = load_test_sets([folder], [], [])
    size = 2 * max(1, pairs // len(tests))
    return [sentence for test in tests for sentence in test.sample(size, 0).sentences]


def by_minicons(name, method, device):
    """A function from a batch to its scores, under our convention."""
    from minicons import scorer

    total = {"reduction": lambda nats: nats.sum().item()}
    if method == "sum":
        model = scorer.IncrementalLMScorer(name, str(device))
        return partial(model.sequence_score, bos_token=True, **total)
    model = scorer.MaskedLMScorer(name, str(device))
    # minicons calls the tokenizer by a name that transformers 5 dropped.
    model.tokenizer.batch_encode_plus = model.tokenizer
    return partial(model.sequence_score, PLL_metric="within_word_l2r", **total)


def in_batches(score, sentences, size):
    starts = range(0, len(sentences), size)
    return [nats for start in starts for nats in score(sentences[start : start + size])]


def compare(name, method, sentences, sizes):
    processes = ProcessGroup.alone()
    theirs = by_minicons(name, method, processes.device)
    theirs(sentences[:2])
    with LoadedModel(ModelRef.of(name), processes, "float32", method=method, cache=False) as ours:
        ours.scorer.score(["This sets the model up."])
        seconds, scores = timed(ours.scorer.score, sentences)
    print(
        f"{name}, {method}, {len(sentences):,} sentences: {len(sentences) / seconds:.1f} a second"
    )
    best = np.inf
    for size in sizes:
        taken, expected = timed(in_batches, theirs, sentences, size)
        best = min(best, taken)
        print(f"  minicons in batches of {size}: {len(sentences) / taken:.1f} a second")
    error = np.abs(np.subtract([score.nats for score in scores], expected)).max()
    print(f"  {best / seconds:.2f} times its best. Scores differ by at most {error:.4f} nats.")


def memory(name, most_words):
    for words in (5, most_words):
        seconds, peak, _ = timed_process(sys.executable, "-c", MEMORY, name, SAMPLE, words)
        print(f"{name}, {words} words: {seconds:.0f} s, and the process peaks at {peak:.2f} GB")


def main():
    options = arguments(
        __doc__,
        data=None,
        masked="FacebookAI/roberta-base",
        causal="openai-community/gpt2",
        pairs=27,
        words=100,
    )
    describe_machine()
    compare(options.masked, "pll-word-l2r", sample(options.data, options.pairs), (1, 4, 16))
    compare(options.causal, "sum", sample(options.data, 10 * options.pairs), (8, 32, 128))
    memory(options.masked, options.words)
    memory(options.causal, options.words)


if __name__ == "__main__":
    main()
