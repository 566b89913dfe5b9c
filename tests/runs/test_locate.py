"""`probe --locate`, and `locate` on what it saves."""

import csv
import io
import re
import shutil
import sys

import datasets
import huggingface_hub
import numpy as np
import pyarrow.parquet as pq
import pytest
import transformers
from pretend_gpu import pretend_gpus
from sklearn.metrics import precision_recall_fscore_support
from support import ROOT, SENTENCES, manifest, result_rows, save_tiny_model, stored_rows

import syntactic_anomalies as sa
from syntactic_anomalies.analyses.edited_class import flag_edited_class
from syntactic_anomalies.pairs.pairs import Pairs
from syntactic_anomalies.pairs.word_labels import Words
from syntactic_anomalies.results.measurements import matching

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("ignore:.*not clearly"),
    pytest.mark.usefixtures("quick_collections"),
]
QUICK = {"probe": "logreg", "analysis": "localization", "dtype": "float32"}
TASKS = ["mod_noun", "agree_shift"]


@pytest.fixture(scope="module")
def located(dataset, tiny_model, tmp_path_factory):
    """`bow` comes first, and has no word probes."""
    out = tmp_path_factory.mktemp("located") / "results"
    options = QUICK | {"analysis": "detection", "locate": True, "config": TASKS, "layers": "all"}
    return sa.probe(["bow", tiny_model()], data=dataset, out=out, **options)


def value(folder, **fields):
    (row,) = result_rows(folder, **{"analysis": "localization", "subset": "all"} | fields)
    return row["value"]


def chosen_layers(folder, name):
    return manifest(folder)["encoders"][name]["localization"]["layers"]


def marked(marker, texts=SENTENCES[:200], before=""):
    """Pairs without spans, whose perturbed half has `marker` as its second word."""
    rows = []
    for number, text in enumerate(texts):
        first, _, *rest = text.split()
        halves = (text, " ".join([first, marker, *rest]))
        if marker not in text.lower():
            rows += [
                {"sentence": before + half, "perturbed": label, "pair_id": str(number)}
                for label, half in enumerate(halves)
            ]
    return datasets.Dataset.from_list(rows)


def test_the_figures_are_those_of_the_saved_probes(located, dataset, tiny_model):
    layers, stored = chosen_layers(located, tiny_model()), stored_rows(dataset)
    for test in TASKS:
        rows = stored[test, "test"]
        words = sa.locate(located, [row["sentence"] for row in rows])
        labels = np.array([in_edit(word, rows[word["record"] - 1]) for word in words])
        records = np.array([word["record"] for word in words])
        shares = [labels[records == n].mean() for n in set(records[labels])]
        assert value(located, probe="chance", test=test) == pytest.approx(np.mean(shares))
        for train, layer in layers.items():
            scores = np.array([word[train] for word in words])
            own = {"train": train, "test": test, "layer": layer}
            expected = precision_recall_fscore_support(labels, scores > 0.5, average="binary")
            found = [value(located, metric=name, **own) for name in ("precision", "recall", "f1")]
            assert found == pytest.approx(expected[:3])
            hits = [
                labels[records == n][scores[records == n].argmax()] for n in set(records[labels])
            ]
            assert value(located, metric="hit_rate", **own) == pytest.approx(np.mean(hits))

    words = sa.locate(located, [row["sentence"] for row in stored["clean", "test"]])
    for train, layer in [*layers.items(), ("+".join(TASKS), None)]:
        flagged = [w["record"] for w in words if any(w[name] > 0.5 for name in train.split("+"))]
        own = {"train": train, "test": "clean", "layer": layer, "metric": "false_positive_rate"}
        assert value(located, **own) == pytest.approx(len(set(flagged)) / words[-1]["record"])
        assert value(located, subset="words", **own) == pytest.approx(len(flagged) / len(words))


def in_edit(word, row):
    spans = zip(row["span_starts"], row["span_ends"], strict=True)
    return row["label"] == 1 and any(a <= word["start"] < b for a, b in spans)


def test_the_general_word_probe_has_the_figures_of_locate(located, dataset, tiny_model):
    own, stored = (
        {"analysis": "general_localization", "train": "+".join(TASKS)},
        stored_rows(dataset),
    )
    layer = manifest(located)["encoders"][tiny_model()]["general_localization"]["layer"]
    by_layer = [value(located, metric="validation_f1", layer=n, **own) for n in range(3)]
    assert by_layer[layer] == max(by_layer)
    for test in TASKS:
        rows = stored[test, "test"]
        words = sa.locate(located, [row["sentence"] for row in rows])
        labels = [in_edit(word, rows[word["record"] - 1]) for word in words]
        flagged = [word["any"] > 0.5 for word in words]
        f1 = precision_recall_fscore_support(labels, flagged, average="binary")[2]
        assert value(located, test=test, metric="f1", **own) == pytest.approx(f1)

    clean = [row["sentence"] for row in stored["clean", "test"]]
    (rate,) = result_rows(located, test="clean", subset="calibrated", **own)
    aside = len(sa.load_probe(located, words=True).clean_probabilities)
    flagged = {word["record"] for word in sa.locate(located, clean) if word["flagged"]}
    # Among those that set it, all above the threshold are flagged. Rounding may add its own.
    among_those = len(flagged) - round(rate["value"] * rate["n"])
    assert aside + rate["n"] == len(clean) and (aside + 1) // 20 - among_those in (0, 1)


def test_own_clean_text_bounds_the_sentences_with_any_flagged_word(located):
    clean = [" ".join(reversed(text.split())) for text in SENTENCES[:199]]
    for folder in (located, ROOT / "tests/formats/probe-results-2-words"):
        words = sa.locate(folder, clean, clean=clean, false_alarms=0.1)
        assert len({word["record"] for word in words if word["flagged"]}) == 19


def test_a_loaded_word_probe_gives_what_locate_gives(located):
    sentences = ["It rain here.", "?", "The dogs doesn't bark."]
    rows = sa.locate(located, sentences)
    for task in ("any", *TASKS):
        probe = sa.load_probe(located, task, words=True)
        vectors = sa.encode(
            sentences, probe.model, layer=probe.layer, pooling=probe.pooling, dtype=probe.dtype
        )
        found = probe.predict(vectors)
        assert list(map(len, found)) == [3, 0, 4]
        assert np.concatenate(found) == pytest.approx([row[task] for row in rows], abs=1e-4)


def test_validation_alone_chooses_the_layer_and_the_threshold(located, dataset, tiny_model):
    for task, layer in chosen_layers(located, tiny_model()).items():
        by_layer = [value(located, train=task, metric="validation_f1", layer=n) for n in range(3)]
        assert by_layer[layer] == max(by_layer)
        rows = stored_rows(dataset)[task, "validation"]
        words = sa.locate(located, [row["sentence"] for row in rows], layer=1)
        labels = np.array([in_edit(word, rows[word["record"] - 1]) for word in words])
        scores = np.array([word[task] for word in words])
        f1 = [
            2 * labels[scores > cut].sum() / (labels.sum() + (scores > cut).sum())
            for cut in (0.5, *scores)
        ]
        assert f1[0] == pytest.approx(max(f1)) == by_layer[1]


def test_the_baseline_flags_the_edited_class(located):
    assert manifest(located)["edited_classes"]["agree_shift"] == ["VERB"]
    own = {"probe": "edited_class", "test": "agree_shift"}
    assert value(located, metric="recall", **own) > 0.75 > value(located, metric="precision", **own)
    (change,) = result_rows(located, test="agree_shift", versus="edited_class")
    probe = value(
        located, train="agree_shift", test="agree_shift", layer=change["layer"], metric="f1"
    )
    assert change["value"] == pytest.approx(probe - value(located, metric="f1", **own))


def test_the_other_rows_and_scores_stay_as_they_were(
    located, dataset, tiny_model, tmp_path, no_report
):
    options = QUICK | {"analysis": "detection", "config": TASKS, "layers": "all"}
    plain = sa.probe(["bow", tiny_model()], data=dataset, out=tmp_path / "plain", **options)
    others = [row for row in result_rows(located) if "localization" not in row["analysis"]]
    assert others == result_rows(plain)
    scores = [sa.score(out, SENTENCES[:2], encoder=tiny_model()) for out in (located, plain)]
    assert scores[0] == scores[1]
    with pytest.raises(sa.InputError, match="again with --locate"):
        sa.locate(plain, SENTENCES[:2])


@pytest.mark.parametrize("probe", ["logreg", "mlp"])
def test_a_planted_word_is_found_and_does_not_transfer(probe, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr("syntactic_anomalies.probes.mlp.MAX_EPOCHS", 8)
    tasks = {"word": marked("because"), "other": marked("although")}
    options = QUICK | {
        "probe": probe,
        "seeds": 2,
        "test": {"more": marked("because", SENTENCES[200:240])},
    }
    trainer = sa.ProbeTrainer(tiny_model(), tasks, **options)
    trainer.train()
    assert set(trainer.evaluate()) == set(tasks)
    out = trainer.save(tmp_path / "out")
    own = {"train": "word", "layer": 2, "seed": None}
    assert value(out, test="word", metric="f1", **own) > 0.9
    assert value(out, test="more", metric="hit_rate", **own) > 0.9
    assert value(out, test="other", metric="f1", **own) < 0.2
    with pytest.warns(UserWarning, match="or the same probe on layer 0 on word, other, so"):
        rows = sa.locate(out, ["The because is here."])  # Layer 0 does as well.
    assert [row["word"] for row in rows if row["word_probability"] > 0.5] == ["because"]
    assert "Word probes on imported test sets" in (out / "report.html").read_text(encoding="utf-8")


def test_the_baseline_trusts_the_recorded_language(tiny_model, tmp_path, no_report):
    # The identifier takes this Scots for English.
    names = [f"{a}{b}{c}o" for a in "BDFGKLMN" for b in "aeiou" for c in "mnrst"]
    rest = "that the wee dog is here."
    lines = [f"{n} {n[::-1]} kens {rest},{n} {n[::-1]} ken {rest}" for n in names]
    (tmp_path / "sco.csv").write_text("\n".join(["good,bad", *lines]), encoding="utf-8")
    options = {"good": "good", "bad": "bad", "language": "sco"}
    data = sa.import_pairs(tmp_path / "sco.csv", out=tmp_path / "data", **options)
    out = sa.probe(tiny_model(), data=data, out=tmp_path / "out", **QUICK)
    assert manifest(out)["edited_classes"] == {"sco": None}


def test_imported_pairs_in_another_language(tiny_model, tmp_path, no_report):
    names = [f"{a}{b}{c}ов" for a in "БВГДЖЗКЛ" for b in "аеиоу" for c in "мнрст"]
    lines = [f"{n} {n[::-1]} читает книгу.,{n} {n[::-1]} читают книгу." for n in names]
    (tmp_path / "ru.csv").write_text("\n".join(["good,bad", *lines]), encoding="utf-8")
    data = sa.import_pairs(tmp_path / "ru.csv", good="good", bad="bad", out=tmp_path / "data")
    out = sa.probe(tiny_model("gpt2"), data=data, out=tmp_path / "out", **QUICK)
    assert manifest(out)["edited_classes"] == {"ru": None}
    baseline = [value(out, probe="edited_class", metric=name) for name in ("precision", "recall")]
    assert baseline == [0.5, 1]
    assert any("is causal" in note for note in manifest(out)["notes"])


def test_the_lenient_hit_rate_counts_the_word_after_an_edit(located):
    table = matching(pq.read_table(located / "predictions.parquet"), analysis="localization")
    rows = matching(table, train="agree_shift", test="agree_shift", label=1).to_pylist()
    tops = [int(np.argmax(row["word_probabilities"])) for row in rows]
    hits = [any(r["word_labels"][max(0, n - 1) : n + 1]) for r, n in zip(rows, tops, strict=True)]
    own = {name: rows[0][name] for name in ("train", "test", "layer")}
    assert value(located, metric="hit_rate", subset="or_next_word", **own) == np.mean(hits)


def test_what_cannot_be_located_is_refused(located, dataset, tiny_model, tmp_path):
    with pytest.raises(sa.InputError, match="bow gives one for the whole sentence"):
        sa.probe("bow", data=dataset, config="verb_ob", out=tmp_path / "out", **QUICK)
    lone = datasets.Dataset.from_dict({"sentence": SENTENCES[:400], "perturbed": [0, 1] * 200})
    with pytest.raises(sa.InputError, match="which words were edited"):
        sa.ProbeTrainer(tiny_model(), lone, locate=True)
    with pytest.raises(sa.InputError, match="Too many sentences reach past the token limit"):
        sa.ProbeTrainer(tiny_model(), marked("because", before=". " * 70), **QUICK).train()
    for options, message in [
        ({"encoder": "bow"}, "bow has no word probes"),
        ({"layer": 7}, "0, 1, 2"),
    ]:
        with pytest.raises(sa.InputError, match=message):
            sa.locate(located, ["It rain."], **options)
    with pytest.raises(sa.InputError, match="no words"):
        sa.locate(located, ["..."])


def test_words_past_the_token_limit_have_no_probability(located):
    with pytest.warns(UserWarning, match="does not read 6 of the 70 words"):
        rows = sa.locate(located, ["the " * 70])
    assert [row["mod_noun"] is None for row in rows] == [False] * 64 + [True] * 6


def test_piped_it_writes_csv_and_names_each_record(located, tmp_path, cli):
    (tmp_path / "in.csv").write_text(
        'id,text\n7,It rain. It rain.\n8,\n9,"=Cafe\u0301 man, here."\n'
    )
    code, printed, error = cli("locate", located, tmp_path / "in.csv")
    assert code == 0 and "Expect at most 5% of clean sentences" in error
    rows = list(csv.DictReader(io.StringIO(printed)))
    assert list(rows[0]) == ["record", "sentence", "word", "start", "end", *TASKS, "any", "flagged"]
    words = [("1", "It"), ("1", "rain")] * 2 + [("3", "Café"), ("3", "man"), ("3", "here")]
    assert [(row["record"], row["word"]) for row in rows] == words
    assert rows[-1]["sentence"] == "'=Café man, here."
    for row in [*rows, *sa.locate(located, tmp_path / "in.csv")]:
        assert row["sentence"][int(row["start"]) : int(row["end"])] == row["word"]


def test_a_terminal_highlights_the_suspect_words(monkeypatch, cli):
    place = {"record": 4, "sentence": "[red]It rain\x1b."}
    words = [("red", 1, None), ("It", 5, 0.2), ("rain", 8, 0.9)]
    rows = [
        place | {"word": w, "start": n, "end": n + len(w), "agree": p, "any": p, "flagged": n > 5}
        for w, n, p in words
    ]
    no_flags = [row | {"flagged": None} for row in rows]
    batches = [[rows, rows], [no_flags]]
    monkeypatch.setattr("syntactic_anomalies.runs.applying.locate.located", lambda _: batches)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    code, printed, _ = cli("locate", "results", "file")
    assert code == 0 and printed.count("[red]It \x1b[1;4;31mrain\x1b[0m\ufffd.") == 2
    assert printed.count("    flagged: rain (0.90, like agree)") == 2
    assert printed.endswith("[red]It rain\ufffd.\n    highest: rain (0.90, like agree)\n")


def test_the_report_shades_hits_and_misses(located):
    page = (located / "report.html").read_text(encoding="utf-8")
    assert "Word F1 by layer" in page and "Word F1 in transfer" in page
    assert "not clearly better than flagging every word of the edited class" in page
    misses = re.findall(r'<data>agree_shift</data>.*"outcome"><data>miss</data>.*', page)
    assert misses and all("word edited" in row for row in misses)
    alarms = re.findall(r'"outcome"><data>false alarm</data>.*', page)
    assert alarms and all("word flagged" in row and "edited" not in row for row in alarms)


def test_published_word_probes_load_by_id(located, hub, tiny_model):
    sa.publish(located, "lab/words")
    assert sa.locate("lab/words", SENTENCES[:2], encoder=tiny_model()) == sa.locate(
        located, SENTENCES[:2]
    )
    card = huggingface_hub.ModelCard(
        hub.repositories["model", "lab/words"].files["README.md"].decode()
    )
    assert "locate lab/words" in card.text and "| agree" in card.text.split("## Word probes")[1]


def test_the_run_says_what_it_will_store(
    dataset, tiny_model, tmp_path, empty_cache, monkeypatch, no_report, cli
):
    asked = []
    monkeypatch.setattr(
        "syntactic_anomalies.runs.probing.stages.check_disk", lambda size, **_: asked.append(size)
    )
    options = ["--data", dataset, "--config", "verb_ob", "--probe", "logreg", "--layers", "all"]
    options += ["--analysis", "localization", "--out", tmp_path / "out"]
    code, _, error = cli("probe", "--encoder", tiny_model(), *options)
    assert code == 0 and error.index("GB of memory") < error.index("Encoding with")
    assert sum(entry["bytes"] for entry in sa.cache()) == pytest.approx(asked[0], rel=0.05)


def test_a_loaded_model_gives_the_same_and_can_be_appended(
    located, dataset, tiny_model, tmp_path, no_report
):
    model = transformers.AutoModel.from_pretrained(tiny_model())
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model())
    out = shutil.copytree(located, tmp_path / "out")
    options = QUICK | {"analysis": "detection", "locate": True, "config": TASKS, "layers": "all"}
    sa.probe({"own": model}, tokenizer=tokenizer, data=dataset, out=out, append=True, **options)
    assert all(row in result_rows(out) for row in result_rows(located))
    ours = sa.locate(out, SENTENCES[:1], encoder=model, tokenizer=tokenizer)
    for row, expected in zip(ours, sa.locate(out, SENTENCES[:1]), strict=True):
        assert row == pytest.approx(expected, abs=0.02)


def test_checkpoints_keep_their_best_word_probes(dataset, tmp_path, empty_cache):
    for step in (5, 10):
        save_tiny_model("gpt2", tmp_path / f"run/checkpoint-{step}", seed=step)
    options = {"data": dataset, "config": "verb_ob", "probe": "logreg", "layers": "all"}
    out = sa.probe(checkpoints=tmp_path / "run", locate=True, out=tmp_path / "out", **options)
    assert sa.cache() == []
    assert sum("analysis" in entry for entry in manifest(out)["probes"]) == 4
    assert [row["word"] for row in sa.locate(out, ["It rain."])] == ["It", "rain"]
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "Word F1 by step" in page and "word edited" in page


def test_other_spans_and_other_weights_are_refused(tiny_model, tmp_path, no_report):
    pairs = marked("because")
    first = pairs.map(
        lambda row: {"span_starts": [0] * row["perturbed"], "span_ends": [1] * row["perturbed"]}
    )
    sa.probe(tiny_model(), data=pairs, out=tmp_path / "out", **QUICK)
    with pytest.raises(sa.InputError, match="other sentences, spans"):
        sa.probe(tiny_model("gpt2"), data=first, out=tmp_path / "out", append=True, **QUICK)
    save_tiny_model("bert", tmp_path / "other", seed=1)
    with pytest.raises(sa.InputError, match="no longer gives the vectors"):
        sa.locate(tmp_path / "out", ["It rain."], encoder=tmp_path / "other")


def test_seeds_and_a_clean_file_named_as_the_task(dataset, tiny_model, tmp_path, no_report, cli):
    (tmp_path / "verb_ob.txt").write_text("\n".join(SENTENCES[-150:]), encoding="utf-8")
    options = QUICK | {"probe": "mlp", "seeds": 2, "clean": tmp_path / "verb_ob.txt"}
    out = sa.probe(tiny_model(), data=dataset, config="verb_ob", out=tmp_path / "out", **options)
    table = matching(pq.read_table(out / "predictions.parquet"), test="clean/verb_ob", seed=0)
    (tmp_path / "in.txt").write_text("\n".join(table["sentence"].to_pylist()), encoding="utf-8")
    _, printed, _ = cli("locate", out, tmp_path / "in.txt")
    rows = csv.DictReader(io.StringIO(printed))
    flagged = {row["record"] for row in rows if float(row["verb_ob"]) > 0.5}
    own = {"test": "clean/verb_ob", "seed": 0, "layer": 2, "metric": "false_positive_rate"}
    assert value(out, **own) == pytest.approx(len(flagged) / len(table))


def test_the_baseline_follows_an_edit_that_changes_the_class():
    halves = [f"The dog ran home {word}." for word in ("quickly", "because")]
    pairs = Pairs.of("task", halves, [0, 1], ["a", "a"], [[(17, 24)]] * 2)
    flagged, _ = flag_edited_class(pairs, Words.of(pairs), None)
    assert np.flatnonzero(flagged).tolist() == [9]


def test_an_earlier_checkpoint_is_judged_too(tiny_model, tmp_path, no_report, recwarn):
    for step in (5, 10):
        shutil.copytree(tiny_model(), tmp_path / f"run/checkpoint-{step}")
    options = QUICK | {"layers": [0], "data": {"a": marked("morning")}, "out": tmp_path / "out"}
    out = sa.probe(checkpoints={"run": tmp_path / "run"}, **options)
    recwarn.clear()
    assert sa.locate(out, ["It rain."], encoder="run/checkpoint-5") == sa.locate(out, ["It rain."])
    assert not [each for each in recwarn if "not clearly" in str(each.message)]


def test_agree_past_has_no_content_word_form(tmp_path, no_report):
    people = ["He", "She", "The dog", "My aunt", "A clerk", "The pilot", "Her son", "The cook"]
    states = ["late", "tired", "happy", "hungry", "asleep", "busy", "angry", "cold", "ill", "sad"]
    lines = [f"{person} was {state}." for person in people for state in states]
    (tmp_path / "in.txt").write_text("\n".join(lines))
    data = sa.build(
        tmp_path / "in.txt", anomaly="agree_past", split_sizes="50,20,30", out=tmp_path / "data"
    )
    out = sa.probe("bow", data=data, probe="logreg", analysis="detection", out=tmp_path / "out")
    assert manifest(out)["notes"] == [
        "agree_past has no content-word form, as its halves differ in no content word."
    ]


def test_a_gpu_gives_the_cpus_words(tiny_model, tmp_path, no_report):
    with pretend_gpus():
        out = sa.probe(tiny_model(), data={"a": marked("because")}, out=tmp_path / "out", **QUICK)
        found = [row["a"] for row in sa.locate(out, ["The because is here."])]
    assert manifest(out)["device"] == "cuda" and np.argmax(found) == 1
    assert found == pytest.approx(
        [r["a"] for r in sa.locate(out, ["The because is here."])], abs=0.01
    )


def test_a_real_model_points_at_the_verb(tmp_path, no_report):
    data = sa.build(anomaly="agree_shift", max_edits=1, out=tmp_path / "data")
    options = {"data": data, "layers": "4,5,6", "out": tmp_path / "out"}
    out = sa.probe("distilbert/distilbert-base-uncased", **options, **QUICK)
    changes = result_rows(out, metric="f1_change")
    assert len(changes) == 2 and all(row["ci_low"] > 0 for row in changes)
    rows = sa.locate(out, ["The old teachers walks to school and they like it."])
    assert [row["word"] for row in rows if row["agree_shift"] > 0.5] == ["walks"]
    rows = sa.locate(out, ["He don’t like the food, but we don't mind."])
    assert max(rows, key=lambda row: row["agree_shift"])["word"] == "don’t"
