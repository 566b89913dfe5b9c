"""The surprisal of each word of some stimuli, in bits, and its rows of the predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from syntactic_anomalies.core.remarks import remark
from syntactic_anomalies.core.safe_text import is_formula
from syntactic_anomalies.corpus.words import word_bounds
from syntactic_anomalies.models.likelihood.scorer import TransformerScorer
from syntactic_anomalies.models.likelihood.scores import substrings
from syntactic_anomalies.models.likelihood.windows import (
    Passage,
    ScoredTokens,
    score_passages,
    window_size,
)
from syntactic_anomalies.results.log import ResultLog
from syntactic_anomalies.results.measurements import OWN_COLUMN, WORDS, Key
from syntactic_anomalies.stimuli.stimuli import Stimuli

NO_REGION = -1
# In bits. Batches differ by far less, so a larger difference comes from other tokens or windows.
_ROUNDING = {"float32": 0.01}
_NARROW_ROUNDING = 1.0
# A cell stands again beside each word of its row, so a long text would fill the disk with itself.
_MOST_REPEATED_CHARACTERS = 500_000


@dataclass(frozen=True)
class Words:
    """Each array has an entry for each word of `stimuli`, in order."""

    stimuli: Stimuli
    tokens: ScoredTokens
    texts: np.ndarray
    """The place of its text in `stimuli.texts`."""
    rows: np.ndarray
    regions: np.ndarray
    words: pa.Array
    bits: np.ndarray
    """NaN for a word in which no token starts."""
    starts_in_token: np.ndarray
    """Whether its start shares a token with the word before."""

    def by_text(self, region: int | None = None) -> np.ndarray:
        """Each text's surprisal, or that of one of its regions."""
        bits = np.nan_to_num(self.bits)
        own = bits if region is None else np.where(self.regions == region, bits, 0)
        return np.bincount(self.texts, own)


def score_words(scorer: TransformerScorer, files: Sequence[Stimuli]) -> Iterator[Words]:
    """The files are scored together, so that they share batches."""
    passages = [
        Passage(t.text, t.context, t.place, (each.name, t.item if each.conditions else t.context))
        for each in files
        for t in each.texts
    ]
    tokens, too_long = score_passages(scorer, passages)
    if too_long:
        remark(
            f"{len(too_long):,} of {len(passages):,} texts, such as {passages[too_long[0]].place}, "
            f"do not fit with their contexts in the {window_size(scorer):,} tokens that "
            f"{scorer.name} is given at once. They were read through a sliding window, "
            "or after only the end of their contexts."
        )
    first = 0
    for stimuli in files:
        start, end = np.searchsorted(tokens.passages, [first, first + len(stimuli.texts)])
        own = ScoredTokens(*(each[start:end] for each in tokens))
        words = _words(scorer.name, stimuli, own._replace(passages=own.passages - first))
        if scorer.is_causal and stimuli.conditions:
            _equalise(words, _ROUNDING.get(scorer.details["dtype"], _NARROW_ROUNDING))
        yield words
        first += len(stimuli.texts)


def _words(model: str, stimuli: Stimuli, tokens: ScoredTokens) -> Words:
    """A token counts for the word in which its first visible character lies.

    In a script without spaces each character is a word, but for those that share a token.
    """
    whole = " ".join(text.text for text in stimuli.texts) + " "
    places = np.cumsum([0, *(len(text.text) + 1 for text in stimuli.texts)])
    piece_starts, piece_ends, texts, rows, regions, is_word = np.array(
        [
            (
                at + p.start,
                at + p.end,
                n,
                p.row,
                NO_REGION if p.region is None else p.region,
                p.is_word,
            )
            for n, (at, text) in enumerate(zip(places, stimuli.texts, strict=False))
            for p in text.pieces
        ]
    ).T
    is_space = np.frombuffer(whole.encode("utf-32-le"), np.uint32) == ord(" ")
    visible = np.minimum(places[tokens.passages] + tokens.starts, places[tokens.passages + 1] - 2)
    visible += is_space[visible]
    has_token = np.zeros(len(whole), bool)
    has_token[visible] = True

    starts = word_bounds(whole)[0]
    is_split = is_word[np.searchsorted(piece_starts, starts, "right") - 1] == 0
    starts = np.union1d(starts[is_split & (has_token | np.roll(is_space, 1))[starts]], piece_starts)
    pieces = np.searchsorted(piece_starts, starts, "right") - 1
    ends = np.minimum(np.append(starts[1:], len(whole)), piece_ends[pieces])
    words = substrings(whole, starts, ends - is_space[ends - 1])
    owners = np.searchsorted(starts, visible, "right") - 1
    bits = np.bincount(owners, -tokens.log_probs, len(starts)).clip(min=0) / np.log(2) + 0.0
    bits[np.bincount(owners, minlength=len(starts)) == 0] = np.nan
    if len(inside := np.flatnonzero(~has_token[starts])):
        remark(
            f"No token of {model} starts where {len(inside):,} of the {len(starts):,} words of "
            f"{stimuli.name} do, such as {words[inside[0]].as_py()!r:.40} in "
            f"{stimuli.texts[texts[pieces[inside[0]]]].place}. A token counts for the word and "
            "region in which it starts, and a word without any has an empty surprisal."
        )
    about = texts[pieces], rows[pieces], regions[pieces]
    return Words(stimuli, tokens, *about, words, bits, ~has_token[starts])


def _equalise(words: Words, rounding: float) -> None:
    """An item's conditions must tie for as long as they are alike, whatever batch each was in.

    Rounding would otherwise decide a prediction there, and could pass for an effect.
    """
    seen: dict[tuple[Any, str], int] = {}
    before: Any = None
    for place, (text, word) in enumerate(zip(words.texts, words.words.to_pylist(), strict=True)):
        if not place or text != words.texts[place - 1]:
            before = words.stimuli.texts[text].item, words.stimuli.texts[text].context
        before = seen.setdefault((before, word), place)
        if abs(words.bits[place] - words.bits[before]) < rounding:
            words.bits[place] = words.bits[before]


def record_words(log: ResultLog, key: Key, words: Words) -> None:
    """A row of the predictions for each word, and the mean over them."""
    key, stimuli = replace(key, analysis=WORDS, metric="surprisal"), words.stimuli
    log.add_value(key, np.nansum(words.bits) / len(words.bits), n=len(words.bits))
    numbers = pa.array(list(stimuli.regions), pa.int64())
    columns = {
        "record": np.array([text.record for text in stimuli.texts])[words.texts],
        "item": _repeated([text.item for text in stimuli.texts], words.texts),
        "condition": _repeated([text.condition for text in stimuli.texts], words.texts),
        "word_index": np.arange(len(words.texts)) - np.searchsorted(words.texts, words.texts) + 1,
        "word": words.words,
        "region": _repeated(list(stimuli.regions.values()), pc.index_in(words.regions, numbers)),
        "surprisal": pa.array(words.bits, from_pandas=True),
    }
    repeats = np.bincount(words.rows)
    for header, cells in stimuli.columns.items():
        sizes = (len(cell or "") * count for cell, count in zip(cells, repeats, strict=False))
        if max(sizes) <= _MOST_REPEATED_CHARACTERS:
            columns[OWN_COLUMN + header] = _repeated(cells, words.rows)
        else:
            remark(
                f"words.csv lacks the column {header!r:.60} of {stimuli.name}, whose texts are too "
                "long to stand beside each of their words. `record` gives each word's row."
            )
    _remark_on_formulas(stimuli)
    log.add_predictions(key, ["analysis", "encoder", "test"], columns)


def _remark_on_formulas(stimuli: Stimuli) -> None:
    for header, cells in stimuli.columns.items():
        if cell := next((cell for cell in cells if cell and is_formula(cell)), None):
            remark(
                f"In the CSV files, cells of {header!r:.60} such as {cell!r:.40} get a leading "
                "apostrophe, since a spreadsheet would run them. Strip it before you join on that "
                "column, or read predictions.parquet."
            )


def _repeated(cells: Sequence[str | None], places: Any) -> pa.Array:
    """The cells at these places. Each is stored only once."""
    return pa.array(cells, pa.string()).dictionary_encode().take(places)
