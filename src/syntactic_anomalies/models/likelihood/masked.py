"""Pseudo-log-likelihood: each token is predicted from a copy of its sentence that masks it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.models.compute.batching import halving, token_budget
from syntactic_anomalies.models.likelihood.head import LanguageModelHead, Query
from syntactic_anomalies.models.likelihood.tokens import Tokens
from syntactic_anomalies.models.loading.transformer import Transformer

_Copy = tuple[tuple[int, ...], int]
"""A sentence's ids with some masked, and the position to predict."""


class MaskedScorer:
    def __init__(self, model: Transformer) -> None:
        self._model, self._head = model, LanguageModelHead(model)
        self._mask = model.tokenizer.mask_token_id
        if self._mask is None:
            raise InputError(
                f"The tokenizer of {model.name} has no mask token. Save a copy whose mask_token "
                "is the one that the model was trained with."
            )

    def log_probs(self, sentences: Sequence[Tokens]) -> list[np.ndarray]:
        """The sentences have one length. A token is masked along with the rest of its word."""
        asked = [list(self._copies(sentence)) for sentence in sentences]
        # Funnel gives its first token a type of its own. All sentences of a length agree.
        token_types = sentences[0].types
        # The halves of a pair share a copy if it masks all that they differ in.
        tokens_of: dict[_Copy, set[int]] = defaultdict(set)
        for copy, token in (question for sentence in asked for question in sentence):
            tokens_of[copy].add(token)

        def score(copies: Sequence[_Copy]) -> dict[tuple[_Copy, int], float]:
            queries = [Query(n, c[1], t) for n, c in enumerate(copies) for t in tokens_of[c]]
            ids = self._model.token_tensor([ids for ids, _ in copies])
            inputs = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
            if token_types:
                inputs["token_type_ids"] = ids.new_tensor([token_types] * len(copies))
            found = zip(queries, self._head.log_probs(inputs, queries), strict=True)
            return {(copies[query.row], query.token): nats for query, nats in found}

        distinct = list(tokens_of)
        scores: dict[tuple[_Copy, int], float] = {}
        size = token_budget(self._model.device) // len(sentences[0].ids)
        size = max(1, min(size, self._head.most_positions))
        for start in range(0, len(distinct), size):
            for part in halving(score, distinct[start : start + size]):
                scores |= part
        return [np.array([scores[q] for q in sentence], np.float32) for sentence in asked]

    def _copies(self, sentence: Tokens) -> Iterator[tuple[_Copy, int]]:
        """A context is never masked."""
        ids, words = sentence.ids, sentence.words or range(len(sentence.spans))
        for n, word in enumerate(words):
            start, stop = sentence.first + n, sentence.first + bisect_right(words, word)
            yield ((*ids[:start], *[self._mask] * (stop - start), *ids[stop:]), start), ids[start]
