"""The log-probability of each token of a sentence, in nats, under a causal or a masked model."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.words import Span, word_spans
from syntactic_anomalies.models.cache.outputs import Extractor
from syntactic_anomalies.models.likelihood.causal import CausalScorer
from syntactic_anomalies.models.likelihood.masked import MaskedScorer
from syntactic_anomalies.models.likelihood.start_tokens import start_tokens
from syntactic_anomalies.models.loading.transformer import Transformer

METHODS = {
    "sum": "The sum over every token, given a start token, with no space added in front and no "
    "end token.",
    "pll": "The sum over every token but the special ones, each masked in turn.",
    "pll-word-l2r": "The sum over every token but the special ones, each masked in turn along "
    "with the later pieces of its word.",
}
"""Each method, with the convention that run.json records."""

_WITHOUT_START = "The sum over every token but the first, with no start, space or end token added."

_SENTENCES_PER_CALL = 2000


class Tokens(NamedTuple):
    ids: tuple[int, ...]
    """All that the model reads."""
    units: tuple[int | None, ...]
    """Tokens with one number are masked together. None marks a token that is not scored."""
    spans: list[Span]
    """The characters of each scored token, or of its word if the tokenizer gives no offsets."""


class LogProbs(Extractor[str, str]):
    is_per_token = True

    def __init__(self, model: Transformer, method: str, start_token: str = "auto") -> None:
        self.model, self._method = model, method
        self.name, self.outputs, self.thread_safe = model.name, ["log_probs"], model.thread_safe
        self.details = model.details | {"method": method, "convention": METHODS[method]}
        self.shares_prefixes = method == "sum"
        # A literal "</s>" or "[MASK]" in a sentence is text.
        self._options: dict[str, Any] = {
            "add_special_tokens": method != "sum",
            "split_special_tokens": True,
        }
        self._scorer = CausalScorer(model) if method == "sum" else MaskedScorer(model)
        self._start = start_tokens(model, start_token) if method == "sum" else []
        if method == "sum":
            tokens = model.tokenizer.convert_ids_to_tokens(self._start)
            self.details["start_token"] = "".join(tokens) or "none"
            self.details["convention"] = METHODS[method] if self._start else _WITHOUT_START
        elif start_token != "auto":
            remark(f"--start-token does not apply to {self.name}, which is a masked model.")
        self.fingerprint = model.fingerprint(method, self._start, model.tokenizer.mask_token_id)

    def lengths(self, texts: Sequence[str]) -> list[int]:
        counts = self.model.lengths(texts, len(self._start), **self._options)
        # A masked model reads a copy for each token, and a batch of it takes several passes.
        return counts if self._method == "sum" else [n + n * n // 4 for n in counts]

    def too_long(self, texts: Sequence[str]) -> set[str]:
        return self.model.too_long(texts, len(self._start), **self._options)

    def extract(self, batch: Sequence[str]) -> list[np.ndarray]:
        ids, units, _ = zip(*self.tokens(batch), strict=True)
        if isinstance(self._scorer, CausalScorer):
            longer = [own for own in ids if len(own) > 1]
            found = iter(self._scorer.log_probs(longer) if longer else ())
            # Without a start token, nothing predicts the first token, and it scores 0.
            first = np.zeros(0 if self._start else 1, np.float32)
            scores = [np.append(first, next(found)) if len(own) > 1 else first for own in ids]
        else:
            # Funnel gives its first token a type of its own. All sentences of a length agree.
            types = self.model.inputs(batch[:1], **self._options).get("token_type_ids")
            scores = self._scorer.log_probs(
                ids, units, None if types is None else types[0].tolist()
            )
        return [np.fromiter(scores, object, len(scores))]

    def tokens(self, sentences: Sequence[str]) -> Iterator[Tokens]:
        model, has_offsets = self.model, getattr(self.model.tokenizer, "is_fast", False)
        for first in range(0, len(sentences), _SENTENCES_PER_CALL):
            part = sentences[first : first + _SENTENCES_PER_CALL]
            encoded = model.tokenize(
                part,
                return_special_tokens_mask=True,
                return_offsets_mapping=has_offsets,
                **self._options,
            )
            for row, sentence in enumerate(part):
                scored = np.flatnonzero(np.equal(encoded["special_tokens_mask"][row], 0)).tolist()
                if not scored:
                    raise InputError(f"{sentence!r:.80} has no tokens for {self.name} to score.")
                if has_offsets:
                    offsets, word_ids = encoded["offset_mapping"][row], encoded.word_ids(row)
                    spans = [offsets[n] for n in scored]
                    words = _word_numbers(sentence, spans, [word_ids[n] for n in scored])
                else:
                    spans = self._word_spans(sentence, len(scored))
                    words = [start for start, _ in spans]
                unit_of = dict(
                    zip(scored, words if self._method == "pll-word-l2r" else scored, strict=True)
                )
                ids = (*self._start, *encoded["input_ids"][row])
                places = range(-len(self._start), len(ids) - len(self._start))
                yield Tokens(ids, tuple(map(unit_of.get, places)), spans)

    def remark_on_unread(self, texts: Sequence[str], token_ids: Sequence[Sequence[int]]) -> None:
        self.model.remark_on_dropped(texts)
        unknown = self.model.tokenizer.unk_token_id
        if count := sum(unknown in ids[len(self._start) :] for ids in token_ids):
            remark(
                f"{count:,} of {len(token_ids):,} sentences hold text that the tokenizer of "
                f"{self.name} does not know. That text was scored as its unknown token."
            )

    def _word_spans(self, sentence: str, count: int) -> list[Span]:
        """A tokenizer without offsets shows each token's word by how many tokens precede it."""
        spans = word_spans(sentence)
        options = self._options | {"add_special_tokens": False}
        totals = self.model.token_counts([sentence[:end] for _, end in spans], **options)
        return [spans[min(bisect_right(totals, n), len(spans) - 1)] for n in range(count)]


def owning_words(words: Sequence[Span], tokens: Sequence[Span]) -> list[int]:
    """For each token, the word in which it starts, or the next one if it starts with a space."""
    ends = [end for _, end in words]
    return [min(bisect_right(ends, start), len(words) - 1) for start, _ in tokens]


def _word_numbers(text: str, spans: Sequence[Span], word_ids: Sequence[int | None]) -> list[int]:
    """A word ends where the text's does, or earlier where the tokenizer parts it from its marks.

    The tokenizer's own words are not enough: some take a whole sentence for one.
    """
    places = zip(owning_words(word_spans(text), spans), word_ids, strict=True)
    return list(accumulate((one != other for one, other in pairwise(places)), initial=0))
