"""Files of pairs and of predictions that are easy to misread."""

import re
import shlex

import pytest
from stress_support import PAIRS
from support import manifest, result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.corpus import read_tables
from syntactic_anomalies.scoring.nli import LABELS
from syntactic_anomalies.stress.corpora import Columns, read_rows
from syntactic_anomalies.stress.evaluate.released import name_test

FEW = PAIRS[:4]
NAMES = ["premise", "hypothesis", "label"]


def write(path, rows):
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows), encoding="utf-8")
    return path


def pairs(path, **options):
    (table,) = read_tables(path, ReadOptions(**options))
    rows, _ = read_rows(table, "test", Columns({}), {}, option="--labels")
    return [[row.premise, row.hypothesis, LABELS[row.label]] for row in rows.values()]


def test_stray_quotes_are_text(tmp_path):
    rows = [
        ['"It is late, he said.', "He spoke.", "entailment"],
        ["The gate is open.", 'The gate is locked."', "contradiction"],
    ]
    assert pairs(write(tmp_path / "a.tsv", [NAMES, *rows])) == rows


def test_the_gold_label_of_glue_is_the_last_cell(tmp_path):
    header = ["index", "sentence1", "sentence2", "label1", "gold_label"]
    rows = [[n, p, h, *["neutral"] * (1 + 4 * (n % 2)), y] for n, (p, h, y) in enumerate(FEW)]
    assert pairs(write(tmp_path / "a.tsv", [header, *rows])) == FEW


def test_a_second_header_row_without_numbers(tmp_path):
    path = write(tmp_path / "a.tsv", [NAMES, ["What is given", "What may follow", "Answer"], *FEW])
    with pytest.raises(sa.InputError, match="pass --header-rows 2"):
        pairs(path)
    assert pairs(path, header_rows=2) == FEW
    with pytest.raises(sa.InputError, match="cannot tell which label 'entails!'"):
        pairs(write(path, [NAMES, [*FEW[0][:2], "entails!"], *FEW]))


def test_advice_on_word_problems_says_that_options_are_the_corpuss(tmp_path):
    corpus = write(tmp_path / "a.tsv", [NAMES, *FEW])
    rows = [["Sums"], ["id", "question", "year"], [1, "Tim had 75 bags. How many are left?", 2001]]
    problems = write(tmp_path / "b.tsv", rows)
    with pytest.raises(sa.InputError, match=r"--skip-lines 1.*without the corpus"):
        sa.stress.build(corpus, word_problems=problems, out=tmp_path / "out")
    folder = sa.stress.build(word_problems=problems, skip_lines=1, out=tmp_path / "out")
    assert manifest(folder, "build.json")["configs"]["numerical"]["test"]["rows"] == 3


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("negation-matched", ("negation", "matched")),
        ("negation_Matched", ("negation", "matched")),
        ("Word Overlap (mis-matched)", ("word_overlap", "mismatched")),
        ("matched/LengthMismatch", ("length_mismatch", "matched")),
        ("length_mismatch", ("length_mismatch", "test")),
        ("Mine-Matched", ("Mine", "matched")),
        ("mine(2)", ("mine(2)", "test")),
    ],
)
def test_a_test_is_named_in_any_spelling(name, expected):
    assert name_test(name) == expected


def answers(right, *more):
    """Four rows of one test, of which the first `right` are answered rightly."""
    wrong = dict(zip(LABELS, LABELS[1:] + LABELS[:1], strict=True))
    return [[p, h, y, y if n < right else wrong[y], *more] for n, (p, h, y) in enumerate(FEW)]


def accuracies(source, **options):
    folder = sa.stress.score(source, out=source.parent / "out", **options)
    return {row["encoder"]: row["value"] for row in result_rows(folder, metric="accuracy")}


def test_one_column_never_has_two_roles(tmp_path):
    source = write(tmp_path / "negation.tsv", [[*NAMES[:2], "gold", "label"], *answers(3)])
    assert accuracies(source, column="prediction=label") == {"model": 0.75}
    with pytest.raises(sa.InputError, match="two roles"):
        accuracies(source, column=["prediction=label", "label=Label"])
    write(source, [[*NAMES[:2], "truth", "label"], *answers(3)])
    with pytest.raises(sa.InputError, match=r"cannot also be.*--column label=HEADER"):
        accuracies(source, column="prediction=label")


def test_two_models_are_not_pooled(tmp_path):
    rows, expected = [*answers(3, "a"), *answers(1, "b")], {"a": 0.75, "b": 0.25}
    source = write(tmp_path / "negation.tsv", [[*NAMES, "prediction", "model_name"], *rows])
    assert accuracies(source) == expected
    write(source, [[*NAMES, "prediction", "Run by"], *rows])
    with pytest.raises(sa.InputError, match="4 of the 8 rows") as refusal:
        accuracies(source)
    (column,) = shlex.split(re.search(r"--column (.+)\.$", str(refusal.value))[1])
    assert accuracies(source, column=column) == expected


def test_one_model_is_not_taken_for_several(tmp_path):
    rows = [["The gate is open.", "neutral", "neutral", "a"]] * 4
    header = ["premise", "label", "prediction", "model_name"]
    assert accuracies(write(tmp_path / "mine.tsv", [header, *rows]), name="mine") == {"mine": 1}


@pytest.mark.parametrize(
    ("tests", "prefixes", "splits"),
    [
        (["antonym_matched", "antonym_mismatched"], ["mnli", "mnli"], ["matched", "mismatched"]),
        (["antonym", "antonym"], ["antonym/matched", "dev"], ["matched", "dev"]),
        (["antonym_matched"], ["validation_matched"], ["validation_matched"]),
    ],
)
def test_an_id_with_a_colon_does_not_pool_two_splits(tests, prefixes, splits, tmp_path):
    rows = [
        [*row, f"{prefix}:{n}"]
        for test, prefix in zip(tests, prefixes, strict=True)
        for n, row in enumerate(answers(3, test))
    ]
    source = write(tmp_path / "a.tsv", [[*NAMES, "prediction", "test", "source_id"], *rows])
    found = result_rows(sa.stress.score(source, out=tmp_path / "out"), metric="accuracy")
    assert [(row["split"], row["n"]) for row in found] == [(split, 4) for split in splits]


def test_a_tests_name_may_be_typed_in_full_width():
    assert name_test("\uff4e\uff45gation_matched") == ("negation", "matched")
