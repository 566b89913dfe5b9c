"""`ProbeTrainer` on what `load_dataset` returns, and the script that is built on it."""

import re
import runpy
import shutil
import sys

import datasets
import evaluate
import pyarrow.parquet as pq
import pytest
from accelerate import Accelerator
from support import ROOT, SENTENCES, by_heart, manifest, result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.pairs.loading import load_datasets
from syntactic_anomalies.results.measurements import matching
from syntactic_anomalies.runs.probing.data import choose_tasks

NAMES = ("mod_noun", "verb_ob")
# Whole, well-split data must draw none of the remarks that cast doubt on a figure.
pytestmark = pytest.mark.filterwarnings(
    "error:.*(also in a task|in another split|unbalanced|near-duplicate of|no other half)"
)


@pytest.fixture(scope="module")
def tasks(dataset):
    return {name: datasets.load_dataset(str(dataset), name) for name in NAMES}


def trained(data, encoder=by_heart, **options):
    trainer = sa.ProbeTrainer(encoder, data, probe="logreg", **options)
    trainer.train()
    return trainer


def test_datasets_give_the_rows_of_probe_and_the_result_of_the_metric(tasks, dataset, tmp_path):
    trainer = trained(tasks, accelerator=Accelerator())
    out = trainer.save(tmp_path / "trainer")
    analyses = ["general", "transfer", "task_comparison", "general_comparison"]
    options = {"config": NAMES, "probe": "logreg", "analysis": analyses}
    rows = result_rows(sa.probe(by_heart, data=dataset, out=tmp_path / "probe", **options))
    # Only the folder has clean sentences.
    assert result_rows(out) == [
        r for r in rows if r["test"] != "clean" and r["subset"] != "calibrated"
    ]
    saved = matching(pq.read_table(out / "predictions.parquet"), analysis="transfer").to_pandas()
    assert trainer.evaluate() == evaluate.load(
        sa.metric_path("anomaly_detection"), "transfer"
    ).compute(
        predictions=saved.probability > 0.5,
        references=saved.label,
        source=saved.train,
        target=saved.test,
    )
    assert trainer.evaluate()["mod_noun"]["verb_ob"]["transfer_rate"] > 0.5
    assert "Demo data" in (out / "report.html").read_text(encoding="utf-8")
    assert list(sa.score(out, ["It rains."], encoder=by_heart)[0]) == [
        "sentence",
        *NAMES,
        "any",
        "flagged",
    ]
    assert "README.md" in sa.publish(out, "lab/probes", dry_run=True)["files"]


def test_evaluate_picks_the_layer_and_averages_the_seeds(tasks, tiny_model, tmp_path, no_report):
    trainer = trained(tasks, ["bow", tiny_model()], layers=[1, 2], seeds=2)
    out = trainer.save(tmp_path / "out")
    for asked, layer in ((None, 2), (1, 1)):
        result = trainer.evaluate(tiny_model(), layer=asked)
        rows = result_rows(out, analysis="transfer", metric="accuracy", layer=layer, seed=None)
        assert len(rows) == 4
        for row in rows:
            assert result[row["train"]][row["test"]]["accuracy"] == pytest.approx(row["value"])
    with pytest.raises(sa.InputError, match="Choose from: 1, 2"):
        trainer.evaluate(tiny_model(), layer=0)


def test_shuffled_rows_are_still_paired(tasks, tmp_path, no_report):
    outs = [
        trained({"verb_ob": rows}, analysis="detection").save(tmp_path / name)
        for name, rows in (("a", tasks["verb_ob"]), ("b", tasks["verb_ob"].shuffle(seed=0)))
    ]
    assert result_rows(outs[0]) == result_rows(outs[1])


@pytest.mark.parametrize("kept", [None, ["train"], ["train", "test"], ["train", "validation"]])
def test_missing_splits_are_made_without_parting_a_pair(dataset, tasks, tmp_path, no_report, kept):
    rows = tasks["verb_ob"].remove_columns(["pair_id", "span_starts"])
    data = rows["train"] if kept is None else datasets.DatasetDict({s: rows[s] for s in kept})
    with pytest.warns(UserWarning, match="80/10/10|set aside|was the test"):
        out = trained(data).save(tmp_path / "out")
    assert not any("also in" in note for note in manifest(out)["notes"])
    tested = matching(pq.read_table(out / "predictions.parquet"), analysis="detection").to_pandas()
    assert set(tested.test) == {"verb_ob"} and (tested.groupby("pair_id").label.sum() == 1).all()
    if kept and len(kept) == 2:
        assert list(tested.sentence) == list(rows[kept[1]]["sentence"])


def test_halves_that_differ_in_a_word_stay_together_without_ids(dataset, tmp_path, no_report):
    splits = datasets.load_dataset(str(dataset), "agree_shift").values()
    rows = datasets.concatenate_datasets(list(splits)).shuffle(seed=0)
    single_edits = rows.filter(lambda row: row["n_edits"] == 1)
    outs = []
    for name, data in enumerate([single_edits, single_edits.select_columns(["sentence", "label"])]):
        with pytest.warns(UserWarning, match="80/10/10"):
            outs.append(trained(data, "bow", analysis="detection").save(tmp_path / str(name)))
    with_ids, without = (result_rows(out, metric="accuracy")[0] for out in outs)
    assert (without["value"], without["n"]) == (with_ids["value"], with_ids["n"])
    assert len(single_edits) < len(rows)
    pairs = load_datasets(rows.select_columns(["sentence", "label"]), None).configs["agree_shift"]
    split_of = dict(zip(pairs.sentences, pairs.splits, strict=True))
    places = {(row["pair_id"], split_of[row["sentence"]]) for row in rows}
    assert len(places) == len(rows) // 2


def test_clean_sentences_that_were_trained_on_are_left_out(dataset, tasks, tmp_path, no_report):
    clean = datasets.load_dataset(str(dataset), "clean")
    rows = tasks["mod_noun"]
    swapped = datasets.DatasetDict(rows | {"validation": rows["test"], "test": rows["validation"]})
    out = trained({"mod_noun": swapped, "clean": clean}).save(tmp_path / "out")
    unseen = set(clean["test"]["pair_id"]) - set(rows["test"]["pair_id"])
    (row,) = result_rows(out, analysis="false_positives", subset="all")
    assert row["n"] == len(unseen) < len(clean["test"])
    assert any(
        "clean sentences that probes were trained" in note for note in manifest(out)["notes"]
    )


def test_tasks_with_one_training_split_are_each_tuned_on_their_own(tasks, tmp_path, no_report):
    rows = tasks["verb_ob"]
    flipped = rows["validation"].map(lambda row: {"label": 1 - row["label"]})
    other = datasets.DatasetDict(rows | {"validation": flipped})
    out = trained({"a": rows, "b": other}, analysis="detection").save(tmp_path / "out")
    first, second = (probe["tuned"]["validation_accuracy"] for probe in manifest(out)["probes"])
    assert first > 0.6 > second


def test_evaluate_never_swaps_in_detection_probes_at_some_layers(tasks, tiny_model):
    trainer = trained(tasks, tiny_model(), layers="all")
    refused = 0
    for layer in range(3):
        try:
            assert set(trainer.evaluate(layer=layer)["mod_noun"]) == set(NAMES)
        except sa.InputError as error:
            refused += "the last and the best layer" in str(error)
    assert refused in (1, 2)


def cola_like(labelled_test=True):
    """Unpaired and unbalanced, and 1 means acceptable."""
    names = datasets.ClassLabel(names=["unacceptable", "acceptable"])

    texts = (text for text in SENTENCES if "bad" not in text)

    def split(count, labelled=True):
        labels = [int(n % 5 > 0) for n in range(count)]
        sentences = [f"{next(texts)} {'good' if label else 'bad'}" for label in labels]
        columns = {"sentence": sentences, "label": labels if labelled else [-1] * count}
        return datasets.Dataset.from_dict(columns).cast_column("label", names)

    parts = [("train", 400), ("validation", 200), ("test", 200, labelled_test)]
    return datasets.DatasetDict({name: split(*rest) for name, *rest in parts})


def test_unpaired_data_is_read_by_its_label_names_and_chance_is_the_majority(tmp_path):
    encoders = {
        "sees": lambda batch: [["bad" in text] for text in batch],
        "blind": lambda batch: [[1] for _ in batch],
    }
    with pytest.warns(UserWarning, match="80.0%, not 50%|set aside|was the test"):
        trainer = trained({"../my cola": cola_like(labelled_test=False)}, encoders, controls=True)
    out = trainer.save(tmp_path / "out")
    (bad,) = sa.score(out, ["It is bad"], encoder=encoders["sees"])
    assert bad["../my cola"] > 0.5
    assert trainer.evaluate("blind")["../my cola"]["../my cola"]["accuracy"] == 0.8
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "sees detects" in page and "blind is not clearly above chance" in page
    with pytest.warns(UserWarning), pytest.raises(sa.InputError, match="both halves"):
        sa.ProbeTrainer("bow", cola_like(), surprisal="gpt2")


def test_an_unbalanced_source_does_not_carry_its_commoner_label_into_transfer(tasks):
    rows = tasks["mod_noun"]
    train = rows["train"].filter(lambda row, i: not row["label"] or i % 8 == 1, with_indices=True)
    data = {"few": datasets.DatasetDict(rows | {"train": train}), "verb_ob": tasks["verb_ob"]}
    trainer = trained(data, lambda batch: [row[:1] for row in by_heart(batch)])
    assert trainer.evaluate()["few"]["verb_ob"]["transfer_rate"] == 1


def test_natural_mistakes_are_explained(tasks, tiny_model, tmp_path, no_report):
    trainer = trained(tasks, analysis="comparison")
    assert trainer.evaluate(by_heart) == trainer.evaluate()
    out = trainer.save(tmp_path / "out")
    assert "The analysis comparison had nothing to measure." in manifest(out)["notes"]
    for call, cause in [
        (lambda: trainer.evaluate(tasks["verb_ob"]["test"]), "by name, not as a Dataset"),
        (lambda: trainer.evaluate(layer=3), "no layer to choose"),
        (lambda: sa.ProbeTrainer(tasks, "bow"), "order of the arguments"),
        (lambda: sa.ProbeTrainer("bow", tasks, seeds=[0, 1]), "one number"),
        (lambda: sa.encode(["It rains."], tiny_model(), tokenizer="gpt2"), "AutoTokenizer"),
        (lambda: sa.load_results(out / "results.jsonl"), "is a file"),
    ]:
        with pytest.raises(sa.InputError, match=cause):
            call()


def test_leaks_between_splits_are_left_out(tasks, notes):
    rows = tasks["verb_ob"]
    test = datasets.concatenate_datasets([rows["test"], rows["validation"]])
    (task,) = choose_tasks(load_datasets({**rows, "test": test}, None), []).tasks
    assert task.test.sentences.tolist() == rows["test"][:]["sentence"]
    assert f"left out {len(rows['validation'])} of {len(test)} test sentences" in notes[0]
    by_row = rows["train"].train_test_split(0.5, seed=0)
    (task,) = choose_tasks(load_datasets(by_row, None), []).tasks
    assert task.test.is_paired and not set(task.test.ids) & set(task.train.ids)


def test_a_filtered_task_keeps_its_content_words_aligned(dataset, tasks, tmp_path, no_report):
    content = datasets.load_dataset(str(dataset), "verb_ob_content_only").shuffle(seed=0)
    full = tasks["verb_ob"].filter(lambda row: row["pair_id"][0] not in "01")
    with pytest.warns(UserWarning, match="differ from what `build` wrote"):
        trainer = trained({"verb_ob": full, "verb_ob_content_only": content}, data_source=dataset)
    out = trainer.save(tmp_path / "out")
    assert manifest(out)["command"] is None
    saved = matching(pq.read_table(out / "predictions.parquet"), analysis="content_only")
    forms = [matching(saved, test=name) for name in ("verb_ob", "verb_ob_content_only")]
    assert forms[0].select(["pair_id", "label"]).equals(forms[1].select(["pair_id", "label"]))
    assert forms[0].num_rows == len(full["test"])


def test_what_is_not_labelled_sentences_is_refused_with_its_cause(tasks):
    rows = tasks["verb_ob"]
    other_names = rows.cast_column("label", datasets.ClassLabel(names=["neg", "pos"]))
    for data, cause in [
        (rows.rename_column("sentence", "text"), "rename_column"),
        (rows["train"].to_iterable_dataset(), "without streaming"),
        (rows["train"].to_pandas(), "from_pandas"),
        (other_names, "has the labels neg, pos"),
        (rows.map(lambda row: {"sentence": ""}), "at index 0"),
        (datasets.DatasetDict(test=rows["test"]), "no labelled train split"),
        (datasets.DatasetDict(a=rows["test"]), "plain dict"),
        ({"clean": rows}, "another name"),
        ({}, "empty"),
    ]:
        with pytest.raises(sa.InputError, match=cause):
            sa.ProbeTrainer("bow", data)
    with pytest.raises(sa.InputError, match=r"train\(\) first"):
        sa.ProbeTrainer("bow", tasks).evaluate()


def test_python_callers_see_progress_unless_they_turn_it_off(tasks, capsys):
    trained(tasks)
    assert "Encoding with by_heart" in capsys.readouterr().err
    datasets.disable_progress_bars()
    try:
        trained(tasks)
    finally:
        datasets.enable_progress_bars()
    assert capsys.readouterr() == ("", "")


def run_script(monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", ["run_probes.py", *map(str, arguments)])
    with pytest.raises(SystemExit) as stopped:
        runpy.run_path(str(ROOT / "trainer/run_probes.py"), run_name="__main__")
    return stopped.value.code


def test_the_script_has_every_option_of_the_command(monkeypatch, capsys, cli):
    assert run_script(monkeypatch, "--help") == 0
    helps = capsys.readouterr().out, cli("probe", "--help")[1]
    script, command = (set(re.findall(r"(?m)(?:^  | / )(--[a-z-]+)", text)) for text in helps)
    assert script == command and {"--skip-lines", "--no-paragraphs"} < script


def test_the_script_drops_no_option(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["run_probes.py", "--data", "a", "--data=b"])
    with pytest.raises(SystemExit, match="--data is given 2 times"):
        runpy.run_path(str(ROOT / "trainer/run_probes.py"), run_name="__main__")


def test_the_script_explains_a_mendable_failure(monkeypatch, dataset, tmp_path):
    options = ["--encoder", "bow", "--out", tmp_path / "out", "--data"]
    assert "Unknown probe" in run_script(monkeypatch, *options, dataset, "--probe", "svm")
    assert "syntactic-anomalies build" in run_script(monkeypatch, *options, tmp_path / "nowhere")


def test_the_script_reads_a_folder_that_load_dataset_cannot(
    monkeypatch, dataset, tmp_path, no_report
):
    data = shutil.copytree(dataset, tmp_path / "data")
    (data / "README.md").write_text("My own card.")
    options = ["--encoder", "bow", "--probe", "logreg", "--analysis", "detection", "--data", data]
    assert run_script(monkeypatch, *options, "--out", tmp_path / "out") == 0
    assert len(result_rows(tmp_path / "out", metric="accuracy")) == 4
