"""Putting near-duplicate pairs into groups, which intervals count as one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import identity
from syntactic_anomalies.pairs.layout import SPLITS
from syntactic_anomalies.pairs.near_duplicates import groups_and_templated, near_duplicate_groups
from syntactic_anomalies.pairs.pairs import CleanSet, Pairs

# MinHash can miss a near-duplicate when building, and find it among fewer sentences here.
_TOLERATED_LEAK = 0.01
_CONTEXT_WORDS = 8


def grouped_tasks(tasks: Sequence[Pairs], *, is_as_built: bool = False) -> list[Pairs]:
    """Less the test pairs that a probe would have seen, in any task's training data."""
    parts = [task.split(name) for task in tasks for name in SPLITS]
    found = near_duplicate_groups([text for part in parts for text in normal_halves(part)])
    numbers = np.split(found, np.cumsum([len(part) for part in parts])[:-1])
    places = [(task.name, name) for task in tasks for name in SPLITS]
    trained_on = np.concatenate(
        [n for n, (_, s) in zip(numbers, places, strict=True) if s != "test"]
    )
    seen = {
        identity(text)
        for part, (_, split) in zip(parts, places, strict=True)
        for text in (() if split == "test" or is_as_built else part.sentences)
    }
    splits: dict[str, dict[str, Pairs]] = {task.name: {} for task in tasks}
    for (name, split), part, own in zip(places, parts, numbers, strict=True):
        splits[name][split] = rows = _with_groups(part, own)
        if split == "test":
            leaked = np.isin(own, trained_on) | _is_parted(part, splits[name])
            leaked |= np.array([identity(text) in seen for text in part.sentences], bool)
            if leaked.sum() > (_TOLERATED_LEAK * len(part) if is_as_built else 0):
                splits[name][split] = _without_leak(rows, leaked)
    return [Pairs.from_splits(name, **own) for name, own in splits.items()]


def grouped_test_sets(tests: Sequence[Pairs]) -> list[Pairs]:
    """Each by itself, so that its intervals do not depend on what else is tested."""
    found = [groups_and_templated(normal_halves(test).tolist(), is_test_set=True) for test in tests]
    if templated := [test.name for test, (_, mask) in zip(tests, found, strict=True) if mask.any()]:
        remark(
            f"The sentences of {', '.join(templated)} seem to be made from a template, so their "
            "intervals hold only for more of that template."
        )
    grouped = [_with_groups(test, numbers) for test, (numbers, _) in zip(tests, found, strict=True)]
    if few := [f"{test.name} has {shown}" for test in grouped if (shown := test.few_groups)]:
        remark(f"Near-duplicate pairs count as one, which widens intervals: {'; '.join(few)}.")
    return grouped


def grouped_sentences(lone: Pairs) -> Pairs:
    """For sentences that have no other half."""
    return _with_groups(lone, near_duplicate_groups(list(lone.sentences)))


def grouped_clean(clean: CleanSet) -> CleanSet:
    whole = grouped_sentences(clean.sentences)
    words = replace(clean.content_words, group_ids=whole.groups)
    return replace(clean, sentences=whole, content_words=words)


def with_groups_of(form: Pairs, task: Pairs) -> Pairs:
    """A content-word form, in the groups of its full sentences."""
    splits = {}
    for name in SPLITS:
        rows, full = form.split(name), task.split(name)
        group_of = dict(zip(full.ids, full.groups, strict=True))
        splits[name] = replace(
            rows, group_ids=np.array([group_of.get(i, i) for i in rows.ids], str)
        )
    return Pairs.from_splits(form.name, **splits)


def normal_halves(pairs: Pairs) -> np.ndarray:
    """For each row, the normal sentence of its pair. A lone sentence stands for itself."""
    numbers, (good, bad) = pairs.pair_numbers, pairs.halves
    if 2 * len(good) < len(pairs):
        rows = np.lexsort((pairs.texts, pairs.labels, numbers))
        texts = pairs.texts[rows[np.unique(numbers[rows], return_index=True)[1]]]
    else:
        texts = pairs.sentences[good]
    if pairs.contexts is not None:
        columns = (column[r] for column in (pairs.sentences, pairs.contexts) for r in (good, bad))
        texts[numbers[good]] = compared_texts(list(zip(*columns, strict=True)))
    return texts[numbers]


def compared_texts(pairs: Sequence[Sequence[str]]) -> list[str]:
    """What stands for each (normal, perturbed, their two contexts) among near-duplicates."""
    in_context = {(good, bad) for good, bad, *contexts in pairs if any(contexts) and good != bad}
    # The words that most contexts have are a frame, which would make all the pairs alike.
    counts = Counter(word for _, _, context, _ in pairs for word in set(context.split()))
    frame, texts = {word for word, count in counts.items() if 2 * count > len(pairs)}, []
    for good, bad, context, other_context in pairs:
        if (context or other_context) and (bad, good) in in_context:
            # Another context makes the other half the right one, and the two pairs are one item.
            texts.append(" ".join(sorted((good, bad))))
        elif context != other_context:
            words = context.split()
            own = Counter(words) - Counter(other_context.split())
            shared = [word for word in words if word not in own and word not in frame]
            texts.append(" ".join([*own.elements(), *shared[-_CONTEXT_WORDS:], good]))
        elif context:
            # A long passage would make all the pairs that follow it alike, so only its end counts.
            end = context.split()[-max(len(good.split()), _CONTEXT_WORDS) :]
            texts.append(" ".join([*end, good]))
        else:
            texts.append(good)
    return texts


def _with_groups(pairs: Pairs, numbers: np.ndarray) -> Pairs:
    """A group takes its least pair id, so a pair with no near-duplicate is its own group."""
    order = pairs.ids.argsort(kind="stable")
    _, first, inverse = np.unique(numbers[order], return_index=True, return_inverse=True)
    return replace(pairs, group_ids=pairs.ids[order[first]][inverse[order.argsort()]])


def _is_parted(test: Pairs, splits: dict[str, Pairs]) -> np.ndarray:
    """For each test row, whether the other half of its pair is trained or tuned on.

    A caller's splits may each number their pairs from the start, so only lone halves count.
    """
    others = (splits[name] for name in SPLITS[:2])
    lone = {
        (rows.ids[row], rows.labels[row])
        for rows in others
        for row in np.delete(np.arange(len(rows)), np.concatenate(rows.halves))
    }
    has_half = [(own, 1 - label) in lone for own, label in zip(test.ids, test.labels, strict=True)]
    return (np.bincount(test.pair_numbers)[test.pair_numbers] == 1) & np.array(has_half, bool)


def _without_leak(test: Pairs, leaked: np.ndarray) -> Pairs:
    kept = test[~np.isin(test.ids, test.ids[leaked])]
    remark(
        f"{test.name}: left out {len(test) - len(kept):,} of {len(test):,} test sentences, as "
        "probes are trained or tuned on them, on a near-duplicate or on the other half of their "
        "pair. `build` keeps those in one split, as does a Dataset without splits."
    )
    return kept
