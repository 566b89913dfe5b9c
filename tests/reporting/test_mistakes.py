"""The lists of what a model got wrong."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from report_support import answered_run, preferred_run, right, table, told
from stress_support import write_jsonl
from support import SENTENCES

import syntactic_anomalies as sa
from syntactic_anomalies.reporting.preference.failures import _matches

WORDS = st.lists(st.sampled_from(["a", "A", "cat", "cat.", "sat"]), min_size=1, max_size=6)


@pytest.fixture
def listed(tmp_path, monkeypatch):
    monkeypatch.setattr("syntactic_anomalies.reporting.exports.drawn", lambda *_: b"<svg/>")

    def rows(run, name):
        sa.report(run, out=tmp_path)
        return table(tmp_path / "report_files", name)

    return rows


@given(WORDS, WORDS)
def test_every_word_is_set_against_the_other_half_once(good, bad):
    for side, words in enumerate((good, bad)):
        places = [place for match in _matches(good, bad) for place in match[side]]
        assert sorted(places) == list(range(len(words)))


def test_a_failed_pair_names_the_word_at_which_it_is_lost(listed, tmp_path):
    halves = [
        ("Ann saw herself.", "Ann saw himself."),
        ("The rare cat sat.", "The cat rare dozed."),
        ("It was given up.", "It was left."),
        ("They run.", "They runs."),
        ("We walk.", "We walks."),
    ]
    costs = {"herself": 6, "rare": 9, "sat": 4, "given": 2, "runs": 2}
    run = preferred_run(tmp_path / "run", {"task": halves}, {"lm": costs})
    rows = listed(run, "every-pair-that-a-language-model-got-wrong")
    assert [(row["fails at"], float(row["ahead by (nats)"])) for row in rows] == [
        ("“herself”, against “himself”", 5),
        ("“sat”, against “dozed”", 3),
        ("“given up”, against “left”", 2),
        ("no word: a tie", 0),
    ]
    opening, sections = told(run)
    assert "fails worst at the word “herself”, against “himself”" in opening[2]
    assert sections["Pairs the models got wrong"][0].startswith(
        "lm gets 3 of 5 pairs wrong, and ties on 1."
    )


def test_a_word_is_blamed_only_for_most_failures_and_not_for_its_place(tmp_path):
    halves = [(f"The rare{n} on it ran.", f"The cat{n} on it ran.") for n in range(12)]
    halves += [(f"Ann {n} saw herself.", f"Ann {n} saw himself.") for n in range(8)]
    costs = {f"rare{n}": 3 + n for n in range(12)} | {"herself": 2}
    run = preferred_run(tmp_path / "run", {"task": halves}, {"lm": costs})
    assert "fails worst at the word “rare11”" in told(run)[0][2]
    run = preferred_run(tmp_path / "most", {"task": halves[6:]}, {"lm": costs})
    assert "most often at “herself” (8 of 14 failed pairs)" in told(run)[0][2]
    moved = [(f"The cat{n} saw him.", f"him saw the cat{n}.") for n in range(12)]
    run = preferred_run(tmp_path / "moved", {"task": moved}, {"lm": {"The": 5}})
    assert "fails worst at the word “The”, which the edit moves." in told(run)[0][2]


def test_a_stop_that_comes_too_early_is_named_with_its_word(tmp_path):
    halves = {"task": [("She put the book!", "She put the book down!")]}
    run = preferred_run(tmp_path / "run", halves, {"lm": {"book!": 7}})
    assert "fails worst at the word “book!”, against “book”" in told(run)[0][2]


def test_a_probes_mistakes_are_all_those_of_each_tasks_chosen_layer(listed, tmp_path):
    shares = {(2, "order"): 0.9, (4, "order"): 0.8, (2, "noise"): 0.45, (4, "noise"): 0.5}
    validation = {("bert", *place): share for place, share in shares.items()}
    answers = {("detection", *place): right(share) for place, share in validation.items()}
    run = answered_run(tmp_path / "run", answers, validation)
    rows = listed(run, "every-test-sentence-that-a-probe-got-wrong")
    for task, layer in (("order", 2), ("noise", 4)):
        own = [row for row in rows if row["task"] == task]
        assert {row["probability place"] for row in own} == {f"layer {layer}"}
        wrong = {2 * int(row["normal"].split()[1]) + (row["kind"] == "miss") for row in own}
        assert wrong == set((~right(shares[layer, task])).nonzero()[0])
    assert "240 of 800 test sentences" in told(run)[1]["Sentences the probes got wrong"][0]


def test_every_wrong_answer_of_a_stress_test_is_listed(listed, tmp_path):
    def row(test, number, is_right):
        hypothesis = "It is so" + " and false is not true" * (test == "negation")
        answers = {
            "gold_label": "entailment",
            "prediction": "entailment" if is_right else "neutral",
        }
        return {"premise": SENTENCES[number], "hypothesis": hypothesis, "source": test} | answers

    rows = [row("original", n, n >= 10) for n in range(100)]
    rows += [row("negation", n, n >= 60) for n in range(100)]
    run = sa.stress.score(write_jsonl(tmp_path / "mine.jsonl", rows), out=tmp_path / "run")
    assert len(listed(run, "right-before-the-edit*")) == 50
    assert len(listed(run, "every-other-wrong-answer*")) == 20
    assert told(run)[1]["Rows the models got wrong"] == [
        "model gets 70 of 200 rows wrong. It had 50 of those right before the edit."
    ]


def test_a_files_name_keeps_its_model_and_layer_in_any_script(listed, tmp_path):
    name = "模型" + "-very-long" * 20
    shares = {(name, layer, "x"): 0.6 + 0.1 * layer for layer in (1, 2)}
    answers = {("detection", *place): right(share) for place, share in shares.items()}
    listed(answered_run(tmp_path / "run", answers, shares), "detection-accuracy")
    (file,) = (tmp_path / "report_files").glob("*-chosen-layers-模型-*-mean-pooling.csv")
    assert len(file.name.encode()) < 200
