"""The figures in the docs are those of the committed runs."""

import importlib
import re
import shutil
import subprocess

import numpy as np
import pytest
from support import ROOT

from syntactic_anomalies import InputError
from syntactic_anomalies.pairs.layout import ANOMALY_DATASET


@pytest.fixture
def results_page(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "studies")
    return importlib.import_module("results_page")


def test_every_table_is_shown_once_and_matches_its_runs(results_page):
    pages = [page.read_text(encoding="utf-8") for page in results_page.PAGES]
    assert [results_page.filled(page) for page in pages] == pages
    shown = re.findall(r"<!-- table: (\w+) -->", "".join(pages))
    assert sorted(shown) == sorted(results_page.TABLES)


def test_no_table_mixes_other_metrics_into_accuracy(results_page):
    figures = results_page.figures
    pages = [page.read_text(encoding="utf-8") for page in results_page.PAGES]
    try:
        for path in figures.FIGURES.glob("*.csv"):
            rows = figures.run(path.stem)
            accuracies = [
                r for r in rows if r["metric"] == "accuracy" and r["analysis"] != "stress"
            ]
            rows += [row | {"metric": "auc", "value": 0.0} for row in accuracies]
        assert [results_page.filled(page) for page in pages] == pages
    finally:
        figures.run.cache_clear()


def test_the_readme_quotes_the_runs(results_page):
    figures = results_page.figures
    readme = " ".join((ROOT / "README.md").read_text(encoding="utf-8").split())
    matched = figures.select(figures.run("stress-minilm"), split="validation_matched")
    before, after = (
        figures.pick(matched, test=test, metric="accuracy")["value"]
        for test in ("original", "negation")
    )
    assert f"from {before:.0%} to {after:.0%}" in readme

    errors = figures.select(
        figures.run("words-errors"), train="agree_shift+agree_past", metric="f1"
    )
    templates, real = (figure["value"] for figure in errors)
    assert f"F1 of {templates:.2f} on Marvin" in readme and f"{real:.2f} on real errors" in readme

    shipped = figures.pick(figures.run("detector"), test="cola", metric="auc")["value"]
    masked = {"encoder": "FacebookAI/roberta-base", "train": "sum", "test": "cola", "metric": "auc"}
    own = figures.pick(figures.run("general"), **masked)["value"]
    assert f"AUC of {shipped:.2f}]" in readme and f"own probability has {own:.2f}" in readme

    suites = figures.select(figures.run("syntaxgym"), convention="published", subset="prediction_1")
    assert f"gpt2 {figures.pick(suites, metric='mean_accuracy')['value']:.1%} on Syntax" in readme

    roberta = figures.last_layers("roberta-base")["roberta-base"]
    sides = [figures.by_task(roberta, "surprisal", subset=name) for name in ("all", "matched")]
    losses = [100 * (a["value"] - b["value"]) for a, b in zip(*sides, strict=True)]
    assert f"{min(losses):.0f} to {max(losses):.0f} points" in readme


def test_the_overlap_of_independent_probes_agrees_with_a_simulation(results_page):
    rates = (0.1, 0.3, 0.5)
    votes = (np.random.default_rng(0).random((200_000, 3)) < rates).sum(axis=1)
    flagged = votes[votes > 0]
    assert results_page.anomaly_tables.overlap_by_chance(*rates) == pytest.approx(
        [(flagged >= 2).mean(), (flagged == 3).mean()], abs=0.003
    )


def test_every_csv_names_the_commit_that_gave_it(results_page):
    record = results_page.provenance.read()
    assert record.keys() == {path.stem for path in results_page.FIGURES.glob("*.csv")}
    for run, origin in record.items():
        assert re.fullmatch("[0-9a-f]{7,40}", origin["commit"]), run
        assert not origin["dirty"], f"Commit the code, and repeat {run}."


@pytest.fixture
def provenance(results_page, tmp_path, monkeypatch):
    """It keeps figures in a temporary folder, beside a copy of the record."""
    module = results_page.provenance
    monkeypatch.setattr(module, "RECORD", shutil.copy(module.RECORD, tmp_path / "runs.json"))
    return module


def test_a_repeated_run_replaces_its_commit_and_its_note(provenance, tmp_path):
    provenance.keep("bert", [{"value": 0.25}], {"commit": "aaaaaaa", "dirty": None, "note": "Old"})
    provenance.keep("bert", [{"value": 0.5}], {"commit": "bbbbbbb", "dirty": True})
    assert (tmp_path / "bert.csv").read_text().split() == ["value", "0.5"]
    rows = [row for row in provenance.commits() if "`bert`" in row[0]]
    assert rows == [["`bert`", "`bbbbbbb` with uncommitted changes", ""]]


def test_runs_on_different_data_leave_the_page_alone(results_page, provenance):
    provenance.check()
    other = provenance.dataset_of(ROOT / "tests/formats/anomaly-dataset-1", ANOMALY_DATASET)
    provenance.keep("bert", [{"value": 0.5}], {"commit": "aaaaaaa", "dirty": False} | other)
    with pytest.raises(InputError, match="different data: bert; comparisons"):
        results_page.rewrite()


def test_changed_code_makes_a_checkout_dirty_and_changed_docs_do_not(provenance, tmp_path):
    def git(*arguments):
        options = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", "-C", tmp_path, *options, "-c", "commit.gpgsign=false", *arguments]
        return subprocess.check_output(command, text=True).strip()

    with pytest.raises(InputError, match="no git checkout"):
        provenance.code_state(tmp_path)
    git("init", "--quiet")
    git("add", "runs.json")
    git("commit", "--quiet", "--message", "Start")
    (tmp_path / "docs").mkdir()
    (tmp_path / "docs/bert.csv").touch()
    (tmp_path / "README.md").touch()
    commit = git("rev-parse", "--short", "HEAD")
    assert provenance.code_state(tmp_path) == {"commit": commit, "dirty": False}
    (tmp_path / "rules.py").touch()
    assert provenance.code_state(tmp_path) == {"commit": commit, "dirty": True}


def test_a_run_refuses_a_package_from_outside_its_checkout(provenance, tmp_path, monkeypatch):
    monkeypatch.setattr(provenance, "FIGURES", tmp_path / "docs/results")
    with pytest.raises(InputError, match="Set PYTHONPATH"):
        provenance.running_code()
