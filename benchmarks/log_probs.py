"""Scoring in float32, beside minicons and a plain loop, and a long sentence's memory.

`--data` is a folder of pairs, and `--beside` names another version's src folder. minicons is no
dependency of the package: `make bench` installs it.
"""

import sys
from functools import partial

import numpy as np
import transformers
from measuring import (
    arguments,
    at_best_batch_size,
    describe_machine,
    timed,
    timed_process,
    versions,
)
from plain_model import plain_log_prob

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


def in_batches(score, sentences, batch_size):
    starts = range(0, len(sentences), batch_size)
    return [nats for start in starts for nats in score(sentences[start : start + batch_size])]


def compare(name, method, sentences, sizes, device, beside):
    print(f"{name}, {method}, {len(sentences):,} sentences")
    theirs = partial(in_batches, by_minicons(name, method, device))
    size, *measured = at_best_batch_size(theirs, sentences, sizes)
    rivals = {f"minicons in batches of {size}": measured}
    if method != "sum":
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model = transformers.AutoModelForMaskedLM.from_pretrained(name).to(device)
        plain = partial(plain_log_prob, model, tokenizer)
        rivals["a plain loop"] = timed(lambda: list(map(plain, sentences)))
    for version, run in versions(beside).items():
        seconds, scores = run("log_probs", sentences, name, method=method)
        print(f"  {version}: {seconds:.1f} s")
        for rival, (taken, expected) in rivals.items():
            print(
                f"    {taken / seconds:.2f}x {rival} ({taken:.1f} s), within "
                f"{np.abs(scores - np.array(expected)).max():.4f} nats",
                flush=True,
            )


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
        pairs=800,
        words=100,
        beside="",
    )
    where = describe_machine(), options.beside
    compare(options.masked, "pll-word-l2r", sample(options.data, options.pairs), (1, 4, 16), *where)
    compare(options.causal, "sum", sample(options.data, 10 * options.pairs), (8, 32, 128), *where)
    memory(options.masked, options.words)
    memory(options.causal, options.words)


if __name__ == "__main__":
    main()
