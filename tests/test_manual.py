"""The README's examples, run in order as written, on a small corpus and tiny models."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from stress_support import save_classifier, write_jsonl
from support import ROOT, SENTENCES, result_rows
from treebanks import simple_clauses, write_treebank

README = (ROOT / "README.md").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_examples_run(tiny_model, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "trainer").symlink_to(ROOT / "trainer")
    records = [json.dumps({"premise": text, "hypothesis": "No."}) for text in SENTENCES[:260]]
    (tmp_path / "mnli.jsonl").write_text("\n".join(records))
    assert cli("build", "--max-pairs", 150)[0] == 0  # What `make demo` leaves.
    write_jsonl(tmp_path / "articles.jsonl", [{"text": text} for text in SENTENCES[:5]])
    (tmp_path / "sentences.txt").write_text(SENTENCES[0])
    pairs = [{"sentence_good": text, "sentence_bad": text[::-1]} for text in SENTENCES[-20:]]
    write_jsonl(tmp_path / "passive.jsonl", pairs)
    for step in (1, 2):
        shutil.copytree(tiny_model("gpt2"), tmp_path / f"my_run/checkpoint-{step}")
    for code, name in (("de", "German"), ("fr", "French")):
        (tmp_path / f"UD_{name}-GSD").mkdir()
        write_treebank(tmp_path / f"UD_{name}-GSD/a.conllu", simple_clauses(code, 200))
    stand_ins = {
        "FacebookAI/xlm-roberta-base": tiny_model(),
        "nyu-mll/blimp:passive_1": "passive.jsonl",
        "openai-community/gpt2": tiny_model("gpt2"),
        "nyu-mll/multi_nli": "mnli.jsonl",
        "wikimedia/wikipedia:20231101.en": "articles.jsonl",
        "\\\n": "",
        "FacebookAI/roberta-base": tiny_model(),
        "cross-encoder/nli-MiniLM2-L6-H768": save_classifier(tmp_path / "nli"),
    }
    text = re.sub("|".join(map(re.escape, stand_ins)), lambda found: stand_ins[found[0]], README)
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", text, re.S):
        if language == "python":
            exec(block, {})
            continue
        for program, *words in (shlex.split(line, comments=True) for line in block.splitlines()):
            if program == "syntactic-anomalies":
                code, _, error = cli(*words)
                assert code == 0, error
            elif program == "accelerate":
                launch = [sys.executable, "-m", "accelerate.commands.launch", *words[1:]]
                subprocess.run(launch, check=True)
            elif program == "make":
                subprocess.run(["make", "--dry-run", "-C", ROOT, *words], check=True)
            else:
                assert program in ("source", "pip"), f"this test does not know {program}"
    assert result_rows("results", analysis="test_set")
    assert result_rows("preference_results", metric="pair_accuracy")
    assert result_rows("across", analysis="language_transfer")
    assert result_rows("words", analysis="localization")
    assert result_rows("by_step", analysis="preference", step=2)
    assert result_rows("stress_results", test="negation")


@pytest.mark.parametrize("page", ["README.md", *(f"docs/{p.name}" for p in ROOT.glob("docs/*.md"))])
def test_links_lead_somewhere(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
