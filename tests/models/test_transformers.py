import shutil

import numpy as np
import pytest
import safetensors.torch
import torch
import transformers
from support import SENTENCES

import syntactic_anomalies as sa
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.encoders.families import load_encoder
from syntactic_anomalies.models.encoders.protocol import EncoderOptions
from syntactic_anomalies.models.loaded import LoadedModel
from syntactic_anomalies.models.naming.reference import ModelRef

TEXTS = SENTENCES[:12]
CPU = torch.device("cpu")
EXACT = {"dtype": "float32", "cache": False}


@torch.no_grad()
def hidden_states(name, texts):
    """By plain transformers, a sentence at a time: [sentence][layer] is a [tokens, width] array."""
    model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
    model = model.get_encoder() if model.config.is_encoder_decoder else model
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    outputs = [model(**tokenizer(t, return_tensors="pt"), output_hidden_states=True) for t in texts]
    return [
        [state[0].numpy() for state in (*output.hidden_states[:-1], output.last_hidden_state)]
        for output in outputs
    ]


@pytest.mark.parametrize(
    "architecture", ["bert", "roberta", "albert", "gpt2", "llama", "t5", "bart"]
)
def test_batched_vectors_equal_plain_ones_alone_at_every_layer(tiny_model, architecture):
    name = tiny_model(architecture)
    states = hidden_states(name, TEXTS)
    for layer, pooling in [(None, None), (0, "mean"), (1, "first"), (2, "last")]:
        chosen = [layers[-1 if layer is None else layer] for layers in states]
        pooled = [{"first": s[0], "last": s[-1]}.get(pooling, s.mean(0)) for s in chosen]
        found = sa.encode(TEXTS, name, layer=layer, pooling=pooling, **EXACT)
        assert found.dtype == np.float32
        np.testing.assert_allclose(found, pooled, atol=1e-5)


@pytest.mark.parametrize(
    "name", ["distilbert/distilbert-base-uncased", "distilbert/distilgpt2", "google-t5/t5-small"]
)
@pytest.mark.slow
def test_real_models(name):
    expected = np.array([layers[-1].mean(0) for layers in hidden_states(name, TEXTS[:4])])
    np.testing.assert_allclose(sa.encode(TEXTS[:4], name, **EXACT), expected, atol=1e-3)
    error = sa.encode(TEXTS[:4], name, cache=False) - expected
    assert np.linalg.norm(error) < 0.05 * np.linalg.norm(expected)


def test_layers_past_the_last_wanted_one_do_not_run(tiny_model):
    encoder = load_encoder(ModelRef.of(tiny_model()), EncoderOptions(CPU, layers=[1]))
    encoder.extract(TEXTS[:1])
    calls = []
    for number, block in enumerate(encoder._model.backbone.encoder.layer):
        block.register_forward_hook(lambda *_, number=number: calls.append(number))
    encoder.extract(TEXTS[:1])
    assert calls == [0]


@pytest.mark.parametrize("layer", [1, None])
def test_batches_on_many_cores_do_not_mix(tiny_model, layer):
    texts, cores, found = SENTENCES[:300], torch.get_num_threads(), []
    try:
        for threads in (1, 8):
            torch.set_num_threads(threads)
            found.append(sa.encode(texts, tiny_model(), layer=layer, **EXACT))
            assert torch.get_num_threads() == threads
    finally:
        torch.set_num_threads(cores)
    np.testing.assert_array_equal(*found)


def test_a_sentence_transformer_keeps_its_prompt_pooling_and_dense_layer(tiny_model, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer import modules

    parts = [modules.Transformer(tiny_model()), modules.Pooling(16, "max"), modules.Dense(16, 5)]
    for prompt in ("the ", "a "):  # The second round overwrites the folder, with the cache on.
        model = SentenceTransformer(modules=parts, prompts={"p": prompt}, default_prompt_name="p")
        model.save(str(tmp_path), create_model_card=False)
        found = sa.encode(TEXTS, tmp_path, dtype="float32")
        np.testing.assert_allclose(found, model.encode(TEXTS, batch_size=1), atol=1e-5)
    assert sa.encode(TEXTS, tmp_path, layer=1).shape == (12, 16)


@pytest.mark.slow
def test_a_real_sentence_transformer():
    from sentence_transformers import SentenceTransformer

    name = "sentence-transformers/all-MiniLM-L6-v2"
    expected = SentenceTransformer(name).encode(TEXTS)
    np.testing.assert_allclose(sa.encode(TEXTS, name, **EXACT), expected, atol=1e-5)


def with_weights(source, folder, change):
    shutil.copytree(source, folder)
    weights = change(safetensors.torch.load_file(f"{source}/model.safetensors"))
    safetensors.torch.save_file(weights, folder / "model.safetensors")
    return folder


def test_missing_weights_are_refused_but_for_the_unused_pooler(tiny_model, tmp_path):
    def without(part):
        def change(weights):
            return {key: value for key, value in weights.items() if part not in key}

        return with_weights(tiny_model(), tmp_path / part, change)

    np.testing.assert_array_equal(
        sa.encode(TEXTS, without("pooler")), sa.encode(TEXTS, tiny_model())
    )
    with pytest.raises(sa.InputError, match="would be random"):
        sa.encode(TEXTS, without("layer.1"))


def test_vectors_that_are_not_finite_are_refused_and_not_cached(tiny_model, tmp_path, empty_cache):
    broken = with_weights(
        tiny_model(), tmp_path / "nan", lambda w: {k: v / 0 for k, v in w.items()}
    )
    with pytest.raises(sa.InputError, match="NaN"):
        sa.encode(TEXTS, broken)
    assert sa.cache() == []


@pytest.mark.parametrize(("architecture", "limit"), [("bert", 64), ("roberta", 62)])
def test_a_long_sentence_is_cut_only_if_that_is_asked(tiny_model, architecture, limit):
    texts, model = ["the " * 99, "the " * limit], tiny_model(architecture)
    with pytest.raises(sa.InputError, match=r"1 of 2 sentences reach past.*truncate=True"):
        sa.encode(texts, model, **EXACT)
    with pytest.warns(UserWarning, match=f"1 of 2 sentences are longer than the {limit} tokens"):
        found = sa.encode(texts, model, truncate=True, **EXACT)
    np.testing.assert_allclose(found[0], found[1], atol=1e-6)


def test_random_weights_are_seeded_and_not_the_trained_ones(tiny_model):
    encoders = [
        load_encoder(ModelRef.of(tiny_model()), EncoderOptions(CPU, random_seed=s))
        for s in (None, 1, 1)
    ]
    trained, first, second = (encoder.extract(TEXTS[:1])[0] for encoder in encoders)
    assert np.array_equal(first, second) and not np.allclose(first, trained, atol=0.01)
    assert encoders[0].fingerprint != encoders[1].fingerprint == encoders[2].fingerprint


def test_the_log_probability_is_the_language_models_own_loss():
    name = "distilbert/distilgpt2"
    with LoadedModel(ModelRef.of(name), ProcessGroup.alone(), "float32") as model:
        (score,) = model.scorer.score(TEXTS[:1])
    nats, tokens = score.nats, len(score.spans)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    ids = tokenizer(tokenizer.bos_token + TEXTS[0], return_tensors="pt").input_ids
    loss = transformers.AutoModelForCausalLM.from_pretrained(name)(ids, labels=ids).loss.item()
    assert tokens == ids.shape[1] - 1
    assert nats == pytest.approx(-loss * tokens, rel=1e-4)


def test_a_masked_model_is_refused_for_surprisal(tiny_model, tmp_path, dataset):
    shutil.copytree(tiny_model(), tmp_path / "masked")
    config = transformers.AutoConfig.from_pretrained(tiny_model(), initializer_range=0.2)
    transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(tmp_path / "masked")
    with pytest.raises(sa.InputError, match="needs a causal language model"):
        sa.ProbeTrainer("bow", dataset, surprisal=tmp_path / "masked").train()


def test_bad_options_are_named(tiny_model, tmp_path):
    for model, options, cause in [
        (tiny_model(), {"layer": 3}, "layers run from 0"),
        (tiny_model(), {"pooling": "cls"}, "Unknown pooling"),
        (tiny_model(), {"dtype": "bf16"}, "Unknown dtype"),
        ("glov:vectors.txt", {}, "Did you mean 'glove'"),
        (tmp_path, {}, "folder is complete"),
    ]:
        with pytest.raises(sa.InputError, match=cause):
            sa.encode(TEXTS, model, **options)
