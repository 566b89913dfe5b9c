"""The log-probability of each token of a sentence, in nats, under a causal or a masked model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from syntactic_anomalies.core.garbage import collection_paused
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.cache.outputs import Extractor
from syntactic_anomalies.models.compute.batching import plan_batches, plan_runs
from syntactic_anomalies.models.likelihood.causal import CausalScorer
from syntactic_anomalies.models.likelihood.masked import MaskedScorer
from syntactic_anomalies.models.likelihood.start_tokens import start_tokens
from syntactic_anomalies.models.likelihood.tokens import SentenceTokenizer, Tokens
from syntactic_anomalies.models.likelihood.word_ends import SpaceCorrection
from syntactic_anomalies.models.loading.transformer import Text, Transformer

METHODS = {
    "sum": "The sum over every token, given a start token, with no space added in front and no "
    "end token.",
    "pll": "The sum over every token but the special ones, each masked in turn.",
    "pll-word-l2r": "The sum over every token but the special ones, each masked in turn along "
    "with the later pieces of its word.",
}
"""Each method, with the convention that run.json records."""

_WITHOUT_START = "The sum over every token but the first, with no start, space or end token added."
_CORRECTED = " The probability that a word ends counts for that word."


class LogProbs(Extractor[Any, str]):
    """Its texts are all sentences, or all pairs of a context and a sentence."""

    is_per_token = True

    def __init__(
        self,
        model: Transformer,
        method: str,
        start_token: str = "auto",
        space_correction: bool = False,
    ) -> None:
        self.model, self._method = model, method
        self.name, self.outputs, self.thread_safe = model.name, ["log_probs"], model.thread_safe
        self.details = model.details | {"method": method, "convention": METHODS[method]}
        is_corrected = space_correction and method == "sum"
        self._correction = SpaceCorrection.of(model) if is_corrected else None
        classes = self._correction.classes if self._correction else ()
        self._scorer = CausalScorer(model, classes) if method == "sum" else MaskedScorer(model)
        self._start = start_tokens(model, start_token) if method == "sum" else []
        if method == "sum":
            tokens = model.tokenizer.convert_ids_to_tokens(self._start)
            self.details["start_token"] = "".join(tokens) or "none"
            self.details["convention"] = METHODS[method] if self._start else _WITHOUT_START
        elif start_token != "auto":
            remark(f"--start-token does not apply to {self.name}, which is a masked model.")
        if self._correction:
            self.details["space_correction"] = True
            self.details["convention"] += _CORRECTED
        settings = method, self._start, model.tokenizer.mask_token_id
        self.fingerprint = model.fingerprint(*settings, *(digest(c.tobytes()) for c in classes))
        self.tokenizer = SentenceTokenizer(model, method, self._start)
        self._known: dict[Text, Tokens] = {}

    def tokens(self, texts: Sequence[Text]) -> list[Tokens]:
        """Each text is tokenised once, until `forget_tokens`."""
        known = self._known
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            with collection_paused():
                known.update(zip(new, self.tokenizer(new), strict=True))
        return [known[text] for text in texts]

    def forget_tokens(self) -> None:
        self._known = {}

    def lengths(self, texts: Sequence[Text]) -> list[int]:
        tokens = self.tokens(texts)
        if self._method != "sum":
            # A masked model reads a copy for each token, and a batch of it takes several passes.
            return [(n := len(each.ids)) + n * n // 4 for each in tokens]
        # A context costs only the first of the neighbours that share it.
        contexts = [each.ids[: each.first] for each in tokens]
        return [
            len(each.spans) + (each.first - len(self._start) if context != before else 0)
            for each, context, before in zip(tokens, contexts, [None, *contexts], strict=False)
        ]

    def plan(self, lengths: Sequence[int], device: torch.device) -> list[list[int]]:
        return (plan_runs if self._method == "sum" else plan_batches)(lengths, device)

    def extract(self, batch: Sequence[Text]) -> list[np.ndarray]:
        tokens = self.tokens(batch)
        if isinstance(self._scorer, MaskedScorer):
            scores = self._scorer.log_probs(tokens)
        elif self._correction:
            # Any token may stand last, as only the classes of what follows the text are wanted.
            ended = [each._replace(ids=(*each.ids, each.ids[-1])) for each in tokens]
            scores = [
                self._correction.corrected(
                    rows,
                    each,
                    text[-1] if isinstance(text, tuple) else text,
                    opens=each.first == len(self._start),
                )
                for rows, each, text in zip(
                    _causal_scores(self._scorer, ended), tokens, batch, strict=True
                )
            ]
        else:
            scores = _causal_scores(self._scorer, tokens)
        return [np.fromiter(scores, object, len(scores))]

    def count_with_unknown(self, texts: Sequence[Text]) -> int:
        unknown, start = self.model.tokenizer.unk_token_id, len(self._start)
        return sum(unknown in each.ids[start:] for each in self.tokens(texts))


def _causal_scores(scorer: CausalScorer, tokens: Sequence[Tokens]) -> list[np.ndarray]:
    """With no start token or context, nothing predicts the first token, and it scores 0."""
    longer = [each for each in tokens if len(each.ids) > 1]
    ids, given = [each.ids for each in longer], [max(each.first, 1) for each in longer]
    found = iter(scorer.log_probs(ids, given) if longer else ())
    rows = (next(found) if each.ids[1:] else np.zeros(0, np.float32) for each in tokens)
    return [
        own if each.first else np.insert(own, 0, 0, axis=0)
        for each, own in zip(tokens, rows, strict=True)
    ]
