"""`encode` and `log_probs`: a model's numbers for a list of sentences, with no dataset."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from syntactic_anomalies.core.arguments import as_contexts, as_list, as_sentences
from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.encoders.families import check_encoder, is_transformer
from syntactic_anomalies.models.encoders.protocol import POOLINGS
from syntactic_anomalies.models.encoders.word_states import word_vectors
from syntactic_anomalies.models.likelihood.scorer import check_method
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.reference import ModelRef, ModelSpec


def encode(
    sentences: Sequence[str],
    model: ModelSpec,
    *,
    tokenizer: Any = None,
    layer: int | Sequence[int] | str | None = None,
    pooling: str | None = None,
    truncate: bool = False,
    dtype: str = "auto",
    cache: bool = True,
    trust_remote_code: bool = False,
) -> Any:
    """One float32 vector per sentence: by default the last layer's mean over the tokens.

    A sentence-transformers model gives its own embedding, unless `layer` or `pooling` is set.

    Args:
        sentences: The texts to encode.
        model: A Hub id, a folder, `bow`, `FAMILY:PATH`, a function, or a loaded model.
        tokenizer: That of a loaded transformers model.
        layer: 0 is the embeddings, and n the output of the nth block. -1 is the last. With a
            list of layers, or "all", the result has the shape [layers, sentences, width].
        pooling: mean, first or last. With "words", the result is a list with a [words, width]
            array for each sentence, or one such list for each of several layers. The words and
            their vectors are those that `locate` reads. A word that the model does not read has
            a row of NaN.
        truncate: Encode the part that fits of a sentence past the token limit, and do not refuse.
        dtype: auto (bfloat16 where the hardware has it), float32, bfloat16 or float16.
        cache: Whether to read and fill the cache. Words' vectors are never kept in it.
        trust_remote_code: Run the Python code that comes with the model. Read that code first.
    """
    texts, ref = as_sentences(sentences), ModelRef.of(model, tokenizer, trusted=trust_remote_code)
    layers: Any = "last" if layer is None else np.asarray(layer).tolist()
    poolings = as_list(pooling)
    if len(poolings) > 1:
        raise InputError("`encode` takes one pooling. Call it once for each.")
    for name in poolings:
        check_choice("pooling", name, [*POOLINGS, "words"])
    if by_word := poolings == ["words"]:
        poolings = ["mean"]  # Any pooling reads the transformer beneath a sentence embedding.
    is_one_layer = isinstance(layers, int) or layers == "last"
    with LoadedModel(
        ref, ProcessGroup.alone(), dtype, layers=layers, poolings=poolings, cache=cache
    ) as loaded:
        if by_word:
            _check_has_token_states(loaded)
        if not truncate and (cut := loaded.encoder.cut_inputs(texts)):
            loss = (
                "some of their words could get no vector"
                if by_word
                else "two that differ only there would get the same vector"
            )
            raise InputError(
                f"{sum(text in cut for text in texts):,} of {len(texts):,} sentences reach past "
                f"the token limit of {ref.name}, so {loss}. Split them, or pass truncate=True."
            )
        views, states = loaded.encoder.outputs, loaded.token_states
        if not is_one_layer:
            if states is None:
                raise InputError(f"{ref.name} has no layers to choose from. Leave out layer=.")
            if isinstance(layers, list):  # In the order that was asked for.
                views = [views[0]._replace(layer=int(n) % (states.depth + 1)) for n in layers]
        if by_word:
            assert states is not None
            numbers = [view.layer or 0 for view in views]
            words = word_vectors(states, numbers, texts, loaded.processes, cache=cache)
            return words[0] if is_one_layer else words
        loaded.vectors.ensure(texts or ["This gives the width of an empty result."])
        vectors = [loaded.vectors.read(view, texts) for view in views]
        return vectors[0] if is_one_layer else np.stack(vectors)


def _check_has_token_states(model: LoadedModel) -> None:
    check_encoder(model.ref, model.options)
    if not is_transformer(model.ref, model.options):
        raise InputError(
            f"{model.name} gives one vector for a whole sentence, and no state for each token. "
            'pooling="words" needs a transformer.'
        )


def log_probs(
    sentences: Sequence[str],
    model: ModelSpec,
    *,
    tokenizer: Any = None,
    context: str | Sequence[str | None] | None = None,
    method: str | None = None,
    start_token: str = "auto",
    per_word: bool = False,
    dtype: str = "float32",
    cache: bool = True,
    trust_remote_code: bool = False,
) -> Any:
    """Each sentence's log-probability in nats, as an array.

    Args:
        sentences: The texts to score.
        model: A causal or masked language model (a Hub id, a folder or a loaded model), or a
            function from a list of sentences to their log-probabilities.
        tokenizer: That of a loaded model.
        context: Text that is read first and not scored: one for all sentences, or one for each.
        method: sum for a causal model. pll-word-l2r (the default) or pll for a masked one.
        start_token: What a causal model reads first: auto, a token, or none, with which the
            first token scores 0.
        per_word: Give a list of (word, nats) for each sentence instead.
        dtype: float32, bfloat16, float16, or auto for bfloat16 where the hardware has it.
        cache: Whether to read and fill the cache.
        trust_remote_code: Run the Python code that comes with the model. Read that code first.
    """
    texts = as_sentences(sentences)
    if blank := [number for number, text in enumerate(texts, start=1) if not text.strip()]:
        raise InputError(f"Sentence {blank[0]} is empty.")
    contexts = as_contexts(context, len(texts))
    ref = ModelRef.of(model, tokenizer, trusted=trust_remote_code)
    if method is not None:
        check_method([ref], method)
    with LoadedModel(
        ref, ProcessGroup.alone(), dtype, method=method, start_token=start_token, cache=cache
    ) as loaded:
        scores = loaded.scorer.score(texts, contexts)
    return [s.words for s in scores] if per_word else np.array([s.nats for s in scores], float)
