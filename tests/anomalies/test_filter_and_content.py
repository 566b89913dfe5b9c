import pytest
from anomalies.hand_parsed import sentence

from syntactic_anomalies.anomalies import ENGLISH, apply, check_sentence, check_text, tense


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "does not start"),
        ("cats purr.", "does not start"),
        ("Cats purr", "does not end"),
        ("Cats  purr.", "spaces"),
        ("Cats, um, purr.", "filler"),
        ("The the cats purr.", "stuttered"),
        ("CATS PURR.", "capitals"),
        ("Cats pu\x00rr.", "unprintable"),
        ("A" + " b c" * 300 + ".", "longer than"),
    ],
)
def test_unfit_text_is_skipped(text, reason):
    assert reason in check_text(text).reason


@pytest.mark.parametrize("text", ["“Cats purr!”", "(3 cats purr.)", "We re-read the umbrella ad."])
def test_fit_text_passes(text):
    assert check_text(text) is None


def test_a_sentence_needs_a_main_verb_and_must_be_single():
    assert check_sentence(sentence("Fat/JJ/amod/1 cats/NNS/ROOT/1")).reason == "no main verb"
    two = sentence("Go/VB/ROOT/0 +././punct/0 Run/VB/conj/0")
    assert check_sentence(two).reason == "more than one sentence"


@pytest.mark.parametrize(
    ("notation", "expected"),
    [
        ("It/PRP/nsubj/2 has/VBZ/aux/2 gone/VBN/ROOT/2", "present"),
        ("It/PRP/nsubj/1 went/VBD/ROOT/1", "past"),
        ("It/PRP/nsubj/2 may/MD/aux/2 go/VB/ROOT/2", "other"),
        ("Go/VB/ROOT/0", "other"),
    ],
)
def test_tense(notation, expected):
    assert check_sentence(sentence(notation)) is None
    assert tense(sentence(notation)) == expected


def test_content_words_keep_main_verb_have_and_whole_hyphenated_words():
    doc = sentence(
        "Ann/NNP/nsubj/1 has/VBZ/ROOT/1 a/DT/det/6 built/VBN/amod/6 +-/HYPH/punct/3 "
        "+in/RP/prt/3 oven/NN/dobj/1"
    )
    assert ENGLISH.content_words(doc) == "ann has built-in oven"
    assert apply("agree_shift", doc).content_perturbed == "ann have built-in oven"
    assert apply("verb_ob", doc).content_perturbed == "ann built-in oven has"


def test_a_flipped_copula_leaves_equal_content():
    pair = apply("agree_shift", sentence("Ann/NNP/nsubj/1 is/VBZ/ROOT/1/be ill/JJ/acomp/1"))
    assert pair.content_original == pair.content_perturbed == "ann ill"
