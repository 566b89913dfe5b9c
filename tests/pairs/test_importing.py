"""`import-pairs`. The tables are model-written, in the layouts of the public benchmarks."""

import csv
import gzip
import json

import datasets
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import manifest, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.corpus.words import differing_spans

PAIRS = [("The dogs bark.", "The dogs barks."), ("She sees herself.", "She sees himself.")]
# What tidying would change: spaces, a soft hyphen, a loose accent, tokenised text, a formula.
UNTIDY = [
    (" Der  Hund bellt ", "Der\u00a0Hund bel\u00adlen"),
    ("l' e\u0301le\u0300ve ne vient pas .", "l' e\u0301le\u0300ve ne viennent pas ."),
    ('"Go," she said. He went.', '=She "go",\nsaid.'),
]


def write(path, header, rows, delimiter=","):
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([*[header] * bool(header), *rows])
    return path


def pairs_in(folder):
    """By config, as `load_dataset` gives them."""
    found = {}
    for name in manifest(folder, "build.json")["configs"]:
        texts = [
            r["sentence"] for s in datasets.load_dataset(str(folder), name).values() for r in s
        ]
        found[name] = sorted(zip(texts[::2], texts[1::2], strict=True))
    return found


@pytest.fixture
def imported(tmp_path):
    return lambda *files, **options: sa.import_pairs(files, out=tmp_path / "out", **options)


@pytest.mark.parametrize(
    "header",
    [
        ("sentence_good", "sentence_bad", "UID"),
        ("sen", "wrong_sen", "phenomenon"),
        ("source_sentence", "target_sentence", "PID"),
    ],
)
def test_a_benchmark_needs_no_options(header, imported, tmp_path):
    rows = [(*PAIRS[0], "SV-#"), (*PAIRS[1], "no")]
    out = imported(write(tmp_path / "data.tsv", header, rows, "\t"))
    assert pairs_in(out) == {"SV-#": PAIRS[:1], "no": PAIRS[1:]}


def test_clams_pairs_each_false_line_with_the_true_one_above(imported, tmp_path):
    lines = ["True\tcats purr", "True\tdogs bark", "False\tdogs barks", "False\tdogs barking"]
    (tmp_path / "agrmt.txt").write_text("\n".join(lines))
    with pytest.warns(UserWarning, match="Left out 1 rows: a True sentence has no False"):
        out = imported(tmp_path / "agrmt.txt")
    assert pairs_in(out) == {"agrmt": [("dogs bark", "dogs barking"), ("dogs bark", "dogs barks")]}


def test_labelled_sentences_that_are_no_pairs_are_refused(imported, tmp_path):
    rows = [(n < 10, f"This is line {n}") for n in range(20)]
    with pytest.raises(sa.InputError, match="do not come in pairs"):
        imported(write(tmp_path / "sorted.tsv", None, rows, "\t"))


def test_two_languages_never_share_a_config(imported, tmp_path):
    header = ("sen", "wrong_sen", "phenomenon", "lang")
    for language, pair in zip(("eng", "deu"), PAIRS, strict=True):
        write(tmp_path / "in" / f"{language}.csv", header, [(*pair, "SV-P", language)])
        write(tmp_path / language / "agrmt.txt", None, zip((True, False), pair, strict=True), "\t")
    expected = {"eng_SV-P": PAIRS[:1], "deu_SV-P": PAIRS[1:]}
    assert pairs_in(imported(tmp_path / "in")) == expected
    rows = [(*PAIRS[0], "SV-P", "eng"), (*PAIRS[1], "SV-P", "deu")]
    assert pairs_in(imported(write(tmp_path / "both.csv", header, rows))) == expected
    assert len(pairs_in(imported(tmp_path / "eng", tmp_path / "deu"))) == 2
    assert pairs_in(imported(tmp_path / "in", task="phenomenon")) == {"SV-P": sorted(PAIRS)}


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.jsonl"])
def test_the_text_is_kept_exactly_if_that_is_asked(name, imported, tmp_path):
    path = write(tmp_path / name, ("x", "y"), UNTIDY, "\t" if name == "a.tsv" else ",")
    if name == "a.jsonl":
        path.write_text("\n".join(json.dumps({"x": x, "y": y}) for x, y in UNTIDY))
    assert pairs_in(imported(path, good="x", bad="y", verbatim=True)) == {"a": sorted(UNTIDY)}
    assert pairs_in(imported(path, good="x", bad="y"))["a"] == [
        UNTIDY[2],
        ("Der Hund bellt", "Der Hund bellen"),
        ("l' élève ne vient pas .", "l' élève ne viennent pas ."),
    ]


def test_every_row_is_kept_or_counted(cli, tmp_path):
    rows = [*PAIRS, PAIRS[0], ("It is.", "It is."), ("No other half.", " ")]
    path = write(tmp_path / "mine.csv", ("good", "bad"), rows)
    code, printed, warned = cli("import-pairs", path, "--language", "no", "--out", tmp_path / "out")
    assert code == 0 and "Wrote 4 pairs" in printed and "a half is empty (1)" in warned
    about = manifest(tmp_path / "out", "build.json")
    assert about["imported"] == {"pairs": 4, "identical_halves": 1, "repeated": 1}
    ids = {row["pair_id"] for rows in stored_rows(tmp_path / "out").values() for row in rows}
    assert len(ids) == 4 and "- 'no'" in (tmp_path / "out/README.md").read_text()


def test_text_that_cannot_be_stored_is_counted(imported, tmp_path):
    rows = [PAIRS[0], ("It is.", "It \ud83d."), ("It is.", "It " * 7000)]
    (tmp_path / "t.jsonl").write_text("\n".join(json.dumps({"good": a, "bad": b}) for a, b in rows))
    with pytest.warns(UserWarning, match="Left out 2 rows: .*not valid Unicode.*over 20,000"):
        assert pairs_in(imported(tmp_path / "t.jsonl")) == {"t": PAIRS[:1]}


def test_a_task_name_stays_text_and_inside_the_folder(imported, tmp_path):
    tasks = ["../up", "clean", "A", "a", "<b>[x]", "verb_content_only"]
    rows = [(f"It is {n}.", f"It are {n}.", task) for n, task in enumerate(tasks)]
    with pytest.warns(UserWarning, match="cannot be a config's name"):
        out = imported(write(tmp_path / "t.csv", ("good", "bad", "task"), rows))
    assert list(pairs_in(out)) == ["_up", "clean_", "A", "a_", "_b_[x]", "verb_content_only_"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "t.csv"]


def test_an_accent_that_is_saved_in_two_ways_makes_one_task(imported, tmp_path):
    rows = [("It is.", "It are.", "\u00e9lision"), ("He was.", "He were.", "e\u0301lision")]
    out = imported(write(tmp_path / "t.csv", ("good", "bad", "task"), rows))
    assert {task: len(pairs) for task, pairs in pairs_in(out).items()} == {"\u00e9lision": 2}


def test_no_sentence_is_in_two_splits_whatever_the_order(imported, tmp_path):
    nouns = [f"{a}{b}{c}" for a in "bcdfg" for b in "aeiou" for c in "lmnp"]
    rows = [(f"{n} runs", f"{n} run", "one") for n in nouns]
    rows += [(f"{n} run", f"{n} runs", "other") for n in nouns[::2]]
    found = [
        stored_rows(imported(write(tmp_path / "t.csv", ("good", "bad", "task"), order)))
        for order in (rows, rows[::-1])
    ]
    places = [{(r["sentence"], split) for (_, split), own in f.items() for r in own} for f in found]
    assert places[0] == places[1] and len(places[0]) == 2 * len(nouns)
    assert len(found[0]["one", "test"]) / 2 == pytest.approx(10, abs=1)


@pytest.mark.parametrize(
    ("header", "options", "cause", "remedy"),
    [
        (("x", "y"), {}, "Name their columns with --good and --bad", {"good": "x", "bad": "y"}),
        (None, {}, "--header-rows 0", {"header_rows": 0, "good": 1, "bad": 2}),
        (("source_sentence", "target_sentence"), {}, "--good and --bad", None),
        (("x", "y"), {"good": "x"}, "Name both columns", None),
        (("x", "y"), {"good": "x", "bad": "X"}, "both name the column", None),
        (("x", "y"), {"good": "x", "bad": "z"}, "no column 'z'", None),
        (("good", "bad"), {"language": "German"}, "takes a code", {"language": "de"}),
    ],
)
def test_a_table_that_cannot_be_read_says_why(header, options, cause, remedy, imported, tmp_path):
    path = write(tmp_path / "t.csv", header, PAIRS)
    with pytest.raises(sa.InputError, match=cause):
        imported(path, **options)
    assert not (tmp_path / "out").exists()
    if remedy:
        assert pairs_in(imported(path, **remedy)) == {"t": sorted(PAIRS)}


@pytest.mark.parametrize(
    ("good", "bad", "marked"),
    [
        ("The dogs bark.", "The dogs barks.", (["bark"], ["barks"])),
        ("A red hat fell.", "A hat red fell.", (["red hat"], ["hat red"])),
        ("Ann saw the big Bob.", "Bob saw the big Ann.", (["Ann", "Bob"], ["Bob", "Ann"])),
        ("He has left now.", "He left now.", (["has left"], ["left"])),
        ("It doesn't go", "It don't go up", (["doesn't go"], ["don't go up"])),
        ("लड़का जाता है", "लड़का जाती है", (["जाता"], ["जाती"])),
        ("他吃了饭", "他吃着饭", (["了"], ["着"])),
    ],
)
def test_spans_mark_the_difference(good, bad, marked):
    spans = zip((good, bad), differing_spans(good, bad), strict=True)
    assert tuple([text[start:end] for start, end in own] for text, own in spans) == marked


sentences = st.lists(st.sampled_from(["a", "A", "bb", "c", "."]), min_size=1, max_size=7).map(
    " ".join
)


@given(sentences, sentences)
def test_two_sentences_are_alike_outside_their_spans(one, other):
    def outside(text, spans):
        cuts = [0, *(end for span in spans for end in span), len(text)]
        assert cuts == sorted(cuts) and all(start < end for start, end in spans)
        return [text[start:end] for start, end in zip(cuts[::2], cuts[1::2], strict=True)]

    ones, others = differing_spans(one, other)
    assert outside(one, ones) == outside(other, others)


def test_the_public_benchmarks_are_imported_whole(shared, imported):
    for name, tasks, count in (("clams", 8, 4620), ("rublimp", 1, 1000)):
        about = manifest(imported(shared / "data" / name), "build.json")
        assert (len(about["configs"]), about["imported"]["pairs"]) == (tasks, count)
    path = shared / "data/blimp/passive_1.jsonl.gz"
    rows = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    with pytest.warns(UserWarning, match="2 pairs have the same text in both halves"):
        found = pairs_in(imported(path))
    assert found == {"passive_1": sorted((r["sentence_good"], r["sentence_bad"]) for r in rows)}
