"""Only plain English sentences that nobody marked as broken are labelled normal."""

import json
import os

import datasets
import pytest
from support import manifest, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.analyses.data import StudyData
from syntactic_anomalies.anomalies import PAPER_ANOMALIES
from syntactic_anomalies.core.errors import InputWarning
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.corpus import read_tables
from syntactic_anomalies.pairs.importing.label_columns import NormalLabel, read_labels
from syntactic_anomalies.runs.probing.data import add_clean

pytestmark = pytest.mark.filterwarnings("ignore::syntactic_anomalies.core.errors.InputWarning")

GOOD = ["The farmer sold an old horse.", "A young nurse carries the heavy bag."]
BROKEN = "The tall guard lock a small gates."
SPANISH = ["El granjero vende un caballo viejo.", "Mi vecina lleva una bolsa muy grande."]


def write(path, lines):
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def built(source, **options):
    folder = sa.build(source, out=source.parent / "out", **options)
    parts = [rows for (config, _), rows in stored_rows(folder).items() if config in PAPER_ANOMALIES]
    return {row["sentence"] for rows in parts for row in rows if row["label"] == 0}


def clean(source, normal=None, **options):
    data = StudyData([])
    add_clean(data, str(source), None, ReadOptions(**options), NormalLabel.parse(normal))
    return set(data.clean.sentences.sentences)


BOTH_WAYS = pytest.mark.parametrize("normal", [built, clean])


@BOTH_WAYS
def test_wikitext_is_restored_and_markup_is_skipped(tmp_path, normal):
    lines = [
        " = Horses = ",
        " The farm keeps 2 @,@ 500 short @-@ haired goats . The <unk> owns a big barn . ",
        " A strong horse pulls 1 @.@ 5 tons . The vet lists these : ",
        "The farmer sold an <i>old</i> horse.",
        SPANISH[0],
    ]
    assert normal(write(tmp_path / "wiki.tokens", lines)) == {
        "The farm keeps 2,500 short-haired goats.",
        "A strong horse pulls 1.5 tons.",
    }


def test_skipped_text_is_counted_in_the_card(tmp_path):
    built(write(tmp_path / "a.txt", [*GOOD, SPANISH[0], "The <unk> owns a big barn."]))
    counts = manifest(tmp_path / "out", "build.json")["filtered"]
    assert counts == {"not English": 1, "contains a placeholder": 1}
    assert "| not English | 1 |" in (tmp_path / "out/README.md").read_text()


@BOTH_WAYS
def test_only_the_book_is_read_of_a_gutenberg_file(tmp_path, normal):
    lines = [
        "The publisher gives no legal advice.\n",
        "*** START OF THIS PROJECT GUTENBERG EBOOK A FARM ***\n",
        "The farmer sold an _old\nhorse_. A young nurse carries the heavy bag.\n",
        "*** END OF THIS PROJECT GUTENBERG EBOOK A FARM ***\n",
        "The library welcomes new volunteers.",
    ]
    assert normal(write(tmp_path / "book.txt", lines), paragraphs=True) == set(GOOD)


@BOTH_WAYS
@pytest.mark.parametrize(
    ("lines", "language"),
    [([*SPANISH, GOOD[0]], "Spanish"), (["农夫卖了一匹老马。", "我们每天早上喝茶。"], "Chinese")],
)
def test_a_foreign_corpus_is_refused_by_its_language(tmp_path, normal, lines, language):
    with pytest.raises(sa.InputError, match=f"mostly in {language}"):
        normal(write(tmp_path / "a.txt", lines))


@BOTH_WAYS
def test_a_lower_cased_corpus_is_admitted_by_the_option_that_is_named(tmp_path, normal):
    source = write(tmp_path / "a.txt", [text.lower().replace(".", " .") for text in GOOD])
    with pytest.raises(sa.InputError, match="pass --lower-case"):
        normal(source)
    assert normal(source, lower_case=True) == set(map(str.lower, GOOD))


@BOTH_WAYS
def test_lower_cased_running_text_is_cut_into_sentences(tmp_path, normal):
    source = write(tmp_path / "a.txt", [" ".join(GOOD).lower()])
    assert normal(source, lower_case=True) == set(map(str.lower, GOOD))


def test_the_option_is_named_when_it_would_help_and_only_then(tmp_path):
    with pytest.warns(InputWarning, match="67% of the text.*--lower-case"):
        built(write(tmp_path / "a.txt", ["12 old men sold a horse.", *map(str.lower, GOOD)]))
    with pytest.raises(sa.InputError, match="final punctuation"):
        built(write(tmp_path / "b.txt", [text.lower()[:-1] for text in GOOD]))


@BOTH_WAYS
@pytest.mark.parametrize(
    ("header", "good", "broken"),
    [
        ("", "k1\t1\t\t{}", "k1\t0\t*\t{}"),
        ("", "k1\t1\t\t{}", "k1\t\t*\t{}"),
        ("", "k1\t 1\t \t {}", "k1\t 0\t *\t {}"),
        ("", "te\tO\t{}", "te\tI\t{}"),
        ("label\ttext", "acceptable\t{}", "unacceptable\t{}"),
        ("verdict\ttext", "Grammatical\t{}", "Ungrammatical\t{}"),
        ("is_grammatical\ttext", "True\t{}", "False\t{}"),
        ("ungrammatical\ttext", "0\t{}", "1\t{}"),
        ("acceptable\ttext", "1e+00\t{}", "0.00\t{}"),
        ("judgment\ttext", "\t{}", "*\t{}"),
        ("mark\ttext", "ok\t{}", "?*\t{}"),
        ("condition\ttext", "gram\t{}", "ungram\t{}"),
    ],
)
def test_rows_labelled_as_broken_are_left_out(tmp_path, normal, header, good, broken):
    lines = [header, broken.format(BROKEN), *map(good.format, GOOD)]
    assert normal(write(tmp_path / "a.tsv", lines)) == set(GOOD)


def test_left_out_rows_are_counted_with_those_of_an_unlabelled_test_split(tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    write(corpus / "train.tsv", [*(f"k\t1\t\t{text}" for text in GOOD), f"k\t0\t*\t{BROKEN}"])
    write(corpus / "test.tsv", ["index\tsentence", "0\tThe old cook bake a fresh loaves."])
    assert built(corpus) == set(GOOD)
    assert manifest(tmp_path / "out", "build.json")["not_labelled_normal"] == 2
    assert "leaving out 2 that are not labelled normal" in (tmp_path / "out/README.md").read_text()


def test_class_names_in_parquet_mark_broken_rows(tmp_path):
    rows = datasets.Dataset.from_dict({"sentence": [*GOOD, BROKEN], "label": [1, 1, 0]})
    names = datasets.ClassLabel(names=["unacceptable", "acceptable"])
    rows.cast_column("label", names).to_parquet(tmp_path / "a.parquet")
    assert built(tmp_path / "a.parquet") == set(GOOD)


@BOTH_WAYS
@pytest.mark.parametrize(
    ("header", "good", "broken"),
    [
        ("label", "1", "0"),
        ("is_correct", "1.0", "0.0"),
        ("has_error", "False", "True"),
        ("well-formed", "yes", "no"),
        ("richtig", "1", "0"),
        ("quality", "good", "bad"),
        ("acceptability", "7", "2"),
        ("target", "1", "-1"),
        ("label", "original", "corrupted"),
        ("label", "+", "-"),
        ("condition", "+gram", "-gram"),
        ("mark", "ok", "??"),
        ("grammatisch", "ja", "nein"),
        ("judged", "✓", "x"),
        ("error", "", "x"),
        ("Mistake", "", "word order"),
    ],
)
def test_labels_of_unclear_meaning_are_refused_until_it_is_said(
    tmp_path, normal, header, good, broken
):
    lines = [f"text,{header}", *(f"{text},{good}" for text in GOOD), f"{BROKEN},{broken}"]
    source = write(tmp_path / "a.csv", lines)
    with pytest.raises(sa.InputError, match=f"pass --normal '?{header}=.* pass --normal all"):
        normal(source)
    assert normal(source, normal=f"{header}={good}") == set(GOOD)
    with pytest.raises(sa.InputError, match="no column 'lable'"):
        normal(source, normal="lable=1")


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("stars", ["*", ""]),
        ("influencer_score", [0.3, 0.9]),
        ("instagram", [0, 1]),
        ("referred", ["yes", "no"]),
        ("judgment_date", ["2020-01-02", "2021-03-04"]),
        ("edits", [3, 14]),
        ("acceptance", ["oral", "poster"]),
        ("topic", ["sport", "anomaly detection"]),
        ("status", ["normalized", "not normalized"]),
        ("label", ["positive", "negative"]),
    ],
)
def test_an_ordinary_column_needs_no_option(tmp_path, header, values):
    rows = [
        f"{n},x,{text},{value}" for n, (text, value) in enumerate(zip(GOOD, values, strict=True))
    ]
    assert built(write(tmp_path / "a.csv", [f"id,user,text,{header}", *rows])) == set(GOOD)


def test_stars_that_judge_nothing_have_a_remedy(tmp_path):
    source = write(tmp_path / "a.csv", ["text,hotel", f"{GOOD[0]},*", f"{GOOD[1]},**"])
    with pytest.raises(sa.InputError, match=r"in 'hotel'.*pass --normal all"):
        built(source)
    assert built(source, normal="all") == set(GOOD)


def test_a_judgment_inside_an_object_is_refused(tmp_path):
    rows = [json.dumps({"text": text, "meta": {"is_acceptable": 1}}) for text in GOOD]
    with pytest.raises(sa.InputError, match="under 'is_acceptable' in 'meta'"):
        built(write(tmp_path / "a.jsonl", rows))
    assert built(tmp_path / "a.jsonl", normal="all") == set(GOOD)


def test_the_option_settles_a_column_and_keeps_a_label_in_force(tmp_path):
    rows = ["text,ecg", f"{GOOD[0]},normal", f"{GOOD[1]},anomalous"]
    assert built(write(tmp_path / "a.csv", rows), normal="all") == set(GOOD)
    rows = ["text,source,acceptable", f"{GOOD[0]},wiki,1", f"{GOOD[1]},web,1", f"{BROKEN},wiki,0"]
    assert built(write(tmp_path / "a.csv", rows), normal="source=wiki") == {GOOD[0]}


def test_an_unrelated_label_needs_one_option_which_spares_no_broken_sentence(tmp_path):
    (corpus := tmp_path / "corpus").mkdir()
    write(corpus / "a.csv", ["text,label", f"{GOOD[0]},1", f"{GOOD[1]},0"])
    write(corpus / "b.csv", ["text,acceptable", f"{GOOD[0]},1", f"{BROKEN},0"])
    assert built(corpus, normal="all") == set(GOOD)
    write(corpus / "b.csv", ["text,acceptable", f"{GOOD[0]},1", f"{BROKEN},0", f"{GOOD[1]},#REF!"])
    with pytest.raises(sa.InputError, match="--normal acceptable=VALUE"):
        built(corpus, normal="all")


@pytest.mark.parametrize(
    ("name", "lines", "kind"),
    [
        ("a.m2", [f"S {BROKEN}", "A 3 4|||R:VERB:SVA|||locks|||REQUIRED|||-NONE-|||0"], "M2"),
        ("a.txt", [f"S {BROKEN}", "A -1 -1|||noop|||-NONE-|||REQUIRED|||-NONE-|||0"], "M2"),
        ("a.tsv", ["Guards\tc", "locks\ti", "gates\tc", ".\tc", ""] * 2, "CoNLL"),
        ("a.txt", ["1 Guards NNS O", "2 locks VBZ ERR", "3 . . O", ""] * 2, "CoNLL"),
        ("a.csv", ["word,label", "Guards,c", "locks,i", ".,c"], "CoNLL"),
    ],
)
def test_a_corpus_of_errors_is_refused_by_its_format(tmp_path, name, lines, kind):
    with pytest.raises(sa.InputError, match=kind):
        built(write(tmp_path / name, lines))


@pytest.mark.parametrize(
    "other",
    [
        "label\n{},2\n{},0",
        "normal\n{},It is so.\n{},It is not so.",
        "year,genre,verified\n{},1990,a,1\n{},1991,b,0",
    ],
)
def test_other_columns_are_no_labels_of_acceptability(tmp_path, other):
    source = write(tmp_path / "a.csv", ["text," + other.format(*GOOD)])
    assert built(source, column="text") == set(GOOD)
    assert manifest(tmp_path / "out", "build.json")["notes"] == []


def test_columns_like_label_do_not_matter_beside_a_column_of_acceptability(tmp_path):
    lines = ["text,acceptable,Label,LABEL", f"{GOOD[0]},1,a,b", f"{BROKEN},0,c,d"]
    assert built(write(tmp_path / "a.csv", lines)) == {GOOD[0]}


def test_a_second_build_does_not_read_the_first(tmp_path):
    write(tmp_path / os.fsdecode(b"caf\xe9.txt"), GOOD)
    first = stored_rows(sa.build(tmp_path, out=tmp_path / "out"))
    assert stored_rows(sa.build(tmp_path, out=tmp_path / "out")) == first
    assert manifest(tmp_path / "out", "build.json")["sources"] == ["caf\ufffd.txt"]


@pytest.mark.parametrize("other", [("flag", "*", "", ""), ("kind", *["grammatical"] * 3)])
def test_a_column_that_only_looks_like_a_label_does_not_hide_the_label(tmp_path, other):
    rows = zip(["text", *GOOD, BROKEN], ["label", "1", "1", "0"], other, strict=True)
    source = write(tmp_path / "a.csv", list(map(",".join, rows)))
    with pytest.raises(sa.InputError, match="--normal label=1"):
        built(source)
    assert built(source, normal="label=1") == set(GOOD)
    with pytest.raises(sa.InputError, match="--normal label=1"):
        read_labels(read_tables(source)[0], "mine")


@pytest.mark.parametrize(
    ("cells", "normal", "labels"),
    [
        (["1", "0", "unsure"], "1", [0, 1, None]),
        (["1", "NA", "1"], "1", [0, None, 0]),
        (["1", "0", "-1"], "1", [0, 1, None]),
        (["+", "-", ""], "+", [0, 1, None]),
        (["7", "2", "4"], "6,7", [0, 1, 1]),
    ],
)
def test_a_missing_label_is_not_taken_for_perturbed(tmp_path, cells, normal, labels):
    source = write(tmp_path / "a.csv", ["text,label", *(f"{BROKEN},{cell}" for cell in cells)])
    (table,) = read_tables(source, ReadOptions(header_rows=1))
    assert read_labels(table, "mine", NormalLabel.parse(f"label={normal}")) == labels
