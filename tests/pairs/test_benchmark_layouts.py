"""Benchmarks as they are distributed. The sentences are model-written, in their layouts."""

import json
from pathlib import Path

import datasets
import pandas as pd
import pyarrow as pa
import pytest
from hub_stand_in import Repository
from support import contents, manifest

import syntactic_anomalies as sa
from syntactic_anomalies.pairs.loading import as_sources, load_folder, load_test_sets
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.runs.probing.data import choose_tasks

pytestmark = pytest.mark.filterwarnings("ignore::syntactic_anomalies.core.errors.InputWarning")

PAIRS = [
    ("The ferry leaves at noon.", "The ferry leave at noon."),
    ("My cousins keep bees.", "My cousins keeps bees."),
    ("A storm is coming tonight.", "A storm are coming tonight."),
    ("Those plums taste sour.", "Those plums tastes sour."),
    ("Her violin needs new strings.", "Her violin need new strings."),
    ("Two owls nest in our barn.", "Two owls nests in our barn."),
]
LINES = [half for pair in PAIRS for half in pair]
CHINESE = [("他买了三匹马", "他买了三本马"), ("我们种了一棵树", "我们种了一位树")]
JAPANESE = [("猫が魚を食べた。", "猫が魚に食べた。"), ("雨が降っている。", "雨を降っている。")]
TURKISH = [("Biz çay içtik.", "Biz çay içtim."), ("Sen erken döndün.", "Sen erken döndük.")]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(name, lines):
    with Path(name).open("w", encoding="utf-8") as file:
        file.writelines(f"{x if isinstance(x, str) else json.dumps(x)}\n" for x in lines)
    return name


def records(pairs, good="good", bad="bad", **more):
    return [{good: first, bad: second} | more for first, second in pairs]


def loaded(data, splits=()):
    """The tasks as `prefer` gets them, and what is said of each."""
    ((dataset, tests),) = load_test_sets(as_sources(data), [], splits)
    return {test.name: test for test in tests}, dataset.about.get("tasks")


def halves(pairs, column=None):
    cells = pairs.sentences if column is None else column
    return sorted((cells[good], cells[bad]) for good, bad in pairs.row_pairs())


def about(benchmark, paradigm, phenomenon):
    return {"benchmark": benchmark, "paradigm": paradigm, "phenomenon": phenomenon}


BLIMP = {"good": "sentence_good", "bad": "sentence_bad", "UID": "anaphor"}
NAMED = {"good": "good_sentence", "bad": "bad_sentence"}


@pytest.mark.parametrize(
    ("pairs", "columns", "expected"),
    [
        (PAIRS, BLIMP | {"linguistics_term": "sva"}, about("BLiMP", "anaphor", "sva")),
        (CHINESE, BLIMP | {"phenomenon": "np"}, about("ZhoBLiMP", "anaphor", "np")),
        (PAIRS, BLIMP | {"phenomenon": "np"}, about(None, "anaphor", "np")),
        (
            JAPANESE,
            NAMED | {"phenomenon": "case", "paradigm": "a"},
            about("JBLiMP", "case", "case"),
        ),
        (PAIRS, NAMED | {"phenomenon": "case", "paradigm": "a"}, about(None, "file", "case")),
        (
            PAIRS,
            {"good": "sen", "bad": "wrong_sen", "phenomenon": "SV-P", "prefix": "Else"},
            about("MultiBLiMP", "SV-P", "SV-P"),
        ),
    ],
)
def test_a_benchmark_is_named_only_in_its_own_layout(pairs, columns, expected):
    tests, tasks = loaded(sa.import_pairs(save("file.jsonl", records(pairs, **columns))))
    (test,) = tests.values()
    assert halves(test) == sorted(pairs) and test.contexts is None
    assert tasks == {test.name: expected}


def test_blimp_may_set_a_question_against_a_statement_but_not_lose_its_stops():
    columns = BLIMP | {"linguistics_term": "npi", "one_prefix_prefix": "Has"}
    pairs = [(f"Has {n} ever sung?", f"{n} has ever sung.") for n in ("Ida", "Noor", "Pablo")]
    tests, _ = loaded(sa.import_pairs(save("a.jsonl", records(pairs, **columns))))
    assert halves(tests["anaphor"]) == sorted(pairs)
    with pytest.raises(sa.InputError, match="an ending that only one half has"):
        sa.import_pairs(save("a.jsonl", records([(a, b[:-1]) for a, b in pairs], **columns)))


@pytest.mark.parametrize(("start", "mark"), [("\ufeff", ";"), ("", ",")])
def test_each_file_of_turblimp_is_a_task(start, mark):
    header = ["good_sentence", "bad_sentence", "good_cue", "bad_cue", "phenomenon"]
    rows = [[*pair, "a", "b", "agreement" + " " * n] for n, pair in enumerate(TURKISH)]
    lines = [start + mark.join(header), *map(mark.join, rows)]
    _, tasks = loaded(sa.import_pairs([save("one.csv", lines), save("two.csv", lines)]))
    assert tasks == {name: about("TurBLiMP", name, "agreement") for name in ("one", "two")}


def test_the_order_of_lines_is_asked_for_and_never_guessed():
    lines = [line.lower()[:-1] for line in LINES]
    name = save("filler-gap-wh_object.txt", lines)
    with pytest.raises(sa.InputError, match=f"{lines[0]!r} and {lines[1]!r}.*--order bad-first"):
        sa.import_pairs(name)
    tests, tasks = loaded(sa.import_pairs(name, order="bad-first"))
    assert halves(tests[name[:-4]]) == sorted(zip(lines[1::2], lines[::2], strict=True))
    assert tasks == {name[:-4]: about("Zorro", name[:-4], "filler-gap")}
    with pytest.warns(UserWarning, match="named as a file of Zorro"):
        tests, tasks = loaded(sa.import_pairs(name, order="good-first"))
    assert halves(tests[name[:-4]]) == sorted(zip(lines[::2], lines[1::2], strict=True))
    assert tasks[name[:-4]]["benchmark"] is None


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (LINES[:-1], "an odd number of sentences, 11"),
        (LINES[:2] + LINES[3:], "line 3: .* shifted by one line"),
        (LINES[:2] + LINES[3:-1], "line 3: .* shifted by one line"),
        (["Agreement", *LINES], "--skip-lines 1"),
        ([*LINES[:3], "", *LINES[4:-1]], "line 3: a blank line follows"),
    ],
)
def test_a_lost_line_is_refused(lines, cause):
    with pytest.raises(sa.InputError, match=cause):
        sa.import_pairs(save("mine.txt", lines), order="good-first")


@pytest.mark.parametrize("between", ["\n", "\n\n"])
def test_blank_lines_may_part_pairs_or_follow_every_line(between):
    name = save("mine.txt", [f"{good}{between}{bad}\n" for good, bad in PAIRS])
    assert halves(loaded(sa.import_pairs(name, order="good-first"))[0]["mine"]) == sorted(PAIRS)


def test_parallel_files_have_the_good_one_first_and_say_so(cli):
    files = save("dev.ref", LINES[::2]), save("dev.src", LINES[1::2])
    code, _, warned = cli("import-pairs", "--parallel", *files, "--out", "out")
    assert code == 0 and "dev.ref were taken as the grammatical" in " ".join(warned.split())
    assert halves(loaded("out")[0]["dev"]) == sorted(PAIRS)
    with pytest.raises(sa.InputError, match="swap the two"):
        sa.import_pairs(files[::-1], parallel=True)
    swapped = sa.import_pairs(files[::-1], parallel=True, order="bad-first")
    assert halves(loaded(swapped)[0]["dev"]) == sorted(PAIRS)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (LINES[3::2], "has 6 lines and b.txt has 5"),
        ([LINES[1], "", *LINES[3::2]], "has 7, .* near line 2"),
        ([*LINES[3::2], "One more line."], "have slipped"),
    ],
)
def test_parallel_files_that_do_not_line_up_are_refused(bad, cause):
    with pytest.raises(sa.InputError, match=cause):
        sa.import_pairs([save("a.txt", LINES[::2]), save("b.txt", bad)], parallel=True)


def numbered(pairs):
    rows = ((half, 1 - label) for pair in pairs for label, half in enumerate(pair))
    return [",0,1,2,3", *(f"{n},np,classifier,{a},{b}" for n, (a, b) in enumerate(rows))]


def test_one_marks_the_good_sentence_only_in_climp():
    tests, tasks = loaded(sa.import_pairs(save("cl_1000.csv", numbered(CHINESE))))
    assert halves(tests["cl_1000"]) == sorted(CHINESE)
    assert tasks == {"cl_1000": about("CLiMP", "classifier", "np")}
    with pytest.raises(sa.InputError, match=r"row 2: the labels .* stop alternating"):
        sa.import_pairs(save("cl.csv", numbered(CHINESE)[:2] + numbered(CHINESE)[3:]))
    with pytest.raises(sa.InputError, match="--order"):
        sa.import_pairs(save("other.csv", numbered(PAIRS)))
    rows = [f"{line},{n % 2}" for n, line in enumerate(LINES)]
    with pytest.raises(sa.InputError, match="rename that column to acceptable"):
        sa.import_pairs(save("mine.csv", ["sentence,label", *rows]))
    folder = sa.import_pairs(save("mine.csv", ["sentence,unacceptable", *rows]))
    assert halves(loaded(folder)[0]["mine"]) == sorted(PAIRS)


COMPS = [
    {"prefix_acceptable": good, "prefix_unacceptable": bad, "property_phrase": phrase}
    for good, bad, phrase in [
        ("A heron", "An otter", "has feathers."),
        ("A goose", "A kettle", "has feathers."),
        ("A kettle", "A heron", "boils water."),
    ]
]


def test_comps_is_one_phrase_after_two_prefixes():
    folder = sa.import_pairs(save("base.jsonl", COMPS))
    (tests, tasks), built = loaded(folder), manifest(folder, "build.json")
    test = tests["base"]
    assert halves(test, test.contexts) == sorted(tuple(row.values())[:2] for row in COMPS)
    assert built["imported"] == {"pairs": 3, "identical_halves": 0, "repeated": 0}
    assert built["format_version"] == 3 and tasks["base"]["benchmark"] == "COMPS"
    assert len(set(test.groups)) == 3
    restored = Pairs.from_table("base", pa_table(test))
    assert restored.fingerprint == test.fingerprint and not restored.kept
    assert Pairs.of("base", test.sentences, test.labels, test.ids).fingerprint != test.fingerprint


def pa_table(pairs):
    return pa.table(pairs.columns())


def test_ewok_has_both_targets_after_the_first_context(notes):
    contexts, targets = ("Ann hid the key.", "Ann showed the key."), ("It is lost.", "We see it.")
    names = ("Context1", "Context2", "Target1", "Target2")
    item, mirror = (
        dict(zip(names, (*contexts[::step], *targets[::step]), strict=True), Domain="agents")
        for step in (1, -1)
    )
    folder = sa.import_pairs(save("all.jsonl", [item, mirror]))
    tests, tasks = loaded(folder)
    test = tests["agents"]
    assert halves(test, test.texts) == [
        ("Ann hid the key. It is lost.", "Ann hid the key. We see it."),
        ("Ann showed the key. We see it.", "Ann showed the key. It is lost."),
    ]
    assert tasks == {"agents": about("EWoK", "agents", "agents")} and len(set(test.groups)) == 1
    assert not manifest(folder, "build.json")["notes"]
    with pytest.warns(UserWarning, match="Each item of EWoK is here once"):
        sa.import_pairs(save("all.jsonl", [item]))


def test_a_context_is_used_or_asked_about():
    name = save("a.jsonl", records(PAIRS, context=" We were told this. "))
    assert set(loaded(sa.import_pairs(name))[0]["a"].contexts) == {"We were told this."}
    test = loaded(sa.import_pairs(name, context="none"))[0]["a"]
    assert test.contexts is None and set(test.kept["source_context"]) == {"We were told this."}
    for column in ({"prefix": "We know that"}, {"context": "formal"}):
        with pytest.raises(sa.InputError, match=r"name it with --context.*--context none"):
            sa.import_pairs(save("a.jsonl", records(PAIRS, **column)))
    inside = [row | {"prefix": row["good"][:6]} for row in records(PAIRS)]
    assert loaded(sa.import_pairs(save("a.jsonl", inside)))[0]["a"].contexts is None


def test_a_mark_in_one_context_is_refused_and_a_missing_context_is_counted():
    starred = [row | {"prefix_unacceptable": "*" + row["prefix_unacceptable"]} for row in COMPS]
    with pytest.raises(sa.InputError, match=r"contexts: .* a judgment mark"):
        sa.import_pairs(save("a.jsonl", starred))
    with pytest.warns(UserWarning, match=r"only one half has its context \(1\)"):
        sa.import_pairs(save("a.jsonl", [*COMPS, COMPS[0] | {"prefix_acceptable": "NA"}]))


def test_a_long_shared_context_does_not_make_pairs_alike():
    passage = " ".join(f"word{a}{b}" for a in "abcdefgh" for b in "abcdefgh")
    assert len(set(loaded(records(PAIRS, context=passage))[0]["task"].groups)) == len(PAIRS)


def test_the_recorded_command_builds_the_same_dataset(cli):
    name = save("a.jsonl", [dict(zip("xyz", row.values(), strict=True)) for row in COMPS])
    folder = sa.import_pairs(name, good="z", bad="z", good_context="x", bad_context="y")
    command = manifest(folder, "build.json")["command"]
    assert cli(*command[1:], "--out", "again")[0] == 0
    assert contents(folder) == contents("again")


def test_other_columns_are_kept_under_names_of_their_own():
    more = {"task": "sva", "Label": 3, "source_Label": True, "tags": ["a"], "note": ""}
    files = [save("a.jsonl", records(PAIRS, **more)), save("b.jsonl", records(PAIRS[:1], n=1))]
    folder = sa.import_pairs(files)
    assert manifest(folder, "build.json")["format_version"] == 1
    expected = {"task": "sva", "source_source_Label": "3", "source_Label": "True"}
    expected |= {"tags": '["a"]', "note": None}
    first = pa_table(loaded(folder)[0]["sva"]).to_pylist()[0]
    assert first.items() >= (expected | {"split": "train"}).items()
    in_memory = datasets.load_dataset(str(folder), "sva")
    assert pa_table(loaded(in_memory)[0]["sva"]).to_pylist()[0] == first
    assert datasets.load_dataset(str(folder), "b")["train"][0]["n"] == "1"


@pytest.mark.parametrize("names", ["train dev test", "sva_train sva_valid sva_test", ""])
def test_a_source_keeps_its_own_splits(names):
    parts = {"train": PAIRS[:1], "validation": PAIRS[1:2], "test": PAIRS[2:]}
    named = zip(names.split(), parts.values(), strict=False)
    files = [save(f"{name}.jsonl", records(pairs)) for name, pairs in named]
    rows = [row for split, pairs in parts.items() for row in records(pairs, split=split)]
    folder = sa.import_pairs(files or save("all.jsonl", rows))
    for split, pairs in parts.items():
        (test,) = loaded(folder, [split])[0].values()
        assert halves(test) == sorted(pairs)


def many_pairs(count):
    words = [f"{a}{b}{c}" for a in "bdfgk" for b in "aeiou" for c in "lmnprst"][:count]
    return [(f"{word} runs {word}ly", f"{word} run {word}ly") for word in words]


def test_probes_get_the_missing_splits_and_no_leak(notes):
    pairs = many_pairs(175)
    files = save("train.jsonl", records(pairs[:150])), save("test.jsonl", records(pairs[145:]))
    (task,) = choose_tasks(load_folder(sa.import_pairs(files)), []).tasks
    assert halves(task.test) == sorted(pairs[150:]) and len(task.validation)
    folder = sa.import_pairs(save("test.jsonl", records(pairs)))
    assert halves(loaded(folder, ["test"])[0]["test"]) == sorted(pairs)
    (task,) = choose_tasks(load_folder(folder), []).tasks
    assert len(task.train) > len(task.test) > 0 and any("all a test split" in n for n in notes)


def test_probes_refuse_contexts(dataset):
    name = save("a.jsonl", records(many_pairs(175), context="We saw that"))
    folder = sa.import_pairs(name)
    for options in ({"data": folder}, {"data": dataset, "test": folder}):
        with pytest.raises(sa.InputError, match=r"have contexts.*--context none"):
            sa.probe("bow", **options)
    with pytest.raises(sa.InputError, match=r"have contexts.*remove the column"):
        sa.ProbeTrainer("bow", datasets.load_dataset(str(folder), "a"))
    assert choose_tasks(load_folder(sa.import_pairs(name, context="none")), []).tasks


@pytest.mark.parametrize(
    "make",
    [
        list,
        iter,
        records,
        lambda pairs: {"task": [list(pair) for pair in pairs]},
        lambda pairs: pd.DataFrame(records(pairs)),
        lambda pairs: pd.DataFrame(records(pairs)).to_dict("list"),
        lambda pairs: datasets.Dataset.from_list(records(pairs, "sentence_good", "sentence_bad")),
    ],
)
def test_pairs_may_be_in_memory(make):
    assert halves(loaded(make(PAIRS))[0]["task"]) == sorted(PAIRS)


def test_a_frame_of_pairs_loses_no_column():
    frame = pd.DataFrame(records(PAIRS, context="We heard this.")).set_index("context")
    assert set(loaded(frame)[0]["task"].contexts) == {"We heard this."}
    doubled = pd.DataFrame(
        [(*pair, "Another one.") for pair in PAIRS], columns=["good", "bad", "bad"]
    )
    with pytest.raises(sa.InputError, match="two columns named 'bad'"):
        loaded(doubled)


def test_a_list_of_pairs_is_one_source_and_is_checked_as_a_file_is():
    assert as_sources(["a", "b"]) == ["a", "b"] and as_sources([PAIRS, "b"]) == [PAIRS, "b"]
    assert as_sources([("a", "b")]) == [[("a", "b")]]
    tests, tasks = loaded(records(PAIRS, task="sva", phenomenon="agreement"))
    assert tasks == {"sva": about(None, "sva", "agreement")} and "phenomenon" in tests["sva"].kept
    with pytest.raises(sa.InputError, match=r"judgment mark.*save the pairs as a table"):
        loaded([(good, f"*{bad}") for good, bad in PAIRS])
    with pytest.raises(sa.InputError, match="at index 1"):
        loaded([PAIRS[0], (*PAIRS[1], "a third")])


def test_a_dataset_of_sentences_keeps_its_contexts_and_its_column_of_splits():
    rows = [
        {"sentence": "has feathers.", "context": text, "acceptable": 1 - n % 2, "pair_id": n // 2}
        | {"split": "test" if n < 2 else "train"}
        for n, text in enumerate(["A heron", "An otter", "A goose", "A kettle"])
    ]
    test = loaded(datasets.Dataset.from_list(rows), ["test"])[0]["task"]
    assert halves(test, test.contexts) == [("A heron", "An otter")]


def test_tasks_are_described_under_the_names_of_their_tests():
    name = save("a.jsonl", records(PAIRS, phenomenon="sva"))
    (first, _), _ = load_test_sets([sa.import_pairs(name, out=out) for out in "xy"], [], [])
    assert first.about["tasks"] == {"x/a": about(None, "a", "sva")}


def test_an_order_never_overrides_what_the_file_shows():
    with pytest.raises(sa.InputError, match="pass --parallel"):
        sa.import_pairs(save("good.txt", LINES[::2]), order="good-first")
    rows = [f"{line},{int(n in (0, 2, 5, 6, 8, 10))}" for n, line in enumerate(LINES)]
    with pytest.raises(sa.InputError, match="row 5: the labels in 'ok' stop alternating"):
        sa.import_pairs(save("mine.csv", ["sentence,ok", *rows]), order="good-first")
    with pytest.raises(sa.InputError, match="Leave --order out"):
        sa.import_pairs(save("a.jsonl", records(PAIRS)), order="bad-first")


def test_climp_may_have_a_file_without_labels_or_names():
    rows = [f"ba,ba_construction,{half}" for pair in CHINESE for half in pair]
    files = save("ba_construction_1000.csv", rows), save("cl.csv", numbered(CHINESE))
    tests, tasks = loaded(sa.import_pairs(files, order="good-first"))
    assert [halves(test) for test in tests.values()] == [sorted(CHINESE)] * 2
    assert tasks["ba_construction_1000"] == about("CLiMP", "ba_construction", "ba")


def test_a_missing_context_is_counted():
    rows = records(PAIRS[:1], context="We heard this.") + records(PAIRS[1:], context="")
    with pytest.warns(UserWarning, match="5 of 6 pairs have an empty context"):
        sa.import_pairs(save("a.jsonl", rows))


def test_two_files_of_one_name_are_two_tasks():
    files = save("a.jsonl", records(PAIRS)), save("a.csv", ["good,bad", ",".join(PAIRS[0])])
    assert [test.n_pairs for test in loaded(sa.import_pairs(files))[0].values()] == [6, 1]


@pytest.mark.parametrize("other", ["test", "hard"])
def test_a_hub_dataset_keeps_its_splits_or_their_names(hub, other):
    parts = {"train": PAIRS[:2], other: PAIRS[2:]}
    card = "---\nconfigs:\n- config_name: default\n  data_files:\n"
    card += "".join(f"  - split: {name}\n    path: {name}.json\n" for name in parts)
    files = {f"{name}.json": json.dumps(records(own)).encode() for name, own in parts.items()}
    files["README.md"] = f"{card}---".encode()
    hub.repositories["dataset", "lab/sva"] = Repository(files=files)
    test = loaded(sa.import_pairs("lab/sva"))[0]["sva"]
    assert halves(test[test.kept.get("source_split", test.kept["split"]) == other]) == sorted(
        PAIRS[2:]
    )
