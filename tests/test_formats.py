"""Folders that earlier releases stored, built from the model-written samples, still open whole."""

import json
import shutil

import datasets
import numpy as np
import pyarrow.parquet as pq
import pytest
from support import ROOT, SENTENCES, by_heart, contents, manifest, result_rows, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.pairs.layout import ANOMALY_DATASET
from syntactic_anomalies.pairs.loading import load_folder
from syntactic_anomalies.reporting.writing import _REPORT_FILES
from syntactic_anomalies.results.measurements import matching
from syntactic_anomalies.results.storage import _KINDS, is_as_written, read_results
from syntactic_anomalies.results.tidy_tables import write_tidy_tables
from syntactic_anomalies.stress.layout import STRESS_DATASET

STORED = ROOT / "tests/formats"
PROBE_RESULTS = ["probe-results-1", "probe-results-2"]
RESULTS = [
    *PROBE_RESULTS,
    "stress-results-1",
    "preference-results-1",
    "preference-results-1-gaps",
    "preference-results-1-contexts",
    "stress-results-1-scored",
    "probe-results-2-checkpoints",
    "probe-results-2-words",
    "probe-results-2-spans",
    "probe-results-2-mlp",
    "probe-results-2-general",
]


@pytest.mark.parametrize(
    "name",
    [
        "anomaly-dataset-1",
        "anomaly-dataset-1-imported",
        "anomaly-dataset-1-language",
        "anomaly-dataset-1-subjects",
        "anomaly-dataset-2",
        "anomaly-dataset-3",
        "stress-dataset-1",
    ],
)
def test_a_stored_dataset_loads(name):
    for (config, split), rows in stored_rows(STORED / name).items():
        assert datasets.load_dataset(str(STORED / name), config, split=split).to_list() == rows


def test_a_dataset_in_shards_is_read_whole():
    rows = stored_rows(STORED / "anomaly-dataset-2")["verb_ob", "train"]
    train = load_folder(STORED / "anomaly-dataset-2").configs["verb_ob"].train
    assert len(rows) > 40 and train.sentences.tolist() == [row["sentence"] for row in rows]


def test_a_stored_dataset_keeps_its_contexts_columns_and_splits():
    pairs = load_folder(STORED / "anomaly-dataset-3").configs["things"].test
    assert pairs.contexts.tolist() == ["A kettle", "A pillow", "A ladder", "A spoon"]
    assert pairs.kept["kind"].tolist() == ["use", "use", "parts", "parts"]


def test_a_stored_dataset_keeps_its_language(tmp_path, no_report):
    data = STORED / "anomaly-dataset-1-language"
    out = sa.probe(by_heart, data=data, probe="logreg", analysis="detection", out=tmp_path / "a")
    assert manifest(out)["language"] == manifest(out)["dataset"]["language"] == "fr"


def figures_of(folder):
    """Without the intervals and p-values, which an earlier release computed in another way."""
    rows = (row for row in result_rows(folder) if row["metric"] != "p_value")
    return [row | {"ci_low": None, "ci_high": None} for row in rows]


def test_stored_datasets_can_be_run_on(tmp_path):
    out = sa.probe("bow", data=STORED / "anomaly-dataset-1", probe="logreg", out=tmp_path / "a")
    assert all(row in figures_of(out) for row in figures_of(STORED / "probe-results-1"))
    out = sa.stress.run(
        lambda pairs: ["neutral"] * len(pairs), data=STORED / "stress-dataset-1", out=tmp_path / "b"
    )
    assert figures_of(out) == figures_of(STORED / "stress-results-1")


@pytest.mark.parametrize("name", RESULTS)
def test_stored_results_load_whole(name):
    table = sa.load_results(STORED / name)
    assert table.astype(object).where(table.notna(), None).to_dict("records") == result_rows(
        STORED / name
    )


@pytest.mark.parametrize("name", PROBE_RESULTS)
def test_a_stored_run_can_be_appended_to(name, tmp_path):
    out = shutil.copytree(STORED / name, tmp_path / "results")
    settings = {key: manifest(out)["settings"][key] for key in ("probe", "dtype")}
    encoder = {"length": lambda batch: [[len(text)] for text in batch]}
    sa.probe(encoder, data=STORED / "anomaly-dataset-1", out=out, append=True, **settings)
    assert all(row in figures_of(out) for row in figures_of(STORED / name))
    assert result_rows(out, analysis="comparison", encoder="bow", versus="length")
    # bow was measured again by today's code, and the stored run is kept aside as it was.
    assert manifest(out)["outdated"] == []
    assert contents(tmp_path / "results.replaced-1") == contents(STORED / name)


@pytest.mark.parametrize("name", PROBE_RESULTS)
def test_stored_probes_give_their_stored_predictions(name):
    folder = STORED / name
    saved = matching(pq.read_table(folder / "predictions.parquet"), analysis="detection")
    scored = [row["agree_shift"] for row in sa.score(folder, saved["sentence"].to_pylist())]
    assert scored == pytest.approx(saved["probability"].to_pylist(), abs=1e-5)


def test_stored_mlps_give_their_stored_predictions_as_a_mean_over_seeds():
    folder = STORED / "probe-results-2-mlp"
    saved = pq.read_table(folder / "predictions.parquet")
    seeds = [matching(saved, analysis="detection", encoder="by_heart", seed=n) for n in (0, 1)]
    scored = sa.score(folder, seeds[0]["sentence"].to_pylist(), encoder=by_heart)
    expected = np.mean([rows["probability"] for rows in seeds], axis=0)
    assert [row["agree_shift"] for row in scored] == pytest.approx(expected, abs=1e-5)


def test_a_stored_reports_files_are_replaced_and_the_users_are_kept(tmp_path):
    files = shutil.copytree(STORED / "report-files-1", tmp_path / "report_files")
    assert (files / "04-preference.svg").exists()
    (files / "notes.txt").write_text("Mine.")
    sa.report(STORED / "probe-results-1", out=tmp_path / "report.html")
    assert (files / "notes.txt").exists() and not (files / "04-preference.svg").exists()


@pytest.mark.filterwarnings("ignore:.*not clearly")
def test_stored_word_probes_give_their_stored_predictions():
    folder = STORED / "probe-results-2-words"
    saved = pq.read_table(folder / "predictions.parquet")
    saved = matching(saved, analysis="localization", test="agree_shift").to_pydict()
    found = [row["agree_shift"] for row in sa.locate(folder, saved["sentence"])]
    assert found == pytest.approx([p for row in saved["word_probabilities"] for p in row], abs=1e-3)


@pytest.mark.filterwarnings("ignore:.*not clearly")
def test_stored_general_probes_flag_what_they_flagged():
    folder = STORED / "probe-results-2-general"
    saved = pq.read_table(folder / "predictions.parquet")
    sentences = matching(saved, analysis="general", test="clean")["sentence"].to_pylist()
    stored = result_rows(folder, test="clean", subset="calibrated")
    words = {row["record"] for row in sa.locate(folder, sentences) if row["flagged"]}
    counts = [sum(row["flagged"] for row in sa.score(folder, sentences)), len(words)]
    assert counts == [round(row["value"] * row["n"]) for row in stored] == [2, 2]
    trained_on = stored_rows(STORED / "anomaly-dataset-1")["agree_shift", "train"]
    with pytest.raises(sa.InputError, match="trained on 104 of 208"):
        sa.score(folder, sentences, clean=[row["sentence"] for row in trained_on])


def test_stored_pairs_give_their_stored_preferences(tmp_path):
    stored = STORED / "preference-results-1"
    (model,) = manifest(stored)["encoders"]
    out = sa.prefer(model, data=STORED / "anomaly-dataset-1-imported", out=tmp_path / "out")
    ours = [row for row in figures_of(out) if row["metric"] != "pooled_pair_accuracy"]
    # The mean over the tasks is summed in another order, and may differ in its last digit.
    assert ours == [pytest.approx(row) for row in figures_of(stored)]


def test_stored_results_are_reported(tmp_path):
    page = sa.report([STORED / name for name in RESULTS], out=tmp_path)
    assert "syntactic-anomalies build --anomaly subn_obn" in page.read_text(encoding="utf-8")
    for name in RESULTS:
        first = result_rows(STORED / name, metric="auc" if "preference" in name else "accuracy")[0]
        assert f"{100 * first['value']:.1f} <small>" in page.read_text(encoding="utf-8")


def test_a_stored_design_loads_is_reported_and_gives_its_words_again(tmp_path):
    stored = STORED / "surprisal-results-1"
    table = sa.load_results(stored)
    assert table.astype(object).where(table.notna(), None).to_dict("records") == result_rows(stored)
    (effect,) = result_rows(stored, metric="effect", subset="cost")
    page = sa.report(stored, out=tmp_path).read_text(encoding="utf-8")
    assert f"{effect['value']:+.2f} bits" in page and "the prediction agrees held" in page
    names = write_tidy_tables(tmp_path, read_results(stored).predictions)
    assert names == ["words.csv", "items.csv", "ratings.csv"]
    assert all((tmp_path / name).read_bytes() == (stored / name).read_bytes() for name in names)
    assert is_as_written(stored, manifest(stored))


def test_stored_interventions_load_and_are_reported(tmp_path):
    stored = STORED / "intervention-results-1"
    table = sa.load_results(stored)
    assert table.astype(object).where(table.notna(), None).to_dict("records") == result_rows(stored)
    page = sa.report(stored, out=tmp_path).read_text(encoding="utf-8")
    (swap,) = result_rows(stored, metric="log_odds_ratio", probe="das", subset="all")
    erased = result_rows(stored, metric="margin_change", probe="leace", subset="all")
    assert erased and all(f"{row['value']:+.2f}" in page for row in (swap, *erased))
    assert is_as_written(stored, manifest(stored))


def test_a_stored_sweep_keeps_its_gap_and_its_mark(tmp_path):
    page = sa.report(STORED / "preference-results-1-gaps", out=tmp_path).read_text(encoding="utf-8")
    assert "have a gap at step 10" in page and "Results of other code" in page


def test_every_version_of_every_format_has_a_stored_folder():
    manifests = (json.loads(path.read_bytes()) for path in STORED.glob("*/*.json"))
    stored = {(each["format"], each["format_version"]) for each in manifests}
    formats = (ANOMALY_DATASET, STRESS_DATASET, *_KINDS.values(), _REPORT_FILES)
    assert stored == {(each.name, 1 + n) for each in formats for n in range(each.version)}


def test_a_published_copy_scores_as_the_run_that_it_was_made_from():
    """A detector that ships has this layout too: no predictions, and no training hashes."""
    copy, run = STORED / "probe-results-2-published", STORED / "probe-results-2-general"
    assert sa.load_results(copy).equals(sa.load_results(run))
    assert sa.score(copy, SENTENCES[:20]) == sa.score(run, SENTENCES[:20])
    assert sa.load_probe(copy, words=True).clean_probabilities.size
    with pytest.raises(sa.InputError, match="which a published copy leaves out"):
        sa.report(copy)


def test_a_stored_datasets_subjects_are_items_to_swap(tiny_model, tmp_path, no_report):
    data = STORED / "anomaly-dataset-1-subjects"
    out = sa.intervene(tiny_model("gpt2"), data=data, direction="state", out=tmp_path / "a")
    assert result_rows(out, test="agree_subject", metric="log_odds_ratio", subset="cue")


def test_a_later_version_is_refused(tmp_path):
    copy = shutil.copytree(STORED / "probe-results-1", tmp_path / "copy")
    (copy / "run.json").write_text(json.dumps(manifest(copy) | {"format_version": 1000}))
    with pytest.raises(sa.InputError, match="Upgrade"):
        sa.report(copy, out=tmp_path)
