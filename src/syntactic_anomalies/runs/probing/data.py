"""Everything that a probing run reads, loaded and checked before any encoder starts."""

import os
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np

from syntactic_anomalies.analyses.data import StudyData, shortage_of, training_shortage
from syntactic_anomalies.anomalies.parser import parser_release
from syntactic_anomalies.core.arguments import as_list
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus import identity
from syntactic_anomalies.corpus.text import sentence_id
from syntactic_anomalies.pairs.building.language_options import raw_text_grammar
from syntactic_anomalies.pairs.grouping import (
    grouped_clean,
    grouped_sentences,
    grouped_tasks,
    with_groups_of,
)
from syntactic_anomalies.pairs.importing.clean import read_clean
from syntactic_anomalies.pairs.importing.external import read_external
from syntactic_anomalies.pairs.importing.label_columns import NormalLabel
from syntactic_anomalies.pairs.layout import CONTENT_ONLY, SPLITS
from syntactic_anomalies.pairs.loading import LoadedDataset, load_test_sets
from syntactic_anomalies.pairs.near_duplicates import has_near_duplicate
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.pairs.splitting import with_three_splits
from syntactic_anomalies.pairs.word_labels import with_edit_spans
from syntactic_anomalies.runs.probing.languages import parser_for_clean
from syntactic_anomalies.scoring.intervals import MIN_GROUPS, has_enough_groups

# Nearer to a half than this, a test split is not worth a warning.
_BALANCED = 0.52
HASH_LENGTH = 8
"""Of each sentence's hash in `trained_on`."""


def choose_tasks(dataset: LoadedDataset, wanted: Sequence[str]) -> StudyData:
    configs, names = dataset.configs, dataset.task_names(wanted)
    _refuse_contexts([configs[name] for name in names], dataset, "--data")
    own_splits = dataset.about.get("own_splits", ())
    configs = configs | {
        name: with_three_splits(configs[name], "To keep all of it for testing, pass it as --test.")
        for name in names
        if name in own_splits
    }
    if names:
        grouped = grouped_tasks([configs[name] for name in names], is_as_built=dataset.is_as_built)
        configs = configs | {task.name: task for task in grouped}
    shortages = {name: shortage_of(configs[name]) for name in names}
    tasks = [configs[name] for name in names if not shortages[name]]
    if not tasks:
        causes = " ".join(filter(None, shortages.values())) or "There is only clean text."
        remedy = "Build from more text, or raise --max-pairs." if dataset.is_as_built else ""
        if dataset.about.get("imported"):
            remedy = "`prefer` and `probe --test` need no training pairs."
        if any(len(configs[name]) < len(dataset.configs[name]) for name in names):
            causes += " Test sentences that are also in the training data were left out."
        raise InputError(f"{causes} {remedy}".strip())
    data = StudyData(tasks, clean=dataset.clean and grouped_clean(dataset.clean))
    for task in tasks:
        form = configs.get(task.name + CONTENT_ONLY)
        if form is not None and dataset.is_as_built and not len(form):
            remark(
                f"{task.name} has no content-word form, as its halves differ in no content word."
            )
        elif form is not None:
            is_whole = dataset.is_as_built and len(task) == len(dataset.configs[task.name])
            form = form if is_whole else _with_full_sentence(form, task)
            form = with_groups_of(form, task)
            shortages[form.name] = shortage_of(form)
            if not shortages[form.name]:
                data.content_only[task.name] = form
    for shortage in filter(None, shortages.values()):
        remark(shortage)
    if not dataset.is_as_built:
        _drop_trained_on_from_clean(data)
        _warn_of_imbalance(data)
    return data


def _refuse_contexts(tasks: Sequence[Pairs], dataset: LoadedDataset, option: str) -> None:
    if names := [task.name for task in tasks if task.has_contexts]:
        remedy = (
            "import them again with `import-pairs --context none`"
            if dataset.folder
            else "remove the column or key `context`"
        )
        raise InputError(
            f"The pairs of {', '.join(names[:5])} in {option} have contexts, and a probe reads "
            "each sentence alone. Score them with `prefer`. To probe them, write each context "
            f"and its sentence into one cell, or if the contexts do not matter, {remedy}."
        )


def add_clean(
    data: StudyData,
    source: str,
    column: str | None,
    options: ReadOptions,
    normal: NormalLabel | None = None,
) -> None:
    if data.language is None:
        raise InputError("--clean needs tasks in one language. Pick them with --config.")

    def find_parser() -> str:
        name = parser_for_clean(data)
        if data.built_with not in (None, parser_release(name)):
            remark(f"--clean was parsed with {name}, the dataset with {data.built_with}.")
        return name

    clean = read_clean(
        source,
        column,
        options,
        normal=normal,
        grammar=raw_text_grammar(data.language),
        find_parser=find_parser,
        trained_on=_trained_on(data.tasks_and_content_only),
    )
    data.clean = grouped_clean(clean)


def add_external(
    data: StudyData,
    name: str,
    source: str,
    column: str | None,
    options: ReadOptions,
    normal: NormalLabel | None = None,
) -> Pairs:
    """Add a source to `data`: balanced, free of test sentences and cut to the transfer size.

    It is returned even if it is too small to train on.
    """
    taken = [*data.tasks_and_content_only, *data.external]
    if name in {other.name for other in taken} or not re.fullmatch(r"[\w.-]+", name):
        raise InputError(
            f"--external {name}: the name is already a task's, or holds more than letters, "
            "digits, '.', '-' and '_'. Choose another."
        )
    held_out = {text for task in data.tasks for text in task.test.sentences}
    size, grammar = data.transfer_size, raw_text_grammar(data.language)
    pairs, is_senteval = read_external(
        name, source, column, options, normal=normal, grammar=grammar, size=size, held_out=held_out
    )
    if shortage := training_shortage(pairs):
        remark(shortage)
        return pairs
    if len(pairs.train) < size - size % 2:
        remark(
            f"{name} has only {len(pairs.train):,} training rows once balanced, where the "
            f"anomalies have {size:,} in transfer."
        )
    data.external.append(pairs)
    if is_senteval:
        data.senteval.append(name)
    return pairs


def add_external_tests(data: StudyData, sources: Sequence[Pairs]) -> None:
    """Add the external sources as tests, under names that no other test has."""
    trained_on, taken = _trained_on(data.tasks), {pairs.name for pairs in data.test_sets}
    for source in filter(len, sources):
        is_seen = has_near_duplicate(source.sentences.tolist(), trained_on)
        if is_seen.any():
            remark(
                f"{source.name}: {is_seen.sum():,} sentences are left out of the general probe's "
                "test, as it is trained or tuned on them, or on a near-duplicate."
            )
        # Its sentences were paired only to balance the labels, so they have no pair accuracy.
        rows = source[~np.isin(source.ids, source.ids[is_seen])]
        name = f"external/{source.name}" if source.name in taken else source.name
        ids = [digest(text)[:16] for text in rows.sentences]
        lone = Pairs.of(name, rows.sentences.tolist(), rows.labels.tolist(), ids)
        if lone and has_enough_groups((test := grouped_sentences(lone)).groups):
            data.external_tests.append(test)


def add_test_sets(data: StudyData, sources: Sequence[Any]) -> list[LoadedDataset]:
    """Add every config of each dataset to `data`, less the pairs that a probe has seen.

    Returns the datasets.
    """
    loaded = load_test_sets(sources, [], [], [pairs.name for pairs in data.tasks_and_content_only])
    trained_on = _trained_on(data.tasks)
    for dataset, tests in loaded:
        _refuse_contexts(tests, dataset, "--test")
        # One search for the whole dataset, which may have dozens of configs.
        found = has_near_duplicate([text for t in tests for text in t.sentences], trained_on)
        ends = np.cumsum([len(test) for test in tests])
        for test, seen in zip(tests, np.split(found, ends[:-1]), strict=True):
            unseen = test[~np.isin(test.ids, test.ids[seen])]
            if len(unseen) < len(test):
                remark(
                    f"{unseen.name}: left out {test.n_pairs - unseen.n_pairs:,} of "
                    f"{test.n_pairs:,} pairs, as probes were trained or tuned on them, or on a "
                    "near-duplicate."
                )
            if has_enough_groups(unseen.groups):
                data.test_sets.append(unseen)
            else:
                remark(f"Left out {unseen.name}: a figure needs {MIN_GROUPS} independent pairs.")
    if not data.test_sets:
        raise InputError(
            f"No config of --test has {MIN_GROUPS} independent pairs that the probes are not "
            "trained or tuned on. Give it other or more pairs."
        )
    return [dataset for dataset, _ in loaded]


def add_edit_spans(data: StudyData) -> None:
    """Add to `data` the rows that word probes can use."""
    located = [with_edit_spans(task) for task in data.tasks]
    shortages = [shortage_of(task) for task in located]
    if all(shortages):
        raise InputError(
            f"Word probes need to know which words were edited. {' '.join(map(str, shortages))} "
            "Give both halves of each pair one pair_id, or add span_starts and span_ends."
        )
    for task, shortage in zip(located, shortages, strict=True):
        if shortage:
            remark(f"{task.name} has no word probes. {shortage}")
        else:
            data.located_tasks.append(task)
    for pairs in (with_edit_spans(test) for test in data.test_sets):
        if has_enough_groups(pairs.groups):
            data.located_test_sets.append(pairs)


def named_sources(external: Any) -> dict[str, str]:
    if isinstance(external, Mapping):
        return {name: os.fspath(source) for name, source in external.items()}
    sources: dict[str, str] = {}
    for entry in as_list(external):
        name, _, source = str(entry).partition("=")
        if not source or name in sources:
            raise InputError(f"--external takes NAME=SOURCE, each name once, not {entry!r}.")
        sources[name] = source
    return sources


def data_fingerprint(data: StudyData) -> str:
    """Changes whenever any row that a run reads does."""
    parts = [
        *data.tasks_and_content_only,
        *data.external,
        *data.test_sets,
        *chain(*data.by_language),
    ]
    parts += [data.clean.sentences, data.clean.content_words] if data.clean else []
    splits = (pairs.split(name) for pairs in parts for name in SPLITS)
    # For word probes, the spans are labels too.
    edits = (digest(*map(str, pairs.spans)) for pairs in data.located if pairs.spans is not None)
    return digest(*((rows.name, rows.fingerprint, digest(*rows.ids)) for rows in splits), *edits)


def further_inputs(data: StudyData) -> str:
    """A hash of what else the figures depend on, or the predictions hold."""
    pairs = [*data.tasks, *data.test_sets, *chain(*data.by_language)]
    spans = (digest(*each.spans) for each in pairs if each.spans is not None)
    tenses = data.clean and (data.clean.tenses.tolist(), data.clean.is_fair_sample)
    tests = [(each.name, each.fingerprint) for each in data.external_tests]
    return digest(*spans, tenses, data.senteval, data.language, *tests)


def trained_on_hashes(data: StudyData) -> str:
    """For run.json, so that `score` can refuse these sentences as its clean text."""
    splits = (rows for task in data.tasks for rows in (task.train, task.validation))
    normal = (text for rows in splits for text in rows.sentences[rows.labels == 0])
    return "".join(sorted({sentence_id(text)[:HASH_LENGTH] for text in normal}))


def majority_rates(data: StudyData) -> dict[str, float]:
    """The majority-class accuracy, for tasks where that is not a half."""
    shares = {task.name: float(task.test.labels.mean()) for task in data.tasks}
    return {name: max(share, 1 - share) for name, share in shares.items() if share != 0.5}


def _with_full_sentence(form: Pairs, task: Pairs) -> Pairs:
    """The caller may have filtered one form and not the other."""
    splits = {name: form.split(name) for name in SPLITS}
    kept = {name: rows[task.split(name).rows_matching(rows) >= 0] for name, rows in splits.items()}
    return Pairs.from_splits(form.name, **kept)


def _trained_on(sources: Sequence[Pairs]) -> set[str]:
    splits = (rows for source in sources for rows in (source.train, source.validation))
    return {identity(text) for rows in splits for text in rows.sentences}


def _drop_trained_on_from_clean(data: StudyData) -> None:
    """The caller's splits may differ from those that the clean sentences were held out of."""
    if data.clean is None:
        return
    trained_on = _trained_on(data.tasks_and_content_only)
    seen = has_near_duplicate(data.clean.sentences.sentences.tolist(), trained_on)
    if seen.any():
        remark(
            f"Left out {seen.sum():,} clean sentences that probes were trained or tuned on, or "
            "on a near-duplicate."
        )
        data.clean = None if seen.all() else data.clean[~seen].after_leaving_out(seen.mean())


def _warn_of_imbalance(data: StudyData) -> None:
    for name, rate in majority_rates(data).items():
        if rate > _BALANCED:
            remark(
                f"The labels of {name} are unbalanced: always giving the commoner one scores "
                f"{rate:.1%}, not 50%. Accuracy is tested against that rate, and the transfer "
                "rate counts from it. Transfer trains on a balanced sample, and the general "
                "probe is also tested on one."
            )
