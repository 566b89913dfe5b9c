"""Reading straight to the device, refusing what cannot fit, and a float32 head."""

import numpy as np
import pytest
import torch
import transformers
from architectures import save_language_model
from pretend_gpu import pretend_gpus

import syntactic_anomalies as sa
from syntactic_anomalies.models.compute import memory, placement
from syntactic_anomalies.models.loading import pretrained
from syntactic_anomalies.models.loading.loader import load_transformer
from syntactic_anomalies.models.naming.reference import ModelRef

TEXTS = ["The man is here.", "The house is big."]
CPU = torch.device("cpu")
pytestmark = pytest.mark.usefixtures("quick_collections")


def saved(folder, model_type="llama", layers=8):
    """The bytes that its weights take."""
    model, _ = save_language_model(
        model_type, folder, "AutoModelForCausalLM", num_hidden_layers=layers, intermediate_size=512
    )
    return sum(weight.nbytes for weight in model.parameters())


@pytest.fixture
def places(monkeypatch):
    """For each model that is read, the devices that its weights are on by then."""
    found, read = [], pretrained.read_pretrained

    def recording(*arguments):
        network, tokenizer = read(*arguments)
        found.append({str(weight.device) for weight in network.parameters()})
        return network, tokenizer

    monkeypatch.setattr(pretrained, "read_pretrained", recording)
    return found


def limit_memory(monkeypatch, size):
    monkeypatch.setattr(memory, "free_main_memory", lambda: size)


@pytest.mark.parametrize(
    ("shares", "main_share", "devices"),
    [
        ((2,), 0.01, {"cuda:0"}),
        pytest.param((0.9, 0.9), 0.01, {"cuda:0", "cuda:1"}, marks=pytest.mark.slow),
        pytest.param((0.8,), 0.7, {"cuda:0", "cpu"}, marks=pytest.mark.slow),
    ],
)
def test_weights_go_straight_to_the_gpus(
    tmp_path, monkeypatch, places, shares, main_share, devices
):
    size = saved(tmp_path)
    expected = sa.log_probs(TEXTS, tmp_path, cache=False)
    ref = ModelRef.of(tmp_path)
    sha256 = load_transformer(ref, "causal_lm", CPU, "float32").details["sha256"]
    limit_memory(monkeypatch, main_share * size)
    with pretend_gpus(*(share * size for share in shares)):
        model = load_transformer(ref, "causal_lm", torch.device("cuda"), "float32")
        assert places[-1] == devices and model.details["sha256"] == sha256
        del model
        np.testing.assert_allclose(sa.log_probs(TEXTS, tmp_path, cache=False), expected, atol=1e-3)


def test_a_weight_that_waits_in_main_memory_is_never_computed_with():
    with placement.RefusingAbsentWeights(), pytest.raises(RuntimeError, match="not on the GPU"):
        torch.ones(2, 2) @ torch.ones(2, 2, device="meta")


def test_what_cannot_fit_is_refused_unread_and_the_remedy_works(tmp_path, monkeypatch):
    size = saved(tmp_path)
    limit_memory(monkeypatch, 0.7 * size)
    with monkeypatch.context() as patch:
        patch.delattr(transformers.PreTrainedModel, "from_pretrained")
        with pytest.raises(sa.InputError, match=r"needs 1\.\d+ MB.*Pass --dtype bfloat16"):
            sa.log_probs(TEXTS, tmp_path)
        with pretend_gpus(0.2 * size), pytest.raises(sa.InputError, match="this process's GPUs"):
            sa.log_probs(TEXTS, tmp_path)
    assert np.isfinite(sa.log_probs(TEXTS, tmp_path, dtype="bfloat16")).all()
    limit_memory(monkeypatch, size)
    monkeypatch.setattr("syntactic_anomalies.models.compute.kernels._has_avx512", lambda: True)
    assert not load_transformer(ModelRef.of(tmp_path), "causal_lm", CPU, "float32").fast_kernels


@pytest.mark.slow
def test_a_run_is_refused_before_its_first_model(tmp_path, monkeypatch, dataset, places):
    small, large = saved(tmp_path / "small", layers=1), saved(tmp_path / "large")
    options = {"data": dataset, "config": "verb_ob", "out": tmp_path / "out"}
    limit_memory(monkeypatch, large - 1)
    with pytest.raises(sa.InputError, match="large needs"):
        sa.prefer([tmp_path / "small", tmp_path / "large"], **options)
    limit_memory(monkeypatch, small)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "4")
    with pytest.raises(sa.InputError, match=r"each of the 4 processes.*fewer processes"):
        sa.prefer(tmp_path / "small", dtype="bfloat16", **options)
    assert not places


@pytest.mark.parametrize(
    ("line", "folder", "names", "prefix"),
    [
        ("0::/job/step", "", ("memory.max", "memory.current"), ""),
        (
            "4:memory:/job/step",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes"),
            "total_",
        ),
    ],
)
def test_a_jobs_limit_counts(tmp_path, monkeypatch, line, folder, names, prefix):
    (tmp_path / "own").write_text(f"3:cpu:/other\n{line}\n")
    for path, limit in (("job", "9000"), ("job/step", "max")):
        (group := tmp_path / folder / path).mkdir(parents=True)
        (group / names[0]).write_text(limit)
        (group / names[1]).write_text("5000\n")
        (group / "memory.stat").write_text(f"anon 4700\n{prefix}inactive_file 300\n")
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_GROUPS", tmp_path / "own")
    assert memory.free_main_memory() == 4300


@pytest.mark.parametrize(
    ("model_type", "kind", "dtype"),
    [
        ("gpt2", "AutoModelForCausalLM", "bfloat16"),
        ("gpt_neox", "AutoModelForCausalLM", "float16"),
        ("bert", "AutoModelForMaskedLM", "bfloat16"),
    ],
)
def test_a_narrow_body_has_the_stored_head_in_float32(tmp_path, model_type, kind, dtype):
    stored, _ = save_language_model(model_type, tmp_path, kind)
    head = "masked_lm" if model_type == "bert" else "causal_lm"
    model = load_transformer(ModelRef.of(tmp_path), head, CPU, dtype)
    assert (model.details["dtype"], model.details["head_dtype"]) == (dtype, "float32")
    assert model.network.get_input_embeddings().weight.dtype == getattr(torch, dtype)
    projection, read = model.network.get_output_embeddings(), []
    projection.register_forward_pre_hook(lambda _, inputs: read.append(inputs[0]))
    with model.inference():
        logits = model.logits(input_ids=torch.tensor([[0, 7, 8, 9]]))
        torch.testing.assert_close(logits, stored.get_output_embeddings()(read[0]))


def test_a_head_that_cannot_be_widened_says_so(tmp_path, monkeypatch):
    save_language_model("gpt2", tmp_path, "AutoModelForCausalLM")
    inner = lambda self: self.transformer.h[0].mlp.c_fc  # noqa: E731
    monkeypatch.setattr(transformers.GPT2LMHeadModel, "get_output_embeddings", inner)
    with pytest.warns(UserWarning, match="logits are rounded to bfloat16"):
        model = load_transformer(ModelRef.of(tmp_path), "causal_lm", CPU, "bfloat16")
    assert model.details["head_dtype"] == "bfloat16"
