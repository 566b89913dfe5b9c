"""Options that do not apply get a note, and the report's command repeats the run."""

import html
import re
import shlex
import shutil
from functools import partial
from pathlib import Path

import pytest
import transformers
from support import SENTENCES, by_heart, manifest, result_rows

import syntactic_anomalies as sa

QUICK = {"config": "verb_ob", "probe": "logreg", "analysis": "detection"}


def unused(folder):
    notes = manifest(folder)["notes"]
    return {note.partition(" does not apply")[0] for note in notes if "does not apply" in note}


def neutral(pairs):
    return ["neutral"] * len(pairs)


@pytest.fixture(scope="module")
def stress_data(tmp_path_factory):
    return sa.stress.build(config="negation", out=tmp_path_factory.mktemp("stress") / "data")


def test_a_run_notes_the_options_that_do_not_apply(dataset, tiny_model, tmp_path):
    options = QUICK | {"data": dataset, "layers": "all", "pooling": "first", "dtype": "float32"}
    assert not unused(sa.probe(tiny_model(), out=tmp_path / "model", **options))
    options |= {"analysis": "random_weights", "column": "text", "header_rows": 0}
    assert unused(sa.probe(by_heart, out=tmp_path / "function", **options)) == {
        *("--layers", "--pooling", "--dtype", "--column", "--header-rows"),
        "The random-weights control",
    }


def test_a_stress_run_notes_them_too(stress_data, tmp_path):
    options = {"dtype": "float16", "start_token": "none", "chat_template": False, "skip_lines": 1}
    out = sa.stress.run(neutral, data=stress_data, out=tmp_path / "a", **options)
    assert unused(out) == {"--dtype", "--start-token", "--no-chat-template", "--skip-lines"}


@pytest.mark.filterwarnings("error:--.* does not apply")
def test_a_function_as_a_language_model_is_told_what_cannot_reach_it(dataset, tmp_path, no_report):
    def shortest(sentences):
        return [-len(text) for text in sentences]

    texts, options = SENTENCES[:2], {"dtype": "float16", "start_token": "none"}
    for score in (
        partial(sa.log_probs, texts, shortest),
        partial(sa.compare, texts, model=shortest),
    ):
        score()
        for name, value in options.items():
            with pytest.warns(UserWarning, match=f"--{name.replace('_', '-')} does not apply"):
                score(**{name: value})
    with pytest.warns(UserWarning, match="does not apply"):
        out = sa.prefer(shortest, data=dataset, out=tmp_path / "a", **options)
    assert unused(out) == {"--dtype", "--start-token"}


@pytest.mark.filterwarnings("error::syntactic_anomalies.core.errors.InputWarning")
def test_encode_warns_of_them():
    sa.encode(SENTENCES[:1], "bow", pooling="mean", dtype="float32")
    for option in ({"layer": 1}, {"pooling": "last"}, {"dtype": "float16"}):
        with pytest.warns(UserWarning, match=f"--{next(iter(option))}s? does not apply"):
            sa.encode(SENTENCES[:1], "bow", **option)


def reported_command(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    found = re.search(r'<pre class="run">(.*?)</pre>', page, re.S)
    return found and shlex.split(html.unescape(found[1]))


def check_repeats(folder, cli):
    (program, *arguments), rows = reported_command(folder), result_rows(folder)
    shutil.rmtree(folder)
    code, _, error = cli(*arguments)
    assert program == "syntactic-anomalies" and code == 0, error
    assert rows and result_rows(folder) == rows


def test_the_reports_command_repeats_a_probe_run(dataset, tiny_model, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    Path("Jo's encoder.py").write_text("def f(texts): return [[len(t), ord(t[-2])] for t in texts]")
    Path("-clean.txt").write_text("\n".join(["Title", *SENTENCES[-60:]]), encoding="utf-16")
    reading = {"clean": "-clean.txt", "encoding": "utf-16", "skip_lines": 1, "paragraphs": False}
    encoders = [Path(tiny_model()), "python:Jo's encoder.py:f"]
    options = QUICK | {"analysis": "false_positives", "layers": [-2, 0], "pooling": ["last"]}
    check_repeats(sa.probe(encoders, data=dataset, **options, **reading), cli)


def test_the_reports_command_repeats_a_stress_run(stress_data, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    Path("nli.py").write_text("def f(pairs): return [len(p) % 3 for p, _ in pairs]")
    labels = ["neutral", "entailment", "contradiction"]
    out = sa.stress.run("python:nli.py:f", data=stress_data, labels=labels, max_rows=40)
    check_repeats(out, cli)
    Path("-negation.csv").write_text("gold_label,prediction\n" + "neutral,0\nentailment,2\n" * 30)
    out = sa.stress.score("-negation.csv", labels=labels, name="my model", check_labels=False)
    check_repeats(out, cli)


def test_a_name_given_in_python_is_repeated_as_a_label(dataset, tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_repeats(sa.probe({"mine": "bow"}, data=dataset, **QUICK), cli)


def test_no_command_is_offered_for_what_only_python_can_name(
    dataset, stress_data, tiny_model, tmp_path
):
    loaded = transformers.AutoModel.from_pretrained(tiny_model())
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model())
    options = QUICK | {"data": dataset}
    for folder in (
        sa.probe(by_heart, out=tmp_path / "function", **options),
        sa.probe({"glove:mine": "bow"}, out=tmp_path / "renamed", **options),
        sa.probe(loaded, tokenizer=tokenizer, out=tmp_path / "loaded", **options),
        sa.stress.run(neutral, data=stress_data, out=tmp_path / "stress"),
    ):
        assert reported_command(folder) is None
        assert "no command repeats it" in (folder / "report.html").read_text(encoding="utf-8")
