"""Streaming a corpus from the loopback Hub."""

import io
import json
import re
import shlex

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hub_stand_in import Repository, as_a_stranger
from pairs.test_building import corpus, pair_counts
from support import ROOT, SENTENCES, manifest, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import PAPER_ANOMALIES


def parquet(**columns):
    pq.write_table(pa.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


def jsonl(texts):
    return "".join(json.dumps({"text": text}) + "\n" for text in texts).encode()


@pytest.mark.parametrize(
    ("ending", "pack"), [("parquet", lambda t: parquet(text=t)), ("jsonl", jsonl)]
)
def test_only_the_files_that_are_needed_are_fetched(hub, tmp_path, monkeypatch, ending, pack):
    monkeypatch.setattr("syntactic_anomalies.corpus.text_blocks.BLOCK_CHARACTERS", 1000)
    parts = {f"data/train-0000{n}-of-00005": SENTENCES[300 * n : 300 * n + 300] for n in range(5)}
    parts["data/test-00000-of-00001"] = SENTENCES[1500:]
    files = {f"{name}.{ending}": pack(texts) for name, texts in parts.items()}
    hub.repositories["dataset", "lab/corpus"] = Repository(files=files)
    out = sa.build("lab/corpus", max_records=50, out=tmp_path / "out")
    from_file = sa.build(corpus(tmp_path, SENTENCES[:50]), out=tmp_path / "from_file")
    assert stored_rows(out) == stored_rows(from_file)
    assert manifest(out, "build.json")["sources"] == ["lab/corpus (train)"]
    assert f"data/train-00004-of-00005.{ending}" not in hub.downloads
    assert not list((tmp_path / "datasets").rglob("*.arrow"))


def test_labels_and_overlong_texts_are_heeded_in_a_stream(hub, tmp_path):
    def split(texts, labels):
        classes = datasets.ClassLabel(names=["unacceptable", "acceptable"])
        rows = datasets.Dataset.from_dict({"sentence": texts, "label": labels})
        rows.cast_column("label", classes).to_parquet(buffer := io.BytesIO())
        return buffer.getvalue()

    train = split([*SENTENCES[:40], "word " * 200_001], [1, 0] * 20 + [1])
    files = {"train.parquet": train, "test.parquet": split(SENTENCES[40:60], [-1] * 20)}
    hub.repositories["dataset", "lab/cola"] = Repository(files=files)
    with pytest.warns(UserWarning, match="Left out"):
        out = sa.build("lab/cola", out=tmp_path / "out")
    assert manifest(out, "build.json")["notes"] == [
        "Left out 20 rows of lab/cola (train) that are not labelled normal in 'label'.",
        "Left out 1 texts of lab/cola (train) that are longer than 1,000,000 characters.",
        "Left out lab/cola (test), which lacks the labels that the other splits have.",
    ]
    normal = sa.build(corpus(tmp_path, SENTENCES[:40:2]), out=tmp_path / "normal")
    assert stored_rows(out) == stored_rows(normal)


def test_csv_files_may_differ_in_the_guessed_type_of_a_column(hub, tmp_path):
    def table(score, texts):
        return ("score,text\n" + "".join(f'{score},"{text}"\n' for text in texts)).encode()

    texts = [text for text in SENTENCES[:30] if '"' not in text]
    files = {"train-1.csv": table(0.5, texts[:10]), "train-2.csv": table(1, texts[10:])}
    hub.repositories["dataset", "lab/corpus"] = Repository(files=files)
    assert manifest(sa.build("lab/corpus", out=tmp_path / "a"), "build.json")["records"] == len(
        texts
    )


def test_offline_a_corpus_in_the_cache_of_datasets_is_read(hub, tmp_path, monkeypatch):
    files = {"train.parquet": parquet(text=SENTENCES[:30])}
    hub.repositories["dataset", "lab/corpus"] = Repository(files=files)
    online = sa.build("lab/corpus", out=tmp_path / "online")
    datasets.load_dataset("lab/corpus")
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    for split in (None, "train"):
        offline = sa.build("lab/corpus", split=split, out=tmp_path / "offline")
        assert stored_rows(offline) == stored_rows(online)


STOP_EARLY = """
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.pairs.building.records import Corpus
print(sum(map(len, Corpus(["lab/corpus"], [], [], ReadOptions(), max_records=5).read())))
"""


@pytest.mark.slow
def test_python_exits_well_after_stopping_in_the_middle_of_a_parquet_file(hub, tmp_path):
    pq.write_table(pa.table({"text": SENTENCES * 400}), file := io.BytesIO(), row_group_size=1000)
    hub.repositories["dataset", "lab/corpus"] = Repository(files={"train.parquet": file.getvalue()})
    assert as_a_stranger(hub, tmp_path, STOP_EARLY) == 5


RUN_COMMAND = """
import contextlib
from syntactic_anomalies.cli import main
with contextlib.redirect_stdout(sys.stderr), contextlib.suppress(SystemExit):
    main(sys.argv[1:])
print("null")
"""


@pytest.mark.slow
def test_the_manuals_command_for_the_papers_size(hub, tmp_path, monkeypatch):
    page = (ROOT / "docs/datasets.md").read_text(encoding="utf-8").replace("\\\n", "")
    _, *words = shlex.split(re.search(r"syntactic-anomalies build .*44000.*", page)[0])
    repo_id, config = words[1].split(":")
    card = f"---\nconfigs:\n- config_name: {config}\n  data_files: {config}/train-*\n---\n"
    files = {"README.md": card.encode()}
    for shard in range(2):
        starts = range(30 * shard, 30 * shard + 30, 3)
        articles = ["Early life\n\n" + " ".join(SENTENCES[i : i + 3]) for i in starts]
        files[f"{config}/train-0000{shard}-of-00002.parquet"] = parquet(
            id=list(map(str, starts)), title=["A list of lists"] * 10, text=articles
        )
    hub.repositories["dataset", repo_id] = Repository(files=files)
    monkeypatch.chdir(tmp_path)
    as_a_stranger(hub, tmp_path / "home", RUN_COMMAND, *words)
    assert all(pair_counts("paper_size")[name] > 5 for name in PAPER_ANOMALIES)
    built = manifest("paper_size", "build.json")
    assert (built["records"], built["check_parser"]) == (20, "en_core_web_trf 3.8.0")
