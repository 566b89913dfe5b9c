import json
import runpy
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import check_invariants

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import (
    ANOMALIES,
    PAPER_ANOMALIES,
    Pair,
    apply,
    check_sentence,
    parse,
)

PHRASES = st.sampled_from(
    ["the old dog", "Ann’s tall well-known aunt", "a (very) big owl", "we", "two red boxes"]
)
VERBS = st.sampled_from(["sees", "doesn't like", "picked up", "have painted", "was hiding"])
CLAUSES = st.tuples(PHRASES, VERBS, PHRASES).map(" ".join)
SENTENCES = st.lists(CLAUSES, min_size=1, max_size=3).map(
    lambda clauses: clauses[0][0].upper() + ", and ".join(clauses)[1:] + "."
)


@pytest.mark.parametrize(
    ("anomaly", "expected"),
    [
        ("mod_noun", "A man wearing a scarf yellow rides a bike."),
        ("verb_ob", "A man wearing a yellow scarf a bike rides."),
        ("subn_obn", "A bike wearing a yellow scarf rides a man."),
        ("agree_shift", "A man wearing a yellow scarf ride a bike."),
    ],
)
def test_the_papers_examples(parser, anomaly, expected):
    (doc,) = parse(parser, ["A man wearing a yellow scarf rides a bike."])
    assert check_sentence(doc) is None
    assert apply(anomaly, doc).perturbed == expected


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("You guys have a big house.", "You guys have a house big."),
        ("We humans have a short memory.", "We humans have a memory short."),
        (
            "Most hobby and craft stores sell cheap glue.",
            "Most stores hobby and craft sell glue cheap.",
        ),
        ("Most large hotels have a pool.", "Most hotels large have a pool."),
        ("She lost her most important papers.", "She lost her papers most important."),
        ("There are a couple different ways.", "There are a couple ways different."),
    ],
)
def test_a_pronoun_or_quantity_stays_before_the_moved_block(parser, sentence, expected):
    assert apply("mod_noun", *parse(parser, [sentence])).perturbed == expected


@pytest.mark.parametrize("anomaly", ["mod_noun", "verb_ob", "agree_shift", "bshift"])
def test_curly_text_gives_the_result_of_straight_text(parser, anomaly):
    text = "My old aunt doesn't like the boys' dog."
    straight, curly = parse(parser, [text, text.replace("'", "’")])
    assert apply(anomaly, curly).perturbed == apply(anomaly, straight).perturbed.replace("'", "’")


@pytest.mark.parametrize(
    ("anomaly", "sentence", "reason"),
    [
        ("mod_noun", "The old clerk lists several costs (e.g.", "cut off"),
        ("verb_ob", "We was drivin' north an' they jumped us.", "dialect"),
        ("mod_noun", "She was the acting assistant attorney general.", "adjective after"),
        ("verb_ob", "The town has few hotels for tourists, but a fine museum.", "end of an object"),
        ("subn_obn", "The man watched the stream fall.", "doubtful"),
        ("mod_noun", "Tests show how certain safety rules work.", "start of the modifiers"),
        ("verb_ob", "We went sailing.", "no clause"),
        ("verb_ob", "Lets paint the fence.", "without its apostrophe"),
    ],
)
def test_what_the_parser_tends_to_misread_is_skipped(parser, anomaly, sentence, reason):
    (doc,) = parse(parser, [sentence])
    assert reason in (check_sentence(doc) or apply(anomaly, doc)).reason


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("I was late.", "I were late."),
        ("You were late.", "You was late."),
        ("Ann and I were late.", "Ann and I was late."),
        ("Was he there?", "Were he there?"),
        ("There was a dog.", "There were a dog."),
        ("The dogs weren’t asleep, but the cat was.", "The dogs wasn’t asleep, but the cat were."),
        ("If they were rich, they would travel.", "If they was rich, they would travel."),
        ("It was, as it were, a joke.", "It were, as it were, a joke."),
        ("We were sad, as if he were gone.", "We was sad, as if he were gone."),
        ("If I were rich, I would travel.", "subjunctive"),
        ("If I was rich, I would travel.", "subjunctive"),
        ("Were he here, we would know.", "subjunctive"),
        ("She wishes he was here.", "subjunctive"),
        ("I'd rather he was here.", "subjunctive"),
        ("He acted as though he was king.", "subjunctive"),
        ("I would prefer that the meeting was shorter.", "subjunctive"),
        ("Provided that the price was lower, we would buy.", "subjunctive"),
        ("He acts like he was the king.", "subjunctive"),
        ("Say he was rich, would you marry him?", "subjunctive"),
        ("The house is fine as it was.", "subjunctive"),
        ("There were two dogs.", "could still be grammatical"),
        ("The team was late.", "could still be grammatical"),
        ("None of them were there.", "could still be grammatical"),
        ("We was late.", "already disagree"),
        ("The dog barked.", "no was or were"),
    ],
)
def test_agree_past(parser, sentence, expected):
    (doc,) = parse(parser, [sentence])
    found = apply("agree_past", doc)
    assert found.perturbed == expected if isinstance(found, Pair) else expected in found.reason


def test_invariants(parser):
    checked = Counter()

    @settings(max_examples=150)
    @given(text=SENTENCES, max_edits=st.sampled_from([None, 1, 2]), seed=st.integers(0, 9))
    def check(text, max_edits, seed):
        (doc,) = parse(parser, [text])
        assert doc.text == text
        for name, anomaly in ANOMALIES.items():
            pair = check_sentence(doc) or apply(name, doc, max_edits=max_edits, seed=seed)
            if isinstance(pair, Pair):
                check_invariants(doc, pair, anomaly, max_edits)
                checked[name] += 1

    check()
    assert min(checked[name] for name in ANOMALIES) >= 5, checked


def test_max_edits_draws_by_seed_among_certain_sites(parser):
    (doc,) = parse(parser, ["The old dog saw the kitchen door and the tiny mouse."])
    assert {apply("mod_noun", doc, max_edits=1, seed=seed).perturbed for seed in range(20)} == {
        "The dog old saw the kitchen door and the tiny mouse.",
        "The old dog saw the kitchen door and the mouse tiny.",
    }


def test_reference_cases(parser, shared):
    judge = runpy.run_path(str(Path(__file__).parents[2] / "studies/rule_quality.py"))["judge"]
    lines = (shared / "cases/perturbations.jsonl").read_text(encoding="utf-8").splitlines()
    count = Counter(verdict for _, verdict, _ in judge(list(map(json.loads, lines)), parser))
    edits = count["exact"] + count["wrong"] + count["skipped"]
    assert count["exact"] >= 0.9 * edits
    assert count["wrong"] <= 0.05 * edits
    assert count["null skipped"] >= 0.93 * (count["null skipped"] + count["null edited"])


def test_importing_the_rules_is_light():
    code = (
        "import sys, syntactic_anomalies.anomalies;"
        "sys.exit(bool({'torch', 'spacy', 'lemminflect'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize(
    ("sentence", "name"),
    [
        ("The culture of L. casei needs fresh milk.", "L. casei"),
        ("The deadly V. cholerae infects poor villages.", "V. cholerae"),
        ("The young biologist breeds D. melanogaster.", "D. melanogaster"),
        ("The culture of Bacillus cereus needs fresh milk.", "Bacillus cereus"),
    ],
)
def test_the_name_of_a_species_stays_whole(sentence, name):
    made = [text for each in PAPER_ANOMALIES for text in sa.perturb([sentence], each) if text]
    assert made and all(name in text for text in made)
