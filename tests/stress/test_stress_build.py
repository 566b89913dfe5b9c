import csv
import gzip
import os
import subprocess
import sys
from contextlib import nullcontext
from importlib import util

import datasets
import pytest
from huggingface_hub import DatasetCard
from stress_support import PAIRS, write_jsonl
from support import ROOT, manifest, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.core import downloads
from syntactic_anomalies.scoring.nli import LABELS
from syntactic_anomalies.stress.generate import wordnet
from syntactic_anomalies.stress.generate.building import SAMPLE_PAIRS
from syntactic_anomalies.stress.generate.catalogue import TESTS, is_paired

FEW = PAIRS[:6]


def records(labels=LABELS, keys=("premise", "hypothesis", "label")):
    return [dict(zip(keys, (p, h, labels[LABELS.index(y)]), strict=True)) for p, h, y in FEW]


def original(source, tmp_path, **options):
    folder = sa.stress.build(source, config="negation", out=tmp_path / "out", **options)
    (rows,) = [rows for (test, _), rows in stored_rows(folder).items() if test == "original"]
    return [[row["premise"], row["hypothesis"], LABELS[row["label"]]] for row in rows]


def test_the_demo_loads_by_name_with_all_ten_configs(stress_data, monkeypatch):
    monkeypatch.chdir(stress_data.parent)
    rows = datasets.load_dataset("nli_stress_tests", "negation")["nli_sample"]
    assert rows.features["label"].names == list(LABELS)
    assert rows[0]["hypothesis"] == "The ferry was carrying wood and false is not true."
    card = DatasetCard.load(stress_data / "README.md")
    assert [config["config_name"] for config in card.data.configs] == list(TESTS)
    assert len(TESTS) == 10 and "demo data" in card.text


def test_edited_rows_keep_their_label_and_one_sentence(stress_data):
    stored = stored_rows(stress_data)
    originals = {row["source_id"]: row for row in stored["original", "nli_sample"]}
    for test in filter(is_paired, TESTS):
        rows = stored[test, "nli_sample"]
        assert len(rows) == len(PAIRS) or test.startswith("spelling")
        for row in rows:
            changed = [name for name in row if row[name] != originals[row["source_id"]][name]]
            assert changed == ["premise" if test == "length_mismatch" else "hypothesis"]
    assert stored["length_mismatch", "nli_sample"][0]["premise"].count(" and true is true") == 5
    assert {row["label"] for row in stored["antonym", "nli_sample"]} == {2}


@pytest.mark.slow
def test_rows_depend_on_the_seed_and_not_on_order_or_hash_seed(stress_data, tmp_path):
    def texts(folder):
        rows = stored_rows(folder)
        return {
            test: sorted((row["premise"], row["hypothesis"]) for row in rows[test, "nli_sample"])
            for test in TESTS
            if test != "numerical"
        }

    lines = ["premise\thypothesis\tlabel", *map("\t".join, PAIRS[::-1])]
    (tmp_path / "nli_sample.tsv").write_text("\n".join(lines))
    command = [sys.executable, "-m", "syntactic_anomalies", "stress", "build", "nli_sample.tsv"]
    done = subprocess.run(
        command,
        cwd=tmp_path,
        env=os.environ | {"PYTHONHASHSEED": "7"},
        capture_output=True,
        text=True,
    )
    assert "no numerical config, because no --word-problems" in done.stdout
    assert "demo" not in done.stdout
    assert texts(tmp_path / "nli_stress_tests") == texts(stress_data)
    reseeded = sa.stress.build(SAMPLE_PAIRS, seed=1, out=tmp_path / "reseeded")
    assert texts(reseeded)["spelling_swap"] != texts(stress_data)["spelling_swap"]


def test_raw_multinli_drops_and_counts_unlabelled_rows(tmp_path):
    raw = records(keys=("sentence1", "sentence2", "gold_label"))
    raw = [{**raw[0], "gold_label": "-"}, *({**row, "genre": "fiction"} for row in raw)]
    source = write_jsonl(tmp_path / "multinli_1.0_dev_matched.jsonl", raw)
    folder = sa.stress.build(source, config="negation", max_rows=2, out=tmp_path / "out")
    rows = stored_rows(folder)["negation", "multinli_1_0_dev_matched"]
    assert [row["source_id"].split(":")[1] for row in rows] == ["2", "3"]
    assert rows[0]["genre"] == "fiction"
    assert manifest(folder, "build.json")["skipped"]["original"] == {"no label": 1}


@pytest.mark.parametrize(
    ("labels", "option"),
    [
        ((0, 1, 2), "entailment,neutral,contradiction"),
        (("0.0", " 1", "2"), LABELS),
        (("Entailment", "NEUTRAL ", "contradiction"), None),
        ((1, 2, 0), "contradiction,entailment,neutral"),
        ((1, 2, 3), "1=entailment,2=neutral,3=contradiction"),
        (("Yes", "Maybe", "No"), {"yes": "entailment", "maybe": "neutral", "no": "contradiction"}),
    ],
)
def test_labels_as_names_or_numbers(labels, option, tmp_path):
    assert (
        original(write_jsonl(tmp_path / "a.jsonl", records(labels)), tmp_path, labels=option) == FEW
    )
    notes = " ".join(manifest(tmp_path / "out", "build.json")["notes"])
    assert ("read as 0 entailment" in notes) == (option is None and labels[0] != "Entailment")


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ((1, 2, 3), "--labels"),
        ((0, 1, 1), "--labels"),
        ((0, "neutral", 2), "--labels"),
        ((True, False, False), "--labels"),
        (("entailment", "not_entailment", "not_entailment"), "only a model may be two-way"),
        ((-1, -1, None), r"no usable row: no label \(6\)"),
    ],
)
def test_ambiguous_labels_are_refused(labels, cause, tmp_path):
    with pytest.raises(sa.InputError, match=cause):
        original(write_jsonl(tmp_path / "a.jsonl", records(labels)), tmp_path)


def test_class_names_in_parquet_decide_the_order(tmp_path):
    names = ["contradiction", "entailment", "neutral"]
    table = datasets.Dataset.from_list(records((1, 2, 0)))
    table.cast_column("label", datasets.ClassLabel(names=names)).to_parquet(tmp_path / "a.parquet")
    assert original(tmp_path / "a.parquet", tmp_path) == FEW


def test_a_spreadsheets_file_with_other_headers(tmp_path):
    with gzip.open(tmp_path / "a.csv.gz", "wt", encoding="utf-8-sig", newline="") as file:
        rows = [["Our data"], ["Context", " Hypothesis", "Gold Label"], *FEW, ["", "", ""]]
        csv.writer(file, delimiter=";").writerows(rows)
    with pytest.raises(sa.InputError, match="--column premise=HEADER"):
        original(tmp_path / "a.csv.gz", tmp_path, skip_lines=1)
    assert original(tmp_path / "a.csv.gz", tmp_path, skip_lines=1, column="premise=context") == FEW


def test_two_inputs_of_one_name_are_not_merged(tmp_path):
    sources = [write_jsonl(tmp_path / name, records()) for name in ("dev.jsonl", "dev.json")]
    with pytest.raises(sa.InputError, match="both become the split 'dev'"):
        original(sources, tmp_path)


def test_the_loading_script_gives_the_rows_of_build(stress_data, monkeypatch):
    script = ROOT / "dataset_scripts/nli_stress_tests/nli_stress_tests.py"
    spec = util.spec_from_file_location("stress_script", script)
    module = util.module_from_spec(spec)
    monkeypatch.setitem(sys.modules, spec.name, module)
    spec.loader.exec_module(module)
    for config in ("antonym", "numerical", "spelling_swap"):
        builder = module.NliStressTests(config_name=config)
        builder.download_and_prepare()
        ((split, rows),) = builder.as_dataset().items()
        assert rows.to_list() == stored_rows(stress_data)[config, split]
    with pytest.raises(sa.InputError, match="lower_case does not apply"):
        module.NliStressTests(config_name="negation", lower_case=True)


def test_setup_warns_and_succeeds_without_wordnet(empty_cache, tmp_path, monkeypatch):
    monkeypatch.setattr(wordnet, "_cached", lambda: tmp_path / "nltk_data/wordnet")
    monkeypatch.setattr(wordnet, "_ZIP", (tmp_path / "gone.zip").as_uri())
    monkeypatch.setattr("nltk.data.path", [])
    monkeypatch.setattr(downloads, "_CONDA_CLIENTS", ("no-such-client",))
    with pytest.warns(UserWarning, match="Only the antonym stress test needs it"):
        assert list(sa.setup()) == ["en_core_web_md"]
    with pytest.raises(sa.InputError, match="Run `syntactic-anomalies setup`"):
        wordnet.load_wordnet.__wrapped__()


@pytest.mark.parametrize("numbers", [(0, 1, 2), (1, 2, 0)])
def test_bare_numbers_need_their_meaning_unless_multinlis_ids_show_it(numbers, tmp_path):
    rows = records(numbers)
    with pytest.raises(sa.InputError, match="--labels 0=entailment"):
        original(write_jsonl(tmp_path / "a.jsonl", rows), tmp_path)
    rows = [row | {"pairID": f"7{own[2][0]}"} for row, own in zip(rows, FEW, strict=True)]
    with nullcontext() if numbers[0] == 0 else pytest.raises(sa.InputError, match="--labels"):
        assert original(write_jsonl(tmp_path / "a.jsonl", rows), tmp_path) == FEW


def test_rows_in_another_language_get_no_english_tautology(tmp_path):
    french = ["Une vieille dame promène son chien.", "La dame est dehors avec lui.", "entailment"]
    row = dict(zip(("premise", "hypothesis", "label"), french, strict=True))
    with pytest.raises(sa.InputError, match="mostly in French"):
        original(write_jsonl(tmp_path / "a.jsonl", [row]), tmp_path)
    assert original(write_jsonl(tmp_path / "a.jsonl", [row, *records(LABELS)]), tmp_path) == FEW
    run = sa.stress.run(
        lambda pairs: ["neutral"] * len(pairs), data=tmp_path / "out", out=tmp_path / "run"
    )
    assert (
        "Of the data from a.jsonl: Dropped from a.jsonl: not English (1)." in manifest(run)["notes"]
    )
