"""`--checkpoints`, on a Trainer's folder and on the revisions of a loopback Hub."""

import json
import os
import shlex
import shutil
import weakref
from itertools import count
from pathlib import PureWindowsPath
from types import SimpleNamespace
from unittest.mock import Mock

import pandas as pd
import pytest
import torch
from architectures import save_language_model
from hub_stand_in import Repository
from safetensors.torch import load_file, save_file
from support import SENTENCES, manifest, result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.models.loading import pretrained
from syntactic_anomalies.models.naming import checkpoints
from syntactic_anomalies.models.naming.checkpoints import find_checkpoints
from syntactic_anomalies.reporting.series import all_series
from syntactic_anomalies.results.layers import chosen_views
from syntactic_anomalies.results.storage import read_results
from syntactic_anomalies.runs import output
from syntactic_anomalies.runs.probing import stages

READ = pretrained.read_pretrained
QUICK = {"config": "verb_ob", "probe": "logreg"}
pytestmark = [
    pytest.mark.slow,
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
    assert set(predictions.step) == {50, 200, 1000}
    for name, own in predictions.query("analysis == 'detection'").groupby("encoder"):
        chosen = chosen_views(read_results(out), name).values()
        assert set(own.layer) == {2, *(view["layer"] for view in chosen)}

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


def test_a_checkpoint_that_is_deleted_after_its_turn_stays(run, dataset, no_report, monkeypatch):
    def deleting(size, **_):
        if list(run.parent.glob("*.unfinished-*")):
            shutil.rmtree(run / "checkpoint-50", ignore_errors=True)

    monkeypatch.setattr(stages, "check_disk", deleting)
    assert steps_of(sa.probe(checkpoints="run", data=dataset, **QUICK)) == [50, 200, 1000]
    assert not (run / "checkpoint-50").exists()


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


def sweep(dataset, out="preference_results", **options):
    options = {"checkpoints": "run", "config": "verb_ob", "split": "test"} | options
    return sa.prefer(data=dataset, out=out, **options)


def save_branch(folder, step, after):
    """Of a run that logged the first run's losses up to the step `after`."""
    save_step(folder, step, run=700)
    history = [{"step": n, "loss": 700 * (n > after) + 1 / n} for n in range(5, step + 1, 5)]
    (folder / "trainer_state.json").write_text(json.dumps({"log_history": history}))


@pytest.mark.parametrize("old_ones", ["deleted", "left there"])
@pytest.mark.parametrize(
    ("after", "new_steps", "expected"),
    [(5, [50], [50]), (5, [30, 2000], [30, 2000]), (50, [120], [50, 120]), (50, [200], [50, 200])],
)
def test_an_abandoned_training_run_leaves_the_curve(
    run, dataset, no_report, old_ones, after, new_steps, expected
):
    before = result_rows(sweep(dataset))
    for step in (50, 200, 1000):
        if old_ones == "deleted" and step > after:
            shutil.rmtree(run / f"checkpoint-{step}")
    for step in new_steps:
        save_branch(run / f"checkpoint-{step}", step, after)
    out = sweep(dataset)
    assert steps_of(out) == expected and result_rows(out) == result_rows(sweep(dataset, "fresh"))
    assert result_rows("preference_results.replaced-1") == before
    assert "checkpoint-1000" in " ".join(manifest(out)["notes"])


def test_a_new_run_that_logs_at_other_steps_is_told_from_the_old(run, dataset, no_report):
    sweep(dataset)
    for steps in ([17], [17, 34], [17, 34, 51]):
        history = [{"step": step, "loss": 1 / step} for step in steps]
        folder = save_step(run / f"checkpoint-{steps[-1]}", steps[-1], run=700)
        (folder / "trainer_state.json").write_text(json.dumps({"log_history": history}))
    assert steps_of(sweep(dataset)) == [17, 34, 51]


@pytest.mark.parametrize("change", ["shared tokenizer", "every config"])
def test_deleted_checkpoints_leave_when_the_model_around_them_changes(
    run, dataset, no_report, change
):
    def edit(path, **changes):
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))

    for path in [*run.glob("checkpoint-*/tokenizer*")]:
        path.replace(run / path.name)
    sweep(dataset)
    shutil.rmtree(run / "checkpoint-50")
    if change == "shared tokenizer":
        edit(run / "tokenizer.json", normalizer={"type": "Lowercase"})
        for step in (200, 1000):  # No checkpoint is left that shows the change by its own hash.
            shutil.rmtree(run / f"checkpoint-{step}")
        for path in [*save_step(run / "checkpoint-2000", 2000).glob("tokenizer*")]:
            path.unlink()
    else:
        for path in run.glob("*/config.json"):
            edit(path, layer_norm_epsilon=0.1)
    out = sweep(dataset)
    assert result_rows(out) == result_rows(sweep(dataset, "fresh"))
    assert "base model of the others has changed" in " ".join(manifest(out)["notes"])


def test_deleting_only_the_weights_or_damaging_the_state_loses_no_point(run, dataset, no_report):
    before = result_rows(sweep(dataset))
    spoil(run / "checkpoint-50", "no weights")
    (run / "checkpoint-200/trainer_state.json").write_text("")
    for append in (False, True):
        out = sweep(dataset, append=append)
        assert result_rows(out) == before and not manifest(out)["gaps"]
    with pytest.raises(sa.InputError, match="the only results of run/checkpoint-50"):
        sweep(dataset, split="validation")


def test_a_series_that_has_lost_all_its_weights_is_not_replaced_by_gaps(run, dataset, no_report):
    save_step(run.with_name("other") / "checkpoint-5", 5)
    before = result_rows(out := sweep(dataset, checkpoints=["run", "other"]))
    for step in (50, 200, 1000):
        spoil(run / f"checkpoint-{step}", "no weights")
    with pytest.raises(sa.InputError, match="the only results of 3 checkpoints of run"):
        sweep(dataset, checkpoints=["run", "other"])
    assert result_rows(out) == before


def test_score_finds_a_checkpoint_that_has_moved(run, dataset, no_report):
    out = sa.probe(checkpoints="run", data=dataset, **QUICK)
    expected = sa.score(out, SENTENCES[:1], encoder="run/checkpoint-200")
    run.rename("moved")
    assert sa.score(out, SENTENCES[:1], encoder="moved/checkpoint-200") == expected
    with pytest.raises(sa.InputError, match="folder run/checkpoint-1000, which is not there"):
        sa.score(out, SENTENCES[:1])


def test_two_training_runs_whose_dates_are_mixed_are_refused(run, dataset):
    save_branch(run / "checkpoint-100", 100, after=5)
    for state in run.glob("*/trainer_state.json"):
        os.utime(state, (0, 0))
    with pytest.raises(sa.InputError, match="several training runs"):
        sweep(dataset)


def test_deleted_checkpoints_stay_only_on_evidence_or_on_request(run, dataset, no_report):
    for state in run.glob("*/trainer_state.json"):
        state.unlink()
    shutil.copytree(sweep(dataset), "appended")
    shutil.rmtree(run / "checkpoint-50")
    assert steps_of(sweep(dataset)) == [50, 200, 1000]  # A later one is as it was.
    shutil.rmtree(run)
    (save_step(run / "checkpoint-2000", 2000) / "trainer_state.json").unlink()
    out = sweep(dataset)
    assert steps_of(out) == [2000] and "With --append" in " ".join(manifest(out)["notes"])
    assert steps_of("preference_results.replaced-1") == [50, 200, 1000]
    assert steps_of(sweep(dataset, "appended", append=True)) == [50, 200, 1000, 2000]


def test_a_trainer_that_saves_over_a_sweep_keeps_it_aside(run, dataset, no_report):
    before = result_rows(out := sa.probe(checkpoints="run", data=dataset, **QUICK))
    shutil.rmtree(run)
    trainer = sa.ProbeTrainer("bow", dataset, **QUICK)
    trainer.train()
    trainer.save(out)
    assert result_rows(f"{out}.replaced-1") == before


def test_a_failed_sweep_goes_on_even_if_its_saves_were_spaced_out(
    run, dataset, loads, no_report, monkeypatch
):
    monkeypatch.setattr(output, "_QUICK_SAVE_SECONDS", 0)
    monkeypatch.setattr(output, "time", SimpleNamespace(monotonic=count(0, 100).__next__))
    with monkeypatch.context() as patch, pytest.raises(sa.InputError) as failure:
        patch.setattr(stages, "check_disk", Mock(side_effect=[None, None, sa.InputError("Full.")]))
        sa.probe(checkpoints="run", data=dataset, **QUICK)
    assert "2 checkpoints of run are saved" in str(failure.value)
    del failure  # Its traceback holds the model.
    loads.clear()
    assert steps_of(sa.probe(checkpoints="run", data=dataset, **QUICK)) == [50, 200, 1000]
    assert loads == ["run/checkpoint-1000"]


def spoil(folder, fault):
    weights = load_file(path := folder / "model.safetensors")
    if fault == "NaN":
        weights["transformer.ln_f.bias"][0] = torch.nan
    elif fault == "NaN in long sentences":
        weights["transformer.wpe.weight"][30] = torch.nan
    save_file(weights, path)
    if fault == "cut short":
        path.write_bytes(path.read_bytes()[:100])
    elif fault == "no weights":
        path.unlink()


@pytest.mark.parametrize("fault", ["NaN", "NaN in long sentences", "cut short", "no weights"])
def test_a_broken_checkpoint_is_a_gap_until_it_is_mended(run, dataset, no_report, fault):
    spoil(run / "checkpoint-50", fault)
    with pytest.warns(UserWarning, match="gap at run/checkpoint-50"):
        out = sweep(dataset)
    assert steps_of(out) == [200, 1000] and manifest(out)["gaps"]["run/checkpoint-50"]["step"] == 50
    save_step(run / "checkpoint-50", 50)
    assert steps_of(sweep(dataset)) == [50, 200, 1000] and manifest(out)["gaps"] == {}
    assert not list(run.parent.glob("*.replaced-*"))
    for step in (50, 200, 1000):
        spoil(run / f"checkpoint-{step}", fault)
    with pytest.raises(sa.InputError, match="None of the checkpoints could be measured"):
        sweep(dataset, "fresh" if fault == "no weights" else out)


def test_a_run_that_diverged_keeps_the_curve_of_its_deleted_checkpoints(run, dataset, no_report):
    sweep(dataset)
    shutil.rmtree(run)
    spoil(save_step(run / "checkpoint-2000", 2000), "NaN")
    assert steps_of(out := sweep(dataset)) == [50, 200, 1000]
    assert list(manifest(out)["gaps"]) == ["run/checkpoint-2000"]


def test_a_revision_without_weights_is_a_gap_that_the_report_names(hub, run, dataset, empty_cache):
    spoil(run / "checkpoint-200", "no weights")
    branches = {f"step{n}": Repository.of(run / f"checkpoint-{n}") for n in (50, 200, 1000)}
    hub.repositories["model", "lab/lm"] = Repository(branches=branches)
    out = sa.probe(checkpoints="lab/lm@step*", data=dataset, preference=True, **QUICK)
    assert steps_of(out) == [50, 1000] and not list(empty_cache.glob("vectors/*"))
    assert "have a gap at step 200" in (out / "report.html").read_text(encoding="utf-8")
    (table,) = out.glob("report_files/*-detection-accuracy-by-step*.csv")
    curve = pd.read_csv(table)
    assert list(curve.step) == [50, 200, 1000] and list(curve.verb_ob.isna()) == [0, 1, 0]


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
    with pytest.raises(sa.InputError, match="do not count the same steps"):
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


def steps_on_hub(hub, names):
    hub.repositories["model", "lab/lm"] = Repository(branches={n: Repository() for n in names})
    return [ref.step for ref in find_checkpoints("lab/lm@*[0-9]*")]


@pytest.mark.parametrize(
    ("names", "steps"),
    [
        (["step1.5k", "step_10_000", "step900", "step-2,000"], [900, 1500, 2000, 10_000]),
        (["chck_1M", "chck_2.5M", "chck_100M", "chck_1B"], [10**6, 2_500_000, 10**8, 10**9]),
        (["stage1-step10-tokens1B", "stage2-step20-tokens2B"], [10, 20]),
        (["step-50K-105b", "step-240k-503b"], [50_000, 240_000]),
    ],
)
def test_steps_are_read_as_people_write_them(hub, names, steps):
    assert steps_on_hub(hub, names) == steps


@pytest.mark.parametrize(
    "names",
    [
        ["stage1-step1000", "stage2-step300"],
        ["stage1-step100", "stage2-ingredient1-step300"],
        ["step100", "tokens5B"],
    ],
)
def test_revisions_that_count_different_steps_are_refused_with_a_remedy(hub, names):
    with pytest.raises(sa.InputError, match="order is not known") as refusal:
        steps_on_hub(hub, names)
    advised = shlex.split(str(refusal.value).partition("as in ")[2].removesuffix("."))[1::2]
    assert sorted(ref.revision for ref in find_checkpoints(advised)) == names


def test_a_series_has_the_same_name_on_windows(hub, monkeypatch):
    steps_on_hub(hub, ["step1"])
    monkeypatch.setattr("syntactic_anomalies.models.naming.checkpoints.Path", PureWindowsPath)
    assert [ref.name for ref in find_checkpoints("lab/lm@step*")] == ["lab/lm@step1"]


def test_checkpoints_with_equal_weights_are_named_and_set_no_onset(run, dataset):
    shutil.copy(run / "checkpoint-1000/model.safetensors", run / "checkpoint-50")
    out = sa.prefer(checkpoints="run", data=dataset, config="verb_ob", split="test")
    top = (out / "report.html").read_text(encoding="utf-8").partition("<section")[0]
    assert "at the steps 50; 1,000 have the very same weights" in top
    (series,) = all_series([read_results(out)])
    above = {"verdict": SimpleNamespace(sign=1)}
    assert series.onset([above] * 3) == series.first_above([above] * 3) == 200
