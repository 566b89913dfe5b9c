"""Whole runs of `probe` and `score`."""

import csv
import io
import json
import shutil

import evaluate
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import transformers
from scipy import stats
from support import SENTENCES, manifest, result_rows, save_tiny_model, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import PAPER_ANOMALIES
from syntactic_anomalies.models.encoders.transformer import TransformerEncoder
from syntactic_anomalies.results.measurements import matching


def test_every_analysis_has_rows_that_their_fields_identify(full_run):
    rows = result_rows(full_run)
    assert {row["analysis"] for row in rows} == {
        "detection",
        "general",
        "general_comparison",
        "transfer",
        "joint_transfer",
        "false_positives",
        "content_only",
        "random_weights",
        "permuted_labels",
        "description_length",
        "surface_baseline",
        "surprisal",
        "preference",
        "comparison",
        "control_comparison",
        "task_comparison",
    }
    assert len({tuple(row.values())[:-4] for row in rows}) == len(rows)
    assert {row["seed"] for row in result_rows(full_run, analysis="detection")} == {0, 1, None}
    assert {row["layer"] for row in result_rows(full_run, analysis="detection")} == {0, 1, 2, None}


def test_intervals_hold_scipys_bootstrap_over_the_saved_pairs_and_little_more(full_run):
    which = {"analysis": "transfer", "seed": 0, "layer": 2}
    saved = matching(pq.read_table(full_run / "predictions.parquet"), **which).to_pandas()
    saved["correct"] = (saved.probability > 0.5) == saved.label
    widths = []
    for (source, target), cell in saved.groupby(["train", "test"]):
        (row,) = result_rows(full_run, train=source, test=target, metric="accuracy", **which)
        by_pair = cell.groupby("pair_id").correct.mean()
        theirs = stats.bootstrap([by_pair], np.mean, method="percentile", rng=0)
        low, high = theirs.confidence_interval
        # The bootstrap is sampled, so an end may be off by one sentence.
        assert -1.01 / len(cell) < low - row["ci_low"] < 3 / len(by_pair)
        assert -1.01 / len(cell) < row["ci_high"] - high < 3 / len(by_pair)
        widths.append((row["ci_high"] - row["ci_low"]) * len(cell))
    assert max(widths) > 6


def test_figures_are_the_metrics_on_the_saved_predictions(full_run):
    transfer, scores = (
        evaluate.load(sa.metric_path("anomaly_detection"), c) for c in ("transfer", "pairs")
    )
    which = {"analysis": "transfer", "seed": 1, "encoder": "bow"}
    saved = matching(pq.read_table(full_run / "predictions.parquet"), **which).to_pandas()
    expected = transfer.compute(
        predictions=saved.probability > 0.5,
        references=saved.label,
        source=saved.train,
        target=saved.test,
    )
    for (source, target), cell in saved.groupby(["train", "test"]):
        metrics = expected[source][target] | scores.compute(
            predictions=cell.logit, references=cell.label, pair_id=cell.pair_id
        )
        stored = {
            row["metric"]: row["value"]
            for row in result_rows(full_run, train=source, test=target, **which)
            if row["metric"] != "p_value"
        }
        names = ("accuracy", "pair_accuracy", "detection_rate", "auc", "transfer_rate")
        assert stored == {name: metrics[name] for name in names if metrics[name] is not None}


@pytest.mark.slow
def test_a_real_encoder_detects_what_a_bag_of_words_cannot(tmp_path, cli):
    model, out = "distilbert/distilbert-base-uncased", tmp_path / "results"
    dataset = sa.build(anomaly="verb_ob", max_pairs=400, out=tmp_path / "data")
    options = ["--data", dataset, "--out", out]
    code, printed, _ = cli("probe", "--encoder", model, "--encoder", "bow", *options)
    accuracy = {"analysis": "detection", "metric": "accuracy"}
    assert code == 0 and "50.0 [4" in printed and "demo data" in printed
    assert [row["value"] for row in result_rows(out, encoder="bow", **accuracy)] == [0.5]
    assert all(row["ci_low"] > 0.6 for row in result_rows(out, encoder=model, **accuracy))
    assert len(manifest(out)["encoders"][model]["revision"]) == 40
    normal, broken = sa.score(out, ["The farmer sells fresh eggs.", "The farmer fresh eggs sells."])
    assert normal["verb_ob"] < 0.5 < broken["verb_ob"]


def test_the_random_weights_control_does_not_see_the_saved_weights(dataset, tmp_path):
    """The planted model is blind to word order. Its architecture is not."""
    save_tiny_model("bert", tmp_path / "model")
    blind = transformers.AutoModel.from_pretrained(tmp_path / "model")
    blind.embeddings.position_embeddings.weight.data.zero_()
    blind.save_pretrained(tmp_path / "model")
    options = {"config": "subn_obn", "probe": "logreg", "controls": True, "dtype": "float32"}
    out = sa.probe(tmp_path / "model", data=dataset, out=tmp_path / "out", **options)
    saved, gaps = pq.read_table(out / "predictions.parquet"), {}
    for analysis in ("detection", "random_weights"):
        halves = matching(saved, analysis=analysis)["probability"].to_numpy().reshape(-1, 2)
        gaps[analysis] = abs(halves[:, 0] - halves[:, 1]).max()
    assert gaps["detection"] < 1e-5 < gaps["random_weights"]


def test_the_recorded_command_repeats_the_run_and_encodes_nothing(
    dataset, tiny_model, tmp_path, cli, monkeypatch
):
    first = sa.probe(
        tiny_model(),
        data=dataset,
        config=["verb_ob"],
        layers=[1],
        pooling="last",
        out=tmp_path / "a",
    )
    monkeypatch.setattr(TransformerEncoder, "extract", None)
    assert cli(*manifest(first)["command"][1:], "--out", tmp_path / "b")[0] == 0
    assert result_rows(tmp_path / "b") == result_rows(first)


def test_too_little_data_is_words_and_none_is_an_error(tmp_path):
    small = sa.build(max_pairs=30, out=tmp_path / "small")
    with pytest.raises(sa.InputError, match=r"Too little data for mod_noun.*--max-pairs"):
        sa.probe("bow", data=small, out=tmp_path / "results")


def test_a_changed_dataset_file_is_noticed(dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    shutil.copy(next(copy.glob("mod_noun/train-*")), next(copy.glob("mod_noun/test-*")))
    with pytest.raises(sa.InputError, match="has changed since it was built"):
        sa.probe("bow", data=copy, out=tmp_path / "results")


def test_a_run_reads_only_the_configs_that_it_uses(dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "copy")
    for unused in ("verb_ob", "verb_ob_content_only"):
        shutil.rmtree(copy / unused)
    out = sa.probe("bow", data=copy, config="mod_noun", probe="logreg", out=tmp_path / "results")
    assert set(sa.load_results(out)["test"]) == {"mod_noun", "mod_noun_content_only", "clean"}
    with pytest.raises(sa.InputError, match="verb_ob"):
        sa.probe("bow", data=copy, config="verb_obj", out=tmp_path / "results")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--probe", "svm"], "Unknown probe"),
        (["--config", "verbob"], "Did you mean 'verb_ob'"),
        (["--seeds", "0"], "--seeds must be at least 1"),
        (["--external", "cola"], "NAME=SOURCE"),
        (["--data", "nowhere"], "nowhere is not there"),
        (["--clean", "missing.txt"], "no file or folder"),
    ],
)
def test_a_mendable_failure_is_one_message(dataset, tmp_path, cli, options, cause):
    data = [] if "--data" in options else ["--data", dataset]
    code, _, error = cli("probe", "--encoder", "bow", *data, "--out", tmp_path, *options)
    assert code == 1 and cause in error and "Traceback" not in error


def test_score_gives_the_runs_own_probabilities(full_run, dataset):
    sentences = [row["sentence"] for row in stored_rows(dataset)["verb_ob", "test"]]
    saved = pq.read_table(full_run / "predictions.parquet")
    seeds = matching(saved, analysis="detection", layer=1, test="verb_ob")["probability"]
    scored = sa.score(full_run, sentences, layer=1)
    assert list(scored[0]) == ["sentence", *PAPER_ANOMALIES, "any", "flagged"]
    expected = seeds.to_numpy().reshape(2, -1).mean(0)
    assert [row["verb_ob"] for row in scored] == pytest.approx(expected, abs=1e-3)


def test_score_warns_of_probes_that_are_at_chance(dataset, tmp_path):
    def knows_verb_ob(sentences):
        perturbed = {
            r["sentence"]
            for (c, _), rows in stored.items()
            for r in rows
            if c == "verb_ob" and r["label"]
        }
        return [[text in perturbed] for text in sentences]

    stored = stored_rows(dataset)
    options = {"config": ["verb_ob", "subn_obn"], "analysis": "detection", "probe": "logreg"}
    out = sa.probe(knows_verb_ob, data=dataset, out=tmp_path / "out", **options)
    with pytest.warns(UserWarning, match=r"above chance on subn_obn \(50.0%\), so"):
        sa.score(out, SENTENCES[:1], encoder=knows_verb_ob)


def test_a_column_is_taken_as_sentences_and_a_whole_table_is_refused(full_run):
    table = pd.DataFrame({"text": SENTENCES[:3]})
    for use in (
        lambda sentences: sa.score(full_run, sentences, encoder="bow"),
        lambda sentences: sa.encode(sentences, "bow").tolist(),
        lambda sentences: sa.perturb(sentences, "verb_ob"),
    ):
        assert use(table["text"]) == use(table["text"].to_numpy()) == use(list(SENTENCES[:3]))
        for whole in (table, table.to_dict("list")):
            with pytest.raises(sa.InputError, match="Pass its text column"):
                use(whole)
        with pytest.raises(sa.InputError, match="Sentence 2 must be a string, not None"):
            use([SENTENCES[0], None])


def test_score_prints_csv_in_which_text_stays_text(full_run, tmp_path, cli):
    (tmp_path / "mine.txt").write_text("=1+1\nIt rains. It pours.\n")
    code, printed, _ = cli("score", full_run, tmp_path / "mine.txt", "--encoder", "bow")
    first_column = [row[0] for row in csv.reader(io.StringIO(printed))]
    assert code == 0 and first_column == ["sentence", "'=1+1", "It rains.", "It pours."]


def test_score_refuses_an_encoder_whose_weights_changed(dataset, tmp_path):
    save_tiny_model("bert", tmp_path / "model")
    out = sa.probe(
        tmp_path / "model", data=dataset, config="verb_ob", probe="logreg", out=tmp_path / "out"
    )
    moved = shutil.copytree(tmp_path / "model", tmp_path / "moved")
    save_tiny_model("bert", tmp_path / "model", seed=1)
    with pytest.raises(sa.InputError, match="no longer gives the vectors"):
        sa.score(out, SENTENCES[:1])
    assert len(sa.score(out, SENTENCES[:1], encoder=moved)) == 1


def test_score_notices_other_weights_that_agree_on_one_sentence(dataset, tmp_path):
    vectors = tmp_path / "vectors.txt"
    vectors.write_text("a 1 0\nis 0 1\n")
    spec = f"glove:{vectors}"
    out = sa.probe(spec, data=dataset, config="agree_shift", probe="logreg", out=tmp_path / "out")
    vectors.write_text("a 1 0\nis 0 -1\n")
    with pytest.raises(sa.InputError, match="not the ones"):
        sa.score(out, SENTENCES[:1])
    with pytest.warns(UserWarning, match="not the ones"):
        sa.score(out, SENTENCES[:1], encoder=spec)


def test_a_content_word_config_runs_by_itself(dataset, tmp_path, empty_cache):
    config = "mod_noun_content_only"
    out = sa.probe("bow", data=dataset, config=config, probe="logreg", out=tmp_path / "out")
    assert result_rows(out, analysis="false_positives", train=config, subset="all")[0]["n"] > 100


def test_a_results_folder_cannot_make_score_run_code(dataset, tmp_path):
    source, trace = tmp_path / "mine.py", tmp_path / "ran"
    source.write_text(f"open({str(trace)!r}, 'w').close()\nembed = lambda b: [[len(s)] for s in b]")
    spec = f"python:{source}:embed"
    out = sa.probe(spec, data=dataset, config="verb_ob", probe="logreg", out=tmp_path / "out")
    forged = manifest(out)
    forged["encoders"][spec]["fingerprint"] = "0" * 32
    (out / "run.json").write_text(json.dumps(forged))
    trace.unlink()
    with pytest.raises(sa.InputError, match="not trusted"):
        sa.score(out, SENTENCES[:1])
    assert not trace.exists()
    assert len(sa.score(out, SENTENCES[:1], encoder=spec)) == 1
