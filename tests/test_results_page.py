"""The figures in the docs are those of the committed runs."""

import importlib
import re
import shutil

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


def test_runs_on_different_data_leave_the_page_alone(results_page, tmp_path, monkeypatch):
    provenance = results_page.provenance
    provenance.check()
    monkeypatch.setattr(provenance, "RECORD", shutil.copy(provenance.RECORD, tmp_path / "record"))
    provenance.record("bert", ROOT / "tests/formats/anomaly-dataset-1", ANOMALY_DATASET)
    with pytest.raises(InputError, match="different data: bert; comparisons"):
        results_page.rewrite()
