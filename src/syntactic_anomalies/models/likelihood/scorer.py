"""The scorer: texts in, the log-probability and the place of each token out."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from syntactic_anomalies.core.errors import InputError, check_choice
from syntactic_anomalies.core.garbage import collection_paused
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.words import Span
from syntactic_anomalies.models.cache.outputs import StoredOutputs
from syntactic_anomalies.models.compute.batching import token_budget
from syntactic_anomalies.models.likelihood.log_probs import METHODS, LogProbs
from syntactic_anomalies.models.likelihood.scores import TokenScores
from syntactic_anomalies.models.likelihood.tokens import Tokens
from syntactic_anomalies.models.loading.transformer import Head, NoHead, Text
from syntactic_anomalies.models.naming.reference import ModelRef

Contexts = Sequence[str] | None
"""For each text, what is read before it and not scored. It may be empty."""
_PASSES_AT_ONCE, _CHARACTERS_PER_TOKEN = 96, 4


class Scorer(ABC):
    """`LoadedModel.scorer` gives one."""

    name: str
    details: dict[str, Any]
    """What run.json records. It has a `method` and its `convention`."""

    def too_long(self, texts: Sequence[str], contexts: Contexts = None) -> np.ndarray:
        """For each text, whether it reaches past the model's token limit, and so has no score."""
        return np.zeros(len(texts), bool)

    @abstractmethod
    def score(self, texts: Sequence[str], contexts: Contexts = None) -> list[TokenScores]:
        """All processes call it with the same texts."""


class TransformerScorer(Scorer):
    """A causal or masked language model behind the cache."""

    def __init__(
        self, log_probs: LogProbs, stored: StoredOutputs[Any, str], processes: int
    ) -> None:
        self._log_probs, self._stored = log_probs, stored
        self.name, self.model, self.tokenizer = log_probs.name, log_probs.model, log_probs.tokenizer
        self.details = stored.extractor.details | {"fingerprint": stored.extractor.fingerprint}
        self.is_causal = self.details["method"] == "sum"
        self.unknown_token = log_probs.model.tokenizer.unk_token_id
        tokens = _PASSES_AT_ONCE * processes * token_budget(log_probs.model.device)
        self.characters_at_once = _CHARACTERS_PER_TOKEN * tokens
        """How much text keeps every process busy in one call of `score`, in little memory."""

    def spans(self, text: str, context: str = "") -> list[Span]:
        """The characters of each of its tokens. The model is not run."""
        return next(self._log_probs.tokenizer([(context, text)])).spans

    def length(self, text: str, context: str = "") -> int:
        """How many tokens the model would read to score it."""
        return len(next(self._log_probs.tokenizer([(context, text)])).ids)

    def token_counts(self, texts: Iterable[str]) -> np.ndarray:
        """How often each token of the vocabulary occurs in these texts."""
        return self._log_probs.tokenizer.counts(texts)

    def too_long(self, texts: Sequence[str], contexts: Contexts = None) -> np.ndarray:
        tokens, limit = self._log_probs.tokens(_read(texts, contexts)), self.details["token_limit"]
        return np.array([len(each.ids) > limit for each in tokens], bool)

    def score(self, texts: Sequence[str], contexts: Contexts = None) -> list[TokenScores]:
        if len(cut := np.flatnonzero(self.too_long(texts, contexts))):
            raise InputError(
                f"{len(cut):,} of {len(texts):,} sentences are longer than the "
                f"{self.details['token_limit']} tokens that {self.name} reads"
                f"{', with their contexts' if any(contexts or ()) else ''}, the first being "
                f"sentence {cut[0] + 1:,}. A part of one has another probability, so split them "
                "or leave them out."
            )
        distinct = sorted(set(_read(texts, contexts)))
        whole = [text if isinstance(text, str) else "".join(text) for text in distinct]
        self.remark_on_unread(whole, self._log_probs.count_with_unknown(distinct))
        return self.score_parts(texts, contexts)

    def remark_on_unread(self, texts: Sequence[str], with_unknown: int) -> None:
        """`with_unknown` says how many of the texts have the unknown token."""
        self._log_probs.model.remark_on_dropped(texts)
        if with_unknown:
            remark(
                f"{with_unknown:,} of {len(texts):,} sentences hold text that the tokenizer of "
                f"{self.name} does not know. That text was scored as its unknown token."
            )

    def score_parts(self, texts: Sequence[str], contexts: Contexts) -> list[TokenScores]:
        """Of texts that fit. The caller remarks on the whole that they are parts of."""
        tokens, scored = self._alike(_read(texts, contexts))
        self._stored.ensure(scored)
        self._log_probs.forget_tokens()
        with collection_paused():
            by_token = self._stored.read(self._log_probs.outputs[0], scored)
            return [
                TokenScores(text, each.spans, nats, self.is_causal and not each.first, each.scored)
                for text, each, nats in zip(texts, tokens, by_token, strict=True)
            ]

    @collection_paused()
    def _alike(self, texts: Sequence[Text]) -> tuple[list[Tokens], list[Text]]:
        """Each text's tokens, and the text that is scored for it.

        Texts that the model reads alike must tie, and rounding differs between batches.
        """
        distinct, first = sorted(set(texts)), dict[Any, Text]()
        stands_for = {
            text: first.setdefault((each.ids, each.first, each.words), text)
            for text, each in zip(distinct, self._log_probs.tokens(distinct), strict=True)
        }
        return self._log_probs.tokens(texts), [stands_for[text] for text in texts]


def _read(texts: Sequence[str], contexts: Contexts) -> Sequence[Text]:
    return list(zip(contexts, texts, strict=True)) if contexts and any(contexts) else texts


def method_for(ref: ModelRef, wanted: str | None = None) -> str:
    """`wanted` if it fits the model, and otherwise the model's default."""
    # Imported here because transformers takes seconds to load.
    from syntactic_anomalies.models.loading.pretrained import language_model_head

    if wanted is not None:
        check_choice("method", wanted, METHODS)
    kind: Head | None = None if wanted is None else "causal_lm" if wanted == "sum" else "masked_lm"
    if (head := language_model_head(ref, kind)) == "seq2seq_lm":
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


def remark_on_method(scorer: Scorer, wanted: str | None) -> None:
    if wanted not in (None, own := scorer.details["method"]):
        remark(f"--method {wanted} does not fit {scorer.name}, which was scored by {own}.")
