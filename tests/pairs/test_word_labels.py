import pytest

from syntactic_anomalies.pairs.loading import load_folder
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.pairs.word_labels import Words, with_edit_spans


def edited(pairs):
    words = Words.of(pairs)
    texts = pairs.sentences[words.rows[words.labels]]
    return [text[a:b] for text, (a, b) in zip(texts, words.spans[words.labels], strict=True)]


@pytest.mark.parametrize(
    ("bad", "spans", "expected", "note"),
    [
        ("The dog don't bark.", None, ["don't"], None),
        ("The dog don't bark.", [[(8, 12)], [(8, 10)]], ["don't"], None),
        ("The dog don't bark.", [[], [(4, 7)]], ["dog"], None),
        ("The dog don't bark.", [[(0, 3)], [(0, 3)]], ["don't"], "differ outside their stored"),
        ("Dog the doesn't bark.", None, ["Dog", "the"], None),
        ("The dog doesn't bark?", None, [], "leave out 2 of 2"),
    ],
)
def test_the_edited_words(bad, spans, expected, note, notes):
    pairs = Pairs.of("task", ["The dog doesn't bark.", bad], [0, 1], ["a", "a"], spans)
    found = with_edit_spans(pairs)
    assert edited(found) == expected
    assert [note in text for text in notes] == [True] * bool(note)


def test_built_pairs_keep_their_spans(dataset, notes):
    for name in ("mod_noun", "verb_ob", "subn_obn", "agree_shift"):
        task = load_folder(dataset).configs[name]
        assert with_edit_spans(task).spans.tolist() == task.spans.tolist() and not notes
