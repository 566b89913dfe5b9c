"""The one model object: token states, optional kernels, and models that the caller owns."""

import copy

import numpy as np
import pyarrow.parquet as pq
import pytest
import torch
import transformers
from support import SENTENCES, result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.models.encoders.protocol import EncoderOptions
from syntactic_anomalies.models.encoders.transformer import TransformerEncoder
from syntactic_anomalies.models.likelihood.log_probs import LogProbs
from syntactic_anomalies.models.loading.loader import load_transformer
from syntactic_anomalies.models.naming.reference import ModelRef

CPU = torch.device("cpu")
TEXTS = SENTENCES[:12]


def loaded(name, head="none"):
    return load_transformer(ModelRef.of(name), head, CPU, "float32")


@pytest.mark.slow
def test_a_folder_needs_tokenizer_files_only_if_its_tokenizer_does(tmp_path):
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    for kind in ("canine", "bert"):
        config = transformers.AutoConfig.for_model(kind, intermediate_size=16, **sizes)
        transformers.AutoModel.from_config(config).save_pretrained(tmp_path / kind)
    assert sa.encode(TEXTS[:1], tmp_path / "canine", cache=False).shape == (1, 16)
    with pytest.raises(sa.InputError, match="has no tokenizer files"):
        sa.encode(TEXTS[:1], tmp_path / "bert")


def test_one_loaded_model_gives_vectors_and_log_probabilities(tiny_model):
    model = loaded(tiny_model("gpt2"), "causal_lm")
    (vectors,) = TransformerEncoder(model, EncoderOptions(CPU, layers=[1])).extract(TEXTS[:1])
    expected = sa.encode(TEXTS[:1], tiny_model("gpt2"), layer=1, dtype="float32")
    np.testing.assert_allclose(vectors, expected, atol=1e-6)
    ids = torch.tensor([[2, *model.tokenizer(TEXTS[0]).input_ids]])
    plain = transformers.AutoModelForCausalLM.from_pretrained(tiny_model("gpt2"))(ids).logits
    expected = plain[0, :-1].log_softmax(-1).gather(1, ids[0, 1:, None])[:, 0]
    ((found,),) = LogProbs(model, "sum").extract(TEXTS[:1])
    torch.testing.assert_close(torch.tensor(found), expected)


def test_the_fast_kernels_can_be_turned_off(tiny_model, monkeypatch):
    fast = loaded(tiny_model())
    expected = sa.encode(TEXTS, tiny_model(), dtype="float32")
    monkeypatch.setenv("SYNTACTIC_ANOMALIES_FAST_KERNELS", "0")
    monkeypatch.setattr("syntactic_anomalies.models.compute.kernels.install", None)
    assert loaded(tiny_model()).fingerprint() != fast.fingerprint()
    np.testing.assert_allclose(sa.encode(TEXTS, tiny_model(), dtype="float32"), expected, atol=1e-5)


def state_of(model, tokenizer):
    modules = [
        (name, id(m), m.training, "forward" in vars(m), len(m._forward_pre_hooks))
        for name, m in model.named_modules()
    ]
    weights = [(w.requires_grad, w.dtype, w.sum().item()) for w in model.parameters()]
    rng = torch.get_rng_state().tolist()
    return modules, weights, model.config.to_dict(), tokenizer.backend_tokenizer.to_str(), rng


@pytest.mark.parametrize(
    ("architecture", "kind"),
    [("bert", "AutoModel"), ("gpt2", "AutoModelForCausalLM"), ("bart", "AutoModel")],
)
def test_a_callers_model_gives_its_vectors_and_is_left_as_it_was(tiny_model, architecture, kind):
    name = tiny_model(architecture)
    model = getattr(transformers, kind).from_pretrained(name).train()
    model.get_input_embeddings().eval().requires_grad_(False)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    expected = [sa.encode(TEXTS, name, layer=layer, dtype="float32") for layer in (1, None)]
    before = state_of(model, tokenizer)
    found = [sa.encode(TEXTS, model, tokenizer=tokenizer, layer=layer) for layer in (1, None)]
    assert state_of(model, tokenizer) == before
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_hook_on_a_callers_model_is_not_hidden_by_the_cache(tiny_model):
    model = transformers.AutoModel.from_pretrained(tiny_model())
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model())
    assert sa.encode(TEXTS, model, tokenizer=tokenizer, layer=0).any()
    model.embeddings.register_forward_hook(lambda module, inputs, output: 0 * output)
    assert not sa.encode(TEXTS, model, tokenizer=tokenizer, layer=0).any()
    with pytest.raises(sa.InputError, match="tokenizer="):
        sa.encode(TEXTS, model)


@pytest.mark.filterwarnings("ignore:.*(not clearly above chance|but no flags)")
@pytest.mark.filterwarnings("error::syntactic_anomalies.core.errors.InputWarning")
def test_a_callers_model_goes_through_a_whole_run(tiny_model, dataset, tmp_path):
    model = transformers.AutoModel.from_pretrained(tiny_model()).train()
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model())
    weights = copy.deepcopy(model.state_dict())
    options = {"config": "verb_ob", "probe": "logreg", "analysis": "random_weights"}
    options |= {"tokenizer": tokenizer, "dtype": "bfloat16"}
    with pytest.warns(UserWarning, match="ran in its own float32"):
        out = sa.probe(model, data=dataset, out=tmp_path / "out", **options)
    assert result_rows(out, analysis="random_weights", encoder="BertModel") and model.training
    torch.testing.assert_close(model.state_dict(), weights, atol=0, rtol=0)
    (ours,) = sa.score(out, TEXTS[:1], encoder=model, tokenizer=tokenizer)
    (saved,) = sa.score(out, TEXTS[:1], encoder=tiny_model())
    assert ours["verb_ob"] == pytest.approx(saved["verb_ob"], abs=1e-4)


def test_score_tells_two_loaded_models_of_one_class_apart(tiny_model, dataset, tmp_path):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model())
    early, late = (transformers.AutoModel.from_pretrained(tiny_model()) for _ in range(2))
    late.embeddings.LayerNorm.bias.data[0] += 0.01
    options = {"config": "verb_ob", "probe": "logreg", "analysis": "detection", "data": dataset}
    models = {"early": early, "late": late}
    out = sa.probe(models, tokenizer=tokenizer, out=tmp_path / "out", **options)
    for name, model in models.items():
        saved = pq.read_table(out / "predictions.parquet", filters=[("encoder", "=", name)])
        scored = sa.score(out, saved["sentence"].to_pylist(), encoder=model, tokenizer=tokenizer)
        expected = pytest.approx(saved["probability"].to_pylist(), abs=1e-5)
        assert [row["verb_ob"] for row in scored] == expected
    with pytest.raises(sa.InputError, match="Pass that object"):
        sa.score(out, TEXTS, encoder="late")


def test_a_tokenizer_that_would_not_be_used_or_cannot_fit_is_refused(tiny_model, dataset):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model())
    one, other = (transformers.AutoModel.from_pretrained(tiny_model()) for _ in range(2))
    with pytest.raises(sa.InputError, match="only for a loaded"):
        sa.encode(TEXTS, tiny_model(), tokenizer=tokenizer)
    with pytest.raises(sa.InputError, match="only for a loaded"):
        sa.ProbeTrainer(["bow", tiny_model()], dataset, tokenizer=tokenizer)
    sa.ProbeTrainer(["bow", one], dataset, tokenizer=tokenizer)
    other.resize_token_embeddings(50)
    with pytest.raises(sa.InputError, match="different vocabularies"):
        sa.ProbeTrainer({"one": one, "other": other}, dataset, tokenizer=tokenizer)


def test_a_callers_sentence_transformer_keeps_its_mode(tiny_model):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(tiny_model()).train()
    assert sa.encode(TEXTS, model).shape == (12, 16)
    assert all(module.training for module in model.modules())
