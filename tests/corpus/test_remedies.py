"""A file that could be misread is refused, and the option that is named mends it."""

import json
import re

import pytest

from syntactic_anomalies.core.errors import InputError
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.corpus import read_tables

pytestmark = pytest.mark.filterwarnings("error::syntactic_anomalies.core.errors.InputWarning")

REST = ["Owls hunt small mice.", "Bakers knead the dough.", "Rain fills the barrel."]


def lines(form, texts=REST):
    return "".join(form.format(n=n, text=text) + "\n" for n, text in enumerate(texts, start=2))


def read(path, **options):
    (table,) = read_tables(path, ReadOptions(**options))
    return table.texts(table.text_columns()[0])


def write(folder, name, content):
    (folder / name).write_text(content, encoding="utf-8")
    return folder / name


def first_remedy(message):
    option, value = re.search(r"pass --([a-z-]+) (\w+)", str(message)).groups()
    return {option.replace("-", "_"): int(value) if value.isdigit() else value}


@pytest.mark.parametrize(
    ("name", "form", "first"),
    [
        ("a.csv", "{text}", "Frogs croak."),
        ("a.csv", "{text}", "Yes."),
        ("a.csv", "{text}", "Is it?"),
        ("a.csv", "{text}", "Good morning"),
        ("a.csv", "a-{n},{text}", "Hi"),
        ("a.csv", "{text}", "Well, frogs croak."),
        ("a.csv", '"{text}"', "Well, frogs croak."),
        ("a.txt", "{n}\t{text}", "Can the frog jump?"),
        ("a.csv", "{n};{text}", "Frogs croak"),
        ("a.csv", "id{n},{text}", "Frogs croak."),
        ("a.tsv", "sentence {n}\t{text}", "Frogs croak"),
        ("a.csv", "{text},positive", "Can the frog jump?"),
    ],
)
def test_a_first_sentence_is_not_lost_as_a_header(tmp_path, name, form, first):
    path = write(tmp_path, name, lines(form, [first, *REST]))
    with pytest.raises(InputError) as refusal:
        read(path)
    assert read(path, **first_remedy(refusal.value)) == [first, *REST]


@pytest.mark.parametrize(
    "content",
    [
        "Age,What did you see?\n" + lines("{n},{text}"),
        "No.,Remark\n" + lines("{n},{text}"),
        "Student answer\n" + lines("{text}"),
        ",0\n" + lines("{n},{text}"),
        "id\tflag\tcode\tfree remark\n" + lines("{n}\t1\tab\t{text}"),
        "id,text\n" + lines("{n},{text}", REST[:1]) + "id,text\n" + lines("{n},{text}", REST[1:]),
    ],
)
def test_an_unusual_header_is_still_a_header(tmp_path, content):
    assert read(write(tmp_path, "a.csv", content)) == REST


@pytest.mark.parametrize(
    "top",
    [
        "id,text\nint,string\n",
        "id,text\n,(free text)\n",
        "id,text\nRow number,What the speaker said there\n",
    ],
)
def test_a_second_header_row_is_no_sentence(tmp_path, top):
    path = write(tmp_path, "a.csv", top + lines("{n},{text}"))
    with pytest.raises(InputError, match="second row of column names") as refusal:
        read(path)
    assert read(path, **first_remedy(refusal.value)) == REST
    assert read(path, header_rows=1)[1:] == REST


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "ResponseId,Q1\nResponse ID,Describe your day.\n" + lines("R_{n},{text}")),
        ("a.csv", "# Exported today\n# By the lab\ntext\n" + lines("{text}")),
        ("a.csv", "sep=;\nid;text;year\n" + lines("{n};{text};1999")),
        ("a.tsv", "Judgements\n" + lines("k{n}\t1\t\t{text}")),
        ("a.jsonl", "# Exported today\n" + lines('{{"text": "{text}"}}')),
    ],
)
def test_what_stands_above_the_rows_is_passed_over_as_advised(tmp_path, name, content):
    path = write(tmp_path, name, content)
    with pytest.raises(InputError) as refusal:
        read(path)
    assert read(path, **first_remedy(refusal.value)) == REST


@pytest.mark.parametrize("top", ["id,text\n", ""])
def test_a_table_without_its_ending_needs_its_format(tmp_path, top):
    path = write(tmp_path, "a.dat", top + lines("{n},{text}" if top else '{{"text": "{text}"}}'))
    with pytest.raises(InputError, match="looks like a table") as refusal:
        read(path)
    assert read(path, **first_remedy(refusal.value)) == REST


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "id,text\n1,It rains, and rains.\n" + lines("{n},{text}"), "line 2: 3 cells"),
        ("a.jsonl", '{"text": "It rains."}\n{"te\n' + lines('{{"text": "{text}"}}'), "line 2"),
        ("a.tsv", "k\t1\t\tIt rains.\nk\t1\t\tIt\tpours.\n" + lines("k\t1\t\t{text}"), "line 2"),
        ("a.xlsx", "PK", "is a spreadsheet"),
    ],
)
def test_no_option_is_offered_that_would_lose_rows(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(write(tmp_path, name, content))
    assert "--" not in str(refusal.value)


def test_advice_says_that_it_would_reach_the_other_files(tmp_path):
    write(tmp_path, "a.csv", "id,text\n" + lines("{n},{text}"))
    write(tmp_path, "b.csv", "Our survey\nid,text\n" + lines("{n},{text}"))
    with pytest.raises(InputError, match=r"--skip-lines 1\. An option holds for every file"):
        read_tables(tmp_path)


@pytest.mark.parametrize("speaker", ["B:\t", "*MOT:\t"])
def test_a_folder_of_transcripts_with_unknown_endings(tmp_path, speaker):
    write(tmp_path, "calls.train", lines(speaker + "{text}"))
    assert read(tmp_path) == REST


def test_columns_go_by_number_without_a_header(tmp_path):
    path = write(tmp_path, "a.tsv", lines("It rains all day.\t{text}"))
    (table,) = read_tables(path, ReadOptions(header_rows=0))
    assert table.texts(table.text_columns(["2"])[0]) == REST


def test_our_own_folders_are_no_part_of_a_corpus(tmp_path):
    write(tmp_path, "a.txt", lines("{text}"))
    for name, manifest in (("data", "build.json"), ("results.unfinished-1a2b", "run.json")):
        (tmp_path / name).mkdir()
        ours = {"format": "probe-results", "format_version": 1, "files": []}
        write(tmp_path / name, manifest, json.dumps(ours))
        write(tmp_path / name, "results.jsonl", '{"text": "Not from the corpus."}')
    assert read(tmp_path) == REST
    with pytest.raises(InputError, match="that syntactic-anomalies wrote"):
        read(tmp_path / "data")


@pytest.mark.parametrize("form", ["{n}, {text}", '{n},"{text}\nIt goes on."'])
def test_a_header_shows_a_table_whose_rows_do_not(tmp_path, form):
    path = write(tmp_path, "a.dat", "id,text\n" + lines(form))
    with pytest.raises(InputError, match="pass --format csv"):
        read(path)
    path = write(tmp_path, "a.dat", "n,said\n" + lines(form))
    with pytest.raises(InputError, match="pass --format csv"):
        read_tables(path)[0].text_columns(["said"])
