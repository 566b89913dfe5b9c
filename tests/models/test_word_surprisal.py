"""Each word's surprisal against a plain loop: the space correction, contexts and long texts."""

from itertools import pairwise

import numpy as np
import pandas as pd
import plain_scores
import pytest
import torch
from architectures import save_language_model, save_spaced_model
from pretend_gpu import pretend_gpus
from support import SENTENCES, manifest

import syntactic_anomalies as sa
from syntactic_anomalies.models.likelihood import head, scorer

pytestmark = pytest.mark.usefixtures("no_report")
TEXTS = ["The man walked, slowly.", "The man walks.", "A", "café 12 “yes”"]
LONG = " ".join(SENTENCES[:12])


@pytest.fixture(scope="module")
def spaced(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spaced")
    return folder, *save_spaced_model(folder)


@pytest.fixture
def words(tmp_path):
    def run(texts, model, contexts=None, **options):
        table = {"text": texts} | ({"before": contexts} if contexts else {})
        options |= {"context": "before" if contexts else None, "column": "text"}
        out = sa.surprisal(table, model, item="none", out=tmp_path / "out", **options)
        return pd.read_csv(out / "words.csv", keep_default_na=False, na_values="")

    return run


@pytest.fixture
def windows(monkeypatch):
    """Each context and text that the scorer is given."""
    given, score = [], scorer.TransformerScorer.score_parts

    def recording(self, texts, contexts):
        given.extend(zip(contexts, texts, strict=True))
        return score(self, texts, contexts)

    monkeypatch.setattr(scorer.TransformerScorer, "score_parts", recording)
    return given


@pytest.mark.parametrize("corrected", [True, False])
@pytest.mark.parametrize("marker", ["Ġ", "▁"])
def test_words_have_a_plain_loops_surprisal(marker, corrected, words, tmp_path):
    model, tokenizer = save_spaced_model(tmp_path / "m", "llama", marker, limit=256)
    texts = [*TEXTS[:3], TEXTS[3] if marker == "Ġ" else "It is 12"] * 3
    contexts = [context for context in ("", "Look.", " ".join(SENTENCES[:4])) for _ in TEXTS]
    expected = [
        bits
        for each in zip(texts, contexts, strict=True)
        for bits in plain_scores.word_bits(model, tokenizer, *each, corrected, marker)
    ]
    found = words(texts, tmp_path / "m", contexts, space_correction=corrected)
    assert list(found.word) == " ".join(texts).split()
    np.testing.assert_allclose(found.surprisal, expected, atol=2e-3)


def test_the_correction_and_the_sums_of_prefer_do_not_share_a_cache(spaced, words):
    folder, model, tokenizer = spaced
    corrected = words(TEXTS[:1], folder).surprisal.sum()
    plain = sum(plain_scores.word_bits(model, tokenizer, TEXTS[0], corrected=False))
    assert -sa.log_probs(TEXTS[:1], folder)[0] / np.log(2) == pytest.approx(plain, abs=1e-3)
    assert abs(corrected - plain) > 0.05


def test_without_a_start_token_the_first_token_scores_nothing(spaced, words):
    folder, model, tokenizer = spaced
    found = words(["The man", "The"], folder, start_token="none", space_correction=False)
    later = sum(plain_scores.causal(model, tokenizer("The man").input_ids))
    np.testing.assert_allclose(found.surprisal, [0, -later / np.log(2), 0], atol=1e-3)
    ending = words(["The man", "The"], folder, start_token="none").surprisal
    assert ending[0] == pytest.approx(ending[2], abs=1e-4) and ending[0] > 0


def test_whole_words_need_no_correction_and_word_pieces_do(tiny_model, words, tmp_path):
    save_language_model("gpt2", tmp_path / "pieces", "AutoModelForCausalLM", n_positions=64)
    for folder, is_corrected in ((tiny_model("gpt2"), False), (tmp_path / "pieces", True)):
        plain, own = (words(TEXTS[:2], folder, space_correction=c).surprisal for c in (False, True))
        assert np.allclose(plain, own) != is_corrected
        (about,) = manifest(tmp_path / "out")["encoders"].values()
        assert about.get("space_correction", False) == is_corrected


def test_characters_that_share_a_token_are_one_word(spaced, words):
    corrected, plain = (words(["学生很好。"], spaced[0], space_correction=c) for c in (True, False))
    assert list(corrected.word) == ["学生", "很", "好", "。"]
    # No space would follow, so the end of the text is left as it is.
    np.testing.assert_allclose(corrected.surprisal[1:], plain.surprisal[1:], atol=1e-4)


def test_a_word_without_a_token_keeps_its_row(spaced, tmp_path):
    table = {"item": [1, 1, 1], "word": ["学", "生", "好"]}
    out = sa.surprisal(table, spaced[0], column="word", out=tmp_path / "out")
    assert list(pd.read_csv(out / "words.csv").surprisal.isna()) == [False, True, False]
    assert any("such as '生'" in note for note in manifest(out)["notes"])


@pytest.mark.parametrize("context", ["", LONG], ids=["alone", "after"])
def test_a_long_text_is_read_through_a_window(context, spaced, words, windows, tmp_path):
    folder, model, tokenizer = spaced
    found, place = words([LONG], folder, [context] if context else None), 0
    assert list(found.word) == LONG.split() and len(windows) > 5
    for (before, text), following in zip(windows, [*windows[1:], None], strict=True):
        assert f"{context} {LONG}".endswith(before + " ".join(LONG.split()[place:]))
        # Half a window, less the word that did not fit.
        assert not (place or context) or len(tokenizer(before).input_ids) >= 10
        expected = plain_scores.word_bits(model, tokenizer, text, before)
        expected = expected[:-1] if following else expected
        np.testing.assert_allclose(found.surprisal[place:][: len(expected)], expected, atol=2e-3)
        place += len(expected)
    assert place == len(found)
    assert any("sliding window" in note for note in manifest(tmp_path / "out")["notes"])


def test_a_text_that_just_fits_is_read_whole(spaced, words, windows):
    fits = " ".join(["the"] * 30)
    assert len(spaced[2](fits).input_ids) == 31
    words([fits], spaced[0])
    assert windows == [("", fits)]
    assert len(words([f"{fits} the"], spaced[0])) == 31 and len(windows) == 3


def test_a_long_context_keeps_its_end_and_as_much_as_fits(spaced, words, windows):
    words(["It is.", "It was."], spaced[0], [LONG, LONG])
    (one, _), (other, _) = windows
    assert one == other and LONG.endswith(one) and len(spaced[2](one).input_ids) > 20


def test_an_items_conditions_lose_the_same_start_of_a_context(spaced, tmp_path):
    """One condition would just fit beside its context."""
    context, texts = " ".join(["the", "man"] * 12), ["It is", "It is in the house of the old man."]
    assert len(spaced[2](f"{context} {texts[0]}").input_ids) < 32
    table = {"item": [1, 1], "condition": ["a", "b"], "text": texts, "before": [context] * 2}
    out = sa.surprisal(table, spaced[0], column="text", context="before", out=tmp_path / "out")
    bits = pd.read_csv(out / "words.csv").surprisal
    assert list(bits[:2]) == list(bits[2:4])
    assert any("2 of 2 texts" in note for note in manifest(out)["notes"])


def test_no_space_is_scored_where_a_token_would_span_context_and_text(tmp_path):
    model, tokenizer = save_spaced_model(tmp_path, "llama", "▁")
    assert tokenizer.tokenize("学生") == ["▁学生"]
    ids = [0, *tokenizer("学").input_ids, tokenizer.convert_tokens_to_ids("生")]
    found = sa.log_probs(["生"], tmp_path, context="学")
    assert found[0] == pytest.approx(plain_scores.causal(model, ids)[-1], abs=1e-3)


def test_unknown_text_is_counted_by_texts_and_not_by_windows(words, tmp_path):
    save_language_model("gpt2", tmp_path / "m", "AutoModelForCausalLM", n_positions=64)
    words([f"é {LONG} é", "A dog."], tmp_path / "m")
    (note,) = (note for note in manifest(tmp_path / "out")["notes"] if "unknown token" in note)
    assert note.startswith("1 of 2 ")


def test_any_text_keeps_every_character_once(spaced, words):
    rng, pieces = (
        np.random.default_rng(0),
        ["the ", "man. ", "学生", "好", "。", "é ", "12 ", "🙂 ", "a, "],
    )
    texts, contexts = (
        ["".join(rng.choice(pieces, rng.integers(least, 60))).strip() for _ in range(40)]
        for least in (1, 0)
    )
    found = words(texts, spaced[0], contexts, verbatim=True)
    assert list(found.groupby("record").word.sum()) == [text.replace(" ", "") for text in texts]
    assert found.surprisal.min() > 0 and not found.surprisal.isna().any()


def test_chinese_is_cut_between_tokens_and_gains_no_space(spaced, words, windows):
    text = "学生很好。" * 12
    found = words([text], spaced[0])
    assert list(found.word) == ["学生", "很", "好", "。"] * 12 and found.surprisal.min() > 0
    assert len(windows) > 2 and all(before + own in text for before, own in windows)


@pytest.mark.parametrize("text", ["It is " + "qz" * 40 + " here.", "qz" * 40])
def test_a_word_too_long_for_the_window_is_named(text, spaced, words):
    with pytest.raises(sa.InputError, match=r"row 2: the text at 'qzqz"):
        words(["A dog.", text], spaced[0])


def test_a_masked_model_sees_both_sides_in_a_window(words, windows, tmp_path):
    model, tokenizer = save_language_model("bert", tmp_path / "m", max_position_embeddings=64)
    short, text = "Dogs jumped.", "The men and the dog ran. " * 8
    found = words([short, text], tmp_path / "m")
    nats = plain_scores.masked(model, tokenizer, short, whole_words=True)
    assert found.surprisal[:2].sum() == pytest.approx(-nats / np.log(2), abs=1e-3)
    assert list(found.word[2:]) == text.split()
    for (_, first), (before, _) in pairwise(windows[1:]):
        assert min(len(tokenizer.tokenize(each)) for each in (first, before)) >= 12
    scored_twice = sum(len(own.split()) for _, own in windows[1:]) - len(text.split())
    assert scored_twice >= 5 * (len(windows) - 2) > 0


def test_a_model_without_a_limit_gets_a_window_too(words, windows, tmp_path, monkeypatch):
    monkeypatch.setattr("syntactic_anomalies.models.likelihood.windows._WITHOUT_A_LIMIT", 64)
    save_language_model("bloom", tmp_path / "m", "AutoModelForCausalLM")
    assert list(words([LONG], tmp_path / "m").word) == LONG.split() and len(windows) > 5


def test_a_long_texts_logits_are_made_in_parts(words, tmp_path, monkeypatch):
    """Gemma 2 caps its logits after the projection, which each part must go through."""
    settings = {"final_logit_softcapping": 2.0, "limit": 256}
    model, tokenizer = save_spaced_model(tmp_path / "m", "gemma2", **settings)
    text, sizes = " ".join(SENTENCES[:5]), []
    expected = plain_scores.word_bits(model, tokenizer, text)
    monkeypatch.setitem(head._MOST_LOGITS, "cpu", 20 * len(tokenizer))
    model.lm_head.register_forward_hook(lambda _, __, logits: sizes.append(logits.shape[1]))
    found = words([text], model, tokenizer=tokenizer)
    np.testing.assert_allclose(found.surprisal, expected, atol=2e-3)
    assert sizes[-3:-1] == [20, 20]
    assert not model.lm_head._forward_pre_hooks and torch.is_grad_enabled()


def test_a_gpu_gives_the_words_of_the_cpu(spaced, words, quick_collections):
    expected = words(TEXTS, spaced[0]).surprisal
    with pretend_gpus():
        np.testing.assert_allclose(words(TEXTS, spaced[0]).surprisal, expected, atol=1e-3)


def test_text_is_scored_a_part_at_a_time(spaced, words, monkeypatch, empty_cache):
    whole = words([LONG, *TEXTS], spaced[0])
    sa.cache(clear=True)
    monkeypatch.setattr(scorer, "_CHARACTERS_PER_TOKEN", 0.002)
    parts = words([LONG, *TEXTS, "More."], spaced[0])
    np.testing.assert_allclose(parts.surprisal[:-1], whole.surprisal, atol=1e-3)
    assert len(list(empty_cache.glob("vectors/**/*.arrow"))) > 4


@pytest.mark.slow
@pytest.mark.parametrize("column", ["corrected", "uncorrected"])
def test_gpt2_gives_the_published_surprisal_of_provo(column, shared, tmp_path):
    out = sa.surprisal(
        shared / "data/provo/gpt2_surprisal.csv",
        "openai-community/gpt2",
        column="word",
        item="text_id",
        space_correction=column == "corrected",
        out=tmp_path / "out",
    )
    found = pd.read_csv(out / "words.csv")
    assert len(found) == 570 and found.word.equals(found.source_word)
    np.testing.assert_allclose(found.surprisal * np.log(2), found[column], atol=0.01, rtol=0)
