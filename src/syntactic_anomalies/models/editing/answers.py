"""A counterfactual item as the rows that a model reads, to score both answers after both texts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from syntactic_anomalies.models.editing.reruns import Asked, Row
from syntactic_anomalies.models.likelihood.scorer import TransformerScorer
from syntactic_anomalies.pairs.counterfactuals.items import Half, Item

Ids = tuple[int, ...]
MASK_POSITION = "answer"
"""The position that only a masked model has."""
_ARBITRARY_ANSWERS = (" dog", " give")


class Text(NamedTuple):
    before: Ids
    after: Ids
    """What a masked model reads after the answer."""
    sites: tuple[int, ...]


class TokenizedItem(NamedTuple):
    """Answer n is the one that text n calls for."""

    texts: tuple[Text, Text]
    answers: tuple[Ids, Ids]
    mask: int | None
    """None for a causal model."""
    fault: str | None = None
    """Why the model cannot be asked about it, as in "items that ..."."""

    def rows(self, half: int) -> list[Row]:
        """The other half has the same rows but for its text, and each is its partner's source.

        A masked model predicts each token of an answer with that token and the later ones masked.
        """
        before, after, sites = self.texts[half]
        asked: dict[tuple[Ids, int], list[Asked]] = {}
        for number, answer in sorted(enumerate(self.answers), key=lambda each: len(each[1])):
            for place, token in enumerate(answer):
                if self.mask is None:
                    key, column = (answer[:-1], 0), len(before) + place - 1
                else:
                    key = (*answer[:place], *[self.mask] * (len(answer) - place)), place
                    column = len(before) + place
                asked.setdefault(key, []).append(Asked(column, token, number))
        return [
            Row(before + middle + after, tuple(own), sites + self._at_mask(own))
            for (middle, _), own in asked.items()
        ]

    def _at_mask(self, asked: Sequence[Asked]) -> tuple[int, ...]:
        return () if self.mask is None else (asked[0].column,)

    def log_odds(self, log_probs: np.ndarray) -> np.ndarray:
        """Of answer 0 over answer 1, from their log-probabilities along the last axis.

        Where "runs" is "run" and one more token, a causal model's "run" would count "runs" too.
        """
        short, long = sorted((0, 1), key=lambda number: len(self.answers[number]))
        odds = log_probs[..., short] - log_probs[..., long]
        start = self.answers[long][: len(self.answers[short])]
        if self.mask is None and start == self.answers[short]:
            odds = odds.clip(min=1e-6)
            odds = odds + np.log(-np.expm1(-odds))
        return odds if short == 0 else -odds


class ItemTokenizer:
    """It follows the scorer's convention on start tokens and special tokens."""

    def __init__(self, scorer: TransformerScorer) -> None:
        self._sentences, self._model = scorer.tokenizer, scorer.model
        self._unknown = self._model.tokenizer.unk_token_id
        self._mask = None if scorer.is_causal else self._model.tokenizer.mask_token_id

    def __call__(self, item: Item) -> TokenizedItem:
        (one, answer), (other, other_answer) = map(self._half, item.halves)
        found = TokenizedItem((one, other), (answer, other_answer), self._mask)
        return found._replace(fault=self._fault(found, item.halves))

    def _fault(self, item: TokenizedItem, halves: Sequence[Half]) -> str | None:
        wholes = self._sentences([half.text + half.answer for half in halves])
        for half, text, whole in zip(halves, item.texts, wholes, strict=True):
            if whole.ids[: len(text.before)] != text.before:
                return "have an answer that shares a token with the text before it"
            if len(set(text.sites)) < len(set(half.ends)):
                return "have two positions in one token (--min-distance 1 or 2 gives fewer)"
        if any(self._unknown in answer for answer in item.answers):
            return "have an answer that its tokenizer does not know"
        if len(set(item.answers)) == 1 or len({text.before for text in item.texts}) == 1:
            return "have two texts or two answers that its tokenizer does not tell apart"
        if (
            max(len(row.ids) for half in (0, 1) for row in item.rows(half))
            > self._model.token_limit
        ):
            return "reach past its token limit"
        return None

    def arbitrary_answers(self, items: Sequence[TokenizedItem]) -> tuple[Ids, Ids]:
        """Two tokens that are in no answer: " dog" and " give", or else any two words."""
        tokenizer = self._model.tokenizer
        taken = {token for item in items for answer in item.answers for token in answer}
        taken |= set(tokenizer.all_special_ids)
        usual = [self._sentences.continuation("a", word).scored for word in _ARBITRARY_ANSWERS]
        size = int(min(len(tokenizer), self._model.embedded_tokens))
        others = ((int(n),) for n in np.random.default_rng(0).permutation(size))
        words = (ids for ids in others if self.text_of(ids).strip().isalpha())
        free = (ids for part in (usual, words) for ids in part if len(ids) == 1)
        first = next(ids for ids in free if ids[0] not in taken)
        return first, next(ids for ids in free if ids[0] not in {*taken, *first})

    def text_of(self, ids: Ids) -> str:
        return self._model.tokenizer.decode(ids, clean_up_tokenization_spaces=False)

    def _half(self, half: Half) -> tuple[Text, Ids]:
        (text,) = self._sentences([half.text])
        answer, end = self._sentences.continuation(half.text, half.answer), len(text.spans)
        after = text.ids[text.first + end :]
        if self._mask is not None and half.rest.strip():
            rest = self._sentences.continuation(half.text + half.answer, half.rest)
            after = rest.ids[rest.first :]
        # The last token that starts before a position's end. An empty first span has none.
        starts = [start for start, _ in text.spans]
        sites = text.first + np.searchsorted(starts, half.ends) - 1
        before = text.ids[: text.first + end]
        return Text(before, after, tuple(sites.clip(min=0).tolist())), answer.scored
