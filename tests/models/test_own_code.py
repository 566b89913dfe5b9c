"""Models that come with their own code: trust, hashes, and a plain loop's numbers."""

import shutil

import numpy as np
import pytest
import torch
from architectures import save_language_model
from own_model import layers
from own_models import CLASSES, edit_json, plain_layers, plain_log_probs, save_own_model
from pretend_gpu import pretend_gpus
from safetensors.torch import save_file

import syntactic_anomalies as sa
from syntactic_anomalies.models.loading.loader import load_transformer
from syntactic_anomalies.models.naming.files import FileHashes
from syntactic_anomalies.models.naming.reference import ModelRef

TEXTS = ["a man is here .", "a man is big .", "the house is not a man ."]
TRUSTED = {"trust_remote_code": True, "dtype": "float32"}
pytestmark = pytest.mark.usefixtures("quick_collections")


def close(found, expected):
    np.testing.assert_allclose(found, expected, atol=2e-4)


@pytest.mark.parametrize(
    "kind", ["EntryForCausalLM", pytest.param("EntryForMaskedLM", marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("returns", ["logits", "tensor", "tuple", "dict", "changes"])
def test_any_form_of_output_gives_a_plain_loops_numbers(tmp_path, kind, returns):
    model, tokenizer = save_own_model(tmp_path, kind, returns=returns)
    method = "sum" if model.is_causal else "pll"
    for spec, options in ((tmp_path, TRUSTED), (model, {"tokenizer": tokenizer})):
        found = sa.log_probs(TEXTS, spec, method=method, **options)
        close(found, plain_log_probs(model, tokenizer, TEXTS))
        expected = plain_layers(model, tokenizer, TEXTS)
        close(sa.encode(TEXTS, spec, layer="all", **options), expected)
        close(sa.encode(TEXTS, spec, **options), expected[-1])
    assert not any(m._forward_hooks or m._forward_pre_hooks for m in model.modules())


@pytest.mark.parametrize("kind", ["Entry", "EntryEncoder"])
def test_a_class_that_names_no_head_is_known_by_what_it_sees(tmp_path, kind):
    model, tokenizer = save_own_model(tmp_path, kind, {"AutoModel": kind})
    close(sa.log_probs(TEXTS, tmp_path, **TRUSTED), plain_log_probs(model, tokenizer, TEXTS))


def test_a_model_without_all_logits_gives_only_vectors(tmp_path):
    for returns, fault in (("last_state", "returns no logits"), ("last_logits", "of the shape")):
        model, tokenizer = save_own_model(tmp_path / returns, returns=returns)
        found = sa.encode(TEXTS, tmp_path / returns, layer="all", **TRUSTED)
        close(found, plain_layers(model, tokenizer, TEXTS))
        with pytest.raises(sa.InputError, match=fault):
            sa.log_probs(TEXTS, tmp_path / returns, **TRUSTED)


def test_a_plain_module_is_a_model(tmp_path):
    model, tokenizer = save_own_model(tmp_path, returns="tensor")

    class Plain(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.inner = model

        def forward(self, input_ids):
            return self.inner(input_ids)

    found = sa.log_probs(TEXTS, Plain(), tokenizer=tokenizer)
    close(found, plain_log_probs(model, tokenizer, TEXTS))
    close(sa.encode(TEXTS, Plain(), tokenizer=tokenizer), plain_layers(model, tokenizer, TEXTS)[-1])


def test_layers_are_not_read_from_half_blocks(tmp_path):
    """GPT-BERT keeps its attention and its feed-forward parts in two lists."""
    _, tokenizer = save_own_model(tmp_path)

    class Body(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.table = torch.nn.Embedding(len(tokenizer), 8)
            self.firsts = torch.nn.ModuleList(torch.nn.Linear(8, 8) for _ in range(2))
            self.seconds = torch.nn.ModuleList(torch.nn.Linear(8, 8) for _ in range(2))

        def layers(self, ids):
            states = [self.table(ids)]
            for first, second in zip(self.firsts, self.seconds, strict=True):
                states.append(second(first(states[-1]).cumsum(dim=1)))
            return states

        def forward(self, input_ids):
            return {"hidden_states": self.layers(input_ids)}

    class Whole(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.body, self.head = Body(), torch.nn.Linear(8, len(tokenizer))

        def forward(self, input_ids):
            return self.head(self.body.layers(input_ids)[-1])

    model = Whole().requires_grad_(False)
    found = sa.encode(TEXTS, model, tokenizer=tokenizer, layer="all")
    close(found, plain_layers(model.body, tokenizer, TEXTS))
    del Body.forward
    with pytest.raises(sa.InputError, match="no single list of blocks"):
        sa.encode(TEXTS, model, tokenizer=tokenizer)


def test_of_two_heads_none_is_guessed(tmp_path):
    causal, tokenizer = save_own_model(tmp_path, auto_map=CLASSES)
    close(sa.log_probs(TEXTS, tmp_path, **TRUSTED), plain_log_probs(causal, tokenizer, TEXTS))
    edit_json(tmp_path / "config.json", architectures=["Misspelt"])
    with pytest.raises(sa.InputError, match=r"causal or a masked.*--method sum"):
        sa.log_probs(TEXTS, tmp_path, **TRUSTED)
    found = sa.log_probs(TEXTS, tmp_path, method="sum", **TRUSTED)
    close(found, plain_log_probs(causal, tokenizer, TEXTS))
    masked, _ = save_own_model(tmp_path / "masked", "EntryForMaskedLM")
    found = sa.log_probs(TEXTS, tmp_path, method="pll", **TRUSTED)
    close(found, plain_log_probs(masked, tokenizer, TEXTS))
    with pytest.raises(sa.InputError, match="whose vectors may differ"):
        sa.encode(TEXTS, tmp_path, **TRUSTED)


def test_a_masked_head_that_predicts_the_next_token_is_refused(tmp_path):
    model, tokenizer = save_own_model(tmp_path, "EntryForMaskedLM", returns="tensor")

    def foreseeing(_, inputs, named, logits):
        following = named["input_ids"].roll(-1, dims=1)
        return torch.nn.functional.one_hot(following, logits.shape[2]) * 5.0

    model.register_forward_hook(foreseeing, with_kwargs=True)
    with pytest.raises(sa.InputError, match="from the position before"):
        sa.log_probs(TEXTS, model, tokenizer=tokenizer)


def test_without_trust_no_code_runs_and_nobody_is_asked(tmp_path, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda *_: pytest.fail("A prompt appeared."))
    save_own_model(tmp_path / "own")
    for file in (tmp_path / "own").glob("*.py"):
        file.write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\n")
    save_language_model("gpt2", tmp_path / "gpt2", "AutoModelForCausalLM")
    shutil.copytree(tmp_path / "gpt2", tmp_path / "tokenizer")
    edit_json(tmp_path / "gpt2/config.json", auto_map={"AutoModelForCausalLM": "own.Model"})
    auto_map = {"AutoTokenizer": [None, "own.Tokenizer"]}
    edit_json(tmp_path / "tokenizer/tokenizer_config.json", auto_map=auto_map)
    for name in ("own", "gpt2", "tokenizer"):
        for function in (sa.encode, sa.log_probs):
            with pytest.raises(sa.InputError, match="--trust-remote-code"):
                function(TEXTS, tmp_path / name)
    with pytest.raises(sa.InputError, match="True or False"):
        sa.encode(TEXTS, tmp_path / "own", trust_remote_code="false")
    assert not (tmp_path / "ran").exists()


EXTENDED = """
from transformers import GPT2LMHeadModel, PreTrainedTokenizerFast

class Model(GPT2LMHeadModel):
    def forward(self, input_ids, **others):
        return super().forward(inputs_embeds=2 * self.transformer.wte(input_ids), **others)

class Tokenizer(PreTrainedTokenizerFast):
    def __call__(self, text, *pair, **options):
        text = text.upper() if isinstance(text, str) else [each.upper() for each in text]
        return super().__call__(text, *pair, **options)
"""


def test_own_code_takes_the_place_of_a_built_in_class(tmp_path):
    model, tokenizer = save_language_model("gpt2", tmp_path, "AutoModelForCausalLM")
    (tmp_path / "own.py").write_text(EXTENDED)
    edit_json(tmp_path / "config.json", auto_map={"AutoModelForCausalLM": "own.Model"})
    edit_json(
        tmp_path / "tokenizer_config.json", auto_map={"AutoTokenizer": [None, "own.Tokenizer"]}
    )
    ids = tokenizer(TEXTS[0].upper(), return_tensors="pt").input_ids
    with torch.no_grad():
        output = model(inputs_embeds=2 * model.transformer.wte(ids), output_hidden_states=True)
    nats = output.logits[0, :-2].log_softmax(dim=1).gather(1, ids[0, 1:-1, None]).sum()
    close(sa.log_probs(TEXTS[:1], tmp_path, **TRUSTED), [nats])
    found = sa.encode(TEXTS[:1], tmp_path, layer="all", **TRUSTED)
    close(found[:, 0], torch.cat(output.hidden_states).mean(dim=1))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model_type", "auto", "parent"),
    [
        ("bert", "AutoModelForMaskedLM", "BertForMaskedLM"),
        ("gpt_neox", "AutoModelForCausalLM", "GPTNeoXForCausalLM"),
        ("mixtral", "AutoModelForCausalLM", "MixtralForCausalLM"),
    ],
)
def test_a_bare_subclass_gives_its_parents_numbers(tmp_path, model_type, auto, parent):
    save_language_model(model_type, tmp_path, auto)
    expected = sa.log_probs(TEXTS, tmp_path), sa.encode(TEXTS, tmp_path, layer="all", **TRUSTED)
    code = f"import transformers\n\nclass Model(transformers.{parent}): pass"
    (tmp_path / "own.py").write_text(code)
    edit_json(tmp_path / "config.json", auto_map={auto: "own.Model"})
    close(sa.log_probs(TEXTS, tmp_path, **TRUSTED), expected[0])
    close(sa.encode(TEXTS, tmp_path, layer="all", **TRUSTED), expected[1])


def test_edited_code_is_never_served_from_a_cache(tmp_path, monkeypatch):
    model, tokenizer = save_own_model(tmp_path)
    ref = ModelRef.of(tmp_path)
    before, files = sa.log_probs(TEXTS, tmp_path, **TRUSTED), FileHashes().of(ref)
    (tmp_path / "train.py").write_text("print('It is no part of the model.')")
    assert FileHashes().of(ref) == FileHashes().of(ref.trusting(True)) == files
    imported = tmp_path / "layers.py"
    imported.write_text(imported.read_text().replace("SHARPNESS = 1.0", "SHARPNESS = 9.0"))
    monkeypatch.setattr(layers, "SHARPNESS", 9.0)
    after = sa.log_probs(TEXTS, tmp_path, **TRUSTED)
    close(after, plain_log_probs(model, tokenizer, TEXTS))
    assert abs(after - before).max() > 0.01 and FileHashes().of(ref) != files


@pytest.mark.parametrize("place", ["model", "elsewhere"])
def test_an_edit_of_a_plainly_imported_file_is_what_runs(place, tmp_path, monkeypatch):
    model, tokenizer = save_own_model(folder := tmp_path / "model")
    (helper := tmp_path / place / "entry_layers.py").parent.mkdir(exist_ok=True)
    (folder / "layers.py").rename(helper)
    edit_code(folder, "from .layers", "from entry_layers")
    monkeypatch.syspath_prepend(tmp_path / "elsewhere")
    close(sa.log_probs(TEXTS, folder, **TRUSTED), plain_log_probs(model, tokenizer, TEXTS))
    helper.write_text(helper.read_text().replace("SHARPNESS = 1.0", "SHARPNESS = 9.0"))
    monkeypatch.setattr(layers, "SHARPNESS", 9.0)
    close(sa.log_probs(TEXTS, folder, **TRUSTED), plain_log_probs(model, tokenizer, TEXTS))


def edit_code(folder, old, new):
    file = folder / "modeling_entry.py"
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("(logits=logits),", "(logits=logits.softmax(-1)),", "gives probabilities"),
        ("self.norm(states[-1])", "nn.functional.dropout(states[-1])", "other numbers each time"),
        ("from .layers", "from .lib.layers", "only files that lie beside"),
        ("+ self.offset]", "+ self.offset.expand(20, 1, -1)[range(len(ids.T))]]", "its limit"),
    ],
)
def test_code_that_would_give_wrong_scores_is_refused_with_its_cause(old, new, cause, tmp_path):
    save_own_model(tmp_path, returns="logits")
    edit_code(tmp_path, old, new)
    with pytest.raises(sa.InputError, match=cause):
        sa.log_probs(["the " * 25], tmp_path, **TRUSTED)


def test_a_tied_weight_may_be_stored_once_and_no_other_may_lack(tmp_path):
    model, tokenizer = save_own_model(tmp_path)
    (tmp_path / "pytorch_model.bin").unlink()
    weights = {name: w for name, w in model.state_dict().items() if name != "table.weight"}
    save_file(weights, tmp_path / "model.safetensors")
    close(sa.log_probs(TEXTS, tmp_path, **TRUSTED), plain_log_probs(model, tokenizer, TEXTS))
    del weights["offset"]
    save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(sa.InputError, match=r"lacks 1 of the weights.*offset"):
        sa.log_probs(TEXTS, tmp_path, **TRUSTED)


def test_its_own_name_for_the_token_limit_is_found(tmp_path):
    save_own_model(tmp_path, max_seq_len=16)
    with pytest.raises(sa.InputError, match="longer than the 16 tokens"):
        sa.log_probs(["a man " * 9], tmp_path, **TRUSTED)


def test_it_runs_on_a_gpu_and_with_a_narrow_body(tmp_path):
    model, tokenizer = save_own_model(tmp_path)
    expected = plain_log_probs(model, tokenizer, TEXTS)
    with pretend_gpus() as gpus:
        close(sa.log_probs(TEXTS, tmp_path, **TRUSTED), expected)
    assert gpus.operations[0]
    ref = ModelRef.of(tmp_path, trusted=True)
    narrow = load_transformer(ref, "causal_lm", torch.device("cpu"), "bfloat16")
    assert narrow.details["head_dtype"] == "float32"
    assert torch.equal(narrow.network.out.weight, model.out.weight)
    assert narrow.network.table.weight.dtype == torch.bfloat16


@pytest.mark.slow
def test_an_adapters_base_needs_trust_too(tmp_path):
    import peft

    model, tokenizer = save_own_model(tmp_path / "base")
    config = peft.LoraConfig(target_modules=["mix"], init_lora_weights=False)
    peft.get_peft_model(model, config).save_pretrained(tmp_path / "adapter")
    base = str(tmp_path / "base")
    edit_json(tmp_path / "adapter/adapter_config.json", base_model_name_or_path=base)
    with pytest.raises(sa.InputError, match=r"--trust-remote-code(.|\n)*the base model of"):
        sa.log_probs(TEXTS, tmp_path / "adapter")
    model.eval().requires_grad_(False)
    found = sa.log_probs(TEXTS, tmp_path / "adapter", **TRUSTED)
    close(found, plain_log_probs(model, tokenizer, TEXTS))
    close(
        sa.encode(TEXTS, tmp_path / "adapter", **TRUSTED), plain_layers(model, tokenizer, TEXTS)[-1]
    )


SCALED = """
import torch
from transformers import BertModel

class Model(BertModel):
    def __init__(self, config):
        super().__init__(config)
        self.register_buffer("scale", torch.full((config.hidden_size,), 3.0), persistent=False)

    def forward(self, input_ids, **others):
        output = super().forward(input_ids, **others)
        output.last_hidden_state = output.last_hidden_state * self.scale
        return output
"""


@pytest.mark.slow
def test_a_sentence_transformer_keeps_its_buffers(tiny_model, tmp_path):
    from sentence_transformers import SentenceTransformer

    plain = SentenceTransformer(tiny_model())
    plain.save(str(tmp_path), create_model_card=False)
    (tmp_path / "own.py").write_text(SCALED)
    edit_json(tmp_path / "config.json", auto_map={"AutoModel": "own.Model"})
    with pytest.raises(sa.InputError, match="--trust-remote-code"):
        sa.encode(TEXTS, tmp_path)
    close(sa.encode(TEXTS, tmp_path, **TRUSTED), 3 * plain.encode(TEXTS, batch_size=1))
    close(
        sa.encode(TEXTS, tmp_path, pooling="mean", **TRUSTED), 3 * plain.encode(TEXTS, batch_size=1)
    )
