import pytest
from hypothesis import given
from hypothesis import strategies as st

from syntactic_anomalies.anomalies.content import spell_content
from syntactic_anomalies.corpus import detokenize, identity, normalize, split_sentences
from syntactic_anomalies.corpus.text import paragraphs


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rains.", "Does it pour?", "Yes!"],
        ["She left.", '"Wait," he said.', "(Nobody did.)"],
        ['"Stop!" she said.', "He stopped."],
        ["Dr. Frog sees St. Kilda in Fig. 3 of the U.S. Coast Guide."],
        ["Supt. Moss reads Sect. 4 in Apt. 9.", "She left."],
        ["It costs 3.50 now.", "12 people paid."],
        ["So do I.", "We wait . . . Nothing comes."],
        ["It was “late.”", "“Go,” she said."],
    ],
)
def test_cells_split_at_sentence_ends(sentences):
    assert split_sentences(" ".join(sentences)) == sentences
    assert split_sentences("  ".join(sentences)) == sentences


@pytest.mark.parametrize(
    ("tokenized", "text"),
    [
        ("We don 't know , and it 's late .", "We don't know, and it's late."),
        ("They ca n't pay $ 5 ( or 10 % ) .", "They can't pay $5 (or 10%)."),
        ('" Go home , " she said .', '"Go home," she said.'),
        ('It is over . "', 'It is over."'),
        ("`` Wait '' , he said -LRB- twice -RRB- .", '"Wait", he said (twice).'),
        ("A low @-@ cost tent holds 1 @,@ 000 .", "A low-cost tent holds 1,000."),
        ("The bakers ' ovens are cold .", "The bakers' ovens are cold."),
    ],
)
def test_tokenized_text_is_restored(tokenized, text):
    assert detokenize(tokenized) == text
    assert split_sentences(tokenized) == [text]


def test_lower_cased_cells_split_at_sentence_ends():
    sentences = ["mr. j. moss reads no. 4, e.g. at 5 p.m. daily.", '"why?" she asked.', "so do i."]
    assert split_sentences(" ".join(sentences), lower_case=True) == sentences


def test_duplicates_ignore_case_spacing_and_punctuation_but_not_order():
    assert identity('"It  isn’t late."') == identity("it isn't LATE")
    assert identity("Dogs chase cats.") != identity("Cats chase dogs.")


@given(st.text("aB1 .!?\"'\n\u00a0", max_size=60))
def test_splitting_loses_no_character(text):
    assert "".join("".join(split_sentences(normalize(text))).split()).replace('"', "''") == "".join(
        text.split()
    ).replace('"', "''")


def test_a_long_run_of_marks_is_broken_up_before_it_is_normalised():
    """Python sorts a run by insertion, so this one would take many minutes whole."""
    marks = "\u0301" * 450_000 + "\u0316" * 450_000
    pieces = normalize(f"x{marks}").split("\u034f")
    assert "".join(pieces).count("\u0316") == 450_000 and max(map(len, pieces)) == 31


def test_a_heading_is_a_paragraph_and_a_wrapped_line_is_not():
    assert paragraphs("History\r\n \r\nIt rains\r\nall day.") == ["History", "It rains all day."]
    long = "It rains all day. " * 20
    assert paragraphs(f"History\n{long}\nSee also") == ["History", long.strip(), "See also"]


def test_vowel_signs_belong_to_their_word():
    assert identity("लड़का जाता है।") == "लड़का जाता है" != identity("लड़की जाती है।")
    assert identity("Add ½ cup ❤️") == "add ½ cup"
    assert spell_content({0: 0}, [(0, "जाती,")]) == "जाती"
