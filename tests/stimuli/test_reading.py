"""Each layout that `surprisal` reads, and what it refuses."""

import copy
import gzip
import json
import re
import shlex
import warnings

import pandas as pd
import pytest
from datasets import Dataset
from support import ROOT

from syntactic_anomalies.core.errors import InputError, InputWarning
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.stimuli.reading import Layout, read_stimuli

DESIGN = """item,condition,sentence,at
1,good,The keys are here.,3
1,bad,The keys is here.,3
2,good,A dog near the cats is loud at night.,6
2,bad,A dog near the cats are loud at night.,6
"""
SHEET = """item,condition,subject,extra bit,verb,end
1,good,The keys,to the old cabinet,are,here.
1,bad,The keys,to the old cabinet,is,here.
2,good,A dog,,is,loud.
2,bad,A dog,,are,loud.
"""
REGIONS = ["subject", "extra bit", "verb", "end"]
WORDS = "text_id,n,word\n1,1,None\n1,2,said\n1,3,NA.\n2,1,A\n2,2,null\n2,3,set\n"
NUMBERED = WORDS.replace(",n,", ",word_number,")
LONG = """item_number,condition_name,region_number,region_name,content
1,a,10,np,dogs
1,a,2,comma,","
1,a,1,np, Cats
1,b,1,np,Cats
1,b,2,comma,
1,b,10,np,dogs
"""
SUITE = {
    "meta": {"name": "tiny", "metric": "sum"},
    "region_meta": {"1": "subject", "2": "verb"},
    "predictions": [{"type": "formula", "formula": "(2;%a%) < (2;%b%)"}, "(1;%a%) = (1;%b%)"],
    "items": [
        {
            "item_number": 7,
            "conditions": [
                {
                    "condition_name": name,
                    "regions": [
                        {"region_number": 2, "content": verb},
                        {"region_number": 1, "content": "The  dog "},
                    ],
                }
                for name, verb in (("a", "barks"), ("b", "bark"))
            ],
        }
    ],
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="items.csv", reading=None, **layout):
        (tmp_path / name).write_text(content, encoding="utf-8")
        (stimuli,) = read_stimuli(tmp_path / name, Layout(**layout), ReadOptions(**reading or {}))
        return stimuli

    return read


def read_all(sources, **layout):
    return read_stimuli(sources, Layout(**layout), ReadOptions())


def texts(stimuli):
    return [each.text for each in stimuli.texts]


def regions(stimuli, number):
    text = stimuli.texts[number]
    return {stimuli.regions[p.region]: text.text[p.start : p.end] for p in text.pieces}


def refusal(message):
    return pytest.raises(InputError, match=re.escape(message))


def remarked(message):
    return pytest.warns(InputWarning, match=re.escape(message))


@pytest.fixture
def no_remarks():
    with warnings.catch_warnings():
        warnings.simplefilter("error", InputWarning)
        yield


def test_plain_text_has_a_text_on_each_line(read, no_remarks):
    found = read("One.  Two , too.\n\nCafe\u0301\u00a0time.\n", "a.txt")
    assert texts(found) == ["One. Two , too.", "Café time."]
    assert (found.name, found.columns, found.texts[1].record) == ("a", {}, 3)
    assert found.texts[1].place == "a.txt, line 3"


@pytest.mark.parametrize("words", ["The dog ran.", "the big dog ran off"])
def test_a_word_on_each_line_needs_an_option(read, words):
    content = words.replace(" ", "\n")
    with refusal("one word on each line. Pass --paragraphs"):
        read(content, "a.txt")
    assert texts(read(content, "a.txt", {"paragraphs": True})) == [words]
    assert texts(read(content, "a.txt", {"paragraphs": False})) == words.split()


def test_chinese_sentences_are_not_taken_for_words(read):
    assert texts(read("他吃了。\n我们走吧。\n", "a.txt")) == ["他吃了。", "我们走吧。"]


def test_a_table_keeps_its_cells_as_typed_and_counts_empty_texts(read):
    with remarked("Left out 2 of 4 texts"):
        found = read("id,z,text\n007,-0.5,A  dog ran.\n8,1,\n9,1,NA\nNA,,We all left.\n")
    assert [(t.text, t.record, t.pieces[0].row) for t in found.texts] == [
        ("A dog ran.", 1, 0),
        ("We all left.", 4, 3),
    ]
    assert found.columns["id"] == ["007", "8", "9", "NA"]
    assert found.columns["z"] == ["-0.5", "1", "1", None]
    assert found.columns["text"][0] == "A  dog ran."


def test_the_words_of_an_item_are_joined(read, no_remarks):
    found = read(WORDS, item="text_id")
    assert texts(found) == ["None said NA.", "A null set"]
    assert found.texts[1].pieces[1] == (2, 6, 4, None, True)
    assert [(t.item, t.record) for t in found.texts] == [("1", 1), ("2", 2)]


def test_words_without_an_item_need_an_option(read):
    with refusal("--item COLUMN"):
        read(WORDS)
    with refusal("--item none"):
        read("item,word\n1,The\n2,dog\n3,ran\n")
    assert len(read(WORDS, item="none").texts) == 6
    assert texts(read("word\nthe\nword\nis\n", item="none", column="word")) == ["the", "word", "is"]


def test_words_go_by_their_numbers(read):
    header, *rows = NUMBERED.splitlines()
    shuffled = "\n".join([header, *(rows[n] for n in (2, 5, 0, 4, 3, 1))])
    assert texts(read(shuffled, item="text_id")) == ["None said NA.", "A null set"]
    counting_on = "item,word_id,word\n1,7,We\n1,8,ran\n2,21,left\n2,20,They\n"
    assert texts(read(counting_on)) == ["We ran", "They left"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (NUMBERED.replace("1,2,said\n", ""), "row 2 has the 'word_number' 3, and its text has no"),
        (NUMBERED.replace("2,1,A\n", ""), "no word 1"),
        (NUMBERED + "1,1,None\n", "row 7 has the 'word_number' 1, as row 1"),
        (NUMBERED.replace("1,2,said", "1,,said"), "row 2: 'word_number' holds ''"),
        (WORDS + "1,4,more\n", "other items stand between"),
        (WORDS + "2,1,A\n2,2,null\n2,3,set\n", "row 4: the text that starts here has all its"),
        ("text_id,word\n1,We\n1,We\n1,ran\n1,ran\n", "more than once"),
        (WORDS.replace("said", ""), "row 2: the word is empty"),
        (WORDS.replace("1,2,said", ",2,said"), "row 2: 'text_id' is empty"),
    ],
)
def test_words_that_may_not_be_their_text_are_refused(read, content, message):
    with refusal(message):
        read(content, item="text_id", column="word")


def test_a_sentence_beside_each_word_is_not_taken_for_the_text(read):
    content = "item,word,sentence\n" + "".join(
        f"1,{w},We all ran.\n" for w in ("We", "all", "ran.")
    )
    with refusal("--column sentence or --column word"):
        read(content)
    assert texts(read(content, column="word")) == ["We all ran."]


def test_each_participants_words_are_not_joined(read):
    content = "participant,item,word\n1,1,We\n1,1,all\n1,1,ran\n2,1,We\n2,1,ran\n"
    with refusal("--item item --item participant"):
        read(content)
    assert texts(read(content, item=["item", "participant"])) == ["We all ran", "We ran"]


@pytest.mark.parametrize(
    ("words", "text"),
    [
        ("我们 用 New York 的 iPhone 。", "我们用New York的iPhone。"),
        ("コーヒー を 飲む 。", "コーヒーを飲む。"),
        ("ฉัน กิน ข้าว", "ฉันกินข้าว"),
        ("나는 밥을 먹었다", "나는 밥을 먹었다"),
        ("The word 猫 means cat", "The word 猫 means cat"),
    ],
)
def test_spaces_go_by_the_script(words, text):
    words = words.split()
    assert texts(read_all({"item": [1] * len(words), "word": words})[0]) == [text]


def test_punctuation_in_a_row_of_its_own_is_remarked_on(read):
    with remarked("row 3: a model reads 'ran .'"):
        assert texts(read("item,word,rt\n1,We,1\n1,ran,2\n1,.,3\n")) == ["We ran ."]


def test_words_may_have_conditions_and_regions(read):
    content = "item,cond,region,word\n" + "".join(
        f"1,{name},np,The\n1,{name},np,dog\n1,{name},verb,{name}\n" for name in ("is", "are")
    )
    found = read(content)
    assert texts(found) == ["The dog is", "The dog are"] and found.conditions == ["is", "are"]
    assert found.regions == {1: "np", 2: "verb"}
    assert [piece.region for piece in found.texts[1].pieces] == [1, 1, 2]
    content += "2,,np,We\n2,,verb,ran\n"
    with refusal("row 7: 'cond' is empty"):
        read(content)
    assert texts(read(content, condition="none")) == ["The dog is", "The dog are", "We ran"]
    with refusal("--item item --item type --condition none"):
        read(content.replace("cond", "type"), condition="type")
    found = read(content.replace("cond", "type"), item=["item", "type"], condition="none")
    assert len(found.texts) == 3


def test_single_words_may_follow_a_context(read):
    content = "item,context,word\n1,The keys to it,are\n2,The key to them,is\n"
    assert [(t.context, t.text) for t in read(content).texts][1] == ("The key to them", "is")
    content += "2,The key to them,was\n"
    with refusal("several words for one item and context"):
        read(content)
    assert texts(read(content, item="none")) == ["are", "is", "was"]


def test_a_designs_labels_are_not_taken_for_its_text(read):
    content = "item,condition,kind,sentence\n1,a,hard,\n1,b,easy,\n"
    with refusal("pass --column kind"):
        read(content)
    assert texts(read(content, column="kind")) == ["hard", "easy"]


@pytest.mark.parametrize("indent", [None, 2])
def test_a_suite(tmp_path, indent, no_remarks):
    (tmp_path / "a.json.gz").write_bytes(gzip.compress(json.dumps(SUITE, indent=indent).encode()))
    (found,) = read_all(tmp_path)
    assert (found.name, found.items, found.conditions) == ("tiny", ["7"], ["a", "b"])
    assert regions(found, 1) == {"subject": "The dog", "verb": "bark"}
    assert texts(found) == ["The dog barks", "The dog bark"]
    assert found.predictions == ["(2;%a%) < (2;%b%)", "(1;%a%) = (1;%b%)"]
    assert list(found.columns) == ["item_number", "condition_name", "region_number"]
    assert found.columns["region_number"][found.texts[0].pieces[0].row] == "1"


def test_a_suite_without_its_design(read):
    with remarked("predictions of a.json are not tested"):
        found = read(json.dumps(SUITE), "a.json", condition="none")
    assert len(found.texts) == 2 and not found.conditions and not found.predictions


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"sum"', '"mean"', "has the metric 'mean'"),
        ('"barks"', "null", 'item 7, condition a, region 2: "content" must be text'),
        ('"2": "verb"', '"3": "verb"', "region 2 is not in region_meta"),
        ('"condition_name": "b"', '"condition_name": "a"', "region 2 comes a second time"),
        ('"items"', '"Items"', '"items" must be a list, and it is missing'),
        ('"sum"}', '"sum",}', "line 1: not valid JSON"),
    ],
)
def test_a_faulty_suite_is_refused(read, old, new, message):
    with refusal(message):
        read(json.dumps(SUITE).replace(old, new), "a.json")


def test_no_value_in_a_suite_gives_a_traceback(read):
    def paths(node):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield [key]
            if isinstance(node[key], dict | list):
                yield from ([key, *rest] for rest in paths(node[key]))

    refused = 0
    for *parents, key in paths(SUITE):
        for value in (None, 1.5, "", "x", [], [[]], {}, True):
            node = suite = copy.deepcopy(SUITE)
            for parent in parents:
                node = node[parent]
            node[key] = value
            try:
                read(json.dumps(suite), "a.json")
            except InputError:
                refused += 1
    assert refused > 150


def test_a_region_in_each_row(read, no_remarks):
    found = read(LONG)
    assert texts(found) == ["Cats , dogs", "Cats dogs"]
    assert found.regions == {1: "np_1", 2: "comma", 10: "np_10"}
    assert [piece.row for piece in found.texts[0].pieces] == [2, 1, 0]
    assert texts(read(LONG, condition="none")) == texts(found)


def test_regions_that_have_only_names_go_by_their_rows(read):
    rows = "1,a,np,A dog\n1,a,vp,ran off\n1,b,np,A dog\n1,b,rc,we saw\n1,b,vp,ran off\n"
    found = read(f"item,condition,region,text\n{rows}")
    assert found.regions == {1: "np", 2: "rc", 3: "vp"}
    assert texts(found) == ["A dog ran off", "A dog we saw ran off"]


def test_a_speakers_region_joins_no_sentences(read):
    found = read("region,text\nnorth,We were there.\nsouth,We was there.\n")
    assert len(found.texts) == 2 and not found.regions
    content = "region,text\nnorth,we were there\nsouth,we was there\n"
    with refusal("If each row is a whole text, pass --item none"):
        read(content)
    found = read(content, item="none")
    assert len(found.texts) == 2 and not found.regions


def test_a_sheet_has_a_column_for_each_region(read, no_remarks):
    found = read(SHEET, column=REGIONS)
    assert found.regions == dict(enumerate(REGIONS, 1))
    assert regions(found, 2) == {"subject": "A dog", "verb": "is", "end": "loud."}
    assert list(found.columns) == ["item", "condition"]


def test_a_sheets_regions_are_found_where_that_is_safe(read):
    with remarked("as in 'The keys to the old cabinet are here.'"):
        assert read(SHEET) == read(SHEET, column=REGIONS)
    found = read("item,condition,Region 2,Region 1\n1,a,barks,the dog\n1,b,bark,the dog\n")
    assert texts(found) == ["the dog barks", "the dog bark"]
    found = read("item,condition,intro,r1,r2\n1,a,Now Al,is,in.\n1,b,Now Al,are,in.\n")
    assert texts(found) == ["Now Al is in.", "Now Al are in."]


@pytest.mark.parametrize(
    "content",
    [
        SHEET.lower().replace(".", ""),  # Only the second region looks like prose.
        "item,condition,type,a,b\n1,x,Filler,The old dog,ran.\n1,y,Filler,The old cat,ran.\n",
        "item,condition,a,b\n1,x,He said,Mary had left.\n1,y,He knew,Mary had left.\n",
        "item,condition,a,b\n1,x,他,吃了苹果。\n1,y,她,吃了苹果。\n",
        "item,condition,a,n,b\n1,x,She has,3,dogs.\n1,y,She has,1,dogs.\n",
        "item,condition,text,verb,end\n1,x,the old dog,is,here.\n1,y,the old dog,are,here.\n",
    ],
)
def test_otherwise_the_options_are_ready_to_paste(read, content):
    with pytest.raises(InputError) as error:
        read(content)
    pasted = shlex.split(str(error.value).split("labels: ")[1])[1::2]
    assert pasted == content.split("\n")[0].split(",")[2:]
    assert list(read(content, column=pasted).regions.values()) == pasted


@pytest.mark.parametrize("mark", ["NA", "-", "_", "∅", "None"])
def test_a_placeholder_is_never_scored_as_a_region(read, mark):
    for column in (REGIONS, None):
        with refusal(f"row 3: the region 'extra bit' holds {mark!r}"):
            read(SHEET.replace(",,", f",{mark},"), column=column)


def test_a_region_that_starts_with_a_comma_is_remarked_on(read):
    with remarked("row 3: a model reads 'A dog , too,'"):
        read(SHEET.replace(",,", ',", too,",'), column=REGIONS)


@pytest.mark.parametrize("column", [None, ["good", "bad"]])
def test_a_sentence_for_each_condition_is_not_joined(read, column):
    content = (
        "item,good,bad\n1,The keys are here.,The keys is here.\n2,A dog is up.,A dog are up.\n"
    )
    with refusal("give each a row of its own"):
        read(content, column=column)
    with refusal("give each a row of its own"):
        read(content.lower().replace(".", ""), column=["good", "bad"], condition="none")


def test_regions_around_a_critical_word(read, no_remarks):
    found = read(DESIGN, position="at", count_from=1)
    assert regions(found, 2) == {
        "start": "A dog near the",
        "precritical": "cats",
        "critical": "is",
        "spillover1": "loud",
        "spillover2": "at",
        "rest": "night.",
    }
    assert found.margins == (1, 6) and [text.lacks for text in found.texts[1:3]] == [{5}, set()]
    found = read(
        DESIGN.replace(",3\n", ",0\n").replace(",6\n", ",6.0\n"), position="at", spillover=0
    )
    assert regions(found, 0) == {"critical": "The", "rest": "keys are here."}
    assert found.texts[0].lacks == {2} and regions(found, 2)["critical"] == "loud"
    assert not read(DESIGN).regions


@pytest.mark.parametrize(
    ("old", "new", "layout", "message"),
    [
        ("", "", {}, "Pass --count-from 1"),
        (",at", ",word1_index", {"position": "word1_index"}, "Pass --count-from 1"),
        (",at", ",at_0idx", {"position": "at_0idx", "count_from": 1}, "the name 'at_0idx' says"),
        (".,3", ".,0", {"count_from": 1}, "the 0 in row 1 says"),
        (".,3", ".,5", {"count_from": 1}, "row 1: 'at' is 5"),
        (".,3", ".,-1", {"count_from": 0}, "row 1: 'at' is -1"),
        (".,6", ".,2.5", {"count_from": 1}, "row 3: 'at' holds '2.5'"),
        (".,6", ".,", {"count_from": 1}, "row 3: 'at' holds ''"),
    ],
)
def test_a_doubtful_position_is_refused(read, old, new, layout, message):
    with refusal(message):
        read(DESIGN.replace(old, new), **{"position": "at"} | layout)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("3,good,We all ran.,1\n", "row 5: item '3' lacks the condition 'bad'"),
        ("3,filler,We all ran.,\n", "row 5: item '3' has the condition 'filler', which item '1'"),
        (
            ",,,\n2,bad,We all ran.,1\n",
            "row 6: item '2' has the condition 'bad' again, after row 4",
        ),
        (",bad,We all ran.,1\n", "row 5: 'item' is empty"),
        ("3,good,We all ran.,1\n3,bad,,1\n", "row 6: item '3' has no text in the condition 'bad'"),
    ],
)
def test_a_design_must_be_complete_unless_it_is_turned_off(read, rows, message):
    options = {"position": "at", "count_from": 1}
    with pytest.raises(InputError, match=f"{re.escape(message)}.*--condition none"):
        read(DESIGN + rows, **options)
    found = read(DESIGN + rows, condition="none", **options)
    assert texts(found)[4] == "We all ran." and not found.conditions
    assert regions(found, 0)["critical"] == "are"


def test_the_names_of_conditions(read):
    with refusal("row 4: the condition 'Bad' differs from 'bad' only in case"):
        read(DESIGN.replace("2,bad", "2,Bad"))
    assert read(DESIGN.replace("good", "none").replace("bad", "NA")).conditions == ["none", "NA"]
    found = read(DESIGN.replace("item,condition", "Item ID,Cond"))
    assert (found.items, found.conditions) == (["1", "2"], ["good", "bad"])
    found = read(DESIGN.replace(",6", ",3"), condition=["condition", "at"])
    assert found.conditions == ["good_3", "bad_3"]
    with refusal("Pass --item item or --item item_id"):
        read("item,item_id,text\n1,1,We all ran.\n1,2,We all left.\n")
    with refusal("name the column of items with --item"):
        read(DESIGN.replace("item", "set"), condition="condition")


def test_contexts(read):
    content = "context,text\nIt  was late.,We all left.\nNA,We all ran.\n"
    with remarked("A model reads 'context'"), remarked("1 of 2 texts"):
        assert [text.context for text in read(content).texts] == ["It was late.", ""]
    assert read(content, context="none", column="text").texts[0].context == ""
    assert read("context,text\n,We all left.\n,We all ran.\n").texts[0].context == ""
    assert read(content, context="none").texts[0].context == ""
    with remarked("pass --context prefix"):
        read(content.replace("context", "prefix"), column="text")
    with refusal("has no column 'before'"):
        read(content, context="before")
    with refusal("no column for --context"):
        read("We all left.\n", "a.txt", context="context")


def test_labels_are_no_context(read):
    content = "item,context,text\n1,formal,We all left.\n1,casual,We all split.\n"
    with refusal("pass --context context. If not, pass --context none"):
        read(content)
    assert read(content, context="context").texts[0].context == "formal"
    found = read(content, condition="context")
    assert found.conditions == ["formal", "casual"] and not found.texts[0].context


def test_ratings(read):
    content = "text;z\nWe all left.;−0,5\nWe all ran.;NA\nWe all sat.;3\nWe all ate.;\n"
    with remarked("2 of 4 texts in items.csv have no rating"):
        assert [text.rating for text in read(content, rating="z").texts] == [-0.5, None, 3, None]
    for cell in ("4,2,3", "inf", "1e999", "high"):
        with refusal(f"row 3: 'z' holds {cell!r}"):
            read(content.replace(";3", f";{cell}"), rating="z", column="text")
    with refusal("the comma in '1,250' may not be a decimal one"):
        read("text;z\nWe all left.;1,250\nWe all ran.;850\n", rating="z")
    with refusal("row 2 has another rating than row 1"):
        read(WORDS, item="text_id", rating="n")


def test_no_option_is_passed_over_in_silence(read):
    with refusal("--rating names a column of a table"):
        read("We all left.\n", "a.txt", rating="z")
    with remarked("--item was not used"):
        read(json.dumps(SUITE), "a.json", item="set")
    with remarked("--item joins only rows of single words"):
        read("set,text\n1,We all left.\n1,We all ran.\n", item="set")
    with remarked("--paragraphs and --no-paragraphs are for plain text"):
        read(DESIGN, reading={"paragraphs": True})
    with refusal("--spillover needs --position"):
        read(DESIGN, spillover=1)
    with refusal("has a column for each region"):
        read(SHEET, column=REGIONS, position="item")


def test_tables_in_memory():
    columns = {"id": [1, None], "text": ["We all left.", "We all ran."]}
    frame = pd.DataFrame(columns).convert_dtypes()
    sources = [columns, frame, frame.set_index("id"), Dataset.from_dict(columns)]
    for number, found in enumerate(read_all(sources), 1):
        assert found.name == f"table_{number}" and texts(found) == columns["text"]
        assert found.columns["id"] == ["1", None]
    assert texts(read_all(SUITE)[0]) == ["The dog barks", "The dog bark"]
    for sentences in (["We all left."], "We all left. " * 40, frame.text):
        with refusal('{"text": [...]}'):
            read_all(sentences)
    with refusal("differ in length"):
        read_all(columns | {"id": [1]})


def test_several_files_get_distinct_names_and_count_once(tmp_path):
    for folder, content in (("a", DESIGN), ("b", SHEET)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "items.csv").write_text(content)
    (tmp_path / "suite.json").write_text(json.dumps(SUITE))
    with remarked("items.csv was given more than once"):
        found = read_all([tmp_path, tmp_path / "a/../b/items.csv"])
    assert [each.name for each in found] == ["a_items", "b_items", "tiny"]
    (tmp_path / "copy.json").write_text(json.dumps(SUITE))
    with remarked("hold the same texts"):
        assert len({each.name for each in read_all(tmp_path)}) == 4


def test_the_manuals_examples(read):
    page = (ROOT / "docs/surprisal.md").read_text(encoding="utf-8")
    examples = re.findall(r"```(csv|json)\n(.*?)```", page[page.index("## Layouts") :], re.S)
    assert len(examples) == 4
    for ending, content in examples:
        layout = {"position": "critical", "count_from": 1} if ",critical" in content else {}
        found = read(content, f"a.{ending}", **layout)
        assert texts(found) == ["The keys are here.", "The keys is here."]


def test_syntaxgyms_suites(shared, no_remarks):
    suites = {suite.name: suite for suite in read_all(shared / "data/syntaxgym/suites")}
    assert len(suites) == 34 and sum(len(suite.texts) for suite in suites.values()) == 3304
    assert any(" , " in text for text in texts(suites["npz_ambig"]))
    (table,) = read_all(shared / "data/syntaxgym/number_prep.csv")
    assert texts(table) == texts(suites["number_prep"])
    assert texts(table)[0] == "The author next to the senators is good"
    assert table.regions == suites["number_prep"].regions


def test_sap(shared):
    with warnings.catch_warnings():
        warnings.simplefilter("error", InputWarning)
        (found,) = read_all(shared / "data/sap", position="disambPosition_0idx")
    assert (len(found.items), len(found.conditions)) == (24, 6)
    first = [n for n, text in enumerate(found.texts) if text.item == "1"]
    assert {regions(found, n)["critical"] for n in first} == {"deserved"}
    with remarked("item 1 has 'deserved' in NPS_AMB and 'file' in NPS_UAMB"):
        read_all(shared / "data/sap", position="disambPositionAmb", count_from=1)


def test_provo(shared, no_remarks):
    (found,) = read_all(shared / "data/provo", column="word", item="text_id")
    assert len(found.texts) == 10 and found.texts[0].text.startswith("There are now rumblings")
    words = [text.text[p.start : p.end] for text in found.texts for p in text.pieces]
    assert words == found.columns["word"]


def test_laus_ratings(shared):
    bare, real = read_all(shared / "data/ratings", rating="mean-ratings")
    assert (bare.texts[1].rating, bare.texts[1].context) == (3.8, "")
    assert len(real.texts) == 250 and real.texts[1].context.startswith("on 17 october 2008")


RELATIVES = """item,condition,region_number,region_name,content
1,subject,1,verb,attacked
1,subject,2,np,the senator
1,object,1,np,the senator
1,object,2,verb,attacked
"""


def test_regions_in_another_order_go_by_their_names(read):
    with refusal("row 3: region 1 is 'np', and in row 1 it is 'verb'"):
        read(RELATIVES)
    stimuli = read(re.sub(r"(?<=t),\d|,region_number", "", RELATIVES))
    assert texts(stimuli) == ["attacked the senator", "the senator attacked"]
    assert regions(stimuli, 0) == regions(stimuli, 1) == {"verb": "attacked", "np": "the senator"}
    with refusal("the region 'Verb' differs from 'verb'"):
        read(re.sub(r"(?<=t),\d|,region_number", "", RELATIVES.replace("2,verb", "2,Verb")))


@pytest.mark.parametrize("stop", [".", ""])
def test_words_of_a_factor_that_was_not_named_are_not_joined(stop, read):
    rows = f"item,gram,word\n1,g,Dogs\n1,g,bark{stop}\n1,u,Dogs\n1,u,barks{stop}\n"
    with refusal("row 3: 'gram' changes where a new sentence starts"):
        read(rows)
    assert texts(read(rows, condition="gram")) == [f"Dogs bark{stop}", f"Dogs barks{stop}"]
    assert len(read(rows.replace("gram", "line")).texts) == 1


@pytest.mark.parametrize("header", ["word.number", "order"])
def test_words_go_by_their_numbers_under_other_names(header, read):
    assert texts(read(f"item,{header},word\n1,1,The\n1,3,fell.\n1,2,keys\n")) == ["The keys fell."]
    assert texts(read("item,order,word\n1,7,The\n1,7,keys\n1,7,fell.\n")) == ["The keys fell."]


@pytest.mark.parametrize(
    "text",
    [
        "*It is.",
        "?? It is.",
        "It *is.",
        "It|is.",
        "It / is.",
        "It_is so.",
        "<b>It</b>",
        "1a. It is.",
    ],
)
def test_marks_are_not_scored_unasked(text, read):
    rows = f"item,condition,sentence\n1,a,It was.\n1,b,{text}\n2,a,We are.\n2,b,{text}\n"
    with refusal("items.csv, row 2: ") as error:
        read(rows)
    assert "--verbatim" in str(error.value)
    assert texts(read(rows, verbatim=True))[1] == text
    with remarked("1 of 3 have the like"):
        read(f"{text}\nHe and/or she came.\nIs it #1, at 5%?\n", "story.txt")


def test_shared_regions_are_written_in_every_row(read):
    sheet = "item,condition,region0,region1,region2\n1,a,The keys,are,here.\n1,b,,is,\n"
    columns = ["region0", "region1", "region2"]
    with refusal("row 2 lacks the first and the last region of row 1"):
        read(sheet, column=columns)
    assert read(sheet, column=columns, verbatim=True).regions == dict(enumerate(columns))


@pytest.mark.parametrize(("name", "delimiter"), [("items.tsv", "\t"), ("items.txt", " ")])
def test_a_table_with_rs_row_names_gets_its_true_cause(name, delimiter, read):
    with refusal("R's write.table") as error:
        read('"item";"sentence"\n"1";1;"It is."\n"2";2;"We are."\n'.replace(";", delimiter), name)
    assert "--skip-lines" not in str(error.value)


def test_whole_numbers_beside_an_empty_cell_stay_whole():
    table = pd.DataFrame({"verb": ["Take", "Take"], "count": [10, None]})
    assert texts(*read_all(table, column=["verb", "count"])) == ["Take 10", "Take"]


def test_a_context_that_is_turned_off_is_not_taken_for_the_text(read):
    (text,) = read("sentence,context\nIt is here.,We saw it.\n", context="none").texts
    assert (text.text, text.context) == ("It is here.", "")


def test_marks_in_one_of_many_conditions_are_refused(read):
    verbs = {"a": "is", "b": "are", "c": "was", "d": "<b>were</b>"}
    rows = [f"{noun},{name},The {noun} {verbs[name]}." for noun in ("dog", "cat") for name in verbs]
    with refusal("row 4: '<b>'"):
        read("\n".join(["item,condition,sentence", *rows]))


def test_regions_that_are_headed_by_numbers_keep_them():
    table = pd.DataFrame({0: ["The keys"], 1: ["are"], 2: ["here."]})
    (stimuli,) = read_all(table, column=["0", "1", "2"])
    assert stimuli.regions == {0: "0", 1: "1", 2: "2"}
