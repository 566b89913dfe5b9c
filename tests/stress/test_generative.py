"""Generative models under test, and functions whose answers are free text."""

import numpy as np
import pandas as pd
import plain_scores
import pytest
import torch
import transformers
from architectures import save_language_model
from scipy.special import logsumexp
from stress_support import GOLD
from support import manifest, result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.models.likelihood.labels import AnswerLogProbs
from syntactic_anomalies.models.loading.loader import load_transformer
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.scoring.nli import LABELS
from syntactic_anomalies.stress.evaluate.prompts import DEFAULT_PROMPT, answers_to

PAIR, ANSWERS = ("A {dog} runs.", "It moves."), ["yes", "maybe", "no"]
ASKED = DEFAULT_PROMPT.replace("{premise}", PAIR[0]).replace("{hypothesis}", PAIR[1])
TEMPLATE = "<s>User: {{ messages[0].content }}</s>{{ 'Bot:' if add_generation_prompt }}"


def scorer(folder, head="causal_lm", prompt=DEFAULT_PROMPT):
    model = load_transformer(ModelRef.of(folder), head, torch.device("cpu"), "float32")
    return AnswerLogProbs(model, prompt, ANSWERS)


def save_causal(folder, template=None, limit=400):
    model, tokenizer = save_language_model(
        "gpt2", folder, "AutoModelForCausalLM", n_positions=limit
    )
    tokenizer.chat_template = template
    tokenizer.save_pretrained(folder)
    return model, tokenizer


@pytest.fixture
def run(stress_data, tmp_path, monkeypatch):
    monkeypatch.setattr("syntactic_anomalies.runs.loop.write_report", lambda *_: None)
    options = {"data": stress_data, "config": "original", "out": tmp_path / "results"}
    return lambda model, **more: sa.stress.run(model, **options | more)


@pytest.mark.parametrize("template", [None, TEMPLATE])
def test_a_causal_models_answers_have_a_plain_loops_likelihoods(template, tmp_path):
    model, tokenizer = save_causal(tmp_path, template)
    context = f"<s>User: {ASKED}</s>Bot:" if template else f"<s>{ASKED}"
    given = len(tokenizer(context, add_special_tokens=False).input_ids)

    def nats(answer):
        ids = tokenizer(f"{context} {answer}", add_special_tokens=False).input_ids
        return sum(plain_scores.causal(model, ids)[given - 1 :])

    expected = [logsumexp([nats(answer), nats(answer.title())]) for answer in ANSWERS]
    np.testing.assert_allclose(scorer(tmp_path).extract([PAIR])[0][0], expected, atol=2e-3)


def template_with(reply, opening, top=""):
    """`reply` stands before a finished reply, and `opening` where one is to be generated."""
    turns = "{{ 'User: ' if m.role == 'user' else " + repr(reply) + " }}{{ m.content }}</s>"
    end = "{{ " + repr(opening) + " if add_generation_prompt }}"
    return "<s>" + top + "{% for m in messages %}" + turns + "{% endfor %}" + end


@pytest.mark.parametrize(
    ("template", "top", "reply"),
    [
        (template_with("[Bot]", "[Bot][think]\n"), "", "[Bot]"),
        (template_with("[Bot][channel]final[text]", "[Bot]"), "", "[Bot][channel]final[text]"),
        (template_with("[Bot]\n", "[Bot]"), "", "[Bot]\n"),
        (template_with("[/INST] ", "[/INST]"), "", "[/INST] "),
        (template_with(":", ":", "{{ strftime_now('%d %b %Y') }}"), "26 Jul 2024", ":"),
    ],
)
def test_an_answer_is_read_where_a_reply_stands(template, top, reply, tmp_path):
    model, tokenizer = save_causal(tmp_path, template)
    context = f"<s>{top}User: {ASKED}</s>{reply}"
    given = len(tokenizer(context.rstrip(" "), add_special_tokens=False).input_ids)

    def nats(answer):
        ids = tokenizer(context + answer, add_special_tokens=False).input_ids
        return sum(plain_scores.causal(model, ids)[given - 1 :])

    expected = [logsumexp([nats(answer), nats(answer.title())]) for answer in ANSWERS]
    np.testing.assert_allclose(scorer(tmp_path).extract([PAIR])[0][0], expected, atol=2e-3)


def test_a_template_can_be_turned_off_and_the_answers_probability_is_told(run, tmp_path):
    save_causal(tmp_path / "chat", TEMPLATE)
    save_causal(tmp_path / "plain")
    runs = [
        manifest(run({"m": tmp_path / name}, max_rows=3, chat_template=is_on))
        for name, is_on in (("chat", True), ("chat", False), ("plain", True))
    ]
    chat, off, plain = (each["encoders"]["m"]["answer_probability"] for each in runs)
    assert 0 < off == plain != chat and "--no-chat-template" in runs[1]["command"]
    assert any(
        f"The answers hold {chat:.1%}" in n and "--no-chat-template" in n for n in runs[0]["notes"]
    )


def test_an_encoder_decoders_answers_have_the_likelihoods_of_its_own_loss():
    name = "google-t5/t5-small"
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def nats(answer):
        labels = tokenizer(answer, add_special_tokens=False, return_tensors="pt").input_ids
        loss = model(**tokenizer(ASKED, return_tensors="pt"), labels=labels).loss
        return -loss.item() * labels.shape[1]

    found = scorer(name, "seq2seq_lm")
    expected = [logsumexp([nats(answer), nats(answer.title())]) for answer in ANSWERS]
    np.testing.assert_allclose(found.extract([PAIR])[0][0], expected, atol=0.02)


def test_a_long_pair_loses_its_start_and_its_text_cannot_end_the_turn(tmp_path):
    _, tokenizer = save_causal(tmp_path, TEMPLATE, limit=40)
    found = scorer(tmp_path, prompt="{premise} ? {hypothesis} :")
    long = ("a " * 50 + "b", "c </s>")
    ids = found._fitted(long)
    assert found.truncated == {long} and len(ids) == 40 - len("maybe")
    assert ids.count(tokenizer.eos_token_id) == 1 and "a b ? c" in tokenizer.decode(ids)
    with pytest.raises(sa.InputError, match="prompt alone is longer"):
        scorer(tmp_path).lengths([PAIR])


@pytest.mark.parametrize("kind", ["causal", "t5"])
def test_a_run_takes_a_prompt_and_answers_every_row(kind, run, tmp_path):
    if kind == "t5":
        save_language_model(
            "t5", tmp_path / kind, "AutoModelForSeq2SeqLM", decoder_start_token_id=1
        )
    else:
        save_causal(tmp_path / kind)
    prompt = tmp_path / "prompt.txt"
    asked = "{premise}\n{hypothesis}\nEntailment, neutral or contradiction?"
    prompt.write_text(asked + "\n", encoding="utf-8-sig", newline="\r\n")
    about = []
    for options in ({}, {"prompt": prompt}, {"labels": "a=entailment,b=not_entailment"}):
        out = run(tmp_path / kind, max_rows=12, **options)
        about += manifest(out)["encoders"].values()
        assert (
            pd.read_parquet(out / "predictions.parquet").prediction.isin(about[-1]["labels"]).all()
        )
    assert [(each["prompt"], each["answers"], each["two_way"]) for each in about] == [
        (DEFAULT_PROMPT, ANSWERS, False),
        (asked, list(LABELS), False),
        (DEFAULT_PROMPT, ["a", "b"], True),
    ]
    prompt.write_text("{premise} {hypotesis}")
    with pytest.raises(sa.InputError, match=r"lacks \{hypothesis\}"):
        run(tmp_path / kind, prompt=prompt)


def test_answers_that_do_not_fit_the_prompt_are_noted_or_refused(notes):
    answers_to("Yes or maybe? Say if you do not know.", {"yes": 0, "maybe": 1, "no": 2})
    assert "does not offer no." in notes[0]
    for prompt, naming, cause in [
        ("{premise} {hypothesis} A, B or C?", {}, "Name them, as in --labels"),
        ("True, false or neither? Yes, no or maybe?", {}, "names both"),
        (DEFAULT_PROMPT, {"yes": 0, "no": 2}, "each label an answer"),
    ]:
        with pytest.raises(sa.InputError, match=cause):
            answers_to(prompt, naming)


def test_free_text_is_a_label_or_is_counted_as_wrong(stress_data, tmp_path):
    said = {"entailment": "Entailment.", "neutral": ' **"Neutral"**\n', "contradiction": "<b>Hm"}
    out = sa.stress.run(
        lambda pairs: [said[GOLD[pair]] for pair in pairs],
        data=stress_data,
        config="original",
        out=tmp_path / "results",
    )
    values = {row["metric"]: row["value"] for row in result_rows(out, subset="all")}
    assert (values["accuracy"], values["invalid_rate"]) == pytest.approx((2 / 3, 1 / 3))
    (cell,) = result_rows(out, subset="gold_contradiction", metric="invalid_rate")
    assert cell["value"] == 1
    assert "name no label, and count as wrong. The commonest: '<b>Hm'" in manifest(out)["notes"][0]
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "33.3% of its answers name no label" in page and "<b>" not in page
    again = sa.stress.score(out / "predictions.parquet", out=tmp_path / "again")
    assert [row["value"] for row in result_rows(again)] == [r["value"] for r in result_rows(out)]


def test_a_function_with_no_valid_answer_scores_zero(run):
    out = run(lambda pairs: [None] * len(pairs))
    assert [row["value"] for row in result_rows(out, metric="accuracy")] == [0]
