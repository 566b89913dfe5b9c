"""Which split a record goes to, and splits for pairs that came without them."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from decimal import Decimal, InvalidOperation
from itertools import accumulate

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import identity
from syntactic_anomalies.pairs.grouping import normal_halves
from syntactic_anomalies.pairs.layout import SPLITS
from syntactic_anomalies.pairs.matching import with_likely_halves, words_hash
from syntactic_anomalies.pairs.near_duplicates import near_duplicate_groups
from syntactic_anomalies.pairs.pairs import Pairs

DEFAULT_SIZES = "80,10,10"


def read_split_sizes(sizes: str | Sequence[float]) -> list[float]:
    """The percentages of train, validation and test, from percentages or from fractions."""
    parts = sizes.replace("/", ",").split(",") if isinstance(sizes, str) else as_list(sizes)
    try:
        numbers = [Decimal(str(part).strip().removesuffix("%")) for part in parts]
        scale = {1.0: 100, 100.0: 1}.get(round(float(sum(numbers)), 6), 0)
    except InvalidOperation:
        numbers, scale = [], 0
    if not scale or len(numbers) != len(SPLITS) or min(numbers) < 0:
        raise InputError(
            "--split-sizes takes the percentages of train, validation and test, which add up to "
            f"100, as in 60,10,30. It was given {sizes!r}."
        )
    return [float(number * scale) for number in numbers]


def split_of(record: str, seed: int, sizes: Sequence[float] = (80, 10, 10)) -> str:
    """A record has a fixed place from 0 to 100, so a larger test split holds any smaller one."""
    rest, tenth = divmod(int(digest(seed, "split", identity(record)), 16), 10)
    place = 10 * tenth + rest % 10**6 / 10**5
    return SPLITS[sum(place >= end for end in accumulate(sizes[:-1]))]


def with_all_splits(pairs: Pairs) -> Pairs:
    """Keep the splits that are given, and take what is missing from the training rows."""
    name, train = pairs.name, pairs.train
    validation, test = pairs.validation or None, pairs.test or None
    if validation is not None and test is not None:
        return Pairs.from_splits(name, train=train, validation=validation, test=test)
    tenths = _tenths(train)
    if test is None and validation is None:
        remark(f"{name} came without splits, and was split 80/10/10 by its sentences.")
        test, kept = train[tenths == 9], tenths < 8
    else:
        if test is None:
            remark(f"{name} has no labelled test split, so its validation split was the test.")
        remark(f"{name}: a tenth of the training rows was set aside for validation.")
        test, kept = pairs.validation if test is None else test, tenths != 8
    return Pairs.from_splits(name, train=train[kept], validation=train[tenths == 8], test=test)


def with_three_splits(task: Pairs, advice: str = "") -> Pairs:
    """Add the splits that an imported source lacks. If it is all test rows, it is split anew."""
    if len(task.test) == len(task):
        remark(
            f"{task.name} is all a test split in its source, and probes are trained on part of "
            f"it. {advice}".strip()
        )
        task = Pairs.from_splits(task.name, train=task)
    return with_all_splits(task) if len(task.train) else task


def joined_by_texts(groups: np.ndarray, texts: Sequence[str]) -> np.ndarray:
    """Groups of pairs become one where they share a text. `texts` has the two of each pair."""
    texts = [identity(text) or text for text in texts]
    numbers = {text: n for n, text in enumerate(dict.fromkeys(texts), groups.max() + 1)}
    ends = (groups.repeat(2), [numbers[text] for text in texts])
    links = coo_array((np.ones(len(texts)), ends), shape=(max(ends[1]) + 1,) * 2)
    return connected_components(links, directed=False)[1][groups]


def splits_in_shares(
    groups: Sequence[Hashable], keys: Sequence[str], tasks: Sequence[str], shares: np.ndarray
) -> list[str]:
    """A split for each row, the same for all of a group, so that each task is near the shares.

    `keys` are hashes of the rows. Groups are dealt out in their order, not in that of the rows.
    """
    members = defaultdict(list)
    for row, group in enumerate(groups):
        members[group].append(row)
    splits = [""] * len(groups)
    sizes: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(SPLITS)))
    for rows in sorted(members.values(), key=lambda rows: min(keys[row] for row in rows)):
        added = Counter(tasks[row] for row in rows)
        lacking = sum(shares * (sizes[t].sum() + n) - sizes[t] for t, n in sorted(added.items()))
        split = int(np.argmax(lacking))
        for row in rows:
            splits[row] = SPLITS[split]
            sizes[tasks[row]][split] += 1
    return splits


def _tenths(pairs: Pairs) -> np.ndarray:
    """0 to 9 for each row. It depends on the pair's normal half, so it is the same in any task.

    Near-duplicates all take the tenth of one of them.
    """
    normal = normal_halves(with_likely_halves(pairs)).tolist()
    groups = near_duplicate_groups(normal).tolist()
    least = dict(sorted(zip(groups, map(words_hash, normal), strict=True), reverse=True))
    return np.array([int(least[group], 16) % 10 for group in groups], np.int64)
