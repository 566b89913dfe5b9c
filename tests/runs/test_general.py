"""The analysis `general`, and what `score` flags with it."""

import csv
import io
import random
import shutil

import datasets
import numpy as np
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import roc_auc_score
from support import ROOT, SENTENCES, manifest, result_rows, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.core.hashing import digest
from syntactic_anomalies.core.remarks import Remarks
from syntactic_anomalies.results.measurements import matching
from syntactic_anomalies.runs.applying.languages import LanguageCheck

TASKS = ["mod_noun", "verb_ob", "agree_shift"]
WORDS = sorted({word for text in SENTENCES[:300] for word in text.split() if word.isalpha()})
OLD = ROOT / "tests/formats/probe-results-2"


def made_up(count, seed, end="here."):
    """Distinct sentences that are in no dataset."""
    rng = random.Random(seed)
    return [f"The {' '.join(rng.sample(WORDS, 9)).lower()} is {end}" for _ in range(count)]


@pytest.fixture(scope="module")
def encoder(dataset):
    """Noise, with a direction for each anomaly. Two last words look like them all."""
    rows = stored_rows(dataset)
    broken = [
        {
            row["sentence"]
            for (name, _), own in rows.items()
            if name == task
            for row in own
            if row["label"]
        }
        for task in TASKS
    ]

    def planted(sentences):
        noise = [np.random.default_rng(int(digest(s), 16)).normal(size=3) for s in sentences]
        looks = [3 * s.endswith("broken.") + s.endswith("odd.") for s in sentences]
        shifts = [[5 * (s in own) for own in broken] for s in sentences]
        return (np.add(noise, shifts) + np.c_[looks]) * [1, 100, 0.01] + 7

    return planted


@pytest.fixture(scope="module")
def run(dataset, encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("general")
    seen = stored_rows(dataset)["mod_noun", "train"][0]["sentence"]
    lines = [f"{text},0" for text in [*made_up(60, 1), f'"{seen}"']]
    lines += [f"{text},1" for text in made_up(61, 2, "broken.")]
    (folder / "errors.csv").write_text("\n".join(["sentence,perturbed", *lines]), encoding="utf-8")
    halves = [text + end for text in made_up(30, 3, "") for end in ("fine.", "broken.")]
    columns = {"perturbed": [0, 1] * 30, "pair_id": [str(n // 2) for n in range(60)]}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("syntactic_anomalies.runs.loop.write_report", lambda *_: None)
        return sa.probe(
            encoder,
            data=dataset,
            config=TASKS,
            probe="logreg",
            analysis="general",
            external={"errors": folder / "errors.csv"},
            test={"errors": datasets.Dataset.from_dict({"sentence": halves} | columns)},
            out=folder / "results",
        )


def general(folder, **fields):
    (row,) = result_rows(folder, **{"analysis": "general", "subset": "all"} | fields)
    return row


def test_one_probe_finds_every_anomaly(run, dataset, encoder):
    stored = stored_rows(dataset)
    for task in TASKS:
        rows = stored[task, "test"]
        found = [r["any"] for r in sa.score(run, [r["sentence"] for r in rows], encoder=encoder)]
        auc = general(run, test=task, metric="auc")
        assert auc["value"] == pytest.approx(roc_auc_score([r["label"] for r in rows], found))
        assert auc["value"] > 0.9 and auc["train"] == "+".join(TASKS)
        assert auc["train_size"] == sum(len(stored[name, "train"]) for name in TASKS)


def test_it_is_tested_on_other_data_that_it_has_not_seen(run):
    assert general(run, test="errors", metric="pair_accuracy")["value"] > 0.9
    external = result_rows(run, analysis="general", test="external/errors", subset="all")
    assert {row["metric"] for row in external} == {"accuracy", "p_value", "detection_rate", "auc"}
    assert general(run, test="external/errors", metric="accuracy")["value"] > 0.8
    tested = matching(pq.read_table(run / "predictions.parquet"), test="external/errors")
    assert len(tested) > 100 and set(tested["sentence"].to_pylist()).isdisjoint(SENTENCES)


def test_the_sentences_that_set_the_threshold_do_not_test_it(run, dataset, encoder):
    stored, table = stored_rows(dataset), pq.read_table(run / "predictions.parquet")
    clean = {row["sentence"] for row in stored["clean", "test"]}
    held_out = matching(table, analysis="general", test="clean")["sentence"].to_pylist()
    aside = clean - set(held_out)
    found = [row["any"] for row in sa.score(run, sorted(aside), encoder=encoder)]
    assert sorted(found) == pytest.approx(sorted(sa.load_probe(run).clean_probabilities), abs=1e-5)

    own = {"subset": "calibrated"}
    flags = [row["flagged"] for row in sa.score(run, held_out, encoder=encoder)]
    assert general(run, test="clean", **own)["value"] == pytest.approx(np.mean(flags))
    rows = stored["verb_ob", "test"]
    pairs = zip(rows[::2], rows[1::2], strict=True)
    broken = [bad["sentence"] for good, bad in pairs if good["sentence"] not in aside]
    flags = [row["flagged"] for row in sa.score(run, broken, encoder=encoder)]
    rate = general(run, test="verb_ob", metric="detection_rate", **own)
    assert (rate["value"], rate["n"]) == (pytest.approx(np.mean(flags)), len(broken))
    assert len(broken) < len(rows) / 2


def test_an_unbalanced_task_is_tested_on_a_balanced_sample(encoder, tmp_path, no_report):
    def task(seed):
        sentences = [*made_up(400, seed), *made_up(100, seed + 1, "broken.")]
        return datasets.Dataset.from_dict(
            {"sentence": sentences, "perturbed": [0] * 400 + [1] * 100}
        )

    data, analyses = {"a": task(1), "b": task(3)}, ["general", "general_comparison"]
    out = sa.probe(encoder, data=data, probe="logreg", analysis=analyses, out=tmp_path / "out")
    broken = general(out, test="a", metric="detection_rate")["n"]
    assert general(out, test="a", metric="accuracy")["n"] == 2 * broken
    assert not result_rows(out, analysis="general_comparison")
    with Remarks() as notes:
        sa.score(out, SENTENCES[:1], encoder=encoder)
    assert not any("all anomalies together" in note for note in notes)


def test_the_training_corpus_sets_no_threshold(dataset, encoder, tmp_path, no_report):
    rows = stored_rows(dataset)
    texts = [
        row["sentence"] for row in rows["verb_ob", "train"][:40:2] + rows["clean", "test"][:60]
    ]
    (tmp_path / "corpus.txt").write_text("\n".join(texts), encoding="utf-8")
    options = {"config": "verb_ob", "analysis": "general", "clean": tmp_path / "corpus.txt"}
    out = sa.probe(encoder, data=dataset, probe="logreg", out=tmp_path / "out", **options)
    assert any("no fair sample" in note for note in manifest(out)["notes"])
    assert general(out, metric="false_positive_rate")["n"] == 60
    assert not result_rows(out, subset="calibrated")
    assert sa.score(out, texts[:1], encoder=encoder)[0]["flagged"] is None


def test_sentences_that_score_cannot_judge_are_not_counted(
    dataset, tiny_model, tmp_path, no_report
):
    data = {name: datasets.load_dataset(str(dataset), name) for name in ("verb_ob", "clean")}
    long = {
        "sentence": [
            f"{text} {n} " + " ".join([text] * 7) for text in made_up(12, 0) for n in ("a", "an")
        ],
        "perturbed": [0, 1] * 12,
        "pair_id": [str(n // 2) for n in range(24)],
    }
    options = {"test": {"long": datasets.Dataset.from_dict(long)}, "out": tmp_path / "out"}
    out = sa.probe(tiny_model(), data=data, probe="logreg", analysis="general", **options)
    assert result_rows(out, test="clean", subset="calibrated")
    assert {row["subset"] for row in result_rows(out, analysis="general", test="long")} == {"all"}


def share_flagged(*arguments, **options):
    return np.mean([row["flagged"] for row in sa.score(*arguments, **options)])


def test_other_text_needs_clean_text_of_its_own_kind(run, encoder, capsys):
    odd, own = made_up(1000, 4, "odd."), {"encoder": encoder}
    assert share_flagged(run, made_up(1000, 5), **own) < 0.12
    assert "Expect at most 5% of clean sentences" in capsys.readouterr().err
    assert share_flagged(run, odd, **own) > 0.25
    own["clean"] = made_up(1000, 6, "odd.")
    assert share_flagged(run, odd, **own) == pytest.approx(0.05, abs=0.025)
    assert share_flagged(run, odd, false_alarms=0.2, **own) == pytest.approx(0.2, abs=0.05)
    assert "like the 1,000 sentences of the list in clean=" in capsys.readouterr().err


def test_a_large_clean_file_is_sampled_from_all_over(run, encoder, tmp_path, monkeypatch):
    monkeypatch.setattr("syntactic_anomalies.corpus.text_blocks.BLOCK_CHARACTERS", 5000)
    monkeypatch.setattr("syntactic_anomalies.runs.applying.false_alarms._FEWEST_SAMPLED", 100)
    lines = [*made_up(400, 7), *made_up(400, 8, "broken.")]
    (tmp_path / "clean.txt").write_text("\n".join(lines), encoding="utf-8")
    options = {"encoder": encoder, "clean": tmp_path / "clean.txt", "false_alarms": 0.3}
    assert share_flagged(run, lines, **options) == pytest.approx(0.3, abs=0.07)


def test_only_the_normal_rows_of_a_clean_table_count(run, encoder, tmp_path, capsys):
    lines = [f"{t},{n}" for n, end in enumerate(["broken.", "here."]) for t in made_up(40, n, end)]
    (tmp_path / "clean.csv").write_text("\n".join(["text,label", *lines]), encoding="utf-8")
    options = {"encoder": encoder, "clean": tmp_path / "clean.csv"}
    with pytest.raises(sa.InputError, match=r"^--clean: .*--normal.*\n.* the text to score too"):
        sa.score(run, SENTENCES[:1], **options)
    with pytest.raises(sa.InputError, match="No row of --clean is labelled as normal"):
        sa.score(run, SENTENCES[:1], normal="label=7", **options)
    assert share_flagged(run, made_up(50, 9, "broken."), normal="label=1", **options) > 0.9
    assert "the 40 sentences" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"false_alarms": 0.001}, "needs 999 clean sentences, and these probes were saved with"),
        ({"clean": made_up(18, 0) * 3}, "has 18 distinct.* --false-alarms 0.0527"),
        ({"clean": SENTENCES}, "were trained on .* Give it other text"),
        ({"false_alarms": 5}, "between 0 and 1"),
        ({"false_alarms": 0}, "between 0 and 1"),
        ({"false_alarms": float("nan")}, "between 0 and 1"),
    ],
)
def test_a_rate_that_cannot_be_kept_is_refused(run, encoder, options, message):
    with pytest.raises(sa.InputError, match=message):
        sa.score(run, SENTENCES[:1], encoder=encoder, **options)


def test_a_few_training_sentences_are_left_out_of_clean_text(run, dataset, encoder, notes, capsys):
    seen = stored_rows(dataset)["verb_ob", "validation"][0]["sentence"].upper()
    sa.score(run, SENTENCES[:1], encoder=encoder, clean=[*made_up(30, 0), seen])
    assert any("trained on 1 of 31" in note for note in notes)
    assert "the 30 sentences" in capsys.readouterr().err


def test_old_probes_give_probabilities_and_flag_only_with_clean_text(notes, tmp_path):
    (row,) = sa.score(OLD, SENTENCES[:1])
    assert row["any"] == row["agree_shift"] and row["flagged"] is None
    assert any("no flags" in note and "--clean" in note for note in notes)
    for options in ({"false_alarms": 0.05}, {"passing": tmp_path / "out.txt"}):
        with pytest.raises(sa.InputError, match="saved with none"):
            sa.score(OLD, SENTENCES[:1], **options)
    assert not list(tmp_path.iterdir())
    assert share_flagged(OLD, made_up(99, 0), clean=made_up(99, 0)) == 4 / 99
    assert any("no record of their training sentences" in note for note in notes)


@pytest.mark.parametrize(("english", "counts"), [(0, "3 of 3"), (30, "3 of 33")])
def test_another_language_is_named(run, encoder, notes, english, counts):
    german = "Die Kinder spielen heute nicht im Garten, weil es den ganzen Tag regnet."
    sa.score(run, [*SENTENCES[:30], german], encoder=encoder)
    assert not any("German" in note or "English" in note for note in notes)
    sa.score(run, SENTENCES[:english] + [german] * 3, encoder=encoder)
    assert (
        sum(f"{counts} sentences read from the text seem to be in German" in n for n in notes) == 1
    )


def test_a_batch_that_shows_little_does_not_end_the_language_check(notes):
    german = "Die Kinder spielen heute nicht im Garten, weil es den ganzen Tag regnet."
    check = LanguageCheck("en", "the text")
    check.add([german, *map(str, range(30))])
    assert not notes
    check.add([german] * 10)
    check.finish()
    assert ["11 of 41 sentences" in note for note in notes] == [True]


def test_the_command_streams_and_writes_the_lines_that_pass(cli, tmp_path, monkeypatch):
    clean, text, passing = (tmp_path / name for name in ("clean.txt", "in.txt", "passing.txt"))
    clean.write_text("\n".join(made_up(40, 0)), encoding="utf-8")
    lines = [f"  {a}  {b}\n" for a, b in zip(made_up(20, 1), made_up(20, 2), strict=True)]
    text.write_text("".join(lines), encoding="utf-8")
    options = ["--clean", clean, "--false-alarms", 0.3]
    whole = cli("score", OLD, text, *options)[1]
    monkeypatch.setattr("syntactic_anomalies.runs.applying.user_text.BATCH_SENTENCES", 7)
    code, printed, error = cli("score", OLD, text, *options, "--passing", passing)
    assert code == 0 and printed == whole and "36 sentences are done" in error
    rows = list(csv.DictReader(io.StringIO(printed)))
    assert list(rows[0]) == ["sentence", "agree_shift", "any", "flagged", "record"]
    flagged = {int(row["record"]) for row in rows if row["flagged"] == "1"}
    kept = [line for number, line in enumerate(lines, 1) if number not in flagged]
    assert 0 < len(kept) < 20 and passing.read_text(encoding="utf-8") == "".join(kept)


def test_no_text_in_a_folder_of_essays_is_passed_over(tmp_path):
    lines = ["End of Project Gutenberg's Emma, by Jane Austen", *made_up(3, 0)]
    names = ["License to drive.txt", "a/essay.txt", "b/essay.txt"]
    for name in (*names, "LICENSE-MIT.txt", "license-cc-by.txt", "Notice.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("\n".join(lines), encoding="utf-8")
    found = [(row["file"], row["sentence"]) for row in sa.score(OLD, tmp_path)]
    assert found == [(name, line) for name in names for line in lines]


def test_a_cell_of_several_lines_may_hold_commas(tmp_path):
    table = 'id,essay\n1,"I like dogs.\n\nHowever, cats are better."\n2,It rains today.\n'
    (tmp_path / "essays.csv").write_text(table, encoding="utf-8")
    assert [row["record"] for row in sa.score(OLD, tmp_path / "essays.csv")] == [1, 1, 2]


@pytest.mark.parametrize("target", ["-", "folder/"])
def test_passing_names_a_file(target, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(sa.InputError, match="name of a new file"):
        sa.score(OLD, SENTENCES[:1], passing=target)


def test_a_loaded_probe_gives_what_score_gives(run, encoder):
    sentences = SENTENCES[:20]
    rows, vectors = sa.score(run, sentences, encoder=encoder), sa.encode(sentences, encoder)
    for task in ("any", *TASKS):
        probe = sa.load_probe(run, task)
        found = probe.predict(vectors)
        assert probe.model is None and found == pytest.approx([row[task] for row in rows])
        # The encoder's axes differ in scale, so the probe's own weights would not fit.
        logits = np.log(found / (1 - found))
        assert np.corrcoef(vectors @ probe.direction, logits)[0, 1] == pytest.approx(1)
        assert np.linalg.norm(probe.direction) == pytest.approx(1)
    for wrong in (vectors[:, :2], vectors[0], vectors[None]):
        with pytest.raises(sa.InputError, match="takes rows of 3 numbers"):
            probe.predict(wrong)
    with pytest.raises(sa.InputError, match="mod_noun, verb_ob, agree_shift, any"):
        sa.load_probe(run, "subn_obn")
    with pytest.raises(sa.InputError, match="--probe logreg"):
        _ = sa.load_probe(ROOT / "tests/formats/probe-results-2-mlp", "agree_shift").direction


def test_validation_chooses_the_layer_and_the_pooling(dataset, tiny_model, tmp_path, no_report):
    options = {"config": TASKS[:2], "probe": "logreg", "analysis": "general", "seeds": 2}
    options |= {"layers": "0,2", "pooling": ["mean", "last"], "out": tmp_path / "out"}
    out = sa.probe(tiny_model(), data=dataset, **options)
    by_view = result_rows(out, analysis="general", metric="validation_accuracy", seed=None)
    best, probe = max(by_view, key=lambda row: row["value"]), sa.load_probe(out)
    assert len(by_view) == 4 and (probe.layer, probe.pooling) == (best["layer"], best["pooling"])
    saved = matching(pq.read_table(out / "predictions.parquet"), analysis="general", seed=1)
    sentences, expected = saved["sentence"].to_pylist(), saved["probability"].to_pylist()
    for layer in (0, 2):
        found = [row["any"] for row in sa.score(out, sentences, layer=layer)]
        assert found == pytest.approx(expected, abs=0.02)
    vectors = sa.encode(sentences, probe.model, layer=probe.layer, pooling=probe.pooling)
    assert probe.predict(vectors) == pytest.approx(expected, abs=1e-5)


def test_tasks_named_like_the_new_keys_keep_their_probabilities(
    dataset, encoder, tmp_path, no_report
):
    names = {"any": "mod_noun", "flagged": "verb_ob"}
    data = {name: datasets.load_dataset(str(dataset), task) for name, task in names.items()}
    out = sa.probe(encoder, data=data, probe="logreg", analysis="general", out=tmp_path / "out")
    (row,) = sa.score(out, SENTENCES[:1], encoder=encoder)
    assert list(row) == ["sentence", "any_probability", "flagged_probability", "any", "flagged"]
    vectors = sa.encode(SENTENCES[:1], encoder)
    assert sa.load_probe(out, "any").predict(vectors) == [row["any_probability"]]
    assert sa.load_probe(out, "general").predict(vectors) == [row["any"]]


def test_a_results_folder_comes_before_the_shipped_detector(tmp_path, monkeypatch, notes):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "english").mkdir()  # As a corpus may be called.
    assert sa.load_probe("english").model.startswith("FacebookAI/roberta-base@")
    shutil.copytree(OLD, "english", dirs_exist_ok=True)
    assert sa.load_probe("english", "agree_shift").model == next(iter(manifest(OLD)["encoders"]))
    assert any("folder ./english" in note for note in notes)
