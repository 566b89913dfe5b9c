"""Leaving out the pairs that a model cannot judge, because they lie past its token limit."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import chain

import numpy as np

from syntactic_anomalies.analyses.data import StudyData, shortage_of, training_shortage
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.likelihood.scorer import Scorer
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.pairs.layout import SPLITS
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.scoring.intervals import has_enough_groups


def read_whole(pairs: Pairs, scorer: Scorer) -> Pairs:
    """Less the sentences past the scorer's token limit, and the other halves of their pairs."""
    too_long = scorer.too_long(pairs.sentences.tolist(), pairs.context_of_each.tolist())
    return _without_rows(pairs, too_long, lambda _: True)


def remark_on_left_out(name: str, before: Pairs, after: Pairs) -> None:
    if len(after) < len(before):
        size, unit = (2, "pairs") if before.is_paired else (1, "sentences")
        remark(
            f"{before.name}: left out {(len(before) - len(after)) // size:,} of "
            f"{len(before) // size:,} {unit}, which reach past the token limit of {name}."
        )


def within_limit(data: StudyData, model: LoadedModel, *, is_scored: bool) -> StudyData:
    """The data that this encoder can judge.

    A sentence probe needs to see only where the halves differ. A word probe needs the whole
    sentence, and so does the model's head if it `is_scored`, which may add a start token.
    """
    sources = [
        *data.tasks_and_content_only,
        *data.external,
        *data.external_tests,
        *data.test_sets,
        *chain(*data.by_language),
    ]
    texts = [text for pairs in sources for text in pairs.sentences]
    if not (cut := model.encoder.cut_inputs(texts, int(is_scored))):
        return data

    def fitting(pairs: Pairs, *, of_words: bool = False) -> Pairs:
        kept = _without(pairs, cut, needs_whole=is_scored or of_words)
        name = f"{model.name}, for its word probes" if of_words else model.name
        remark_on_left_out(name, pairs, kept)
        return kept

    def task(pairs: Pairs, *, of_words: bool = False) -> Pairs:
        kept = fitting(pairs, of_words=of_words)
        if len(kept) < len(pairs) and (shortage := shortage_of(kept)):
            raise InputError(
                f"Too many sentences reach past the token limit of {model.name}. {shortage} Use "
                "shorter sentences or a model that reads more, or leave that task out."
            )
        return kept

    def tests(sets: list[Pairs], *, of_words: bool = False) -> list[Pairs]:
        kept = (fitting(pairs, of_words=of_words) for pairs in sets)
        return [pairs for pairs in kept if has_enough_groups(pairs.groups)]

    forms = {name: fitting(form) for name, form in data.content_only.items()}
    return replace(
        data,
        tasks=list(map(task, data.tasks)),
        content_only={name: form for name, form in forms.items() if not shortage_of(form)},
        external=[kept for kept in map(fitting, data.external) if not training_shortage(kept)],
        external_tests=tests(data.external_tests),
        test_sets=tests(data.test_sets),
        by_language=[list(map(fitting, versions)) for versions in data.by_language],
        located_tasks=[task(pairs, of_words=True) for pairs in data.located_tasks],
        located_test_sets=tests(data.located_test_sets, of_words=True),
    )


def left_out_of_tests(before: list[Pairs], after: list[Pairs]) -> dict[str, dict[str, int]]:
    """The entry of run.json that counts the test sentences that were left out, if any were."""
    kept = {pairs.name: len(pairs.test) for pairs in after}
    counts = {pairs.name: len(pairs.test) - kept.get(pairs.name, 0) for pairs in before}
    return (
        {"left_out": {name: n for name, n in counts.items() if n}} if any(counts.values()) else {}
    )


def _without(pairs: Pairs, cut: Mapping[str, tuple[int, ...]], *, needs_whole: bool) -> Pairs:
    """`cut` has the token ids that are read of each sentence that is too long."""

    def cannot_be_judged(halves: np.ndarray) -> bool:
        first, second = (cut.get(text) for text in pairs.sentences[halves])
        return needs_whole or first == second

    is_cut = np.array([text in cut for text in pairs.sentences], bool)
    return _without_rows(pairs, is_cut, cannot_be_judged)


def _without_rows(
    pairs: Pairs, is_left_out: np.ndarray, is_lost: Callable[[np.ndarray], bool]
) -> Pairs:
    """A pair with such a row goes as a whole if it `is_lost`, and otherwise stays as a whole."""
    if not is_left_out.any():
        return pairs
    splits = (
        [pairs.splits == name for name in SPLITS] if pairs.splits is not None else [slice(None)]
    )
    for rows in (np.arange(len(pairs))[split] for split in splits):
        for halves in (rows[list(pair)] for pair in pairs[rows].row_pairs()):
            is_left_out[halves] = is_left_out[halves].any() and is_lost(halves)
    return pairs[~is_left_out]
