"""A user's function as an anomaly."""

import subprocess
import sys
import threading

import pytest
from support import SENTENCES, manifest, stored_rows

import syntactic_anomalies as sa

RULE = '''
import threading
import syntactic_anomalies as sa

LOCK = threading.Lock()  # No worker could be sent this.

def prep_last(doc):
    """A preposition <b>follows</b> its object."""
    with LOCK:
        sites = [
            sa.Swap(range(t.head.i, t.head.i + 1), range(t.left_edge.i, t.i + 1))
            for t in doc
            if t.dep_ == "pobj" and t.head.i + 1 == t.left_edge.i
        ]
    return sites[:1] or sa.Skip("no preposition")
'''
SPAWNED = """
import multiprocessing
import syntactic_anomalies as sa

multiprocessing.set_start_method("spawn")

def last_two(doc):
    return sa.Swap(len(doc) - 3, len(doc) - 2)

sa.build("text.txt", anomaly=["python:rules.py:prep_last", last_two], num_proc=2, out="spawned")
"""


def at(word, text):
    return lambda doc: [sa.Replace(token.i, text) for token in doc if token.text == word]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "rules.py").write_text(RULE)
    (tmp_path / "text.txt").write_text("\n".join(SENTENCES[:270]), encoding="utf-8")
    return tmp_path


@pytest.mark.slow
def test_a_rule_gets_splits_content_words_and_the_card_in_any_process(folder, cli):
    options = ["--anomaly", "python:rules.py:prep_last", "--anomaly", "verb_ob"]
    assert cli("build", "text.txt", *options, "--out", "one")[0] == 0
    rows = stored_rows("one")
    split_of = {
        r["pair_id"]: split for (c, split), own in rows.items() if c == "verb_ob" for r in own
    }
    assert {split_of.get(row["pair_id"]) for row in rows["prep_last", "train"]} == {"train", None}
    card = (folder / "one/README.md").read_text(encoding="utf-8")
    assert r"A preposition \<b\>follows" in card and "no preposition" in card
    assert manifest("one", "build.json")["own_rules"] == {"prep_last": "rules.py:prep_last"}

    subprocess.run([sys.executable, "-c", SPAWNED], check=True, capture_output=True)
    spawned = stored_rows("spawned")
    normal, perturbed = (r["sentence"] for r in spawned["last_two_content_only", "train"][:2])
    assert normal != perturbed and sorted(normal.split()) == sorted(perturbed.split())
    assert [spawned["prep_last", s] for s in ("train", "test")] == [
        rows["prep_last", s] for s in ("train", "test")
    ]
    shown = cli("perturb", "In the park, he saw a dog.", *options[:2])[1]
    assert "prep_last    The park in, he saw a dog." in shown


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (lambda doc: sa.Swap(doc[2], doc[0:2]), "Sees the man a bike, sadly."),
        (lambda doc: (sa.Replace(t, "see") for t in doc[2:3]), "The man see a bike, sadly."),
        (at("The", "those"), "Those man sees a bike, sadly."),
        (at("The", ""), "Man sees a bike, sadly."),
        (at("sees", ""), "The man a bike, sadly."),
        (at(",", ""), "The man sees a bike sadly."),
        (at("sadly", ""), "The man sees a bike,."),
        (at("bike", "apple"), None),
        (at("a", "an"), "The man sees an bike, sadly."),
        (lambda doc: [sa.Replace(1, "x"), sa.Replace(1, "y")], None),
        (lambda doc: None, None),
    ],
)
def test_the_editor_keeps_all_else_as_written(rule, expected):
    found = sa.perturb(["The man sees a bike, sadly."], rule)
    assert found == [expected]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (lambda doc: doc.text, "must return sa.Swap or sa.Replace"),
        (lambda doc: sa.Replace(-1, "x"), "no run of its tokens"),
        (lambda doc: sa.Swap(range(2), range(1, 3)), "overlap"),
        (lambda doc: 1 / 0, r"failed on 'A man rides a bike.'.*test_own_rules.py, line \d+"),
        ("rules.py:prep_last", "python:FILE.py:FUNCTION"),
        ("python:rules.py:missing", "has no function 'missing'"),
    ],
)
def test_a_faulty_rule_is_refused(rule, cause, folder):
    with pytest.raises(sa.InputError, match=cause):
        sa.perturb(["A man rides a bike."], rule)


def test_names_must_be_new_and_functions_sendable(folder):
    lock = threading.Lock()
    for anomaly, options, cause in [
        ({"mod_noun": at("a", "the")}, {}, "cannot be called 'mod_noun'"),
        ([at("a", "the"), at("the", "a")], {}, "Two anomalies are called 'lambda'"),
        (lambda doc: lock.locked(), {"num_proc": 2}, "cannot be sent to other processes"),
    ]:
        with pytest.raises(sa.InputError, match=cause):
            sa.build("text.txt", anomaly=anomaly, **options)
