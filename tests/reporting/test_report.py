import csv
import html
import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import datasets
import pytest
from support import SENTENCES, result_rows

import syntactic_anomalies as sa
from syntactic_anomalies.anomalies import PAPER_ANOMALIES

MARKUP = "<img src=x onerror=\"document.title='ran'\"></script>"
FORMULA = "=HYPERLINK(1) $x^$"


def by_heart(sentences):
    """Knows the sample by heart but errs on every eleventh length, in both directions."""
    known = set(SENTENCES)
    return [[(text in known) ^ (len(text) % 11 == 0)] for text in sentences]


@pytest.fixture(scope="module")
def marked_up_run(dataset, tmp_path_factory):
    """Markup in the clean sentences and the folder's name, and a formula as the encoder's name."""
    names = [*PAPER_ANOMALIES, "clean"]
    tasks = {name: datasets.load_dataset(str(dataset), name) for name in names}
    tasks["clean"] = tasks["clean"].map(lambda row: {"sentence": f"{row['sentence']} {MARKUP}"})
    trainer = sa.ProbeTrainer({FORMULA: by_heart}, tasks, probe="logreg", data_source=dataset)
    trainer.train()
    return trainer.save(tmp_path_factory.mktemp("marked") / "<b>run")


def in_browser(page, folder, script, width=1200):
    """Open a copy of the page by itself, and return what `script` returns once it has loaded."""
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        pytest.skip("needs chromium on PATH")
    found = f"JSON.stringify((() => {{{script}}})())"
    probe = f"<script>onload = () => document.body.dataset.found = {found}"
    copy = folder / "page.html"
    copy.write_text(page.read_text(encoding="utf-8") + probe + "</script>", encoding="utf-8")
    flags = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom
        --disable-background-networking --disable-component-update""".split()  # noqa: SIM905
    flags += [f"--user-data-dir={folder / 'profile'}", f"--window-size={width},900"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    done = subprocess.run([browser, *flags, copy.as_uri()], capture_output=True, timeout=120)
    return json.loads(html.unescape(re.search(r'data-found="(.*?)"', done.stdout.decode())[1]))


def table(folder, name):
    (path,) = folder.glob(f"*-{name}.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_page_stands_alone_and_fits_a_narrow_window(full_run, tmp_path):
    script = """
        document.querySelectorAll("details").forEach(part => part.open = true);
        return {
            drawn: [...document.images].map(image => image.naturalWidth > 0),
            links: [...document.querySelectorAll("[src], [href]")].map(
                e => (e.getAttribute("src") ?? e.getAttribute("href")).slice(0, 5)),
            overflow: document.documentElement.scrollWidth - innerWidth,
            sections: [...document.querySelectorAll("h2")].map(title => title.textContent),
        };"""
    found = in_browser(full_run / "report.html", tmp_path, script, width=500)
    assert len(found["drawn"]) == len(list(full_run.glob("report_files/*.svg"))) > 4
    assert all(found["drawn"]) and found["overflow"] <= 0
    assert all(link == "data:" or link.startswith("#") for link in found["links"])
    assert {"Layers", "Transfer", "Controls", "Anomaly or improbability"} < set(found["sections"])


def test_search_filters_mistakes_and_markup_stays_text(marked_up_run, tmp_path):
    script = """
        const box = document.querySelector("input[type=search]");
        const search = words => {
            box.value = words;
            box.dispatchEvent(new Event("input"));
            return [...box.parentElement.querySelectorAll("tbody tr")]
                .filter(row => row.offsetParent).map(row => row.innerText);
        };
        return {
            all: search(""), misses: search("MISS verb_ob"), marked: search("onerror"),
            title: document.title, injected: document.querySelectorAll("img[onerror], b").length,
        };"""
    found = in_browser(marked_up_run / "report.html", tmp_path, script)
    assert 0 < len(found["misses"]) < len(found["all"])
    assert all(row.startswith("miss\tverb_ob") for row in found["misses"])
    assert found["marked"] and all(MARKUP in row for row in found["marked"])
    assert found["injected"] == 0 and found["title"].endswith("<b>run")


def test_tables_and_findings_carry_the_figures_and_no_formula(marked_up_run):
    files = marked_up_run / "report_files"
    (row,) = table(files, "detection-accuracy")
    assert row["encoder"] == f"'{FORMULA}"
    page = html.unescape((marked_up_run / "report.html").read_text(encoding="utf-8"))
    for found in result_rows(marked_up_run, analysis="detection", metric="accuracy"):
        task = found["test"]
        shown = [float(row[task + ending]) for ending in ("", " ci_low", " ci_high")]
        assert shown == [found["value"], found["ci_low"], found["ci_high"]]
        assert f"{task} ({found['value']:.1%})" in page
    assert all(
        ElementTree.parse(plot).getroot().tag.endswith("svg") for plot in files.glob("*.svg")
    )


def test_a_report_over_several_runs_compares_their_encoders(full_run, marked_up_run, tmp_path, cli):
    assert cli("report", marked_up_run, full_run, "--out", tmp_path / "both.html")[0] == 0
    rows = table(tmp_path / "both_files", "paired-differences")
    (row,) = (
        r
        for r in rows
        if (r["encoder"][1:], r["against"], r["task"]) == (FORMULA, "bow", "verb_ob")
    )
    (ours,) = result_rows(marked_up_run, analysis="detection", metric="accuracy", test="verb_ob")
    assert float(row["difference"]) == pytest.approx(ours["value"] - 0.5)
    assert float(row["p"]) < 0.05


def test_someone_elses_page_is_not_overwritten(full_run, tmp_path):
    (tmp_path / "report.html").write_text("Mine.")
    with pytest.raises(sa.InputError, match="not one of our reports"):
        sa.report(full_run, out=tmp_path)
    assert (tmp_path / "report.html").read_text() == "Mine."
