"""Runs on datasets in other languages."""

import datasets
import numpy as np
import pytest
from support import manifest, result_rows, stored_rows
from treebanks import simple_clauses, write_treebank

import syntactic_anomalies as sa
from syntactic_anomalies.core.options import ReadOptions
from syntactic_anomalies.runs.applying.user_text import stream_sentences

FRENCH = "fr_core_news_md"
QUICK = {"probe": "logreg", "config": "verb_ob"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("languages")
    return {
        code: sa.build(
            write_treebank(root / f"{code}.conllu", simple_clauses(code, 130)),
            language=code,
            split_sizes="55,15,30",
            out=root / code,
        )
        for code in ("de", "nl", "fr")
    }


@pytest.fixture(autouse=True)
def only_french_is_installed(own_caches, tmp_path, monkeypatch):
    (tmp_path / "cache/parsers").mkdir(parents=True)
    for parser in (own_caches / "parsers").glob("[ef][nr]_*"):
        (tmp_path / "cache/parsers" / parser.name).symlink_to(parser)
    monkeypatch.setenv("SYNTACTIC_ANOMALIES_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(
        "syntactic_anomalies.anomalies.parser.metadata.distributions", lambda **_: []
    )


def planted(data):
    """An encoder that shows the label on one axis in German and Dutch, and on another in French."""
    signal = {
        row["sentence"]: (code == "fr", 2 * row["label"] - 1)
        for code, folder in data.items()
        for (config, _), rows in stored_rows(folder).items()
        for row in rows
        if config == "verb_ob"
    }

    def encode(batch):
        vectors = np.zeros((len(batch), 2))
        for row, (axis, value) in enumerate(signal.get(text, (0, 0)) for text in batch):
            vectors[row, int(axis)] = value
        return vectors

    return encode


def test_several_test_datasets_give_a_map_of_every_language_on_every_other(data, tmp_path):
    tests = [data["nl"], data["fr"]]
    out = sa.probe(planted(data), data=data["de"], test=tests, out=tmp_path / "out", **QUICK)
    rows = result_rows(out, analysis="language_transfer", metric="accuracy")
    assert {(row["train"], row["test"]): row["value"] for row in rows} == {
        (f"{one}/verb_ob", f"{other}/verb_ob"): 1 if (one == "fr") == (other == "fr") else 0.5
        for one in data
        for other in data
    }
    sizes = {
        split: len(found) for (c, split), found in stored_rows(data["fr"]).items() if c == "verb_ob"
    }
    own = next(row for row in rows if row["train"] == row["test"] == "fr/verb_ob")
    assert (own["train_size"], own["n"]) == (sizes["train"], sizes["test"])
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "2 of 6 transfers of verb_ob between languages are clearly above chance" in page
    assert "Beside the published figures" not in page


def test_datasets_in_memory_are_mapped_by_the_language_of_their_text(data, no_report, tmp_path):
    de, fr = ({"verb_ob": datasets.load_dataset(str(data[c]), "verb_ob")} for c in ("de", "fr"))
    out = sa.probe(planted(data), data=de, test=[fr], probe="logreg", out=tmp_path / "out")
    assert {row["train"] for row in result_rows(out, analysis="language_transfer")} == {
        "de/verb_ob",
        "fr/verb_ob",
    }


def test_a_language_with_few_pairs_is_only_tested_on(data, no_report, tmp_path):
    few = sa.build(
        data["fr"].with_suffix(".conllu"), language="fr", split_sizes="5,5,90", out=tmp_path / "fr"
    )
    out = sa.probe(planted(data), data=data["de"], test=few, out=tmp_path / "out", **QUICK)
    rows = result_rows(out, analysis="language_transfer", metric="accuracy")
    assert [(row["train"][:2], row["test"][:2]) for row in rows] == [("de", "de"), ("de", "fr")]
    assert any("only tested on" in note for note in manifest(out)["notes"])


def test_one_language_gives_no_map(data, no_report, tmp_path):
    with pytest.raises(sa.InputError, match="one anomaly in several languages"):
        sa.probe(planted(data), data=data["de"], analysis="language_transfer", out=tmp_path / "a")


def test_bow_and_the_surface_baseline_use_the_languages_pipeline(data, no_report, tmp_path):
    options = {
        "probe": "logreg",
        "analysis": ["surface_baseline", "language_transfer"],
        "test": data["de"],
    }
    out = sa.probe("bow", data=data["fr"], out=tmp_path / "out", **options)
    run = manifest(out)
    assert run["encoders"]["bow"]["vectors"].startswith(FRENCH)
    assert any("says little about German" in note for note in run["notes"])
    assert not result_rows(out, analysis="language_transfer")
    (surface,) = result_rows(out, analysis="surface_baseline", test="verb_ob", metric="accuracy")
    assert surface["value"] > 0.9
    # French spaces its question marks, which in English would mark tokenised text.
    (tmp_path / "a.txt").write_text("Où est le chat ? « Il dort ! »", encoding="utf-8")
    scored = sa.score(out, tmp_path / "a.txt")
    assert [row["sentence"] for row in scored] == ["Où est le chat ?", "« Il dort ! »"]


def test_without_the_pipeline_they_say_why_not(data, no_report, tmp_path):
    remedy = "setup --parser de_core_news_md"
    with pytest.raises(sa.InputError, match=f"bow needs.*German.*{remedy}"):
        sa.probe("bow", data=data["de"], out=tmp_path / "out")
    out = sa.probe(planted(data), data=data["de"], controls=True, out=tmp_path / "out", **QUICK)
    assert not result_rows(out, analysis="surface_baseline")
    assert any("surface_baseline" in note and remedy in note for note in manifest(out)["notes"])


def test_clean_text_is_filtered_in_the_datasets_language(data, no_report, tmp_path):
    def run(code, clean):
        out = sa.probe(planted(data), data=data[code], clean=clean, out=tmp_path / "out", **QUICK)
        return result_rows(out, analysis="false_positives", train="verb_ob", subset="all")[0]["n"]

    names = "Anna Berta Clara Doris Emma Frieda Gerda Hanna Ida Jana Karla Lena".split()  # noqa: SIM905
    trees = [f"{name}/PROPN/nsubj/2 schläft/VERB/root/0/Pres" for name in names]
    assert run("de", write_treebank(tmp_path / "clean.conllu", trees)) == len(names)
    (raw := tmp_path / "clean.txt").write_text("\n".join(f"Nous aimons {n}." for n in names))
    assert 10 <= run("fr", raw) <= len(names)  # The parser trips over a few names.
    with pytest.raises(sa.InputError, match="mostly in French, and the rules are for German"):
        run("de", raw)
    raw.write_text("Die Kinder schlafen schon lange.")
    with pytest.raises(sa.InputError, match="Give it a CoNLL-U file"):
        run("de", raw)


def test_the_other_commands_take_such_a_dataset(data, tiny_model, no_report, tmp_path):
    out = sa.prefer(tiny_model("gpt2"), data=data["nl"], split="test", out=tmp_path / "a")
    tested = {row["test"] for row in result_rows(out, metric="pair_accuracy")}
    assert tested == {"mod_noun", "verb_ob", "agree_shift"}
    options = {"analysis": "localization", "out": tmp_path / "b", **QUICK}
    out = sa.probe(tiny_model(), data=data["fr"], **options)
    assert [row["word"] for row in sa.locate(out, ["L'homme dort."])] == ["L'homme", "dort"]
    assert "README.md" in sa.publish(data["fr"], "someone/french", dry_run=True)["files"]


def test_a_heading_in_a_cell_is_scored_apart_from_the_next_sentence(tmp_path):
    (tmp_path / "a.csv").write_text('text,id\n"Météo\n\nOù est le chat ?",1\n', encoding="utf-8")
    (batch,) = stream_sentences(tmp_path / "a.csv", "text", ReadOptions(), "fr")
    assert batch.sentences == ["Météo", "Où est le chat ?"] and batch.places == [{"record": 1}] * 2


def test_no_word_vectors_enter_the_map_of_languages(data, no_report, tmp_path):
    (tmp_path / "v.txt").write_text("le 1 0\nla 0 1\n")
    encoder = f"glove:{tmp_path}/v.txt"
    out = sa.probe(encoder, data=data["fr"], test=data["de"], out=tmp_path / "out", **QUICK)
    assert any("says little about German" in note for note in manifest(out)["notes"])
    assert not result_rows(out, analysis="language_transfer")
