"""Pair accuracy, `prefer`, `probe --preference` and `probe --test`."""

import csv

import datasets
import numpy as np
import pandas as pd
import pytest
from architectures import save_language_model
from sklearn.metrics import roc_auc_score
from support import SENTENCES, by_heart, manifest, result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.pairs.loading import load_test_sets
from syntactic_anomalies.results.layers import chosen_views
from syntactic_anomalies.results.storage import read_results
from syntactic_anomalies.runs import prefer


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    root = tmp_path_factory.mktemp("language_models")
    save_language_model("gpt2", root / "causal", "AutoModelForCausalLM", n_positions=256)
    save_language_model("bert", root / "masked", max_position_embeddings=256)
    return str(root / "causal"), str(root / "masked")


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """120 pairs of one task, and four of another with a tie among them."""
    words = [f"{a}{b}{c}" for a in "bcdfgh" for b in "aeiou" for c in "lmnp"]
    rows = [(f"{word} is", f"{word} are", "many") for word in words]
    rows += [(f"It {word}", "It <i>", "few") for word in ("is", "was", "has", "<i>")]
    path = tmp_path_factory.mktemp("imported") / "pairs.csv"
    pd.DataFrame(rows, columns=["good", "bad", "task"]).to_csv(path, index=False)
    return sa.import_pairs(path, out=path.with_name("mine"), verbatim=True)


def one(folder, **fields):
    (row,) = result_rows(folder, **fields)
    return row


def predictions(folder, **fields):
    table = pd.read_parquet(folder / "predictions.parquet")
    return table[(table[list(fields)] == pd.Series(fields)).all(axis=1)]


def ranked(table, column):
    """By pair, 1 if the perturbed half is the higher, and 0.5 for a tie."""
    halves = table.pivot(index="pair_id", columns="label", values=column)
    return (np.sign(halves[1] - halves[0]) + 1) / 2


def test_prefer_reports_what_the_scores_say(models, imported, tmp_path, cli):
    out = tmp_path / "out"
    options = ["--model", models[0], "--model", models[1], "--method", "pll"]
    code, printed, _ = cli("prefer", *options, "--data", imported, "--out", out)
    assert code == 0
    for model, method in zip(models, ("sum", "pll"), strict=True):
        assert manifest(out)["encoders"][model]["method"] == method
        rates = []
        for task, size in (("many", 120), ("few", 4)):
            saved = predictions(out, encoder=model, test=task)
            nats = sa.log_probs(saved.sentence, model, method=method)
            assert list(saved.log_prob) == list(nats)
            np.testing.assert_allclose(saved.word_log_probs.map(sum), nats)
            assert list(saved.words.map(" ".join)) == list(saved.sentence)
            row = one(out, analysis="preference", encoder=model, test=task, metric="pair_accuracy")
            rates.append(1 - ranked(saved, "log_prob").mean())
            assert (row["value"], row["n"]) == (pytest.approx(rates[-1]), size)
            assert (row["ci_low"] is None) == (task == "few")
            assert f"{100 * rates[-1]:.1f}" in printed
            unpaired = one(out, encoder=model, test=task, metric="auc")["value"]
            assert unpaired == pytest.approx(roc_auc_score(saved.label, -nats))
        mean = one(out, encoder=model, metric="mean_pair_accuracy")["value"]
        assert mean == pytest.approx(np.mean(rates))
    assert "same score in 1 of the 4 pairs of few" in printed and "pll does not fit" in printed
    assert "<i>" not in (out / "report.html").read_text(encoding="utf-8")
    assert len(sa.load_results(out)) == len(result_rows(out))


def test_prefer_takes_built_data_splits_and_datasets(models, dataset, tmp_path, no_report):
    out = sa.prefer(models[0], data=dataset, split="test", out=tmp_path / "a")
    rows = result_rows(out, metric="pair_accuracy")
    assert [row["test"] for row in rows] == ["mod_noun", "verb_ob", "subn_obn", "agree_shift"]
    mean = one(out, metric="mean_pair_accuracy")
    assert min(r["ci_low"] for r in rows) < mean["ci_low"] < mean["value"] < mean["ci_high"]
    test = datasets.load_dataset(str(dataset), "verb_ob", split="test")
    again = sa.prefer(models[0], data=test.shuffle(0), out=tmp_path / "b")
    assert one(again, metric="pair_accuracy") == rows[1] | {"split": None}
    lone = sa.prefer(models[0], data=test.select(range(3)), out=tmp_path / "b")
    assert "left out 1 of 3 sentences" in manifest(lone)["notes"][0]


def test_prefer_goes_on_from_its_finished_models(
    models, imported, tmp_path, monkeypatch, no_report
):
    record, asked = prefer.record_preference, []

    def failing_once(log, key, *rest):
        asked.append(key.encoder)
        if len(asked) == 2:
            raise KeyboardInterrupt
        return record(log, key, *rest)

    monkeypatch.setattr(prefer, "record_preference", failing_once)
    with pytest.raises(KeyboardInterrupt):
        sa.prefer(models, data=imported, out=tmp_path / "out")
    out = sa.prefer(models, data=imported, out=tmp_path / "out")
    assert asked == [*models, models[1]] and [path.name for path in tmp_path.iterdir()] == ["out"]
    assert result_rows(out) == result_rows(sa.prefer(models, data=imported, out=tmp_path / "whole"))


def test_prefer_refuses_what_is_not_pairs(models, imported, full_run, tmp_path):
    for options, cause in [
        ({"data": imported.with_name("pairs.csv")}, "`import-pairs` makes one"),
        ({"data": imported, "config": "few", "split": "test"}, "no pairs in the split test"),
        ({"data": imported, "out": full_run}, "left alone"),
    ]:
        with pytest.raises(sa.InputError, match=cause):
            sa.prefer(models[0], **{"out": tmp_path / "out"} | options)


def test_each_accuracy_on_pairs_has_its_pair_accuracy(full_run):
    def places(metric):
        rows = result_rows(full_run, metric=metric)
        rows = [r for r in rows if r["subset"] != "matched" and r["analysis"] != "preference"]
        return {tuple(row.values())[:11] for row in rows}

    assert places("accuracy") == places("pair_accuracy")
    own = {"analysis": "detection", "seed": 0, "test": "verb_ob"}
    assert one(full_run, encoder="bow", metric="pair_accuracy", **own)["value"] == 0.5
    row = one(full_run, layer=2, metric="pair_accuracy", **own)
    outcomes = ranked(predictions(full_run, layer=2, **own), "logit")
    assert (row["value"], row["n"]) == (pytest.approx(outcomes.mean()), len(outcomes))
    (path,) = full_run.glob("report_files/*-detection-accuracy.csv")
    shown = next(csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines()))
    # Rounding decides which layer of a random model is the best on validation.
    chosen = chosen_views(read_results(full_run), row["encoder"])["verb_ob"]
    mean = one(full_run, metric="pair_accuracy", **own | chosen | {"seed": None})["value"]
    assert float(shown["verb_ob pair_accuracy"]) == mean
    page = (full_run / "report.html").read_text(encoding="utf-8")
    assert f"pairs {100 * mean:.1f}" in page and "itself has a pair accuracy of" in page


def test_the_head_stands_beside_the_probes(models, dataset, imported, tmp_path, cli):
    out, options = tmp_path / "out", ["--probe", "logreg", "--config", "verb_ob", "--preference"]
    options += ["--encoder", models[1], "--encoder", "bow", "--analysis", "detection"]
    code, printed, _ = cli("probe", *options, "--data", dataset, "--test", imported, "--out", out)
    assert code == 0 and "no preference of bow" in printed and "Left out few" in printed
    assert "prefers" in printed
    own = {"encoder": models[1], "test": "verb_ob"}
    head = 1 - ranked(predictions(out, analysis="preference", **own), "log_prob")
    probe = ranked(predictions(out, analysis="detection", **own), "logit")
    assert list(head.index) == list(probe.index)
    expected = {
        "pair_accuracy": head.mean(),
        "pair_accuracy_change": (probe - head).mean(),
        "probe_only_rate": (probe > head).mean(),
        "head_only_rate": (head > probe).mean(),
    }
    for metric, value in expected.items():
        assert one(out, analysis="preference", metric=metric, **own)["value"] == pytest.approx(
            value
        )
    (path,) = out.glob("report_files/*-and-the-head-disagree*.csv")
    assert len(pd.read_csv(path)) == (head != probe).sum() > 0
    for analysis in ("test_set", "preference"):
        found = one(out, analysis=analysis, encoder=models[1], test="many", metric="pair_accuracy")
        assert found["n"] == 120


def test_a_probe_that_is_sure_of_both_halves_still_ranks_them(
    dataset, imported, tmp_path, no_report
):
    def far_out(sentences):
        known = set(SENTENCES)
        return [[100 + s.endswith("are") if len(s) < 8 else s not in known] for s in sentences]

    options = {"config": "verb_ob", "probe": "logreg", "analysis": "test_set"}
    out = sa.probe(far_out, data=dataset, test=imported, out=tmp_path / "out", **options)
    assert set(predictions(out, analysis="test_set").probability) == {1}
    found = {row["metric"]: row["value"] for row in result_rows(out, analysis="test_set")}
    assert (found["accuracy"], found["pair_accuracy"], found["auc"]) == (0.5, 1, 1)


def test_imported_pairs_train_probes_and_are_not_tested_again(imported, tmp_path, no_report):
    out = sa.probe(by_heart, data=imported, test=imported, probe="logreg", out=tmp_path / "out")
    trained = one(out, analysis="detection", metric="pair_accuracy")
    again = one(out, analysis="test_set", metric="pair_accuracy")
    assert (trained["test"], again["test"]) == ("many", "mine/many")
    assert trained["n"] == again["n"] == 12
    assert "mine/many: left out 108 of 120 pairs" in " ".join(manifest(out)["notes"])
    assert list(sa.score(out, ["It is."], encoder=by_heart)[0]) == [
        "sentence",
        "many",
        "any",
        "flagged",
    ]


def test_splits_may_number_their_pairs_alike_though_a_sentence_is_alone():
    def split(start, rows):
        columns = {"sentence": SENTENCES[start:][:rows], "perturbed": ([0, 1] * rows)[:rows]}
        return datasets.Dataset.from_dict(columns | {"pair_id": [n // 2 for n in range(rows)]})

    data = datasets.DatasetDict(train=split(0, 21), test=split(100, 20))
    ((_, (pairs,)),) = load_test_sets([data], [], [])
    assert len(pairs) == 40 and pairs.is_paired
