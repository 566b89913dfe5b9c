import csv
import json
import os
import random
import re
import sqlite3
import subprocess
import sys
from collections import Counter, defaultdict

import datasets
import pytest
from huggingface_hub import DatasetCard
from hypothesis import given, settings
from hypothesis import strategies as st
from support import SENTENCES, manifest, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import PAPER_ANOMALIES, Pair
from syntactic_anomalies.pairs.building.candidates import Candidate
from syntactic_anomalies.pairs.building.collector import Collector
from syntactic_anomalies.pairs.building.outcomes import CHUNK, Rules, Usable
from syntactic_anomalies.pairs.loading import load_test_sets
from syntactic_anomalies.pairs.splitting import read_split_sizes, split_of
from syntactic_anomalies.pairs.word_labels import edit_spans

CONFIGS = {*PAPER_ANOMALIES, *(f"{name}_content_only" for name in PAPER_ANOMALIES), "clean"}


def words(text):
    return Counter(re.findall(r"\w+", text.lower()))


def corpus(tmp_path, sentences, name="corpus.txt"):
    (tmp_path / name).write_text("\n".join(sentences), encoding="utf-8")
    return tmp_path / name


def check_invariants(folder):
    splits_of = defaultdict(set)
    for (config, split), rows in stored_rows(folder).items():
        assert len({row["sentence"] for row in rows}) == len(rows)
        for row in rows:
            splits_of[row["sentence"].lower()].add(split)
            splits_of[row["pair_id"]].add(split)
            splits_of[row.get("content_words") or row["pair_id"]].add(split)
        if config == "clean":
            assert split == "test" and {row["label"] for row in rows} == {0}
            continue
        for normal, perturbed in zip(rows[::2], rows[1::2], strict=True):
            assert (normal["label"], perturbed["label"]) == (0, 1)
            assert normal["pair_id"] == perturbed["pair_id"]
            assert normal["sentence"].lower() != perturbed["sentence"].lower()
            if not config.startswith("agree_shift"):
                assert words(normal["sentence"]) == words(perturbed["sentence"])
    assert [text for text, splits in splits_of.items() if len(splits) > 1] == []


def pair_counts(folder):
    counts = Counter()
    for (config, _), rows in stored_rows(folder).items():
        counts[config] += len(rows) // 2
    return counts


def test_the_sample_gives_all_nine_configs(dataset):
    check_invariants(dataset)
    assert set(pair_counts(dataset)) == CONFIGS
    assert [pair_counts(dataset)[name] for name in PAPER_ANOMALIES] == [200] * 4


@settings(max_examples=3)
@given(st.integers(0, 10**6))
def test_invariants_hold_for_any_seed(tmp_path_factory, seed):
    folder = tmp_path_factory.mktemp("seeded")
    sentences = random.Random(seed).sample(SENTENCES, 60)
    check_invariants(sa.build(corpus(folder, sentences), seed=seed, out=folder / "out"))


@pytest.mark.slow
def test_multinli_premises(shared, tmp_path):
    source = shared / "data/multinli/train.jsonl"
    folder = sa.build(source, column="premise", max_pairs=150, out=tmp_path / "out")
    check_invariants(folder)
    assert [pair_counts(folder)[name] for name in PAPER_ANOMALIES] == [150] * 4


def test_the_bare_name_loads_where_build_ran(dataset, monkeypatch):
    monkeypatch.chdir(dataset.parent)
    for config in ("mod_noun", "agree_shift_content_only", "clean"):
        for split, rows in datasets.load_dataset("syntactic_anomalies", config).items():
            assert rows.features["label"].names == ["normal", "perturbed"]
            assert rows.to_list() == stored_rows(dataset)[config, split]


def test_a_rebuilt_folder_is_not_served_stale(tmp_path):
    for part in (SENTENCES[:30], SENTENCES[30:60]):
        folder = sa.build(corpus(tmp_path, part), out=tmp_path / "out")
        assert datasets.load_dataset(str(folder), "mod_noun")["train"][0]["sentence"] in part


@pytest.mark.slow
def test_rows_ignore_row_order_duplicates_hash_seed_and_processes(tmp_path):
    sentences = SENTENCES[: CHUNK + 60]
    first = sa.build(corpus(tmp_path, sentences), max_pairs=190, out=tmp_path / "a")
    shuffled = corpus(tmp_path, sentences[::-1] + sentences[:50], "other.txt")
    command = [sys.executable, "-m", "syntactic_anomalies", "build", shuffled, "--num-proc", "2"]
    command += ["--max-pairs", "190", "--out", tmp_path / "b"]
    subprocess.run(command, check=True, env=os.environ | {"PYTHONHASHSEED": "123"})
    assert stored_rows(tmp_path / "b") == stored_rows(first)
    assert manifest(tmp_path / "b", "build.json")["duplicates"] == 50


def test_max_pairs_is_a_seeded_sample_that_stops_parsing(tmp_path, monkeypatch):
    parsed, apply = [], Rules.apply
    monkeypatch.setattr(
        Rules, "apply", lambda self, texts: parsed.extend(texts) or apply(self, texts)
    )
    first = stored_rows(sa.build(max_pairs=20, out=tmp_path / "a"))
    assert len(parsed) < len(SENTENCES) / 3
    second = stored_rows(sa.build(max_pairs=20, seed=1, out=tmp_path / "b"))
    assert first["mod_noun", "train"] != second["mod_noun", "train"]
    assert len(first["clean", "test"]) == 20


def test_a_records_sentences_share_the_split_of_its_first_column(tmp_path):
    records = [(" ".join(SENTENCES[i : i + 2]), SENTENCES[i + 2]) for i in range(0, 120, 3)]
    with (tmp_path / "nli.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("premise", "hypothesis"), *records])
    folder = sa.build(tmp_path / "nli.csv", column=["premise", "hypothesis"], out=tmp_path / "out")
    found = {
        row["sentence"]: split
        for (config, split), rows in stored_rows(folder).items()
        for row in rows
        if config in PAPER_ANOMALIES and row["label"] == 0
    }
    expected = {s: split_of(records[i // 3][0], 0) for i, s in enumerate(SENTENCES[:120])}
    assert len(found) > 90 and found.items() <= expected.items()


def test_splits_are_80_10_10():
    counts = Counter(split_of(f"record {number}", 0) for number in range(20_000))
    shares = [counts[split] / 20_000 for split in ("train", "validation", "test")]
    assert shares == pytest.approx([0.8, 0.1, 0.1], abs=0.01)


def test_content_forms_that_collide_across_splits_are_dropped():
    collector = Collector(sqlite3.connect(":memory:"), ["mod_noun"], None)
    for article, split in (("The", "train"), ("A", "test")):
        halves = (f"{article} red fox runs.", f"{article} fox red runs.")
        pair = Pair(*halves, 1, (), (), "red fox runs", "fox red runs")
        usable = Usable("present", "red fox runs", {"mod_noun": pair})
        collector.add(Candidate(article, halves[0], split), usable)
    assert collector.kept == {"mod_noun": 2, "mod_noun_content_only": 1}
    assert collector.skipped["clean"] == {"the text is already in another split": 1}


def test_the_card_parses_and_accounts_for_the_build(dataset):
    card = DatasetCard.load(dataset / "README.md")
    assert {config["config_name"] for config in card.data["configs"]} == CONFIGS
    details = manifest(dataset, "build.json")
    example = stored_rows(dataset)["verb_ob", "train"][1]["sentence"]
    for expected in ("demo data", "en_core_web_md 3.8", "Known cues", example):
        assert expected in card.text
    assert all(reason in card.text for reason in details["skipped"]["subn_obn"])


def test_users_text_stays_text_in_the_card(tmp_path):
    source = corpus(tmp_path, SENTENCES[:20], "<img src=x>|[a](b).txt")
    card = (sa.build(source, out=tmp_path / "out") / "README.md").read_text()
    assert r"\<img src=x\>\|\[a\](b).txt" in card and "demo data" not in card


def test_a_corpus_that_yields_nothing_says_why(tmp_path):
    with pytest.raises(sa.InputError, match=r"None of the corpus's 2 sentences.*capital"):
        sa.build(corpus(tmp_path, ["all lower case.", "and more of it."]), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_random_edits_have_fresh_spans_and_no_empty_content_form(tmp_path):
    short = [
        f"It is {word} to them."
        for word in (
            "red",
            "new",
            "odd",
            "big",
            "bad",
            "hot",
            "far",
            "sad",
            "low",
            "dry",
            "old",
            "wet",
        )
    ]
    source = corpus(tmp_path, [*SENTENCES[:60], *short])
    folder = sa.build(source, anomaly="random_edit", out=tmp_path / "out")
    rows = stored_rows(folder)
    assert all(row["sentence"] for part in rows.values() for row in part)
    card = (folder / "README.md").read_text(encoding="utf-8")
    assert "one half has no words" in card and "syntax alone" not in card
    ((_, (pairs,)),) = load_test_sets([folder], configs=["random_edit"], splits=["train"])
    found = [edit_spans(pairs, *halves) for halves in pairs.row_pairs()]
    assert len(found) > 30 and all(all(spans) and not is_stale for spans, is_stale in found)


def test_optional_anomalies_and_max_edits(tmp_path):
    source = corpus(tmp_path, SENTENCES[:80])
    folder = sa.build(source, anomaly=["bshift", "mod_noun"], max_edits=1, out=tmp_path / "out")
    check_invariants(folder)
    rows = stored_rows(folder)
    assert {row["n_edits"] for name in ("bshift", "mod_noun") for row in rows[name, "train"]} == {1}
    assert ("verb_ob", "train") not in rows


def test_perturb_gives_the_papers_examples_and_none_for_a_skip():
    sentences = ["A man wearing a yellow scarf rides a bike.", "no capital here", ""]
    assert [sa.perturb(sentences, name) for name in PAPER_ANOMALIES] == [
        ["A man wearing a scarf yellow rides a bike.", None, None],
        ["A man wearing a yellow scarf a bike rides.", None, None],
        ["A bike wearing a yellow scarf rides a man.", None, None],
        ["A man wearing a yellow scarf ride a bike.", None, None],
    ]
    with pytest.raises(sa.InputError, match="Did you mean 'mod_noun'"):
        sa.perturb(sentences, "modnoun")


def test_a_later_format_is_refused_not_misread(tmp_path):
    folder = sa.build(corpus(tmp_path, SENTENCES[:20]), out=tmp_path / "out")
    later = manifest(folder, "build.json") | {"format_version": 99}
    (folder / "build.json").write_text(json.dumps(later))
    with pytest.raises(sa.InputError, match="format version 99"):
        sa.probe("bow", data=folder, out=tmp_path / "results")


def test_a_larger_test_split_holds_the_default_one(tmp_path, cli):
    records = [f"record {number}" for number in range(20_000)]
    splits = [split_of(record, 0, (55, 7.5, 37.5)) for record in records]
    shares = [splits.count(split) / 20_000 for split in ("train", "validation", "test")]
    assert shares == pytest.approx([0.55, 0.075, 0.375], abs=0.01)
    assert {s for r, s in zip(records, splits, strict=True) if split_of(r, 0) != "train"} == {
        "test"
    }

    (corpus := tmp_path / "corpus.txt").write_text("\n".join(SENTENCES[:200]), encoding="utf-8")
    out = tmp_path / "out"
    assert cli("build", corpus, "--split-sizes", "50,0,50", "--out", out)[0] == 0
    rows = stored_rows(out)
    assert ("verb_ob", "validation") not in rows
    assert len(rows["verb_ob", "test"]) > 0.6 * len(rows["verb_ob", "train"])
    assert "50%, 0% and 50% of the records" in (out / "README.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("sizes", ["60,10,30", "60/10/30", " 60%, 10%, 30%", (0.6, 0.1, 0.3)])
def test_split_sizes_are_percentages_or_fractions(sizes):
    assert read_split_sizes(sizes) == [60, 10, 30]


@pytest.mark.parametrize("sizes", ["60,40", "60,10,20", "110,-10,0", "a,b,c", "", "nan,1,1", 80])
def test_split_sizes_that_do_not_add_up_are_refused(sizes):
    with pytest.raises(sa.InputError, match="add up to 100"):
        sa.build(split_sizes=sizes)
