"""Real processes: launched by accelerate, or killed."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pandas as pd
import pyarrow as pa
import pytest
import transformers
from architectures import save_spaced_model
from safetensors.torch import load_file, save_file
from support import ROOT, SENTENCES, manifest, result_rows, save_tiny_model, stored_rows

import syntactic_anomalies as sa

pytestmark = pytest.mark.slow

LAUNCH = [sys.executable, "-m", "accelerate.commands.launch"]
LAUNCH += ["--config_file", ROOT / "trainer/cpu_processes.yaml"]


def launch(*arguments, **environment):
    variables = (
        os.environ | {"ACCELERATE_USE_CPU": "true", "GLOO_SOCKET_IFNAME": "lo"} | environment
    )
    return subprocess.run(
        [*LAUNCH, *arguments], env=variables, capture_output=True, text=True, timeout=300
    )


def cached_keys(cache):
    shards = cache.glob("vectors/**/*.arrow")
    return [pa.ipc.open_file(str(shard)).read_all()["key"].to_pylist() for shard in shards]


def test_two_processes_give_the_results_of_one(dataset, tiny_model, tmp_path, empty_cache):
    # Three tasks are an odd number of fits, and some steps have fewer fits than processes.
    configs = ["mod_noun", "verb_ob", "subn_obn"]
    options = [word for config in configs for word in ("--config", config)]
    options += ["--encoder", tiny_model(), "--data", dataset, "--out", tmp_path / "two"]
    done = launch(ROOT / "trainer/run_probes.py", *options)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Detection accuracy") == 1
    assert manifest(tmp_path / "two")["processes"] == 2
    shards = cached_keys(empty_cache)
    assert len(shards) >= 2 and sum(map(len, shards)) == len(set().union(*shards))
    sa.cache(clear=True)
    one = sa.probe(tiny_model(), data=dataset, config=configs, out=tmp_path / "one")
    assert result_rows(tmp_path / "two") == result_rows(one)
    for entry in ("dataset", "command", "inputs"):
        assert manifest(tmp_path / "two")[entry] == manifest(one)[entry]


def test_two_processes_share_a_sweep(dataset, tmp_path, empty_cache, no_report):
    for step in (5, 10):
        save_tiny_model("gpt2", tmp_path / f"run/checkpoint-{step}", seed=step)
    options = {"checkpoints": tmp_path / "run", "data": dataset, "config": "verb_ob"}
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    words.append("--locate")
    done = launch(ROOT / "trainer/run_probes.py", *words, "--preference", "--out", tmp_path / "two")
    assert done.returncode == 0, done.stderr
    assert not list(empty_cache.glob("vectors/*"))
    one = sa.probe(preference=True, locate=True, out=tmp_path / "one", **options)
    assert result_rows(tmp_path / "two") == result_rows(one)


def test_two_processes_agree_on_a_gap_that_only_one_finds(dataset, tmp_path, empty_cache):
    for step in (5, 10):
        save_tiny_model("gpt2", tmp_path / f"run/checkpoint-{step}", seed=step)
    # Only the batch with the longest sentence reaches this position.
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder := tmp_path / "run/checkpoint-5")
    rows = stored_rows(dataset)["verb_ob", "train"]
    last = max(len(tokenizer(row["sentence"]).input_ids) for row in rows) - 1
    weights = load_file(folder / "model.safetensors")
    weights["transformer.wpe.weight"][last] = float("nan")
    save_file(weights, folder / "model.safetensors")
    options = ["--checkpoints", tmp_path / "run", "--data", dataset, "--config", "verb_ob"]
    done = launch("-m", "syntactic_anomalies", "probe", *options, "--out", tmp_path / "out")
    assert done.returncode == 0, done.stderr
    assert [gap["step"] for gap in manifest(tmp_path / "out")["gaps"].values()] == [5]
    assert {row["step"] for row in result_rows(tmp_path / "out")} == {10}


def test_two_processes_prefer_as_one_does(dataset, tiny_model, tmp_path, empty_cache, no_report):
    options = ["--model", tiny_model("gpt2"), "--data", dataset, "--out", tmp_path / "two"]
    done = launch("-m", "syntactic_anomalies", "prefer", *options)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Preference for the normal half") == 1
    shards = cached_keys(empty_cache)
    assert len(shards) >= 2 and sum(map(len, shards)) == len(set().union(*shards))
    sa.cache(clear=True)
    one = sa.prefer(tiny_model("gpt2"), data=dataset, out=tmp_path / "one")
    assert result_rows(tmp_path / "two") == result_rows(one)


def test_two_processes_give_the_words_of_one(tmp_path, empty_cache, no_report):
    save_spaced_model(model := tmp_path / "model")
    (file := tmp_path / "text.txt").write_text(
        "\n".join([" ".join(SENTENCES[:90]), *SENTENCES[:90]])
    )
    options = [file, "--model", model, "--out", tmp_path / "two"]
    done = launch("-m", "syntactic_anomalies", "surprisal", *options)
    assert done.returncode == 0, done.stderr
    shards = cached_keys(empty_cache)
    assert len(shards) >= 2 and sum(map(len, shards)) == len(set().union(*shards))
    sa.cache(clear=True)
    folders = sa.surprisal(file, model, out=tmp_path / "one"), tmp_path / "two"
    pd.testing.assert_frame_equal(*(pd.read_csv(out / "words.csv") for out in folders), atol=1e-4)


def test_two_processes_give_the_interventions_of_one(dataset, tiny_model, tmp_path, no_report):
    rows = [
        [f"A {word} in it", f"The {word} and I in it", "is", "are"] for word in SENTENCES[0].split()
    ]
    table = pd.DataFrame(rows, columns=["base", "source", "base_answer", "source_answer"])
    table.to_csv(items := tmp_path / "items.csv", index=False)
    options = ["intervene", "--model", tiny_model("gpt2"), "--data", dataset, "--data", items]
    options += ["--erase", "--config", "items", "--config", "mod_noun", "--direction", "das"]
    done = launch("-m", "syntactic_anomalies", *options, "--out", tmp_path / "two")
    assert done.returncode == 0, done.stderr
    settings = {"config": ["items", "mod_noun"], "erase": True, "direction": "das"}
    one = sa.intervene(tiny_model("gpt2"), data=[dataset, items], out=tmp_path / "one", **settings)
    tables = (pd.read_parquet(out / "predictions.parquet") for out in (one, tmp_path / "two"))
    pd.testing.assert_frame_equal(*tables, atol=1e-3)


SHARING = """
import json, os, sys, tempfile
from syntactic_anomalies.models.compute.processes import ProcessGroup
from syntactic_anomalies.models.encoders.families import FunctionEncoder
from syntactic_anomalies.models.cache.outputs import StoredOutputs
from pathlib import Path
group, root, found = ProcessGroup.launched(), Path(sys.argv[1]), {}
encoded = []
encoder = FunctionEncoder("length", lambda rows: encoded.extend(rows) or [[len(t)] for t in rows])
for count in (1, 131):
    texts = ["x" * (n + 1) for n in range(count)]
    for disk in ("shared", f"own{group.rank}"):
        vectors = StoredOutputs(encoder, root / f"{disk}{count}", group)
        vectors.ensure(texts)
        found[f"{disk[:3]}{count}"] = vectors.read(encoder.outputs[0], texts).ravel().tolist()
    found[f"map{count}"] = group.map(lambda share: [len(text) for text in share], texts)
found["encoded"] = sum(group.gather(len(encoded)))
(root / f"rank{group.rank}.json").write_text(json.dumps(found))
"""


def test_no_row_is_lost_with_odd_rows_too_few_rows_or_separate_disks(tmp_path):
    (tmp_path / "share.py").write_text(SHARING)
    done = launch(tmp_path / "share.py", tmp_path)
    assert done.returncode == 0, done.stderr
    expected = {
        f"{way}{n}": list(range(1, n + 1)) for way in ("sha", "own", "map") for n in (1, 131)
    }
    expected["encoded"] = 2 * (1 + 131)  # Once for the shared disk, and once for both own ones.
    for rank in (0, 1):
        assert json.loads((tmp_path / f"rank{rank}.json").read_text()) == expected
    assert len(list(tmp_path.glob("own*/encoder.json"))) == 4


THREADS_AT_EXIT = """
import atexit, pathlib
from syntactic_anomalies.models.compute.processes import ProcessGroup
def show(when):
    names = [path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")]
    print(f"{when}:{any('gloo' in name for name in names)}", flush=True)
atexit.register(show, "after")
ProcessGroup.launched().wait()
import torch.distributed.nn  # As transformers does, when a model is loaded.
show("before")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the threads' names from /proc")
def test_the_groups_threads_end_before_python_does(tmp_path):
    (tmp_path / "exit.py").write_text(THREADS_AT_EXIT)
    shown = launch(tmp_path / "exit.py").stdout
    assert shown.count("before:True") == shown.count("after:False") == 2


DIFFERING = """
import json, os, sys
from pathlib import Path
import torch
import syntactic_anomalies as sa
root, rank, found = Path(sys.argv[1]), int(os.environ["RANK"]), {}
torch.distributed.destroy_process_group = lambda: (root / "waited for the others").touch()
own = lambda kind: root / f"{kind}{rank}"
lengths = lambda batch: [[len(text), 1] for text in batch]
def probe(encoder=lengths, data=root / "data0", **options):
    options |= {"config": "verb_ob", "probe": "logreg", "analysis": "detection"}
    sa.ProbeTrainer(encoder, data, **options).train()
def stress(model, data=root / "stress0"):
    sa.stress.run(model, data=data, max_rows=5, out=root / "out")
for name, run in {
    "copies": lambda: probe(own("copy"), own("data_copy")),
    "data": lambda: probe(data=own("data")),
    "option": lambda: probe(seeds=1 + rank),
    "weights": lambda: probe(own("model")),
    "function": lambda: probe(lambda batch: [[len(text), 50 * rank] for text in batch]),
    "stress data": lambda: stress(lambda pairs: ["neutral"] * len(pairs), own("stress")),
    "answers": lambda: stress(lambda pairs: [["neutral", "entailment"][rank]] * len(pairs)),
}.items():
    try:
        found[name] = run()
    except sa.InputError as error:
        found[name] = str(error)
(root / f"rank{rank}.json").write_text(json.dumps(found))
torch.distributed.barrier()
"""


def test_processes_compare_their_data_and_models_and_do_not_wait_after_a_failure(
    dataset, tiny_model, tmp_path
):
    shutil.copytree(dataset, tmp_path / "data0")
    sa.build(anomaly="verb_ob", max_pairs=190, out=tmp_path / "data1")
    for rank in (0, 1):
        shutil.copytree(dataset, tmp_path / f"data_copy{rank}")
        shutil.copytree(tiny_model(), tmp_path / f"copy{rank}")
        save_tiny_model("bert", tmp_path / f"model{rank}", seed=rank)
        sa.stress.build(config=["negation", "word_overlap"][rank], out=tmp_path / f"stress{rank}")
    (tmp_path / "differ.py").write_text(DIFFERING)
    done = launch(tmp_path / "differ.py", tmp_path)
    assert (tmp_path / "rank1.json").exists(), done.stderr
    found, other = (json.loads((tmp_path / f"rank{n}.json").read_text()) for n in (0, 1))
    assert found == other and found.pop("copies") is None
    causes = ["their data", "--seeds", "the weights", "the vectors", "their data", "the answers"]
    for refusal, cause in zip(found.values(), causes, strict=True):
        assert f"Processes 0 and 1 differ in {cause}" in refusal
    assert not (tmp_path / "waited for the others").exists()


def test_processes_that_did_not_find_each_other_stop(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "accelerate.PartialState", lambda **_: type("Alone", (), {"num_processes": 1})
    )
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(sa.InputError, match="ACCELERATE_USE_CPU=true"):
        sa.probe("bow", data=dataset, out=tmp_path)


KILLED = """
import os, signal, sys
import syntactic_anomalies as sa
from syntactic_anomalies.models.cache import store
from syntactic_anomalies.models.cache import outputs
outputs._FLUSH_SECONDS = 0
add, calls = store.VectorStore.add, []
def dying(*arguments):
    calls.append(arguments)
    if len(calls) == 7:
        os.kill(os.getpid(), signal.SIGKILL)
    return add(*arguments)
store.VectorStore.add = dying
sa.probe(sys.argv[1], data=sys.argv[2], config="verb_ob", out=sys.argv[3])
"""


def test_a_killed_run_resumes_and_ends_the_same(dataset, tiny_model, tmp_path, empty_cache):
    out = tmp_path / "resumed"
    killed = subprocess.run([sys.executable, "-c", KILLED, tiny_model(), dataset, out], check=False)
    assert killed.returncode == -signal.SIGKILL and not out.exists()
    assert len(cached_keys(empty_cache)) == 6
    sa.probe(tiny_model(), data=dataset, config="verb_ob", out=out)
    shards = cached_keys(empty_cache)
    assert sum(map(len, shards)) == len(set().union(*shards))
    sa.cache(clear=True)
    unbroken = sa.probe(tiny_model(), data=dataset, config="verb_ob", out=tmp_path / "unbroken")
    for name in ("results.jsonl", "predictions.parquet"):
        assert (out / name).read_bytes() == (unbroken / name).read_bytes()
