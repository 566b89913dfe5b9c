"""`log_probs`: sentences in, their log-probabilities out, through the cache."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from syntactic_anomalies.core.arguments import as_sentences
from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.corpus.words import word_spans
from syntactic_anomalies.models.cache.outputs import open_outputs
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.likelihood.log_probs import METHODS, LogProbs
from syntactic_anomalies.models.loading.transformer import NoHead
from syntactic_anomalies.models.naming.reference import ModelRef, ModelSpec


class SentenceScore(NamedTuple):
    nats: float
    tokens: int
    words: list[tuple[str, float]]


def log_probs(
    sentences: Sequence[str],
    model: ModelSpec,
    *,
    tokenizer: Any = None,
    method: str | None = None,
    per_word: bool = False,
    dtype: str = "float32",
    cache: bool = True,
) -> Any:
    """Each sentence's log-probability in nats, as an array.

    With `per_word`, a list of (word, nats) for each sentence instead. The method is `sum` for a
    causal model, and `pll-word-l2r` or `pll` for a masked one. A loaded model needs its tokenizer.
    """
    texts, processes = as_sentences(sentences), ProcessGroup.alone()
    if blank := [number for number, text in enumerate(texts, start=1) if not text.strip()]:
        raise InputError(f"Sentence {blank[0]} is empty.")
    ref = ModelRef.of(model, tokenizer)
    (method,) = choose_methods([ref], method)
    scorer = load_scorer(ref, method, processes.device, dtype)
    scores = score_sentences(scorer, texts, processes, cache=cache)
    return [s.words for s in scores] if per_word else np.array([s.nats for s in scores], float)


def choose_methods(refs: Sequence[ModelRef], wanted: str | None) -> list[str]:
    """`wanted` for the models that it fits, and their default for the others."""
    # Imported here because transformers takes seconds to load.
    from syntactic_anomalies.models.loading.pretrained import language_model_head

    if wanted is not None:
        check_choice("method", wanted, METHODS)
    methods = []
    for ref in refs:
        if (head := language_model_head(ref)) == "seq2seq_lm":
            raise NoHead(
                f"{ref.name} is an encoder-decoder, which gives no probability to a sentence by "
                "itself. Use a causal or a masked language model."
            )
        masked = "pll" if wanted == "pll" else "pll-word-l2r"
        methods.append("sum" if head == "causal_lm" else masked)
    if wanted not in (None, *methods):
        kinds = ("causal", "masked") if wanted == "sum" else ("masked", "causal")
        raise InputError(
            f"--method {wanted} needs a {kinds[0]} language model, and {refs[0].name} is a "
            f"{kinds[1]} one. Leave the option out to use {methods[0]}."
        )
    return methods


def load_scorer(ref: ModelRef, method: str, device: torch.device, dtype: str) -> LogProbs:
    from syntactic_anomalies.models.loading.loader import load_model

    head: Any = "causal_lm" if method == "sum" else "masked_lm"
    return LogProbs(load_model(ref, head, device, dtype), method)


def score_sentences(
    scorer: LogProbs,
    sentences: Sequence[str],
    processes: ProcessGroup,
    *,
    cache: bool = True,
    keep: bool = True,
) -> list[SentenceScore]:
    """All processes call it with the same sentences."""
    distinct = sorted(set(sentences))
    tokens = list(scorer.tokens(distinct))
    scorer.warn_of_unknown([found.ids for found in tokens])
    # Sentences that the model reads alike must tie, and rounding differs between batches.
    first: dict[Any, str] = {}
    scored = [first.setdefault(t[:2], text) for t, text in zip(tokens, distinct, strict=True)]
    with open_outputs(scorer, processes, cache=cache, keep=keep) as stored:
        stored.ensure(scored)
        by_token = stored.read(scorer.outputs[0], scored)
    scores = {
        text: SentenceScore(
            float(nats.sum(dtype=float)), len(nats), _words(text, found.starts, nats)
        )
        for text, found, nats in zip(distinct, tokens, by_token, strict=True)
    }
    return [scores[sentence] for sentence in sentences]


def _words(sentence: str, starts: list[int], nats: np.ndarray) -> list[tuple[str, float]]:
    """A token counts for the word in which it starts, or for the next if it starts with a space.

    A word in which no token starts is joined to the one before, so the scores keep their sum.
    """
    spans = word_spans(sentence)
    ends = [end for _, end in spans]
    owners = [min(bisect_right(ends, start), len(spans) - 1) for start in starts]
    totals, kept = np.bincount(owners, nats), sorted(set(owners))
    firsts, lasts = [0, *kept[1:]], [*(word - 1 for word in kept[1:]), len(spans) - 1]
    return [
        (sentence[spans[first][0] : ends[last]], float(totals[word]))
        for word, first, last in zip(kept, firsts, lasts, strict=True)
    ]
