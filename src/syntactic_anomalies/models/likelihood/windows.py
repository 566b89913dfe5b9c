"""Scoring texts of any length, in windows that a model can read, and a few at a time."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.corpus.words import in_context, joints
from syntactic_anomalies.models.likelihood.scorer import TransformerScorer
from syntactic_anomalies.models.loading.transformer import NO_LIMIT

_CHARACTERS_PER_CALL = 2000
_MOST_BYTES_OF_A_TOKEN = 32
# A word can take more tokens at the start of a text than in its middle, or fewer.
_SPARE_TOKENS = 4
# The length on which BLOOM, MPT and Mamba were trained.
_WITHOUT_A_LIMIT = 2048


class Passage(NamedTuple):
    text: str
    context: str
    place: str
    """What an error calls it."""
    group: Hashable
    """Passages that will be compared, and so must lose the same part of a long context."""


class ScoredTokens(NamedTuple):
    """Each array has an entry for each token of the passages, in their order."""

    passages: np.ndarray
    starts: np.ndarray
    """The place of its first character in its passage's text."""
    ids: np.ndarray
    log_probs: np.ndarray
    is_predicted: np.ndarray
    """False for a first token with nothing before it, which scores 0."""


class _Window(NamedTuple):
    passage: int
    context: str
    text: str
    start: int = 0
    """The place of `text` in the passage's."""
    kept: int | None = None
    """How many of its characters count. The next window scores the rest again."""


def window_size(scorer: TransformerScorer) -> int:
    """The model's token limit. One that names none would take memory without end."""
    limit = scorer.details["token_limit"]
    return _WITHOUT_A_LIMIT if limit == NO_LIMIT else limit


def score_passages(
    scorer: TransformerScorer, passages: Sequence[Passage]
) -> tuple[ScoredTokens, list[int]]:
    """Also returns the numbers of the passages that did not fit whole with their contexts."""
    too_long: list[int] = []
    groups = defaultdict(set)
    for passage in (passage for passage in passages if passage.context):
        groups[passage.group].add(passage.text)

    @cache
    def kept_of(context: str, group: Hashable) -> str:
        return context and _kept_context(scorer, context, groups[group])

    def windows() -> Iterator[tuple[int, _Window]]:
        characters = 0
        for number, passage in enumerate(passages):
            context = kept_of(passage.context, passage.group if passage.context else None)
            own = _windows(scorer, number, passage._replace(context=context))
            if len(own) > 1 or context != passage.context:
                too_long.append(number)
            for window in own:
                yield characters // scorer.characters_at_once, window
                characters += len(window.context) + len(window.text)

    parts = [
        _scored(scorer, [window for _, window in part])
        for _, part in groupby(windows(), key=lambda each: each[0])
    ]
    tokens = ScoredTokens(*map(np.concatenate, zip(*parts, strict=True)))
    unknown = len(np.unique(tokens.passages[tokens.ids == scorer.unknown_token]))
    scorer.remark_on_unread([passage.context + passage.text for passage in passages], unknown)
    return tokens, too_long


def _scored(scorer: TransformerScorer, windows: Sequence[_Window]) -> ScoredTokens:
    scores = scorer.score_parts([each.text for each in windows], [each.context for each in windows])
    parts = []
    for window, own in zip(windows, scores, strict=True):
        starts = np.array([start for start, _ in own.spans], np.int32)
        count = len(starts) if window.kept is None else int((starts < window.kept).sum())
        is_predicted = np.arange(count) >= own.skips_first
        passages, ids = np.full(count, window.passage, np.int32), np.array(own.ids, np.int32)
        placed = starts[:count] + window.start
        parts.append((passages, placed, ids[:count], own.log_probs[:count], is_predicted))
    return ScoredTokens(*map(np.concatenate, zip(*parts, strict=True)))


def _fits(scorer: TransformerScorer, text: str, context: str) -> bool:
    """A token holds at least a byte, and a few are added, so most texts need no counting."""
    size, limit = len(text.encode()) + len(context.encode()), window_size(scorer)
    if size > _MOST_BYTES_OF_A_TOKEN * limit:
        return False
    return 2 * size + 8 <= limit or scorer.length(text, context) <= limit


def _least_context(scorer: TransformerScorer) -> int:
    return window_size(scorer) // (2 if scorer.is_causal else 4)


def _kept_context(scorer: TransformerScorer, context: str, texts: Collection[str]) -> str:
    """As much of its end as fits beside the longest of the texts that follow it."""
    if all(_fits(scorer, text, context) for text in texts):
        return context
    limit = window_size(scorer)
    longest = max(scorer.length(text) if _fits(scorer, text, "") else limit for text in texts)
    room = max(_least_context(scorer), limit - longest - _SPARE_TOKENS)
    cuts, counts = _cuts(scorer, context, 0)
    # A last word that is too long by itself stays, and is refused with its text.
    return context[cuts[min(np.searchsorted(counts, counts[-1] - room), len(cuts) - 2)] :]


def _windows(scorer: TransformerScorer, number: int, passage: Passage) -> list[_Window]:
    """A causal model's word has half a window before it, and a masked model's a quarter each way.

    Each window is a text of its own, and begins as one does, with the model's start token.
    """
    if _fits(scorer, passage.text, passage.context):
        return [_Window(number, passage.context, passage.text)]
    whole, limit = in_context(passage.context, passage.text), window_size(scorer)
    offset, behind = len(whole) - len(passage.text), _least_context(scorer)
    ahead = 0 if scorer.is_causal else behind
    cuts, counts = _cuts(scorer, whole, offset)
    here, last, found = int(np.searchsorted(cuts, offset)), len(cuts) - 1, list[_Window]()
    while here < last:
        begin = int(np.searchsorted(counts, counts[here] - behind)) if found else 0
        context = whole[cuts[begin] : cuts[here]]
        end = int(np.searchsorted(counts, counts[begin] + limit, "right")) - 1
        while end > here and scorer.length(_between(whole, cuts[here], cuts[end]), context) > limit:
            end -= 1
        # The last word is always scored again, as only what follows it shows how it ends.
        kept = min(end - 1, int(np.searchsorted(counts, counts[end] - ahead, "right")) - 1)
        if (is_alone := 0 < begin == here) or (end < last and kept <= here):
            is_before = is_alone or (not found and counts[here] > limit - _SPARE_TOKENS)
            long = here - 1 if is_before else here + (end > here)
            raise InputError(
                f"{passage.place}: the text at {whole[cuts[long] :]!r:.60} runs on too long "
                f"without a space to share the {limit:,} tokens that {scorer.name} reads with the "
                "words before it. Break it up, or leave it out."
            )
        text = _between(whole, cuts[here], cuts[end])
        length = None if end == last else len(_between(whole, cuts[here], cuts[kept]))
        found.append(_Window(number, context, text, int(cuts[here]) - offset, length))
        here = last if end == last else kept
    return found


def _between(text: str, start: int, end: int) -> str:
    return text[start:end].rstrip(" ")


def _cuts(scorer: TransformerScorer, whole: str, offset: int) -> tuple[np.ndarray, np.ndarray]:
    """The places at which a window may begin or end, and how many tokens come before each."""
    places = np.unique(np.concatenate([[0, offset, len(whole)], joints(whole)]))
    marks = np.arange(0, len(whole), _CHARACTERS_PER_CALL)
    edges = np.unique([*np.searchsorted(places, marks), len(places) - 1])
    found = []
    for first, last in pairwise(edges):
        start, word_before = places[first], whole[places[max(first - 1, 0)] : places[first]]
        spans = scorer.spans(_between(whole, start, places[last]), word_before)
        found.append(np.array([begin + whole.startswith(" ", start + begin) for begin, _ in spans]))
        found[-1] += start
    starts = np.concatenate(found)
    places = places[np.isin(places, starts) | np.isin(places, [0, offset, len(whole)])]
    return places, np.searchsorted(starts, places)
