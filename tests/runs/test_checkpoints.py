"""`--checkpoints`, on a Trainer's folder and on the revisions of a loopback Hub."""

import json
import shutil
import weakref

import pandas as pd
import pytest
import torch
from architectures import save_language_model
from hub_stand_in import Repository
from safetensors.torch import load_file
from support import SENTENCES, manifest, result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.models.loading import pretrained
from syntactic_anomalies.models.naming import checkpoints
from syntactic_anomalies.runs import output

READ = pretrained.read_pretrained
QUICK = {"config": "verb_ob", "probe": "logreg"}
pytestmark = [
    pytest.mark.filterwarnings("ignore:.*not clearly above chance"),
    pytest.mark.usefixtures("quick_collections"),
]


def save_step(folder, step, run=0):
    """As a Trainer saves it. `run` stands for the seed of the training run."""
    model, _ = save_language_model(
        "gpt2", folder, "AutoModelForCausalLM", n_positions=256, n_layer=2
    )
    for weight in model.parameters():
        weight.data *= 1 + (step + run) / 1000
    model.save_pretrained(folder)
    history = [{"step": n, "loss": run + 1 / n} for n in range(5, step + 1, 5)]
    (folder / "trainer_state.json").write_text(json.dumps({"log_history": history}))
    (folder / "optimizer.pt").write_text("Never read.")
    return folder


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for step in (50, 1000, 200):
        save_step(tmp_path / f"run/checkpoint-{step}", step)
    return tmp_path / "run"


@pytest.fixture
def loads(monkeypatch):
    """The names of the models read. Each must find the earlier ones gone from memory."""
    names, alive = [], weakref.WeakSet()

    def counted(ref, *arguments):
        assert not alive
        network, tokenizer = READ(ref, *arguments)
        names.append(ref.name)
        alive.add(network.base_model)
        return network, tokenizer

    monkeypatch.setattr(pretrained, "read_pretrained", counted)
    return names


def steps_of(folder):
    return list(dict.fromkeys(row["step"] for row in result_rows(folder)))


def test_each_step_loads_once_and_gives_what_it_gives_alone(
    run, dataset, loads, empty_cache, no_report, monkeypatch
):
    options = {"data": dataset, "layers": "all", "preference": True, **QUICK}
    out = sa.probe(checkpoints="run/", **options)
    assert loads == [f"run/checkpoint-{step}" for step in (50, 200, 1000)]
    assert steps_of(out) == [50, 200, 1000] and sa.cache() == []
    assert manifest(out)["command"][-2:] == ["--checkpoints", "run/"]
    predictions = pd.read_parquet(out / "predictions.parquet")
    assert set(predictions.step) == {50, 200, 1000} and set(predictions.layer.dropna()) == {2}

    monkeypatch.setattr(pretrained, "read_pretrained", READ)
    options |= {"analysis": "detection", "dtype": "float32", "out": "alone"}
    alone = sa.probe("run/checkpoint-200", **options)
    assert [row | {"step": None} for row in result_rows(out, step=200)] == result_rows(alone)
    texts = SENTENCES[:2]
    assert sa.score(out, texts, encoder="run/checkpoint-200") == sa.score(alone, texts)
    assert sa.score(out, texts) == sa.score(out, texts, encoder="run/checkpoint-1000")


def test_a_rerun_adds_new_steps_and_keeps_deleted_ones(run, dataset, loads, no_report):
    def prefer():
        loads.clear()
        return sa.prefer(checkpoints="lm=run", data=dataset, config="verb_ob", split="test")

    first = result_rows(out := prefer())
    (run / "checkpoint-50/optimizer.pt").unlink()
    (run / "checkpoint-200/eval_results.json").write_text("{}")
    assert result_rows(prefer()) == first and loads == []

    shutil.rmtree(run / "checkpoint-50")
    save_step(run / "checkpoint-100", 100)
    (save_step(run / "checkpoint-2000", 2000) / "trainer_state.json").unlink()
    assert steps_of(prefer()) == [50, 100, 200, 1000] and loads == ["lm/checkpoint-100"]
    assert all(row in result_rows(out) for row in first)
    notes = " ".join(manifest(out)["notes"])
    assert "are gone" in notes and "checkpoint-2000, which has no trainer_state.json" in notes
    assert not list(out.parent.glob("*unfinished*"))

    # With load_best_model_at_end, a Trainer can leave only an early checkpoint.
    for step in (200, 1000, 2000):
        shutil.rmtree(run / f"checkpoint-{step}")
    assert steps_of(prefer()) == [50, 100, 200, 1000]
    for other in ({"checkpoints": run, "split": "test"}, {"checkpoints": "lm=run"}):
        with pytest.raises(sa.InputError, match="the only results of 3 checkpoints of lm"):
            sa.prefer(data=dataset, config="verb_ob", **other)


def test_a_checkpoint_that_is_deleted_during_the_sweep_is_passed_over(run, dataset, no_report):
    trainer = sa.ProbeTrainer("bow", dataset, checkpoints={"seed:1": run}, **QUICK)
    shutil.rmtree(run / "checkpoint-200")
    trainer.train()
    assert (
        trainer.evaluate() == trainer.evaluate("seed:1/checkpoint-1000") != trainer.evaluate("bow")
    )
    out = trainer.save()
    assert steps_of(out) == [None, 50, 1000]
    assert sa.score(out, ["It is."]) == sa.score(out, ["It is."], encoder="seed:1/checkpoint-1000")
    with pytest.raises(sa.InputError, match="only the probes of layer 2"):
        sa.score(out, ["It is."], layer=1)


def test_a_new_training_run_in_the_same_folder_is_not_mixed_in_silently(run, dataset, no_report):
    def prefer():
        return sa.prefer(checkpoints="run", data=dataset, config="verb_ob", split="test")

    before = result_rows(prefer(), step=1000, metric="auc")
    for step in (50, 1000):
        shutil.rmtree(run / f"checkpoint-{step}")
    save_step(run / "checkpoint-1000", 1000, run=700)
    out = prefer()
    assert steps_of(out) == [200, 1000] and result_rows(out, step=1000, metric="auc") != before
    notes = " ".join(manifest(out)["notes"])
    assert "Left out the results of run/checkpoint-50" in notes
    assert "run/checkpoint-200 logged other losses" in notes


def test_a_failed_sweep_goes_on_even_if_its_saves_were_spaced_out(
    run, dataset, loads, no_report, monkeypatch
):
    monkeypatch.setattr(output.RunOutput, "_add_finished_if_due", lambda self: None)
    weights = run / "checkpoint-1000/model.safetensors"
    whole = weights.read_bytes()
    weights.write_bytes(whole[:100])
    with pytest.raises(sa.InputError, match=r"(?s)checkpoint-1000.*2 checkpoints of run are saved"):
        sa.probe(checkpoints="run", data=dataset, **QUICK)
    weights.write_bytes(whole)
    loads.clear()
    assert steps_of(sa.probe(checkpoints="run", data=dataset, **QUICK)) == [50, 200, 1000]
    assert loads == ["run/checkpoint-1000"]


def test_only_the_last_checkpoint_is_set_against_other_encoders(run, dataset, cli):
    for path in [*run.glob("checkpoint-50/tokenizer*")]:
        shutil.copy(path, run)
    for path in [*run.glob("checkpoint-*/tokenizer*")]:
        path.unlink()
    options = ["--data", dataset, "--config", "verb_ob", "--probe", "logreg", "--layers", "all"]
    options += ["--analysis", "comparison", "--preference", "--encoder", "bow"]
    code, printed, error = cli("probe", "--checkpoints", "<i>$a$=run", *options)
    assert code == 0, error
    assert "checkpoint-1000" in printed and "checkpoint-200" not in printed
    compared = result_rows("results", analysis="comparison")
    assert {(row["encoder"], row["versus"]) for row in compared} == {
        ("bow", "<i>$a$/checkpoint-1000")
    }
    page = (run.parent / "results/report.html").read_text(encoding="utf-8")
    assert "<i>" not in page
    for title in ("Detection accuracy by step", "Accuracy by layer and step", "Preference by step"):
        assert f"<figcaption>{title}: &lt;i&gt;$a$" in page


def test_revisions_are_swept_in_order_and_leave_no_weights(
    hub, run, dataset, loads, empty_cache, no_report
):
    repository = hub.repositories["model", "lab/lm"] = Repository.of(run / "checkpoint-1000")
    branches = {f"step{n}": Repository.of(run / f"checkpoint-{n}") for n in (1000, 50, 200)}
    repository.branches |= branches | {"step-final": repository, "other1": repository}
    options = {"data": dataset, "config": "verb_ob", "split": "test"}
    out = sa.prefer(checkpoints="lab/lm@step*", **options)
    assert loads == [f"lab/lm@step{n}" for n in (50, 200, 1000)]
    assert hub.downloads.count("model.safetensors") == 3
    assert not [*run.parent.glob("hub/**/*.safetensors"), *empty_cache.glob("vectors/*")]
    assert manifest(out)["encoders"]["lab/lm@step50"]["revision"] == branches["step50"].sha
    assert "name no step: step-final" in " ".join(manifest(out)["notes"])
    local = sa.prefer(checkpoints="run", out="local", **options)
    assert [row["value"] for row in result_rows(out)] == [r["value"] for r in result_rows(local)]

    hub.downloads.clear()
    repository.branches["step200"] = Repository.of(save_step(run / "moved", 201))
    repository.branches["step2k"] = branches["step50"]
    assert steps_of(sa.prefer(checkpoints="lab/lm@step*", **options)) == [50, 200, 1000, 2000]
    assert hub.downloads.count("model.safetensors") == 2

    repository.branches["stage2-step50"] = repository
    with pytest.raises(sa.InputError, match="both step 50"):
        sa.prefer(checkpoints="lab/lm@*step*", **options)
    with pytest.raises(sa.InputError, match=r"No revision .* It has: main, other1"):
        sa.prefer(checkpoints="lab/lm@ckpt*", **options)


def test_revisions_with_bin_weights_start_no_conversion(hub, run, dataset, no_report, monkeypatch):
    folder, converted = run / "checkpoint-50", []
    monkeypatch.setattr(
        "transformers.modeling_utils.auto_conversion", lambda *a, **_: converted.append(a)
    )
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    hub.repositories["model", "lab/lm"] = Repository(branches={"step5": Repository.of(folder)})
    assert steps_of(sa.probe(checkpoints="lab/lm@step*", data=dataset, **QUICK)) == [5]
    assert not converted


@pytest.mark.parametrize(
    ("revision", "step"),
    [
        ("step143000", 143_000),
        ("stage1-step2000-tokens9B", 2000),
        ("step-50K-105b", 50_000),
        ("ckpt_012", 12),
        ("iter_0001000", 1000),
        ("seed1-tokens9B", None),
        ("main", None),
    ],
)
def test_a_revisions_step(revision, step):
    assert checkpoints._step_in(revision) == step


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({}, "--encoder.*or --checkpoints"),
        ({"checkpoints": "lab/lm"}, "no folder"),
        ({"checkpoints": "run/checkpoint-50"}, "one checkpoint itself, so name run"),
        ({"checkpoints": "."}, "Name the Trainer's output_dir"),
        ({"checkpoints": "run", "encoder": "run/checkpoint-50"}, "only once"),
        ({"checkpoints": "run", "tokenizer": len}, "only for a loaded"),
    ],
)
def test_checkpoints_that_cannot_be_meant_are_refused(run, dataset, options, fault):
    with pytest.raises(sa.InputError, match=fault):
        sa.probe(data=dataset, **options, **QUICK)
