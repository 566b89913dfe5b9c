"""The space correction of Pimentel & Meister (2024) and Oh & Schuler (2024).

Where tokens carry the space that comes before a word, a word's own tokens do not say that it has
ended: "the" may yet become "theory". The probability that it ends is hidden in the next word's
first token, and the correction moves it back.
"""

import re
from collections.abc import Sequence

import numpy as np

from syntactic_anomalies.corpus.words import ends_unspaced
from syntactic_anomalies.models.likelihood.start_tokens import USUAL_BOUNDARY
from syntactic_anomalies.models.likelihood.tokens import Tokens
from syntactic_anomalies.models.loading.forward_checks import TEST_SENTENCE
from syntactic_anomalies.models.loading.transformer import Transformer

# How byte-level BPE, SentencePiece and plain characters spell a space.
_SPACES = ("Ġ", "▁", " ")


class SpaceCorrection:
    def __init__(self, begins_word: np.ndarray, ends: Sequence[int]) -> None:
        self._begins_word = begins_word
        ends_word = begins_word.copy()
        ends_word[list(ends)] = True
        self.classes = [np.flatnonzero(ends_word), np.flatnonzero(~begins_word)]
        """The tokens that can follow a whole word, and those that can start a text."""

    @classmethod
    def of(cls, model: Transformer) -> "SpaceCorrection | None":
        """None if a word's tokens already say that it has ended, as whole words do."""
        tokenizer = model.tokenizer
        vocabulary = {
            number: piece.decode("latin-1") if isinstance(piece, bytes) else piece
            for piece, number in tokenizer.get_vocab().items()
        }
        pieces = [vocabulary.get(number, "") for number in range(max(vocabulary) + 1)]
        (ids,) = model.tokenize([TEST_SENTENCE], add_special_tokens=False)["input_ids"]
        starts = {pieces[number][:1] for number in ids[1:]}
        if space := next((each for each in _SPACES if each in starts), None):
            begins = [piece.startswith((space, " ")) or piece == "<0x20>" for piece in pieces]
        elif any(re.fullmatch(r"##\w+", piece) for piece in pieces):
            begins = [not piece.startswith("##") for piece in pieces]
        else:
            return None
        ends = tokenizer.eos_token_id, tokenizer.get_added_vocab().get(USUAL_BOUNDARY)
        return cls(np.array(begins), [number for number in ends if number is not None])

    def corrected(self, rows: np.ndarray, tokens: Tokens, sentence: str, opens: bool) -> np.ndarray:
        """The log-probabilities of the tokens, whose sum over a word is now that of the word.

        `rows` has one for each token and one for what follows: its log-probability, and that of
        each of `classes` in its place. `opens` says that no context comes before the sentence.
        """
        begins = np.append(self._begins_word[list(tokens.scored)], not ends_unspaced(sentence))
        moved = np.where(begins, rows[:, 1], 0)
        if opens and not begins[0]:
            moved[0] = rows[0, 2]
        return rows[:-1, 0] - moved[:-1] + moved[1:]
