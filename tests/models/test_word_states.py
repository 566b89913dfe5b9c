"""Which token stands for a word, under each kind of tokenizer."""

import numpy as np
import pytest
import torch
import transformers
from architectures import save_architecture, save_language_model

from syntactic_anomalies.corpus.words import bare_word_spans
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.encoders.token_states import TokenStateReader
from syntactic_anomalies.models.encoders.word_states import (
    NO_PIECE,
    TokenVectors,
    chosen_tokens,
    last_pieces,
    score_words,
)
from syntactic_anomalies.models.loading.loader import load_transformer
from syntactic_anomalies.models.naming.reference import ModelRef

SENTENCE = "“The naïve café doesn't (unbelievably) re-serve  eggs,” O’Hara said."
WORDS = ["The", "naïve", "café", "doesn't", "unbelievably", "re-serve", "eggs", "O’Hara", "said"]


def loaded(name):
    return load_transformer(ModelRef.of(name), "none", torch.device("cpu"), "float32")


def test_a_word_is_whole_and_has_no_punctuation():
    assert [SENTENCE[a:b] for a, b in bare_word_spans(SENTENCE)] == WORDS
    assert bare_word_spans("狗叫。 — किताब।") == [(0, 1), (1, 2), (6, 11)]


@pytest.mark.parametrize(
    ("name", "is_causal"),
    [
        ("distilbert/distilbert-base-uncased", False),  # WordPiece, which strips accents.
        ("distilbert/distilgpt2", True),  # Byte-level, with the space in a token's offsets.
        ("cross-encoder/nli-MiniLM2-L6-H768", False),  # Byte-level, without it.
        ("google-t5/t5-small", False),  # SentencePiece.
    ],
)
def test_a_words_vector_is_the_state_at_its_last_piece(name, is_causal):
    model, tokenizer = loaded(name), transformers.AutoTokenizer.from_pretrained(name)
    inputs = tokenizer(SENTENCE, return_tensors="pt")
    (pieces,) = last_pieces(model, [SENTENCE])
    opening = int(inputs.input_ids[0, 0] in tokenizer.all_special_ids)
    # The text up to a word's end has exactly the tokens up to its last piece.
    ends = [end for _, end in bare_word_spans(SENTENCE)]
    ends[WORDS.index("doesn't")] -= len("'t")
    assert pieces.tolist() == [opening + len(tokenizer.tokenize(SENTENCE[:n])) - 1 for n in ends]

    plain = transformers.AutoModel.from_pretrained(name)
    plain = plain.encoder if plain.config.is_encoder_decoder else plain
    with torch.no_grad():
        expected = plain(**inputs, output_hidden_states=True).hidden_states
    states, layers = TokenStateReader(model), (0, 3)
    stored = TokenVectors(states, layers).extract([chosen_tokens(SENTENCE, pieces)])
    scorers = [(layer, lambda vectors: vectors[:, 5]) for layer in layers]
    scores = score_words(states, scorers, [SENTENCE], ProcessGroup.alone())
    for layer, vectors, score in zip(layers, stored, scores, strict=True):
        wanted = expected[layer][0, pieces].numpy()
        np.testing.assert_allclose(vectors.reshape(wanted.shape), wanted, atol=1e-2, rtol=1e-3)
        np.testing.assert_allclose(score, wanted[:, 5], atol=1e-2, rtol=1e-3)
    assert states.is_causal() == is_causal


@pytest.mark.parametrize(
    ("side", "expected"), [("right", [3, 6, NO_PIECE, NO_PIECE]), ("left", [NO_PIECE, 1, 4, 7])]
)
def test_a_word_whose_last_piece_is_cut_off_has_none(tmp_path, side, expected):
    save_language_model("bert", tmp_path)
    model = loaded(tmp_path)
    model.token_limit, model.tokenizer.truncation_side = 9, side
    texts = ["cat dog pig hen", "...", "cat"]  # A token for each letter.
    assert [found.tolist() for found in last_pieces(model, texts)] == [expected, [], [3]]
    scorers = [(1, lambda vectors: vectors[:, 0])]
    (scores,) = score_words(TokenStateReader(model), scorers, texts, ProcessGroup.alone())
    assert np.isinf(scores).tolist() == [piece == NO_PIECE for piece in [*expected, 3]]


def test_a_tokenizer_without_offsets_gives_the_same(tmp_path):
    network = save_architecture("bert", tmp_path, vocab_size=384)
    ref = ModelRef.of(network, transformers.ByT5Tokenizer())
    model = load_transformer(ref, "none", torch.device("cpu"))
    assert [found.tolist() for found in last_pieces(model, ["a café, ok", "?"])] == [[0, 6, 10], []]
