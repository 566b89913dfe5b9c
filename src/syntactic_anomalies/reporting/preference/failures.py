"""The pairs that a language model got wrong, and at which word, from its stored scores."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.reporting.elements import Marked, Shaded, Word, after_contexts, marked_pair
from syntactic_anomalies.results.measurements import compared_scores

_NAMING = ["pair_id", "sentence", "label"]
_ENDS = '.,;:!?"“”„«»()。、，'

_Scored = Sequence[tuple[str, float]]
"""A sentence's words, each with its log-probability."""
_Match = tuple[list[int], list[int]]
"""The places of words in the normal half, and of those that stand for them in the other."""


class Failure(NamedTuple):
    lead: float
    """By how many nats the perturbed half is ahead. It is zero for a tie."""
    word: str | None
    """Where the normal half loses most. A tie has none, and nor has a function."""
    rival: str | None
    """What the perturbed half has in that word's place, if that is something else."""
    normal: Marked
    perturbed: Marked
    is_moved: bool = False
    """Whether the edit moves that word, whose score then changes with its place too."""

    @property
    def place(self) -> str:
        if self.word is None:
            return "no word: a tie" if self.lead == 0 else "the sentence as a whole"
        if self.is_moved:
            return f"“{self.word}”, which the edit moves"
        return f"“{self.word}”" + (f", against “{self.rival}”" if self.rival else "")


def failures(task: str, table: pa.Table) -> list[Failure]:
    """`table` holds one model's predictions on the task. The worst pair comes first."""
    compared = compared_scores(table)
    halves = np.column_stack(Pairs.from_table(task, table.select(_NAMING)).halves)
    leads = compared[halves[:, 1]] - compared[halves[:, 0]]
    order = np.argsort(-leads, kind="stable")[: (leads >= 0).sum()]
    if not len(wrong := table.take(halves[order].ravel())):
        return []
    pairs, scored, found = Pairs.from_table(task, wrong), iter(_word_scores(wrong)), []
    for number, lead in enumerate(leads[order].tolist()):
        rows = 2 * number, 2 * number + 1
        each = _failure(lead, marked_pair(pairs, *rows), next(scored), next(scored))
        if pairs.contexts is not None:
            normal, perturbed = after_contexts([each.normal, each.perturbed], pairs, rows)
            each = each._replace(normal=normal, perturbed=perturbed)
        found.append(each)
    return found


def _word_scores(table: pa.Table) -> list[_Scored]:
    """Each is divided as its sentence's score was. A function gives none."""
    if "words" not in table.column_names or table["words"].null_count:
        return [[]] * len(table)
    nats = table["log_prob"].to_numpy()
    shares = np.divide(compared_scores(table), nats, np.ones(len(nats)), where=nats != 0)
    scores = table["word_log_probs"].combine_chunks()
    divided = scores.flatten().to_numpy() * shares[scores.value_parent_indices().to_numpy()]
    values = iter(divided.tolist())
    return [list(zip(words, values, strict=False)) for words in table["words"].to_pylist()]


def _failure(lead: float, halves: Sequence[Marked], good: _Scored, bad: _Scored) -> Failure:
    if not good:
        return Failure(lead, None, None, halves[0], halves[1])
    matches = _matches([word for word, _ in good], [word for word, _ in bad])
    losses = [
        sum(bad[n][1] for n in theirs) - sum(good[n][1] for n in ours) for ours, theirs in matches
    ]
    worst = max(range(len(losses)), key=losses.__getitem__) if lead > 0 else None
    shaded = []
    for side, (half, scored) in enumerate(zip(halves, (good, bad), strict=True)):
        match_of = {n: number for number, match in enumerate(matches) for n in match[side]}
        words, end = [], 0
        for n, (text, score) in enumerate(scored):
            start = half.text.index(text, end)
            end, loss = start + len(text), losses[match_of[n]]
            shade = 0 if worst is None else max(loss, 0) / max(losses[worst], 1e-9)
            words.append(Word(start, end, shade, match_of[n] == worst, f"{score:.2f} nats"))
        shaded.append(Shaded(half.text, half.spans, words))
    if worst is None:
        return Failure(lead, None, None, shaded[0], shaded[1])
    word, rival = map(_text, (good, bad), matches[worst])
    is_moved = str(word).casefold() == str(rival).casefold() and _crosses(matches[worst], matches)
    if word == rival and not is_moved:
        # The two may differ in a stop, which is scored with the word before it.
        ours, theirs = (
            half[own[0]][0] for half, own in zip((good, bad), matches[worst], strict=True)
        )
        word, rival = (ours, theirs) if ours != theirs else (word, rival)
    return Failure(lead, word, rival if rival != word else None, shaded[0], shaded[1], is_moved)


def _crosses(match: _Match, matches: Sequence[_Match]) -> bool:
    """Whether some word comes before it in one half, and after it in the other."""
    return any((a < match[0]) != (b < match[1]) for a, b in matches if a and b)


def _matches(good: Sequence[str], bad: Sequence[str]) -> list[_Match]:
    """Each word stands for itself, even if it has moved. The rest replace each other.

    Every word is in one match, so the matches' losses add up to the pair's.
    """
    start, end, shortest = 0, 0, min(len(good), len(bad))
    while start < shortest and good[start] == bad[start]:
        start += 1
    while start + end < shortest and good[-1 - end] == bad[-1 - end]:
        end += 1
    places = [(n, n) for n in range(start)]
    places += [(len(good) - n, len(bad) - n) for n in range(end, 0, -1)]
    waiting, ours = defaultdict(list), []
    for n in range(start, len(bad) - end):
        waiting[_bare(bad[n]).casefold()].append(n)
    for n in range(start, len(good) - end):
        if same := waiting[_bare(good[n]).casefold()]:
            places.append((n, same.pop(0)))
        else:
            ours.append(n)
    theirs = sorted(n for left in waiting.values() for n in left)
    if len(ours) == len(theirs):
        return [([a], [b]) for a, b in (*places, *zip(ours, theirs, strict=True))]
    return [*(([a], [b]) for a, b in places), (ours, theirs)]


def _text(scored: _Scored, places: Sequence[int]) -> str | None:
    joints = (" " if n - 1 in places else " … " for n in places[1:])
    words = zip(["", *joints], (scored[n][0] for n in places), strict=False)
    return _bare("".join(joint + word for joint, word in words)) or None


def _bare(word: str) -> str:
    return word.strip(_ENDS) or word
