"""`log_probs` against plain loops."""

import numpy as np
import plain_scores
import pytest
import torch
import transformers
from architectures import save_language_model
from pretend_gpu import pretend_gpus

import syntactic_anomalies as sa
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.likelihood import head
from syntactic_anomalies.models.likelihood.log_probs import LogProbs
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.loading.loader import load_transformer
from syntactic_anomalies.models.naming.reference import ModelRef

CAUSAL = "AutoModelForCausalLM"
TEXTS = ["The dog runs.", "The dog run.", "The dog", "The cats ran and jumped.", "A", "Dogs run."]
REAL = ["The souvenirs weren't unbelievably cheap.", "The souvenirs wasn't unbelievably cheap."]


def causal_totals(model, tokenizer, texts):
    rows = tokenizer(texts, add_special_tokens=False).input_ids
    return [sum(plain_scores.causal(model, [tokenizer.bos_token_id, *row])) for row in rows]


@pytest.fixture(scope="module")
def gpt2(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpt2")
    return folder, *save_language_model("gpt2", folder, CAUSAL, n_positions=256)


@pytest.fixture(scope="module")
def bert(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bert")
    return folder, *save_language_model("bert", folder)


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        *((name, {}) for name in ("gpt2", "llama", "gpt_neox", "opt", "bloom", "mamba", "rwkv")),
        ("gemma2", {"final_logit_softcapping": 2.0}),
        ("mistral", {"sliding_window": 4}),
        ("roberta", {"is_decoder": True}),
    ],
)
def test_a_causal_model_gives_a_plain_loops_scores(architecture, settings, tmp_path):
    model, tokenizer = save_language_model(architecture, tmp_path, CAUSAL, **settings)
    found = sa.log_probs(TEXTS, tmp_path)
    np.testing.assert_allclose(found, causal_totals(model, tokenizer, TEXTS), atol=2e-3)


@pytest.mark.parametrize(
    "architecture",
    ["bert", "roberta", "distilbert", "albert", "deberta-v2", "modernbert", "electra"],
)
def test_a_masked_model_gives_a_plain_loops_scores(architecture, tmp_path):
    model, tokenizer = save_language_model(architecture, tmp_path)
    for method in ("pll", None):
        expected = [plain_scores.masked(model, tokenizer, t, method is None) for t in TEXTS[:3]]
        found = sa.log_probs(TEXTS[:3], tmp_path, method=method)
        np.testing.assert_allclose(found, expected, atol=2e-3)


@pytest.mark.slow
def test_real_models_give_a_plain_loops_scores():
    name = "distilbert/distilbert-base-uncased"
    model = transformers.AutoModelForMaskedLM.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    expected = [plain_scores.masked(model, tokenizer, text, True) for text in REAL]
    *found, capitals = sa.log_probs([*REAL, REAL[0].upper()], name)
    np.testing.assert_allclose(found, expected, atol=0.02)
    assert capitals == found[0] > found[1]

    name = "distilbert/distilgpt2"
    model = transformers.AutoModelForCausalLM.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    texts = [*REAL, " A café,  猫が好き "]
    words = sa.log_probs(texts, name, per_word=True)
    totals = [sum(nats for _, nats in sentence) for sentence in words]
    np.testing.assert_allclose(totals, causal_totals(model, tokenizer, texts), atol=0.02)
    assert [word for word, _ in words[0]] == REAL[0].split()
    assert [word for word, _ in words[2]] == ["A", "café,", *"猫が好き"]
    (start,) = causal_totals(model, tokenizer, ["The souvenirs"])
    assert words[0][0][1] + words[0][1][1] == pytest.approx(start, abs=0.02)


def test_many_sentences_of_any_length_keep_their_own_scores(gpt2):
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(["a", "b"], size)) for size in rng.integers(1, 12, 150)]
    texts += ["a b " * 100, "a b " * 100 + "c", "a b " * 60]
    np.testing.assert_allclose(
        sa.log_probs(texts, gpt2[0]), causal_totals(*gpt2[1:], texts), atol=5e-3
    )


def work_done(folder, method, texts):
    """How many tokens the model reads, and how many of them reach its vocabulary projection."""
    kind = "causal_lm" if method == "sum" else "masked_lm"
    scorer = LogProbs(
        load_transformer(ModelRef.of(folder), kind, torch.device("cpu"), "float32"), method
    )
    scorer.extract(texts[:1])
    network, read, projected = scorer.model.network, [], []
    for module, sizes in (
        (network.get_input_embeddings(), read),
        (network.get_output_embeddings(), projected),
    ):
        module.register_forward_hook(lambda _, __, out, to=sizes: to.append(out[..., 0].numel()))
    scorer.extract(texts)
    return read, projected


def test_the_halves_of_a_pair_share_work_and_the_head_runs_only_where_needed(gpt2, bert):
    pair = ["a b c d e", "a b c x e"]
    assert work_done(gpt2[0], "sum", pair) == ([6], [6])  # <s> a b c d, and x.
    assert work_done(bert[0], "pll", pair) == ([9 * 7], [9])  # Masking d or x gives one copy.


def test_a_long_sentence_is_scored_in_bounded_passes(bert, monkeypatch):
    monkeypatch.setitem(head._MOST_LOGITS, "cpu", 5 * len(bert[2]))
    _, projected = work_done(bert[0], "pll", ["a " * 60])
    assert (max(projected), sum(projected)) == (5, 60)
    monkeypatch.undo()
    read, _ = work_done(bert[0], "pll", ["a " * 60])
    assert max(read) <= 768 < sum(read)


def test_scores_are_cached_by_method(bert, empty_cache, monkeypatch):
    first = sa.log_probs(TEXTS, bert[0], per_word=True)
    assert not np.allclose(sa.log_probs(TEXTS, bert[0], method="pll"), sa.log_probs(TEXTS, bert[0]))
    monkeypatch.setattr(LogProbs, "extract", None)
    assert sa.log_probs(TEXTS[::-1], bert[0], per_word=True) == first[::-1]
    assert sa.log_probs([], bert[0]).shape == (0,)


def test_a_loaded_model_is_left_as_it_was(gpt2, bert):
    for folder, model, tokenizer in (gpt2, bert):
        model.train()
        found = sa.log_probs(TEXTS, model, tokenizer=tokenizer)
        assert model.training and not any(m._forward_pre_hooks for m in model.modules())
        np.testing.assert_allclose(found, sa.log_probs(TEXTS, folder), atol=2e-3)
        model.eval()
    with pytest.raises(sa.InputError, match="loaded without a language-model head"):
        sa.log_probs(TEXTS, bert[1].bert, tokenizer=bert[2])


def test_a_gpu_gives_the_cpus_scores(gpt2, bert):
    for folder in (gpt2[0], bert[0]):
        with pretend_gpus() as gpus:
            found = sa.log_probs(TEXTS, folder, cache=False)
        assert gpus.operations[0] > 0
        np.testing.assert_allclose(found, sa.log_probs(TEXTS, folder), atol=2e-3)


def test_a_tokenizer_without_offsets_still_gives_words(tmp_path):
    model, _ = save_language_model("bert", tmp_path)
    (tmp_path / "vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\ndog\n##s\nrun\n")
    slow = transformers.BertTokenizerLegacy(str(tmp_path / "vocab.txt"))
    fast = transformers.BertTokenizer(slow.get_vocab())
    found, expected = (
        sa.log_probs(["dogs run dogs"], model, tokenizer=t, per_word=True) for t in (slow, fast)
    )
    assert not slow.is_fast and found == expected and len(found[0]) == 3


def test_special_tokens_in_a_sentence_are_text(bert):
    with LoadedModel(ModelRef.of(bert[0]), ProcessGroup.alone(), "float32") as model:
        (score,) = model.scorer.score(["a <mask>"])
    assert [score.text[start:end] for start, end in score.spans] == list("a<mask>")
    assert len(score.log_probs) == len(score.spans)


def test_cut_text_is_refused_and_unknown_text_is_warned_of(bert):
    with pytest.raises(sa.InputError, match="1 of 2 sentences are longer than the 64 tokens"):
        sa.log_probs(["a " * 70, "a"], bert[0])
    with pytest.warns(UserWarning, match="2 of 2 sentences hold text that the tokenizer"):
        one, other = sa.log_probs(["a кот", "a коты"], bert[0])
    assert one == other


def test_what_cannot_be_scored_is_refused(gpt2, bert, tiny_model):
    for model, options, cause in [
        (gpt2[0], {"method": "pll"}, "needs a masked language model"),
        (bert[0], {"method": "sum"}, "needs a causal language model"),
        (bert[0], {"method": "l2r"}, "Unknown method"),
        (tiny_model("bert"), {}, "They would be random"),
        (tiny_model("t5"), {}, "is an encoder-decoder"),
        ("bow", {}, "no transformers language model"),
    ]:
        with pytest.raises(sa.InputError, match=cause):
            sa.log_probs(TEXTS, model, **options)
    with pytest.raises(sa.InputError, match="Sentence 2 is empty"):
        sa.log_probs(["a", " "], gpt2[0])
