import numpy as np
import pytest
from support import stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.core.errors import InputWarning

GLOVE = "the 1 0\nowl 0 2\n. . . 9 9\nn't 4 4\ndoes 0 0\n"


def test_bow_cannot_tell_reordered_halves_apart(dataset):
    for config in ("mod_noun", "verb_ob", "subn_obn"):
        vectors = sa.encode(
            [row["sentence"] for row in stored_rows(dataset)[config, "train"]], "bow"
        )
        np.testing.assert_array_equal(vectors[::2], vectors[1::2])


def test_bow_is_the_mean_of_lower_cased_vectors(parser):
    expected = np.mean([parser.vocab[word].vector for word in ("apple", "pie")], axis=0)
    np.testing.assert_allclose(sa.encode(["Apple PIE!"], "bow")[0], expected, atol=1e-6)


@pytest.mark.parametrize(
    "content", [GLOVE, "5 2\n" + GLOVE.replace("\n", " \n"), "\ufeff" + GLOVE.replace("\n", "\r\n")]
)
def test_glove_and_fasttext_files(tmp_path, content):
    (tmp_path / "v.txt").write_bytes(content.encode())
    found = sa.encode(["The owl hoots.", "Doesn’t", "Unknown."], f"glove:{tmp_path}/v.txt")
    assert found.tolist() == [[0.5, 1], [2, 2], [0, 0]]


@pytest.mark.parametrize("content", [GLOVE + "cat 1", "9 2\n" + GLOVE, "", "Some plain prose.\n"])
def test_a_damaged_vector_file_is_refused(tmp_path, content):
    (tmp_path / "v.txt").write_text(content)
    with pytest.raises(sa.InputError, match="cut short"):
        sa.encode(["The owl."], f"glove:{tmp_path}/v.txt")


def test_the_real_glove_subset(shared):
    found = sa.encode(["The", "the"], f"glove:{shared}/data/glove/glove.6B.50d.subset.txt")
    assert found.shape == (2, 50) and found[0, 0] == found[1, 0] == pytest.approx(0.418)


def test_a_callable_sees_each_distinct_sentence_once():
    seen = []

    def lengths(batch):
        seen.extend(batch)
        return [[len(text)] for text in batch]

    assert sa.encode(["bb", "a", "bb"], lengths).tolist() == [[2], [1], [2]]
    assert sorted(seen) == ["a", "bb"]
    assert sa.encode([], lengths).shape == (0, 1)


def test_a_function_in_a_file(tmp_path):
    (tmp_path / "mine.py").write_text("def embed(batch): return [[len(s), 1] for s in batch]")
    assert sa.encode(["abc"], f"python:{tmp_path}/mine.py:embed").tolist() == [[3, 1]]


@pytest.mark.parametrize("answer", [[[1.0]], [1.0, 2.0], [[1.0], [1.0, 2.0]], None])
def test_a_callable_must_give_one_vector_a_sentence(answer):
    with pytest.raises(sa.InputError, match="one vector"):
        sa.encode(["a", "b"], lambda batch: answer)


def test_word_vectors_of_a_script_with_vowel_signs(tmp_path):
    others = "".join(f"w{n} 0 0\n" for n in range(1000))
    (tmp_path / "v.txt").write_text(f"जाता 1 0\nजाती 0 1\n{others}", encoding="utf-8")
    with pytest.warns(InputWarning, match="no use for English"):
        found = sa.encode(["वह जाता।", "वह जाती।"], f"glove:{tmp_path}/v.txt")
    assert found.tolist() == [[1, 0], [0, 1]]


def test_sentences_without_a_known_word_are_counted():
    with pytest.warns(UserWarning, match="knows no word of 1 of 2 sentences"):
        assert not sa.encode(["zqxjkv vkjxqz", "A dog."], "bow")[0].any()
