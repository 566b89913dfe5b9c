import os
import shutil
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
import torch
import transformers
from stress_support import GOLD, PAIRS, fooled_by_negation, save_classifier, write_jsonl
from support import ROOT, manifest, result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.models.likelihood.labels import LabelLogits
from syntactic_anomalies.models.loading.transformer import Transformer
from syntactic_anomalies.reporting.stress import stress_sections
from syntactic_anomalies.reporting.stress.results import StressResults
from syntactic_anomalies.results.storage import read_results
from syntactic_anomalies.scoring.nli import LABELS

REORDERED = ["CONTRADICTION", "Entailment", "neutral"]


@pytest.fixture
def run(stress_data, tmp_path, monkeypatch):
    """Runs without drawing the report, which takes most of a small run's time."""
    monkeypatch.setattr("syntactic_anomalies.runs.loop.write_report", lambda *_: None)

    def run(model, **options):
        options = {"data": stress_data, "out": tmp_path / "results"} | options
        return sa.stress.run(model, **options)

    return run


@pytest.fixture(scope="module")
def fooled(stress_data, tmp_path_factory):
    return sa.stress.run(
        fooled_by_negation, data=stress_data, out=tmp_path_factory.mktemp("r") / "r"
    )


def value(folder, test, metric="accuracy", subset="all"):
    (figure,) = result_rows(folder, test=test, metric=metric, subset=subset)
    return figure["value"]


def predictions(folder):
    return pq.read_table(folder / "predictions.parquet").to_pylist()


def notes(folder):
    return " ".join(manifest(folder)["notes"])


def test_figures_of_a_model_with_known_faults(fooled):
    assert value(fooled, "original") == value(fooled, "length_mismatch") == 1
    assert value(fooled, "negation") == pytest.approx(1 / 3)
    assert value(fooled, "negation", "accuracy_drop") == pytest.approx(2 / 3)
    assert value(fooled, "length_mismatch", "accuracy_drop") == 0
    assert value(fooled, "negation", "false_neutral_share") == 0
    assert value(fooled, "word_overlap", "false_neutral_share") == 1
    assert value(fooled, "negation", "contradiction_rate", "gold_entailment") == 1
    assert value(fooled, "antonym") == value(fooled, "antonym", "false_entailment_share") == 0
    assert not result_rows(fooled, test="antonym", metric="accuracy_drop")
    assert not result_rows(fooled, test="original", metric="false_neutral_share")
    # Every premise has one right answer in three, and the figure is still not certain.
    (figure,) = result_rows(fooled, test="negation", metric="accuracy")
    assert 0.28 < figure["ci_low"] < figure["value"] == 1 / 3 < figure["ci_high"] < 0.42


def test_the_report_marks_the_edit_and_shows_the_published_models(fooled):
    page = (fooled / "report.html").read_text(encoding="utf-8")
    assert "<mark>and false is not true</mark>" in page
    assert "Nie &amp; Bansal" in page and "Demo data" in page
    assert "is weakest on antonym (nli_sample), with 0.0% right, against 100.0%" in page


def test_two_runs_of_one_model_stay_apart_in_a_report(fooled, tmp_path):
    runs = [read_results(shutil.copytree(fooled, tmp_path / name)) for name in "ab"]
    *_, table, _invalid = stress_sections(StressResults.of(runs))[0].elements
    assert table.header[1:3] == ["fooled_by_negation (a)", "fooled_by_negation (b)"]


def test_slices_compare_tagged_rows_with_the_rest(run):
    def fails_on_never(pairs):
        return ["entailment" if "never" in h else GOLD[p, h] for p, h in pairs]

    folder = run(fails_on_never, config="original")
    (inside,) = result_rows(folder, subset="negation")
    assert inside["value"] * inside["n"] == pytest.approx(3)
    assert value(folder, "original", "error_rate", "not_negation") == 0


def test_max_rows_keeps_drops_paired_when_a_test_lacks_rows(run):
    folder = run(fooled_by_negation, max_rows=70)
    ids = {}
    for row in predictions(folder):
        ids.setdefault(row["test"], set()).add(row["source_id"])
    assert ids["original"] == ids["negation"] == {f"nli_sample:{n}" for n in range(1, 71)}
    assert ids["spelling_function_word"] < ids["original"]


@pytest.mark.parametrize("architecture", ["bert", "gpt2"])
def test_predictions_are_those_of_plain_transformers(run, tmp_path, architecture):
    folder = save_classifier(tmp_path / "model", REORDERED, architecture)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    rows = predictions(run(folder, config="negation", max_rows=25))
    with torch.no_grad():
        inputs = [tokenizer(row["premise"], row["hypothesis"], return_tensors="pt") for row in rows]
        expected = [REORDERED[model(**pair).logits.argmax()].lower() for pair in inputs]
    assert [row["prediction"] for row in rows] == expected and len(set(expected)) > 1


def test_unnamed_labels_need_the_option(run, tmp_path):
    named = save_classifier(tmp_path / "named", REORDERED)
    unnamed = save_classifier(tmp_path / "unnamed", ["LABEL_0", "LABEL_1", "LABEL_2"])
    for labels in (None, "entailment,not_entailment", "neutral,neutral,entailment"):
        with pytest.raises(sa.InputError, match="--labels"):
            run([named, unnamed], labels=labels)
    rows = predictions(run([named, unnamed], labels=REORDERED, config="original"))
    answers = [[r["prediction"] for r in rows if r["encoder"] == m] for m in (named, unnamed)]
    assert answers[0] == answers[1]


def test_overruling_a_models_own_names_is_noted(run, tmp_path):
    model = save_classifier(tmp_path / "model", LABELS)
    folder = run(model, config="original", labels="entailment=neutral,neutral=entailment")
    assert "They were read as neutral, entailment, contradiction." in notes(folder)


def test_a_two_way_model_is_scored_as_entailment_against_the_rest(run, tmp_path):
    model = save_classifier(tmp_path / "model", ["contradiction", "entailment"])
    folder = run(model, config="original")
    rows = predictions(folder)
    assert {row["prediction"] for row in rows} == {"entailment", "not_entailment"}
    right = [(r["prediction"] == "entailment") == (r["gold_label"] == "entailment") for r in rows]
    assert value(folder, "original") == pytest.approx(sum(right) / len(rows))
    assert "two-way" in notes(folder) and not result_rows(folder, metric="false_neutral_share")


def test_a_two_way_function_is_known_by_its_labels_whatever_it_answers(run):
    models = {"yes": lambda pairs: [0] * len(pairs), "three": fooled_by_negation}
    about = manifest(run(models, labels="entailment,not_entailment"))["encoders"]
    assert about["yes"]["two_way"] and not about["three"]["two_way"]


def test_truncation_spares_the_tautology_and_is_reported(run, tmp_path, monkeypatch):
    seen = []
    tokenize = Transformer.tokenize

    def spy(self, texts, **options):
        encoded = tokenize(self, texts, **options)
        if options.get("truncation"):
            rows = zip(texts, self.tokenizer.batch_decode(encoded["input_ids"]), strict=True)
            seen.extend(read for text, read in rows if "true is true" in text[0])
        return encoded

    monkeypatch.setattr(Transformer, "tokenize", spy)
    folder = run(save_classifier(tmp_path / "m", limit=36), config="length_mismatch", max_rows=3)
    assert len(set(seen)) == 3 and all(text.count("and true is true") == 5 for text in seen)
    assert "truncated" in notes(folder) and "3 in length_mismatch" in notes(folder)


def test_a_repeat_run_asks_the_model_nothing_unless_its_weights_changed(run, tmp_path, monkeypatch):
    model = save_classifier(tmp_path / "model", seed=5)
    first = predictions(run(model, config="original"))
    with monkeypatch.context() as patch:
        patch.setattr(LabelLogits, "extract", None)
        assert predictions(run(model, config="original")) == first
    save_classifier(tmp_path / "model", seed=6)
    assert predictions(run(model, config="original")) != first


def test_a_loaded_classifier_answers_as_its_folder_does_and_is_left_alone(run, tmp_path):
    folder = save_classifier(tmp_path / "model", architecture="gpt2")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder).train()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    rows = predictions(run({"a": folder, "b": model}, tokenizer=tokenizer, config="original"))
    saved, loaded = ([r["prediction"] for r in rows if r["encoder"] == name] for name in "ab")
    assert saved == loaded and len(set(saved)) > 1
    assert model.training and model.config.pad_token_id is None
    assert tokenizer.truncation_side == "right"


def test_a_failure_in_the_last_model_keeps_the_first(run, tmp_path, capsys):
    first = save_classifier(tmp_path / "model")
    with pytest.raises(sa.InputError, match=r"names no label(.|\n)*results\.unfinished"):
        run({"first": first, "last": lambda pairs: [7] * len(pairs)}, config="original")
    (unfinished,) = tmp_path.glob("results.unfinished-*")
    kept = result_rows(unfinished)
    out = run({"first": first, "last": fooled_by_negation}, config="original")
    assert "first is already finished" in capsys.readouterr().err and not unfinished.exists()
    assert result_rows(out, encoder="first") == kept != [] and result_rows(out, encoder="last")


def test_a_failure_does_not_promise_to_skip_a_function(run):
    models = {"first": fooled_by_negation, "last": lambda pairs: [7] * len(pairs)}
    with pytest.raises(sa.InputError, match="goes on from there, but runs first again"):
        run(models, config="original")


def test_a_function_may_give_ids_or_scores_once_they_are_named(run):
    def ids(pairs):
        return [(LABELS.index(GOLD[pair]) + 1) % 3 for pair in pairs]

    def scores(pairs):
        return torch.eye(3)[ids(pairs)]

    for function in (ids, scores):
        with pytest.raises(sa.InputError, match="--labels"):
            run(function, config="original")
        assert value(run(function, config="original", labels=REORDERED), "original") == 1
    with pytest.raises(sa.InputError, match="look mixed up"):
        run(ids, config="original", labels=LABELS)
    kept = run(ids, config="original", labels=LABELS, check_labels=False)
    assert value(kept, "original") == 0 and "look mixed up" in notes(kept)


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda pairs: ["neutral"], "one label, or one row of scores, for each pair"),
        (lambda pairs: [7] * len(pairs), "names no label"),
        (lambda premise, hypothesis: "neutral", "must take one argument"),
        (lambda pairs: ["neutral", "not_entailment"] * (len(pairs) // 2), "mixes not_entailment"),
    ],
)
def test_a_faulty_function_is_refused(run, function, cause):
    with pytest.raises(sa.InputError, match=cause):
        run(function, config="original")


def test_released_files_are_paired_by_id_and_not_by_position(run, tmp_path):
    def released(name, rows, suffix=""):
        records = [
            {"pairID": n, "sentence1": p, "sentence2": h + suffix, "gold_label": y}
            for n, (p, h, y) in rows
        ]
        write_jsonl(tmp_path / "files" / f"multinli_0.9_{name}.jsonl", records)

    (tmp_path / "files").mkdir()
    rows = list(enumerate(PAIRS))
    released("dev_matched", rows[:-1])
    released("negation_matched", rows[:2:-1], " and false is not true")
    released("taut2_mismatched", rows, " and true is true")
    released("quant_hard", [(0, ("Tim had 7 bags", "Tim had less than 9 bags", "entailment"))])
    folder = run(fooled_by_negation, data=tmp_path / "files")
    assert [(f["test"], f["split"], f["n"]) for f in result_rows(folder, metric="accuracy")] == [
        ("original", "matched", 71),
        ("numerical", "test", 1),
        ("word_overlap", "mismatched", 72),
        ("negation", "matched", 69),
    ]
    (drop,) = result_rows(folder, metric="accuracy_drop")
    assert (drop["n"], drop["value"]) == (68, pytest.approx(46 / 68))
    assert "1 of 69 rows of negation" in notes(folder) and "original_mismatched" in notes(folder)


def test_scoring_a_runs_predictions_gives_its_figures(fooled, run, tmp_path):
    again = sa.stress.score(fooled / "predictions.parquet", out=tmp_path / "again")
    assert result_rows(again) == result_rows(fooled)


def test_the_authors_prediction_format(cli, tmp_path):
    rows = [("antonym_matched", "contradiction", y) for y in ("Contradiction", *LABELS)]
    rows += [("<b>mine</b>", "neutral", "neutral"), ("<b>mine</b>", "-", "")]
    records = [dict(zip(("source", "gold_label", "prediction"), row, strict=True)) for row in rows]
    source = write_jsonl(tmp_path / "p.jsonl", records)
    code, out, _ = cli("stress", "score", source, "--out", tmp_path / "r")
    assert code == 0 and "50.0" in out and "no label (1)" in out
    assert value(tmp_path / "r", "antonym") == 0.5
    assert "<b>mine" not in (tmp_path / "r/report.html").read_text(encoding="utf-8")
    del records[1]["prediction"]
    code, _, err = cli("stress", "score", write_jsonl(source, records), "--out", tmp_path / "r")
    assert code == 1 and "row 2 has no prediction" in err


@pytest.mark.parametrize("golds", [[0, 1, 2] * 4, [2] * 52 + [0] * 8])
def test_mixed_up_labels_are_refused_until_their_order_is_settled(cli, tmp_path, golds):
    rows = [
        {"premise": str(n), "gold_label": LABELS[gold], "prediction": (gold + 1) % 3}
        for n, gold in enumerate(golds)
    ]
    out = tmp_path / "out"
    command = ["stress", "score", write_jsonl(tmp_path / "mine.jsonl", rows), "--out", out]
    wrong, right = (["--labels", ",".join(order)] for order in (LABELS, REORDERED))
    code, _, err = cli(*command, *wrong)
    assert code == 1 and "from 0.0% to 100.0%" in " ".join(err.split()) and not out.exists()
    assert cli(*command, *right)[0] == 0 and value(out, "mine") == 1
    assert cli(*command, *wrong, "--no-check-labels")[0] == 0 and value(out, "mine") == 0


@pytest.mark.parametrize("others", [0, 5])
def test_a_model_that_mostly_gives_one_wrong_answer_is_not_called_mixed_up(tmp_path, others):
    golds = ["contradiction"] * 90 + ["entailment", "neutral"] * 5
    answers = ["entailment"] * others + ["neutral"] * (100 - others)
    rows = [
        {"premise": str(n), "gold_label": golds[n], "prediction": answers[n]} for n in range(100)
    ]
    out = sa.stress.score(write_jsonl(tmp_path / "mine.jsonl", rows), out=tmp_path / "out")
    assert value(out, "mine") == 0.05 and "mixed up" not in notes(out)


def test_scoring_refuses_what_it_could_misread(tmp_path):
    def score(name, records, **options):
        sources = [write_jsonl(tmp_path / f"{n}.jsonl", records) for n in name.split()]
        return sa.stress.score(sources, out=tmp_path / "r", **options)

    numbered = [{"source": "negation", "label": n, "prediction": n} for n in range(3)]
    with pytest.raises(sa.InputError, match="--gold-labels"):
        score("a", numbered, labels=REORDERED)
    with pytest.raises(sa.InputError, match="--labels 0=entailment"):
        score("a", numbered, gold_labels=REORDERED)
    with pytest.raises(sa.InputError, match="both hold negation"):
        score("a b", numbered, labels=REORDERED, gold_labels=REORDERED)
    with pytest.raises(sa.InputError, match="3 predictions for dev:1"):
        score(
            "a",
            [row | {"source_id": "dev:1"} for row in numbered],
            labels=REORDERED,
            gold_labels=REORDERED,
        )


TWO_RUNS = """
import sys, syntactic_anomalies as sa
from stress_support import fooled_by_negation
from syntactic_anomalies.runs import loop
loop.write_report = lambda *_: print("WRITER")
model, data, out = sys.argv[1:]
for name, config, rows in (("few", "original", 1), ("odd", "negation", 71)):
    sa.stress.run([model, fooled_by_negation], data=data, config=config, max_rows=rows,
                  out=f"{out}/{name}")
"""


@pytest.mark.slow
def test_two_processes_give_what_one_does(run, stress_data, tmp_path):
    model = save_classifier(tmp_path / "model")
    (tmp_path / "script.py").write_text(TWO_RUNS)
    options = "--multi_gpu --num_processes 2 --num_machines 1 --mixed_precision no "
    options += "--dynamo_backend no --main_process_ip 127.0.0.1 --main_process_port 0"
    environment = {
        "ACCELERATE_USE_CPU": "true",
        "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
        "OMP_NUM_THREADS": "1",
        "PYTHONPATH": str(ROOT / "tests"),
    }
    command = [sys.executable, "-m", "accelerate.commands.launch", *options.split()]
    done = subprocess.run(
        [*command, tmp_path / "script.py", model, stress_data, tmp_path],
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    assert done.stdout.count("WRITER") == 2
    with pytest.MonkeyPatch.context() as patch:
        # Without the cache, or this would only read back what the two processes computed.
        patch.setattr(Transformer, "fingerprint", lambda *_: None)
        for name, config, rows in (("few", "original", 1), ("odd", "negation", 71)):
            alone = run([model, fooled_by_negation], config=config, max_rows=rows)
            assert predictions(tmp_path / name) == predictions(alone)
            assert result_rows(tmp_path / name) == result_rows(alone)


@pytest.mark.slow
def test_a_real_model_is_right_on_plain_rows_and_hurt_by_negation(run):
    folder = run("cross-encoder/nli-MiniLM2-L6-H768", config="negation", max_rows=30)
    assert value(folder, "original") > 0.8
    assert value(folder, "negation", "accuracy_drop") > 0.1
