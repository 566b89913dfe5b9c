"""`encode` with several layers, and with a vector for each word."""

import numpy as np
import pytest
import torch
import transformers
from architectures import save_language_model
from sentence_transformers import SentenceTransformer
from tokenizers import normalizers

import syntactic_anomalies as sa
from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.paths import cache_folder

TEXTS = ["cat, dog.", "hen", "pig ox ant", "cat, dog."]
WORD_ENDS = [[3, 8], [3], [3, 6, 10], [3, 8]]
WORDS = {"pooling": "words", "dtype": "float32"}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    found = {name: tmp_path_factory.mktemp(name) for name in ("bert", "gpt2")}
    save_language_model("bert", found["bert"])
    save_language_model("gpt2", found["gpt2"], kind="AutoModelForCausalLM")
    return found


def loaded(folder):
    auto = transformers.AutoModel, transformers.AutoTokenizer
    return [each.from_pretrained(folder) for each in auto]


def plain_states(folder):
    """For each sentence, [layers, tokens, width] and the last token of each word."""
    model, tokenizer = loaded(folder)
    for text, ends in zip(TEXTS, WORD_ENDS, strict=True):
        inputs = tokenizer(text, return_tensors="pt")
        with torch.no_grad():
            states = torch.cat(model(**inputs, output_hidden_states=True).hidden_states)
        yield states.numpy(), [inputs.char_to_token(end - 1) for end in ends]


def close(found, expected):
    assert len(found) == len(expected)
    for one, other in zip(found, expected, strict=True):
        assert one.dtype == np.float32 and one.shape == other.shape
        np.testing.assert_allclose(one, other, atol=1e-4)


@pytest.mark.parametrize("name", ["bert", "gpt2"])
@pytest.mark.parametrize("layer", [[1, -1], [-1, 0, -1], "all"])
def test_each_layer_has_the_plain_hidden_states(folders, name, layer):
    plain = list(plain_states(folders[name]))
    numbers = range(len(plain[0][0])) if layer == "all" else layer
    words = sa.encode(TEXTS, folders[name], layer=layer, **WORDS)
    means = sa.encode(TEXTS, folders[name], layer=layer, dtype="float32")
    for number, by_word, by_sentence in zip(numbers, words, means, strict=True):
        close(by_word, [states[number, last] for states, last in plain])
        close(by_sentence, [states[number].mean(axis=0) for states, _ in plain])


def test_every_form_of_a_model_gives_the_same_words(folders, tmp_path):
    folder = folders["bert"]
    expected = [states[-1, last] for states, last in plain_states(folder)]
    model, tokenizer = loaded(folder)
    prompt = {"prompts": {"query": "ask: "}, "default_prompt_name": "query"}
    wrapped = SentenceTransformer(str(folder), device="cpu", **prompt)
    wrapped.save(str(tmp_path), create_model_card=False)
    close(sa.encode(TEXTS, model, tokenizer=tokenizer, **WORDS), expected)
    for form in (folder, wrapped, tmp_path):
        close(sa.encode(TEXTS, form, **WORDS), expected)


@pytest.mark.parametrize("name", ["bert", "gpt2"])
def test_a_sentence_without_words_has_no_rows(folders, name):
    found = sa.encode(["", "cat dog", "..."], folders[name], layer=1, **WORDS)
    width = found[1].shape[1]
    assert [each.shape for each in found] == [(0, width), (2, width), (0, width)]
    assert [each.shape for each in sa.encode(["?"], folders[name], **WORDS)] == [(0, width)]
    assert sa.encode([], folders[name], **WORDS) == []
    assert sa.encode([], folders[name], layer=[0, 1], **WORDS) == [[], []]


@pytest.mark.parametrize(("side", "is_lost"), [("right", [0, 0, 1, 1]), ("left", [1, 0, 0, 0])])
def test_a_word_that_is_cut_off_keeps_its_row(folders, notes, side, is_lost):
    model, tokenizer = loaded(folders["bert"])
    tokenizer.model_max_length, tokenizer.truncation_side = 9, side
    texts = ["cat dog pig hen", "ox"]  # A token for each letter.
    with pytest.raises(InputError, match="1 of 2 sentences reach past the token limit"):
        sa.encode(texts, model, tokenizer=tokenizer, **WORDS)
    cut, whole = sa.encode(texts, model, tokenizer=tokenizer, truncate=True, **WORDS)
    assert np.isnan(cut).mean(axis=1).tolist() == is_lost and np.isfinite(whole).all()
    assert any(f"does not read {sum(is_lost)} of 5 words" in note for note in notes)


def test_a_word_that_the_tokenizer_drops_keeps_its_row(folders, notes):
    model, tokenizer = loaded(folders["bert"])
    tokenizer.backend_tokenizer.normalizer = normalizers.Replace("ox", "")
    (found,) = sa.encode(["cat ox dog"], model, tokenizer=tokenizer, **WORDS)
    assert np.isnan(found).mean(axis=1).tolist() == [0, 1, 0]
    assert any("does not read 1 of 3 words" in note for note in notes)


def test_without_the_cache_its_folder_is_untouched(folders, empty_cache):
    assert len(sa.encode(TEXTS, folders["bert"], cache=False, **WORDS)) == len(TEXTS)
    assert not cache_folder("vectors").exists()


@pytest.mark.parametrize("model", ["bow", lambda texts: np.ones((len(texts), 2))])
def test_a_model_without_token_states_is_refused(model, notes):
    with pytest.raises(InputError, match="no state for each token"):
        sa.encode(TEXTS, model, pooling="words", layer="all")
    assert not notes
