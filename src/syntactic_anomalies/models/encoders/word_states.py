"""A word's vector, which is the state at its last piece: storing some, or reading them all."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np
import torch

from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.corpus.words import Span, bare_word_spans
from syntactic_anomalies.models.cache.outputs import (
    Extractor,
    Input,
    Output,
    Receiver,
    StoredOutputs,
    open_outputs,
)
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.encoders.protocol import View
from syntactic_anomalies.models.encoders.token_states import TokenStateReader
from syntactic_anomalies.models.encoders.transformer import TransformerEncoder
from syntactic_anomalies.models.loading.forward_checks import TEST_SENTENCE
from syntactic_anomalies.models.loading.transformer import Transformer

NO_PIECE = -1
LayerProbe = tuple[int, Callable[[np.ndarray], np.ndarray]]
"""A layer, and a function from its word vectors to one number for each."""
_OfVectors = Callable[[dict[int, np.ndarray]], np.ndarray]
"""From each layer's word vectors to a row for each word."""

_SENTENCES_PER_CALL = 2000


def last_pieces(model: Transformer, sentences: Sequence[str]) -> Iterator[np.ndarray]:
    """For each sentence, the position of each word's last token in the model's input.

    A word has NO_PIECE if the token limit cuts that token off, or if the tokenizer drops the word.
    """
    has_offsets = getattr(model.tokenizer, "is_fast", False)
    room = model.token_limit - model.tokenizer.num_special_tokens_to_add()
    for first in range(0, len(sentences), _SENTENCES_PER_CALL):
        part = sentences[first : first + _SENTENCES_PER_CALL]
        encoded = model.tokenize(
            part, return_special_tokens_mask=True, return_offsets_mapping=has_offsets
        )
        for row, sentence in enumerate(part):
            words = [_without_negation(sentence, *word) for word in bare_word_spans(sentence)]
            own = np.flatnonzero(np.equal(encoded["special_tokens_mask"][row], 0))
            if has_offsets:
                last = _by_offsets(words, np.reshape(encoded["offset_mapping"][row], (-1, 2))[own])
            else:
                last = _by_counting(model, sentence, words)
            if model.tokenizer.truncation_side == "left":
                last -= max(0, len(own) - room)
            is_read = (last >= 0) & (last < min(room, len(own)))
            pieces = np.full(len(words), NO_PIECE)
            pieces[is_read] = own[last[is_read]]
            yield pieces


def _without_negation(sentence: str, start: int, end: int) -> Span:
    """The "t" of "doesn't" is a piece of its own, and its state shows little of the verb."""
    return start, end - 2 * sentence[start:end].lower().endswith(("n't", "n’t"))


def _by_offsets(words: Sequence[Span], offsets: np.ndarray) -> np.ndarray:
    """The number of each word's last token among the sentence's own tokens, or -1."""
    starts, ends = np.reshape(words, (-1, 2)).T
    numbers = np.flatnonzero(offsets[:, 1] > offsets[:, 0])
    if not len(numbers):
        return np.full(len(words), -1)
    place = np.searchsorted(offsets[numbers, 0], ends) - 1
    last = numbers[place]
    return np.where((place >= 0) & (offsets[last, 1] > starts), last, -1)


def _by_counting(model: Transformer, sentence: str, words: Sequence[Span]) -> np.ndarray:
    """A tokenizer without offsets shows where a word ends by how many tokens it takes to there."""
    counts = model.token_counts([sentence[:end] for _, end in words], add_special_tokens=False)
    return np.where(np.diff(counts, prepend=0) > 0, np.array(counts, np.int64) - 1, -1)


def chosen_tokens(sentence: str, positions: Sequence[int]) -> tuple[str, str]:
    """An input of `TokenVectors`. All of its inputs must have one number of positions."""
    return sentence, " ".join(map(str, positions))


class _WordExtractor(Extractor[Input, Output]):
    """Reads some tokens of each sentence. The same pass can give the sentence's own vectors."""

    def __init__(self, states: TokenStateReader, layers: Iterable[int]) -> None:
        self._states, self._layers, model = states, list(layers), states.model
        self.name, self.details, self.thread_safe = model.name, model.details, model.thread_safe
        self._pooling: tuple[TransformerEncoder, Receiver[str]] | None = None

    @contextmanager
    def filling(
        self, vectors: StoredOutputs[str, View] | None, sentences: Sequence[str]
    ) -> Iterator[None]:
        """Inside this, a pass over one of these sentences also stores it in `vectors`.

        A model's own sentence embedding is left out, as its pass may add a prompt.
        """
        with ExitStack() as closing:
            encoder = vectors and vectors.extractor
            if vectors and isinstance(encoder, TransformerEncoder) and vectors.lacks(sentences):
                self._pooling = encoder, closing.enter_context(vectors.receiving(sentences))
                closing.callback(setattr, self, "_pooling", None)
            yield

    def lengths(self, texts: Sequence[Input]) -> list[int]:
        """Without a warning of cut sentences, as callers count the words that were lost instead."""
        model, sentences = self._states.model, [str(self.pass_of(text)) for text in texts]
        return [min(count, model.token_limit) for count in model.token_counts(sentences)]

    def plan(self, lengths: Sequence[int], device: torch.device) -> list[list[int]]:
        return self._states.plan(lengths, device)

    def set_up(self, text: Input) -> None:
        if min(self._layers) < self._states.depth:
            _ = self._states.numbering

    def _read(
        self, sentences: Sequence[str], positions: Sequence[np.ndarray]
    ) -> dict[int, np.ndarray]:
        """For each layer, the states at each sentence's `positions`, a row for each."""
        encoder, receive = self._pooling or (None, None)
        layers = self._layers + ([view.layer or 0 for view in encoder.outputs] if encoder else [])
        owners, parts = [], []
        for numbers, states in self._states.read_by_length(sentences, layers):
            if encoder and receive:
                receive([sentences[number] for number in numbers], encoder.pooled(states))
            rows = np.repeat(np.arange(len(numbers)), [len(positions[n]) for n in numbers])
            columns = np.concatenate([positions[number] for number in numbers])
            owners.append(np.array(numbers)[rows])
            parts.append({layer: _at(states[layer], rows, columns) for layer in self._layers})
        order = np.concatenate(owners).argsort(kind="stable")
        return {n: np.concatenate([part[n] for part in parts])[order] for n in self._layers}


class TokenVectors(_WordExtractor[tuple[str, str], int]):
    """For each layer, the states at a few tokens of a sentence, side by side in one row."""

    def __init__(self, states: TokenStateReader, layers: Sequence[int]) -> None:
        super().__init__(states, layers)
        self.outputs = list(layers)
        self.fingerprint = states.model.fingerprint("token states")

    def pass_of(self, text: tuple[str, str]) -> str:
        """A normal half that several tasks share has other tokens chosen in each."""
        return text[0]

    def extract(self, batch: Sequence[tuple[str, str]]) -> list[np.ndarray]:
        sentences, positions = [], []
        for sentence, own in groupby(batch, key=self.pass_of):
            sentences.append(sentence)
            positions.append(np.array([n for _, chosen in own for n in chosen.split()], np.int64))
        return [rows.reshape(len(batch), -1) for rows in self._read(sentences, positions).values()]


class _WordOutputs(_WordExtractor[str, str]):
    """Each output is a function of a batch's word vectors, so no others need be stored.

    It has a row for each word that the model reads. A sentence's rows are stored end to end.
    """

    is_per_token = True

    def __init__(
        self, states: TokenStateReader, layers: Iterable[int], functions: Mapping[str, _OfVectors]
    ) -> None:
        super().__init__(states, sorted(set(layers)))
        self._functions = functions
        self.outputs = list(functions)
        # With any fingerprint, `open_outputs` shares the work among processes. Nothing is cached.
        self.fingerprint = None if states.model.caller_owned else "word outputs"

    def extract(self, batch: Sequence[str]) -> list[np.ndarray]:
        pieces = [found[found != NO_PIECE] for found in last_pieces(self._states.model, batch)]
        sizes, vectors = list(map(len, pieces)), self._read(batch, pieces)
        outputs = []
        for function in self._functions.values():
            parts = np.split(np.asarray(function(vectors), np.float32), np.cumsum(sizes)[:-1])
            outputs.append(np.fromiter((part.ravel() for part in parts), object, len(parts)))
        return outputs


def score_words(
    states: TokenStateReader,
    scorers: Sequence[LayerProbe],
    sentences: Sequence[str],
    processes: ProcessGroup,
    *,
    cache: bool = True,
    sentence_vectors: StoredOutputs[str, View] | None = None,
) -> np.ndarray:
    """A [scorers, words] array, with -inf for a word that the model does not read.

    All processes call it with the same sentences. Without `cache`, its folder is not touched.
    What `sentence_vectors` lack of these sentences is stored from the same pass.
    """
    is_read = np.concatenate(list(last_pieces(states.model, sentences))) != NO_PIECE
    scores = np.full((len(scorers), len(is_read)), -np.inf, np.float32)

    def scored(vectors: dict[int, np.ndarray]) -> np.ndarray:
        return np.column_stack([score(vectors[layer]) for layer, score in scorers])

    extractor = _WordOutputs(states, (layer for layer, _ in scorers), {"scores": scored})
    with open_outputs(extractor, processes, cache=cache, keep=False) as stored:
        with extractor.filling(sentence_vectors, sentences):
            stored.ensure(sentences)
        found = np.concatenate(stored.read("scores", sentences))
    scores[:, is_read] = found.reshape(-1, len(scorers)).T
    return scores


def word_vectors(
    states: TokenStateReader,
    layers: Sequence[int],
    sentences: Sequence[str],
    processes: ProcessGroup,
    *,
    cache: bool = True,
) -> list[list[np.ndarray]]:
    """For each layer and sentence, a [words, width] array, with NaN for a word that is not read.

    All processes call it with the same sentences. Without `cache`, its folder is not touched.
    """
    model = states.model
    model.remark_on_dropped(sentences)
    is_read = [pieces != NO_PIECE for pieces in last_pieces(model, sentences)]
    if unread := sum(np.count_nonzero(~each) for each in is_read):
        remark(
            f"{model.name} does not read {unread:,} of {sum(map(len, is_read)):,} words, which lie "
            "past its token limit or are dropped by its tokenizer. Their rows are NaN."
        )
    # A sentence without a word to read may have no tokens either, so it is not run.
    places = [place for place, each in enumerate(is_read) if each.any()]
    texts = [sentences[place] for place in places]
    extractor = _WordOutputs(states, layers, {str(layer): itemgetter(layer) for layer in layers})
    result = []
    with open_outputs(extractor, processes, cache=cache, keep=False) as stored:
        stored.ensure(texts)
        for layer in layers:
            found = stored.read(str(layer), texts)
            if places:
                width = len(found[0]) // int(is_read[places[0]].sum())
            else:
                width = states.read([TEST_SENTENCE], [layer])[layer].shape[-1]
            arrays = [np.full((len(each), width), np.nan, np.float32) for each in is_read]
            for place, values in zip(places, found, strict=True):
                arrays[place][is_read[place]] = values.reshape(-1, width)
            result.append(arrays)
    return result


def _at(states: Any, rows: np.ndarray, positions: np.ndarray) -> np.ndarray:
    index = (torch.tensor(part, device=states.device) for part in (rows, positions))
    return states[tuple(index)].float().cpu().numpy()
