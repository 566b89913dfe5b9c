"""Finding sentences that differ in only a number or a few words.

A probe can learn such a sentence by heart from its copies, and the copies are not independent
test items.
"""

import re
import warnings
from array import array
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from rensa import RMinHash
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from syntactic_anomalies.core import progress
from syntactic_anomalies.core.errors import InputWarning
from syntactic_anomalies.corpus import identity

SIMILARITY = 0.8
"""The share of their words that near-duplicates have in common: the Dice coefficient."""

# MinHash proposes 99% of the pairs at that similarity, and nearly all above it.
_BANDS, _BAND_SIZE = 48, 6
_CHUNK = 4096
# A chain with more of the sentences than this would unbalance the splits.
_LONG_CHAIN_SHARE, _LONG_CHAIN = 0.02, 50
_DIGITS = re.compile(r"\d+( \d+)*")


def near_duplicate_groups(sentences: Sequence[str]) -> np.ndarray:
    """A number for each sentence, which it shares with its near-duplicates and with theirs.

    The order and case of words do not count, and all numbers are alike.
    """
    groups, templated = groups_and_templated(sentences)
    if templated:
        warnings.warn(
            f"{templated:,} sentences seem to be made from a template: each is a word or two from "
            "another, so they cannot be kept apart as near-duplicates. Test sentences then "
            "resemble training sentences, so figures may be too high and intervals too narrow.",
            InputWarning,
            stacklevel=2,
        )
    return groups


def has_near_duplicate(sentences: Sequence[str], among: Collection[str]) -> np.ndarray:
    """For each sentence, whether it or a near-duplicate is `among` the others."""
    groups, _ = groups_and_templated([*sentences, *among])
    return np.isin(groups[: len(sentences)], groups[len(sentences) :])


def groups_and_templated(sentences: Sequence[str]) -> tuple[np.ndarray, int]:
    """The groups, and how many sentences were left ungrouped because they come from a template."""
    keys = [" ".join(sorted(_DIGITS.sub("0", identity(text)).split())) for text in sentences]
    # Sorted, so that the order of the sentences cannot matter.
    distinct = sorted(set(keys))
    if not distinct:
        return np.zeros(0, np.int64), 0
    place = {key: number for number, key in enumerate(distinct)}
    rows = np.array([place[key] for key in keys])
    words = _word_matrix(distinct)
    groups = _chains(words, _band_hashes(distinct))
    sizes = np.bincount(groups)
    templated = 0
    for chain in np.flatnonzero(sizes > max(_LONG_CHAIN, _LONG_CHAIN_SHARE * len(distinct))):
        # Sentences made from a template link up one word at a time, though most are unalike.
        members = np.flatnonzero(groups == chain)
        others = np.random.default_rng(0).permutation(members)
        if _are_similar(words, members, others).mean() < 0.5:
            groups[members] = len(sizes) + members
            templated += int(np.isin(rows, members).sum())
    return groups[rows], templated


def _tokens(key: str) -> list[str]:
    """A repeated word is a new token each time, so that a set of them keeps the counts."""
    return [f"{word} {n}" for word, count in Counter(key.split()).items() for n in range(count)]


def _word_matrix(keys: Sequence[str]) -> csr_array:
    vocabulary: dict[str, int] = {}
    columns, ends = array("q"), [0]
    for key in keys:
        columns.extend(vocabulary.setdefault(token, len(vocabulary)) for token in _tokens(key))
        ends.append(len(columns))
    shape = (len(keys), len(vocabulary) + 1)
    words = csr_array((np.ones(len(columns), bool), np.array(columns), ends), shape=shape)
    words.sort_indices()
    return words


def _band_hashes(keys: Sequence[str]) -> np.ndarray:
    """[bands, sentences]. Similar sentences are likely to agree in some band."""
    weights = np.random.default_rng(0).integers(2**32, size=_BAND_SIZE, dtype=np.uint32) | 1
    bands = np.empty((_BANDS, len(keys)), np.uint32)
    with progress.step("Finding near-duplicates", len(keys)) as advance:
        for start in range(0, len(keys), _CHUNK):
            tokens = [_tokens(key) for key in keys[start : start + _CHUNK]]
            digests = RMinHash.digests_from_token_sets(tokens, _BANDS * _BAND_SIZE, 0)
            by_band = np.array(digests, np.uint32).reshape(-1, _BANDS, _BAND_SIZE)
            bands[:, start : start + _CHUNK] = (by_band @ weights).T
            advance(len(tokens))
    return bands


def _chains(words: csr_array, bands: np.ndarray) -> np.ndarray:
    """Only neighbours within a bucket are compared, so the time grows linearly."""
    count = bands.shape[1]
    groups = np.arange(count)
    for hashes in bands:
        order = hashes.argsort(kind="stable")
        one, other = order[:-1], order[1:]
        proposed = (hashes[one] == hashes[other]) & (groups[one] != groups[other])
        one, other = one[proposed], other[proposed]
        similar = _are_similar(words, one, other)
        ends = groups[one[similar]], groups[other[similar]]
        links = coo_array((np.ones(similar.sum()), ends), shape=(count, count))
        groups = connected_components(links, directed=False)[1][groups]
    return groups.astype(np.int64)


def _are_similar(words: csr_array, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    lengths = np.diff(words.indptr)
    shared = words[one].multiply(words[other]).sum(axis=1)
    return 2 * shared >= SIMILARITY * (lengths[one] + lengths[other]) - 1e-9
