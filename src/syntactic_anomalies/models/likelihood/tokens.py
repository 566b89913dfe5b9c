"""A sentence after its context, as the tokens that a language model reads and those it scores."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.words import Span, in_context, word_spans
from syntactic_anomalies.models.loading.transformer import Text, Transformer

_SENTENCES_PER_CALL = 2000
# A token seldom joins one of these to what follows it.
_LONE_MARKS = "。|0"


class Tokens(NamedTuple):
    ids: tuple[int, ...]
    """All that the model reads."""
    first: int
    """The place in `ids` of the sentence's first token."""
    spans: list[Span]
    """The characters of each scored token, or of its word if the tokenizer gives no offsets."""
    words: tuple[int, ...] | None = None
    """For each scored token, the number of its word, if words are masked whole."""
    types: tuple[int, ...] | None = None
    """The token types of a masked model that takes them."""

    @property
    def scored(self) -> tuple[int, ...]:
        return self.ids[self.first : self.first + len(self.spans)]


class SentenceTokenizer:
    """`start` comes before all else. A masked model gets its tokenizer's special tokens."""

    def __init__(self, model: Transformer, method: str, start: Sequence[int]) -> None:
        self._model, self._method, self._start = model, method, tuple(start)
        self._has_offsets = getattr(model.tokenizer, "is_fast", False)
        # A literal "</s>" or "[MASK]" in a sentence is text.
        self._options: dict[str, Any] = {"add_special_tokens": False, "split_special_tokens": True}

    def __call__(self, texts: Sequence[Text]) -> Iterator[Tokens]:
        """Each text is a sentence, or a context and its sentence."""
        for first in range(0, len(texts), _SENTENCES_PER_CALL):
            part = [
                ("", text) if isinstance(text, str) else text
                for text in texts[first : first + _SENTENCES_PER_CALL]
            ]
            contexts = self._ids_of([context.rstrip(" ") for context, _ in part if context.strip()])
            wholes = [in_context(*text) for text in part]
            for (context, sentence), whole, found in zip(
                part, wholes, self._encoded(wholes), strict=True
            ):
                if context.strip():
                    given, offset = contexts[context.rstrip(" ")], len(whole) - len(sentence)
                    joint = whole[len(context.rstrip(" ")) : offset]
                    found = self._after(given, found, joint + sentence, offset, len(joint))
                yield self._finished(found, sentence)

    def continuation(self, context: str, text: str) -> Tokens:
        """Of a text that follows its context as it is, with no space put between them."""
        given, (whole,) = self._ids_of([context])[context], self._encoded([context + text])
        return self._finished(self._after(given, whole, text, len(context), 0), text)

    def counts(self, texts: Iterable[str]) -> np.ndarray:
        """How often each id occurs in these texts, which are read a few at a time."""
        counts = np.zeros(max(self._model.tokenizer.get_vocab().values()) + 1, np.int64)
        rest = iter(texts)
        while part := list(islice(rest, _SENTENCES_PER_CALL)):
            ids = chain.from_iterable(self._model.tokenize(part, **self._options)["input_ids"])
            counts += np.bincount(np.fromiter(ids, np.int64), minlength=len(counts))
        return counts

    def _ids_of(self, contexts: Sequence[str]) -> dict[str, tuple[int, ...]]:
        if not (distinct := list(dict.fromkeys(contexts))):
            return {}
        ids = self._model.tokenize(distinct, **self._options)["input_ids"]
        return dict(zip(distinct, map(tuple, ids), strict=True))

    def _encoded(self, texts: Sequence[str]) -> Iterator[Tokens]:
        """Their `words` are the tokenizer's own, and their `spans` may be blank."""
        is_masked = self._method != "sum"
        options: dict[str, Any] = self._options | {"add_special_tokens": is_masked}
        encoded = self._model.tokenize(
            texts,
            return_special_tokens_mask=is_masked,
            return_attention_mask=False,
            return_offsets_mapping=self._has_offsets,
            **options,
        )
        offsets = encoded.get("offset_mapping")
        types = encoded.get("token_type_ids") if is_masked else None
        for row, ids in enumerate(encoded["input_ids"]):
            first, end, words = 0, len(ids), None
            if is_masked:
                own = [n for n, mark in enumerate(encoded["special_tokens_mask"][row]) if not mark]
                first, end = (own[0], own[-1] + 1) if own else (0, 0)
            if self._method == "pll-word-l2r" and offsets:
                words = tuple(encoded.word_ids(row)[first:end])
            spans = offsets[row][first:end] if offsets else [(0, 0)] * (end - first)
            kinds = tuple(types[row]) if types else None
            yield Tokens((*self._start, *ids), len(self._start) + first, spans, words, kinds)

    def _after(
        self, given: tuple[int, ...], whole: Tokens, rest: str, offset: int, spaces: int
    ) -> Tokens:
        """`whole` is of the context and the sentence together, which starts at `offset`.

        `rest` is the sentence after the `spaces` that join the two.
        """
        count, first = len(given), whole.first
        if whole.ids[first : first + count] == given and len(whole.spans) > count:
            spans, words = (
                _shifted(whole.spans[count:], offset),
                whole.words and whole.words[count:],
            )
            return whole._replace(first=first + count, spans=spans, words=words)
        # A token would hold a part of each, so that some of the context would be scored.
        ids, first, spans, words, types = self._continuing(rest)
        types = types and (*types[:first], *types[first : first + 1] * count, *types[first:])
        ids = (*ids[:first], *given, *ids[first:])
        return Tokens(ids, first + count, _shifted(spans, spaces), words, types)

    def _continuing(self, text: str) -> Tokens:
        """Its tokens in the middle of a text. SentencePiece would put a space before it alone."""
        for mark in "" if text[0].isspace() else _LONE_MARKS:
            given = self._ids_of([mark])[mark]
            ids, first, spans, words, types = next(self._encoded([mark + text]))
            count, end = len(given), first + len(given)
            if ids[first:end] == given and len(spans) > count:
                types = types and (*types[:first], *types[end:])
                spans, words = _shifted(spans[count:], len(mark)), words and words[count:]
                return Tokens((*ids[:first], *ids[end:]), first, spans, words, types)
        return next(self._encoded([text]))

    def _finished(self, found: Tokens, sentence: str) -> Tokens:
        if not found.spans:
            raise InputError(f"{sentence!r:.80} has no tokens for {self._model.name} to score.")
        if not self._has_offsets:
            found = found._replace(spans=self._word_spans(sentence, len(found.spans)))
        if self._method != "pll-word-l2r":
            return found
        own = found.words or [None] * len(found.spans)
        return found._replace(words=_word_numbers(sentence, found.spans, own))

    def _word_spans(self, sentence: str, count: int) -> list[Span]:
        """A tokenizer without offsets shows each token's word by how many tokens precede it."""
        spans = word_spans(sentence)
        totals = self._model.token_counts([sentence[:end] for _, end in spans], **self._options)
        return [spans[min(bisect_right(totals, n), len(spans) - 1)] for n in range(count)]


def _shifted(spans: Sequence[Span], offset: int) -> list[Span]:
    return [(max(start - offset, 0), max(end - offset, 0)) for start, end in spans]


def _word_numbers(text: str, spans: Sequence[Span], own: Sequence[int | None]) -> tuple[int, ...]:
    """A word ends where the text's does, or earlier where the tokenizer parts it from its marks.

    The tokenizer's `own` words are not enough: some take a whole sentence for one. A token that
    starts with a space belongs to the word after it.
    """
    ends = [end for _, end in word_spans(text)]
    owners = (min(bisect_right(ends, start), len(ends) - 1) for start, _ in spans)
    places = zip(owners, own, strict=True)
    return tuple(accumulate((one != other for one, other in pairwise(places)), initial=0))
