"""Giving splits to pairs that came without them."""

from collections.abc import Mapping

import numpy as np

from syntactic_anomalies.core.errors import InputError, Note
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.corpus import identity
from syntactic_anomalies.pairs.pairs import Pairs


def words_hash(sentence: str) -> str:
    """The same for a sentence and for any reordering of its words."""
    return digest(*sorted(identity(sentence).split()))


def with_all_splits(name: str, splits: Mapping[str, Pairs], note: Note) -> Pairs:
    """Keep the splits that are given, and take what is missing from the training rows."""
    if "train" not in splits:
        raise InputError(
            f"{name} has no labelled train split. Pass a dataset that has one, or a single "
            "Dataset, which is then split 80/10/10."
        )
    train, validation, test = splits["train"], splits.get("validation"), splits.get("test")
    if validation is not None and test is not None:
        return Pairs.from_splits(name, train=train, validation=validation, test=test)
    tenths = _tenths(train)
    if test is None and validation is None:
        note(f"{name} came without splits, and was split 80/10/10 by its sentences.")
        test, kept = train[tenths == 9], tenths < 8
    else:
        if test is None:
            note(f"{name} has no labelled test split, so its validation split was the test.")
        note(f"{name}: a tenth of the training rows was set aside for validation.")
        test, kept = splits["validation"] if test is None else test, tenths != 8
    return Pairs.from_splits(name, train=train[kept], validation=train[tenths == 8], test=test)


def _tenths(pairs: Pairs) -> np.ndarray:
    """0 to 9 for each row. It depends on the pair's normal half, so it is the same in any task."""
    by_pair: dict[str, int] = {}
    for _, sentence, pair_id in sorted(zip(pairs.labels, pairs.sentences, pairs.ids, strict=True)):
        by_pair.setdefault(pair_id, int(words_hash(sentence), 16) % 10)
    return np.array([by_pair[pair_id] for pair_id in pairs.ids])
