"""The scorer: texts in, the log-probability and the place of each token out."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.corpus.words import Span, word_spans
from syntactic_anomalies.models.cache.outputs import StoredOutputs
from syntactic_anomalies.models.likelihood.log_probs import METHODS, LogProbs, owning_words
from syntactic_anomalies.models.loading.transformer import NoHead
from syntactic_anomalies.models.naming.reference import ModelRef


class TokenScores(NamedTuple):
    text: str
    spans: list[Span]
    """The characters of each token that was scored."""
    log_probs: np.ndarray
    """In nats, for each of those tokens."""

    @property
    def nats(self) -> float:
        return float(self.log_probs.sum(dtype=float))

    @property
    def words(self) -> list[tuple[str, float]]:
        """A word in which no token starts is joined to the one before, so the sum is kept."""
        words = word_spans(self.text)
        owners = owning_words(words, self.spans)
        totals, kept = np.bincount(owners, self.log_probs), sorted(set(owners))
        firsts, lasts = [0, *kept[1:]], [*(word - 1 for word in kept[1:]), len(words) - 1]
        return [
            (self.text[words[first][0] : words[last][1]], float(totals[word]))
            for word, first, last in zip(kept, firsts, lasts, strict=True)
        ]


class Scorer:
    """A causal or masked language model behind the cache. `LoadedModel.scorer` gives one."""

    def __init__(self, log_probs: LogProbs, stored: StoredOutputs[str, str]) -> None:
        self._log_probs, self._stored = log_probs, stored
        self.name = log_probs.name
        self.details = log_probs.details | {"fingerprint": log_probs.fingerprint}

    def too_long(self, texts: Sequence[str]) -> set[str]:
        """Those that lie past the model's token limit, and so have no score."""
        return self._log_probs.too_long(texts)

    def score(
        self, texts: Sequence[str], contexts: Sequence[str] | None = None
    ) -> list[TokenScores]:
        """All processes call it with the same texts."""
        if cut := self.too_long(texts):
            numbers = [number for number, text in enumerate(texts, start=1) if text in cut]
            raise InputError(
                f"{len(numbers):,} of {len(texts):,} sentences are longer than the "
                f"{self.details['token_limit']} tokens that {self.name} reads, the first being "
                f"sentence {numbers[0]:,}. A part of one has another probability, so split them "
                "or leave them out."
            )
        distinct = sorted(set(texts))
        tokens = list(self._log_probs.tokens(distinct))
        self._log_probs.remark_on_unread(distinct, [found.ids for found in tokens])
        # Texts that the model reads alike must tie, and rounding differs between batches.
        first: dict[Any, str] = {}
        scored = [
            first.setdefault((found.ids, found.units), text)
            for found, text in zip(tokens, distinct, strict=True)
        ]
        self._stored.ensure(scored)
        by_token = self._stored.read(self._log_probs.outputs[0], scored)
        scores = {
            text: TokenScores(text, found.spans, nats)
            for text, found, nats in zip(distinct, tokens, by_token, strict=True)
        }
        return [scores[text] for text in texts]


def method_for(ref: ModelRef, wanted: str | None = None) -> str:
    """`wanted` if it fits the model, and otherwise the model's default."""
    # Imported here because transformers takes seconds to load.
    from syntactic_anomalies.models.loading.pretrained import language_model_head

    if wanted is not None:
        check_choice("method", wanted, METHODS)
    if (head := language_model_head(ref)) == "seq2seq_lm":
        raise NoHead(
            f"{ref.name} is an encoder-decoder, which gives no probability to a sentence by "
            "itself. Use a causal or a masked language model."
        )
    if head == "causal_lm":
        return "sum"
    return "pll" if wanted == "pll" else "pll-word-l2r"


def check_method(refs: Sequence[ModelRef], wanted: str | None) -> None:
    """Refuse a method that fits none of these models."""
    methods = [method_for(ref, wanted) for ref in refs]
    if methods and wanted not in (None, *methods):
        kinds = ("causal", "masked") if wanted == "sum" else ("masked", "causal")
        raise InputError(
            f"--method {wanted} needs a {kinds[0]} language model, and {refs[0].name} is a "
            f"{kinds[1]} one. Leave the option out to use {methods[0]}."
        )
