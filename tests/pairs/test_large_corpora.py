"""Builds whose corpus spans many pools, readings and shards, with those sizes turned down."""

import csv
import gc
import itertools
import os
import random
import sqlite3
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pairs.test_building import check_invariants, corpus, pair_counts
from stress_support import write_jsonl
from support import SENTENCES, manifest, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies import anomalies
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.corpus import text_blocks
from syntactic_anomalies.pairs.building.candidates import Candidates
from syntactic_anomalies.pairs.building.records import Corpus
from syntactic_anomalies.pairs.building.shuffling import shuffled
from syntactic_anomalies.pairs.importing.label_columns import NormalLabel
from syntactic_anomalies.pairs.splitting import split_of


@pytest.fixture
def small_sizes(monkeypatch):
    monkeypatch.setattr("syntactic_anomalies.corpus.text_blocks.BLOCK_CHARACTERS", 1000)
    monkeypatch.setattr("syntactic_anomalies.pairs.building.candidates.POOL_CHARACTERS", 2000)


def normal_sentences(folder, config="mod_noun"):
    return {
        row["sentence"]: split
        for (name, split), rows in stored_rows(folder).items()
        for row in rows
        if name == config and not row["label"]
    }


def test_the_order_of_records_depends_on_neither_the_budget_nor_the_input_order():
    records = [f"record {number % 20_000}" for number in range(25_000)]
    readings, largest = [], []

    def order(records, budget, seed=0):
        database = sqlite3.connect(":memory:")

        def read():
            readings.append(budget)
            for start in range(0, len(records), 500):
                yield records[start : start + 500]
                largest.append(database.execute("SELECT count(*) FROM records").fetchone()[0])

        return shuffled(read, database, seed, budget)

    first = list(itertools.islice(order(records, 50_000), 500))
    assert readings == [50_000] and max(largest) < 3000
    whole = list(order(records, None))
    assert dict(whole) == Counter(records) and whole[:500] == first
    assert list(order(records[::-1], 50_000)) == whole and readings.count(50_000) > 2
    assert list(order(records, None, seed=1)) != whole
    # The first part is drawn from all of the corpus.
    assert 200 < sum(int(record.split()[1]) < 10_000 for record, _ in first) < 300


@pytest.mark.slow
def test_rows_ignore_row_order_and_processes_across_pools(small_sizes, tmp_path, monkeypatch):
    # A sentence comes alone and inside another record, so it turns up in two pools.
    records = [*SENTENCES[:200], *(" ".join(SENTENCES[i : i + 2]) for i in range(0, 200, 2))]
    first = sa.build(corpus(tmp_path, records), out=tmp_path / "a")
    check_invariants(first)
    counts = manifest(first, "build.json")
    assert [counts[name] for name in ("records", "sentences", "duplicates")] == [300, 200, 200]
    assert counts["sampled_share"] == 1

    random.Random(0).shuffle(records)
    monkeypatch.setattr("syntactic_anomalies.pairs.building.build.storage_budget", lambda _: 4096)
    second = sa.build(corpus(tmp_path, records), num_proc=2, out=tmp_path / "b")
    assert stored_rows(second) == stored_rows(first)

    part = sa.build(corpus(tmp_path, records), anomaly="mod_noun", max_pairs=8, out=tmp_path / "c")
    assert pair_counts(part)["mod_noun"] == 8
    assert normal_sentences(part).items() < normal_sentences(first).items()
    share = manifest(part, "build.json")["sampled_share"]
    assert 0 < share < 1 and f"Sampled | {100 * share:.3g}% " in (part / "README.md").read_text()


@pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
def test_a_build_that_needs_only_its_first_pool_ends_cleanly(small_sizes, tmp_path):
    options = {"anomaly": "mod_noun", "max_pairs": 2, "split_sizes": "100,0,0"}
    out = sa.build(corpus(tmp_path, SENTENCES[:200]), **options, out=tmp_path / "out")
    gc.collect()
    assert manifest(out, "build.json")["sampled_share"] < 1


@pytest.mark.parametrize("between", [" ", "\t"])
def test_a_pool_draws_on_many_long_records_and_each_keeps_its_split(monkeypatch, between):
    monkeypatch.setattr("syntactic_anomalies.pairs.building.candidates._PASSAGE_CHARACTERS", 100)
    monkeypatch.setattr("syntactic_anomalies.pairs.building.candidates.POOL_CHARACTERS", 10_000)
    books = {text: number // 100 for number, text in enumerate(SENTENCES[:1500])}
    records = [between.join(SENTENCES[100 * book : 100 * book + 100]) for book in range(15)]
    candidates = Candidates(database := sqlite3.connect(":memory:"), 0, False, (40, 30, 30))
    pools = list(candidates.pools(shuffled(lambda: candidates.cut([records]), database, 0, None)))
    assert len({books[each.text] for each in pools[0]}) > 8
    assert {each.text: each.split for pool in pools for each in pool} == {
        text: split_of(records[book], 0, (40, 30, 30)) for text, book in books.items()
    }


def test_near_duplicates_in_different_pools_are_never_in_two_splits(small_sizes, tmp_path):
    originals = [text for text in SENTENCES if text.startswith("The ")][:30]
    copies = {f"In {year}, t{text[1:]}": text for text in originals for year in range(1990, 1998)}
    options = {"anomaly": "mod_noun", "split_sizes": "40,30,30"}
    out = sa.build(corpus(tmp_path, copies), **options, out=tmp_path / "out")
    places = {(copies[text], split) for text, split in normal_sentences(out).items()}
    assert len(places) == len(dict(places)) > 10 and len(set(dict(places).values())) == 3
    skipped = manifest(out, "build.json")["skipped"]["mod_noun"]
    assert skipped["a near-duplicate is already in another split"] > 20


def test_a_large_split_is_written_in_shards(tmp_path, monkeypatch, hub):
    source = corpus(tmp_path, SENTENCES[:120])
    whole = sa.build(source, anomaly="mod_noun", out=tmp_path / "whole")
    monkeypatch.setattr("syntactic_anomalies.pairs.building.build.SHARD_ROWS", 50)
    out = sa.build(source, anomaly="mod_noun", out=tmp_path / "sharded")
    assert [manifest(f, "build.json")["format_version"] for f in (whole, out)] == [1, 2]
    assert len(list(out.glob("mod_noun/train-0000?-*.parquet"))) > 2
    sa.publish(out, "lab/pairs")
    for name in (str(out), "lab/pairs"):
        rows = datasets.load_dataset(name, "mod_noun", split="train")
        assert rows.to_list() == stored_rows(whole)["mod_noun", "train"]
        assert rows.features["label"].names == ["normal", "perturbed"]


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_max_records_ends_an_endless_corpus(small_sizes, tmp_path, cli):
    def write_for_ever():
        with suppress(BrokenPipeError), (tmp_path / "pipe").open("w") as pipe:
            pipe.writelines(f"{text}\n\n" for text in itertools.cycle(SENTENCES))

    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=write_for_ever, daemon=True).start()
    code, printed, _ = cli("build", tmp_path / "pipe", "--max-records", 40, "--out", tmp_path / "a")
    assert code == 0 and "stopped after the first 40 records" in printed
    assert "Only the first 40 records were read" in (tmp_path / "a/README.md").read_text()
    whole = sa.build(corpus(tmp_path, SENTENCES[:40]), max_records=40, out=tmp_path / "b")
    assert stored_rows(whole) == stored_rows(tmp_path / "a")
    assert "Only the first" not in (whole / "README.md").read_text()


def read(*paths, columns=(), normal=None):
    """The records in the corpus's own order, with the notes."""
    source = Corpus(paths, columns, [], ReadOptions(), normal=NormalLabel.parse(normal))
    stored = dict(shuffled(source.read, sqlite3.connect(":memory:"), 0, None))
    records = [record for batch in source.read() for record in batch]
    assert stored == Counter(records)
    return records, source.counts.notes


def read_labelled(tmp_path, header, labels):
    with (tmp_path / "a.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("text", header), *zip(SENTENCES, labels, strict=False)])
    return read(tmp_path / "a.csv")


def test_a_table_that_is_sorted_by_label_is_judged_as_a_whole(small_sizes, tmp_path):
    assert read_labelled(tmp_path, "verdict", ["grammatical"] * 60 + ["ungrammatical"] * 60) == (
        SENTENCES[:60],
        ["Left out 60 rows of a.csv that are not labelled normal in 'verdict'."],
    )
    # Alone, the last rows would pass for SentEval's.
    for labels in (["a"] * 60 + ["c"] * 60, ["c"] * 60 + ["a"] * 60):
        assert read_labelled(tmp_path, "label", labels) == (SENTENCES[:120], [])
    assert read_labelled(tmp_path, "mark", [""] * 100 + ["*"] * 20)[0] == SENTENCES[:100]


def test_labels_that_show_late_are_refused_with_a_remedy(small_sizes, tmp_path):
    late = [""] * 1200 + ["grammatical", "ungrammatical"] * 30
    with pytest.raises(sa.InputError, match=r"from row 1,192 on .* --normal verdict=grammatical,"):
        read_labelled(tmp_path, "verdict", late)
    assert read(tmp_path / "a.csv", normal="verdict=grammatical")[0] == SENTENCES[1200:1260:2]


def test_a_key_that_first_appears_late_is_refused_with_a_remedy(small_sizes, tmp_path):
    path, rows = tmp_path / "a.jsonl", [{"body": text} for text in SENTENCES[:20]]
    write_jsonl(path, [{"id": 1}] * 600 + rows)
    with pytest.raises(sa.InputError, match=r"no column 'body' in its first 100 rows.* move"):
        read(path, columns=["body"])
    write_jsonl(path, rows[:1] + [{"id": 1}] * 600 + rows[1:])
    assert read(path, columns=["body"])[0] == SENTENCES[:20]


def test_batches_give_what_the_whole_table_gives_or_a_refusal(tmp_path, monkeypatch):
    def outcome(path, block_characters):
        monkeypatch.setattr(text_blocks, "BLOCK_CHARACTERS", block_characters)
        with suppress(sa.InputError):
            return read(path, columns=["text"])

    labels = [[""], ["c"], ["a"], ["O", "I"], ["normal"], ["normal", "perturbed"], ["0", "1"]]
    texts = ["It rains on day {}.", '"It rains on day {}."', '"Go {}," she said.']
    rng, compared = random.Random(0), 0
    for _ in range(300):
        runs = [(rng.choice(texts), rng.choice(labels)) for _ in range(rng.randint(2, 3))]
        header = rng.choice(["label", "verdict", "acceptable"])
        rows = [
            {"text": text.format(number), header: rng.choice(words)}
            for text, words in runs
            for number in range(rng.choice([100, 300]))
        ]
        path = tmp_path / rng.choice(["a.tsv", "a.jsonl", "a.parquet"])
        if path.suffix == ".tsv":
            path.write_text("\n".join(map("\t".join, [rows[0], *map(dict.values, rows)])))
        elif path.suffix == ".jsonl":
            write_jsonl(path, [{key: cell for key, cell in row.items() if cell} for row in rows])
        else:
            pq.write_table(pa.Table.from_pylist(rows), path)
        if (batched := outcome(path, 3000)) and (whole := outcome(path, 10**6)):
            compared += 1
            assert whole == batched, (path.name, header, runs)
    assert compared > 60


def test_labels_that_show_late_never_let_broken_sentences_pass(small_sizes, tmp_path):
    verdicts = ["normal"] * 60 + ["perturbed"] * 60
    rows = [
        {"text": t, "label": "O", "verdict": v} for t, v in zip(SENTENCES, verdicts, strict=False)
    ]
    write_jsonl(tmp_path / "two.jsonl", rows)
    with pytest.raises(sa.InputError, match="'verdict'"):
        read(tmp_path / "two.jsonl")
    assert read(tmp_path / "two.jsonl", normal="verdict=normal")[0] == SENTENCES[:60]
    rows = [{"text": t, "label": "OI"[n % 2]} for n, t in enumerate(SENTENCES[:20])]
    write_jsonl(tmp_path / "late.jsonl", [{"text": t} for t in SENTENCES[20:80]] + rows)
    with pytest.raises(sa.InputError, match="--normal label=VALUE"):
        read(tmp_path / "late.jsonl")
    assert read(tmp_path / "late.jsonl", normal="label=o")[0] == SENTENCES[:20:2]
    write_jsonl(tmp_path / "test_a.jsonl", [{"text": SENTENCES[0], "acceptable": 1}])
    write_jsonl(tmp_path / "test_b.jsonl", [{"text": SENTENCES[1]}])
    first, second = sorted(tmp_path.glob("test_?.jsonl"))
    assert read(first, second) == (
        SENTENCES[:1],
        ["Left out test_b.jsonl, which lacks the labels that the other splits have."],
    )
    with pytest.raises(sa.InputError, match="Name the files without it"):
        read(second, first)


@pytest.mark.parametrize(("limit", "is_cut"), [(40, True), (60, False)])
def test_max_records_counts_rows_with_text(small_sizes, tmp_path, limit, is_cut):
    empty = {"text": "", "acceptable": 0}
    rows = [row for text in SENTENCES[:60] for row in ({"text": text, "acceptable": 1}, empty)]
    write_jsonl(tmp_path / "a.jsonl", rows + [empty] * 100)
    source = Corpus([tmp_path / "a.jsonl"], ["text"], [], ReadOptions(), limit)
    assert [record for batch in source.read() for record in batch] == SENTENCES[:limit]
    assert source.counts.stopped_early == is_cut


def test_a_documents_heading_does_not_join_its_first_sentence(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", [{"text": f"Early life\n\n{s}"} for s in SENTENCES[:20]])
    kept = normal_sentences(sa.build(tmp_path / "a.jsonl", out=tmp_path / "out"))
    assert len(kept) > 10 and kept.keys() <= set(SENTENCES)


def test_a_build_that_failed_resumes_with_its_parses_and_the_mended_rule(tmp_path, monkeypatch):
    def rule(doc):
        seen.append(doc)
        if len(seen) == fails_at:
            raise KeyboardInterrupt
        return sa.Swap(first, first + 1) if doc[first].pos_ != "DET" else None

    source, out = corpus(tmp_path, SENTENCES[:90]), tmp_path / "out"
    monkeypatch.setattr("syntactic_anomalies.pairs.building.outcomes.CHUNK", 30)
    seen, fails_at, first = [], 45, 1
    with pytest.raises(KeyboardInterrupt):
        sa.build(source, anomaly=[rule, "verb_ob"], out=out)
    cut_short = min((tmp_path / ".out.build").iterdir())
    cut_short.write_bytes(cut_short.read_bytes()[:100])

    parsed, parse, first = [], anomalies.ENGLISH.parse, 2
    monkeypatch.setattr(
        anomalies.ENGLISH, "parse", lambda *given: parsed.append(1) or parse(*given)
    )
    sa.build(source, anomaly=[rule, "verb_ob"], out=out)
    assert len(parsed) == 2  # Of three chunks: the one that was cut short, and the last.
    assert sorted(path.name for path in tmp_path.iterdir()) == ["corpus.txt", "out"]
    afresh = sa.build(source, anomaly=[rule, "verb_ob"], out=tmp_path / "afresh")
    assert stored_rows(out) == stored_rows(afresh)


@pytest.mark.slow
def test_a_killed_build_resumes(tmp_path):
    command = [sys.executable, "-m", "syntactic_anomalies", "build", "--num-proc", "2"]
    with subprocess.Popen(command, cwd=tmp_path) as build:
        while not (parses := list(tmp_path.glob(".*.build/*.spacy"))):
            assert build.poll() is None
            time.sleep(0.02)
        build.kill()
    assert parses and not (tmp_path / "syntactic_anomalies").exists()
    again = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "Resuming" in again.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["syntactic_anomalies"]
    assert stored_rows(tmp_path / "syntactic_anomalies") == stored_rows(
        sa.build(out=tmp_path / "b")
    )


def test_a_full_disk_is_named_as_the_cause(tmp_path, monkeypatch):
    def connect(*given, connect=sqlite3.connect, **options):
        database = connect(*given, **options)
        database.execute("PRAGMA max_page_count = 12")
        return database

    monkeypatch.setattr(sqlite3, "connect", connect)
    with pytest.raises(sa.InputError, match=r"The disk that holds .*out is full"):
        sa.build(out=tmp_path / "out")
    assert not list(tmp_path.iterdir())
