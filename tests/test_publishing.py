"""`publish` and loading by id, against a loopback stand-in for the Hub."""

import runpy
import shutil
from pathlib import Path

import datasets
import huggingface_hub
import pytest
from hub_stand_in import Repository, as_a_stranger
from support import ROOT, SENTENCES, manifest, result_rows, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.corpus import read_tables

WITHOUT_THIS_PACKAGE = """
sys.modules["syntactic_anomalies"] = None
import evaluate
pairs = datasets.load_dataset("lab/pairs", "verb_ob")
stress = datasets.load_dataset("lab/stress", "negation")
print(json.dumps({
    "rows": {split: rows.to_list() for split, rows in pairs.items()},
    "labels": pairs["test"].features["label"].names,
    "hypothesis": next(iter(stress.values()))[0]["hypothesis"],
    "detection": evaluate.load("lab/my-detection").compute(predictions=[1, 0], references=[1, 1]),
    "stress": evaluate.load("lab/nli_stress").compute(predictions=[1, 1], references=[1, 0]),
}))
"""


@pytest.mark.slow
def test_datasets_and_metrics_load_by_id_without_this_package(hub, dataset, tmp_path):
    sa.publish(dataset, "lab/pairs")
    sa.publish(sa.stress.build(config="negation", out=tmp_path / "stress"), "lab/stress")
    sa.publish("anomaly_detection", "lab/my-detection")
    sa.publish(sa.metric_path("nli_stress"), "lab/nli_stress")
    found = as_a_stranger(hub, tmp_path, WITHOUT_THIS_PACKAGE)
    built = stored_rows(dataset)
    assert found["rows"] == {s: rows for (config, s), rows in built.items() if config == "verb_ob"}
    assert found["labels"] == ["normal", "perturbed"] and "false is not true" in found["hypothesis"]
    assert found["detection"]["accuracy"] == found["stress"]["accuracy"] == 0.5
    assert found["stress"]["false_neutral_share"] == 1
    cards = {key[1]: repo.files["README.md"].decode() for key, repo in hub.repositories.items()}
    assert len(huggingface_hub.DatasetCard(cards["lab/pairs"]).data["configs"]) == 9
    assert huggingface_hub.SpaceCard(cards["lab/my-detection"]).data.sdk == "static"
    assert b"detection_rate" in hub.repositories["space", "lab/my-detection"].files["index.html"]


@pytest.mark.parametrize(
    ("name", "inputs"),
    [("anomaly_detection", ["1, 0", "1 1"]), ("nli_stress", ["neutral neutral", "1 0", ""])],
)
@pytest.mark.slow
def test_a_gradio_space_stays_one_and_its_page_computes(hub, tmp_path, monkeypatch, name, inputs):
    monkeypatch.setenv("GRADIO_ANALYTICS_ENABLED", "False")
    import gradio_client

    hub.repositories["space", "lab/renamed"] = Repository(sdk="gradio")
    sa.publish(name, "lab/renamed", public=True)
    for path, content in hub.repositories["space", "lab/renamed"].files.items():
        (tmp_path / path).write_bytes(content)
    assert huggingface_hub.SpaceCard.load(tmp_path / "README.md").data.sdk == "gradio"
    page = runpy.run_path(str(tmp_path / "app.py"))["demo"]
    _, url, _ = page.launch(server_name="127.0.0.1", prevent_thread_lock=True, ssr_mode=False)
    try:
        visitor = gradio_client.Client(url, token=False, analytics_enabled=False)
        assert visitor.predict(*inputs, api_name="/score")["accuracy"] == 0.5
        with pytest.raises(gradio_client.exceptions.AppError, match="predictions"):
            visitor.predict("0.9 0.2", *inputs[1:], api_name="/score")
    finally:
        page.close()


WITH_THIS_PACKAGE = """
import syntactic_anomalies as sa
errors = []
for attempt in (
    lambda: sa.encode(["Hello."], "lab/no-model"),
    lambda: sa.build("lab/no-corpus", out=sys.argv[2]),
    lambda: sa.probe("bow", data="lab/no-data", out=sys.argv[2]),
):
    try:
        attempt()
    except sa.InputError as error:
        errors.append(str(error))
sa.build("lab/pairs:clean", column="sentence", split="test", max_pairs=5, out=sys.argv[2])
print(json.dumps([sa.score("lab/probes", [sys.argv[1]], encoder="bow"), errors]))
"""


@pytest.mark.slow
def test_probes_and_corpora_load_by_id_and_unknown_ids_are_explained(
    hub, full_run, dataset, tmp_path
):
    sa.publish(full_run, "lab/probes")
    sa.publish(dataset, "lab/pairs")
    scores, errors = as_a_stranger(hub, tmp_path, WITH_THIS_PACKAGE, SENTENCES[0], tmp_path / "out")
    assert scores == sa.score(full_run, SENTENCES[:1], encoder="bow")
    assert len(errors) == 3 and all("Check the spelling" in error for error in errors)
    assert manifest(tmp_path / "out", "build.json")["sources"] == ["lab/pairs:clean (test)"]
    files = hub.repositories["model", "lab/probes"].files
    assert "predictions.parquet" not in files and "report.html" not in files
    card = huggingface_hub.ModelCard(files["README.md"].decode())
    (bow,) = result_rows(
        full_run,
        analysis="detection",
        encoder="bow",
        test="agree_shift",
        seed=None,
        metric="accuracy",
    )
    assert "demo data" in card.text and f"| {100 * bow['value']:.1f} [" in card.text


def test_probes_go_up_with_the_general_figures_and_without_the_training_hashes(hub, full_run):
    sa.publish(full_run, "lab/probes")
    files = hub.repositories["model", "lab/probes"].files
    hashes = manifest(full_run, "run.json")["trained_on"]
    assert hashes and b'"trained_on"' not in files["run.json"]
    assert not any(hashes[:40].encode() in content for content in files.values())
    assert hashes[:40] not in (full_run / "report.html").read_text(encoding="utf-8")
    wanted = {"analysis": "general", "encoder": "bow", "seed": None, "subset": "calibrated"}
    cells = [
        "{:.1f} [{:.1f}, {:.1f}]".format(*(100 * m[n] for n in ("value", "ci_low", "ci_high")))
        for test in ("verb_ob", "clean")
        for m in sorted(result_rows(full_run, test=test, **wanted), key=lambda m: m["metric"])
    ]
    lines = files["README.md"].decode().splitlines()
    (row,) = (line for line in lines if line.startswith(r"| bow | – | verb\_ob |"))
    assert len(cells) == 3 and row.endswith(f"| {' | '.join(cells)} |")


def test_stale_files_go_and_other_peoples_stay(hub, dataset, tmp_path, cli):
    sa.publish(dataset, "lab/pairs", private=True)
    repository = hub.repositories["dataset", "lab/pairs"]
    repository.files["extra/notes.parquet"] = b"added on the Hub"
    smaller = sa.build(anomaly="mod_noun", max_pairs=20, out=tmp_path / "smaller")
    ours = {path.relative_to(smaller).as_posix() for path in smaller.rglob("*.*")}
    (smaller / "private notes.txt").write_text("Not for the Hub.")
    code, printed, _ = cli("publish", smaller, "lab/pairs")
    assert code == 0 and "stale, removed" in printed and f"{hub.url}/datasets/lab/pairs" in printed
    assert repository.private
    assert repository.files.keys() == ours | {".gitattributes", "extra/notes.parquet"}


def test_a_repository_that_is_not_ours_or_not_private_is_left_alone(hub, dataset, full_run):
    hub.repositories["model", "lab/bert"] = Repository(files={"model.safetensors": b"weights"})
    hub.repositories["dataset", "lab/open"] = Repository(files={})
    with pytest.raises(sa.InputError, match="holds something else"):
        sa.publish(full_run, "lab/bert")
    with pytest.raises(sa.InputError, match="is public"):
        sa.publish(dataset, "lab/open")
    assert [len(repository.files) for repository in hub.repositories.values()] == [1, 0]
    sa.publish(ROOT / "tests/formats/stress-dataset-1", "lab/stress")
    with pytest.raises(sa.InputError, match="holds something else"):
        sa.publish(dataset, "lab/stress")


def test_no_token_a_wrong_token_and_no_network(hub, dataset, cli, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    code, printed, _ = cli("publish", dataset, "lab/pairs", "--dry-run")
    assert code == 0 and "README.md" in printed and "Nothing was uploaded" in printed
    assert "needs a Hub token" in cli("publish", dataset, "lab/pairs")[2]
    monkeypatch.setenv("HF_TOKEN", "hf_read_only")
    assert "a token that may write to lab/pairs" in cli("publish", dataset, "lab/pairs")[2]
    assert not hub.repositories
    hub.shutdown()
    hub.server_close()
    code, _, error = cli("publish", dataset, "lab/pairs")
    assert code == 1 and "could not be reached" in error


def test_what_cannot_be_published_is_refused(dataset, tmp_path):
    damaged = shutil.copytree(dataset, tmp_path / "damaged")
    next(damaged.glob("clean/*")).write_bytes(b"")
    for folder, repo_id, cause in [
        (tmp_path, "lab/x", "nothing to publish"),
        (dataset, "x", "OWNER/NAME"),
        (damaged, "lab/x", "has changed"),
        ("nli_stress", "lab/v1.0", "could not import"),
    ]:
        with pytest.raises(sa.InputError, match=cause):
            sa.publish(folder, repo_id, dry_run=True)


@pytest.mark.parametrize("flags", [[], ["--private"], ["--public"]])
def test_a_repository_is_private_unless_public_is_asked_for(hub, dataset, cli, flags):
    assert cli("publish", dataset, "lab/pairs", *flags)[0] == 0
    assert hub.repositories["dataset", "lab/pairs"].private == (flags != ["--public"])


def test_no_local_path_is_uploaded(hub, dataset, tiny_model, tmp_path, monkeypatch, no_report):
    monkeypatch.chdir(tmp_path)
    home = tmp_path / "hush_home of Ann"
    folders = [home / "a" / "model", Path("hush_project/model"), home / "run/checkpoint-5"]
    for folder in folders:
        shutil.copytree(tiny_model("gpt2"), folder)
    (home / "run/checkpoint-9").mkdir()
    (home / "clean.txt").write_text("\n".join(SENTENCES[-60:]))
    (home / "encoders.py").write_text("def size(texts): return [[len(t), 1] for t in texts]")
    out = sa.probe(
        [*folders[:2], f"python:{home}/encoders.py:size"],
        checkpoints=home / "run",
        data=shutil.copytree(dataset, home / "data"),
        config="verb_ob",
        probe="logreg",
        surprisal=folders[0],
        analysis=["surprisal", "comparison"],
        clean=home / "clean.txt",
        out=home / "results",
    )
    sa.publish(out, "lab/probes")
    sa.publish(sa.build(home / "clean.txt", out=home / "built"), "lab/pairs")
    for repository in hub.repositories.values():
        assert not [name for name, content in repository.files.items() if b"hush_" in content]
    local, published = (sa.load_results(source) for source in (out, "lab/probes"))
    assert published.value.equals(local.value)
    assert published.encoder.nunique() == local.encoder.nunique()
    assert sa.score("lab/probes", SENTENCES[:2], encoder=folders[0]) == sa.score(
        out, SENTENCES[:2], encoder=folders[0]
    )


def test_a_card_names_a_language_without_its_region(hub, tmp_path):
    (tmp_path / "pairs.csv").write_text("good,bad\nOs gatos dormem.,Os gatos dorme.\n")
    sa.publish(
        sa.import_pairs(tmp_path / "pairs.csv", language="pt-BR", out=tmp_path / "a"), "lab/a"
    )
    card = hub.repositories["dataset", "lab/a"].files["README.md"].decode()
    assert huggingface_hub.DatasetCard(card).data.language == ["pt"]


def test_a_metric_is_published_again_but_not_over_someones_page(hub):
    assert sa.publish("nli_stress", "lab/nli") == sa.publish("nli_stress", "lab/nli")
    hub.repositories["space", "lab/home"] = Repository(files={"index.html": b"Hi"}, sdk="static")
    with pytest.raises(sa.InputError, match="holds something else"):
        sa.publish("nli_stress", "lab/home")


def test_a_wrong_repository_is_refused_before_its_files_are_fetched(hub, tmp_path):
    hub.repositories["model", "lab/bert"] = Repository(files={"model.safetensors": b"weights"})
    hub.repositories["dataset", "lab/web"] = Repository(files={"train.parquet": b"text"})
    for attempt in (
        lambda: sa.score("lab/bert", SENTENCES[:1]),
        lambda: sa.load_results("lab/bert"),
        lambda: sa.probe("bow", data="lab/web", out=tmp_path / "out"),
    ):
        with pytest.raises(sa.InputError, match=r"on the Hub has no (run|build)\.json"):
            attempt()
    assert hub.downloads == []


def test_a_published_dataset_is_fetched_only_as_far_as_it_is_read(hub, dataset, tmp_path):
    sa.publish(dataset, "lab/pairs")
    with pytest.raises(sa.InputError, match="Did you mean 'verb_ob'"):
        sa.ProbeTrainer("bow", "lab/pairs", config="verb_obj")
    with pytest.raises(sa.InputError, match="of format stress-dataset"):
        sa.stress.run(len, data="lab/pairs", out=tmp_path / "out")
    assert hub.downloads == ["build.json"]
    sa.ProbeTrainer("bow", "lab/pairs", config="verb_ob")
    fetched = {path.split("/")[0] for path in hub.downloads}
    assert "verb_ob" in fetched and "mod_noun" not in fetched


def test_every_config_of_a_benchmark_is_imported_and_can_be_published(hub, tmp_path):
    card = "---\nconfigs:\n"
    files = {}
    for language, bad in (("eng", "It are."), ("deu", "Es sind.")):
        card += f"- config_name: {language}\n  data_files: {language}/data.tsv\n"
        files[f"{language}/data.tsv"] = f"sen\twrong_sen\tphenomenon\nOk.\t{bad}\tSV-#\n".encode()
    hub.repositories["dataset", "lab/multi"] = Repository(
        files=files | {"README.md": f"{card}---".encode()}
    )
    one = sa.import_pairs("lab/multi:deu", out=tmp_path / "one")
    assert list(manifest(one, "build.json")["configs"]) == ["SV-#"]
    sa.publish(sa.import_pairs("lab/multi", out=tmp_path / "all"), "lab/mine")
    (rows,) = datasets.load_dataset("lab/mine", "deu_SV-#").values()
    assert list(rows["sentence"]) == ["Ok.", "Es sind."]
    files = {
        f"{code}/agrmt.txt": f"True\t{code} a\nFalse\t{code} b".encode() for code in ("de", "fr")
    }
    hub.repositories["dataset", "lab/clams"] = Repository(files=files)
    clams = sa.import_pairs("lab/clams", out=tmp_path / "clams")
    assert list(manifest(clams, "build.json")["configs"]) == ["de_agrmt", "fr_agrmt"]


def test_a_corpus_is_checked_first_and_only_its_split_is_fetched(hub, dataset, monkeypatch):
    def fetched():
        return [path.split("-")[0] for path in hub.downloads if path.endswith(".parquet")]

    def sentences(*splits):
        return [table.texts("sentence") for table in read_tables("lab/pairs:verb_ob", None, splits)]

    sa.publish(dataset, "lab/pairs")
    for source, cause in [
        ("lab/pairs", "Name one of its configs, as in lab/pairs:.*verb_ob"),
        ("lab/pairs:verb_obj", "Name one of its configs"),
        ("lab/pairs:verb_ob", "no split 'dev'. It has: train, validation, test"),
    ]:
        with pytest.raises(sa.InputError, match=cause) as refusal:
            read_tables(source, None, ["dev"])
        assert "spelling" not in str(refusal.value)
    built = {
        split: [row["sentence"] for row in rows]
        for (config, split), rows in stored_rows(dataset).items()
        if config == "verb_ob"
    }
    assert sentences("test") == [built["test"]] and fetched() == ["verb_ob/test"]
    assert list(datasets.load_dataset("lab/pairs", "verb_ob")) == ["train", "validation", "test"]
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    assert sentences("test") + sentences("train") == [built["test"], built["train"]]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ((429, "TooManyRequests"), "limiting your requests"),
        ((503, "Unavailable"), "fault of its own"),
        ((403, "GatedRepo"), "Ask for access"),
    ],
)
def test_the_hubs_own_faults_are_not_blamed_on_the_id(hub, fault, cause):
    hub.faults["lab/name"] = fault
    for attempt in (
        lambda: sa.encode(SENTENCES[:1], "lab/name"),
        lambda: sa.load_results("lab/name"),
        lambda: read_tables("lab/name"),
    ):
        with pytest.raises(sa.InputError, match=cause) as refusal:
            attempt()
        assert "spelling" not in str(refusal.value)


def test_a_busy_hub_does_not_turn_a_sentence_transformer_into_a_plain_model(hub, tiny_model):
    files = {path.name: path.read_bytes() for path in Path(tiny_model()).iterdir()}
    hub.repositories["model", "lab/bert"] = Repository(files=files)
    hub.faults["modules.json"] = (429, "TooManyRequests")
    with pytest.raises(sa.InputError, match="limiting your requests"):
        sa.encode(SENTENCES[:1], "lab/bert")
    hub.faults["modules.json"] = (404, "")  # As a mirror says it.
    assert len(sa.encode(SENTENCES[:1], "lab/bert", cache=False)) == 1
    hub.faults.clear()
    vectors = sa.encode(SENTENCES[:1], "lab/bert", cache=False)
    hub.faults["modules.json"] = (429, "TooManyRequests")  # Now it is known to have none.
    assert (sa.encode(SENTENCES[:1], "lab/bert", cache=False) == vectors).all()


def test_a_dataset_goes_up_without_the_paths_that_built_it(hub, tmp_path):
    (tmp_path / "pairs.csv").write_text("sentence_good,sentence_bad\nIt rains.,It rain.\n")
    folder = sa.import_pairs(tmp_path / "pairs.csv", out=tmp_path / "pairs")
    assert str(tmp_path / "pairs.csv") in manifest(folder, "build.json")["command"]
    sa.publish(folder, "lab/pairs")
    files = hub.repositories["dataset", "lab/pairs"].files
    assert "build.json" in files and not any(bytes(tmp_path) in each for each in files.values())


@pytest.mark.parametrize(
    "fault", [(404, "RepoNotFound"), (401, "Unauthorized"), (403, "Forbidden")]
)
def test_a_mistyped_folder_is_not_blamed_on_the_hub_alone(hub, fault):
    hub.faults["runs/first"] = fault
    with pytest.raises(sa.InputError, match="the results 'runs/first': It is no local path"):
        sa.load_results("runs/first")
