"""What `intervene` takes from a dataset of pairs: the pairs, and items where they have answers."""

from collections.abc import Sequence

import numpy as np

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.words import differing_spans, in_context
from syntactic_anomalies.pairs.counterfactuals.drafts import Draft, item_column_names
from syntactic_anomalies.pairs.counterfactuals.items import Half
from syntactic_anomalies.pairs.grouping import grouped_tasks
from syntactic_anomalies.pairs.layout import SPLITS
from syntactic_anomalies.pairs.loading import LoadedDataset
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.pairs.splitting import with_three_splits

_ANSWER, _START, _CLASS = "answer", "answer_start", "number"


def has_answers(task: Pairs) -> bool:
    return {_ANSWER, _START} <= task.kept.keys()


def split_tasks(dataset: LoadedDataset, names: Sequence[str]) -> list[Pairs]:
    """The complete pairs of each, in groups, less the test pairs that would be trained on."""
    tasks = [dataset.configs[name] for name in names]
    own_splits = dataset.about.get("own_splits", ())
    tasks = [with_three_splits(task) if task.name in own_splits else task for task in tasks]
    grouped = grouped_tasks(tasks, is_as_built=dataset.is_as_built) if tasks else []
    return list(map(_complete, grouped))


def _complete(task: Pairs) -> Pairs:
    splits = {name: task.split(name) for name in SPLITS}
    splits = {name: rows.without_rows(rows.lone_rows) for name, rows in splits.items()}
    whole = Pairs.from_splits(task.name, **splits)
    if len(whole) < len(task):
        remark(
            f"{task.name}: left out {len(task) - len(whole):,} of {len(task):,} sentences, whose "
            "pair_id is not that of one normal and one perturbed sentence in one split."
        )
    return whole


def dataset_drafts(task: Pairs) -> list[Draft]:
    names = item_column_names(name for name in task.kept if name not in (_ANSWER, _START, _CLASS))
    # A caller's splits may each number their pairs from the start.
    repeats_ids = 2 * task.n_pairs < len(task)
    drafts = []
    for split in SPLITS:
        rows, prefix = task.split(split), f"{split}:" if repeats_ids else ""
        types, groups = rows.kept.get(_CLASS, np.full(len(rows), None)), rows.groups
        for normal, perturbed in rows.row_pairs():
            own_id = f"{prefix}{rows.ids[normal]}"
            place = f"{task.name}, pair {own_id}"
            halves = _half(rows, normal, normal, place), _half(rows, perturbed, normal, place)
            _check_differ(*halves, place)
            kept = {name: rows.kept[header][normal] for header, name in names.items()}
            classes = types[normal] or "", types[perturbed] or ""
            group = f"{prefix}{groups[normal]}"
            drafts.append(Draft(own_id, place, halves, classes, split, (kept, None), group))
    return drafts


def _half(rows: Pairs, row: int, normal: int, place: str) -> Half:
    """Both sentences of a pair have the normal one's answer in them."""
    sentence, written = rows.sentences[row], rows.kept[_ANSWER][normal]
    answer, cell = rows.kept[_ANSWER][row], rows.kept[_START][row] or ""
    if not (answer and written and cell.isdecimal()):
        raise InputError(
            f"{place}: each row needs an `answer`, and a whole number as its `answer_start`. Fill "
            "them in, or remove the pair."
        )
    start = int(cell)
    if not sentence.startswith(written, start):
        raise InputError(
            f"{place}: {sentence!r:.80} does not have {written!r} at character {start}. "
            "`answer_start` must be where the normal row's `answer` stands in each sentence, "
            "counting from 0. If the sentences were edited, correct it, or build again."
        )
    whole = in_context("" if rows.contexts is None else rows.contexts[row], sentence)
    start += len(whole) - len(sentence)
    text = whole[:start].rstrip()
    return Half(
        text, " " + answer if len(text) < start else answer, whole[start + len(written) :], ()
    )


def _check_differ(one: Half, other: Half, place: str) -> None:
    has_cue = one.text and other.text and differing_spans(one.text, other.text)[0]
    if not has_cue or one.answer == other.answer:
        raise InputError(
            f"{place}: its two rows must differ in a word before `answer_start`, and in their "
            "`answer`. Correct the pair, or remove it."
        )
