"""`--external`: a labelled table made into one more training source for transfer."""

from collections.abc import Collection
from itertools import compress
from typing import NamedTuple

from syntactic_anomalies.anomalies import Grammar
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import identity
from syntactic_anomalies.pairs.edges import one_sided_mark
from syntactic_anomalies.pairs.importing.label_columns import NormalLabel, is_senteval
from syntactic_anomalies.pairs.importing.labelled_tables import (
    LabelledSentence,
    examples_of,
    read_labelled_tables,
)
from syntactic_anomalies.pairs.matching import words_hash
from syntactic_anomalies.pairs.near_duplicates import has_near_duplicate
from syntactic_anomalies.pairs.pairs import Pairs


class External(NamedTuple):
    pairs: Pairs
    is_senteval: bool


def read_external(
    name: str,
    source: str,
    column: str | None,
    options: ReadOptions,
    *,
    normal: NormalLabel | None,
    grammar: Grammar,
    size: int,
    held_out: Collection[str],
) -> External:
    """At most `size` balanced training rows, none with a near-duplicate in `held_out`."""
    tables = read_labelled_tables(source, options, normal)
    examples = [e for table in tables for e in examples_of(table, name, column, grammar, normal)]
    if fault := one_sided_mark(*([e.sentence for e in examples if e.label == n] for n in (0, 1))):
        raise InputError(
            f"--external {name}: {fault}. A probe would go by that, and not by the grammar. Remove "
            "the marks from the text."
        )
    leaked = has_near_duplicate([example.sentence for example in examples], held_out)
    usable = list(compress(examples, ~leaked))
    if dropped := len(examples) - len(usable):
        remark(f"{name}: left out {dropped:,} sentences that are in the test data, or nearly so.")
    train, validation = _train_and_validation(usable)
    pairs = Pairs.from_splits(
        name,
        train=_matched(name, train, size),
        validation=_matched(name, validation, max(1000, size // 8)),
    )
    return External(pairs, all(map(is_senteval, tables)))


def _train_and_validation(
    examples: list[LabelledSentence],
) -> tuple[list[LabelledSentence], list[LabelledSentence]]:
    """The source's own splits. If it lacks one, a tenth is set aside for validation."""
    train = [example for example in examples if example.split in ("train", None)]
    validation = [example for example in examples if example.split == "validation"]
    if not (train and validation):
        pool, train, validation = train or examples, [], []
        for example in pool:
            (train if int(words_hash(example.sentence), 16) % 10 else validation).append(example)
    seen = {identity(example.sentence) for example in train}
    return train, [example for example in validation if identity(example.sentence) not in seen]


def _matched(name: str, examples: list[LabelledSentence], size: int) -> Pairs:
    """Each normal sentence is paired with a perturbed one, so that any sample stays balanced."""
    normal, perturbed = ({e.sentence for e in examples if e.label == label} for label in (0, 1))
    # Sorted by their words, so that a sentence and its reordering are kept or cut together.
    # Otherwise the words alone would be a cue to the label.
    ordered = [
        sorted(side, key=lambda text: (words_hash(text), text))
        for side in (normal - perturbed, perturbed - normal)
    ]
    matches = list(zip(*ordered, strict=False))[: size // 2]
    sentences = [text for match in matches for text in match]
    ids = [digest(*match)[:16] for match in matches for _ in match]
    return Pairs.of(name, sentences, [0, 1] * len(matches), ids)
