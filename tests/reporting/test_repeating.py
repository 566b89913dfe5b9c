"""The commands that a page prints give its results again."""

import html
import re
import shlex
import shutil
from pathlib import Path

import pytest
from reference_runs import RECORDED, STRESS_DATA, save_models
from stress_support import write_jsonl
from support import SENTENCES, result_rows

import syntactic_anomalies as sa

ONE_TASK = {"data": "my data", "config": "verb_ob", "probe": "logreg"}


def scored():
    rows = [
        {
            "p": text,
            "hypothesis": "So.",
            "source": "original",
            "gold": n % 3,
            "said": n % 3 * (n > 9),
        }
        for n, text in enumerate(SENTENCES[:60])
    ]
    file = write_jsonl(Path.cwd() / "-mine.jsonl", rows).name
    names = "entailment,neutral,contradiction"
    options = {"labels": names, "gold_labels": names, "name": "it's mine"}
    return sa.stress.score(file, column=["premise=p", "label=gold", "prediction=said"], **options)


def appended():
    sa.prefer("masked", data="my data", config="verb_ob", split="test")
    return sa.prefer(
        "it=run/checkpoint-1", data="my data", config="verb_ob", split="test", append=True
    )


RUNS = {
    "probe": lambda: sa.probe(
        ["masked", "bow"],
        layers=[0, 2],
        pooling=["first", "mean"],
        controls=True,
        seeds=2,
        **ONE_TASK,
    ),
    "sweep": lambda: sa.probe(checkpoints="run", preference=True, **ONE_TASK),
    "prefer": lambda: sa.prefer(
        {"my model": "masked"}, checkpoints="run", data="my data", split="test", method="pll"
    ),
    "append": appended,
    "stress run": lambda: sa.stress.run("nli", data=STRESS_DATA),
    "stress score": scored,
}


@pytest.mark.slow
@pytest.mark.parametrize("kind", RUNS)
def test_the_printed_command_repeats_the_run(kind, tmp_path, monkeypatch, cli):
    monkeypatch.setattr("syntactic_anomalies.reporting.exports.drawn", lambda *_: b"<svg/>")
    monkeypatch.chdir(tmp_path)
    save_models()
    shutil.copytree(RECORDED / "data", "my data")
    folder = RUNS[kind]()
    first = folder.rename("first")
    page = (first / "report.html").read_text(encoding="utf-8")
    (command,) = re.findall(r'<pre class="run">(.*?)</pre>', page)
    program, *arguments = shlex.split(html.unescape(command))
    code, _, log = cli(*arguments)
    assert (program, code) == ("syntactic-anomalies", 0), log
    assert result_rows(folder) == result_rows(first)
