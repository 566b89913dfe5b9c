"""Encoding in float32, beside sentence-transformers and the machine's matrix-multiply peak.

A masked model reads the normal halves of `--data`, and a causal one reads whole pairs. Both sides
get each sentence once, and loading is left out. `--beside` names another version's src folder.
"""

import random
from functools import partial

import numpy as np
import torch
from measuring import arguments, at_best_batch_size, describe_machine, study_data, timed, versions
from sentence_transformers import SentenceTransformer

from syntactic_anomalies.models.compute import kernels


@torch.no_grad()
def peak_flops(device):
    """The best of PyTorch's own product and ours, on large square matrices."""
    size = 2048 if device.type == "cpu" else 8192
    inputs, best = torch.randn(size, size, device=device), 0
    for is_ours in (False, True):
        layer = torch.nn.Linear(size, size, device=device)
        if is_ours and kernels.are_available(device):
            kernels.install(layer)
        for _ in range(20):
            best = max(best, 2 * size**3 / timed(lambda f: f(inputs)[0, 0].item(), layer)[0])
    return best


def model_flops(rival, sentences):
    """Two operations per linear weight and token, and the attention products."""
    model = rival[0].auto_model
    layers = (module for module in model.encoder.modules() if isinstance(module, torch.nn.Linear))
    weights, config = sum(layer.weight.numel() for layer in layers), model.config
    attention = 4 * config.hidden_size * config.num_hidden_layers
    lengths = map(len, rival.tokenizer(sentences)["input_ids"])
    return sum(2 * weights * length + attention * length**2 for length in lengths)


def compare(name, sentences, device, beside, *, with_peak=False):
    rival = SentenceTransformer(name, device=device.type, model_kwargs={"dtype": torch.float32})
    if rival.tokenizer.pad_token is None:
        rival.tokenizer.pad_token = rival.tokenizer.eos_token
        rival[1] = type(rival[1])(rival.get_embedding_dimension(), "mean")
    sizes = (8, 16, 32, 64) if device.type == "cpu" else (128, 256, 512, 1024)
    size, plain, expected = at_best_batch_size(rival.encode, sentences, sizes)
    print(f"{name}, {len(sentences):,} sentences")
    print(f"  sentence-transformers in batches of {size}: {plain:.1f} s", flush=True)
    peak = peak_flops(device) if with_peak else None
    for version, run in versions(beside).items():
        seconds, vectors = run("encode", sentences, name, dtype="float32")
        norm = partial(np.linalg.norm, axis=1)
        print(
            f"  {version}: {seconds:.1f} s, {plain / seconds:.2f}x. Its vectors differ by at most "
            f"{(norm(vectors - expected) / norm(expected)).max():.0e} of their length.",
            flush=True,
        )
        if peak:
            flops = model_flops(rival, sentences) / seconds
            print(f"    {flops / 1e9:.0f} of {peak / 1e9:.0f} GFLOP/s, {flops / peak:.0%}")


def main():
    options = arguments(
        __doc__,
        data=None,
        masked="FacebookAI/roberta-base",
        causal="openai-community/gpt2",
        sentences=5000,
        pairs=3000,
        beside="",
    )
    device = describe_machine()
    tasks = study_data(options.data).tasks
    normal = {text for task in tasks for text in task.sentences[task.labels == 0]}
    sentences = random.Random(0).sample(sorted(normal), options.sentences)
    compare(options.masked, sentences, device, options.beside, with_peak=True)
    samples = (task.sample(2 * options.pairs // len(tasks), 0) for task in tasks)
    sentences = list(dict.fromkeys(text for pairs in samples for text in pairs.sentences))
    compare(options.causal, sentences, device, options.beside)


if __name__ == "__main__":
    main()
