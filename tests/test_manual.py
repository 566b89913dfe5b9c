"""The manual's examples, run in order as written, on a small corpus and tiny models."""

import re
import shlex
import shutil
import subprocess
import sys
from itertools import takewhile
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
import transformers
import typer
from stress_support import GOLD, save_classifier, write_jsonl
from support import ROOT, SENTENCES, manifest, result_rows, stored_rows
from treebanks import simple_clauses, write_treebank

import syntactic_anomalies as sa
from syntactic_anomalies.analyses.catalogue import ANALYSES
from syntactic_anomalies.anomalies import ANOMALIES
from syntactic_anomalies.anomalies.ud import languages
from syntactic_anomalies.cli.runs import run_command
from syntactic_anomalies.models.encoders.families import FAMILIES
from syntactic_anomalies.reporting.probes import SECTIONS
from syntactic_anomalies.stress.generate import catalogue

PAGES = [
    "README.md",
    "CHANGELOG.md",
    *(str(page.relative_to(ROOT)) for page in ROOT.glob("docs/**/*.md")),
]


def blocks(page, stand_ins=()):
    text = (ROOT / page).read_text(encoding="utf-8").replace("\\\n", "")
    for name in stand_ins:
        text = text.replace(name, stand_ins[name])
    return re.findall(r"```(sh|python|latex)\n(.*?)```", text, re.S)


def follow(page, stand_ins, cli, but=()):
    """Do what a page says, from its top to its end, but for the blocks with one of these marks."""
    for language, block in blocks(page, stand_ins):
        if any(mark in block for mark in but):
            continue
        if language == "python":
            exec(block, {})
        elif language == "latex":
            Path("paper.tex").write_text(block)
        else:
            for line in block.splitlines():
                run_line(line, cli)


def run_line(line, cli):
    program, *words = takewhile(">".__ne__, shlex.split(line, comments=True))
    if program == "syntactic-anomalies":
        code, _, error = cli(*words)
        assert code == 0, error
    elif program == "accelerate":
        subprocess.run([sys.executable, "-m", "accelerate.commands.launch", *words[1:]], check=True)
    elif program in ("cp", "echo", "pdflatex"):
        subprocess.run(line, shell=True, check=True, stdin=subprocess.DEVNULL)
    else:
        assert program == "pip", f"this test does not know {program}"


def example(mark):
    (code,) = (block for _, block in blocks("docs/extending.md") if mark in block)
    return code


def shown(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)[1]


@pytest.fixture
def reader(tiny_model, tmp_path, monkeypatch, cli):
    """Follows a page in a folder with a corpus, and with stand-ins for what is on the Hub."""
    monkeypatch.chdir(tmp_path)
    for name in ("trainer", "dataset_scripts"):
        Path(name).symlink_to(ROOT / name)
    Path("corpus.txt").write_text("\n".join(SENTENCES[:400]), encoding="utf-8")
    pairs = [{"sentence_good": text, "sentence_bad": text[::-1]} for text in SENTENCES[-20:]]
    write_jsonl(tmp_path / "passive.jsonl", pairs)
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_model(), mask_token="<s>")
    tokenizer.save_pretrained("masked")
    transformers.set_seed(0)  # The stand-in for RoBERTa gets a random head.
    transformers.AutoModelForMaskedLM.from_pretrained(tiny_model()).save_pretrained("masked")
    stand_ins = {
        "FacebookAI/xlm-roberta-base": tiny_model(),
        "FacebookAI/roberta-base": str(tmp_path / "masked"),
        "distilbert/distilbert-base-uncased": tiny_model(),
        "google-bert/bert-base-cased": tiny_model(),
        "openai-community/gpt2": tiny_model("gpt2"),
        "cross-encoder/nli-MiniLM2-L6-H768": save_classifier(tmp_path / "nli"),
        "nyu-mll/blimp": "passive.jsonl",
        "--max-pairs 800": "--max-pairs 150",
    }
    return lambda page, but=(): follow(page, stand_ins, cli, but)


@pytest.fixture
def built(reader, dataset):
    """The pairs that the README has built, where the commands look for them."""
    shutil.copytree(dataset, "syntactic_anomalies")


@pytest.mark.slow
def test_the_readme(reader):
    reader("README.md")
    assert result_rows("results", analysis="detection")
    assert result_rows("preference_results", metric="pair_accuracy")
    assert result_rows("words", analysis="localization")
    assert result_rows("intervention_results", metric="margin_change")
    targets = re.findall(r"`make (\w+)`", (ROOT / "README.md").read_text(encoding="utf-8"))
    assert targets
    subprocess.run(["make", "--dry-run", "-C", ROOT, *targets], check=True)


@pytest.mark.slow
def test_the_readme_shows_what_the_real_models_give():
    compared, located = shown("README.md", "text").split("\n\n")
    assert compared in str(sa.compare("The dogs bark.", "The dogs barks."))
    sentence = located.splitlines()[0].removeprefix("1  ")
    found = {row["word"]: row["any"] for row in sa.locate("english", [sentence]) if row["flagged"]}
    flags = {word: float(value) for word, value in re.findall(r"(\w+) \(([\d.]+)\)", located)}
    assert flags and found == pytest.approx(flags, abs=0.02)


@pytest.mark.slow
def test_preference(reader):
    Path("others.csv").write_text(shown("docs/preference.md", "csv"))
    reader("docs/preference.md")
    assert len(result_rows("preference_results", metric="pair_accuracy")) == 2
    assert result_rows("mine", encoder="length", metric="pair_accuracy")
    assert "69.8" in next(Path("paper").rglob("*-models-by-phenomenon.tex")).read_text()


@pytest.mark.slow
def test_probing(reader, built):
    sa.import_pairs("passive.jsonl", out="blimp")
    Path("cola_public").mkdir()
    words = (text.rstrip(".").split() for text in SENTENCES[-300:-20])
    rows = (f"a\t1\t\t{' '.join(w)}.\na\t0\t*\t{' '.join([w[0], *w[:0:-1]])}.\n" for w in words)
    Path("cola_public/in_domain_train.tsv").write_text("".join(rows), encoding="utf-8")
    reader("docs/probing.md")
    assert result_rows("results", analysis="control_comparison")
    assert result_rows("more", analysis="test_set") and result_rows("more", train="cola")
    assert result_rows("transfer", analysis="transfer", train="mod_noun", test="verb_ob")


@pytest.mark.slow
def test_locating(reader):
    Path("essay.txt").write_text(SENTENCES[0], encoding="utf-8")
    Path("edited.txt").write_text("\n".join(SENTENCES[:40]), encoding="utf-8")
    reader("docs/locating.md", but=["english"])
    assert result_rows("results", analysis="localization")
    Path("corpus.txt").write_text("A man rides a bike.\nA man a bike ride the.\n", encoding="utf-8")
    reader("docs/locating.md", but=["--locate"])
    assert Path("kept.txt").read_text(encoding="utf-8") == "A man rides a bike.\n"


@pytest.mark.slow
def test_interventions(reader):
    Path("corpus.txt").write_text("\n".join(SENTENCES), encoding="utf-8")
    reader("docs/interventions.md")
    assert result_rows("intervention_results", analysis="erasure", train="mod_noun")
    assert result_rows("swapped", test="agree_subject", probe="probe", subset="cue")


@pytest.mark.slow
def test_word_surprisal(reader):
    Path("agreement.csv").write_text(shown("docs/surprisal.md", "csv"))
    Path("suites").mkdir()
    Path("suites/one.csv").write_text("item,condition,sentence\n1,a,A dog.\n1,b,A cat.\n")
    Path("story.txt").write_text("\n".join(SENTENCES[:20]), encoding="utf-8")
    rated = (f'"{text}",{len(text) % 7}' for text in SENTENCES[:12])
    Path("rated.csv").write_text("\n".join(["sentence,mean_rating", *rated]), encoding="utf-8")
    reader("docs/surprisal.md")
    assert result_rows("agreement", metric="effect", subset="attraction")
    assert result_rows("rated", metric="spearman", subset="slor")
    assert result_rows("surprisal_results", metric="effect", subset="cost")


@pytest.mark.slow
def test_building(reader):
    reader("docs/datasets.md", but=["wikipedia"])  # pairs/test_hub_corpora.py runs that command.
    assert stored_rows(Path("syntactic_anomalies"))["mod_noun", "train"]


@pytest.mark.slow
def test_importing(reader):
    rows = (f'"{text}","{text[::-1]}",reversed' for text in SENTENCES[-20:] if '"' not in text)
    Path("mine.csv").write_text("\n".join(["correct,wrong,construction", *rows]), encoding="utf-8")
    reader("docs/minimal-pairs.md")
    assert result_rows("preference_results", test="reversed", metric="pair_accuracy")


@pytest.mark.slow
def test_other_languages(reader):
    for code, name in (("de", "German"), ("fr", "French")):
        Path(f"UD_{name}-GSD").mkdir()
        write_treebank(Path(f"UD_{name}-GSD/a.conllu"), simple_clauses(code, 200))
    reader("docs/languages.md")
    assert result_rows("across", analysis="language_transfer")


@pytest.mark.slow
def test_models_checkpoints_stress_tests_and_appending(reader, built, tiny_model):
    reader("docs/models.md")
    for step in (1, 2):
        shutil.copytree(tiny_model("gpt2"), f"my_run/checkpoint-{step}")
    reader("docs/training.md", but=["ProbeCallback"])
    assert result_rows("by_step", analysis="preference", step=2)
    reader("docs/stress-tests.md")
    assert result_rows("stress_results", test="negation")
    reader("docs/runs.md")
    assert len(manifest(Path("preference_results"))["encoders"]) == 2


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex and pdftotext")
def test_reporting_ends_in_a_paper_with_the_runs_figures(reader):
    reader("docs/report.md")
    paper = subprocess.check_output(["pdftotext", "paper.pdf", "-"], text=True)
    figures = result_rows("study", analysis="detection", metric="accuracy")
    assert len(figures) == 4 and all(f"{100 * row['value']:.1f}" in paper for row in figures)
    assert "accuracy (%)" in paper  # The plot's axis.


def test_the_new_anomaly(monkeypatch):
    exec(example("ANOMALY ="), file := {})
    monkeypatch.setitem(ANOMALIES, "double_det", file["ANOMALY"])
    found = sa.perturb(["The man rides the bike."], "double_det")
    assert found == ["The the man rides the the bike."]


def test_the_new_language(tmp_path, monkeypatch):
    catalan = eval(example("LanguageSpec("), vars(languages))
    monkeypatch.setattr(languages, "_DECLARED", (*languages._DECLARED, catalan))
    tree = "Ella/PRON/nsubj/2/Sing,3 compra/VERB/root/0/Sing,3,Pres el/DET/det/4 pa/NOUN/obj/2"
    corpus = write_treebank(tmp_path / "ca.conllu", [tree])
    out = sa.build(corpus, language="ca", anomaly="verb_ob", out=tmp_path / "out")
    sentences = {row["sentence"] for rows in stored_rows(out).values() for row in rows}
    assert "Ella el pa compra." in sentences


def test_the_new_model_family(dataset, tmp_path, monkeypatch, no_report):
    exec(example("class LetterCounts"), file := {})
    monkeypatch.setitem(FAMILIES, "letters", file["LetterCounts"])
    (tmp_path / "alphabet.txt").write_text("es\n")
    encoder = f"letters:{tmp_path / 'alphabet.txt'}"
    assert sa.encode(["She sees."], encoder).tolist() == [[3, 2]]
    options = {"probe": "logreg", "analysis": "detection", "config": "agree_shift"}
    out = sa.probe(encoder, data=dataset, out=tmp_path / "out", **options)
    assert manifest(out)["encoders"][encoder]["letters"] == 2


def test_the_new_analysis(dataset, tmp_path, monkeypatch, cli):
    exec(example("ANALYSIS ="), file := {})
    monkeypatch.setitem(ANALYSES, "by_length", file["ANALYSIS"])
    options = ["--probe", "logreg", "--config", "agree_shift", "--out", tmp_path / "out"]
    code, _, _ = cli(
        "probe", "--encoder", "bow", "--data", dataset, "--analysis", "by_length", *options
    )
    short, long = result_rows(tmp_path / "out", analysis="by_length")
    (whole,) = result_rows(tmp_path / "out", analysis="detection", metric="accuracy")
    assert code == 0 and short["n"] + long["n"] == whole["n"]
    assert "<h2>by_length</h2>" in (tmp_path / "out/report.html").read_text(encoding="utf-8")

    exec(example("def section("), file)
    monkeypatch.setitem(SECTIONS, "by_length", file["section"])
    page = sa.report(tmp_path / "out", out=tmp_path).read_text(encoding="utf-8")
    assert re.search(
        rf'detected too\?</p>\s*<p class="answer">.*bow gets {long["value"]:.1%}', page
    )
    assert "<h2>by_length</h2>" not in page


def test_the_new_kind_of_run(dataset, tiny_model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    file = ModuleType("syntactic_anomalies.runs.perplexity")
    monkeypatch.setitem(sys.modules, file.__name__, file)
    exec(example("class PerplexityTask"), vars(file))
    model = tiny_model("gpt2")
    (row,) = result_rows(out := file.perplexity(model, data=dataset), test="verb_ob")
    normal = [r["sentence"] for r in stored_rows(dataset)["verb_ob", "test"] if not r["label"]]
    tokens = [len(re.findall(r"\w+|[^\w\s]+", text)) for text in normal]
    assert row["value"] == pytest.approx(np.mean(-sa.log_probs(normal, model) / tokens) / np.log(2))

    shutil.copytree(model, "run/checkpoint-3")
    app = typer.Typer()
    app.command()(run_command(file.PerplexityOptions, "perplexity:PerplexityTask", "Its help."))
    app(["--checkpoints", "run", "--data", str(dataset), "--append"], standalone_mode=False)
    assert "bits" in capsys.readouterr().out
    table = sa.load_results(out).query("test == 'verb_ob'")
    assert list(table.value) == [row["value"]] * 2 and list(table.step.dropna()) == [3]
    assert "<h2>perplexity</h2>" in (out / "report.html").read_text(encoding="utf-8")
    file.perplexity(model, checkpoints="run", data=dataset)
    assert capsys.readouterr().err.count("already finished") == 2


def test_the_new_stress_test(tmp_path, monkeypatch, no_report):
    exec(example("def _shout"), file := dict(vars(catalogue)))
    monkeypatch.setitem(catalogue.TESTS, "shouting", catalogue.StressTest("Loud.", file["_shout"]))
    data = sa.stress.build(config="shouting", out=tmp_path / "data")

    def model(pairs):
        return [GOLD.get(pair, "neutral") for pair in pairs]

    out = sa.stress.run(model, data=data, out=tmp_path / "out")
    (drop,) = result_rows(out, test="shouting", metric="accuracy_drop")
    assert drop["value"] == pytest.approx(2 / 3, abs=0.05)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_links_lead_somewhere(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = (ROOT / page).parent / path if path else ROOT / page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
