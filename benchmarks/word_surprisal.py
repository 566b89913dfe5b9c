"""Test suites against a plain batched loop, and the memory of texts of growing length.

`--suites` is a SyntaxGym suite or a folder of them. Neither side's time includes loading the model.
"""

import tempfile
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
import transformers
from measuring import CLI, arguments, describe_machine, timed, timed_process

from syntactic_anomalies.analyses.word_surprisal import score_words
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.pairs.layout import SAMPLE
from syntactic_anomalies.stimuli.reading import Layout, read_stimuli

BATCH_SIZES = (16, 32, 64)


@torch.inference_mode()
def plain_loop(model, tokenizer, texts, size):
    """Each text's surprisal in bits. It does not correct for spaces or add up words, as we do."""
    found = []
    for start in range(0, len(texts), size):
        started = [tokenizer.bos_token + text for text in texts[start : start + size]]
        batch = tokenizer(started, padding=True, return_tensors="pt").to(model.device)
        log_probs = model(**batch, use_cache=False).logits[:, :-1].log_softmax(-1)
        own = log_probs.gather(2, batch.input_ids[:, 1:, None])[..., 0]
        found += (own * batch.attention_mask[:, 1:]).sum(1).tolist()
    return -np.array(found) / np.log(2)


def plain_seconds(name, suites, device):
    """For each suite and batch size. Also each suite's surprisals."""
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, pad_token="<|endoftext|>")
    plain_loop(model.to(device), tokenizer, ["This sets the model up."], 1)
    texts = ([text.text for text in suite.texts] for suite in suites)
    runs = [[timed(plain_loop, model, tokenizer, own, n) for n in BATCH_SIZES] for own in texts]
    return np.array([[seconds for seconds, _ in own] for own in runs]), [own[0][1] for own in runs]


def our_seconds(name, runs, corrected):
    """For each run, which is a list of suites. Also each suite's surprisals."""
    options = {"space_correction": corrected, "cache": False}
    with LoadedModel(ModelRef.of(name), ProcessGroup.alone(), "float32", **options) as model:
        model.scorer.score(["This sets the model up."])
        found = [timed(list, score_words(model.scorer, suites)) for suites in runs]
    return np.array([s for s, _ in found]), [words.by_text() for _, own in found for words in own]


def speed(name, suites, device):
    by_size, expected = plain_seconds(name, suites, device)
    plain = by_size[:, by_size.sum(axis=0).argmin()]
    print(f"{name}, {len(suites)} suites, a plain loop at its best batch size: {plain.sum():.0f} s")
    for corrected in (True, False):
        print("With the space correction:" if corrected else "Without it:")
        seconds, bits = our_seconds(name, [[suite] for suite in suites], corrected)
        shares = seconds / plain
        print(
            f"  one by one: {seconds.sum():.0f} s, {seconds.sum() / plain.sum():.2f} of that. A "
            f"suite takes {shares.min():.2f} to {shares.max():.2f}, and {(shares <= 0.5).sum()} "
            "take at most half."
        )
        (seconds,), _ = our_seconds(name, [suites], corrected)
        print(f"  in one run: {seconds:.0f} s, {seconds / plain.sum():.2f} of that")
    error = np.abs(np.concatenate(bits) - np.concatenate(expected)).max()
    print(f"Without it, a sentence differs by at most {error:.4f} bits.")


def memory(name, lengths):
    for length in lengths:
        with tempfile.TemporaryDirectory() as scratch:
            # Numbered, so that no window is found in the cache.
            words = islice(cycle(SAMPLE.read_text(encoding="utf-8").split()), length)
            text = " ".join(word if n % 200 else str(n) for n, word in enumerate(words))
            (file := Path(scratch) / "text.txt").write_text(text, encoding="utf-8")
            command = ["surprisal", file, "--model", name, "--out", Path(scratch) / "out"]
            seconds, peak, _ = timed_process(*CLI, *command, SYNTACTIC_ANOMALIES_CACHE=scratch)
        print(f"{name}, one text of {length:,} words: {seconds:.0f} s, {peak:.2f} GB at the peak")


def main():
    options = arguments(
        __doc__,
        suites=None,
        model="openai-community/gpt2",
        long_model="EleutherAI/pythia-70m",
        words="5000,20000,80000",
    )
    suites = read_stimuli(options.suites, Layout(), ReadOptions())
    speed(options.model, suites, describe_machine())
    memory(options.long_model, map(int, filter(None, options.words.split(","))))


if __name__ == "__main__":
    main()
