"""Pairs past a model's token limit are left out and counted, and notes reach the report's top."""

import csv

import datasets
import numpy as np
import pytest
from support import SENTENCES, manifest, result_rows

import syntactic_anomalies as sa

FILLER = "and the man " * 25


def swapped(text):
    first, second, *rest = text.split()
    return " ".join([second, first, *rest])


def imported(folder, count, too_long=0):
    short = [(text.lower(), swapped(text.lower())) for text in SENTENCES[:count]]
    long = [(FILLER + good, FILLER + bad) for good, bad in short[:too_long]]
    with (folder / "pairs.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("good", "bad"), *short, *long, ("It is.", "")])
    return sa.import_pairs(folder / "pairs.csv", out=folder / f"pairs{too_long}")


def top_of(out):
    return (out / "report.html").read_text(encoding="utf-8").partition("<section")[0]


def test_prefer_leaves_out_and_counts_pairs_past_the_limit(tiny_model, tmp_path, cli):
    options = ["--model", f"lm={tiny_model('gpt2')}", "--out", tmp_path / "out"]
    code, printed, _ = cli("prefer", "--data", imported(tmp_path, 40, 15), *options)
    assert code == 0 and "left out" in printed.partition("Brackets")[0]
    assert manifest(tmp_path / "out")["encoders"]["lm"]["left_out"] == {"pairs": 30}
    assert "left out 15 of 55 pairs, which reach past the token limit" in top_of(tmp_path / "out")
    assert "30 sentences are too long for lm" in (tmp_path / "out/report.html").read_text()
    short = sa.prefer({"lm": tiny_model("gpt2")}, data=imported(tmp_path, 40), out=tmp_path / "b")
    assert result_rows(tmp_path / "out") == result_rows(short)
    assert "Of the data from pairs.csv: Left out 1 rows: a half is empty" in top_of(short)


def rows_with(form, texts):
    return [
        {"sentence": form.format(half), "perturbed": label, "pair_id": form + text}
        for text in texts
        for label, half in enumerate((text.lower(), swapped(text.lower())))
    ]


@pytest.mark.parametrize(("more", "kept"), [({}, 80), ({"preference": True, "locate": True}, 60)])
def test_probes_leave_out_pairs_whose_difference_they_cannot_see(tiny_model, tmp_path, more, kept):
    test = rows_with("{}", SENTENCES[120:150]) + rows_with("{} " + FILLER, SENTENCES[150:160])
    splits = {
        "train": rows_with("{}", SENTENCES[:100]),
        "validation": rows_with("{}", SENTENCES[100:120]),
        "test": test + rows_with(FILLER + "{}", SENTENCES[160:180]),
    }
    data = {name: datasets.Dataset.from_list(rows) for name, rows in splits.items()}
    options = {"probe": "logreg", "analysis": "detection", "out": tmp_path / "out"} | more
    out = sa.probe({"m": tiny_model("gpt2")}, data=data, surprisal=tiny_model("gpt2"), **options)
    assert result_rows(out, analysis="detection", metric="accuracy", encoder="m")[0]["n"] == kept
    assert manifest(out)["encoders"]["m"]["left_out"] == {"task": 120 - kept}
    assert result_rows(out, analysis="surprisal", encoder="m", subset="all")[0]["n"] == 60
    whole, cut = sa.score(out, ["A man is here.", FILLER + "is here."])
    assert 0 < whole["task"] < 1 and cut["task"] is None
    if more:
        with pytest.raises(sa.InputError, match=r"record 2: .* past the limit of 10,000"):
            sa.locate(out, ["A man is here.", "a man " * 2000])


def test_the_notes_of_a_build_reach_every_run_on_it(tmp_path, no_report):
    (corpus := tmp_path / "corpus").mkdir()
    (corpus / "a.txt").write_text("\n".join(SENTENCES[:500]))
    (corpus / "b.train").write_text("It rains.")
    built = sa.build(corpus, anomaly="agree_shift", out=tmp_path / "data")
    rows = datasets.load_dataset(str(built), "agree_shift")
    for options in ({"data": built}, {"data": rows, "data_source": built}):
        trainer = sa.ProbeTrainer("bow", probe="logreg", analysis="detection", **options)
        trainer.train()
        assert (
            "were not read, such as b.train" in manifest(trainer.save(tmp_path / "r"))["notes"][0]
        )


def test_encode_gives_several_layers_in_the_order_asked_for(tiny_model):
    each = [sa.encode(SENTENCES[:3], tiny_model(), layer=layer) for layer in range(3)]
    for layers, expected in (("all", each), ([2, 0], each[::-2]), ([-1], each[2:])):
        np.testing.assert_array_equal(
            sa.encode(SENTENCES[:3], tiny_model(), layer=layers), expected
        )
