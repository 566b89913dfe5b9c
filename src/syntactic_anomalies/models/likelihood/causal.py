"""A causal model's log-probabilities. Sequences that start alike share the work on that start.

They are read as prefix trees. A long context is instead read once, and its keys and values serve
every sequence that follows it.
"""

import copy
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch

from syntactic_anomalies.models.compute.batching import halving, token_budget
from syntactic_anomalies.models.likelihood.head import LanguageModelHead, Query
from syntactic_anomalies.models.loading.forward_checks import arbitrary_tokens
from syntactic_anomalies.models.loading.transformer import NoHead, Transformer
from syntactic_anomalies.models.prefix_trees import (
    PrefixTree,
    checked_tree_size,
    plan_passes,
    tree_inputs,
)

_TOLERANCE_NATS, _NARROW_TOLERANCE_NATS = 2e-3, 0.25
# Reading a context apart takes a pass of its own, which a short one does not repay.
_LONG_CONTEXT = 48
# Each row of a pass has a copy of its context's keys and values.
_LEAST_CACHED_TOKENS = 8192


class CausalScorer:
    """With `classes` of tokens, each score is a row, as `LanguageModelHead` gives it."""

    def __init__(self, model: Transformer, classes: Sequence[np.ndarray] = ()) -> None:
        self._model, self._head = model, LanguageModelHead(model, classes)
        if not self._is_causal():
            raise NoHead(f"{model.name} sees the tokens that follow, so it is no causal model.")

    def log_probs(
        self, sequences: Sequence[Sequence[int]], given: Sequence[int] | None = None
    ) -> list[np.ndarray]:
        """Of each sequence's tokens but the first, or but the first `given` of each."""
        self._model.token_tensor([[max(map(max, sequences))]])  # Refuses an id with no embedding.
        given = given or [1] * len(sequences)
        # The last token that is given predicts the first that is scored, so it is read again.
        contexts = [tuple(ids[: count - 1]) for ids, count in zip(sequences, given, strict=True)]
        counts, groups = Counter(contexts), defaultdict(list)
        for number, (context, ids) in enumerate(zip(contexts, sequences, strict=True)):
            is_stretched = len(ids) - 1 > self._longest_unstretched
            is_shared = len(context) >= _LONG_CONTEXT and counts[context] > 1
            is_apart = is_shared and not is_stretched and self._can_cache
            groups[context if is_apart else (), is_stretched].append(number)
        scores: dict[int, np.ndarray] = {}
        for (context, _), numbers in groups.items():
            own, starts = [sequences[n] for n in numbers], [given[n] for n in numbers]
            found = (
                self._after(context, own) if context else self._scores(own, starts, self._tree_size)
            )
            scores.update(zip(numbers, found, strict=True))
        return [scores[number] for number in range(len(sequences))]

    def _after(
        self, context: Sequence[int], sequences: Sequence[Sequence[int]]
    ) -> list[np.ndarray]:
        """All start with `context`. The token that follows it is not scored either."""
        model = self._model
        name = model.cache_name
        with model.inference():
            read = model.backbone(input_ids=model.token_tensor([context]), use_cache=True)
        cache = getattr(read, name)
        assert cache.get_seq_length() == len(context)

        def score(rows: Sequence[Sequence[int]]) -> list[np.ndarray]:
            width, own = max(map(len, rows)) - 1, copy.deepcopy(cache)
            own.batch_repeat_interleave(len(rows))
            ids = model.token_tensor([[*row, *[row[-1]] * width][:width] for row in rows])
            inputs = {
                "input_ids": ids,
                "attention_mask": ids.new_ones(len(rows), len(context) + width),
                name: own,
                "use_cache": True,
            }
            queries = [Query(n, *at) for n, row in enumerate(rows) for at in enumerate(row[1:])]
            found = self._head.log_probs(inputs, queries)
            # In a narrow format, rounding could hide that the model ignores the context.
            assert own.get_seq_length() == len(context) + width
            return np.split(found, np.cumsum([len(row) - 1 for row in rows])[:-1])

        rests, budget = [ids[len(context) :] for ids in sequences], token_budget(model.device)
        longest = max(map(len, rests))
        size = min(budget, self._head.most_positions) // longest
        size = max(1, min(size, max(budget, _LEAST_CACHED_TOKENS) // (len(context) + longest)))
        passes = (rests[start : start + size] for start in range(0, len(rests), size))
        return [found for rows in passes for part in halving(score, rows) for found in part]

    def _scores(
        self, sequences: Sequence[Sequence[int]], given: Sequence[int], tree_size: int
    ) -> list[np.ndarray]:
        def score(rows: Sequence[PrefixTree]) -> dict[int, np.ndarray]:
            queries = {
                n: [Query(row, *at) for at in zip(path, sequences[n][1:], strict=True)][
                    given[n] - 1 :
                ]
                for row, tree in enumerate(rows)
                for n, path in tree.paths.items()
            }
            flat = [query for own in queries.values() for query in own]
            ends = np.cumsum([len(own) for own in queries.values()])
            found = np.split(self._head.log_probs(tree_inputs(self._model, rows), flat), ends[:-1])
            return dict(zip(queries, found, strict=True))

        scores: dict[int, np.ndarray] = {}
        budget = min(token_budget(self._model.device), self._head.most_positions)
        # Nothing is predicted from a sequence's last token, so it is not read.
        for rows in plan_passes([ids[:-1] for ids in sequences], tree_size, budget):
            for part in halving(score, rows):
                scores |= part
        return [scores[number] for number in range(len(sequences))]

    @cached_property
    def _longest_unstretched(self) -> float:
        """LongRoPE gives every token of a longer pass another position, so the two never mix."""
        rope = getattr(self._model.config.get_text_config(), "rope_parameters", None) or {}
        is_long_rope = rope.get("rope_type") == "longrope"
        return rope["original_max_position_embeddings"] if is_long_rope else math.inf

    @cached_property
    def _tree_size(self) -> int:
        def is_right(read: list[list[int]], size: int) -> bool:
            sequences = [[*ids, ids[-1]] for ids in read]
            found, expected = (
                np.concatenate(self._scores(sequences, [1] * len(read), each)) for each in (size, 0)
            )
            return np.allclose(found, expected, rtol=0, atol=_TOLERANCE_NATS)

        return checked_tree_size(self._model, is_right)

    @cached_property
    def _can_cache(self) -> bool:
        """Whether a context's keys and values give the scores of plain rows."""
        *context, one, other, last = arbitrary_tokens(self._model, _LONG_CONTEXT)
        sequences = [[*context, one, other, last], [*context, one, last]]
        expected = np.concatenate(self._scores(sequences, [len(context) + 1] * 2, 0))
        try:
            found = np.concatenate(self._after(context, sequences))
        except Exception:  # A model without such a cache may raise any kind of error.
            return False
        is_wide = self._model.details["dtype"] == "float32"
        tolerance = _TOLERANCE_NATS if is_wide else _NARROW_TOLERANCE_NATS
        return np.allclose(found, expected, rtol=0, atol=tolerance)

    def _is_causal(self) -> bool:
        """transformers also loads masked models as causal ones, and they would see the answer."""
        model = self._model
        with model.inference():
            first, second = (
                model.logits(input_ids=model.token_tensor([ids]))[0, 0]
                for ids in ([5, 6, 7], [5, 6, 8])
            )
        return torch.allclose(first, second, rtol=1e-4, atol=1e-4)
