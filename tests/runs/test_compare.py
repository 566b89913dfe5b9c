"""`compare`, in Python and in a terminal."""

import inspect
import re
from itertools import chain
from math import log

import pyarrow.parquet as pq
import pytest
from architectures import save_language_model
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from support import result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.corpus.alignment import aligned
from syntactic_anomalies.reporting.comparison import Comparison, terminal_lines

PAIR = ["The man is in the car.", "The man are in the car."]
pytestmark = pytest.mark.usefixtures("quick_collections")


@pytest.fixture(scope="module")
def models(tiny_model, tmp_path_factory):
    save_language_model("bert", masked := tmp_path_factory.mktemp("masked"))
    return {"causal": tiny_model("gpt2"), "masked": str(masked)}


def by_length(sentences):
    return [-log(2) * len(sentence) for sentence in sentences]


def made_up(*sentences, **fields):
    """Each word costs as many bits as it has letters."""
    words = [[(word, float(len(word))) for word in text.split(" ")] for text in sentences]
    totals = [sum(bits for _, bits in own) for own in words]
    best = [row for row, total in enumerate(totals) if total == min(totals)]
    return Comparison(
        fields.pop("model", "m"), "sum", list(sentences), words, totals, best, **fields
    )


@pytest.mark.parametrize(
    ("kind", "options", "said"),
    [
        ("causal", {}, "surprisal in bits"),
        ("causal", {"context": "A woman walks."}, "After: A woman walks."),
        ("causal", {"start_token": "none"}, "first token of each sentence scores 0"),
        ("masked", {}, "pseudo-log-likelihood in bits (pll-word-l2r)"),
        ("masked", {"method": "pll"}, "(pll)"),
    ],
)
def test_the_figures_are_those_of_log_probs_in_bits(kind, options, said, models, notes):
    found = sa.compare(*PAIR, model=models[kind], **options)
    nats = sa.log_probs(PAIR, models[kind], **options)
    assert found.surprisals == pytest.approx(-nats / log(2))
    assert found.sentences == PAIR and found.preferred == PAIR[nats.argmax()]
    by_word = sa.log_probs(PAIR, models[kind], per_word=True, **options)
    assert found.words == [[(w, pytest.approx(-n / log(2))) for w, n in own] for own in by_word]
    assert said in str(found) and said in found._repr_html_()


def test_the_verdict_is_that_of_prefer_which_cleans_its_text(tmp_path, no_report, notes):
    pair = ["The  cafe\u0301 opens. ", "The cafés open."]
    out = sa.prefer(by_length, data=[tuple(pair)], out=tmp_path / "out")
    nats = pq.read_table(out / "predictions.parquet")["log_prob"].to_pylist()
    found = sa.compare(pair, model=by_length)
    assert found.surprisals == pytest.approx([-each / log(2) for each in nats])
    assert result_rows(out, metric="pair_accuracy")[0]["value"] == 0.5 and found.preferred is None
    assert "before scoring" in notes[-1]


def test_sentences_that_the_model_reads_alike_tie(models):
    found = sa.compare("The man.", "The man rides a bike.", "the man.", model=models["causal"])
    assert found.preferred is None and "A tie: sentences 1 and 3" in str(found)


def test_a_function_gives_totals():
    found = sa.compare("a b c", "a b", "a bcdef", model=by_length)
    assert found.preferred == "a b" and found.surprisals == pytest.approx([5, 3, 7])
    assert "Sentence 2 is preferred, by 2.00 bits over sentence 1, the next best." in str(found)
    assert "only totals" in str(found) and "^" not in str(found)
    assert "a bcdef" in found._repr_html_()


def test_a_tiny_lead_is_not_shown_as_zero():
    found = sa.compare("a", "b", model=lambda _: [-1, -1.00002])
    assert "by 3e-05 bits over sentence 2. So small a lead may be rounding." in str(found)


def test_a_loaded_model_and_several_models(models):
    from transformers import AutoModelForCausalLM, AutoTokenizer

    folder = models["causal"]
    several = {"loaded": AutoModelForCausalLM.from_pretrained(folder), "stored": folder}
    found = sa.compare(PAIR, model=several, tokenizer=AutoTokenizer.from_pretrained(folder))
    assert found["loaded"].surprisals == pytest.approx(found["stored"].surprisals)


def test_the_command_shows_each_model_and_writes_nothing(models, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, out, _ = cli("compare", *PAIR, *chain(*(("--model", each) for each in models.values())))
    assert code == 0 and not list(tmp_path.iterdir())
    assert out == "\n\n".join(map(str, sa.compare(PAIR, model=[*models.values()]).values())) + "\n"


def test_the_default_model_is_named(models, cli, monkeypatch):
    monkeypatch.setattr("syntactic_anomalies.runs.compare.COMPARED_BY", models["causal"])
    code, out, error = cli("compare", *PAIR)
    assert code == 0 and out.startswith(models["causal"]) and f"uses {models['causal']}" in error


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (PAIR[:1], "two or more sentences, and got 1"),
        (["The", "man", "rides"], "3 single words"),
        ([PAIR[0], " "], "Sentence 2 is empty"),
        ([PAIR[0], "caf\udce9"], "not UTF-8"),
        ([PAIR[0], "man " * 70], "longer than the 64 tokens"),
        ([*PAIR, "--method", "pll"], "needs a masked language model"),
    ],
)
def test_an_error_names_its_cause(arguments, cause, models, cli):
    code, out, error = cli("compare", *arguments, "--model", models["causal"])
    assert code == 1 and not out and cause in error


@pytest.mark.parametrize(
    ("arguments", "warns"),
    [
        (["man", "bike", "dog", "--context", "The"], False),
        (["man", "bike", "dog", "--context", ""], False),
        (["狗叫", "狗吠", "猫叫"], False),
        ([PAIR[0], "The", "man"], True),
    ],
)
def test_single_words_may_be_meant(arguments, warns, models, cli):
    code, _, error = cli("compare", *arguments, "--model", models["causal"])
    assert code == 0 and ("single word" in error) == warns


@pytest.mark.parametrize(
    ("sentences", "options", "cause"),
    [
        ((PAIR, "gpt2"), {}, "the model as model="),
        ((), {}, "got 0"),
        (PAIR, {"context": PAIR}, "takes one text"),
        (PAIR, {"model": []}, "names no model"),
    ],
)
def test_mistakes_in_python(sentences, options, cause):
    with pytest.raises(sa.InputError, match=cause):
        sa.compare(*sentences, **options)


def test_every_parameter_is_documented():
    documented = re.findall(r"^    (\w+): \S", inspect.getdoc(sa.compare), re.M)
    assert documented == list(inspect.signature(sa.compare).parameters)


def test_the_words_stand_under_each_other():
    assert str(made_up("The dogs bark.", "The 大きな dogs barks.")).splitlines() == [
        "m: surprisal in bits. Lower is likelier.",
        "",
        "1  The           dogs  bark.",
        "   3.00          4.00  5.00",
        "2  The   大きな  dogs  barks.",
        "   3.00  3.00    4.00  6.00",
        "         ^^^^^^        ^^^^^^",
        "",
        "1  12.00 bits  The dogs bark.",
        "2  16.00 bits  The 大きな dogs barks.",
        "",
        "Sentence 1 is preferred, by 4.00 bits over sentence 2.",
        "The sentences differ in their number of words, and a longer one tends to cost more.",
    ]


def test_long_sentences_wrap_and_only_the_differing_words_are_coloured():
    words = [f"語{n}" for n in range(60)]
    lines = terminal_lines(made_up(" ".join([*words, "is"]), " ".join([*words, "are"])), 40)
    grid = lines[2:-5]
    assert max(cell_len(line.plain) for line in grid) <= 40
    assert re.findall(r"語\d+", " ".join(x.plain for x in grid if x.plain[:1] == "1")) == words
    coloured = [line.plain[span.start : span.end] for line in grid for span in line.spans]
    assert coloured == ["is", "2.00", "are", "3.00", "^^^^"]


def test_a_users_text_stays_text():
    text = "<script>x</script> [red]a[/red] \x1b[2J \u202eb\nc"
    found = made_up(text, "a b", model=text, context=text)
    assert "<script" not in found._repr_html_() and "&lt;script&gt;" in found._repr_html_()
    for shown in (str(found), found._repr_html_()):
        assert "[red]a[/red]" in shown and not re.search("[\x1b\u202e]|b\nc", shown)


def test_words_that_changed_places_leave_no_gaps():
    assert aligned([["a", "red", "car."], ["a", "car", "red."]]) == [[0, 0], [1, 1], [2, 2]]


@given(st.lists(st.lists(st.sampled_from("abcA."), min_size=1), min_size=2, max_size=4))
def test_an_alignment_keeps_every_word_in_its_order(sentences):
    for words, row in zip(sentences, zip(*aligned(sentences), strict=True), strict=True):
        assert [n for n in row if n is not None] == list(range(len(words)))


@pytest.mark.slow
def test_a_real_model_prefers_agreement():
    found = sa.compare("The dogs are here.", "The dogs is here.", model="distilbert/distilgpt2")
    good, bad = found.words
    assert found.preferred == "The dogs are here." and bad[2][1] > good[2][1] + 3
