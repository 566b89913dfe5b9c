"""Models as people have them: by revision, under a label, as an adapter, or loaded and wrapped."""

import json
import random
import shutil

import numpy as np
import peft
import pytest
import torch
import transformers
from architectures import save_language_model
from hub_stand_in import Repository
from support import ROOT, SENTENCES, manifest, result_rows, save_tiny_model

import syntactic_anomalies as sa
from syntactic_anomalies.models.naming import checkpoints, files
from syntactic_anomalies.models.naming.reference import ModelRef

TEXTS = SENTENCES[:3]
EXACT = {"dtype": "float32"}
QUICK = {"config": "verb_ob", "probe": "logreg", "analysis": "detection"}
pytestmark = [
    pytest.mark.filterwarnings("ignore:.*(not clearly above chance|fan_in_fan_out)"),
    pytest.mark.usefixtures("no_report"),
]


@pytest.mark.parametrize(
    ("typed", "name", "source", "revision"),
    [
        ("lab/lm@step1", "lab/lm@step1", "lab/lm", "step1"),
        ("early=lab/lm@refs/pr/1", "early", "lab/lm", "refs/pr/1"),
        ("lr=0.1=lab/lm", "lr=0.1", "lab/lm", None),
        ("<b>a</b>=lab/lm", "<b>a</b>", "lab/lm", None),
        ("runs/lr=0.1@a", "runs/lr=0.1@a", "runs/lr=0.1@a", None),
        ("mine=runs/lr=0.1@a", "mine", "runs/lr=0.1@a", None),
        ("runs/lr=0.2", "runs/lr=0.2", "runs/lr=0.2", None),
        ("glove:d=50@x.txt", "glove:d=50@x.txt", "glove:d=50@x.txt", None),
        ("words=glove:d=50.txt", "words", "glove:d=50.txt", None),
    ],
)
def test_labels_and_revisions_are_told_from_paths(
    tmp_path, monkeypatch, typed, name, source, revision
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "runs/lr=0.1@a").mkdir(parents=True)
    assert ModelRef.of(typed) == ModelRef(name, source, revision=revision)


@pytest.mark.parametrize(
    ("typed", "fault"),
    [
        ("=lab/lm", "LABEL=NAME"),
        ("a=", "LABEL=NAME"),
        ("lab/lm@", "NAME@REVISION"),
        ("lab/lm@step*", "--checkpoints"),
        ("bow@v1", "only a model on the Hub"),
        (".@v1", "only a model on the Hub"),
    ],
)
def test_a_name_that_cannot_be_meant_is_refused(typed, fault):
    with pytest.raises(sa.InputError, match=fault):
        sa.encode(TEXTS, typed)


def test_a_revision_is_read_and_recorded_as_its_commit(hub, tiny_model, dataset, tmp_path):
    save_tiny_model("bert", tmp_path / "early", seed=1)
    repository = hub.repositories["model", "lab/lm"] = Repository.of(tiny_model())
    early = repository.branches["v1"] = Repository.of(tmp_path / "early")
    found = sa.encode(TEXTS, "lab/lm@v1", **EXACT)
    np.testing.assert_array_equal(found, sa.encode(TEXTS, tmp_path / "early", **EXACT))
    assert not np.allclose(found, sa.encode(TEXTS, "lab/lm", **EXACT))

    out = sa.probe("old=lab/lm@v1", data=dataset, out=tmp_path / "out", **QUICK)
    assert manifest(out)["encoders"]["old"]["revision"] == early.sha
    assert "old=lab/lm@v1" in manifest(out)["command"] and result_rows(out, encoder="old")
    before = sa.score(out, TEXTS)
    repository.branches["v1"] = Repository.of(tiny_model())
    assert sa.score(out, TEXTS) == sa.score(out, TEXTS, encoder="old") == before
    with pytest.raises(sa.InputError, match=r"lab/lm@v2.*no such branch, tag or commit"):
        sa.encode(TEXTS, "lab/lm@v2")
    with pytest.raises(sa.InputError, match="LABEL=NAME"):
        sa.probe(["a=lab/lm", "a=lab/lm@v1"], data=dataset)


def test_a_label_does_not_let_a_results_folder_run_code(tiny_model, dataset, tmp_path):
    out = sa.probe(tiny_model(), data=dataset, out=tmp_path / "out", **QUICK)
    (tmp_path / "code.py").write_text("raise SystemExit('It ran.')")
    run = manifest(out)
    run["resume"][tiny_model()]["spec"] = f"harmless=python:{tmp_path / 'code.py'}:f"
    (out / "run.json").write_text(json.dumps(run))
    with pytest.raises(sa.InputError, match="not trusted to run code"):
        sa.score(out, TEXTS)


def adapted(
    root, model_type="gpt2", kind="AutoModelForCausalLM", trained_as=None, loading=(), **lora
):
    """A model with LoRA that changes its output, saved in `root`/adapter, and its tokenizer."""
    _, tokenizer = save_language_model(model_type, root / "base", kind, max_position_embeddings=256)
    base = getattr(transformers, trained_as or kind).from_pretrained(root / "base", **dict(loading))
    targets = ["c_attn"] if model_type == "gpt2" else ["query", "value"]
    config = peft.LoraConfig(**{"target_modules": targets, "init_lora_weights": False} | lora)
    model = peft.get_peft_model(base, config).eval()
    model.save_pretrained(root / "adapter")
    return model, tokenizer


def plain_vector(model, tokenizer, layer):
    output = model(
        input_ids=torch.tensor([tokenizer(TEXTS[0]).input_ids]), output_hidden_states=True
    )
    return output.hidden_states[layer].mean(dim=1).detach().numpy()


@pytest.mark.parametrize(
    "settings",
    [
        {"task_type": "CAUSAL_LM", "use_dora": True},
        {"trained_as": "AutoModel", "task_type": "FEATURE_EXTRACTION"},
        {"model_type": "bert", "kind": "AutoModelForMaskedLM"},
        {
            "model_type": "bert",
            "kind": "AutoModel",
            "trained_as": "AutoModelForSequenceClassification",
            "task_type": "SEQ_CLS",
            "loading": {"num_labels": 3},
            "target_modules": ["dense"],
        },
    ],
)
def test_an_adapter_gives_pefts_own_vectors_from_its_folder_and_loaded(tmp_path, settings):
    model, tokenizer = adapted(tmp_path, **settings)
    expected = plain_vector(model, tokenizer, 1)
    assert not np.allclose(sa.encode(TEXTS[:1], tmp_path / "base", layer=1), expected, atol=1e-3)
    from_folder = sa.encode(TEXTS[:1], tmp_path / "adapter", layer=1, **EXACT)
    loaded = sa.encode(TEXTS[:1], model, tokenizer=tokenizer, layer=1)
    np.testing.assert_allclose([from_folder, loaded], [expected] * 2, atol=1e-4)


def test_an_adapters_scores_follow_its_settings_and_its_added_tokens(tmp_path):
    model, tokenizer = adapted(tmp_path, task_type="CAUSAL_LM")
    tokenizer.add_tokens(["man"])
    model.resize_token_embeddings(len(tokenizer))
    model.save_pretrained(tmp_path / "adapter", save_embedding_layers=True)
    tokenizer.save_pretrained(tmp_path / "adapter")
    ids = torch.tensor([[0, *tokenizer("The man", add_special_tokens=False).input_ids]])
    expected = model(input_ids=ids).logits[0, :-1].log_softmax(-1).gather(1, ids[0, 1:, None]).sum()
    (found,) = sa.log_probs(["The man"], tmp_path / "adapter")
    assert found == pytest.approx(expected.item(), abs=1e-4)

    path = tmp_path / "adapter/adapter_config.json"
    settings = json.loads(path.read_text())
    path.write_text(json.dumps(settings | {"lora_alpha": 64}))
    assert abs(sa.log_probs(["The man"], tmp_path / "adapter")[0] - found) > 1e-3
    path.write_text(json.dumps(settings | {"megatron_config": {"a": 1}, "megatron_core": "this"}))
    with pytest.raises(sa.InputError, match="never run here"):
        sa.log_probs(TEXTS, tmp_path / "adapter")


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.parametrize(
    "lora", [{"modules_to_save": ["embed_tokens", "lm_head"]}, {"trainable_token_indices": [201]}]
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_an_adapter_that_trained_new_tokens_is_read_whole(tmp_path, tied, lora):
    kind = "AutoModelForCausalLM"
    _, tokenizer = save_language_model("llama", tmp_path / "base", kind, tie_word_embeddings=tied)
    base = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "base")
    tokenizer.add_tokens([*(f"<{n}>" for n in range(201 - len(tokenizer))), "man"])
    base.resize_token_embeddings(202, mean_resizing=False)
    model = peft.get_peft_model(base, peft.LoraConfig(task_type="CAUSAL_LM", **lora))
    for weight in (weight for weight in model.parameters() if weight.requires_grad):
        weight.data += 0.05 * torch.randn_like(weight)
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "adapter")
    expected = sa.log_probs(["The man is"], model, tokenizer=tokenizer)
    assert sa.log_probs(["The man is"], tmp_path / "adapter") == pytest.approx(expected, abs=1e-4)


def test_an_adapted_classifier_takes_the_stress_tests(tmp_path):
    options = {"trained_as": "AutoModelForSequenceClassification", "task_type": "SEQ_CLS"}
    model, tokenizer = adapted(tmp_path, loading={"num_labels": 3, "pad_token_id": 1}, **options)
    run = {"data": ROOT / "tests/formats/stress-dataset-1", "config": "negation"}
    with pytest.raises(sa.InputError, match="LABEL_2"):
        sa.stress.run(tmp_path / "adapter", out=tmp_path / "a", **run)
    run["labels"] = "neutral,entailment,contradiction"
    saved = sa.stress.run(f"nli={tmp_path / 'adapter'}", out=tmp_path / "a", **run)
    loaded = sa.stress.run({"nli": model}, tokenizer=tokenizer, out=tmp_path / "b", **run)
    assert result_rows(saved) == result_rows(loaded)
    with pytest.raises(sa.InputError, match=r"do not fit .* as a GPT2LMHeadModel"):
        sa.log_probs(TEXTS, tmp_path / "adapter")


def test_an_adapter_that_would_be_passed_over_is_refused(tmp_path):
    _, tokenizer = adapted(tmp_path)
    base = transformers.AutoModelForCausalLM.from_pretrained(tmp_path / "base")
    prompted = peft.get_peft_model(
        base, peft.PromptTuningConfig(task_type="CAUSAL_LM", num_virtual_tokens=2)
    )
    prompted.save_pretrained(tmp_path / "prompted")
    for spec, options in ((prompted, {"tokenizer": tokenizer}), (tmp_path / "prompted", {})):
        with pytest.raises(sa.InputError, match="PROMPT_TUNING"):
            sa.encode(TEXTS, spec, **options)
    save_language_model("gpt2", tmp_path / "base", "AutoModelForCausalLM", n_layer=1)
    with pytest.raises(sa.InputError, match="do not fit"):
        sa.encode(TEXTS, tmp_path / "adapter")
    shutil.rmtree(tmp_path / "base")
    with pytest.raises(sa.InputError, match="the base model of"):
        sa.encode(TEXTS, tmp_path / "adapter")


def test_a_sentence_transformer_has_layers_when_loaded_and_takes_an_adapter(tiny_model, tmp_path):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(tiny_model())
    expected = sa.encode(TEXTS, tiny_model(), layer=1, **EXACT)
    np.testing.assert_allclose(sa.encode(TEXTS, model, layer=1), expected, atol=1e-5)
    model.add_adapter(peft.LoraConfig(target_modules=["value"], init_lora_weights=False))
    model.save_pretrained(str(tmp_path))
    for options in ({}, {"layer": 1}):
        saved = sa.encode(TEXTS[:1], tmp_path, **options, **EXACT)
        np.testing.assert_allclose(saved, sa.encode(TEXTS[:1], model, **options), atol=1e-5)
    assert not np.allclose(saved, expected[:1], atol=1e-3)


def test_a_model_in_training_keeps_its_gradients_forward_and_random_state(tmp_path, dataset):
    model, tokenizer = save_language_model(
        "gpt2", tmp_path, "AutoModelForCausalLM", n_positions=256
    )
    expected = sa.log_probs(TEXTS, tmp_path)
    model.train()(input_ids=torch.tensor([[5, 6]]), labels=torch.tensor([[5, 6]])).loss.backward()
    # What accelerate does for mixed precision.
    model._original_forward = model.forward
    model.forward = wrapped = torch.autocast("cpu", torch.bfloat16)(model.forward)

    def draw(*_):
        random.random(), np.random.rand(), torch.rand(1)

    model.transformer.register_forward_hook(draw)

    def state():
        tensors = [t.tolist() for weight in model.parameters() for t in (weight, weight.grad)]
        return tensors, random.getstate(), np.random.get_state()[2], torch.get_rng_state().tolist()

    before, parallel = state(), torch.nn.DataParallel(model)
    found = sa.log_probs(TEXTS, parallel, tokenizer=tokenizer)
    options = QUICK | {"layers": "all", "preference": True, "out": tmp_path / "out"}
    out = sa.probe(parallel, tokenizer=tokenizer, data=dataset, **options)
    assert state() == before and model.training and model.forward is wrapped
    assert {row["layer"] for row in result_rows(out, analysis="detection")} == {0, 1, 2, 3}
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_a_sweep_hashes_its_adapters_base_once(tmp_path, monkeypatch):
    adapted(tmp_path)
    for step in (1, 2):
        shutil.copytree(tmp_path / "adapter", tmp_path / f"run/checkpoint-{step}")
    hashed, plain = [], files.file_digest
    monkeypatch.setattr(files, "file_digest", lambda path: hashed.append(path) or plain(path))
    found, hashes = checkpoints.find_checkpoints(tmp_path / "run"), files.FileHashes()
    before = list(map(hashes.of, found))
    assert hashed.count(tmp_path / "base/model.safetensors") == 1
    (tmp_path / "base/config.json").write_text((tmp_path / "base/config.json").read_text() + " ")
    assert hashes.of(found[0]) != before[0]
