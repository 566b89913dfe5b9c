"""Encoding speed beside sentence-transformers, and as a share of the matrix-multiply peak."""

import random

import numpy as np
import torch
from measuring import arguments, describe_machine, study_data, timed
from sentence_transformers import SentenceTransformer

from syntactic_anomalies.models.cache.outputs import open_outputs
from syntactic_anomalies.models.compute.devices import resolve_dtype
from syntactic_anomalies.models.compute.kernels import are_available, install
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.encoders.families import load_encoder
from syntactic_anomalies.models.encoders.protocol import EncoderOptions
from syntactic_anomalies.models.naming.reference import ModelRef


def ours(encoder, sentences):
    with open_outputs(encoder, ProcessGroup.alone(), cache=False) as vectors:
        vectors.ensure(sentences)
        return vectors.read(encoder.outputs[0], sentences)


@torch.no_grad()
def peak_flops(device, dtype):
    """The best of PyTorch's own product and the prepacked one, on large square matrices."""
    size = 2048 if device.type == "cpu" else 8192
    inputs, best = torch.randn(size, size, dtype=dtype, device=device), 0
    for packed in (False, True):
        layer = torch.nn.Linear(size, size, dtype=dtype, device=device)
        if packed and are_available(device):
            install(layer)
        for _ in range(10):
            best = max(best, 2 * size**3 / timed(lambda f: f(inputs)[0, 0].item(), layer)[0])
    return best


def model_flops(model, lengths):
    """Two operations per linear weight and token, and the attention products."""
    layers = (module for module in model.encoder.modules() if isinstance(module, torch.nn.Linear))
    weights, config = sum(layer.weight.numel() for layer in layers), model.config
    attention = 4 * config.hidden_size * config.num_hidden_layers
    return sum(2 * weights * length + attention * length**2 for length in lengths)


def main():
    options = arguments(__doc__, data=None, model="FacebookAI/roberta-base", sentences=300)
    device = describe_machine()
    dtype = resolve_dtype("auto", device)
    tasks = study_data(options.data).tasks
    normal = {text for task in tasks for text in task.sentences[task.labels == 0]}
    sentences = random.Random(0).sample(sorted(normal), options.sentences)

    # Loading and a first call are left out on both sides.
    encoder = load_encoder(ModelRef.of(options.model), EncoderOptions(device))
    ours(encoder, sentences[:16])
    seconds, vectors = timed(ours, encoder, sentences)
    print(f"ours, {dtype}: {len(sentences) / seconds:.1f} sentences/s")

    rival = SentenceTransformer(options.model, device=device.type)
    rival.encode(sentences[:16])
    plain, expected = timed(rival.encode, sentences)
    print(f"sentence-transformers as it comes: {len(sentences) / plain:.1f} sentences/s")
    rival.to(dtype)
    by_batch = {32: plain} if dtype == torch.float32 else {}
    for size in (8, 16, 32, 64, 128) if device.type == "cpu" else (128, 256, 512, 1024):
        if size not in by_batch:
            by_batch[size] = timed(rival.encode, sentences, batch_size=size)[0]
        print(f"  {dtype}, batches of {size}: {len(sentences) / by_batch[size]:.1f} sentences/s")

    flops = model_flops(rival[0].auto_model, encoder.lengths(sentences)) / seconds
    peak = peak_flops(device, dtype)
    error = np.linalg.norm(vectors - expected, axis=1) / np.linalg.norm(expected, axis=1)
    print(f"against its best at the same dtype: {min(by_batch.values()) / seconds:.2f}x")
    print(f"against it as it comes: {plain / seconds:.2f}x")
    print(f"{flops / 1e9:.0f} of {peak / 1e9:.0f} GFLOP/s: {flops / peak:.0%} of the peak")
    print(f"largest relative difference from its vectors: {error.max():.1e}")


if __name__ == "__main__":
    main()
