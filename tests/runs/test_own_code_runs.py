"""A model with its own code in every command, and series that the user lists."""

import json
import shutil
from pathlib import Path

import pytest
from architectures import save_language_model
from hub_stand_in import Repository
from own_models import CLASSES, save_own_model
from support import SENTENCES, manifest, result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.models.naming.checkpoints import find_checkpoints
from syntactic_anomalies.runs import identity

TRUSTED = {"trust_remote_code": True}
pytestmark = [
    pytest.mark.filterwarnings("ignore:.*not clearly"),
    pytest.mark.usefixtures("quick_collections"),
]


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def few(dataset):
    return {"data": dataset, "config": "verb_ob", "split": "test"}


def save_gpt2(folder, scale=1.0):
    model, _ = save_language_model("gpt2", folder, "AutoModelForCausalLM", n_positions=256)
    model.lm_head.weight.data *= scale
    model.save_pretrained(folder)
    return Path(folder)


def steps_of(folder):
    return [about.get("step") for about in manifest(folder)["encoders"].values()]


def check_repeats(out, cli):
    command, rows = manifest(out)["command"], result_rows(out)
    shutil.rmtree(out)
    code, _, error = cli(*command[1:])
    assert code == 0, error
    assert rows and result_rows(out) == rows


@pytest.mark.slow
def test_checkpoints_with_their_own_code_go_through_prefer(few, cli, no_report):
    for step in (10, 20):
        save_own_model(Path(f"run/checkpoint-{step}"), returns="tensor")
    file = Path("run/checkpoint-20/layers.py")
    file.write_text(file.read_text().replace("SHARPNESS = 1.0", "SHARPNESS = 9.0"))
    with pytest.raises(sa.InputError, match="--trust-remote-code"):
        sa.prefer(checkpoints="run", **few)
    out = sa.prefer(checkpoints="run", **few, **TRUSTED)
    first, second = manifest(out)["encoders"].values()
    assert first["sha256"] == second["sha256"] and first["fingerprint"] != second["fingerprint"]
    assert "trust_remote_code" not in manifest(out)["settings"]
    check_repeats(out, cli)


@pytest.mark.slow
def test_it_goes_through_probe_and_its_probes_never_run_it_unasked(dataset, cli, no_report):
    save_own_model(Path("own"), auto_map=CLASSES | {"AutoModel": "EntryEncoder"})
    options = {"data": dataset, "config": "verb_ob", "probe": "logreg", "dtype": "float32"}
    extras = {"layers": "all", "locate": True, "controls": True, "preference": True}
    out = sa.probe("own", analysis="detection", **options, **extras, **TRUSTED)
    assert {row["layer"] for row in result_rows(out, analysis="detection")} == {0, 1, 2, 3}
    for analysis in ("preference", "random_weights", "localization"):
        assert result_rows(out, analysis=analysis)
    # The head is causal, and the vectors are still those of AutoModel.
    assert manifest(out)["encoders"]["own"]["own_class"] == "EntryEncoder"
    Path("text.txt").write_text(SENTENCES[0])
    for command in ("score", "locate"):
        code, _, error = cli(command, str(out), "text.txt")
        assert code and "--trust-remote-code" in error
        code, printed, _ = cli(command, str(out), "text.txt", "--trust-remote-code")
        assert code == 0 and "verb_ob" in printed


@pytest.mark.slow
def test_a_surprisal_model_a_loaded_one_and_a_classifier(dataset, no_report):
    save_own_model(Path("own"))
    model, tokenizer = save_own_model(Path("masked"), "EntryForMaskedLM", returns="dict")
    options = {"data": dataset, "config": "verb_ob", "probe": "logreg", "analysis": "detection"}
    with pytest.raises(sa.InputError, match="--trust-remote-code"):
        sa.probe("bow", surprisal="own", **options)
    out = sa.probe("bow", surprisal="own", **options, **TRUSTED)
    assert "--trust-remote-code" in manifest(out)["command"]
    options |= {"analysis": "random_weights", "preference": True, "out": "loaded"}
    out = sa.probe(model, tokenizer=tokenizer, **options)
    assert result_rows(out, analysis="random_weights") and result_rows(out, analysis="preference")

    kind, labels = "EntryForSequenceClassification", ["entailment", "neutral", "contradiction"]
    auto_map = {"AutoModelForSequenceClassification": kind}
    save_own_model(Path("nli"), kind, auto_map, id2label=dict(enumerate(labels)))
    stress = {"data": sa.stress.build(config="negation"), "max_rows": 4, "check_labels": False}
    with pytest.raises(sa.InputError, match="--trust-remote-code"):
        sa.stress.run("nli", **stress)
    assert result_rows(sa.stress.run("nli", **stress, **TRUSTED), metric="accuracy")


@pytest.mark.slow
@pytest.mark.parametrize("is_trusted", [False, True])
def test_appending_never_runs_the_code_of_an_earlier_model(few, monkeypatch, no_report, is_trusted):
    save_own_model(Path("own"))
    save_gpt2("plain")
    sa.prefer("own", **few, **TRUSTED)
    monkeypatch.setattr(identity, "code_digest", lambda: "another release")
    out = sa.prefer("plain", append=True, trust_remote_code=is_trusted, **few)
    assert list(manifest(out)["encoders"]) == ["own", "plain"]
    assert manifest(out)["outdated"] == ["own"]
    assert "--trust-remote-code" in manifest(out)["command"]


@pytest.mark.slow
def test_a_series_of_hub_repositories_leaves_no_weights(
    few, hub, tmp_path, empty_cache, no_report, monkeypatch
):
    save_own_model(Path("a"))
    save_own_model(Path("b"), seed=1)
    for name in "ab":
        hub.repositories["model", f"lab/{name}"] = Repository.of(name)
    listed = {0: "lab/a", 20000: "lab/b"}
    with pytest.raises(sa.InputError, match="--trust-remote-code"):
        sa.prefer(checkpoints=listed, **few)
    out = sa.prefer(checkpoints=listed, **few, **TRUSTED)
    assert steps_of(out) == [0, 20000] and sa.cache() == []
    assert not list((tmp_path / "hub").rglob("*.bin"))
    local = sa.prefer(checkpoints={0: "a", 20000: "b"}, out="local", **few, **TRUSTED)
    assert result_rows(local) == result_rows(out)
    hub.downloads.clear()
    sa.prefer(checkpoints=listed, **few, **TRUSTED)
    assert not any("pytorch_model" in str(each) for each in hub.downloads)


@pytest.mark.slow
def test_a_listed_series_resumes_grows_and_has_gaps(few, cli):
    for name, scale in (("a", 1), ("b", 2), ("c", 3)):
        save_gpt2(Path("models", name), scale)
    listed = {"seed0": {0: "models/a", 10: "models/b", 20: "./lost"}}
    out = sa.prefer(checkpoints=listed, **few)
    assert steps_of(out) == [0, 10] and list(manifest(out)["gaps"]) == ["seed0@step20"]
    check_repeats(out, cli)
    assert list(manifest(out)["gaps"]) == ["seed0@step20"]
    sa.prefer(checkpoints="seed0=5:models/c", append=True, **few)
    assert steps_of(out) == [0, 5, 10]
    rows = result_rows(out, step=0, analysis="preference")
    Path("models/a/model.safetensors").unlink()
    with pytest.raises(sa.InputError, match="has the only results"):
        sa.prefer(checkpoints="seed0=10:models/b", **few)
    sa.prefer(checkpoints=listed, **few)
    assert steps_of(out) == [0, 10] and result_rows(out, step=0, analysis="preference") == rows


def test_every_form_of_a_list_gives_the_same_series():
    for name in ("sub/a", "sub/b", "run/checkpoint-5"):
        Path(name).mkdir(parents=True)
        Path(name, "config.json").write_text("{}")
    Path("sub/lm.csv").write_text("Step,Model\n20k,b\n0.0,a\n")
    rows = [{"series": "lm", "step": n, "model": m} for n, m in ((0, "sub/a"), (20000, "sub/b"))]
    Path("all.jsonl").write_text("\n".join(map(json.dumps, rows)))
    steps = {20000: "sub/b", 0: Path("sub/a")}

    def found(checkpoints):
        return [(ref.series, ref.step, ref.source) for ref in find_checkpoints(checkpoints)]

    labelled = ({"lm": steps}, {"lm": list(steps.items())}, ["lm=0:sub/a", "lm=20k:sub/b"])
    for form in (*labelled, "sub/lm.csv", "all.jsonl"):
        assert found(form) == [("lm", 0, "sub/a"), ("lm", 20000, "sub/b")]
    for form in (steps, list(steps.items()), ["0:sub/a", "20_000:sub/b"]):
        assert found(form) == [("checkpoints", 0, "sub/a"), ("checkpoints", 20000, "sub/b")]
    assert found({1: "run"}) == [("1", 5, "run/checkpoint-5")]

    Path("blank.csv").write_text("step,model\n0,sub/a\n,sub/b\n")
    Path("stepless.csv").write_text("name,model\nfirst,sub/a\n")
    for wrong, fault in (
        (["sub/a", "sub/b"], "give its step"),
        ([(0, "sub/a"), (0, "sub/b")], "both its step 0"),
        ([("sub/a", 0)], "for a step"),
        ({0.5: "sub/a"}, "for a step"),
        ({0: len}, "a folder or a Hub id"),
        ("blank.csv", "Row 2 of blank.csv"),
        ("stepless.csv", "no column 'step'"),
    ):
        with pytest.raises(sa.InputError, match=fault):
            find_checkpoints(wrong)
