"""The kinds of encoder, and which options apply to each."""

import glob
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from syntactic_anomalies.core.errors import InputError, check_choice, first_line
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.compute.modes import restoring_modes
from syntactic_anomalies.models.encoders.protocol import Encoder, EncoderOptions, View
from syntactic_anomalies.models.encoders.recurrent.gensen import GenSen
from syntactic_anomalies.models.encoders.recurrent.infersent import InferSent
from syntactic_anomalies.models.encoders.recurrent.skipthoughts import SkipThoughts
from syntactic_anomalies.models.encoders.word_vectors import load_parser_vectors, load_text_vectors
from syntactic_anomalies.models.loading.tokenizer_checks import check_unchangeable
from syntactic_anomalies.models.loading.transformer import Head, Transformer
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

Loader = Callable[[ModelRef, Head], Transformer]


def is_neural(ref: ModelRef) -> bool:
    """Whether it has weights that we can randomise."""
    return not ref.is_function and ref.family not in _WITHOUT_NETWORK


def is_transformer(ref: ModelRef, options: EncoderOptions) -> bool:
    """Whether it has layers, and a state for each token."""
    ref = _as_read(ref, options)
    if ref.is_function or ref.family in FAMILIES:
        return False
    # Imported here because transformers takes seconds to load.
    from syntactic_anomalies.models.loading.pretrained import sentence_transformer_modules

    modules = sentence_transformer_modules(ref)
    return not modules or modules[0].endswith(("Transformer", "CLIPModel"))


def check_encoder(ref: ModelRef, options: EncoderOptions) -> None:
    """Find a wrong name or option before the work starts, without loading any weights."""
    ref = _as_read(ref, options)
    if ref.is_function:
        ref.function("encode")
    elif ref.family in FAMILIES:
        paths = ref.text.partition(":")[2]
        starts = [Path(path).expanduser() for path in paths.split(",")]
        if not all(any(path.parent.glob(f"{glob.escape(path.name)}*")) for path in starts):
            FAMILIES[ref.family](paths, options)  # It says best which file is missing.
    else:
        from syntactic_anomalies.models.loading.pretrained import check_readable, layer_count

        _check_names_a_model(ref)
        check_readable(ref)
        has_layers = options.layers != "last" and is_transformer(ref, options)
        if depth := has_layers and layer_count(ref):
            options.views(ref.name, depth)  # Refuses layers that it lacks.


def load_encoder(ref: ModelRef, options: EncoderOptions, load: Loader | None = None) -> Encoder:
    """`load` gives the transformer, for a caller who may have it in memory already."""
    ref = _as_read(ref, options)
    if ref.is_function:
        function = ref.function("encode")
        if isinstance(owner := getattr(function, "__self__", None), torch.nn.Sequential):
            check_unchangeable(getattr(owner[0], "tokenizer", None), ref.name)
        return FunctionEncoder(ref.name, function)
    if isinstance(ref.source, str) and ref.family in FAMILIES:
        encoder = FAMILIES[ref.family](ref.source.partition(":")[2], options)
        encoder.name = ref.name
        return encoder
    _check_names_a_model(ref)
    return _load_transformer(ref, options, load)


def _check_names_a_model(ref: ModelRef) -> None:
    if not isinstance(ref.source, str):
        return
    if ":" in ref.source and not Path(ref.source).exists():
        check_choice("encoder family", ref.family, [*FAMILIES, "python"])
    if Path(ref.source).is_file():
        raise InputError(
            f"{ref.source} is a file. Name a model's folder, or glove:FILE for word vectors."
        )


def _as_read(ref: ModelRef, options: EncoderOptions) -> ModelRef:
    """A loaded SentenceTransformer has layers, as one read from disk does."""
    first = ref.source[0] if isinstance(ref.source, torch.nn.Sequential) else None
    if options.chooses_views and (network := getattr(first, "auto_model", None)):
        return ModelRef.of(network, ref.source.tokenizer, ref.name)
    return ref


def _load_transformer(ref: ModelRef, options: EncoderOptions, load: Loader | None) -> Encoder:
    from syntactic_anomalies.models.encoders.static_embeddings import StaticEmbeddings
    from syntactic_anomalies.models.encoders.transformer import (
        SentenceTransformerEncoder,
        TransformerEncoder,
    )
    from syntactic_anomalies.models.loading.loader import load_transformer
    from syntactic_anomalies.models.loading.pretrained import sentence_transformer_modules

    if not is_transformer(ref, options):
        return StaticEmbeddings(ref, options)
    own_embedding = not options.chooses_views and bool(sentence_transformer_modules(ref))
    head: Head = "sentence_embedding" if own_embedding else "none"
    if load:
        model = load(ref, head)
    else:
        seed = options.random_seed
        model = load_transformer(ref, head, options.device, options.dtype, random_seed=seed)
    if own_embedding:
        return SentenceTransformerEncoder(model)
    return TransformerEncoder(model, options)


def remark_on_unused_options(ref: ModelRef, encoder: Encoder, options: EncoderOptions) -> None:
    """A transformer, the only encoder with layers, uses them all."""
    view = encoder.outputs[0]
    if view.layer is not None:
        return
    if options.layers != "last":
        remark(f"--layers does not apply to {ref.name}, which has no layers to choose from.")
    if set(options.poolings) - {view.pooling}:
        own = "takes the mean" if view.pooling == "mean" else "does its own pooling"
        remark(f"--pooling does not apply to {ref.name}, which {own}.")
    if options.dtype != "auto" and (ref.is_function or options.dtype != "float32"):
        own = "sets its own precision" if ref.is_function else "always runs in float32"
        # It still sets the precision of the probes.
        remark(f"--dtype does not apply to the vectors of {ref.name}, which {own}.")
