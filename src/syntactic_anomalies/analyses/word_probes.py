"""Training word probes on a few words of each sentence, and setting their thresholds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from syntactic_anomalies.analyses.mixing import pooled
from syntactic_anomalies.analyses.study import Study
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.hashing import seeded_rng
from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.models.cache.outputs import StoredOutputs, open_outputs
from syntactic_anomalies.models.encoders.token_states import TokenStateReader
from syntactic_anomalies.models.encoders.word_states import (
    NO_PIECE,
    TokenVectors,
    chosen_tokens,
    last_pieces,
    score_words,
)
from syntactic_anomalies.models.loading.transformer import Transformer
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.pairs.word_labels import Words
from syntactic_anomalies.probes.fitting import bytes_to_fit, fit_probes
from syntactic_anomalies.probes.probe import Examples, Job, Probe
from syntactic_anomalies.results.measurements import GENERAL_WORDS, LOCALIZATION, Key
from syntactic_anomalies.scoring.localization import best_threshold

WORDS_PER_SENTENCE = 3
"""Every word at every layer would take twenty times the room of the sentence vectors."""
_FITTING_MEMORY = 2**30
# At a width of 768, one fit on this many sentences takes about half of that memory.
_MOST_GENERAL_ROWS = 16_000


@dataclass(frozen=True)
class WordProbe:
    key: Key
    """Its encoder, layer, kind, seed and task."""
    probe: Probe


@dataclass(frozen=True)
class WordSample:
    """The words that stand for some sentences in fitting."""

    tokens: list[tuple[str, str]]
    labels: np.ndarray
    """[sentences, WORDS_PER_SENTENCE], with -1 where a sentence has too few words."""

    @classmethod
    def of(cls, pairs: Pairs, model: Transformer) -> "WordSample":
        """One word of the edit, in both halves, and the others from anywhere in the sentence."""
        words, tokens, labels = Words.of(pairs), [], []
        pieces = last_pieces(model, pairs.sentences.tolist())
        for sentence, label, in_edit, positions in zip(
            pairs.sentences, pairs.labels, words.by_sentence(words.in_edit), pieces, strict=True
        ):
            order = np.flatnonzero(positions != NO_PIECE).tolist()
            if not order:
                continue
            seeded_rng("words", sentence).shuffle(order)
            first = next((word for word in order if in_edit[word]), order[0])
            chosen = [first, *(word for word in order if word != first)][:WORDS_PER_SENTENCE]
            lacking = WORDS_PER_SENTENCE - len(chosen)
            tokens.append(chosen_tokens(sentence, positions[chosen + [first] * lacking].tolist()))
            labels.append([*(label * in_edit[chosen]), *[-1] * lacking])
        if not any(1 in row for row in labels):
            raise InputError(
                f"{model.name} reads no edited word in a split of {pairs.name}, as its tokenizer "
                "drops them. Use a model for that script."
            )
        return cls(tokens, np.array(labels))

    def __len__(self) -> int:
        return int((self.labels >= 0).sum())

    def examples(self, read: Callable[[Any], np.ndarray]) -> Examples:
        labels = self.labels.ravel()
        return Examples(
            read(self.tokens).reshape(len(labels), -1)[labels >= 0], labels[labels >= 0]
        )


def word_layers(states: TokenStateReader, wanted: Sequence[int | None]) -> list[int]:
    """With layer 0, which shows what the word and its position give away alone."""
    layers = {layer for layer in wanted if layer is not None}
    try:
        _ = states.numbering
    except InputError as error:
        remark(f"The word probes lack layer 0. {error}")
        return sorted(layers)
    return sorted({0, *layers})


def fit_word_probes(
    study: Study, wanted: Sequence[int]
) -> tuple[list[list[WordProbe]], list[WordProbe]]:
    """Each task's probes, and those of all tasks together. Their thresholds are not set yet.

    There is one for each seed and `wanted` layer, and a task also has one for layer 0.
    """
    tasks, states = study.data.located_tasks, _states(study)
    layers, samples = word_layers(states, wanted), [_samples(task, states.model) for task in tasks]
    tokens = [chosen for both in samples for sample in both for chosen in sample.tokens]
    extractor = TokenVectors(states, layers)
    with open_outputs(extractor, study.processes, keep=study.model.keeps_outputs) as vectors:
        with extractor.filling(study.model.vectors, [sentence for sentence, _ in tokens]):
            vectors.ensure(tokens)
        own = [_fit(study, vectors, *each, layers) for each in zip(tasks, samples, strict=True)]
        general = [each for each in own[0] if each.key.layer in wanted]
        if len(tasks) > 1:
            together = pooled(tasks, _MOST_GENERAL_ROWS)
            general = _fit(study, vectors, together, _samples(together, states.model), wanted)
    return own, [replace(each, key=replace(each.key, analysis=GENERAL_WORDS)) for each in general]


def _fit(
    study: Study,
    vectors: StoredOutputs[tuple[str, str], int],
    task: Pairs,
    samples: tuple[WordSample, WordSample],
    layers: Sequence[int],
) -> list[WordProbe]:
    (train, validation), encoder = samples, study.model.name
    plans = [(layer, seed) for layer in layers for seed in study.seeds]
    jobs = []
    for layer, seed in plans:
        read = vectors.reader(layer)
        shape = len(train), len(validation), read(train.tokens[:1]).size // WORDS_PER_SENTENCE
        jobs.append(Job(partial(_examples, train, validation, read), shape, seed, "loss"))
    description = f"Word probes for {task.name} with {encoder}"
    probes = fit_probes(
        jobs, study.probe, study.processes, study.dtype, description, _FITTING_MEMORY
    )
    key = Key(
        analysis=LOCALIZATION,
        encoder=encoder,
        probe=study.probe,
        train=task.name,
        train_size=len(task.train),
    )
    return [
        # The sample's accuracy says little, since it holds far more edited words than text does.
        WordProbe(replace(key, layer=layer, seed=seed), _without(probe, "validation_accuracy"))
        for (layer, seed), probe in zip(plans, probes, strict=True)
    ]


def with_thresholds(
    probes: Sequence[WordProbe], logits: np.ndarray, validation: Words
) -> tuple[list[WordProbe], np.ndarray]:
    """Each probe shifted to its best F1 on all words of validation, and its `logits` likewise."""
    thresholds = [best_threshold(row, validation.labels) for row in logits]
    shifted = [
        replace(each, probe=each.probe.with_threshold(threshold))
        for each, threshold in zip(probes, thresholds, strict=True)
    ]
    return shifted, logits - np.array(thresholds)[:, None]


def word_logits(study: Study, probes: Sequence[WordProbe], words: Words) -> np.ndarray:
    """A row for each probe."""
    scorers = [(each.key.layer or 0, each.probe.logits) for each in probes]
    sentences, vectors = words.pairs.sentences.tolist(), study.model.vectors
    return score_words(
        _states(study), scorers, sentences, study.processes, sentence_vectors=vectors
    )


def word_probe_needs(
    study: Study, states: TokenStateReader, layers: Sequence[int]
) -> tuple[int, int]:
    """The bytes of disk that their vectors still need, and the bytes of memory to fit them."""
    samples = [_samples(task, states.model) for task in study.data.located_tasks]
    tokens = [chosen for both in samples for sample in both for chosen in sample.tokens]
    extractor = TokenVectors(states, layers)
    width = max(rows.size for rows in extractor.extract(tokens[:1])) // WORDS_PER_SENTENCE
    general = pooled(study.data.located_tasks, _MOST_GENERAL_ROWS)
    sizes = [(len(train), len(validation)) for train, validation in samples]
    sizes.append(
        (WORDS_PER_SENTENCE * len(general.train), WORDS_PER_SENTENCE * len(general.validation))
    )
    each = max(bytes_to_fit((*rows, width)) for rows in sizes)
    memory = each * max(1, min(torch.get_num_threads(), _FITTING_MEMORY // each))
    with open_outputs(extractor, study.processes) as vectors:
        return vectors.bytes_needed(tokens), memory


def _states(study: Study) -> TokenStateReader:
    assert study.model.token_states is not None, "only a transformer has word probes"
    return study.model.token_states


def _samples(task: Pairs, model: Transformer) -> tuple[WordSample, WordSample]:
    return WordSample.of(task.train, model), WordSample.of(task.validation, model)


def _examples(
    train: WordSample, validation: WordSample, read: Callable[[Any], np.ndarray]
) -> tuple[Examples, Examples]:
    return train.examples(read), validation.examples(read)


def _without(probe: Probe, name: str) -> Probe:
    return replace(probe, tuned={key: value for key, value in probe.tuned.items() if key != name})
