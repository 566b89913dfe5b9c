"""Which rows are the halves of one pair, where ids are missing, or shared by more than two."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import product

import numpy as np

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.text import identity_words
from syntactic_anomalies.corpus.words import word_spans
from syntactic_anomalies.pairs.pairs import Pairs

_MOST_CANDIDATES = 200


def words_hash(sentence: str) -> str:
    """The same for a sentence and for any reordering of its words."""
    return digest(*sorted(identity_words(sentence)))


def with_inferred_ids(pairs: Pairs, *, must_be_sure: bool) -> Pairs:
    """Sentences with the same words share an id.

    Any other sentence is paired with the nearest earlier one of the other label that has the same
    words but for one. If the pairs `must_be_sure`, a choice between such sentences is refused, as
    is a pair that the order of the rows contradicts.
    """
    ids = [words_hash(sentence)[:16] for sentence in pairs.texts]
    counts = Counter(ids)
    paired: set[int] = set()
    unpaired: dict[tuple[int, int], list[int]] = defaultdict(list)
    for row, (sentence, label) in enumerate(zip(pairs.texts, pairs.labels.tolist(), strict=True)):
        if counts[ids[row]] > 1:
            continue
        words = tuple(sorted(identity_words(sentence)))
        # Two sentences share a key if one word was replaced, added or removed.
        keys = {hash(words[:i] + words[i + 1 :]) for i in range(len(words) + 1)}
        found = {other for key in keys for other in unpaired.get((1 - label, key), ())} - paired
        if must_be_sure and len(found) > 1 and max(found) != row - 1:
            raise InputError(
                f"{pairs.name} has no pair_id, and {sentence!r:.60} could be the other half of "
                f"{len(found)} sentences. Add that column, with one id for the halves of each pair."
            )
        if found:
            paired.add(other := max(found))
            ids[row] = ids[other] = ids[other if label else row]
        else:
            for key in keys:
                unpaired[label, key].append(row)
    inferred = replace(pairs, ids=np.array(ids, str))
    in_order = _paired_by_order(inferred)
    inferred = with_one_pair_an_id(inferred, must_be_sure=True) if must_be_sure else inferred
    return _without_doubtful_pairs(inferred, in_order, must_be_sure)


def _paired_by_order(pairs: Pairs) -> set[tuple[str, str]]:
    """The nth normal sentence with the nth perturbed one, if that seems to be meant."""
    goods, bads = (pairs.texts[pairs.labels == label].tolist() for label in (0, 1))
    if len(goods) != len(bads):
        return set()

    def shared(*texts: str) -> int:
        first, second = ({text[a:b] for a, b in word_spans(text)} for text in texts)
        return len(first & second)

    # A sign test of each partner against a sentence from afar.
    strangers = bads[len(bads) // 2 :] + bads[: len(bads) // 2]
    leads = np.subtract(list(map(shared, goods, bads)), list(map(shared, goods, strangers)))
    wins, losses = (leads > 0).sum(), (leads < 0).sum()
    is_meant = wins > 2 * losses and wins - losses > 2 * (wins + losses) ** 0.5
    alternate = np.diff(pairs.labels).all() and 2 * len(pairs.halves[0]) > len(goods) > 3
    return set(zip(goods, bads, strict=True)) if is_meant or alternate else set()


def _without_doubtful_pairs(
    pairs: Pairs, in_order: set[tuple[str, str]], must_be_sure: bool
) -> Pairs:
    """Unpair the rows that were paired by their words, but against the order of the rows.

    In a crossed design, a sentence is closer to another item's half than to its own.
    """
    texts, rows = pairs.texts, with_own_ids(pairs).row_pairs() if in_order else ()
    if not (doubtful := [(a, b) for a, b in rows if (texts[a], texts[b]) not in in_order]):
        return pairs
    fault = (
        f"{pairs.name} has no pair_id, and the words of {2 * len(doubtful):,} sentences pair them "
        "otherwise than the order of the rows does."
    )
    remedy = "Add that column, with one id for the halves of each pair."
    if must_be_sure:
        raise InputError(f"{fault} One is {texts[doubtful[0][0]]!r:.60}. {remedy}")
    remark(f"{fault} They count as unpaired. {remedy}")
    ids = pairs.ids.tolist()
    for row in np.ravel(doubtful).tolist():
        ids[row] = digest(ids[row], texts[row])[:16]
    return replace(pairs, ids=np.array(ids, str))


def with_own_ids(pairs: Pairs) -> Pairs:
    """The rows without splits. If the splits reuse ids, each id gets its split as a prefix."""
    ids = pairs.ids
    if pairs.splits is not None and np.bincount(pairs.pair_numbers).max(initial=0) > 2:
        ids = np.char.add(np.char.add(pairs.splits, ":"), ids)
    return replace(pairs, ids=ids, splits=None)


def with_one_pair_an_id(pairs: Pairs, *, must_be_sure: bool) -> Pairs:
    """A sentence with several other halves makes a pair with each.

    An id with several sentences of each label is refused if the pairs `must_be_sure`.
    """
    numbers = with_own_ids(pairs).pair_numbers
    members = defaultdict(list)
    for row in np.flatnonzero(np.bincount(numbers)[numbers] > 2).tolist():
        members[numbers[row]].append(row)
    replaced: list[int] = []
    added: list[int] = []
    ids: list[str] = []
    repeats = 0
    for rows in members.values():
        own = pairs.ids[rows[0]]
        sides = [{pairs.texts[r]: r for r in rows if pairs.labels[r] == n} for n in (0, 1)]
        if min(map(len, sides)) > 1 and must_be_sure:
            raise InputError(
                f"{pairs.name}: the pair_id {str(own)!r} has {len(sides[0])} normal and "
                f"{len(sides[1])} perturbed sentences, so it is not known which belong together. "
                "Give each pair an id of its own."
            )
        if min(map(len, sides)) == 1:
            replaced += rows
            repeats += len(rows) - sum(map(len, sides))
            for number, halves in enumerate(product(*(side.values() for side in sides)), start=1):
                added += halves
                ids += [f"{own}#{number}"] * 2
    if repeats:
        remark(f"{pairs.name}: {repeats:,} rows repeat another of their pair_id, and count once.")
    if not added:
        return pairs
    kept = pairs.without_rows(replaced)
    return Pairs.joined(pairs.name, [kept, replace(pairs[np.array(added)], ids=np.array(ids, str))])


def with_likely_halves(pairs: Pairs) -> Pairs:
    """For splitting: a lone sentence joins that of the other label with most of its words.

    Halves in two splits would teach a probe the wrong label for a test sentence's words.
    """
    lone = np.flatnonzero(np.bincount(pairs.pair_numbers)[pairs.pair_numbers] == 1).tolist()
    words = {row: set(identity_words(pairs.texts[row])) for row in lone}
    holders = defaultdict(list)
    for row in (row for row in lone if pairs.labels[row] == 0):
        for word in words[row]:
            holders[word].append(row)
    ids = pairs.ids.copy()
    for row in (row for row in lone if pairs.labels[row] == 1):
        rarest = sorted(filter(None, (holders[word] for word in sorted(words[row]))), key=len)
        overlaps = {
            other: len(words[row] & words[other]) / len(words[row] | words[other])
            for rows in rarest[:3]
            for other in rows[:_MOST_CANDIDATES]
        }
        if overlaps and max(overlaps.values()) >= 1 / 3:
            ids[row] = ids[max(overlaps, key=lambda n: (overlaps[n], pairs.texts[n]))]
    return replace(pairs, ids=ids)
