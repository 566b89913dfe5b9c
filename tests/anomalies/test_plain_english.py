import pytest
from anomalies.hand_parsed import sentence
from support import SENTENCES

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import ANOMALIES, check_language, check_markup
from syntactic_anomalies.anomalies.editor import edit
from syntactic_anomalies.anomalies.sites import Replace, Swap
from syntactic_anomalies.pairs.building.outcomes import Rules

MARKED = {
    "placeholder": [
        "The farmer sold a <unk> horse.",
        "The farmer sold a [MASK] horse.",
        "The farmer sold UNK old horses.",
        "The farmer sold %d old horses.",
        "The farmer sold a ____ horse.",
        "The farmer sold $NAME an old horse.",
    ],
    "web address": [
        "The farmer reads https://example.org every day.",
        "The farmer thanks @user for the old horse.",
        "The farmer loves his #newhorse very much.",
    ],
    "escaped": [
        "The farmer sells hay &amp; old horses.",
        "The farmer #39;s son sold an old horse.",
        "The farmer sold a horse -LRB-an old one-RRB- today.",
        "The farmer sold an old%20horse.",
        "The farmer sold\\nan old horse.",
    ],
    "wrongly decoded": ["The farmer runs a small cafÃ© here."],
    "starts with a number, a speaker": [
        "3) The farmer sold an old horse.",
        "(B) The farmer sold an old horse.",
        "17,The farmer sold an old horse.",
        "4 Mary sold an old horse.",
        "2.1 The farmer sold an old horse.",
        "ANNA: The farmer sold an old horse.",
        "Speaker 2: The farmer sold an old horse.",
        "(Laughter) The farmer sold an old horse.",
    ],
    "markup": [
        "The farmer sold an <b>old</b> horse.",
        "The farmer sold an **old** horse.",
        "The farmer sold an _old_ horse.",
        "The farmer sold an `old` horse.",
        "The farmer sold an ''old'' horse.",
        "The farmer sold an [old horse](horses.md).",
        "The farmer sold an old horse[3] today.",
        "The farmer (; born 1950) sold an old horse.",
        "The farmer sold an old horse² today.",
        "The farmer sold {count} old horses.",
    ],
    "not English": [
        "Mijn buurman verkoopt een oud paard.",
        "Le fermier vend un vieux cheval.",
        "Ich will einen alten Hut.",
        "El granjero vende un caballo viejo.",
    ],
}


@pytest.mark.parametrize("reason", MARKED)
def test_what_is_not_a_plain_english_sentence_is_skipped(reason):
    outcomes = zip(MARKED[reason], Rules(()).apply(MARKED[reason]), strict=True)
    assert [
        text for text, outcome in outcomes if reason not in getattr(outcome, "reason", "")
    ] == []


def test_ordinary_symbols_and_names_are_not_skipped():
    texts = [
        "AT&T paid $5 (or 10%) for the #1 spot and/or a C# course.",
        "12 people came at 7:30, and 3,000 stayed away.",
        'She said: "Go home."',
        "`Wait,' said J. Smith; he waited.",
        "Zbigniew Kowalczyk met François Lefèvre in São Paulo on the first day of the fair.",
    ]
    assert [t for t in [*texts, *SENTENCES] if check_markup(t) or check_language(t)] == []


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("The crew cleaned No. 4 Wharf on the old river.", "No. 4 Wharf"),
        ("The train leaves Platform No.5 at noon.", "Platform No.5"),
        ("The students copied Fig. 7 of the long report.", "Fig. 7"),
        ("The old clerk put vol. 2 on the shelf.", "vol. 2"),
        ("The young nurse thanked Dr. A. Moss for the gift.", "Dr. A. Moss"),
    ],
)
def test_no_edit_parts_a_unit_with_a_full_stop(text, unit):
    edits = [sa.perturb([text], name, seed=seed)[0] for name in ANOMALIES for seed in range(5)]
    # A random edit may delete the whole unit.
    kept = [edited for edited in edits if edited and any(part in edited for part in unit.split())]
    assert kept and all(unit in edited for edited in kept)


def test_the_editor_cuts_only_outside_such_a_unit():
    doc = sentence(
        "We/PRP/nsubj/1 saw/VBD/ROOT/1 No/NN/dobj/1 +././punct/2 4/CD/nummod/2 Wharf/NNP/appos/2"
    )
    outcomes = [edit(doc, [Swap(range(1, 2), range(2, stop))]) for stop in (3, 4, 5, 6)]
    assert all("abbreviation" in outcome.reason for outcome in outcomes[:3])
    assert outcomes[3].perturbed == "We No. 4 Wharf saw."
    assert "abbreviation" in edit(doc, [Replace(2, "Nos")]).reason


def test_lower_cased_text_gains_no_capital():
    texts = ["old dogs chase the ball.", "Old dogs chase the ball.", "old dogs bark. cats hiss."]
    assert sa.perturb(texts, "mod_noun") == [None, "Dogs old chase the ball.", None]
    assert sa.perturb(texts, "mod_noun", lower_case=True) == [
        "dogs old chase the ball.",
        "Dogs old chase the ball.",
        None,
    ]


def test_perturb_names_the_option_for_lower_cased_text(cli):
    assert "--lower-case" in cli("perturb", "old dogs chase the ball.")[2]
    assert "dogs old chase" in cli("perturb", "old dogs chase the ball.", "--lower-case")[1]
