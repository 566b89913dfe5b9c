"""Groups and splits for items."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np

from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.pairs.counterfactuals.drafts import Draft
from syntactic_anomalies.pairs.layout import SPLITS
from syntactic_anomalies.pairs.near_duplicates import groups_and_templated
from syntactic_anomalies.pairs.splitting import joined_by_texts, splits_in_shares

_SHARES = {"train": 40, "validation": 20, "test": 40}
# A larger group than this is a chain through a template, and would unbalance the splits.
_LARGEST_SHARE, _ALWAYS_A_GROUP = 0.1, 3


def with_groups(task: str, drafts: Sequence[Draft]) -> list[Draft]:
    """Items are one group if they are near-duplicates or share a text. It takes one item's id."""
    texts = [draft.texts for draft in drafts]
    near, templated = groups_and_templated([own[0] for own in texts], is_test_set=True)
    joined = joined_by_texts(near, [text for own in texts for text in own])
    largest = max(_ALWAYS_A_GROUP, _LARGEST_SHARE * len(drafts))
    # Each item takes the widest of its groups that is not too large.
    groups: list[Hashable] = list(texts)
    for level, numbers in enumerate((near, joined)):
        fits = np.bincount(numbers)[numbers] <= largest
        for row in np.flatnonzero(fits):
            groups[row] = level, numbers[row]
    if templated.any() or not fits.all():
        remark(
            f"The items of {task} seem to be made from a template, so test items resemble training "
            "items, and its figures hold only for more of that template."
        )
    names: dict[Hashable, str] = {}
    return [
        d._replace(group=names.setdefault(g, d.id)) for d, g in zip(drafts, groups, strict=True)
    ]


def with_groups_joined(drafts: Sequence[Draft]) -> list[Draft]:
    """Join the groups whose items share a text before the answer, all that a causal model reads."""
    names, numbers = np.unique([draft.group for draft in drafts], return_inverse=True)
    joined = joined_by_texts(numbers, [text for draft in drafts for text in draft.texts])
    least = dict(sorted(zip(joined, names[numbers].tolist(), strict=True), reverse=True))
    return [draft._replace(group=least[own]) for draft, own in zip(drafts, joined, strict=True)]


def with_splits(task: str, drafts: Sequence[Draft]) -> list[Draft]:
    """Keep the splits that are given, and take what is missing from the training items."""
    counts = Counter(draft.split for draft in drafts)
    given = counts.keys() - {""}
    if len(counts) == 1:
        if given:
            remark(f"{task} has only a {given.pop()} split, which was split again 40/20/40.")
        return _dealt(task, drafts, SPLITS)
    if counts[""]:
        remark(f"{task}: {counts['']:,} items came without a split, and count as training items.")
    train = [d._replace(split="train") for d in drafts if d.split in ("", "train")]
    missing = [split for split in SPLITS[1:] if split not in given]
    if missing and train:
        remark(f"{task} has no {' or '.join(missing)} split, so training items were set aside.")
        train = _dealt(task, train, ["train", *missing])
    by_key = {draft.key: draft for draft in train}
    return [by_key.get(draft.key, draft) for draft in drafts]


def _dealt(task: str, drafts: Sequence[Draft], among: Sequence[str]) -> list[Draft]:
    shares = np.array([_SHARES[split] if split in among else 0 for split in SPLITS])
    groups, keys = [draft.group for draft in drafts], [draft.key for draft in drafts]
    splits = splits_in_shares(groups, keys, [task] * len(drafts), shares / shares.sum())
    return [draft._replace(split=split) for draft, split in zip(drafts, splits, strict=True)]
