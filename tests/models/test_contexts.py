"""A context is read and not scored, and a function is a language model too."""

import numpy as np
import plain_scores
import pytest
import torch
import transformers
from architectures import save_language_model
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer
from tokenizers.models import BPE

import syntactic_anomalies as sa
from syntactic_anomalies.corpus.words import in_context, word_spans
from syntactic_anomalies.models.likelihood.scores import TokenScores, by_word

CAUSAL = "AutoModelForCausalLM"
TEXTS = ["Dogs run.", "Dogs runs.", "A", "The cats jumped."]
LONG = "The men walked and talked. " * 4


def after(model, tokenizer, context, text):
    given, own = (tokenizer(each, add_special_tokens=False).input_ids for each in (context, text))
    return sum(plain_scores.causal(model, [tokenizer.bos_token_id, *given, *own])[len(given) :])


@pytest.fixture(scope="module")
def gpt2(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpt2")
    return folder, *save_language_model("gpt2", folder, CAUSAL, n_positions=256)


@pytest.mark.parametrize(
    ("architecture", "settings"),
    [
        ("llama", {"max_position_embeddings": 256}),
        ("mistral", {"max_position_embeddings": 256, "sliding_window": 60}),
        pytest.param("bloom", {}, marks=pytest.mark.slow),
        pytest.param("mamba", {}, marks=pytest.mark.slow),
        pytest.param("opt", {"max_position_embeddings": 256}, marks=pytest.mark.slow),
    ],
)
def test_a_causal_model_gives_a_plain_loops_scores(architecture, settings, tmp_path):
    model, tokenizer = save_language_model(architecture, tmp_path, CAUSAL, **settings)
    texts, contexts = TEXTS * 4, [c for c in ("", "Look.", LONG, LONG + "So") for _ in TEXTS]
    expected = [after(model, tokenizer, *each) for each in zip(contexts, texts, strict=True)]
    found = sa.log_probs(texts, tmp_path, context=contexts)
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_a_score_under_longrope_does_not_depend_on_the_other_texts(tmp_path):
    rope = {"rope_type": "longrope", "rope_theta": 1e4, "original_max_position_embeddings": 100}
    rope |= {"short_factor": [1.0] * 8, "long_factor": [8.0] * 8}
    sizes = {"original_max_position_embeddings": 100, "max_position_embeddings": 256}
    model, tokenizer = save_language_model("phi3", tmp_path, CAUSAL, rope_parameters=rope, **sizes)
    context, texts = "ab " * 30 + "c", ["A", "Ab", "A" + " ab" * 20, "B" + " ab" * 20]
    lengths = [len(tokenizer(f"{context} {text}").input_ids) for text in texts]
    assert 50 < lengths[1] < 99 and lengths[2] > 101
    found = sa.log_probs(texts, tmp_path, context=context)
    np.testing.assert_allclose(
        found, [after(model, tokenizer, context, t) for t in texts], atol=2e-3
    )
    wholes = [f"{context} {text}" for text in texts]
    found = sa.log_probs(wholes, tmp_path)
    np.testing.assert_allclose(found, [after(model, tokenizer, "", t) for t in wholes], atol=2e-3)


def test_a_masked_model_never_masks_or_scores_the_context(tmp_path):
    model, tokenizer = save_language_model("bert", tmp_path)
    for method in ("pll", None):
        expected = [
            plain_scores.masked(model, tokenizer, f"Look. {text}", method is None, start=6)
            for text in TEXTS[:3]
        ]
        found = sa.log_probs(TEXTS[:3], tmp_path, context="Look.", method=method)
        np.testing.assert_allclose(found, expected, atol=2e-3)


@pytest.mark.parametrize("context", ["The men walked and talked.", LONG], ids=["short", "long"])
def test_a_shared_context_is_read_once(gpt2, context):
    _, model, tokenizer = gpt2
    read = []
    with model.get_input_embeddings().register_forward_hook(
        lambda _, given, __: read.append(given[0])
    ):
        sa.log_probs(TEXTS, model, tokenizer=tokenizer, context=context)
    own = torch.tensor(tokenizer(context, add_special_tokens=False).input_ids[:-1])
    rows = [row for ids in read for row in ids if len(row) > len(own)]
    assert sum(torch.equal(row[1 : len(own) + 1], own) for row in rows) == 1


def test_the_joining_space_stays_where_a_token_would_span_it(gpt2):
    pieces = ["<s>", "a", "b", " ", "a ", *"cdefgh"]
    backend = Tokenizer(BPE({piece: n for n, piece in enumerate(pieces)}, [("a", " ")]))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend, bos_token="<s>")
    (words,) = sa.log_probs(["b b"], gpt2[1], tokenizer=tokenizer, context="a", per_word=True)
    nats = plain_scores.causal(gpt2[1], [0, 1, 3, 2, 3, 2])[1:]
    assert [word for word, _ in words] == ["b", "b"]
    assert [own for _, own in words] == pytest.approx([sum(nats[:2]), sum(nats[2:])], abs=2e-3)


def test_without_a_start_token_the_context_predicts_the_first_token(gpt2):
    folder, model, tokenizer = gpt2
    ids = tokenizer("a b c", add_special_tokens=False).input_ids
    found = sa.log_probs(["b c", "b c"], folder, context=["a", None], start_token="none")
    expected = [sum(plain_scores.causal(model, own)) for own in (ids, ids[1:])]
    np.testing.assert_allclose(found, expected, atol=2e-3)


def test_a_context_counts_towards_the_limit_and_must_fit_the_sentences(gpt2):
    with pytest.raises(sa.InputError, match=r"256 tokens .* with their contexts"):
        sa.log_probs(["a b"], gpt2[0], context="a " * 255)
    with pytest.raises(sa.InputError, match="2 texts for 4 sentences"):
        sa.log_probs(TEXTS, gpt2[0], context=["a", "b"])


def test_a_space_joins_a_context_where_the_script_has_spaces():
    assert in_context("It rained.", "We left.") == in_context("It rained. ", "We left.")
    assert in_context("It rained.\n", "We left.") == "It rained.\nWe left."
    assert in_context("下雨了。", "我们走了。") == "下雨了。我们走了。"


@pytest.mark.slow
def test_real_models_give_a_plain_loops_scores():
    story = "The keys were lost, and nobody in the village had seen them for a week. " * 5
    cases = [(c, t) for c in ("A robin", "She left. ", story) for t in ("can fly.", "Şu 猫 flies.")]
    contexts, texts = map(list, zip(*cases, strict=True))
    for name in ("distilbert/distilgpt2", "EleutherAI/pythia-70m"):
        model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        expected = [after(model, tokenizer, c.strip(), f" {text}") for c, text in cases]
        words = sa.log_probs(texts, name, context=contexts, per_word=True)
        assert [" ".join(word for word, _ in own) for own in words] == texts
        np.testing.assert_allclose([sum(n for _, n in own) for own in words], expected, atol=0.02)
        # Together, the two line breaks would be two tokens, and alone they are one.
        found = sa.log_probs(["Dogs bark."], name, context="Notes\n\n")
        assert found == pytest.approx(
            [after(model, tokenizer, "Notes\n\n", "Dogs bark.")], abs=0.02
        )
    name = "FacebookAI/roberta-base"
    model = transformers.AutoModelForMaskedLM.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    text = "can unbelievably fly."
    expected = plain_scores.masked(model, tokenizer, f"A robin {text}", True, start=8)
    assert sa.log_probs([text], name, context="A robin") == pytest.approx([expected], abs=0.02)


def test_a_function_is_a_language_model():
    def by_length(sentences, context=None):
        return [-len(s) - 0.5 * len(c) for s, c in zip(sentences, context or [""] * 2, strict=True)]

    assert sa.log_probs(["ab", "abc", "ab"], by_length).tolist() == [-2, -3, -2]
    assert sa.log_probs(["ab", "ab"], by_length, context=["x", None]).tolist() == [-2.5, -2]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ([3.2, 4.0], "Negate a surprisal"),
        ([1e-9, 1e-12], "take the log of a probability"),
        ([-1.0, -np.inf], "gave -inf for 'b'"),
        ([-1.0], "one log-probability for each sentence"),
        ([[-1.0, -2.0], [-1.0]], "one log-probability for each sentence"),
        (None, "one log-probability for each sentence"),
    ],
)
def test_what_is_no_log_probability_is_refused(answer, cause):
    with pytest.raises(sa.InputError, match=cause):
        sa.log_probs(["a", "b"], lambda sentences: answer)


def test_a_function_that_would_not_read_the_context_is_refused():
    with pytest.raises(sa.InputError, match="Give it a parameter `context`"):
        sa.log_probs(["a"], lambda sentences, **ignored: [-1.0], context="b")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text("ab é\u00a0\n🙂猫ก\u0e34.", max_size=9).filter(str.strip), min_size=1))
def test_word_scores_of_many_texts_are_those_of_each(texts):
    scores = [
        TokenScores(text, [(n, n + 1) for n in range(len(text))], -np.ones(len(text)))
        for text in texts
    ]
    words, nats = (column.to_pylist() for column in by_word(scores))
    assert words == [[text[a:b] for a, b in word_spans(text)] for text in texts]
    assert [-sum(own) for own in nats] == list(map(len, texts))
