"""SyntaxGym's formulas and the plain form, and which design each contrast goes to."""

from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from syntactic_anomalies import InputError
from syntactic_anomalies.stimuli.contrasts import contrasts_of
from syntactic_anomalies.stimuli.formulas import DEEPEST, Place, Size, parse
from syntactic_anomalies.stimuli.stimuli import Stimuli

REGIONS = {1: "subject", 2: "Main clause", 5: "pre-NP/Z"}
CONDITIONS = ["a", "no-gap", "+wh [x]"]
PLACES = [Place(region, name) for region in (*REGIONS, None) for name in CONDITIONS]
# Each place has its own power of two, so a sum shows what went into it.
BITS = {place: np.array([2.0**n]) for n, place in enumerate(PLACES)}


def value(text, bits=BITS):
    formula = parse(text, REGIONS, CONDITIONS)
    return (formula.of(bits) if isinstance(formula, Size) else formula.holds(bits)).item()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(2;%no-gap%)", 16),
        ("( 5 ; %+wh [x]% )", 256),
        ("(*;%a%)", 512),
        ("Main clause[no-gap] - pre-NP/Z[+wh [x]]", -240),
        ("*[a]*2 - *[no-gap]/4", 768),
        ("subject[a] − -subject[no-gap]", 3),
        ("(2;%a%) - (1;%a%) - (1;%no-gap%)", 5),
        ("[(2;%a%) - (1;%a%)] - ((2;%no-gap%) - (1;%no-gap%))", -7),
        ("(subject[a] + subject[no-gap]) / 2 + .5", 2),
        ("[(1;%a%) < (1;%no-gap%)] & [(2;%a%)>(2;%no-gap%)]", False),
        ("(1;%a%) + (1;%no-gap%) > 2.5", True),
        # & does not bind tighter than |.
        ("(1;%a%) > 0 | (1;%a%) > 5 & (1;%a%) > 5", False),
        ("(1;%a%) > 0 | [(1;%a%) > 5 & (1;%a%) > 5]", True),
        ("(1;%a%) < 1", False),
        ("(1;%a%) = 1.001", True),
        ("(1;%a%) = 1.00102", False),
        ("(*;%a%) = 512.006", True),
        ("(*;%a%) = 512.0062", False),
    ],
)
def test_a_formula_has_its_value(text, expected):
    assert value(text) == expected


def test_equal_sides_tie_in_any_order():
    bits = {place: np.array([(0.1, 0.2, 0.3)[n % 3]]) for n, place in enumerate(PLACES)}
    left, right = "(1;%a%) + (1;%no-gap%) + (1;%+wh [x]%)", "(2;%+wh [x]%) + (2;%no-gap%) + (2;%a%)"
    assert not value(f"{left} > {right} | {left} < {right}", bits)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "Expected a number, a bracket, or a region such as pre-NP/Z"),
        ("(3;%a%)", "no region '3'. Its regions: 1 'subject'"),
        ("verb[a]", "no region 'verb'"),
        ("1[a]", "no region '1'"),
        ("subject[A]", "no condition 'A'. Its conditions: 'a', 'no-gap'"),
        ("a > no-gap", "at 'a > no-gap'"),
        ("[subject[a] > 1)", r"an operator or \]"),
        ("subject[a] subject[a]", "an operator, or the end"),
        ("subject[a] >= 1", "at '= 1'"),
        ("0 < subject[a] < 1", "two sides"),
        ("subject[a] & subject[a] > 1", "join comparisons"),
        ("[subject[a] > 1] + 1", "one side is a comparison"),
        ("subject[a] / subject[no-gap]", "by a number"),
        ("subject[a] / (1 - 1)", "other than 0"),
        ("subject[a] * 1e999", "too large"),
        ("subject[a] / 1e-320", "too large"),
        ("1 < 2", "names no region"),
        ("__import__('os').getcwd()", "Expected a number"),
        ("(" * 3000 + "subject[a]" + ")" * 3000, "nested more than"),
        ("-" * 5000 + "subject[a]", "Expected a number"),
        ("subject[a]" + " + 1" * 5000, "the limit is"),
    ],
    ids=lambda each: each[:20],
)
def test_a_fault_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        value(text)


def test_the_deepest_and_a_long_formula_are_read():
    assert value("[" * DEEPEST + "subject[a]" + "]" * DEEPEST) == 1
    assert value("subject[a]" + " + 1" * 2000) == 2001
    assert value(" & ".join(["subject[a] > 0"] * 500))


PIECES = [*"()[]<>=&|+-*/;%.0159e \n−", "subject", "a", "no-gap", "(1;%a%)", "*[a]", "subject[a]"]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=20))
def test_any_text_is_refused_or_has_a_value(text):
    found = False
    with suppress(InputError):
        found = value(text)
    assert np.isfinite(found)


def _atom(place):
    return f"({place.region or '*'};%{place.condition}%)", BITS[place].item()


def _operation(one, operator, other, brackets):
    total = one[1] + other[1] if operator == "+" else one[1] - other[1]
    return f"{one[0]} {operator} {brackets[0]}{other[0]}{brackets[1]}", total


SIZES = st.recursive(
    st.sampled_from(PLACES).map(_atom) | st.integers(0, 9).map(lambda n: (str(n), n)),
    lambda inner: st.builds(
        _operation, inner, st.sampled_from("+-"), inner, st.sampled_from(["()", "[]"])
    ),
    max_leaves=8,
)


@given(SIZES, st.sampled_from("<>"), SIZES)
def test_a_comparison_its_plain_form_and_its_margin_agree(left, operator, right):
    text = f"{left[0]} + (1;%a%) {operator} {right[0]}"
    margin = (left[1] + 1 - right[1]) * (1 if operator == ">" else -1)
    formula = parse(text, REGIONS, CONDITIONS)
    assert value(text) == value(formula.text) == (margin > 0)
    assert formula.margin.of(BITS).item() == value(formula.margin.text) == margin


def design(name, conditions, predictions=()):
    return Stimuli(name, [], conditions=conditions, regions=REGIONS, predictions=predictions)


def test_a_contrast_goes_to_the_designs_that_have_its_names(notes):
    files = [design("one", ["a", "b"], ["(1;%a%) < 1 & (1;%b%) = 2"]), design("two", ["a", "c"])]
    found = contrasts_of(files, ["a less b = subject[a] - subject[b]", "tie=*[a] = 3"])
    assert [list(each.effects) for each in found["one"]] == [
        ["prediction_1.1", "prediction_1.2"],
        ["a less b"],
        ["tie"],
    ]
    assert [each.name for each in found["two"]] == ["tie"]
    assert "a less b is left out for 1 of 2 designs" in notes[0]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (["subject[a] = subject[b]"], "has no name"),
        (["x=*[a]", "x=*[b]"], "called 'x'"),
        (["all=*[a] > 1"], "called 'all'"),
        (["x=*[c]"], "--contrast x, on one: There is no condition 'c'"),
    ],
)
def test_a_contrast_needs_a_name_of_its_own_and_a_design(given, cause):
    with pytest.raises(InputError, match=cause):
        contrasts_of([design("one", ["a", "b"])], given)
    with pytest.raises(InputError, match="--item and --condition"):
        contrasts_of([Stimuli("text", [])], given)
