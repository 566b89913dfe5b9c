"""A model reads the tokens of its own tokenizer.json, in words and after the right start token."""

import json

import numpy as np
import plain_scores
import pytest
import torch
import transformers
from support import SENTENCES, manifest
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

import syntactic_anomalies as sa
from syntactic_anomalies.corpus.words import word_spans

SPECIAL = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", "<|endoftext|>", "<|im_start|>", "<|im_end|>"]
ROLES = dict(
    zip(["bos_token", "pad_token", "eos_token", "unk_token", "mask_token"], SPECIAL, strict=False)
)
LATIN, UNSPACED = "Old Ferrymen mend their nets", "孩子们在河边钓鱼"
SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
EXACT = {"dtype": "float32", "cache": False}


def byte_level(prefix=False):
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(vocab_size=330, initial_alphabet=alphabet)
    return models.BPE(), pre_tokenizers.ByteLevel(add_prefix_space=prefix), trainer


def unigram(split):
    trainer = trainers.UnigramTrainer(vocab_size=120, unk_token="<unk>", max_piece_length=3)
    return models.Unigram(), pre_tokenizers.Metaspace(split=split), trainer


FAMILIES = {
    "byte-level": byte_level,
    "lower-casing": lambda: byte_level(prefix=True),
    "WordPiece": lambda: (
        models.WordPiece(unk_token="<unk>"),
        pre_tokenizers.Whitespace(),
        trainers.WordPieceTrainer(vocab_size=180),
    ),
    "Unigram": lambda: unigram(split=True),
    "unsplit": lambda: unigram(split=False),
}


def trained(family, prepended="<s>"):
    model, pre_tokenizer, trainer = FAMILIES[family]()
    own = Tokenizer(model)
    own.pre_tokenizer = pre_tokenizer
    if family == "lower-casing":
        own.normalizer = normalizers.Lowercase()
    trainer.special_tokens, trainer.show_progress = SPECIAL, False
    own.train_from_iterator([*SENTENCES[:20], LATIN, UNSPACED], trainer)
    if prepended:
        own.post_processor = processors.TemplateProcessing(
            f"{prepended} $A </s>",
            special_tokens=[(t, SPECIAL.index(t)) for t in {prepended, "</s>"}],
        )
    return own


def save(folder, own, architecture, roles=ROLES, template=None, **settings):
    """With no `roles`, the tokenizer has no config."""
    torch.manual_seed(0)
    sizes = SMALL | {"vocab_size": own.get_vocab_size(), "initializer_range": 0.3}
    config = transformers.AutoConfig.for_model(architecture, **sizes, **settings)
    auto = "AutoModelForCausalLM" if architecture == "gpt2" else "AutoModelForMaskedLM"
    model = getattr(transformers, auto).from_config(config).eval()
    model.save_pretrained(folder)
    if roles:
        wrapped = transformers.PreTrainedTokenizerFast(tokenizer_object=own, **roles)
        wrapped.chat_template = template
        wrapped.save_pretrained(folder)
    own.save(str(folder / "tokenizer.json"))
    return model


@torch.no_grad()
def by_words(model, own, text):
    """Each token is masked along with the later ones that start in its word."""
    encoded, total = own.encode(text), 0
    ends = [end for _, end in word_spans(text)]
    words = [sum(end <= start for end in ends) for start, _ in encoded.offsets]
    for place in range(1, len(words) - 1):
        ids = torch.tensor([encoded.ids])
        ids[0, [n for n in range(place, len(words) - 1) if words[n] == words[place]]] = 4
        total += model(ids).logits[0, place].log_softmax(-1)[encoded.ids[place]].item()
    return total


@pytest.mark.parametrize("roles", [ROLES, None], ids=["with a config", "without"])
@pytest.mark.parametrize("architecture", ["roberta", "bert", "gpt2"])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_model_reads_what_its_tokenizer_file_gives(tmp_path, family, architecture, roles):
    own, texts = trained(family), [LATIN, UNSPACED]
    model = save(tmp_path, own, architecture, roles, intermediate_size=16)
    rows = [own.encode(text).ids for text in texts]
    with torch.no_grad():
        means = [model.base_model(torch.tensor([ids]))[0][0].mean(0) for ids in rows]
    np.testing.assert_allclose(sa.encode(texts, tmp_path, **EXACT), np.array(means), atol=1e-4)
    if architecture == "gpt2":
        expected = [sum(plain_scores.causal(model, ids[:-1])) for ids in rows]
    else:
        expected = [by_words(model, own, text) for text in texts]
    np.testing.assert_allclose(sa.log_probs(texts, tmp_path, **EXACT), expected, atol=2e-3)


@pytest.fixture
def without_capitals(tmp_path):
    """A vocabulary that lacks capitals and most other characters, and has no unknown token."""
    own = Tokenizer(models.BPE())
    own.normalizer, own.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.ByteLevel()
    trainer = trainers.BpeTrainer(special_tokens=SPECIAL, show_progress=False)
    own.train_from_iterator(SENTENCES[:300], trainer)
    own.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    return tmp_path / "model", save(tmp_path / "model", own, "roberta", None, intermediate_size=16)


def test_a_callers_tokenizer_that_drops_capitals_is_mended_and_left_alone(without_capitals):
    folder, model = without_capitals
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    before = tokenizer(LATIN).input_ids
    found = sa.log_probs([LATIN, LATIN.lower()], model, tokenizer=tokenizer)
    assert found[0] == found[1] == pytest.approx(sa.log_probs([LATIN], folder)[0], abs=1e-3)
    assert tokenizer(LATIN).input_ids == before


def test_a_sentence_transformer_is_mended_by_name_and_refused_if_loaded(without_capitals):
    from sentence_transformers import SentenceTransformer

    folder = without_capitals[0]
    with pytest.raises(sa.InputError, match="drops text that its tokenizer"):
        sa.encode([LATIN], loaded := SentenceTransformer(str(folder)))
    rules = (folder / "tokenizer.json").read_bytes()
    loaded.save(str(folder))
    (folder / "tokenizer.json").write_bytes(rules)
    np.testing.assert_allclose(*sa.encode([LATIN, LATIN.lower()], folder, **EXACT), atol=1e-5)


@pytest.mark.parametrize("function", [sa.encode, sa.log_probs])
def test_text_that_is_dropped_is_reported(without_capitals, function):
    with pytest.warns(UserWarning, match="drops characters such as '@ж'.* 1 of 2 sentences"):
        function([LATIN, "Old nets @ ж"], without_capitals[0])


def test_probes_from_a_misread_tokenizer_open_and_are_not_applied(
    without_capitals, dataset, no_report
):
    options = {"config": "verb_ob", "probe": "logreg", "analysis": "detection"}
    out = sa.probe(
        without_capitals[0], data=dataset, out=without_capitals[0].parent / "r", **options
    )
    assert sa.score(out, [LATIN])
    earlier = manifest(out)
    del earlier["encoders"][str(without_capitals[0])]["tokenizer_from_file"]
    (out / "run.json").write_text(json.dumps(earlier))
    assert len(sa.load_results(out))
    with pytest.raises(sa.InputError, match="misread its tokenizer"):
        sa.score(out, [LATIN])


CHAT = {"bos_token": "<|im_start|>", "eos_token": "<|im_end|>"}
TURNS = "{% for m in messages %}{{ m.content }}<mask>{% endfor %}"


@pytest.mark.parametrize(
    ("prepended", "roles", "settings", "start"),
    [
        ("</s>", ROLES, {}, "</s>"),
        (None, ROLES, {}, "<s>"),
        (None, {"eos_token": "<|im_end|>"}, {"bos_token_id": 5}, "<|endoftext|>"),
        (None, CHAT, {"bos_token_id": 6, "eos_token_id": 7}, "<|endoftext|>"),
        ("<|im_start|>", CHAT, {"bos_token_id": 40}, "<|endoftext|>"),
        (None, {"eos_token": "<mask>"}, {"bos_token_id": 0, "template": TURNS}, "<s>"),
    ],
)
def test_the_start_token_is_the_one_that_begins_texts(tmp_path, prepended, roles, settings, start):
    own = trained("byte-level", prepended)
    model = save(tmp_path, own, "gpt2", roles, **settings)
    ids = [SPECIAL.index(start), *own.encode(LATIN, add_special_tokens=False).ids]
    expected = sum(plain_scores.causal(model, ids))
    assert sa.log_probs([LATIN], tmp_path)[0] == pytest.approx(expected, abs=2e-3)


def test_the_start_token_can_be_named_and_is_recorded(tmp_path, dataset, cli, no_report):
    own = trained("byte-level")
    model = save(tmp_path, own, "gpt2")
    ids = own.encode(LATIN, add_special_tokens=False).ids
    for token, start in (("none", []), ("<|im_end|>", [7]), ("\n", [own.token_to_id("Ċ")])):
        expected = sum(plain_scores.causal(model, [*start, *ids]))
        found = sa.log_probs([LATIN], tmp_path, start_token=token)
        assert found[0] == pytest.approx(expected, abs=2e-3)
    assert sa.log_probs(["a"], tmp_path, start_token="none", per_word=True) == [[("a", 0)]]
    with pytest.raises(sa.InputError, match="no token of"):
        sa.log_probs([LATIN], tmp_path, start_token="<bos>")
    options = ["--data", dataset, "--config", "verb_ob", "--split", "test", "--out", tmp_path / "r"]
    for flags, recorded in (([], "<s>"), (["--start-token", "none"], "none")):
        assert cli("prefer", "--model", f"lm={tmp_path}", *options, *flags)[0] == 0
        assert manifest(tmp_path / "r")["encoders"]["lm"]["start_token"] == recorded


def test_a_model_with_only_chat_markers_is_refused(tmp_path):
    words = models.WordLevel({w: n for n, w in enumerate([*CHAT.values(), *"abcdefgh"])}, "a")
    save(tmp_path, Tokenizer(words), "gpt2", CHAT, bos_token_id=5)
    with pytest.raises(sa.InputError, match="--start-token none"):
        sa.log_probs(["a"], tmp_path)


@pytest.mark.slow
def test_real_models_on_unspaced_text_and_after_a_chat_tuning():
    name = "FacebookAI/roberta-base"
    model = transformers.AutoModelForMaskedLM.from_pretrained(name)
    encoded = transformers.AutoTokenizer.from_pretrained(name)(
        UNSPACED, return_offsets_mapping=True
    )
    starts, total = [start for start, _ in encoded.offset_mapping], 0
    for place in range(1, len(starts) - 1):
        ids = torch.tensor([encoded.input_ids])
        ids[0, [n for n in range(place, len(starts) - 1) if starts[n] == starts[place]]] = 50264
        total += model(ids).logits[0, place].log_softmax(-1)[encoded.input_ids[place]].item()
    assert sa.log_probs([UNSPACED], name)[0] == pytest.approx(total, abs=0.01)
    chat = "HuggingFaceTB/SmolLM2-135M-Instruct"
    assert sa.log_probs([LATIN], chat) == sa.log_probs([LATIN], chat, start_token="<|endoftext|>")


@pytest.mark.parametrize("change", ["accents", "vocabulary"])
def test_a_callers_own_rules_and_vocabulary_stay(tmp_path, change):
    model = save(tmp_path, trained("byte-level"), "roberta", intermediate_size=16)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path)
    backend = tokenizer.backend_tokenizer
    if change == "accents":
        backend.normalizer = normalizers.BertNormalizer(lowercase=True)
    else:  # It still names the folder of the tokenizer that it was trained from.
        backend.train_from_iterator([LATIN], trainers.BpeTrainer(special_tokens=SPECIAL))
    with torch.no_grad():
        expected = model.base_model(torch.tensor([tokenizer(LATIN).input_ids]))[0].mean(1)
    np.testing.assert_allclose(sa.encode([LATIN], model, tokenizer=tokenizer), expected, atol=1e-4)
