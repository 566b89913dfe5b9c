"""From a model reference to an encoder."""

from collections.abc import Callable
from pathlib import Path

import torch

from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.models.encoders.function import FunctionEncoder
from syntactic_anomalies.models.encoders.protocol import Encoder, EncoderOptions
from syntactic_anomalies.models.encoders.recurrent.gensen import GenSen
from syntactic_anomalies.models.encoders.recurrent.infersent import InferSent
from syntactic_anomalies.models.encoders.recurrent.skipthoughts import SkipThoughts
from syntactic_anomalies.models.encoders.word_vectors import load_parser_vectors, load_text_vectors
from syntactic_anomalies.models.model import Head
from syntactic_anomalies.models.reference import ModelRef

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
    from syntactic_anomalies.models.encoders.sentence_transformer import SentenceTransformerEncoder
    from syntactic_anomalies.models.encoders.static_embeddings import StaticEmbeddings
    from syntactic_anomalies.models.encoders.transformer import TransformerEncoder
    from syntactic_anomalies.models.loading import load_model
    from syntactic_anomalies.models.reading import sentence_transformer_modules

    modules = sentence_transformer_modules(ref)
    if modules and not modules[0].endswith(("Transformer", "CLIPModel")):
        return StaticEmbeddings(ref, options)
    own_embedding = bool(modules) and options.layers == "last" and not options.poolings
    head: Head = "sentence_embedding" if own_embedding else "none"
    model = load_model(ref, head, options.device, options.dtype, random_seed=options.random_seed)
    return (
        SentenceTransformerEncoder(model) if own_embedding else TransformerEncoder(model, options)
    )
