"""What the run loop reuses, redoes, marks and keeps, and how often it loads a model."""

import gc
import json
import re
import shutil
import subprocess
import sys
import threading
import weakref
from pathlib import Path
from unittest.mock import Mock

import peft
import pytest
import torch
import transformers
from architectures import save_language_model
from stress_support import fooled_by_negation, save_classifier
from support import ROOT, SENTENCES, by_heart, contents, manifest, result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.analyses.analysis import Analysis, Need
from syntactic_anomalies.analyses.catalogue import ANALYSES
from syntactic_anomalies.cli import runs
from syntactic_anomalies.core import code
from syntactic_anomalies.models.loading import pretrained
from syntactic_anomalies.models.loading.details import weights_hash
from syntactic_anomalies.models.naming.files import FileHashes
from syntactic_anomalies.models.naming.reference import ModelRef
from syntactic_anomalies.results.findings import judged
from syntactic_anomalies.results.manifest import Claim
from syntactic_anomalies.results.storage import read_results
from syntactic_anomalies.runs import loop, stress
from syntactic_anomalies.runs.prefer import PreferenceTask
from syntactic_anomalies.stress.evaluate import slices

STORED = ROOT / "tests/formats"
QUICK = {"config": "verb_ob", "probe": "logreg"}


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_language_model("gpt2", "causal", "AutoModelForCausalLM", n_positions=256, n_layer=1)
    save_language_model("bert", "masked", max_position_embeddings=256, num_hidden_layers=1)


@pytest.fixture
def prefer(dataset):
    options = {"data": dataset, "config": "verb_ob", "split": "test", "out": "out"}
    return lambda *models, **more: sa.prefer(*models, **options | more)


@pytest.fixture
def reads(monkeypatch):
    """Each model that is read, with its dtype and how many others are then in memory."""
    found, alive, read = [], weakref.WeakSet(), pretrained.read_pretrained

    def counted(ref, head, dtype):
        gc.collect()
        found.append((ref.name, str(dtype).removeprefix("torch."), len(alive)))
        network, tokenizer = read(ref, head, dtype)
        alive.add(network.base_model)
        return network, tokenizer

    monkeypatch.setattr(pretrained, "read_pretrained", counted)
    return found


def upgrade(monkeypatch):
    monkeypatch.setitem(code._FILES, "analyses/study.py", "another version")


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_model_loads_once_for_each_dtype(dataset, reads, no_report, quick_collections, dtype):
    options = {"analysis": "random_weights", "preference": True, "locate": True, "dtype": dtype}
    sa.probe(["causal", "masked"], data=dataset, **options, **QUICK)
    dtypes = dict.fromkeys([dtype, "float32"])
    assert reads == [(name, each, 0) for name in ("causal", "masked") for each in dtypes]
    reads.clear()
    sa.probe(["causal", "masked"], data=dataset, **options, **QUICK)
    assert reads == [] and not list(Path().glob("results.*"))


def test_the_model_of_surprisal_is_not_loaded_again(dataset, reads, no_report, quick_collections):
    options = {"surprisal": "causal", "analysis": "preference", "dtype": "float32"}
    out = sa.probe(["masked", "causal"], data=dataset, **options, **QUICK)
    assert reads == [("causal", "float32", 0), ("masked", "float32", 0)]
    assert list(manifest(out)["encoders"]) == ["masked", "causal", "bow"]


@pytest.mark.parametrize("last", ["nowhere/", "glove:none.txt", "python:nowhere:f", "empty"])
def test_a_wrong_last_model_stops_the_run_before_the_first_loads(dataset, reads, last):
    shutil.copytree("masked", "empty", ignore=shutil.ignore_patterns("*.safetensors"))
    with pytest.raises(sa.InputError):
        sa.probe(["causal", last], data=dataset, **QUICK)
    with pytest.raises(sa.InputError, match="does not fit masked"):
        sa.probe(["bow", "masked"], data=dataset, layers=[5], **QUICK)
    assert reads == [] and not list(Path().glob("results*"))


def test_an_analysis_runs_once_and_can_hold_states_and_head_and_save_a_probe(
    dataset, monkeypatch, no_report
):
    calls = []

    def both_layers(study, specs):
        calls.append(sorted(spec.layer for spec in specs))
        fitted = study.detectors(specs)[-1]
        key = fitted.key("mine", "verb_ob")
        study.test(key, fitted, fitted.source.test)
        study.save(key, fitted.probe)

    def states_and_head(study, specs):
        (scores,) = study.model.scorer.score(SENTENCES[:1])
        states = study.model.token_states.read(SENTENCES[:1], [1])[1]
        calls.append(states.shape[1] - len(scores.spans))

    claims = [Claim(analysis="mine", metric="accuracy", against="half")]
    needs = Need.VECTORS | Need.EVERY_LAYER
    monkeypatch.setitem(ANALYSES, "mine", Analysis(both_layers, needs, claims=claims))
    needs = Need.TOKEN_STATES | Need.OWN_HEAD
    monkeypatch.setitem(ANALYSES, "both", Analysis(states_and_head, needs))
    out = sa.probe("masked", data=dataset, layers="all", analysis=["mine", "both"], **QUICK)
    assert calls == [[0, 1], 2]  # Only the two special tokens have no score.
    assert [entry.get("analysis") for entry in manifest(out)["probes"]] == [None, None, "mine"]
    tested = (m for m in judged([read_results(out)]).runs[0].measurements if "verdict" in m)
    assert [m["verdict"].null for m in tested if m["analysis"] == "mine"] == [0.5]
    with pytest.raises(ValueError, match="never there at once"):
        Analysis(both_layers, Need.VECTORS | Need.UNTRAINED_VECTORS)


def test_a_remark_reaches_python_the_terminal_and_the_report(dataset, cli, tmp_path):
    text = "--layers does not apply to bow"
    for _ in ("measured", "reused"):
        with pytest.warns(UserWarning, match=text) as caught:
            out = sa.probe("bow", data=dataset, layers=[1], **QUICK)
        assert [w.filename for w in caught if text in str(w.message)] == [__file__]
    assert text in (out / "report.html").read_text(encoding="utf-8")
    _, printed, warned = cli(*manifest(out)["command"][1:])
    assert printed.count(text) == warned.count(text) == 1


def test_appending_gives_the_run_of_all_models_and_sets_nothing_aside(prefer, no_report, tmp_path):
    prefer("masked", method="pll")
    out = prefer("causal", method="pll", append=True)
    assert result_rows(out) == result_rows(prefer(["masked", "causal"], method="pll", out="both"))
    options = {"data": STORED / "stress-dataset-1", "out": "stress"}
    sa.stress.run(fooled_by_negation, **options)
    out = sa.stress.run(save_classifier("nli"), append=True, **options)
    both = sa.stress.run([fooled_by_negation, "nli"], **options | {"out": "together"})
    assert result_rows(out) == result_rows(both) and not list(tmp_path.glob("*.replaced-*"))


def test_a_changed_prompt_is_not_answered_from_stored_results(no_report, tmp_path):
    def run(text, **options):
        (tmp_path / "prompt.txt").write_text(text + " {premise} {hypothesis} yes, no or maybe?")
        data = STORED / "stress-dataset-1"
        return sa.stress.run("causal", data=data, max_rows=3, prompt="prompt.txt", **options)

    run("Read this.")
    with pytest.raises(sa.InputError, match="--prompt"):
        run("Think.", append=True)
    assert manifest(run("Think."))["encoders"]["causal"]["prompt"].startswith("Think.")


def test_a_slice_that_lacked_wordnet_is_measured_once_that_is_there(no_report, monkeypatch):
    options = {"data": STORED / "stress-dataset-1", "config": "negation"}
    with monkeypatch.context() as patch:
        patch.setattr(stress, "has_wordnet", lambda: False)
        patch.setattr(slices, "direct_antonyms", Mock(side_effect=sa.InputError("No WordNet.")))
        assert not result_rows(
            sa.stress.run(save_classifier("nli"), **options), subset="not_antonymy"
        )
    assert result_rows(sa.stress.run("nli", **options), subset="not_antonymy")


def test_results_of_other_code_are_redone_or_else_marked(prefer, monkeypatch, reads, tmp_path):
    shutil.copytree("causal", "gone")
    before = contents(prefer(["gone", "masked"]))
    shutil.rmtree("gone")
    upgrade(monkeypatch)
    reads.clear()
    with pytest.warns(UserWarning, match="results of gone come from other code"):
        out = prefer("causal", append=True)
    assert sorted(name for name, *_ in reads) == ["causal", "masked"]
    assert manifest(out)["outdated"] == ["gone"] and contents("out.replaced-1") == before
    own = {"encoder": "gone", "analysis": "preference"}
    assert result_rows(out, **own) == result_rows("out.replaced-1", **own)
    assert "Results of other code" in (out / "report.html").read_text(encoding="utf-8")
    with pytest.warns(UserWarning, match="other code"):
        sa.load_results(out)


def test_a_released_sweep_whose_checkpoints_are_gone_is_kept_and_marked(no_report, tmp_path):
    out = shutil.copytree(STORED / "probe-results-2-checkpoints", tmp_path / "out")
    shutil.copytree("causal", "run/checkpoint-15")
    history = [{"step": 5, "loss": 0.2}, {"step": 10, "loss": 0.1}, {"step": 15, "loss": 0.05}]
    (tmp_path / "run/checkpoint-15/trainer_state.json").write_text(
        json.dumps({"log_history": history})
    )
    before = result_rows(out)
    sa.probe(
        checkpoints="run",
        data=STORED / "anomaly-dataset-1",
        probe="logreg",
        preference=True,
        out=out,
    )
    assert [row for row in result_rows(out) if row["step"] < 15] == before and result_rows(
        out, step=15
    )
    assert manifest(out)["outdated"] == ["run/checkpoint-5", "run/checkpoint-10"]
    assert manifest(out)["resume"]["run/checkpoint-5"]["package"] == "0.1.0"


def test_a_released_run_with_dtype_auto_can_be_added_to(tmp_path, monkeypatch, no_report):
    monkeypatch.setattr("syntactic_anomalies.models.compute.devices.has_bfloat16", lambda _: False)
    out = shutil.copytree(STORED / "preference-results-1", tmp_path / "out")
    stored = manifest(out)
    (about,) = stored["encoders"].values()
    about["revision"] = None  # Its model then counts as gone, and nothing is downloaded.
    edit(
        out / "run.json",
        settings=stored["settings"] | {"dtype": "auto"},
        encoders=stored["encoders"],
    )
    data = STORED / "anomaly-dataset-1-imported"
    sa.prefer("causal", data=data, dtype="auto", out=out, append=True)
    assert list(manifest(out)["encoders"]) == [*stored["encoders"], "causal"]


def test_appending_never_runs_a_function_that_a_folder_names(
    dataset, tmp_path, monkeypatch, no_report
):
    (tmp_path / "mine.py").write_text(
        "open('ran', 'w').close()\nf = lambda b: [[len(s)] for s in b]"
    )
    sa.probe("python:mine.py:f", data=dataset, **QUICK)
    (tmp_path / "ran").unlink()
    upgrade(monkeypatch)
    out = sa.probe(by_heart, data=dataset, append=True, **QUICK)
    assert manifest(out)["outdated"] == ["python:mine.py:f"] and not (tmp_path / "ran").exists()


@pytest.mark.slow
def test_a_real_change_to_the_package_is_noticed(dataset, tmp_path):
    package = shutil.copytree(ROOT / "src", tmp_path / "src") / "syntactic_anomalies"
    command = [
        sys.executable,
        "-m",
        "syntactic_anomalies",
        "prefer",
        "--model",
        tmp_path / "causal",
    ]
    command += ["--data", dataset, "--config", "verb_ob", "--out", tmp_path / "out"]

    def accuracy():
        subprocess.run(command, cwd=package.parent, check=True)
        return result_rows("out", metric="pair_accuracy")[0]["value"]

    before, file = accuracy(), package / "models/likelihood/log_probs.py"
    file.write_text(
        file.read_text().replace("np.fromiter(scores,", "np.fromiter((-s for s in scores),")
    )
    assert accuracy() == pytest.approx(1 - before) and before != 0.5


def test_edited_results_are_made_again(prefer, no_report):
    rows = result_rows(out := prefer("causal"))
    (out / "results.jsonl").write_text(json.dumps(rows[0] | {"value": 1.0}))
    with pytest.raises(sa.InputError, match="have been edited"):
        prefer("masked", append=True)
    assert result_rows(prefer("causal")) == rows and len(result_rows("out.replaced-1")) == 1


def test_a_model_that_is_overwritten_while_it_runs_is_not_stored(prefer, monkeypatch, tmp_path):
    measure = PreferenceTask.measure

    def overwriting(task, model):
        save_language_model("gpt2", "causal", "AutoModelForCausalLM", n_positions=256, n_layer=2)
        return measure(task, model)

    monkeypatch.setattr(PreferenceTask, "measure", overwriting)
    with pytest.raises(sa.InputError, match="overwritten while"):
        prefer("causal")
    assert not list(tmp_path.glob("out*"))


def test_a_loaded_models_head_is_asked_again(dataset, no_report):
    model = transformers.AutoModelForCausalLM.from_pretrained("causal")
    options = {"tokenizer": transformers.AutoTokenizer.from_pretrained("causal"), "data": dataset}
    options |= QUICK | {"analysis": "preference"}
    before = result_rows(sa.probe(model, **options), metric="auc", analysis="preference")
    model.lm_head.register_forward_hook(lambda module, inputs, logits: -logits)
    assert result_rows(sa.probe(model, **options), metric="auc", analysis="preference") != before


def test_every_tensor_counts():
    layers = [torch.nn.Linear(2, 2) for _ in range(2)]
    layers[1].load_state_dict(layers[0].state_dict())
    for number, layer in enumerate(layers):
        layer.register_buffer("codes", torch.tensor([number], dtype=torch.int8))
    assert weights_hash(layers[0]) != weights_hash(layers[1])


def test_every_file_that_a_tokenizer_may_read_counts(tmp_path):
    sources = (ROOT / transformers.__file__).parent.glob("models/*/tokenization_*.py")
    tables = (re.findall(r"VOCAB_FILES_NAMES = \{(.*?)\}", p.read_text(), re.S) for p in sources)
    names = {
        name for found in tables for table in found for name in re.findall(r': "(.*?)"', table)
    }
    hashes = {FileHashes().of(ModelRef.of("masked"))}
    for name in sorted(
        names | {"chat_template.jinja", "config_sentence_transformers.json", "new.json"}
    ):
        with (tmp_path / "masked" / name).open("a") as file:
            file.write(" ")
        now = FileHashes().of(ModelRef.of("masked"))
        assert now not in hashes, name
        hashes.add(now)
    for name in ("train.log", "optimizer.pt", "eval_results.json", "training_args.bin"):
        (tmp_path / "masked" / name).write_text("{}")
    assert len(names) > 10 and FileHashes().of(ModelRef.of("masked")) == now


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_sentence_transformers_new_prompt_is_measured(dataset, tmp_path, no_report):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer("masked").save("embedder")
    sa.probe("embedder", data=dataset, analysis="detection", **QUICK)
    settings = tmp_path / "embedder/config_sentence_transformers.json"
    edit(settings, prompts={"query": "Find: "}, default_prompt_name="query")
    out = sa.probe("embedder", data=dataset, analysis="detection", **QUICK)
    assert manifest(out)["encoders"]["embedder"]["prompt"] == "Find: "


def test_the_cache_follows_the_side_that_is_cut(tmp_path):
    text = [" ".join(SENTENCES[:20])]
    right = sa.encode(text, "masked", truncate=True)
    edit(tmp_path / "masked/tokenizer_config.json", truncation_side="left")
    assert sa.encode(text, "masked", truncate=True) == pytest.approx(
        sa.encode(text, "masked", cache=False, truncate=True)
    )
    assert sa.encode(text, "masked", truncate=True) != pytest.approx(right)


@pytest.mark.parametrize("part", ["adapter", "tokenizer"])
def test_score_refuses_a_change_that_one_sentence_does_not_show(dataset, tmp_path, no_report, part):
    base = transformers.AutoModel.from_pretrained("masked")
    adapted = peft.get_peft_model(base, peft.LoraConfig(init_lora_weights=False))
    adapted.save_pretrained("adapter")
    out = sa.probe("adapter", data=dataset, analysis="detection", dtype="float32", **QUICK)
    tokenizer = transformers.AutoTokenizer.from_pretrained("masked")
    stored = sa.score(out, SENTENCES[:1])[0]
    assert sa.score(out, SENTENCES[:1], encoder=adapted, tokenizer=tokenizer)[0] == pytest.approx(
        stored, abs=1e-3
    )
    if part == "adapter":
        edit(tmp_path / "adapter/adapter_config.json", lora_alpha=8.1)
    else:
        rule = {"type": "Replace", "pattern": {"String": "q"}, "content": "k"}
        edit(tmp_path / "masked/tokenizer.json", normalizer=rule)
    for named in (None, "adapter"):
        with pytest.raises(sa.InputError, match=f"The {part}.* not the one"):
            sa.score(out, SENTENCES[:1], encoder=named)


def test_two_runs_at_once_leave_one_whole_run_and_each_prints_its_own(dataset, monkeypatch, cli):
    draw, others = loop.write_report, []
    options = {"data": dataset, "analysis": "detection", **QUICK}

    def slow_report(*arguments):
        if not others:
            others.append(threading.Thread(target=trainer.save, args=["results"]))
            others[0].start()
            others[0].join(2)  # It would be done by now, if it did not have to wait.
        draw(*arguments)

    def late_table(*arguments):
        others[0].join()
        show(*arguments)

    trainer, show = sa.ProbeTrainer(by_heart, **options), runs.show_results
    trainer.train()
    monkeypatch.setattr(loop, "write_report", slow_report)
    monkeypatch.setattr(runs, "show_results", late_table)
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    _, printed, _ = cli("probe", "--encoder", "bow", *words)
    assert "Detection (%): bow" in printed
    for folder, name in (("results", "by_heart"), ("results.replaced-1", "bow")):
        page = contents(folder)[Path("report.html")].decode()
        assert list(manifest(folder)["encoders"]) == [name]
        assert ("--encoder bow" in page) == (name == "bow")


def test_prefer_scores_each_dataset_that_it_is_given(dataset, prefer, cli):
    other = STORED / "anomaly-dataset-2"
    options = ["--model", "causal", "--config", "verb_ob", "--split", "test"]
    assert cli("prefer", *options, "--data", dataset, "--data", other)[0] == 0
    both = result_rows("preference_results", metric="pair_accuracy")
    alone = [
        result_rows(prefer("causal", data=d), metric="pair_accuracy")[0] for d in (dataset, other)
    ]
    assert [row | {"test": "verb_ob"} for row in both] == alone and both[0]["test"] != both[1][
        "test"
    ]
    assert manifest("preference_results")["command"].count("--data") == 2
    with pytest.raises(sa.InputError, match="named twice"):
        prefer("causal", data=[dataset, dataset])


@pytest.mark.parametrize(
    "words",
    [
        "probe --data a --data b",
        "prefer --method pll --method=sum",
        "build --seed 1 --seed 2",
        "build --paragraphs --no-paragraphs",
        "stress run --max-rows 1 --max-rows 2",
        "score a b --encoder a --encoder b",
    ],
)
def test_no_option_is_dropped_in_silence(words, cli):
    code, _, error = cli(*words.split())
    assert code == 1 and "is given 2 times" in error


def test_a_replaced_dataset_is_kept_aside_unless_it_is_identical(cli, tmp_path):
    for rows, kept in ((12, 0), (12, 0), (14, 1)):
        pairs = "".join(f"{text},{text[::-1]}\n" for text in SENTENCES[:60] if "," not in text)
        (tmp_path / "pairs.csv").write_text("good,bad\n" + "".join(pairs.splitlines(True)[:rows]))
        before = contents("imported_pairs")
        _, _, message = cli("import-pairs", "pairs.csv")
        assert message.count("kept in imported_pairs.replaced-1") == kept
    assert contents("imported_pairs.replaced-1") == before
    for _ in range(2):
        sa.build("pairs.csv", column="good", anomaly="verb_ob", out="imported_pairs")
    assert len(list(tmp_path.glob("imported_pairs.replaced-*"))) == 2
