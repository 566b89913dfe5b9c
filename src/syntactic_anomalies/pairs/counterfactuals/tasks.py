"""From the drafts of one task to its `Counterfactuals`."""

from collections import Counter
from collections.abc import Sequence

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hashing import json_digest
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.pairs.counterfactuals.classes import in_class_order, with_types_spelt_alike
from syntactic_anomalies.pairs.counterfactuals.drafts import Draft
from syntactic_anomalies.pairs.counterfactuals.items import Counterfactuals, Item
from syntactic_anomalies.pairs.counterfactuals.positions import with_positions
from syntactic_anomalies.pairs.counterfactuals.splits import (
    with_groups,
    with_groups_joined,
    with_splits,
)
from syntactic_anomalies.pairs.kept_columns import Cells

_LEAST = {"train": 2, "validation": 1, "test": 1}


def counterfactuals_of(
    task: str, drafts: Sequence[Draft], min_distance: int | None
) -> Counterfactuals:
    """Drafts with groups are a dataset's, and keep those and the splits that it has."""
    if not drafts:
        raise InputError(
            f"{task} has no complete pairs. If you filtered it, keep both sentences of each pair. "
            "Otherwise build it from more text."
        )
    _check_consistent(drafts)
    distinct = _distinct(task, _without_leak(task, with_types_spelt_alike(drafts)))
    positions, drafts = with_positions(task, distinct, min_distance)
    classes, drafts = in_class_order(task, drafts)
    if drafts[0].group:
        drafts = with_splits(task, with_groups_joined(drafts))
    else:
        drafts = with_splits(task, with_groups(task, drafts))
    counts = Counter(draft.split for draft in drafts)
    if any(counts[split] < least for split, least in _LEAST.items()):
        found = ", ".join(f"{counts[split]:,} {split}" for split in _LEAST)
        remedy = ", lower --min-distance" if len(drafts) < len(distinct) else ""
        raise InputError(
            f"{task} has too few items: {found}. It needs at least 4 unlike each other: 2 to train "
            f"on, 1 for validation and 1 to test. Add items{remedy}, or pick other tasks with "
            "--config."
        )
    items = [Item(d.id, d.group, d.split, d.halves, d.kept) for d in drafts]
    return Counterfactuals(task, items, positions, classes)


def _check_consistent(drafts: Sequence[Draft]) -> None:
    prefers: dict[tuple[str, ...], str] = {}
    for draft in drafts:
        for half, other in (draft.halves, draft.halves[::-1]):
            if place := prefers.get((half.text, half.rest, other.answer, half.answer)):
                raise InputError(
                    f"{half.text!r:.80} calls for {other.answer.strip()!r} in {place}, and for "
                    f"{half.answer.strip()!r} in {draft.place}. Correct one of them."
                )
            prefers[half.text, half.rest, half.answer, other.answer] = draft.place


def _without_leak(task: str, drafts: Sequence[Draft]) -> list[Draft]:
    """Less the test items whose two texts are in another split, even with other answers."""

    def texts(draft: Draft) -> frozenset[str]:
        return frozenset(half.text for half in draft.halves)

    seen = {texts(draft) for draft in drafts if draft.split != "test"}
    tested = {draft.key: texts(draft) in seen for draft in drafts if draft.split == "test"}
    if leaked := sum(tested.values()):
        remark(
            f"{task}: left out {leaked:,} of {len(tested):,} test items, since their texts are "
            "also trained or tuned on."
        )
    return [draft for draft in drafts if draft.split != "test" or not tested[draft.key]]


def _distinct(task: str, drafts: Sequence[Draft]) -> list[Draft]:
    """One of each item, in the order of their hashes. A training row stands for its copies."""
    found: dict[str, Draft] = {}
    for draft in sorted(drafts, key=lambda d: (d.key, d.split, d.halves, json_digest(d.kept))):
        first = found.setdefault(draft.key, draft)
        alike = draft if draft.halves[0][:3] == first.halves[0][:3] else draft.reversed
        types = alike.types
        if any(a and b and a != b for a, b in zip(first.types, types, strict=True)):
            raise InputError(
                f"{first.place} and {draft.place} are the same item with different types. Correct "
                "one of them."
            )
        merged = first.types[0] or types[0], first.types[1] or types[1]
        one, other = map(_shared_cells, first.kept, alike.kept)
        found[draft.key] = first._replace(types=merged, kept=(one, other))
    if len(found) < len(drafts):
        remark(
            f"{task}: {len(drafts) - len(found):,} of {len(drafts):,} items repeat or reverse "
            "another, and count once. Every item is swapped both ways."
        )
    return list(found.values())


def _shared_cells(ours: Cells | None, theirs: Cells | None) -> Cells | None:
    """Of two rows with one base. A cell in which they disagree says nothing of the item."""
    if ours is None or theirs is None:
        return theirs if ours is None else ours
    return {
        name: cell if theirs.get(name, cell) == cell else None
        for name, cell in {**theirs, **ours}.items()
    }
