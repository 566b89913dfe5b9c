"""The places in each text at which states are swapped."""

from collections.abc import Sequence

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.words import bare_word_spans, differing_spans
from syntactic_anomalies.pairs.counterfactuals.drafts import Draft
from syntactic_anomalies.pairs.counterfactuals.items import Half

_BY_DISTANCE = {1: ["cue"], 2: ["cue", "before_answer"], 3: ["cue", "after_cue", "before_answer"]}
_ENOUGH_ITEMS, _ENOUGH_SHARE = 100, 0.8


def with_positions(
    task: str, drafts: Sequence[Draft], min_distance: int | None
) -> tuple[list[str], list[Draft]]:
    """The task's positions, and the drafts that have them all, with their ends."""
    counts = {len(half.ends): draft for draft in drafts for half in draft.halves}
    if len(counts) == 1 and 0 not in counts:
        if min_distance is not None:
            remark(f"--min-distance does not apply to {task}, whose spans are its positions.")
        return _at_spans(task, drafts)
    if len(counts) > 1:
        found = (f"{n or 'none'} in {counts[n].place}" for n in (min(counts), max(counts)))
        remark(
            f"{task}: its texts differ in their number of spans ({' and '.join(found)}), so they "
            "were read as plain text. To swap at each span, give all the same number."
        )
    return _at_words(task, drafts, min_distance)


def _at_spans(task: str, drafts: Sequence[Draft]) -> tuple[list[str], list[Draft]]:
    spans = [[_spans(half) for half in draft.halves] for draft in drafts]
    numbers = range(len(spans[0][0]))
    first = next(n for n in numbers if any(one[n] != other[n] for one, other in spans))
    used = [n for n in numbers[first:] if any(one[n] or other[n] for one, other in spans)]
    if unused := [f"span_{n}" for n in numbers[first:] if n not in used]:
        remark(f"{task}: no position for {', '.join(unused)}, which no row has any text in.")
    for draft in drafts:
        if not all(half.ends[first] for half in draft.halves):
            raise InputError(
                f"{draft.place}: a text is empty up to the end of span_{first}, so it has no state "
                "there to swap. Join that span and the next into one, in every row."
            )
    ends = [[[half.ends[n] for n in used] for half in draft.halves] for draft in drafts]
    return [f"span_{n}" for n in used], list(map(_with_ends, drafts, ends))


def _spans(half: Half) -> list[str]:
    return [half.text[start:end] for start, end in zip((0, *half.ends), half.ends, strict=False)]


def _at_words(
    task: str, drafts: Sequence[Draft], least: int | None
) -> tuple[list[str], list[Draft]]:
    words = list(map(_word_ends_from_cue, drafts))
    distances = [min(map(len, halves)) for halves in words]

    def count(distance: int) -> int:
        return sum(own >= distance for own in distances)

    is_chosen = least is None
    if least is None:
        enough = min(_ENOUGH_SHARE * len(drafts), _ENOUGH_ITEMS)
        least = max(distance for distance in _BY_DISTANCE if count(distance) >= enough)
    names = _BY_DISTANCE[min(least, max(_BY_DISTANCE))]
    if not count(least):
        raise InputError(
            f"{task}: no item has its cue {least} or more words before its answer. Pass "
            f"--min-distance {max(distances)} or less."
        )
    if count(least) < len(drafts):
        remark(
            f"{task}: left out {len(drafts) - count(least):,} of {len(drafts):,} items, whose cue "
            f"is fewer than {least} words before the answer. --min-distance {min(distances)} "
            f"keeps them all{', with fewer positions' if min(distances) < 3 else ''}."
        )
    elif is_chosen and count(least + 1) and least < max(_BY_DISTANCE):
        remark(
            f"{task} is swapped only at {' and '.join(names)}, since in some items the cue is so "
            f"near the answer. --min-distance {least + 1} gives one more position, and keeps "
            f"{count(least + 1):,} of {len(drafts):,} items."
        )
    kept = []
    for draft, halves, distance in zip(drafts, words, distances, strict=True):
        if distance >= least:
            ends = [
                [*own[: max(len(names) - 1, 1)], len(half.text)][: len(names)]
                for own, half in zip(halves, draft.halves, strict=True)
            ]
            kept.append(_with_ends(draft, ends))
    return list(names), kept


def _word_ends_from_cue(draft: Draft) -> list[list[int]]:
    """For each half, the end of its cue and of each later word. Their number is its distance."""
    texts = [half.text for half in draft.halves]
    cues = (spans[-1][1] for spans in differing_spans(*texts))
    return [
        [cue, *(end for start, end in bare_word_spans(text) if start >= cue)]
        for text, cue in zip(texts, cues, strict=True)
    ]


def _with_ends(draft: Draft, ends: Sequence[Sequence[int]]) -> Draft:
    one, other = (h._replace(ends=tuple(own)) for h, own in zip(draft.halves, ends, strict=True))
    return draft._replace(halves=(one, other))
