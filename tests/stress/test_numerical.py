import random
import re
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stress_support import write_jsonl
from support import stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import Skip
from syntactic_anomalies.anomalies.parser import load_parser
from syntactic_anomalies.stress.generate.numerical import numerical_pairs
from syntactic_anomalies.stress.generate.quantities import Quantity, draw_pairs


def pairs_of(sentence, seed=0):
    return numerical_pairs(sentence, load_parser(entities=True), seed)


def worlds_of(sentence, worlds):
    """The values that make the sentence true, read from its text alone."""
    relation, written = re.search(
        r"(more than|less than|) ?\$?(\d[\d,]*(?:\.\d+)?)", sentence
    ).groups()
    number = Fraction(written.replace(",", ""))
    holds = {"more than": number.__lt__, "less than": number.__gt__, "": number.__eq__}[relation]
    return set(filter(holds, worlds))


@given(st.integers(2, 300), st.booleans(), st.booleans(), st.integers(0, 1), st.integers())
def test_labels_hold_by_brute_force(value, decimal, percent, lowest, seed):
    """Whether or not zero counts as a value, and however the number is written."""
    scale = 10 if decimal else 1
    if value == scale or (percent and value >= 100 * scale):
        value = 7
    written = f"{value / scale:.1f}" if decimal else str(value)
    ceiling = 100 * scale if percent else float("inf")
    quantity = Quantity(f"Tim had {written} units.", 8, (8, 8 + len(written)), ceiling)
    worlds = [Fraction(n, scale) for n in range(lowest, int(min(ceiling, 2 * value + 70)) + 1)]
    labels = []
    for claims in draw_pairs(value, quantity.other_values(), ceiling, random.Random(seed)):
        premise, hypothesis = (worlds_of(quantity.stating(claim), worlds) for claim in claims)
        assert premise and hypothesis and premise != hypothesis
        labels.append(0 if premise <= hypothesis else 1 if premise & hypothesis else 2)
    assert labels == [0, 1, 2]


@pytest.mark.parametrize(
    ("sentence", "pattern"),
    [
        ("Tim had 2 bags of cement.", r"Tim had (\w+ than )?[2-9] bags of cement\."),
        ("Maria paid $12,500 for a car.", r"Maria paid (\w+ than )?\$\d+,\d00 for a car\."),
        ("Laura ran 7.25 miles.", r"Laura ran (\w+ than )?\d+\.\d\d miles\."),
        ("James saved 95% of his pay.", r"James saved (\w+ than )?\d\d% of his pay\."),
        (
            "Six people visited Paris.",
            r"(More than |Less than |(?=[A-Z]))\w+ people visited Paris\.",
        ),
        ("In 1998 Tim sold 40 cars.", r"In 1998 Tim sold (\w+ than )?\d\d cars\."),
    ],
)
def test_the_numbers_format_and_the_nouns_number_are_kept(sentence, pattern):
    for seed in range(8):
        rows = pairs_of(sentence, seed)
        assert [label for *_, label in rows] == [0, 1, 2]
        assert rows[0][0] == rows[1][1] == rows[2][0] == sentence
        assert all(re.fullmatch(pattern, text) for row in rows for text in row[:2])


@pytest.mark.parametrize(
    "sentence",
    [
        "Tim moved to Paris in 1998.",
        "Tim arrived on 12 March.",
        "Tim finished in 3rd place.",
        "Tim mixed sand and lime in the ratio 2:3.",
        "Tim slept in room 12.",
        "Tim had more than 20 bags.",
        "Tim had about 20 bags.",
        "Tim had at least 20 bags.",
        "Tim had between 20 and 30 bags.",
        "Did Tim have 20 bags?",
        "If Joe takes 3 rides, he pays double.",
        "Tim can carry 20 bags.",
        "Tim called his 2 sons.",
        "Tim had 1 bag.",
        "Tim had 10 pens, 4 red and 6 blue.",
        "Tim left at 5 pm.",
        "Tim ran for 2 hours 10 minutes.",
        "The tank holds 20 litres.",
    ],
)
def test_no_rows_where_a_label_could_be_wrong(sentence):
    assert isinstance(pairs_of(sentence), Skip)


def test_complex_problems_are_dropped_and_none_borrows_the_previous_rows(tmp_path):
    def problem(question, answer="12 km", rationale="Add them."):
        options = ["A)none", f"B){answer}"]
        return {"question": question, "options": options, "correct": "B", "rationale": rationale}

    problems = [
        problem("Tim had 750 bags. How many are left?"),
        problem("Tim had some bags. How many are left?"),
        problem("Ann had 20 pens. Who has more?", answer="Ann"),
        problem("Bob had 30 cups. How many?", rationale="Add. Halve. Double. Stop."),
    ]
    source = write_jsonl(tmp_path / "aqua.json", problems)
    rows = stored_rows(sa.stress.build(word_problems=source, out=tmp_path / "out"))
    assert list(rows) == [("numerical", "test")]
    assert [row["source_id"] for row in rows["numerical", "test"]] == ["aqua:1"] * 3


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ("B ) 1 , 200", None),
        ("( b ) Rs . 4 . 5", None),
        ("B ) none", "answer is no number"),
        ("C ) 12", "correct letter is not among its options"),
    ],
)
def test_a_tokenised_problem_is_kept_or_dropped_for_its_true_cause(tmp_path, answer, fault):
    problem = {"question": "Tim had 75 bags . How many are left ?", "rationale": "Add them ."}
    problem |= {"options": ["A ) 3", answer], "correct": "B"}
    source = write_jsonl(tmp_path / "aqua.json", [problem])
    if fault:
        with pytest.raises(sa.InputError, match=fault):
            sa.stress.build(word_problems=source, out=tmp_path / "out")
    else:
        rows = stored_rows(sa.stress.build(word_problems=source, out=tmp_path / "out"))
        assert [row["label"] for row in rows["numerical", "test"]] == [0, 1, 2]
