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


def speed(name, suites):
    processes = ProcessGroup.alone()
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, pad_token="<|endoftext|>")
    plain_loop(model.to(processes.device), tokenizer, ["This sets the model up."], 1)
    times = []
    options = {"space_correction": True, "cache": False}
    with LoadedModel(ModelRef.of(name), processes, "float32", **options) as ours:
        ours.scorer.score(["This sets the model up."])
        for suite in suites:
            seconds, (words,) = timed(lambda suite=suite: list(score_words(ours.scorer, [suite])))
            texts = [text.text for text in suite.texts]
            plain = [timed(plain_loop, model, tokenizer, texts, size) for size in BATCH_SIZES]
            times.append([seconds, *(taken for taken, _ in plain)])
            best, gap = min(times[-1][1:]), np.mean(words.by_text() - plain[0][1])
            print(
                f"{suite.name}: {seconds:.1f} s, {seconds / best:.2f} of the plain loop's best. "
                f"The correction adds {gap:.2f} bits a sentence."
            )
    seconds, *plain = np.sum(times, axis=0)
    shares = [own / min(others) for own, *others in times]
    print(
        f"{name}, {len(suites)} suites: {seconds:.0f} s, {seconds / min(plain):.2f} of the plain "
        f"loop's {min(plain):.0f} s. A suite takes from {min(shares):.2f} to {max(shares):.2f}."
    )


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
    describe_machine()
    speed(options.model, read_stimuli(options.suites, Layout(), ReadOptions()))
    memory(options.long_model, map(int, filter(None, options.words.split(","))))


if __name__ == "__main__":
    main()
