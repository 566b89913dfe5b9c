import random
from collections import Counter

import pytest
from stress_support import PAIRS

from syntactic_anomalies import InputError
from syntactic_anomalies.anomalies import Skip, parse
from syntactic_anomalies.stress.generate import typos
from syntactic_anomalies.stress.generate.antonyms import contradictions
from syntactic_anomalies.stress.generate.distraction import append_tautology, choose_tautologies


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Mr. Lee paid $2.50.", "Mr. Lee paid $2.50 and T."),
        ("It rained. We left!", "It rained. We left and T!"),
        ("No stop here", "No stop here and T"),
        ("Really?!", "Really and T?!"),
        ("He went home .", "He went home and T ."),
        ("She said “go.”", "She said “go and T.”"),
        ("It is old (very old).", "It is old (very old) and T."),
        ("They are the boys'", "They are the boys' and T"),
        ("She lives in the U.S.", "She lives in the U.S. and T."),
    ],
)
def test_the_tautology_goes_before_the_final_punctuation(text, expected):
    assert append_tautology(text, "T") == expected


def test_own_tautologies_go_to_the_tests_that_they_suit():
    assert choose_tautologies(["and green is not red."]) == {
        "word_overlap": "true is true",
        "negation": "green is not red",
        "length_mismatch": "true is true",
    }
    assert list(choose_tautologies(["red is red", "negation=no is no"]).values()) == [
        "red is red",
        "no is no",
        "red is red",
    ]
    for wrong in (["a is a", "b is b"], [" "], ["negaton=a is not b"]):
        with pytest.raises(InputError):
            choose_tautologies(wrong)


def every_typo(parser, text, words, *slips):
    (doc,) = parse(parser, [text])
    return {typos.misspell(words(doc), slips, random.Random(seed)) for seed in range(60)}


def test_a_typo_edits_one_word_and_never_a_substring(parser):
    found = every_typo(parser, "She knew he lied.", typos.function_words, typos.neighbour_keys)
    assert {"She knew hw lied.", "Shw knew he lied."} <= found
    assert all(text.startswith("She ") or " he " in text for text in found)


def test_a_typo_never_makes_another_word(parser):
    found = every_typo(parser, "Far from us", typos.function_words, typos.swaps)
    assert found == {"Far rfom us", "Far frmo us", "Far from su"}
    assert every_typo(parser, "I see 42.", typos.function_words, typos.swaps) == {
        Skip("no word to misspell")
    }


def test_every_typo_is_the_slip_that_it_claims_to_be(parser):
    rows = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
    for doc in parse(parser, [hypothesis for _, hypothesis, _ in PAIRS]):
        swapped, keyed = (
            typos.misspell(typos.any_words(doc), [slip], random.Random(doc.text))
            for slip in (typos.swaps, typos.neighbour_keys)
        )
        first, second = (i for i, c in enumerate(doc.text) if swapped[i] != c)
        assert second == first + 1 and Counter(swapped) == Counter(doc.text)
        ((old, new),) = [pair for pair in zip(doc.text, keyed, strict=True) if len(set(pair)) == 2]
        assert any((old + new).lower() in row + " " + row[::-1] for row in rows)
        assert old.isupper() == new.isupper()


def test_content_and_function_words_are_told_apart(parser):
    (doc,) = parse(parser, ["The NATO envoy was walking to her well-kept house."])
    assert [t.text for t in typos.content_words(doc)] == ["envoy", "walking", "house"]
    assert [t.text for t in typos.function_words(doc)] == ["The", "was", "to", "her"]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("I saw a big house.", "I saw a small house."),
        ("It was an easy exam.", "It was a difficult exam."),
        ("She painted a beautiful picture.", "She painted an ugly picture."),
        ("The offer was acceptable.", "The offer was unacceptable."),
        ("The hall was huge.", "The hall was small."),
        ("This is the largest room.", "This is the smallest room."),
        ("Many people signed the letter.", "Few people signed the letter."),
        ("The men left the square.", "The women left the square."),
        ("The teacher is old.", "The teacher is young."),
        ("The car is old.", "The car is new."),
        ("Gold is more expensive than tin.", "Gold is less expensive than tin."),
        ("The king’s horse bolted.", "The queen’s horse bolted."),
    ],
)
def test_antonyms_keep_inflection_capitals_and_articles(parser, sentence, expected):
    assert contradictions(*parse(parser, [sentence])) == [expected]


@pytest.mark.parametrize(
    "sentence",
    [
        "The room is not big.",
        "The room isn’t big.",
        "If the room is big, we stay.",
        "The room may be big.",
        "Is the room big?",
        "The men and women sang.",
        "They visited the Big Apple.",
        "He teaches at a high school.",
        "She wants a big house.",
        "Some hotels are expensive.",
        "Small dogs bark.",
        "The wall is six feet high.",
        "The man lost his hat.",
        "They offer legal advice.",
        "Buy a big box.",
        "They made sure of it.",
        "My mother lives in a flat.",
        "Living alone is desirable for some.",
        "What is the price of the big room.",
        "She was instrumental in effecting changes.",
        "The reform was imperative.",
        "The trip was pointless.",
        "His answer was oblique.",
        "The outgoing mayor spoke.",
        "That's cool.",
    ],
)
def test_no_antonym_where_it_would_not_contradict(parser, sentence):
    assert isinstance(contradictions(*parse(parser, [sentence])), Skip)
