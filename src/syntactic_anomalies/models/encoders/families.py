"""The kinds of encoder, and which options apply to each."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from syntactic_anomalies.core.errors import InputError, check_choice, first_line
from syntactic_anomalies.models.compute.modes import restoring_modes
from syntactic_anomalies.models.encoders.protocol import Encoder, EncoderOptions, View
from syntactic_anomalies.models.encoders.recurrent.gensen import GenSen
from syntactic_anomalies.models.encoders.recurrent.infersent import InferSent
from syntactic_anomalies.models.encoders.recurrent.skipthoughts import SkipThoughts
from syntactic_anomalies.models.encoders.word_vectors import load_parser_vectors, load_text_vectors
from syntactic_anomalies.models.loading.transformer import Head
from syntactic_anomalies.models.naming.reference import ModelRef

# On a CPU's token budget this makes batches of 24.
_NOMINAL_LENGTH = 32


class FunctionEncoder(Encoder):
    def __init__(self, name: str, function: Callable[[list[str]], Any]) -> None:
        self.name = name
        self.outputs = [View()]
        self.fingerprint = None  # Nothing tells when a function has changed.
        self.details = {}
        self._function = function

    def lengths(self, texts: Sequence[str]) -> list[int]:
        return [_NOMINAL_LENGTH] * len(texts)

    def extract(self, batch: Sequence[str]) -> list[np.ndarray]:
        # A SentenceTransformer's `encode` leaves the caller's model in evaluation mode.
        with restoring_modes(getattr(self._function, "__self__", None)):
            vectors = self._function(list(batch))
        if isinstance(vectors, torch.Tensor):
            vectors = vectors.detach().float().cpu().numpy()
        try:
            return [np.array(vectors, dtype=np.float32)]
        except (TypeError, ValueError) as error:
            raise InputError(
                f"{self.name} must return one vector of numbers per sentence: {first_line(error)}"
            ) from error


FAMILIES: dict[str, Callable[[str, EncoderOptions], Encoder]] = {
    "bow": load_parser_vectors,
    "glove": load_text_vectors,
    "infersent": InferSent,
    "skipthoughts": SkipThoughts,
    "gensen": GenSen,
}
_WITHOUT_NETWORK = ("bow", "glove")


def is_neural(ref: ModelRef) -> bool:
    """Whether it has weights that we can randomise."""
    return not ref.is_function and ref.family not in _WITHOUT_NETWORK


def load_encoder(ref: ModelRef, options: EncoderOptions) -> Encoder:
    if options.layers != "last" or options.poolings:
        ref = _transformer_beneath(ref)
    if ref.is_function:
        return FunctionEncoder(ref.name, ref.function("encode"))
    if isinstance(ref.source, str):
        family, colon, path = ref.source.partition(":")
        if family in FAMILIES:
            encoder = FAMILIES[family](path, options)
            encoder.name = ref.name
            return encoder
        if colon and not Path(ref.source).exists():
            check_choice("encoder family", family, [*FAMILIES, "python"])
        if Path(ref.source).is_file():
            raise InputError(
                f"{ref.source} is a file. Name a model's folder, or glove:FILE for word vectors."
            )
    return _load_transformer(ref, options)


def _transformer_beneath(ref: ModelRef) -> ModelRef:
    """A loaded SentenceTransformer has layers as one read from disk does."""
    first = ref.source[0] if isinstance(ref.source, torch.nn.Sequential) else None
    if network := getattr(first, "auto_model", None):
        return ModelRef.of(network, ref.source.tokenizer, ref.name)
    return ref


def _load_transformer(ref: ModelRef, options: EncoderOptions) -> Encoder:
    # Imported here because transformers takes seconds to load.
    from syntactic_anomalies.models.encoders.static_embeddings import StaticEmbeddings
    from syntactic_anomalies.models.encoders.transformer import (
        SentenceTransformerEncoder,
        TransformerEncoder,
    )
    from syntactic_anomalies.models.loading.loader import load_model
    from syntactic_anomalies.models.loading.pretrained import sentence_transformer_modules

    modules = sentence_transformer_modules(ref)
    if modules and not modules[0].endswith(("Transformer", "CLIPModel")):
        return StaticEmbeddings(ref, options)
    own_embedding = bool(modules) and options.layers == "last" and not options.poolings
    head: Head = "sentence_embedding" if own_embedding else "none"
    model = load_model(ref, head, options.device, options.dtype, random_seed=options.random_seed)
    return (
        SentenceTransformerEncoder(model) if own_embedding else TransformerEncoder(model, options)
    )


def unused_options(ref: ModelRef, encoder: Encoder, options: EncoderOptions) -> list[str]:
    """A note for each. A transformer, the only encoder with layers, uses them all."""
    view, notes = encoder.outputs[0], []
    if view.layer is not None:
        return []
    if options.layers != "last":
        notes.append(f"--layers does not apply to {ref.name}, which has no layers to choose from.")
    if set(options.poolings) - {view.pooling}:
        own = "takes the mean" if view.pooling == "mean" else "does its own pooling"
        notes.append(f"--pooling does not apply to {ref.name}, which {own}.")
    if options.dtype != "auto" and (ref.is_function or options.dtype != "float32"):
        own = "sets its own precision" if ref.is_function else "always runs in float32"
        # It still sets the precision of the probes.
        notes.append(f"--dtype does not apply to the vectors of {ref.name}, which {own}.")
    return notes
