import html
from xml.etree import ElementTree

import pytest
from report_support import nearly_by_heart, table
from support import result_rows

import syntactic_anomalies as sa

FORMULA = "=HYPERLINK(1) $x^$"


@pytest.fixture(scope="module")
def formula_run(dataset, tmp_path_factory):
    trainer = sa.ProbeTrainer({FORMULA: nearly_by_heart}, dataset, probe="logreg")
    trainer.train()
    return trainer.save(tmp_path_factory.mktemp("formula") / "run")


def test_tables_and_findings_carry_the_figures_and_no_formula(formula_run):
    files = formula_run / "report_files"
    (row,) = table(files, "detection-accuracy")
    assert row["encoder"] == f"'{FORMULA}"
    page = html.unescape((formula_run / "report.html").read_text(encoding="utf-8"))
    for found in result_rows(formula_run, analysis="detection", metric="accuracy"):
        task = found["test"]
        shown = [float(row[task + ending]) for ending in ("", " ci_low", " ci_high")]
        assert shown == [found["value"], found["ci_low"], found["ci_high"]]
        assert f"{task} ({found['value']:.1%})" in page
    assert all(
        ElementTree.parse(plot).getroot().tag.endswith("svg") for plot in files.glob("*.svg")
    )


def test_a_report_over_several_runs_compares_their_encoders(full_run, formula_run, tmp_path, cli):
    assert cli("report", formula_run, full_run, "--out", tmp_path / "both.html")[0] == 0
    rows = table(tmp_path / "both_files", "differences-in-accuracy-between-encoders")
    (row,) = (
        r
        for r in rows
        if (r["encoder"][1:], r["against"], r["task"]) == (FORMULA, "bow", "verb_ob")
    )
    (ours,) = result_rows(formula_run, analysis="detection", metric="accuracy", test="verb_ob")
    assert float(row["difference"]) == pytest.approx(ours["value"] - 0.5)
    assert float(row["p"]) < 0.05


def test_someone_elses_page_is_not_overwritten(full_run, tmp_path):
    (tmp_path / "report.html").write_text("Mine.")
    with pytest.raises(sa.InputError, match="not one of our reports"):
        sa.report(full_run, out=tmp_path)
    assert (tmp_path / "report.html").read_text() == "Mine."
