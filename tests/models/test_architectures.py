"""Tiny random models of many architectures, against plain transformers."""

import json
import re

import numpy as np
import pytest
import torch
import transformers
from architectures import DEPTH, save_architecture
from support import SENTENCES, manifest

import syntactic_anomalies as sa
from syntactic_anomalies.models.compute import kernels
from syntactic_anomalies.models.encoders.families import load_encoder
from syntactic_anomalies.models.encoders.protocol import POOLINGS, EncoderOptions
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.runs.applying.original_encoder import check_not_miscomputed

CPU = torch.device("cpu")
TEXTS = ["a man is in the house .", "the house is in a man ."]
EXACT = {"dtype": "float32", "cache": False}
needs_kernels = pytest.mark.skipif(not kernels.are_available(CPU), reason="needs an x86 CPU")

WHOLE = """
albert bert big_bird bloom convbert deberta deberta-v2 distilbert electra falcon fnet gemma2
gpt2 gpt_neox gptj layoutlm llama longformer mixtral modernbert mpnet olmo2 opt phi3 qwen3
recurrent_gemma roberta squeezebert xlm xlnet mamba falcon_mamba rwkv
"""
# Where the text encoder lies, in a model that has other parts too.
PARTS = dict.fromkeys(["bart", "t5", "pegasus", "switch_transformers", "t5gemma"], "encoder")
PARTS |= dict.fromkeys(["gemma3", "qwen3_5", "mistral3"], "language_model")
PARTS |= {"clip": "text_model", "dpr": "question_encoder.bert_model"}
WITHOUT_EMBEDDINGS = ("mamba", "falcon_mamba", "rwkv")


def encoder_of(folder, dtype="float32", layers="last"):
    return load_encoder(ModelRef.of(folder), EncoderOptions(CPU, dtype, layers))


@torch.no_grad()
def plain_means(part, folder, lacks_embeddings=False, texts=TEXTS):
    """[layer, sentence, width], a sentence at a time."""
    has_file = (folder / "tokenizer.json").exists()  # AutoTokenizer may put other rules in.
    kind = transformers.PreTrainedTokenizerFast if has_file else transformers.AutoTokenizer
    tokenizer, rows = kind.from_pretrained(folder), []
    part.config.use_cache = False
    for text in texts:
        inputs = tokenizer(text, return_tensors="pt")
        output = part(**inputs, output_hidden_states=True, return_dict=True)
        start = [part.embeddings(inputs.input_ids)] if lacks_embeddings else []
        states = [*[*start, *output.hidden_states][:DEPTH], output.last_hidden_state]
        rows.append([state[0].mean(0) for state in states])
    return np.array(rows).swapaxes(0, 1)


@pytest.mark.parametrize("architecture", [*WHOLE.split(), *PARTS])
def test_every_layer_equals_the_plain_forward_pass(tmp_path, architecture):
    part = save_architecture(architecture, tmp_path).get_submodule(PARTS.get(architecture, ""))
    expected = plain_means(part, tmp_path, architecture in WITHOUT_EMBEDDINGS)
    found = encoder_of(tmp_path, layers="all").extract(TEXTS)
    np.testing.assert_allclose(found, expected, atol=1e-4, rtol=1e-4)
    stopping_early = encoder_of(tmp_path, layers=[1]).extract(TEXTS)
    np.testing.assert_array_equal(stopping_early, found[1:2])


@pytest.mark.parametrize(
    ("architecture", "settings", "is_shared"),
    [
        ("gpt2", {}, True),
        ("gpt_neox", {}, True),
        ("llama", {"max_position_embeddings": 256}, True),
        ("opt", {}, True),
        ("bert", {}, False),
        ("bloom", {}, False),
        ("falcon", {"alibi": True}, False),
        ("mistral", {"sliding_window": 30}, False),
        ("mistral", {"sliding_window": 127, "max_position_embeddings": 256}, False),
        ("mistral", {"sliding_window": 128, "max_position_embeddings": 256}, True),
        ("mamba", {}, False),
    ],
)
def test_sentences_that_start_alike_keep_their_vectors(tmp_path, architecture, settings, is_shared):
    model = save_architecture(architecture, tmp_path, **settings)
    words, rng = TEXTS[0].split(), np.random.default_rng(0)
    # Some are longer than a tree, and some are the start of another.
    sizes = [
        1,
        2,
        12,
        12,
        40,
        *[150] * (model.config.to_dict().get("max_position_embeddings") == 256),
    ]
    starts = [list(rng.choice(words, size)) for size in sizes]
    texts = [" ".join([*start, *end]) for start in starts for end in ([], ["a"], ["is", "man"])]
    expected = plain_means(model, tmp_path, architecture in WITHOUT_EMBEDDINGS, texts)
    found = sa.encode(texts, tmp_path, layer="all", **EXACT)
    np.testing.assert_allclose(found, expected, atol=1e-4, rtol=1e-4)
    assert encoder_of(tmp_path).token_states.shares_prefixes == is_shared


def test_a_causal_encoder_reads_the_start_of_a_pair_once(tmp_path):
    save_architecture("gpt2", tmp_path)
    encoder = load_encoder(ModelRef.of(tmp_path), EncoderOptions(CPU, "float32", "all", POOLINGS))
    pair = ["the man is in the house .", "the man is in the a ."]
    apart = np.concatenate([encoder.extract([text]) for text in pair], axis=1)
    read = []
    table = encoder.token_states.model.backbone.wte
    table.register_forward_pre_hook(lambda _, ids: read.append(ids[0].numel()))
    np.testing.assert_allclose(encoder.extract(pair), apart, atol=1e-5)
    shared = 5 + (encoder.lengths(pair)[0] > 7)  # The tokenizer may add a start token.
    assert read == [sum(encoder.lengths(pair)) - shared]


@needs_kernels
@pytest.mark.parametrize("has_avx512", [False, True])
@pytest.mark.parametrize("architecture", ["bert", "gpt2", "albert"])
def test_the_kernels_of_either_kind_of_cpu_are_kept(
    tmp_path, monkeypatch, architecture, has_avx512
):
    monkeypatch.setattr(kernels, "_has_avx512", lambda: has_avx512)
    expected = plain_means(save_architecture(architecture, tmp_path), tmp_path)[-1]
    encoder = encoder_of(tmp_path)
    assert "fast_kernels" not in encoder.details
    np.testing.assert_allclose(encoder.extract(TEXTS)[0], expected, atol=1e-5)


def test_the_quick_gelu_has_the_values_and_gradients_of_pytorchs():
    inputs = torch.cat([torch.linspace(-12, 12, 999), torch.tensor([-1e4, 1e4])]).requires_grad_()
    found = kernels._tanh_gelu(inputs)
    expected = torch.nn.functional.gelu(inputs, approximate="tanh")
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(*(torch.autograd.grad(y.sum(), inputs) for y in (found, expected)))


def test_an_encoder_saved_without_its_decoder(tmp_path):
    model = save_architecture("t5", tmp_path, "T5EncoderModel")
    expected = plain_means(model, tmp_path)[-1]
    np.testing.assert_allclose(sa.encode(TEXTS, tmp_path, **EXACT), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("architecture", "fault"),
    [("canine", "8 hidden states"), ("dory", "7 hidden states"), ("pegasus_x", "the shape")],
)
def test_layers_that_cannot_be_numbered_are_refused_and_the_last_is_read(
    tmp_path, architecture, fault
):
    save_architecture(architecture, tmp_path)
    with pytest.raises(sa.InputError, match=f"{fault}.*Use only its last layer"):
        sa.encode(TEXTS, tmp_path, layer=1, **EXACT)
    assert sa.encode(TEXTS, tmp_path, **EXACT).shape == (2, 32)


def test_hidden_states_that_skip_the_embeddings_are_refused_where_no_blocks_show_it(tmp_path):
    model = save_architecture("albert", tmp_path)

    def skipping(module, inputs, output):
        if states := output.hidden_states:
            output.hidden_states = (*states[1:], states[-1])

    model.register_forward_hook(skipping)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    with pytest.raises(sa.InputError, match="does not begin its hidden states with the embeddings"):
        sa.encode(TEXTS, model, tokenizer=tokenizer, layer=1)


@needs_kernels
def test_kernels_that_give_other_numbers_are_taken_out(tmp_path, monkeypatch):
    expected = plain_means(save_architecture("bert", tmp_path), tmp_path)[-1]
    assert "fast_kernels" not in encoder_of(tmp_path).details
    right = kernels._packed_linear
    monkeypatch.setattr(kernels, "_has_avx512", lambda: True)
    monkeypatch.setattr(kernels, "_packed_linear", lambda *args: 1.05 * right(*args))
    encoder = encoder_of(tmp_path)
    assert encoder.details["fast_kernels"] is False
    np.testing.assert_allclose(encoder.extract(TEXTS)[0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("architecture", "layers", "fault"),
    [
        ("rwkv", "last", "fast kernels"),
        ("mamba", [1], "numbered its layers"),
    ],
)
def test_probes_that_were_miscomputed_are_not_used(tmp_path, architecture, layers, fault):
    save_architecture(architecture, tmp_path)
    encoder = encoder_of(tmp_path, layers=layers)

    def run(**about):
        return {"device": "cpu", "encoders": {"it": about}}

    check_not_miscomputed(run(fingerprint=encoder.fingerprint, **encoder.details), "it", encoder)
    with pytest.raises(sa.InputError, match=fault):
        check_not_miscomputed(run(fingerprint="of the first release"), "it", encoder)


def test_score_refuses_probes_whose_layer_was_numbered_too_low(tmp_path, dataset):
    save_architecture("mamba", tmp_path / "model")
    options = {"config": "verb_ob", "probe": "logreg", "analysis": "detection", "layers": [1]}
    out = sa.probe(tmp_path / "model", data=dataset, out=tmp_path / "out", **options)
    assert len(sa.score(out, TEXTS)) == 2
    run = manifest(out)
    del next(iter(run["encoders"].values()))["renumbered_layers"]
    (out / "run.json").write_text(json.dumps(run))
    with pytest.raises(sa.InputError, match="numbered its layers"):
        sa.score(out, TEXTS)


def test_a_callers_rwkv_keeps_its_weights(tmp_path):
    model = save_architecture("rwkv", tmp_path).train()
    weights = {name: weight.clone() for name, weight in model.state_dict().items()}
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    found = sa.encode(TEXTS, model, tokenizer=tokenizer, layer=2)
    torch.testing.assert_close(model.state_dict(), weights, atol=0, rtol=0)
    np.testing.assert_allclose(found, sa.encode(TEXTS, tmp_path, layer=2, **EXACT), atol=1e-5)


@pytest.fixture
def with_bfloat16(monkeypatch):
    monkeypatch.setattr("syntactic_anomalies.models.compute.devices.has_bfloat16", lambda _: True)


@pytest.mark.parametrize("architecture", ["xlnet", "fnet"])
def test_a_model_that_fails_in_bfloat16_runs_in_float32(tmp_path, with_bfloat16, architecture):
    save_architecture(architecture, tmp_path)
    with pytest.warns(UserWarning, match="so it ran in float32"):
        found = sa.encode(TEXTS, tmp_path, cache=False)
    np.testing.assert_array_equal(found, sa.encode(TEXTS, tmp_path, **EXACT))
    with pytest.raises(sa.InputError, match="Use --dtype float32"):
        sa.encode(TEXTS, tmp_path, dtype="bfloat16")


def test_a_run_that_fell_back_says_so_and_can_be_repeated(tmp_path, with_bfloat16, dataset):
    save_architecture("xlnet", tmp_path / "xlnet")
    options = {"config": "verb_ob", "probe": "logreg", "analysis": "detection", "data": dataset}
    with pytest.warns(UserWarning, match="so it ran in float32"):
        run = manifest(sa.probe(tmp_path / "xlnet", out=tmp_path / "out", **options))
    assert "ran in float32" in str(run["notes"]) and "--dtype auto" in " ".join(run["command"])
    assert run["encoders"][str(tmp_path / "xlnet")]["dtype"] == "float32"


def test_a_static_embedding_model(tiny_model, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model())
    for _ in range(2):  # The second round overwrites the folder, with the cache on.
        model = SentenceTransformer(modules=[StaticEmbedding(tokenizer, embedding_dim=8)])
        model.save(str(tmp_path), create_model_card=False)
        np.testing.assert_allclose(sa.encode(TEXTS, tmp_path), model.encode(TEXTS), atol=1e-6)


def test_a_tokenizer_with_only_a_sentencepiece_file(tmp_path):
    import sentencepiece

    model = save_architecture("deberta-v2", tmp_path)
    for file in tmp_path.glob("tokenizer*"):
        file.unlink()
    pieces = {
        "pad_piece": "[PAD]",
        "bos_piece": "[CLS]",
        "eos_piece": "[SEP]",
        "unk_piece": "[UNK]",
    }
    with (tmp_path / "spm.model").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(SENTENCES[:300]),
            model_writer=file,
            vocab_size=200,
            minloglevel=2,
            **pieces | {"pad_id": 0, "unk_id": 3},
        )
    expected = plain_means(model, tmp_path)[-1]
    np.testing.assert_allclose(sa.encode(TEXTS, tmp_path, **EXACT), expected, atol=1e-4)


def test_a_start_token_without_an_embedding_is_not_used(tmp_path):
    model = save_architecture("gpt2", tmp_path, "AutoModelForCausalLM")
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)

    def score(**tokens):
        tokenizer.add_special_tokens(tokens)
        tokenizer.save_pretrained(tmp_path)
        return sa.log_probs(TEXTS[:1], tmp_path)

    (nats,) = score(bos_token="<new>")
    ids = torch.tensor([[2, *tokenizer(TEXTS[0], add_special_tokens=False).input_ids]])
    assert nats == pytest.approx(-model(ids, labels=ids).loss.item() * (ids.shape[1] - 1), rel=1e-4)
    with pytest.raises(sa.InputError, match="gives '<new>' the id"):
        sa.encode(["a <new> man"], tmp_path)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"model_type": "vit"}, "no text encoder"),
        ({"model_type": "of_next_year"}, "A newer release of transformers"),
        ({"model_type": "own", "auto_map": {"AutoConfig": "own.Config"}}, "needs its own code"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused_with_its_cause(tmp_path, config, cause):
    save_architecture("vit", tmp_path)
    path = tmp_path / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | config))
    with pytest.raises(sa.InputError, match=cause) as refusal:
        sa.encode(TEXTS, tmp_path)
    assert not re.search("spelling|undamaged", str(refusal.value))
