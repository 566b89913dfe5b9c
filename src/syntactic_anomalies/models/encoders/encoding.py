"""`encode`: sentences in, vectors out."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from syntactic_anomalies.core.arguments import as_list, as_sentences
from syntactic_anomalies.core.errors import InputWarning
from syntactic_anomalies.models.cache.outputs import open_outputs
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.encoders.families import load_encoder, unused_options
from syntactic_anomalies.models.encoders.protocol import EncoderOptions, Layers
from syntactic_anomalies.models.naming.reference import ModelRef, ModelSpec


def encode(
    sentences: Sequence[str],
    model: ModelSpec,
    *,
    tokenizer: Any = None,
    layer: int | None = None,
    pooling: str | None = None,
    dtype: str = "auto",
    cache: bool = True,
) -> np.ndarray:
    """One float32 vector per sentence: by default the last layer's mean over the tokens.

    A sentence-transformers model gives its own sentence embedding, unless `layer` or `pooling`
    is set. Layer 0 is the embeddings. A loaded transformers model needs its `tokenizer`.
    """
    texts = as_sentences(sentences)
    processes = ProcessGroup.alone()
    layers: Layers = "last" if layer is None else [layer]
    options = EncoderOptions(processes.device, dtype, layers, as_list(pooling))
    ref = ModelRef.of(model, tokenizer)
    encoder = load_encoder(ref, options)
    for note in unused_options(ref, encoder, options):
        warnings.warn(note, InputWarning, stacklevel=2)
    with open_outputs(encoder, processes, cache=cache) as vectors:
        vectors.ensure(texts or ["This gives the width of an empty result."])
        return vectors.read(encoder.outputs[0], texts)
